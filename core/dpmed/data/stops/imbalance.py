"""A covariate that differs so much between the arms that the treatment probably changed it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, rel_entr

from dpmed.data import offers
from dpmed.data.stops.chance import FALSE_ALARMS, tamed
from dpmed.data.stops.study import Stop, Study
from dpmed.data.survey import score_of_difference
from dpmed.data.vetting import FEWEST_TO_JUDGE_BALANCE, tells_arms_apart

# In SDs. A large trial whose allocation ratio varied between strata has smaller differences beyond any chance.
SMALLEST_DIFFERENCE = 0.25
MOST_LEVELS = 20
BASELINE_ROLES = ("covariates", "moderator", "subgroup")


def _of_amounts(control: np.ndarray, active: np.ndarray) -> tuple[float, int]:
    both = tamed(np.append(control, active))
    if (variance := both.var(ddof=1)) == 0:
        return 0.0, 1
    difference = both[: len(control)].mean() - both[len(control) :].mean()
    return difference**2 / variance / (1 / len(control) + 1 / len(active)), 1


def _of_categories(control: np.ndarray, active: np.ndarray) -> tuple[float, int]:
    """The lesser of Pearson's statistic and the deviance, since each overstates in its own kind of sparse table."""
    codes, distinct = pd.factorize(np.append(control, active))
    seen = np.array([np.bincount(part, minlength=len(distinct)) for part in np.split(codes, [len(control)])])
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    return min(((seen - expected) ** 2 / expected).sum(), 2 * rel_entr(seen, expected).sum()), max(len(distinct) - 1, 1)


def _differs(control: np.ndarray, active: np.ndarray, categorical: bool, tests: int) -> bool:
    """One that tells the arms apart is refused outright when the trial is vetted."""
    if min(len(control), len(active)) < FEWEST_TO_JUDGE_BALANCE or tells_arms_apart(control, active, categorical):
        return False
    counted = categorical or len(pd.unique(np.append(control, active))) <= 2
    statistic, freedom = (_of_categories if counted else _of_amounts)(control, active)
    squared_difference = (statistic - freedom) * (1 / len(control) + 1 / len(active))
    return squared_difference > SMALLEST_DIFFERENCE**2 and chdtrc(freedom, statistic) < FALSE_ALARMS / tests


def _differs_by_design(study: Study, column: str, rows: np.ndarray, tests: int) -> bool:
    """Randomisation balances the weighted population, and only as well as its number of clusters allows."""
    values, parts = study.values(column)[rows], []
    if column not in study.amounts:
        commonest = pd.Series(values).value_counts().index[:MOST_LEVELS]
        parts = [(values == level).astype(float) for level in commonest]
    units = study.units[rows] if study.clusters_keep_to_arms else rows
    arm, weights = study.arm[rows] > 0, study.weights[rows]
    scores = [abs(score_of_difference(each, arm, weights, units)) for each in parts or [tamed(values)]]
    return bool(2 * ndtr(-max(scores)) * len(scores) < FALSE_ALARMS / tests)


def _is_unbalanced(study: Study, column: str, active: int, tests: int) -> bool:
    values = study.values(column)
    rows = compared = np.flatnonzero(np.isin(study.arm, (0, active)) & ~np.isnan(values))
    if of_cluster := study.clusters_keep_to_arms and study.is_of_cluster(values):
        compared = rows[np.unique(study.units[rows], return_index=True)[1]]
    control, treated = (values[compared[study.arm[compared] == arm]] for arm in (0, active))
    if not _differs(control, treated, column not in study.amounts, tests):
        return False
    is_designed = study.roles.weights or (study.clusters_keep_to_arms and not of_cluster)
    return not is_designed or _differs_by_design(study, column, rows, tests)


def unbalanced_columns(study: Study) -> Iterator[Stop]:
    columns = [column for column in study.roles.columns if study.field_of(column) in BASELINE_ROLES]
    actives = range(1, len(study.arm_names))
    others = " That also puts the other mediators in the order in which they are listed."
    others *= len(study.roles.mediator) > 1 and study.roles.paths != "ordered"
    for column in columns:
        if any(_is_unbalanced(study, column, active, len(columns) * len(actives)) for active in actives):
            has_levels = column not in study.amounts and study.table.frame[column].nunique() > 2
            yield Stop(
                (column,),
                f"The arms differ in “{column}” by more than randomisation can explain, so the treatment may have "
                "changed it. Adjusting for it would then hide part of the effect.",
                "If it was measured after randomisation and before the mediator, take it as a confounder that the "
                f"treatment affects, which makes it the first of the mediators in order.{others} If it came later, "
                "leave it out. If it was fixed beforehand, take it as it is.",
                "the arms differ in it by more than randomisation can explain. If the treatment changed it, the "
                "effects are biased",
                study.field_of(column),
                [offers.as_affected_confounder(study.roles, column, has_levels), offers.left_out(study.roles, column)],
            )

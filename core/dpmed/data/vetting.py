"""Refusing a coded trial that would give a plausible number with no meaning, and noting one that looks wrong."""

from itertools import combinations

import numpy as np
import pandas as pd

from dpmed.data import offers
from dpmed.data.columns import rows_named
from dpmed.data.survey import score_of_difference
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable, pooled_sd
from dpmed.errors import InputError, Offer
from dpmed.spec.roles import Roles
from dpmed.wording import counted, people, quoted

FEWEST_COMPLETE = 2
FEWEST_TO_JUDGE_BALANCE = 8
IMPLAUSIBLE_IMBALANCE = 5.0  # standard errors
ONE_AND_THE_SAME = 1e-4  # of a mediator's variance, that the others leave unexplained
_ONE_AT_A_TIME = Offer("Analyse them one at a time", {"paths": "separate"})


def vet_fit(table: Table, trial: Trial, randomised: Trial, subgroup: str | None) -> None:
    where = f" in subgroup “{subgroup}”" if subgroup else ""
    for arm, name in enumerate(trial.arm_names):
        for field, variables in (("treatment", trial.mediators), ("auxiliary", trial.auxiliary)):
            for each in variables:
                if (complete := int((each.seen & trial.outcome.seen)[trial.arm == arm].sum())) < FEWEST_COMPLETE:
                    rows = randomised.rows[randomised.arm == arm]
                    raise InputError(
                        f"Arm “{name}” has {people(complete)} with both “{each.name}” and "
                        f"“{trial.outcome.name}”{where}, and needs {FEWEST_COMPLETE} or more."
                        f"{f' See {rows_named(table, rows)}.' if len(rows) else ''}",
                        field="subgroup" if subgroup else field,
                    )
        for covariate in trial.covariates:
            if (known := int(covariate.seen[trial.arm == arm].sum())) < FEWEST_COMPLETE:
                raise InputError(
                    f"Arm “{name}” has {people(known)} with a value of “{covariate.name}”{where}, which is too few "
                    "to fill in the rest.",
                    field="covariates",
                    fix="Leave that covariate out.",
                )
    trial.family.vet(trial, where, "subgroup" if subgroup else "outcome")


def vet_mediators(trial: Trial) -> None:
    """Where the data cannot tell mediators apart, the priors alone would share the effect out among them."""
    for first, second in combinations(trial.listed_mediators, 2):
        if (first.seen & second.seen).sum() <= FEWEST_COMPLETE:
            text = f"Hardly anyone has both “{first.name}” and “{second.name}”, so they cannot be analysed together."
            raise InputError(text, field="mediator", offers=[_ONE_AT_A_TIME])
    known, earlier = trial.mediators_seen, list[str]()
    columns = [np.ones(known.sum())]
    for each in trial.listed_mediators if trial.several else ():
        own = each.components[int(each.unordered) :, known]
        if earlier and known.sum() > len(columns) + FEWEST_TO_JUDGE_BALANCE:
            left = own.T - np.transpose(columns) @ np.linalg.lstsq(np.transpose(columns), own.T)[0]
            if (left.var(axis=0) < ONE_AND_THE_SAME * own.var(axis=1)).any():
                raise InputError(
                    f"“{each.name}” can be worked out from {quoted(earlier)}, so their effects cannot be told apart.",
                    field="mediator",
                    fix="Leave one out, such as a total beside its parts.",
                    offers=[_ONE_AT_A_TIME],
                )
        earlier.append(each.name)
        columns += [(row - row.mean()) / (row.std() or 1) for row in own if len(row)]


def _by_arm(covariate: Variable, trial: Trial) -> list[np.ndarray]:
    """Empty where an arm has too few values to compare."""
    values = [covariate.values[covariate.seen & (trial.arm == arm)] for arm in (0, 1)]
    return values if min(map(len, values)) >= FEWEST_TO_JUDGE_BALANCE else []


def tells_arms_apart(control: np.ndarray, active: np.ndarray, categorical: bool) -> bool:
    if categorical:
        return not set(pd.unique(control)) & set(pd.unique(active))
    return bool(control.max() < active.min() or active.max() < control.min())


def _as_cluster(covariate: Variable, roles: Roles) -> list[Offer]:
    return [offers.in_role(roles, covariate.name, "cluster")] * (len(covariate.levels or ()) > 2 and not roles.cluster)


def _past_separation(covariate: Variable, trial: Trial) -> str:
    clusters = trial.clusters
    if not (clusters and clusters.nested):
        otherwise = " If whole sites were randomised, make it the cluster." * (not clusters)
        return f"If it is a dose or another coding of the arm, leave it out.{otherwise}"
    return (
        f"Leave it out. With {counted(int(clusters.codes.max()) + 1, 'cluster')}, something that they differ in may "
        f"part the arms by chance, and the intervals already allow for chance differences in “{clusters.name}”."
    )


def vet_covariates(trial: Trial, roles: Roles) -> None:
    for covariate in trial.covariates:
        values = _by_arm(covariate, trial)
        if values and tells_arms_apart(values[0], values[1], categorical=bool(covariate.levels)):
            raise InputError(
                f"The covariate “{covariate.name}” tells the arms apart, so its effect cannot be told from the "
                "treatment's.",
                field="covariates",
                fix=_past_separation(covariate, trial),
                offers=[offers.left_out(roles, covariate.name), *_as_cluster(covariate, roles)],
            )


def _differs_by_design(covariate: Variable, trial: Trial) -> bool:
    seen, clusters = covariate.seen, trial.clusters
    units = clusters.codes if clusters and clusters.nested else np.arange(len(trial))
    score = score_of_difference(covariate.values[seen], trial.arm[seen], trial.sampling_weights[seen], units[seen])
    return abs(score) > IMPLAUSIBLE_IMBALANCE


def unbalanced_covariates(trial: Trial) -> list[str]:
    """Those that differ between the arms by more than randomisation could explain."""
    found = []
    for covariate in trial.covariates:
        if len(covariate.levels or ()) <= 2 and (values := _by_arm(covariate, trial)):
            error = pooled_sd(covariate.values, trial.arm) * np.sqrt(1 / len(values[0]) + 1 / len(values[1]))
            differs = abs(values[0].mean() - values[1].mean()) > IMPLAUSIBLE_IMBALANCE * error > 0
            if differs and (not trial.is_designed or _differs_by_design(covariate, trial)):
                found.append(covariate.name)
    return found

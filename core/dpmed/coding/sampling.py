"""Coding clusters and sampling weights, and refusing those that cannot be analysed."""

import numpy as np

from dpmed.data.clusters import FEWEST_CLUSTERS, LEAST_SHARE, is_constant_within, share_in_both_arms
from dpmed.data.columns import levels_of, numbers_of, rows_named
from dpmed.data.comparisons import Comparison
from dpmed.data.table import Table
from dpmed.data.trial import Variable
from dpmed.data.variables import refuse_empty_or_dates, refuse_rows
from dpmed.errors import InputError, Offer
from dpmed.wording import counted

MOST_CLUSTERS = 100_000


def code_cluster(table: Table, column: str, sets: list[slice]) -> Variable:
    """Their names are not kept, since a cluster may be one person. A blank is a cluster of one."""
    if (codes := levels_of(table, column).codes).max() < 0:
        raise InputError(f"“{column}” is empty.", field="cluster")
    codes = np.where(codes < 0, codes.max() + np.concatenate([np.cumsum(codes[each] < 0) for each in sets]), codes)
    if codes.max() >= MOST_CLUSTERS:
        text = f"“{column}” makes {codes.max() + 1:,} clusters, blanks included, and the limit is {MOST_CLUSTERS:,}."
        raise InputError(text, field="cluster")
    return Variable(column, table.label(column), codes.astype(float))


def sampling_weights(table: Table, column: str, in_study: np.ndarray) -> np.ndarray:
    """Of every row, and 0 outside the study."""
    study, weights = table.take(in_study), np.zeros(len(in_study))
    refuse_empty_or_dates(study, column, "weights")
    weights[in_study] = numbers_of(study, column, "weights", "Correct those cells.")
    refuse_rows(table, column, "weights", "The weight", "missing", np.isnan(weights))
    refuse_rows(table, column, "weights", "The weight", "negative", weights < 0)
    if not weights.any():
        raise InputError(f"The weight “{column}” is 0 for everyone.", field="weights")
    return weights


def refuse_unlike_clusters(comparison: Comparison) -> None:
    """Imputed sets would then estimate different things."""
    found = [(trial.clusters, trial.mediators) for trial in comparison.trials if trial.clusters]
    if len({(clusters.arrangement, *(each.cluster_means is None for each in own)) for clusters, own in found}) > 1:
        raise InputError(
            f"The imputed sets differ in how the clusters of “{found[0][0].name}” lie in the arms, or in whether "
            f"“{comparison.key[1]}” varies within them.",
            field="imputation",
            fix="Keep the clusters as they were, and impute one value a cluster for what was measured on it.",
        )


def vet_clusters(table: Table, comparison: Comparison) -> None:
    trial, subgroup = comparison.trial, comparison.subgroup
    if (clusters := trial.clusters) is None:
        return
    sizes, where = clusters.sizes(trial.arm), f" in subgroup “{subgroup}”" if subgroup else ""
    if not subgroup and 0 < share_in_both_arms(sizes) < LEAST_SHARE:
        mixed = (sizes.min(axis=1)[clusters.codes] > 0) & (sizes.argmin(axis=1)[clusters.codes] == trial.arm)
        raise InputError(
            f"Nearly every cluster of “{clusters.name}” lies in one arm, but not so those of "
            f"{rows_named(table, trial.rows[mixed])}.",
            field="cluster",
            fix="Give each person the arm and the cluster in which they were randomised.",
        )
    known = clusters.sizes(trial.arm, np.any([each.seen for each in trial.mediators], axis=0) & trial.outcome.seen) > 0
    grouped = sizes.sum(axis=1) > 1
    for arm, name in enumerate(trial.arm_names):
        # Only an arm's groups say how groups differ, however many people stand alone beside them.
        in_groups = sizes[grouped, arm].sum() > sizes[:, arm].sum() / 2
        if (count := int(known[grouped if in_groups and not subgroup else slice(None), arm].sum())) < FEWEST_CLUSTERS:
            otherwise = " Sites that hold both arms can be a categorical covariate." * (not clusters.nested)
            otherwise += " If its people were in no groups, leave their cells blank." * (count == 1 and clusters.nested)
            raise InputError(
                f"Arm “{name}” has {counted(count, 'cluster')} of “{clusters.name}” with data{where}, and needs "
                f"{FEWEST_CLUSTERS} or more: with fewer, the treatment cannot be told from the clusters' own "
                f"differences.{otherwise}",
                field="subgroup" if subgroup else "cluster",
            )
    for mediator in (each for each in trial.mediators if is_constant_within(each.values, clusters.codes)):
        lacking = np.bincount(clusters.codes, mediator.seen)[clusters.codes] == 0
        if (lacking := lacking & grouped[clusters.codes]).any() and not subgroup:
            raise InputError(
                f"“{mediator.name}” was measured on the cluster, and is missing for the whole of those of "
                f"{rows_named(table, trial.rows[lacking])}.",
                field="missing",
                fix="It cannot be drawn one person at a time. Fill it in, or keep complete cases only.",
                offers=[Offer("Keep complete cases only", {"missing": "complete_cases"})],
            )

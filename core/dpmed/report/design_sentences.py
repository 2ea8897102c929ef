"""Clusters and sampling weights in plain words. A sentence that does not apply is empty."""

import numpy as np

from dpmed.analysis.names import arm_name
from dpmed.data.clusters import Arrangement
from dpmed.data.trial import Trial
from dpmed.wording import counted


def is_split(trial: Trial) -> bool:
    """Whether the indirect effect has a person's own part and a spillover."""
    return trial.clusters is not None and trial.clusters.mediator_means is not None


def arrangement(trial: Trial) -> str:
    if not (clusters := trial.clusters):
        return ""
    sizes, named = clusters.sizes(trial.arm), f"The clusters of “{clusters.label}”"
    if clusters.arrangement == Arrangement.BOTH_ARMS:
        return (
            f"{named} held both arms, as sites do, or the people of a crossover trial. There were {len(sizes):,}, "
            "and the mediator's effect was estimated within them."
        )
    if clusters.arrangement == Arrangement.ONE_ARM:
        grouped = [
            f"{counted(int(count), 'cluster')} of two or more in {arm_name(trial, arm)}"
            for arm, count in enumerate((sizes > 1).sum(axis=0))
        ]
        return (
            f"{named} each lay in one arm, and most people of at least one arm were in none, so the people "
            f"were taken to have been randomised. There {'was' if grouped[1].startswith('1 ') else 'were'} "
            f"{grouped[1]}, and {grouped[0]}."
        )
    control, active = np.count_nonzero(sizes, axis=0)
    return (
        f"{named} each lay in one arm, and were taken to have been randomised: {active:,} to {arm_name(trial, 1)} and "
        f"{control:,} to {arm_name(trial, 0)}."
        + f" “{trial.mediator.label}” was measured on the cluster, so the indirect effect is not split."
        * (not is_split(trial))
    )


def weighting(trial: Trial) -> str:
    if not trial.weights:
        return ""
    return (
        f"People were weighted by “{trial.weights.label}”, so the effects are those of the weighted population. The "
        f"{len(trial):,} analysed count as {trial.fitting_weights.sum():,.0f} of equal weight."
    )


def design(trial: Trial) -> str:
    return f"{arrangement(trial)} {weighting(trial)}".strip()


def allowed_for(trial: Trial) -> str:
    """For the foot of a table or figure of effects."""
    said = [f"Intervals allow for clustering by “{trial.clusters.label}”."] if trial.clusters else []
    return " ".join([*said, f"Weighted by “{trial.weights.label}”."] if trial.weights else said)


def parts_of_indirect(trial: Trial) -> str:
    """What each part is, and what it assumes."""
    if not is_split(trial):
        return ""
    return (
        "The indirect effect has two parts. The own part comes from the change in a person's own mediator, with the "
        "cluster's mean held at its active value. It assumes no hidden cause of mediator and outcome among the people "
        "of one cluster, and is safe from hidden differences between clusters. The spillover comes from the change in "
        "the cluster's mean mediator. It also assumes that nothing hidden about a cluster, such as its staff, affects "
        "both that mean and the outcome, and so do the NIE and the NDE."
    )

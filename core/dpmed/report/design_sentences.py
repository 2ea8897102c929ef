"""Clusters and sampling weights in plain words. A sentence that does not apply is empty."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dpmed.analysis.clustering import cluster_summary
from dpmed.analysis.names import arm_name
from dpmed.data.clusters import Arrangement
from dpmed.data.trial import Trial
from dpmed.numbers import fixed
from dpmed.report.mediator_names import any_mediator, mediators_quoted
from dpmed.wording import counted, listed


def is_split(trial: Trial) -> bool:
    """Whether the indirect effect has a person's own part and a spillover."""
    return trial.has_spillover


def _clusters_by_arm(trials: Sequence[Trial], fewest_people: int, preposition: str) -> str:
    counts = {
        arm_name(each, arm): np.count_nonzero(each.clusters.sizes(each.arm)[:, arm] >= fewest_people)
        for arm in (1, 0)
        for each in trials
        if each.clusters
    }
    return listed((f"{count:,} {preposition} {name}" for name, count in counts.items()), len(counts))


def arrangement(*trials: Trial) -> str:
    if not (clusters := trials[0].clusters):
        return ""
    kinds = {each.clusters.arrangement for each in trials if each.clusters}
    if len(trials) > 1 and kinds not in ({Arrangement.RANDOMISED}, {Arrangement.ONE_ARM}):
        return " ".join(dict.fromkeys(map(arrangement, trials)))
    named = f"The clusters of “{clusters.label}”"
    if clusters.arrangement == Arrangement.BOTH_ARMS:
        return (
            f"{named} held both arms, as sites do, or the people of a crossover trial. There were "
            f"{len(clusters.sizes(trials[0].arm)):,}, and the mediator's effect was estimated within them."
        )
    if clusters.arrangement == Arrangement.ONE_ARM:
        return (
            f"{named} each lay in one arm, and most people of at least one arm were in none, so the people were taken "
            f"to have been randomised. Clusters of two or more numbered {_clusters_by_arm(trials, 2, 'in')}."
        )
    unsplit = dict.fromkeys(
        f" {mediators_quoted(each)} {'were' if each.several else 'was'} measured on the cluster, so the indirect "
        "effect is not split."
        for each in trials
        if not is_split(each)
    )
    allocated = _clusters_by_arm(trials, 1, "in").replace(" in ", " clusters in ", 1)
    return f"The unit of randomisation was taken to be “{clusters.label}”, with {allocated}.{''.join(unsplit)}"


def cluster_facts(trials: Sequence[Trial]) -> str:
    """What a report of a cluster trial must state, over all its comparisons."""
    if not (found := [(each, each.clusters) for each in trials if each.clusters and each.clusters.nested]):
        return ""
    summaries = pd.concat([cluster_summary(each)["both"] for each, _ in found], axis=1)
    sizes = summaries.loc["smallest_size"].min(), summaries.loc["largest_size"].max()
    correlations = dict.fromkeys(fixed(each, 2) for each in summaries.loc["icc_outcome"].agg(["min", "max"]))
    empty = {cluster for each, own in found for cluster in np.setdiff1d(own.ids, own.ids[each.outcome.seen])}
    return (
        f"A cluster had {' to '.join(dict.fromkeys(fixed(size, 0) for size in sizes))} people"
        f", and the outcome's intraclass correlation was {' to '.join(correlations)}."
    ) + f" In {counted(len(empty), 'cluster')}, no one had an outcome." * bool(empty)


def _weighting(trials: Sequence[Trial]) -> str:
    if not (weights := trials[0].weights):
        return ""
    said = f"People were weighted by “{weights.label}”, so the effects are those of the weighted population."
    sizes = {(len(each), each.fitting_weights.sum()) for each in trials}
    analysed, effective = min(sizes, key=lambda size: size[1] / size[0])
    where = "In the comparison that loses most by this, the" if len(sizes) > 1 else "The"
    return f"{said} {where} {analysed:,} analysed count as {effective:,.0f} of equal weight."


def design(*trials: Trial) -> str:
    """Of one comparison, or of all those of an analysis with nothing said twice."""
    return f"{arrangement(*trials)} {_weighting(trials)}".strip()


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


def randomisation(trial: Trial) -> str:
    """The article's first assumption."""
    if not (clusters := trial.clusters):
        return "The arm was assigned at random, and one person's arm does not affect another's results."
    if clusters.arrangement == Arrangement.RANDOMISED:
        return (
            f"Whole clusters of “{clusters.label}” were assigned at random, and who joined one did not depend on its "
            "arm. People of one cluster may affect one another, but nothing passes between clusters."
        )
    if clusters.arrangement == Arrangement.ONE_ARM:
        return (
            f"The arm was assigned at random. People of one cluster of “{clusters.label}” may be alike in their "
            "results, but nothing passes between clusters, and no one's mediator affects another's outcome."
        )
    return (
        f"The arm, or in a crossover trial its order, was assigned at random within each cluster of "
        f"“{clusters.label}”. Nothing passes between clusters, and one person's arm does not affect another's results."
    )


def _hidden_in_clusters(trial: Trial) -> str:
    assert trial.clusters is not None
    both = f"{any_mediator(trial)} and “{trial.outcome.label}”"
    if not trial.clusters.nested:
        return f"Whatever is constant in a cluster may affect both {both}, since comparisons are made within clusters."
    if is_split(trial):
        return (
            f"Nothing hidden about a cluster, such as its staff or its neighbourhood, affects both {both}. "
            "The spillover needs this, and so do the NIE and the NDE. The total effect and a person's own part do not. "
            "Others' mediators affect a person only through their mean."
        )
    return f"Nothing hidden about a cluster, such as its staff, affects both {both}. The NIE and the NDE need this."


def assumptions(trial: Trial) -> list[tuple[str, str]]:
    """Those beyond the article's, each with its name."""
    said = [("Hidden causes in clusters", _hidden_in_clusters(trial))] if trial.clusters else []
    if trial.clusters and not trial.clusters.nested:
        text = (
            "If the clusters are the people of a crossover trial, neither the arm nor the mediator of one period "
            "affects a later one. Periods are taken to be alike, unless the period is a covariate."
        )
        said.append(("No carry-over", text))
    if trial.weights:
        text = (
            f"“{trial.weights.label}” is in proportion to the number of people for whom each person stands, and is "
            "known without error. The other assumptions hold in that population."
        )
        said.append(("Sampling weights", text))
    return said


def estimand(trial: Trial) -> str:
    """For the methods."""
    said = ["People counted equally, whatever the size of their cluster."] * bool(trial.clusters and not trial.weights)
    if is_split(trial):
        said.append(
            "In r(z, z′) the whole cluster has the mediators of arm z′. The indirect effect was split at the mean "
            "under the active arm with a person's own mediator as under control and the cluster's mean as under the "
            "active arm, which gives a person's own part and a spillover (after VanderWeele et al., 2013)."
        )
    return " ".join(said)


def sensitivity_caveat(trial: Trial) -> str:
    return (
        "These analyses are of a hidden cause among the people of one cluster, and what they take from the indirect "
        "effect comes from a person's own part. They do not test the spillover against a hidden cause at the level "
        "of the cluster, which could account for all of it."
    ) * is_split(trial)


def checks(trial: Trial) -> str:
    """For the methods."""
    if not trial.is_designed:
        return ""
    allowed = " and ".join(["the clusters"] * bool(trial.clusters) + ["the weights"] * bool(trial.weights))
    said = [
        f"The checks and the comparison fits allowed for {allowed}, the conventional regressions by a bias-reduced "
        "sandwich variance (Bell and McCaffrey, 2002).",
        "Those took the cluster's mean mediator too." * is_split(trial),
        "Influence was judged for whole clusters as well as for people." * bool(trial.clusters),
    ]
    return " ".join(filter(None, said))


def flow_note(trial: Trial) -> str:
    if not trial.clusters:
        return ""
    if trial.clusters.nested:
        return "Someone in no cluster counts as a cluster of one." * bool(
            (np.bincount(trial.clusters.codes) == 1).any()
        )
    return "A cluster that holds both arms counts in each. In a crossover trial, a person counts once for each period."

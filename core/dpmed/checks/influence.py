"""The few people or clusters that weigh far more on the effects than the rest. A refit then says how much."""

import numpy as np

from dpmed.checks.clustering import unit_influence, within_columns
from dpmed.data.clusters import FEWEST_CLUSTERS
from dpmed.data.trial import Trial
from dpmed.wording import counted
from dpmed.wording import people as counted_people

MOST_SUSPECTS = 5
UNITS_PER_SUSPECT = 30
MOST_COVARIATES = 30
OUTLYING = 3.0  # times the change that nine in ten stay below
WORTH_A_REFIT = 0.4  # posterior SDs


def _column(values: np.ndarray) -> np.ndarray:
    """Standardised, with the mean in place of a missing value."""
    return np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))


def _deletion_changes(trial: Trial, outcome: np.ndarray, units: np.ndarray) -> dict[str, np.ndarray]:
    """[unit]: how each effect moves without it, by weighted least squares (Cook, 1977)."""
    lines = [_column(each.values) for each in trial.covariates if len(each.levels or ()) <= 2][:MOST_COVARIATES]
    baseline = [np.ones(len(trial)), trial.arm, *lines]

    def fitted(columns: list[np.ndarray], response: np.ndarray, people: np.ndarray, slopes: list[slice]) -> np.ndarray:
        """For each run of slopes, their sum, and then that sum without each unit."""
        design, weights, response = np.array(columns).T, trial.sampling_weights * people, np.where(people, response, 0)
        inverse = np.linalg.pinv(design.T * weights @ design, hermitian=True)
        coefficients = inverse @ (design.T @ (weights * response))
        pulls, room = unit_influence(design, weights * (response - design @ coefficients), weights, inverse, units)
        return np.array([coefficients[own].sum() - np.append(0, (pulls / room)[:, own].sum(axis=1)) for own in slopes])

    observed, mediators, around = trial.outcome.seen, list[np.ndarray](), list[np.ndarray | None]()
    for each in trial.mediators:
        means = (
            None if each.cluster_means is None else np.atleast_2d(each.cluster_means)[each.held_levels.tolist() or [0]]
        )
        for at, values in list(enumerate(each.components))[each.unordered :]:
            mediators.append(np.where(each.seen, _column(values), np.nan))
            around.append(None if means is None else (means[at] - means[at].mean()) / (np.nanstd(values) or 1))
    filled, known = np.nan_to_num(mediators), observed & ~np.isnan(mediators).all(axis=0)
    paths = [[own * trial.arm, *([] if means is None else [means])] for own, means in zip(filled, around, strict=True)]
    others = [
        *baseline,
        *(column for own in filled for column in within_columns(trial, own)),
        *filled * (1 - trial.arm),
    ]
    edges = np.cumsum([0, *map(len, paths)])
    second = fitted(
        [*(column for own in paths for column in own), *others], outcome, known, list(map(slice, edges, edges[1:]))
    )
    first = np.vstack([fitted(baseline, own, ~np.isnan(own), [slice(1, 2)]) for own in mediators])
    total, nie = fitted(baseline, outcome, observed, [slice(1, 2)])[0], (first * second).sum(axis=0)
    effects = {"total": total, "mediator": first[np.ptp(first, axis=1).argmax()], "nie": nie}
    return {effect: abs(each[1:] - each[0]) for effect, each in effects.items()}


def _outlying_people(trial: Trial, changes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if trial.family.link == "log":  # counts have a long tail by nature, which their cube roots lack
        changes = _deletion_changes(trial, np.cbrt(trial.family.values(trial).clip(0)), np.arange(len(trial)))
    return {name: each > OUTLYING * np.quantile(each[trial.outcome.seen], 0.9) for name, each in changes.items()}


def _outlying_clusters(trial: Trial, changes: dict[str, np.ndarray], units: np.ndarray) -> dict[str, np.ndarray]:
    """In its outcome or its mediator. A large one weighs more by right: by its size at most, and its root at least."""
    sizes = np.bincount(units, trial.sampling_weights * trial.outcome.seen)
    if (judged := np.bincount(units, trial.outcome.seen) > 1).sum() <= FEWEST_CLUSTERS:
        return {name: np.zeros(len(sizes), dtype=bool) for name in changes}

    def beyond(scaled: np.ndarray) -> np.ndarray:
        # Among so few, the largest would set its own bar.
        return scaled > OUTLYING * np.quantile(np.sort(scaled[judged])[:-1], 0.9)

    scales = [np.where(judged, sizes**power, np.inf) for power in (0.5, 1)]
    found = [np.all([beyond(changes[name] / each) for each in scales], axis=0) for name in ("total", "mediator")]
    return dict.fromkeys(changes, np.logical_or(*found))


def _suspects_among(trial: Trial, sds: dict[str, float], clusters: np.ndarray | None = None) -> np.ndarray:
    units = np.arange(len(trial)) if clusters is None else clusters
    changes = _deletion_changes(trial, trial.family.values(trial), units)
    outlying = _outlying_people(trial, changes) if clusters is None else _outlying_clusters(trial, changes, units)
    sizes = np.zeros(units.max() + 1)
    for effect in ("total", "nie"):
        if sds[effect] > 0:
            sizes = np.maximum(sizes, outlying[effect] * changes[effect] / sds[effect])
    chosen = np.argsort(-sizes, kind="stable")[: min(1 + len(sizes) // UNITS_PER_SUSPECT, MOST_SUSPECTS)]
    # One that matters a fifth as much as the first is not named beside it.
    chosen = chosen[sizes[chosen] > sizes.max() / 5]
    return np.flatnonzero(np.isin(units, chosen) & (sizes[chosen].sum() > WORTH_A_REFIT))


def suspects(trial: Trial, sds: dict[str, float]) -> np.ndarray:
    """Their places in the trial: single people, or else whole clusters. `sds` are posterior, of `total` and `nie`."""
    people = _suspects_among(trial, sds)
    if len(people) or not (clusters := trial.clusters):
        return people
    people = _suspects_among(trial, sds, clusters.codes)
    staying = trial.outcome.seen & ~np.isin(np.arange(len(trial)), people)
    enough = np.count_nonzero(clusters.sizes(trial.arm, staying), axis=0).min() >= FEWEST_CLUSTERS
    return people if enough else people[:0]


def in_words(trial: Trial, people: np.ndarray) -> str:
    """Such as "30 people in 1 whole cluster"."""
    if trial.clusters:
        theirs = np.unique(trial.clusters.codes[people])
        if len(theirs) < len(people) == np.isin(trial.clusters.codes, theirs).sum():
            return f"{counted_people(len(people))} in {counted(len(theirs), 'whole cluster')}"
    return counted_people(len(people))

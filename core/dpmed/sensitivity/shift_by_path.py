"""Outcomes that are missing not at random, where the mediators have no one lattice.

An arm's own mean moves as on each mediator's lattice. Any other moves in proportion to the share that would be missing
there, by a linear model of dropout, and to how far the shift moves a mean of its size.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from dpmed.data.trial import Trial
from dpmed.models.curves import BY_PATH
from dpmed.models.posterior import Posterior

RIDGE = 1.0


class Shifted(NamedTuple):
    """A posterior's fields of these names, under a shift of the missing outcomes."""

    means: np.ndarray
    arrays: Mapping[str, np.ndarray]


def dropout_slopes(trial: Trial, arm: int, count: int) -> np.ndarray:
    """[component]: of the chance that the outcome is missing, relative to its mean, in the first `count` mediators."""
    people, slopes = trial.arm == arm, np.zeros(trial.components_of(len(trial.mediators) - 1).stop)
    own = np.vstack([each.components[:, people] for each in trial.mediators[:count]])
    columns = np.vstack([own, *(each.values[people] for each in trial.covariates if len(each.levels or ()) <= 2)])
    spreads, missing = np.nanstd(columns, axis=1).clip(1e-300), ~trial.outcome.seen[people]
    columns = np.nan_to_num(columns - np.nanmean(columns, axis=1, keepdims=True)) / spreads[:, np.newaxis]
    fitted = np.linalg.solve(columns @ columns.T + RIDGE * np.eye(len(columns)), columns @ missing)
    slopes[: len(own)] = (fitted / spreads)[: len(own)] / missing.mean()
    return slopes


def size_of_move(means: np.ndarray, shift: float, link: str) -> np.ndarray:
    """How far the shift moves a mean of that size, up to a factor."""
    if link == "logit":
        means = means.clip(1e-9, 1 - 1e-9)
        return abs(expit(logit(means) + shift) - means) + 1e-300
    return means + 1e-300 if link == "log" else np.ones_like(means)


def shift_by_path(trial: Trial, posterior: Posterior, own_changes: np.ndarray, shifts: tuple[float, float]) -> Shifted:
    """`own_changes` are those of r(z, z), as [draw, z]."""
    means, arrays, count = posterior.means.copy(), dict(posterior.arrays), len(trial.mediators)
    moved = posterior.arrays["links"][:, 0]

    def shifted(mean: np.ndarray, arm: int, more_dropout: np.ndarray | float) -> np.ndarray:
        own, other = (
            size_of_move(each, shifts[arm], trial.family.link) for each in (posterior.means[:, arm, arm], mean)
        )
        return mean + own_changes[:, arm] * np.maximum(1 + more_dropout, 0) * other / own

    for arm in (arm for arm in (0, 1) if shifts[arm] and not trial.outcome.seen[trial.arm == arm].all()):
        slopes = dropout_slopes(trial, arm, count)
        for under in (0, 1):
            means[:, arm, under] = shifted(means[:, arm, under], arm, (under - arm) * moved @ slopes)
        if arm and trial.several:
            by_path, before = arrays[BY_PATH].copy(), 0.0
            for place in range(count):
                own = slice(None) if trial.ordered else trial.components_of(place)
                after = -moved[:, own] @ (dropout_slopes(trial, arm, place + 1) if trial.ordered else slopes)[own]
                by_path[:, place] = np.transpose(
                    [shifted(by_path[:, place, at], arm, each) for at, each in enumerate((after, before))]
                )
                before = after * trial.ordered
            arrays[BY_PATH] = by_path
    return Shifted(means, arrays)

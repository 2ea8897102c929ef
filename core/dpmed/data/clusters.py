"""The clusters of one comparison, and what kind of trial they make it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

FEWEST_CLUSTERS = 3
LEAST_SHARE = 0.2  # of the people, who must be in clusters of a kind for the trial to be of that kind


class Arrangement(StrEnum):
    RANDOMISED = "randomised"  # each lies in one arm, and both arms have them
    ONE_ARM = "one_arm"  # the people of an arm stand alone, as beside group therapy
    BOTH_ARMS = "both_arms"  # sites, or the people of a crossover trial


@dataclass(frozen=True, eq=False)
class Clusters:
    """A subgroup keeps its whole trial's arrangement."""

    name: str
    label: str
    ids: np.ndarray  # [person]
    arrangement: Arrangement
    file_label: str = ""  # kept, once `label` may be the user's

    @cached_property
    def codes(self) -> np.ndarray:
        """[person]: from 0, with no gaps."""
        return np.unique(self.ids, return_inverse=True)[1]

    @property
    def nested(self) -> bool:
        """Whether each lies in one arm."""
        return self.arrangement != Arrangement.BOTH_ARMS

    def with_effects(self, arm: np.ndarray) -> np.ndarray:
        """[person]: codes of the units that have random effects.

        In an arm where people stand alone, theirs could not be told from error, so they share one, which is the arm's.
        """
        if self.arrangement != Arrangement.ONE_ARM:
            return self.codes
        return np.unique(np.where(np.bincount(self.codes)[self.codes] > 1, self.codes, -1 - arm), return_inverse=True)[
            1
        ]

    def sizes(self, arm: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """[cluster, arm]"""
        return sizes_by_arm(self.codes, arm, weights)

    def take(self, people: np.ndarray) -> "Clusters":
        return replace(self, ids=self.ids[people])

    def spillover_means(self, mediator: np.ndarray, arm: np.ndarray) -> np.ndarray | None:
        """Of a mediator [..., person], where clusters were randomised and it varies within them."""
        rows = mediator.reshape(-1, len(arm))
        if self.arrangement != Arrangement.RANDOMISED or all(is_constant_within(each, self.codes) for each in rows):
            return None
        return np.reshape([_mediator_means(each, self.codes, arm) for each in rows], mediator.shape)


def sizes_by_arm(codes: np.ndarray, arm: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(2 * codes + arm, weights, 2 * (codes.max() + 1)).reshape(-1, 2)


def share_in_both_arms(sizes: np.ndarray) -> float:
    """Of the people who share a cluster with anyone."""
    totals = sizes.sum(axis=1)
    return totals[sizes.all(axis=1)].sum() / max(totals[totals > 1].sum(), 1)


def is_constant_within(values: np.ndarray, codes: np.ndarray) -> bool:
    """Whether it was measured on the cluster."""
    observed, one_of = ~np.isnan(values), np.empty(codes.max() + 1)
    values, codes = values[observed], codes[observed]
    one_of[codes] = values
    return len(np.unique(codes)) < len(codes) and bool((one_of[codes] == values).all())


def intraclass_correlation(values: np.ndarray, codes: np.ndarray, arm: np.ndarray) -> float:
    """By analysis of variance within arms, from clusters of two or more. It is at least 0, and NaN with too few."""
    observed = ~np.isnan(values)
    kept = observed & (np.bincount(codes, observed)[codes] > 1)
    if not kept.any():
        return np.nan
    values, arm, (_, codes, sizes) = (
        values[kept],
        arm[kept],
        np.unique(codes[kept], return_inverse=True, return_counts=True),
    )
    arms = 1 if share_in_both_arms(sizes_by_arm(codes, arm)) else len(np.unique(arm)) if len(arm) else 0
    if len(sizes) <= arms:
        return np.nan
    values = values - (np.bincount(arm, values) / np.bincount(arm).clip(1))[arm]
    means, people = np.bincount(codes, values) / sizes, len(values)
    between, within = (
        sizes @ means**2 / (len(sizes) - arms),
        np.square(values - means[codes]).sum() / (people - len(sizes)),
    )
    usual_size = (people - arms * (sizes @ sizes) / people) / (len(sizes) - arms)
    total = between + max(float(usual_size) - 1, 0) * within
    return float(max(between - within, 0) / total) if total else np.nan


def _mediator_means(mediator: np.ndarray, codes: np.ndarray, arm: np.ndarray) -> np.ndarray:
    """A missing value counts as its best linear prediction, so that the mean's error does not shrink its effect."""
    observed, known = ~np.isnan(mediator), np.nan_to_num(mediator)
    of_arm = (np.bincount(arm, known) / np.bincount(arm, observed).clip(1))[arm]
    count, total = (np.bincount(codes, each)[codes] for each in (observed, known))
    correlation = np.nan_to_num(intraclass_correlation(mediator, codes, arm))
    predicted = of_arm + correlation * (total - count * of_arm) / np.maximum(1 + (count - 1) * correlation, 1e-9)
    return (np.bincount(codes, np.where(observed, known, predicted)) / np.bincount(codes))[codes]


def clusters_of(name: str, label: str, ids: np.ndarray, arm: np.ndarray) -> Clusters:
    codes = np.unique(ids, return_inverse=True)[1]
    sizes = sizes_by_arm(codes, arm)
    if share_in_both_arms(sizes):
        return Clusters(name, label, ids, Arrangement.BOTH_ARMS)
    if ((sizes * (sizes > 1)).sum(axis=0) < LEAST_SHARE * sizes.sum(axis=0)).any():
        return Clusters(name, label, ids, Arrangement.ONE_ARM)
    return Clusters(name, label, ids, Arrangement.RANDOMISED)

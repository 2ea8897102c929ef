"""Distributions as weighted points, over which a planned trial's true means are found without simulation."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

FINE, COARSE = 40, 12  # points for one normal variable


class Points(NamedTuple):
    """Both are [cluster, person]: what people of one cluster share, and what is each one's own."""

    values: np.ndarray
    weights: np.ndarray  # they add up to 1

    @property
    def variance(self) -> float:
        return float((self.weights * (self.values - (self.weights * self.values).sum()) ** 2).sum())


@cache
def standard_normal(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Hermite points and weights."""
    points, weights = np.polynomial.hermite_e.hermegauss(count)
    return points, weights / weights.sum()


def normal(mean: float, shared_sd: float, own_sd: float, count: int) -> Points:
    shared, shared_weights = standard_normal(COARSE if shared_sd else 1)
    own, own_weights = standard_normal(count if own_sd else 1)
    return Points(mean + np.add.outer(shared_sd * shared, own_sd * own), np.outer(shared_weights, own_weights))


class Predictor(NamedTuple):
    """The outcome's predictor in two independent parts, with axes [cluster, cluster, person, person]."""

    mediated: np.ndarray
    rest: np.ndarray  # from the arm, the baseline and the cluster
    weights: np.ndarray

    @classmethod
    def of(cls, mediated: Points, rest: Points) -> "Predictor":
        first, second = np.s_[:, None, :, None], np.s_[None, :, None, :]
        return cls(mediated.values[first], rest.values[second], mediated.weights[first] * rest.weights[second])

    def mean(self, values: np.ndarray | float) -> float:
        return float((self.weights * values).sum())

    def variance(self, values: np.ndarray) -> float:
        return self.mean((values - self.mean(values)) ** 2)

    def variance_between_clusters(self, values: np.ndarray) -> float:
        weights = self.weights.sum(axis=(2, 3))
        return float((((self.weights * (values - self.mean(values))).sum(axis=(2, 3))) ** 2 / weights).sum())


def root(rising: Callable[[float], float], wanted: float, low: float, high: float) -> float:
    from scipy.optimize import brentq  # slow to import, and an analysis loads this module too

    return float(brentq(lambda at: rising(at) - wanted, low, high, xtol=1e-10 * (high - low)))

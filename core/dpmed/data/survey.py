"""Means and their errors where people come in clusters or have sampling weights."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from dpmed.data.trial import effective_size


@dataclass(frozen=True)
class Mean:
    value: float
    variance: float  # infinite with one cluster
    freedom: float


def clustered_mean(values: np.ndarray, weights: np.ndarray, codes: np.ndarray) -> Mean:
    """The weighted mean, with the bias-reduced (CR2) variance."""
    weights = weights / weights.sum()
    mean, shares = float(weights @ values), np.bincount(codes, weights)
    if shares.max() > 1 - 1e-9:
        return Mean(mean, np.inf, 1.0)
    variance = (np.bincount(codes, weights * (values - mean)) ** 2 / (1 - shares)).sum()
    return Mean(mean, float(variance), max(effective_size(shares) - 1, 1))


def widening(freedom: float) -> float:
    """How much wider a 95% interval is by t than by the normal."""
    return float(stdtrit(freedom, 0.975) / ndtri(0.975))


def normal_score(t: float, freedom: float) -> float:
    """The z that is as far into its tail as t is into its own."""
    return float(-np.sign(t) * ndtri(max(stdtr(freedom, -abs(t)), 1e-300)))


def score_of_difference(values: np.ndarray, arm: np.ndarray, weights: np.ndarray, codes: np.ndarray) -> float:
    """Welch's test of the arms' means, as a z."""
    means = [clustered_mean(values[arm == z], weights[arm == z], codes[arm == z]) for z in (0, 1)]
    if not 0 < (variance := sum(each.variance for each in means)) < np.inf:
        return 0.0
    freedom = 1 / sum((each.variance / variance) ** 2 / each.freedom for each in means)
    return normal_score((means[1].value - means[0].value) / np.sqrt(variance), freedom)

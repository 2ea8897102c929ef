"""The normal distribution, good to 1e-6, for kernels that ask for it millions of times."""

from math import sqrt

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from dpmed.compiled import step
from dpmed.numerics.linear import HALF, ONE, ZERO

STEPS = 4096
EDGE = 6.0
LOWEST_INVERTED, LEAST_POSITIVE = -2.5, 1e-9
_SCORES = np.linspace(-EDGE, EDGE + 2 * EDGE / STEPS, STEPS + 2)
_CDF, _LOG_CDF = ndtr(_SCORES), log_ndtr(_SCORES)
_INVERSE_MILLS = np.exp(-(_SCORES**2) / 2 - _LOG_CDF) / sqrt(2 * np.pi)
# Steps are even in the square root of the tail area, so that they are fine where the quantile is steep.
_QUANTILE = np.maximum(ndtri(np.square(np.arange(STEPS + 2) / STEPS) / 2), -EDGE)
# Abramowitz and Stegun's formula 26.2.19, highest power first.
C6, C5, C4, C3, C2, C1 = np.array([5.383e-6, 4.88906e-5, 3.80036e-5, 3.2776263e-3, 0.0211410061, 0.049867347], "f4")


@step
def _between_entries(table: np.ndarray, position: float) -> float:
    index = np.uint64(position)
    return table[index] + (position - index) * (table[index + np.uint64(1)] - table[index])


@step
def _at_score(table: np.ndarray, score: float) -> float:
    return _between_entries(table, (min(max(score, -EDGE), EDGE) + EDGE) * (STEPS / (2 * EDGE)))


@step
def normal_cdf(score: float) -> float:
    return _at_score(_CDF, score)


@step
def log_normal_cdf(score: float) -> float:
    beyond = min(score, -EDGE)
    return _at_score(_LOG_CDF, score) - (beyond * beyond - EDGE * EDGE) / 2


@step
def inverse_mills(score: float) -> float:
    """The mean of a standard normal variable, given that it is above −score."""
    return _at_score(_INVERSE_MILLS, score) + max(-EDGE - score, 0.0)


@step
def normal_quantile(probability: float) -> float:
    score = _between_entries(_QUANTILE, sqrt(2 * max(min(probability, 1 - probability), 0.0)) * STEPS)
    return score if probability < 0.5 else -score


@step
def vector_normal_cdf(score: float) -> float:
    """In float32. It needs neither a table nor exp, so a loop over it vectorises."""
    x = abs(score)
    tail = ONE / (ONE + x * (C1 + x * (C2 + x * (C3 + x * (C4 + x * (C5 + x * C6))))))
    for _ in range(4):
        tail *= tail
    return HALF * tail if score < ZERO else ONE - HALF * tail


@step
def positive_normal(rng: np.random.Generator, mean: float) -> float:
    """A draw from N(mean, 1), given that it is above zero: by inversion or, far out, by rejection (Robert, 1995)."""
    if mean > LOWEST_INVERTED:
        return max(mean - normal_quantile(rng.random() * normal_cdf(mean)), LEAST_POSITIVE)
    spread = 2 / (sqrt(mean * mean + 4) - mean)
    while True:
        value = spread * rng.standard_exponential()
        if not 2 * rng.standard_exponential() < (value - spread) * (value - spread):
            return value

"""The normal distribution by table, good to 1e-6: the copula asks for it millions of times a change of ρ."""

from math import sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from dpmed.compiled import step

STEPS = 4096
EDGE = 6.0
_CDF = ndtr(np.linspace(-EDGE, EDGE + 2 * EDGE / STEPS, STEPS + 2))
# Steps are even in the square root of the tail area, so that they are fine where the quantile is steep.
_QUANTILE = np.maximum(ndtri(np.square(np.arange(STEPS + 2) / STEPS) / 2), -EDGE)


@step
def _between_entries(table: np.ndarray, position: float) -> float:
    index = np.uint64(position)
    return table[index] + (position - index) * (table[index + np.uint64(1)] - table[index])


@step
def normal_cdf(score: float) -> float:
    return _between_entries(_CDF, (min(max(score, -EDGE), EDGE) + EDGE) * (STEPS / (2 * EDGE)))


@step
def normal_quantile(probability: float) -> float:
    score = _between_entries(_QUANTILE, sqrt(2 * max(min(probability, 1 - probability), 0.0)) * STEPS)
    return score if probability < 0.5 else -score

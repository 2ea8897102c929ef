"""The shape of a model's errors, where missing values are drawn from it or weighed by it.

The normal density is cut into bins of equal probability, and each bin is reweighted: a Polya tree of one level
(Lavine, 1992). The weights have a Dirichlet prior about the normal itself.
"""

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import SHAPE_BINS, Design, Scratch, State
from dpmed.models.regression.predictor import fitted_span
from dpmed.numerics.linear import between
from dpmed.numerics.normal import normal_cdf, normal_quantile, vector_normal_cdf

PRIOR_PEOPLE = 0.75  # in each bin
LAST_BIN = np.float32(SHAPE_BINS - 1)
BINS = np.float32(SHAPE_BINS)


@step
def draw_shape(rng: np.random.Generator, design: Design, state: State, scratch: Scratch, index: int, arm: int) -> None:
    (start, end), weights, total = fitted_span(design, index, arm), state.shapes[index, arm], 0.0
    bins = scratch.scores
    for person in between(start, end):
        score = scratch.residuals[person] * np.sqrt(scratch.precisions[person])
        bins[person] = min(vector_normal_cdf(score) * BINS, LAST_BIN)
    for at in range(SHAPE_BINS):
        weights[at] = PRIOR_PEOPLE
    for person in between(start, end):
        weights[np.uint32(bins[person])] += 1
    for at in range(SHAPE_BINS):
        weights[at] = rng.standard_gamma(weights[at])
        total += weights[at]
    for at in range(SHAPE_BINS):
        weights[at] /= total


@step
def draw_error(rng: np.random.Generator, weights: np.ndarray) -> float:
    """In SDs."""
    left, at = rng.random(), 0
    while at < SHAPE_BINS - 1 and left > weights[at]:
        left, at = left - weights[at], at + 1
    return normal_quantile((at + left / weights[at]) / SHAPE_BINS)


@step
def shape_factor(weights: np.ndarray, score: float) -> float:
    """What the normal density is multiplied by, up to a constant."""
    return weights[min(int(normal_cdf(score) * SHAPE_BINS), SHAPE_BINS - 1)]

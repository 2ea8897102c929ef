"""Ridge regression, within one arm, of what later variables add to a predictor on the variables before them.

This is the iterated form of the g-formula (Robins, 1986; Bang and Robins, 2005). It needs no distribution for the later
variables, and a step of the weighted likelihood bootstrap gives it their uncertainty.
"""

from typing import NamedTuple

import numpy as np

from dpmed.compiled import large_step
from dpmed.numerics.linear import add_multiple, between, clear, dot, factorise, solve_lower, solve_upper


class Projection(NamedTuple):
    """Its regressors are in causal order, so that one Cholesky factor serves any number of mediators."""

    regressors: np.ndarray  # columns
    penalties: np.ndarray  # [regressor]
    counts: np.ndarray  # [mediators given]: of the regressors
    factors: np.ndarray  # [arm, regressor, regressor], as `factorise` leaves them
    widenings: np.ndarray  # [arm, mediators given]: for residuals that the fit has made too small
    imputes: bool  # whether the columns change from draw to draw
    coefficients: np.ndarray  # the last found
    change: np.ndarray  # scratch, like the next
    scores: np.ndarray  # float32 [person]


@large_step
def refactorise(
    projection: Projection, columns: np.ndarray, arm_edges: np.ndarray, sampling_weights: np.ndarray, arm: int
) -> None:
    """For the values that are imputed now."""
    factor, count = projection.factors[arm], len(projection.regressors) * projection.imputes
    for row in range(count):
        own = columns[projection.regressors[row]]
        for at in range(row + 1):
            other, total = columns[projection.regressors[at]], projection.penalties[at] * (at == row)
            for person in between(arm_edges[arm], arm_edges[arm + 1]):
                total += np.float64(sampling_weights[person] * own[person]) * other[person]
            factor[row, at] = total
    factorise(factor, count)


@large_step
def project(
    projection: Projection,
    columns: np.ndarray,
    arm_edges: np.ndarray,
    sampling_weights: np.ndarray,
    weights: np.ndarray,
    arm: int,
    given: int,
    residuals: np.ndarray,
) -> None:
    """Take the fit out of everyone's `residuals`, which come as the response.

    The first step solves it without the bootstrap, and the second is linear in the weights.
    """
    count, coefficients, change = projection.counts[given], projection.coefficients, projection.change
    start, end, scores = arm_edges[arm], arm_edges[arm + 1], projection.scores
    clear(coefficients)
    for round_ in range(2):
        widening = np.float32(round_ * projection.widenings[arm, given])
        for person in between(start, end):
            usual = sampling_weights[person]
            scores[person] = (usual + widening * (weights[person] - usual)) * residuals[person]
        for at in range(count):
            shrinkage = projection.penalties[at] * coefficients[at]
            change[at] = dot(columns[projection.regressors[at]], scores, start, end) - shrinkage
        solve_lower(projection.factors[arm], change, count)
        solve_upper(projection.factors[arm], change, count)
        for at in range(count):
            coefficients[at] += change[at]
            add_multiple(residuals, -change[at], columns[projection.regressors[at]], 0, len(residuals))

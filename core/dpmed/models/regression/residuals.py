"""A conditional model's residuals, their variances, and their bootstrap."""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import ARM_EFFECT, INTERCEPT, Design, People, Scratch, State
from dpmed.models.regression.predictor import fitted_span
from dpmed.numerics.linear import ONE, ZERO, between, clear
from dpmed.numerics.normal import positive_normal

VARIANCE_DEGREES = 4.0  # of the prior that ties each arm's or stratum's variance to the model's typical one
LEAST_SQUARES = 0.01  # keeps the variance of a perfect fit from collapsing to zero
EQUAL_VARIANCE_PEOPLE = 10.0
FEWEST_DEGREES = 3.0


@step
def draw_residuals(
    rng: np.random.Generator, design: Design, people: People, state: State, scratch: Scratch, index: int, arm: int
) -> None:
    """A censored response is drawn first, beyond its limit (Chib, 1992; Albert and Chib, 1993)."""
    model, latent, predictor = design.models[index], people.latent[index], state.predictors[index, arm]
    start, end = fitted_span(design, index, arm)
    for person in between(start, end):
        scratch.residuals[person] = latent[person] - predictor[person]
    if model.floor > -np.inf or model.ceiling < np.inf:
        root = sqrt(state.precisions[index, arm, 0])
        for person in between(start, end):
            side = design.censoring[index, person]
            if side != 0:
                if model.strata > 1:
                    root = sqrt(state.precisions[index, arm, design.grid_strata[people.points[0, person]]])
                to_limit = (model.ceiling if side > 0 else model.floor) - predictor[person]
                scratch.residuals[person] = to_limit + side * positive_normal(rng, -side * to_limit * root) / root


@step
def draw_precisions(
    rng: np.random.Generator, design: Design, people: People, state: State, scratch: Scratch, index: int
) -> None:
    """Each is conjugate gamma, and so is the typical variance, whose prior is exponential with mean 1."""
    model, residuals, total = design.models[index], scratch.residuals, 0.0
    counts, squares = scratch.by_stratum[0], scratch.by_stratum[1]
    for arm in range(2):
        (start, end), precisions = fitted_span(design, index, arm), state.precisions[index, arm]
        if model.strata > 1:
            clear(counts)
            clear(squares)
            for person in between(start, end):
                stratum = design.grid_strata[people.points[0, person]]
                counts[stratum] += 1
                squares[stratum] += residuals[person] * residuals[person]
        else:
            square = 0.0
            for person in between(start, end):
                square += residuals[person] * residuals[person]
            counts[0], squares[0] = end - start, square
        for stratum in range(0 if model.unit_variance else model.strata):
            rate = (LEAST_SQUARES + VARIANCE_DEGREES * state.typical_variances[index] + squares[stratum]) / 2
            precisions[stratum] = rng.standard_gamma((VARIANCE_DEGREES + counts[stratum]) / 2) / rate
            total += precisions[stratum]
        if model.strata > 1:
            for person in between(start, end):
                scratch.precisions[person] = precisions[design.grid_strata[people.points[0, person]]]
        else:
            for person in between(start, end):
                scratch.precisions[person] = precisions[0]
    if not model.unit_variance:
        shape = 1 + model.strata * VARIANCE_DEGREES
        state.typical_variances[index] = rng.standard_gamma(shape) / (1 + VARIANCE_DEGREES * total / 2)


@step
def bootstrap_scores(
    rng: np.random.Generator, design: Design, state: State, scratch: Scratch, index: int, arm: int
) -> None:
    """What the Bayesian bootstrap's weights add to each score, which gives the coefficients a sandwich variance.

    This is one step of the weighted likelihood bootstrap (Newton and Raftery, 1994). Each residual's size is shrunk
    towards its arm's, since a small arm can be fitted perfectly.
    """
    (start, end), variance = fitted_span(design, index, arm), np.float32(1 / state.precisions[index, arm, 0])
    squares, fourths = LEAST_SQUARES, LEAST_SQUARES * LEAST_SQUARES
    for person in between(start, end):
        residual = scratch.residuals[person] * scratch.precisions[person] * variance
        square = np.float64(residual * residual)
        squares, fourths = squares + square, fourths + square * square
    # The residuals' spread is itself uncertain, the more so when a few of them make up most of it.
    degrees = max(3 * squares * squares / fourths, FEWEST_DEGREES)
    pooling = EQUAL_VARIANCE_PEOPLE / (EQUAL_VARIANCE_PEOPLE + end - start)
    own = np.float32((1 - pooling) * degrees / (2 * rng.standard_gamma(degrees / 2)))
    for person in between(start, end):
        score = scratch.residuals[person] * scratch.precisions[person]
        size = np.sqrt(own * score * score + np.float32(pooling) * scratch.precisions[person])
        scratch.perturbations[person] = (state.weights[person] - ONE) * (size if score > ZERO else -size)


@step
def solve_intercept(design: Design, state: State, scratch: Scratch, index: int, arm: int) -> None:
    """Move the arm's intercept to the root of its bootstrapped score, given the other coefficients as they now are.

    The weights then fall on each person's fitted value and residual together, as on the outcome itself, so that the
    noise in the fit does not count twice in the total effect.
    """
    (start, end), total, predictors = fitted_span(design, index, arm), 0.0, state.predictors[index, arm]
    variance, first = np.float32(1 / state.precisions[index, arm, 0]), design.models[index].first_coefficient
    for person in between(start, end):
        total += scratch.residuals[person] + variance * scratch.perturbations[person]
    shift = np.float32(total / (end - start))
    state.coefficients[first + INTERCEPT] += shift / 2
    state.coefficients[first + ARM_EFFECT] += shift if arm else -shift
    state.slopes[index, arm, 0] += shift
    for person in range(len(predictors)):
        predictors[person] += shift

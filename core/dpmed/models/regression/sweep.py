"""One sweep of the regression model, and the draw that it gives."""

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.models.regression.balance import balance
from dpmed.models.regression.categories import update_categories
from dpmed.models.regression.coefficients import refresh_products, update_coefficients
from dpmed.models.regression.design import END, START, Design, People
from dpmed.models.regression.imputation import draw_missing
from dpmed.models.regression.numerics import between, normal_cdf
from dpmed.models.regression.outcome import draw_latent_residuals, draw_numeric_noise, predict
from dpmed.models.regression.state import Scratch, State
from dpmed.models.regression.terms import CURVE_BLOCK, SLOPE_BLOCK, SLOPE_DEPARTURE_BLOCK, Terms

TRACES = ("Mediator slope", "Slope difference between arms", "Curve scale")


@step
def _sum_by_cell(design: Design, people: People, state: State, scratch: Scratch) -> None:
    weights, fitted, sums = scratch.by_person[0], scratch.by_person[1:], scratch.by_cell
    balance(design, people, state, scratch, weights)
    for arm in range(2):
        for person in range(len(weights)):
            predictor = state.predictors[arm, person]
            fitted[arm, person] = weights[person] * (normal_cdf(predictor) if design.binary else predictor)
    for arm in range(2):
        for cell in range(sums.shape[1]):
            sums[arm, cell, 0] = sums[arm, cell, 1] = sums[arm, cell, 2] = 0
        for person in between(design.spans[arm, START], design.spans[arm, END]):
            cell_sums = sums[arm, people.cells[person]]
            cell_sums[0] += weights[person]
            cell_sums[1] += fitted[0, person]
            cell_sums[2] += fitted[1, person]


@step
def _record(design: Design, sums: np.ndarray, shares: np.ndarray, outcomes: np.ndarray) -> None:
    """f and q. Where an arm has no one, q is that of the other arm's people, or else of the last cell with anyone."""
    cells = sums.shape[1]
    for arm in range(2):
        total, filled = 0.0, 0
        for cell in range(cells - 1, -1, -1):
            total += sums[arm, cell, 0]
            filled = cell if sums[0, cell, 0] + sums[1, cell, 0] > 0 else filled
        for cell in range(cells):
            filled = cell if sums[0, cell, 0] + sums[1, cell, 0] > 0 else filled
            source = sums[arm if sums[arm, filled, 0] > 0 else 1 - arm, filled]
            shares[arm, cell] = sums[arm, cell, 0] / total
            outcomes[0, arm, cell] = design.outcome_mean + design.outcome_sd * source[1] / source[0]
            outcomes[1, arm, cell] = design.outcome_mean + design.outcome_sd * source[2] / source[0]


@kernel
def run_sweeps(
    rng: np.random.Generator,
    design: Design,
    terms: Terms,
    people: People,
    state: State,
    scratch: Scratch,
    sweeps: int,
    shares: np.ndarray,
    outcomes: np.ndarray,
    traces: np.ndarray,
) -> None:
    """Fill the outputs, each [draw, ...]. Sweeps for which they have no room are not recorded."""
    for sweep in range(sweeps):
        for arm in range(2):
            if design.gap_edges[arm, 0] < design.gap_edges[arm, -1]:
                draw_missing(rng, design, terms, people, state, scratch, arm)
                refresh_products(design, people, state, arm)
            for person in between(design.spans[arm, START], design.spans[arm, END]):
                state.weights[person] = rng.standard_exponential()
            if design.binary:
                draw_latent_residuals(rng, design, state, scratch, arm)
            else:
                draw_numeric_noise(rng, design, state, scratch, arm)
        for covariate in range(len(people.levels)):
            update_categories(rng, design, terms, people, state, scratch, covariate)
        update_coefficients(rng, design, terms, people, state, scratch)
        predict(terms, people, state, scratch)
        if sweep < len(shares):
            _sum_by_cell(design, people, state, scratch)
            _record(design, scratch.by_cell, shares[sweep], outcomes[sweep])
            traces[sweep, 0] = state.coefficients[terms.block_edges[SLOPE_BLOCK]]
            traces[sweep, 1] = state.coefficients[terms.block_edges[SLOPE_DEPARTURE_BLOCK]]
            traces[sweep, 2] = state.scales[CURVE_BLOCK]

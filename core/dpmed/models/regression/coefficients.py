"""Drawing all the lines and curves of both arms at once, and their scales."""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import COMPLETE_END, FITTED_END, START, Design, People
from dpmed.models.regression.numerics import add_multiple, between, clear, dot, factorise, solve_lower, solve_upper
from dpmed.models.regression.scales import update_scale
from dpmed.models.regression.state import Scratch, State
from dpmed.models.regression.terms import FIXED_BLOCKS, Terms

# Latent normals hold the coefficients near their last values. Stepping past the conditional mean cancels that.
OVERSHOOT = 0.8


@step
def refresh_products(design: Design, people: People, state: State, arm: int) -> None:
    """Only the people and the columns with a value that is drawn need adding again."""
    for row in range(len(people.columns)):
        for column in range(row + 1):
            if not (design.drawn[row] or design.drawn[column]):
                continue
            total = design.fixed_products[arm, row, column]
            for person in between(design.spans[arm, COMPLETE_END], design.spans[arm, FITTED_END]):
                total += np.float64(people.columns[row, person]) * np.float64(people.columns[column, person])
            state.products[arm, row, column] = state.products[arm, column, row] = total


@step
def _fill_information(terms: Terms, state: State, information: np.ndarray) -> None:
    for row in range(len(information)):
        control, active = state.products[0, terms.column[row]], state.products[1, terms.column[row]]
        in_control, in_active = state.precisions[0] * terms.loading[0, row], state.precisions[1] * terms.loading[1, row]
        for other in range(row + 1):
            information[row, other] = information[other, row] = (
                in_control * terms.loading[0, other] * control[terms.column[other]]
                + in_active * terms.loading[1, other] * active[terms.column[other]]
            )


@step
def _fill_gradients(design: Design, terms: Terms, people: People, state: State, scratch: Scratch) -> None:
    """The log likelihood's gradient and, for a numeric outcome, the change that the bootstrap makes to it."""
    for which in range(1 if design.binary else 2):
        residuals, gradient = scratch.by_person[0] if which else scratch.residuals, scratch.by_coefficient[which]
        clear(gradient)
        for arm in range(2):
            sums, start, end = scratch.by_column[arm], design.spans[arm, START], design.spans[arm, FITTED_END]
            for column in range(len(sums)):
                sums[column] = state.precisions[arm] * dot(people.columns[column], residuals, start, end)
            for index in range(len(gradient)):
                gradient[index] += terms.loading[arm, index] * sums[terms.column[index]]


@step
def _update_scales(rng: np.random.Generator, terms: Terms, state: State, scratch: Scratch) -> None:
    coefficients, information, gradient = state.coefficients, scratch.information, scratch.by_coefficient[0]
    for block in range(FIXED_BLOCKS, len(state.scales)):
        first, last = terms.block_edges[block], terms.block_edges[block + 1]
        squares = slope = bend = 0.0
        for index in between(first, last):
            squares += coefficients[index] * coefficients[index]
            slope += coefficients[index] * gradient[index]
            bend += coefficients[index] * dot(information[index], coefficients, first, last)
        state.scales[block], factor = update_scale(
            rng, state.scales[block], terms.prior_scales[block], last - first, squares, slope, max(bend, 0.0)
        )
        for index in between(first, last):
            add_multiple(gradient, (1 - factor) * coefficients[index], information[index], 0, len(gradient))
            coefficients[index] *= factor


@step
def update_coefficients(
    rng: np.random.Generator, design: Design, terms: Terms, people: People, state: State, scratch: Scratch
) -> None:
    """A normal draw for a binary outcome. For a numeric one, the penalised fit to bootstrapped residuals."""
    coefficients, information = state.coefficients, scratch.information
    move, bootstrap = scratch.by_coefficient[0], scratch.by_coefficient[1]
    _fill_information(terms, state, information)
    _fill_gradients(design, terms, people, state, scratch)
    _update_scales(rng, terms, state, scratch)
    for block in range(len(state.scales)):
        root = 1 / state.scales[block]
        for index in between(terms.block_edges[block], terms.block_edges[block + 1]):
            information[index, index] += root * root
            move[index] -= root * root * coefficients[index]
            if not design.binary:
                move[index] += bootstrap[index] + root * rng.standard_normal()
    factorise(information)
    solve_lower(information, move)
    if design.binary:
        for index in range(len(move)):
            move[index] = (1 + OVERSHOOT) * move[index] + sqrt(1 - OVERSHOOT * OVERSHOOT) * rng.standard_normal()
    solve_upper(information, move)
    add_multiple(coefficients, 1.0, move, 0, len(move))

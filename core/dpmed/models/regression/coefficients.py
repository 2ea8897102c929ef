"""Drawing all of a conditional model's lines and curves at once, in both arms, and their scales."""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.predictor import BATCH, fitted_span
from dpmed.models.regression.shrinkage import update_scale
from dpmed.numerics.linear import ZERO, add_multiple, between, dot, factorise, solve_lower, solve_upper


@step
def add_products(
    products: np.ndarray,
    columns: np.ndarray,
    precisions: np.ndarray,
    count: int,
    start: int,
    end: int,
    scaled: np.ndarray,
) -> None:
    """Add these people's X′WX, over the first `count` columns, to the lower triangle. `scaled` is scratch."""
    for first in range(start, end, scaled.shape[1]):
        size, offset = min(end - first, scaled.shape[1]), np.uint64(first)
        for column in range(count):
            for place in between(0, size):
                scaled[column, place] = np.float64(columns[column, offset + place]) * np.sqrt(
                    precisions[offset + place]
                )
        for row in range(count):
            own = scaled[row]
            for at in range(0, row + 1, 4):
                j, k, m = min(at + 1, row), min(at + 2, row), min(at + 3, row)
                a, b, c, d = scaled[at], scaled[j], scaled[k], scaled[m]
                w, x, y, z = products[row, at], products[row, j], products[row, k], products[row, m]
                for place in between(0, size):
                    value = own[place]
                    w, x, y, z = w + value * a[place], x + value * b[place], y + value * c[place], z + value * d[place]
                products[row, at], products[row, j], products[row, k], products[row, m] = w, x, y, z


@step
def _fill_products(design: Design, people: People, state: State, scratch: Scratch, index: int, arm: int) -> None:
    """Only the people with a value that is drawn afresh need adding again."""
    model, products = design.models[index], scratch.products[arm]
    count = model.columns
    for row in range(count):
        for column in range(row + 1):
            products[row, column] = 0.0
        for stratum in range(model.strata):
            fixed = design.fixed_products[
                model.first_product + ((arm * model.strata + stratum) * count + row) * count :
            ]
            add_multiple(products[row], state.precisions[index, arm, stratum], fixed, 0, row + 1)
    start, end = model.active_fixed_end if arm else model.control_fixed_end, fitted_span(design, index, arm)[1]
    add_products(products, people.columns, scratch.precisions, count, start, end, scratch.scaled_columns)
    for row in range(count):
        for column in range(row):
            products[column, row] = products[row, column]


@step
def _fill_column_scores(design: Design, people: People, scratch: Scratch, index: int, arm: int) -> None:
    """X′ times the scores, and times their perturbations. Each batch is summed in single precision."""
    count, (start, end) = design.models[index].columns, fitted_span(design, index, arm)
    scores, perturbations, sums = scratch.scores, scratch.perturbations, scratch.column_scores
    for person in between(start, end):
        scores[person] = scratch.precisions[person] * scratch.residuals[person]
    for column in range(count):
        sums[0, arm, column] = sums[1, arm, column] = 0.0
    for first in range(start, end, BATCH):
        for column in range(count):
            if not design.used[index, column]:
                continue
            values, score, perturbation = people.columns[column], ZERO, ZERO
            for person in between(first, min(first + BATCH, end)):
                score += values[person] * scores[person]
                perturbation += values[person] * perturbations[person]
            sums[0, arm, column] += score
            sums[1, arm, column] += perturbation


@step
def _load(design: Design, scratch: Scratch, index: int) -> None:
    """From the columns to the coefficients: the log likelihood's information and gradient, and its perturbation."""
    model, information, sums = design.models[index], scratch.information, scratch.column_scores
    loadings = design.loadings[model.first_coefficient :]
    for row in range(model.coefficients):
        own = loadings[row]
        scratch.gradient[row] = own.control * sums[0, 0, own.column] + own.active * sums[0, 1, own.column]
        scratch.perturbation[row] = own.control * sums[1, 0, own.column] + own.active * sums[1, 1, own.column]
        control, active = scratch.products[0, own.column], scratch.products[1, own.column]
        for at in range(row + 1):
            other = loadings[at]
            information[row, at] = information[at, row] = (
                own.control * other.control * control[other.column] + own.active * other.active * active[other.column]
            )


@step
def _update_scales(rng: np.random.Generator, design: Design, state: State, scratch: Scratch, index: int) -> None:
    model, information, gradients = design.models[index], scratch.information, scratch.gradient
    coefficients = state.coefficients[model.first_coefficient :]
    for place in between(model.first_block, model.end_block):
        block = design.blocks[place]
        if not block.learned:
            continue
        squares = gradient = curvature = 0.0
        for at in between(block.first, block.end):
            squares += coefficients[at] * coefficients[at]
            gradient += coefficients[at] * gradients[at]
            curvature += coefficients[at] * dot(information[at], coefficients, block.first, block.end)
        state.scales[place], factor = update_scale(
            rng,
            state.scales[place],
            block.prior,
            block.end - block.first,
            squares,
            gradient,
            max(curvature, 0.0),
            model.scale_reach,
            block.inclusion,
        )
        for at in between(block.first, block.end):
            add_multiple(gradients, (1 - factor) * coefficients[at], information[at], 0, model.coefficients)
            coefficients[at] *= factor


@step
def update_coefficients(
    rng: np.random.Generator, design: Design, people: People, state: State, scratch: Scratch, index: int
) -> None:
    """A draw from their normal conditional or, where only the mean is claimed, the penalised fit to a bootstrap.

    Latent responses hold the coefficients near their last values. Over-relaxation (Adler, 1981) offsets that, and
    leaves the conditional as it is.
    """
    model, information, move = design.models[index], scratch.information, scratch.gradient
    coefficients, size = state.coefficients[model.first_coefficient :], model.coefficients
    for arm in range(2):
        _fill_products(design, people, state, scratch, index, arm)
        _fill_column_scores(design, people, scratch, index, arm)
    _load(design, scratch, index)
    _update_scales(rng, design, state, scratch, index)
    for place in between(model.first_block, model.end_block):
        root = 1 / state.scales[place]
        for at in between(design.blocks[place].first, design.blocks[place].end):
            information[at, at] += root * root
            move[at] -= root * root * coefficients[at]
            if model.mean_only:
                move[at] += scratch.perturbation[at] + root * rng.standard_normal()
    factorise(information, size)
    solve_lower(information, move, size)
    if not model.mean_only:
        relaxation = model.over_relaxation
        for at in range(size):
            move[at] = (1 + relaxation) * move[at] + sqrt(1 - relaxation * relaxation) * rng.standard_normal()
    solve_upper(information, move, size)
    add_multiple(coefficients, 1.0, move, 0, size)

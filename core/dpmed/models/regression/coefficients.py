"""Drawing all of a conditional model's lines and curves at once, in both arms, and their scales."""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.predictor import BATCH, fitted_span
from dpmed.models.regression.shrinkage import update_scale
from dpmed.numerics.linear import ZERO, add_multiple, between, clear, dot, factorise, solve_lower, solve_upper

LANES = 8  # a batch is padded with zeros to a multiple of this, since a loop's remainder is slow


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
    """Add these people's X′WX, over the first `count` columns, to the lower triangle.

    `scaled` is scratch, and so is the upper triangle.
    """
    for first in range(start, end, scaled.shape[1]):
        people, offset = min(end - first, scaled.shape[1]), np.uint64(first)
        size = min(-(-people // LANES) * LANES, scaled.shape[1])
        for column in range(count):
            clear(scaled[column, size - LANES : size])
            for place in between(0, people):
                scaled[column, place] = np.float64(columns[column, offset + place]) * np.sqrt(
                    precisions[offset + place]
                )
        for row in range(0, count, 2):  # two rows by four columns at a time, which stay in registers
            last = min(row + 1, count - 1)
            upper, lower, above, below = scaled[row], scaled[last], products[row], products[last]
            for at in range(0, last + 1, 4):
                j, k, m = min(at + 1, last), min(at + 2, last), min(at + 3, last)
                a, b, c, d = scaled[at], scaled[j], scaled[k], scaled[m]
                p, q, r, s = above[at], above[j], above[k], above[m]
                w, x, y, z = below[at], below[j], below[k], below[m]
                for place in between(0, size):
                    u, v = upper[place], lower[place]
                    p, q, r, s = p + u * a[place], q + u * b[place], r + u * c[place], s + u * d[place]
                    w, x, y, z = w + v * a[place], x + v * b[place], y + v * c[place], z + v * d[place]
                above[at], above[j], above[k], above[m] = p, q, r, s
                below[at], below[j], below[k], below[m] = w, x, y, z


@step
def _fill_products(design: Design, people: People, state: State, scratch: Scratch, index: int, arm: int) -> None:
    """Only the people with a value that is drawn afresh need adding again."""
    model, products = design.models[index], scratch.products[arm]
    count = model.columns
    for row in range(count):
        clear(products[row, : row + 1])
        for stratum in range(model.strata):
            fixed = design.fixed_products[
                model.first_product + ((arm * model.strata + stratum) * count + row) * count :
            ]
            add_multiple(products[row], state.precisions[index, arm, stratum], fixed, 0, row + 1)
    start, end = model.active_fixed_end if arm else model.control_fixed_end, fitted_span(design, index, arm)[1]
    add_products(products, people.columns, scratch.precisions, count, start, end, scratch.scaled_columns)
    for row in between(0, count):
        for column in between(0, row):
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
        for column in range(0, count, 2):
            other = min(column + 1, count - 1)
            if not (design.used[index, column] or design.used[index, other]):
                continue
            a, b, w, x, y, z = people.columns[column], people.columns[other], ZERO, ZERO, ZERO, ZERO
            for person in between(first, min(first + BATCH, end)):
                w, x = w + a[person] * scores[person], x + a[person] * perturbations[person]
                y, z = y + b[person] * scores[person], z + b[person] * perturbations[person]
            sums[0, arm, column] += w
            sums[1, arm, column] += x
            sums[0, arm, other] += y * (other > column)
            sums[1, arm, other] += z * (other > column)


@step
def _load(design: Design, scratch: Scratch, index: int) -> None:
    """From the columns to the coefficients: the log likelihood's information and gradient, and its perturbation."""
    model, information, sums = design.models[index], scratch.information, scratch.column_scores
    loadings = design.loadings[model.first_coefficient :]
    for row in between(0, model.coefficients):
        own = loadings[row]
        scratch.gradient[row] = own.control * sums[0, 0, own.column] + own.active * sums[0, 1, own.column]
        scratch.perturbation[row] = own.control * sums[1, 0, own.column] + own.active * sums[1, 1, own.column]
        control, active = scratch.products[0, own.column], scratch.products[1, own.column]
        in_control, in_active = own.control, own.active
        for at in between(0, row + 1):
            other = loadings[at]
            information[row, at] = information[at, row] = (
                in_control * other.control * control[other.column] + in_active * other.active * active[other.column]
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

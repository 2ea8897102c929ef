"""The effects of a covariate with many categories, at a cost that is linear in their number."""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.predictor import fitted_span, multiplier_of
from dpmed.models.regression.shrinkage import update_scale
from dpmed.numerics.linear import between


@step
def update_random_term(
    rng: np.random.Generator, design: Design, people: People, state: State, scratch: Scratch, index: int, place: int
) -> None:
    """Draw each level's effect from its normal conditional, then their scale. Keeps the residuals up to date."""
    term = design.random_terms[place]
    levels, effects, scale = (
        people.levels[term.factor],
        state.random_effects[term.first_effect :],
        state.random_scales[place],
    )
    information, gradients, previous = scratch.by_level[0], scratch.by_level[1], scratch.by_level[2]
    for level in range(term.levels):
        information[level], gradients[level], previous[level] = 0.0, 0.0, effects[level]
    for arm in range(2):
        start, end = fitted_span(design, index, arm)
        for person in between(start, end):
            multiplier = multiplier_of(people, term, arm, person)
            information[levels[person]] += scratch.precisions[person] * multiplier * multiplier
            gradients[levels[person]] += scratch.precisions[person] * multiplier * scratch.residuals[person]

    squares = gradient = curvature = 0.0
    for level in range(term.levels):
        gradient_at_zero = gradients[level] + information[level] * previous[level]
        variance = 1 / (information[level] + 1 / (scale * scale))
        effect = effects[level] = variance * gradient_at_zero + sqrt(variance) * rng.standard_normal()
        squares += effect * effect
        gradient += effect * (gradient_at_zero - information[level] * effect)
        curvature += information[level] * effect * effect
    state.random_scales[place], factor = update_scale(
        rng, scale, term.prior, term.levels, squares, gradient, curvature, design.models[index].scale_reach, 1.0
    )
    for level in range(term.levels):
        effects[level] *= factor

    for arm in range(2):
        start, end = fitted_span(design, index, arm)
        for person in between(start, end):
            change = effects[levels[person]] - previous[levels[person]]
            scratch.residuals[person] -= change * multiplier_of(people, term, arm, person)

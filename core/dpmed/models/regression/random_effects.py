"""The effects of a covariate with many categories, at a cost that is linear in their number."""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.predictor import effects_of, fitted_span, multipliers_of
from dpmed.models.regression.shrinkage import update_scale
from dpmed.numerics.linear import between, clear, dot, draw_normal, total, whole

# The rows of `Scratch.by_level`. CROSSED is the first of two: the information shared with each arm's intercept.
INFORMATION, GRADIENT, VARIANCE, CHANGE, CROSSED = range(5)


@step
def _draw_intercepts(rng: np.random.Generator, scratch: Scratch, levels: int) -> None:
    """Each arm's, under a flat prior and with the effects integrated out. The levels' gradients are then given them."""
    variances, gradients, crossed = scratch.by_level[VARIANCE], scratch.by_level[GRADIENT], scratch.by_level[CROSSED:]
    information, intercepts = scratch.information, scratch.gradient
    for level in range(levels):
        for arm in range(2):
            intercepts[arm] -= crossed[arm, level] * variances[level] * gradients[level]
            for other in range(arm + 1):
                information[arm, other] -= crossed[arm, level] * variances[level] * crossed[other, level]
    draw_normal(rng, information, intercepts, whole(2))
    for level in range(levels):
        gradients[level] -= crossed[0, level] * intercepts[0] + crossed[1, level] * intercepts[1]


@step
def update_random_term(
    rng: np.random.Generator, design: Design, people: People, state: State, scratch: Scratch, index: int, place: int
) -> None:
    """Draw each level's effect from its normal conditional, then their scale. Keeps the residuals up to date.

    An outcome in `scored/` has its baselines profiled out, so they are drawn with the effects. Otherwise whatever the
    effects share with a baseline would have nothing to hold it, and would drift.
    """
    term, by_level, residuals = design.random_terms[place], scratch.by_level, scratch.residuals
    (effects, levels), scale = effects_of(people, state, term), state.random_scales[place]
    information, gradients, variances = by_level[INFORMATION], by_level[GRADIENT], by_level[VARIANCE]
    changes, count, is_profiled = by_level[CHANGE], len(effects), index >= design.latent_models
    for row in range(len(by_level)):
        clear(by_level[row, :count])
    scratch.information[1, 0] = 0.0
    for arm in range(2):
        (start, end), (factor, column) = fitted_span(design, index, arm), multipliers_of(people, term, arm)
        crossed, weight, score = by_level[CROSSED + arm], 0.0, 0.0
        for person in between(start, end):
            level, precision, multiplier = (
                levels[person],
                np.float64(scratch.precisions[person]),
                factor * column[person],
            )
            crossed[level] += precision * multiplier
            information[level] += precision * multiplier * multiplier
            gradients[level] += precision * multiplier * residuals[person]
            weight, score = weight + precision, score + precision * residuals[person]
        scratch.information[arm, arm], scratch.gradient[arm] = weight, score + dot(crossed, effects, 0, count)
    for level in range(count):  # from here on the gradients are those at zero
        gradients[level] += information[level] * effects[level]
        variances[level], changes[level] = 1 / (information[level] + 1 / (scale * scale)), -effects[level]
    if is_profiled:
        _draw_intercepts(rng, scratch, count)

    squares = gradient = curvature = 0.0
    for level in range(count):
        effect = effects[level] = variances[level] * gradients[level] + sqrt(variances[level]) * rng.standard_normal()
        squares += effect * effect
        gradient += effect * (gradients[level] - information[level] * effect)
        curvature += information[level] * effect * effect
    state.random_scales[place], stretch = update_scale(
        rng, scale, term.prior, count, squares, gradient, curvature, design.models[index].scale_reach, 1.0
    )
    for level in range(count):
        effects[level] *= stretch
        changes[level] += effects[level]

    for arm in range(2):
        (start, end), (factor, column) = fitted_span(design, index, arm), multipliers_of(people, term, arm)
        intercept = scratch.gradient[arm] if is_profiled else 0.0
        for person in between(start, end):
            residuals[person] -= intercept + changes[levels[person]] * factor * column[person]


@step
def exchange_with_mean(rng: np.random.Generator, design: Design, state: State, index: int, place: int) -> None:
    """Move the effects one way and the coefficient that is their mean the other, which changes no one's predictor.

    With many people at each level, either could hardly move given the other (Yu and Meng, 2011).
    """
    term, effects = design.random_terms[place], state.random_effects
    first, end = term.first_effect, term.first_effect + term.levels
    at = design.models[index].first_coefficient + design.blocks[term.mean_block].first
    weight, prior = state.random_scales[place] ** -2, state.scales[term.mean_block] ** -2
    variance = 1 / (weight * term.levels + prior)
    pull = weight * total(effects, first, end) - prior * state.coefficients[at]
    shift = variance * pull + sqrt(variance) * rng.standard_normal()
    state.coefficients[at] += shift
    for level in between(first, end):
        effects[level] -= shift

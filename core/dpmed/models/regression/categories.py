"""The shrunken effects of a covariate's categories, at a cost that is linear in their number."""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import FITTED_END, START, Design, People
from dpmed.models.regression.numerics import between
from dpmed.models.regression.outcome import level_effect
from dpmed.models.regression.scales import update_scale
from dpmed.models.regression.state import Scratch, State
from dpmed.models.regression.terms import Terms


@step
def update_categories(
    rng: np.random.Generator,
    design: Design,
    terms: Terms,
    people: People,
    state: State,
    scratch: Scratch,
    covariate: int,
) -> None:
    """Draw the common effects, then the arms' departures, each with its scale. Keeps the residuals up to date."""
    first, last = design.level_edges[covariate], design.level_edges[covariate + 1]
    levels, residuals = people.levels[covariate], scratch.residuals
    counts, sums, before = scratch.by_level[:2], scratch.by_level[2:4], scratch.by_level[4:]
    for arm in range(2):
        for level in between(first, last):
            counts[arm, level], sums[arm, level], before[arm, level] = 0, 0, level_effect(state, arm, level)
        for person in between(design.spans[arm, START], design.spans[arm, FITTED_END]):
            counts[arm, levels[person]] += 1
            sums[arm, levels[person]] += residuals[person]

    for part in range(2):
        effects, scale = state.level_effects[part], state.level_scales[part, covariate]
        squares = slope = bend = 0.0
        for level in between(first, last):
            effects[level] = information = pull = 0.0
            for arm in range(2):
                loading = arm - 0.5 if part else 1.0
                left = sums[arm, level] + counts[arm, level] * (before[arm, level] - level_effect(state, arm, level))
                information += state.precisions[arm] * loading * loading * counts[arm, level]
                pull += state.precisions[arm] * loading * left
            variance = 1 / (information + 1 / (scale * scale))
            effect = effects[level] = variance * pull + sqrt(variance) * rng.standard_normal()
            squares += effect * effect
            slope += effect * (pull - information * effect)
            bend += information * effect * effect
        scale, factor = update_scale(rng, scale, terms.category_scales[part], last - first, squares, slope, bend)
        state.level_scales[part, covariate] = scale
        for level in between(first, last):
            effects[level] *= factor

    for arm in range(2):
        for person in between(design.spans[arm, START], design.spans[arm, FITTED_END]):
            residuals[person] += before[arm, levels[person]] - level_effect(state, arm, levels[person])

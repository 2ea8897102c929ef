"""What a draw keeps of the models, from which the outcome can later be found at any mediators."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import BY_MEDIATOR, CURVE_BLOCK, Design, People, Scratch, State
from dpmed.models.regression.predictor import effects_of, multipliers_of, people_with
from dpmed.numerics.linear import between, clear, copy, dot, total

BY_PASS = ("slopes", "column_means", "remainders")


class Parameters(NamedTuple):
    """Each is float32 [draw, ...]. The models are each component's, and then the outcome's predictors."""

    slopes: np.ndarray  # [draw, model, arm, column]
    residual_sds: np.ndarray  # [draw, model, arm]
    random_effects: np.ndarray  # [draw, effect], but for the clusters'
    column_means: np.ndarray  # [draw, column before the first mediator's], under the bootstrap's weights
    remainders: np.ndarray  # [draw, predictor, arm, (mean, variance)]: of its part that has no columns
    curve_scale: np.ndarray  # [draw]


def room_for_parameters(draws: int, design: Design, state: State, predictors: int) -> Parameters:
    effects, models = (
        design.random_terms["levels"][~design.random_terms["of_clusters"]].sum(),
        len(design.components) + predictors,
    )
    first = design.components[0]["first"]
    shapes = (models, *state.slopes.shape[1:]), (models, 2), (effects,), (first,), (predictors, 2, 2), ()
    return Parameters(*(np.zeros((draws, *shape), np.float32) for shape in shapes))


def by_pass(kept: Parameters, passes: int) -> dict[str, np.ndarray]:
    """Those that differ between a draw's passes, as [draw, pass, ...], and the rest."""
    return {
        name: each.reshape(len(each) // passes, passes, *each.shape[1:]) if name in BY_PASS else each[::passes]
        for name, each in kept._asdict().items()
    }


@step
def _keep_random_part(
    design: Design,
    people: People,
    state: State,
    values: np.ndarray,
    weights: np.ndarray,
    index: int,
    arm: int,
    slopes: np.ndarray,
    remainder: np.ndarray,
) -> None:
    """The mean of a random slope joins the fixed one."""
    model, size = design.models[index], len(values)
    weight, mean, square = total(weights, 0, size), 0.0, 0.0
    clear(values)
    for place in between(model.first_random_term, model.end_random_term):
        term, slope = design.random_terms[place], 0.0
        effects, levels = effects_of(people, state, term)
        count, (factor, _) = people_with(people, state, term), multipliers_of(people, term, arm)
        if term.multiplier == BY_MEDIATOR:
            for person in between(0, count):
                slope += weights[person] * effects[levels[person]]
            slopes[term.column] += slope / weight
        else:
            for person in between(0, count):
                values[person] += factor * effects[levels[person]]
    for person in range(size):
        mean, square = mean + weights[person] * values[person], square + weights[person] * values[person] ** 2
    remainder[0], remainder[1] = mean / weight, max(square / weight - (mean / weight) ** 2, 0.0)


@step
def keep_parameters(
    design: Design,
    people: People,
    state: State,
    scratch: Scratch,
    weights: np.ndarray,
    outcome_slopes: np.ndarray,
    kept: Parameters,
    draw: int,
) -> None:
    components, models, size = len(design.components), kept.slopes.shape[1], len(weights)
    for place in range(models):
        index = design.components[place].model if place < components else len(design.models) - models + place
        slopes = state.slopes[index] if place < components else outcome_slopes[place - components]
        for arm in range(2):
            own, model = kept.slopes[draw, place, arm], design.models[index]
            kept.residual_sds[draw, place, arm] = 1 / sqrt(state.precisions[index, arm, 0])
            copy(own, slopes[arm], 0, len(own))
            if place >= components and model.first_random_term < model.end_random_term:
                remainder = kept.remainders[draw, place - components, arm]
                _keep_random_part(design, people, state, scratch.residuals, weights, index, arm, own, remainder)
    copy(kept.random_effects[draw], state.random_effects, 0, kept.random_effects.shape[1])
    weight = total(weights, 0, size)
    for column in range(kept.column_means.shape[1]):
        kept.column_means[draw, column] = dot(people.columns[column], weights, 0, size) / weight
    kept.curve_scale[draw] = state.scales[design.models[len(design.models) - 1].first_block + CURVE_BLOCK]

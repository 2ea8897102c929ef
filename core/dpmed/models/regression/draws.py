"""Running sweeps, and keeping each one's parameters and standardised means."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.models.regression.design import (
    BY_MEDIATOR,
    CURVE_BLOCK,
    DEVIATION_POINTS,
    DEVIATION_REACH,
    Design,
    People,
    Scratch,
    State,
)
from dpmed.models.regression.predictor import add_columns, deviation_point
from dpmed.models.regression.sweep import sweep
from dpmed.numerics.linear import add_multiple, between, clear
from dpmed.standardise.means import standardise
from dpmed.standardise.tables import Predictions, Sample, Standardised, Tables, Workspace

TANGENT_REACH = 3  # points of the deviation's grid to each side: about 0.1 SD


class Parameters(NamedTuple):
    """Each is float32 [draw, ...]. "Variable" is the mediator or the outcome, on its model's scale."""

    slopes: np.ndarray  # [draw, variable, arm, column]
    residual_sds: np.ndarray  # [draw, variable, arm]
    random_effects: np.ndarray  # [draw, effect], but for the clusters'
    curve_scale: np.ndarray  # [draw]


def room_for_parameters(draws: int, design: Design, state: State) -> Parameters:
    effects = design.random_terms["levels"][~design.random_terms["of_clusters"]].sum()
    shapes = (2, *state.slopes.shape[1:]), (2, 2), (effects,), ()
    return Parameters(*(np.empty((draws, *shape), np.float32) for shape in shapes))


@step
def _fill_slopes(
    design: Design, people: People, state: State, index: int, per_line: float, arm: int, target: np.ndarray
) -> None:
    """Each person's slope in the mediator's line, by way of its deviation, which moves by `per_line` with it."""
    outcome, slopes, size = design.models[index], state.slopes[index, arm], len(target)
    common = per_line * slopes[design.deviation] if design.deviation < design.deviation_end else 0.0
    for person in range(size):
        target[person] = common
    for column in range(design.deviation_end, len(people.columns)):
        add_multiple(target, per_line * slopes[column], people.columns[design.multiplicands[column, 1]], 0, size)
    for place in between(outcome.first_random_term, outcome.end_random_term):
        term = design.random_terms[place]
        for person in range(size if term.multiplier == BY_MEDIATOR else 0):
            target[person] += per_line * state.random_effects[term.first_effect + people.levels[term.factor, person]]


@step
def _fill_tangents(
    design: Design, people: People, slopes: np.ndarray, scratch: Scratch, line: int, tangents: np.ndarray
) -> None:
    """To the active arm's curve in the deviation, at each of its people, as an intercept and a slope in the line."""
    curve = scratch.deviation_curve
    for point in range(DEVIATION_POINTS):
        curve[point] = 0
        for column in between(design.deviation + 1, design.deviation_end):
            curve[point] += slopes[column] * design.grid_columns[point, column]
    per_point = design.deviation_weights[line] * DEVIATION_POINTS / (2 * DEVIATION_REACH)
    for person in between(design.arm_edges[1], design.arm_edges[2]):
        point = deviation_point(people.columns[design.deviation, person])
        below, above = max(point - TANGENT_REACH, 0), min(point + TANGENT_REACH, DEVIATION_POINTS - 1)
        slope = tangents[1, person] = (curve[above] - curve[below]) * per_point / (above - below)
        tangents[0, person] = curve[point] - slope * people.columns[line, person]


@step
def separate_mediator(
    design: Design, people: People, state: State, scratch: Scratch, tables: Tables, outcome: int, predicted: Predictions
) -> None:
    """Split that model's predictor into the parts that `Predictions` names."""
    first, line = design.first_feature, design.first_feature + tables.line
    slopes, has_curve = state.slopes[outcome], design.deviation + 1 < design.deviation_end
    for arm in range(2):
        clear(predicted.intercept[arm])
        for column in range(first, design.deviation):
            predicted.curve[arm, column - first] = slopes[arm, column]
        _fill_slopes(design, people, state, outcome, design.deviation_weights[line], arm, predicted.slope[arm])
        predicted.outcome_sd[arm] = 1 / sqrt(state.precisions[outcome, arm, 0])
        predicted.mediator_sd[arm] = 1 / sqrt(state.precisions[design.mediator_model, arm, 0])
    for part in range(1 + has_curve):
        start, end = (design.deviation + 1, design.deviation_end) if part else (first, design.deviation)
        add_columns(predicted.intercept, slopes, people.columns, start, end)
    for arm in range(2):
        whole, rest, slope = predicted.outcome[arm], predicted.intercept[arm], predicted.slope[arm]
        for person in range(len(whole)):
            rest[person] = whole[person] - rest[person] - slope[person] * people.columns[line, person]
    if has_curve:
        _fill_tangents(design, people, slopes[1], scratch, line, predicted.tangents)


@step
def keep_parameters(design: Design, state: State, kept: Parameters, draw: int) -> None:
    for variable in range(2):
        index = len(design.models) - 1 if variable else design.mediator_model
        for arm in range(2):
            kept.residual_sds[draw, variable, arm] = 1 / sqrt(state.precisions[index, arm, 0])
            for column in range(state.slopes.shape[2]):
                kept.slopes[draw, variable, arm, column] = state.slopes[index, arm, column]
    for effect in range(kept.random_effects.shape[1]):
        kept.random_effects[draw, effect] = state.random_effects[effect]
    kept.curve_scale[draw] = state.scales[design.models[len(design.models) - 1].first_block + CURVE_BLOCK]


@kernel
def run_sweeps(
    rng: np.random.Generator,
    design: Design,
    people: People,
    state: State,
    scratch: Scratch,
    tables: Tables,
    sample: Sample,
    predicted: Predictions,
    work: Workspace,
    sweeps: int,
    out: Standardised,
    kept: Parameters,
) -> None:
    """Sweeps for which the outputs have no room are not recorded."""
    for draw in range(sweeps):
        sweep(rng, design, people, state, scratch, None)
        if draw < len(out.means):
            keep_parameters(design, state, kept, draw)
            separate_mediator(design, people, state, scratch, tables, len(design.models) - 1, predicted)
            standardise(tables, sample, predicted, work, out, draw)

"""Splitting the outcome's predictor into what one component of a mediator adds to it, and the rest."""

from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import DEVIATION_POINTS, DEVIATION_REACH, NONE, Design, People, Scratch, State
from dpmed.models.regression.predictor import add_columns, deviation_point, effects_of, people_with
from dpmed.numerics.linear import add_multiple, between, clear
from dpmed.standardise.tables import Predictions

TANGENT_REACH = 3  # points of the deviation's grid to each side: about 0.1 SD


@step
def _fill_slopes(
    design: Design, people: People, state: State, index: int, at: int, slopes: np.ndarray, target: np.ndarray
) -> None:
    """Each person's slope in the component's line, by way of its deviation."""
    outcome, own, size = design.models[index], design.components[at], len(target)
    per_line = design.deviation_weights[at, own.line]
    common = per_line * slopes[own.deviation] if own.deviation < own.deviation_end else 0.0
    for person in range(size):
        target[person] = common
    for column in range(own.deviation_end, own.products_end):
        add_multiple(target, per_line * slopes[column], people.columns[design.multiplicands[column, 1]], 0, size)
    for place in between(outcome.first_random_term, outcome.end_random_term):
        term = design.random_terms[place]
        effects, levels = effects_of(people, state, term)
        for person in between(0, people_with(people, state, term) if term.column == own.deviation else 0):
            target[person] += per_line * effects[levels[person]]


@step
def _fill_tangents(
    design: Design, people: People, slopes: np.ndarray, scratch: Scratch, at: int, tangents: np.ndarray
) -> None:
    """To the active arm's curve in the deviation, at each of its people, as an intercept and a slope in the line."""
    curve, own = scratch.deviation_curve, design.components[at]
    clear(curve)
    for column in between(own.deviation + 1, own.deviation_end):
        add_multiple(curve, slopes[column], design.grid_columns[:, column], 0, DEVIATION_POINTS)
    deviations, lines = people.columns[own.deviation], people.columns[own.line]
    per_point = design.deviation_weights[at, own.line] * DEVIATION_POINTS / (2 * DEVIATION_REACH)
    for person in between(design.arm_edges[1], design.arm_edges[2]):
        point = deviation_point(deviations[person])
        below, above = max(point - TANGENT_REACH, 0), min(point + TANGENT_REACH, DEVIATION_POINTS - 1)
        slope = tangents[1, person] = (curve[above] - curve[below]) * per_point / (above - below)
        tangents[0, person] = curve[point] - slope * lines[person]


@step
def _add_cluster_mean(people: People, own: Any, slopes: np.ndarray, predicted: Predictions) -> None:
    """It moves with each person's own mediator, in g and in the second link alike."""
    means, size = people.columns[own.cluster_mean], people.columns.shape[1]
    for arm in range(2):
        predicted.curve[arm, 0] += slopes[arm, own.cluster_mean]
        add_multiple(predicted.intercept[arm], -slopes[arm, own.cluster_mean], means, 0, size)
    add_multiple(predicted.tangents[0], slopes[1, own.cluster_mean], means, 0, size)
    add_multiple(predicted.tangents[0], -slopes[1, own.cluster_mean], people.columns[own.first], 0, size)


@step
def separate_component(
    design: Design,
    people: People,
    state: State,
    scratch: Scratch,
    index: int,
    at: int,
    slopes: np.ndarray,
    predicted: Predictions,
) -> None:
    """Fill the parts that `Predictions` names, from its `outcome`: that model's predictor, with these slopes."""
    own = design.components[at]
    has_curve, lines = own.deviation + 1 < own.deviation_end, people.columns[own.line]
    for arm in range(2):
        clear(predicted.intercept[arm])
        for column in range(own.first, own.end):
            predicted.curve[arm, column - own.first] = slopes[arm, column]
        _fill_slopes(design, people, state, index, at, slopes[arm], predicted.slope[arm])
    for part in range(1 + has_curve):
        start, end = (own.deviation + 1, own.deviation_end) if part else (own.first, own.end)
        add_columns(predicted.intercept, slopes, people.columns, start, end)
    for arm in range(2):
        whole, rest, slope = predicted.outcome[arm], predicted.intercept[arm], predicted.slope[arm]
        for person in range(len(whole)):
            rest[person] = whole[person] - rest[person] - slope[person] * lines[person]
    if has_curve:
        _fill_tangents(design, people, slopes[1], scratch, at, predicted.tangents)
    elif own.cluster_mean != NONE:
        clear(predicted.tangents[0])
    if own.cluster_mean != NONE:
        _add_cluster_mean(people, own, slopes, predicted)

"""The mediator's average effect on the outcome."""

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import add_multiple, between, clear
from dpmed.standardise.sums import mean_outcome
from dpmed.standardise.tables import Predictions, Sample, Tables, Workspace


@step
def fill_neighbour(
    tables: Tables, sample: Sample, predicted: Predictions, work: Workspace, side: int, target: np.ndarray
) -> None:
    """The active arm's predictors, with each person's mediator a little below (side 0) or above their own."""
    neighbours, by_point = tables.neighbours[side], work.by_point
    clear(by_point)
    for feature in range(len(neighbours)):
        if predicted.curve[1, feature] != 0:
            add_multiple(by_point, predicted.curve[1, feature], neighbours[feature], 0, len(by_point))
    for person in between(sample.arm_edges[1], sample.arm_edges[2]):
        point = sample.points[person]
        line = (predicted.slope[1, person] + predicted.tangents[1, person]) * neighbours[tables.line, point]
        target[person] = predicted.intercept[1, person] + predicted.tangents[0, person] + line + by_point[point]


@step
def total_slope(tables: Tables, sample: Sample, predicted: Predictions, work: Workspace) -> float:
    """Over the active arm, of the secant of μ(1, m, x) about each person's m."""
    total = 0.0
    for side in range(2):
        fill_neighbour(tables, sample, predicted, work, side, work.by_person[side])
    for person in between(sample.arm_edges[1], sample.arm_edges[2]):
        rise = mean_outcome(tables, work.by_person[1, person]) - mean_outcome(tables, work.by_person[0, person])
        work.by_person[0, person] = sample.weights[person] * rise
    for person in between(sample.arm_edges[1], sample.arm_edges[2]):
        total += work.by_person[0, person] * tables.inverse_widths[sample.points[person]]
    return tables.outcome_spread * total

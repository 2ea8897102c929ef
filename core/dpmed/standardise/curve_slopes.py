"""Each mediator's average effect on a curve, in the active arm, with the others as they are."""

from typing import Any

import numpy as np

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import between, copy, whole
from dpmed.standardise.parts import CurveWorkspace, Parts, Sources, StandardisedCurves, part_of, sample_of, tables_of
from dpmed.standardise.slope import fill_neighbour
from dpmed.standardise.sums import arm_weight
from dpmed.standardise.tables import Workspace
from dpmed.standardise.totals import clear_sums, fill_totals, weigh_groups


@step
def _add_neighbour(
    sources: Sources, parts: Parts, work: Workspace, at: int, index: int, side: int, target: np.ndarray
) -> None:
    tables, start, end = tables_of(sources, at), sources.arm_edges[1], sources.arm_edges[2]
    fill_neighbour(tables, sample_of(sources, at), part_of(parts, at, index), work, side, work.by_person[0])
    for person in between(start, end):
        target[person] += work.by_person[0, person] - parts.outcome[index, 1, person]
    for pair in sources.pairs:
        if at in (pair.first, pair.second) and parts.slopes[index, 1, pair.column] != 0:
            slope, lines = np.float32(parts.slopes[index, 1, pair.column]), tables.neighbours[side, tables.line]
            partner = sources.columns[sources.components[pair.first + pair.second - at].line]
            for person in between(start, end):
                product = lines[sources.points[at, person]] * partner[person]
                target[person] += slope * (product - sources.columns[pair.column, person])


@step
def _move_aside(sources: Sources, parts: Parts, work: Workspace, extra: CurveWorkspace, at: int, side: int) -> None:
    """A little below or above each person's value; or, for a level, to the reference level or to that one."""
    own = sources.components[at]
    for index in range(len(parts.mediated)):
        target = extra.regime[0, index, 1]
        copy(target, parts.outcome[index, 1], sources.arm_edges[1], sources.arm_edges[2])
        for other in range(len(sources.components) if parts.mediated[index] else 0):
            if sources.components[other].mediator == own.mediator:
                _add_neighbour(
                    sources, parts, work, other, index, int(other == (at if side else own.reference)), target
                )


@large_step
def fill_slopes(
    outcome: Any,
    sources: Sources,
    parts: Parts,
    work: Workspace,
    extra: CurveWorkspace,
    out: StandardisedCurves,
    draw: int,
) -> None:
    tally, start, end, totals = sources.moderator, sources.arm_edges[1], sources.arm_edges[2], extra.totals
    if len(tally.cells):
        weigh_groups(tally, sources.weights, start, end)
    for at in range(len(sources.components)):
        for person in between(start, end):
            extra.weights[person] = sources.weights[person] * sources.inverse_widths[at, sources.points[at, person]]
        for side in range(2):
            _move_aside(sources, parts, work, extra, at, side)
            clear_sums(tally)
            about = whole(1), whole(1), extra.curves, totals[side], tally, len(tally.cells)
            fill_totals(outcome, sources.arm_edges, extra.regime[0], extra.weights, *about)
            for knot in range(totals.shape[1]):
                for group in range(len(tally.sums) - 1):
                    mean = tally.sums[group, knot] / max(tally.weights[group], 1e-30)
                    out.curve_slopes_moderated[draw, knot, at, group] += (2 * side - 1) * mean
        for knot in range(totals.shape[1]):
            out.curve_slopes[draw, knot, at] = (totals[1, knot] - totals[0, knot]) / arm_weight(sources, 1)

"""From an outcome's predictors to its mean curve in an arm, augmented as in `means`."""

from typing import Any

import numpy as np

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import between, clear, dot
from dpmed.standardise.means import odds_of
from dpmed.standardise.parts import BATCH, LOG, LOGIT, CurveWorkspace, Sources, Tally
from dpmed.standardise.sums import arm_weight

OWN, IN_ARM, IN_OTHER_ARM = range(3)


def fill_curves(outcome: Any, predictors: np.ndarray, arm: int, start: int, size: int, curves: np.ndarray) -> None:
    """curves[knot, place] under that arm, for `size` people from `start` in predictors[predictor, arm, person]."""
    raise NotImplementedError


@step
def moved(link: int, value: float, to: float, start: float) -> float:
    """By as much as another went from `start`, on the scale of the link."""
    if link != LOGIT:
        return value * to / start if link == LOG else value + to - start
    odds = odds_of(value) * odds_of(to) / odds_of(start)
    return odds / (1 + odds)


@step
def clear_sums(tally: Tally) -> None:
    for group in range(len(tally.sums)):
        clear(tally.sums[group])


@step
def weigh_groups(tally: Tally, weights: np.ndarray, start: int, end: int) -> None:
    """Of a tally with one row."""
    clear(tally.weights)
    for person in between(start, end):
        tally.weights[tally.groups[tally.cells[0, person]]] += weights[person]


@step
def _add_by_group(tally: Tally, cells: np.ndarray, weights: np.ndarray, size: int, curves: np.ndarray) -> None:
    """Most people come in the order of a lone mediator, so its groups are summed a run at a time."""
    first = 0
    while first < size:
        group, end = tally.groups[cells[first]], first + 1
        while end < size and tally.groups[cells[end]] == group:
            end += 1
        for knot in range(len(curves)):
            own = curves[knot]
            tally.sums[group, knot] += dot(own, weights, first, end) if end > first + 1 else own[first] * weights[first]
        first = end


@step
def _add_by_cell(sums: np.ndarray, cells: np.ndarray, weights: np.ndarray, size: int, curves: np.ndarray) -> None:
    for knot in range(len(curves)):
        for place in between(0, size):
            sums[cells[place], knot] += curves[knot, place] * weights[place]


@large_step
def fill_totals(
    outcome: Any,
    arm_edges: np.ndarray,
    predictors: np.ndarray,
    weights: np.ndarray,
    given: int,
    arm: int,
    curves: np.ndarray,
    totals: np.ndarray,
    tally: Tally,
    rows: int,
) -> None:
    """The weighted curves of one arm's people, under that treatment. The tally's first `rows` gain them too."""
    end = arm_edges[arm + 1]
    clear(totals)
    for start in range(arm_edges[arm], end, BATCH):
        size = min(end - start, BATCH)
        fill_curves(outcome, predictors, given, start, size, curves)
        for knot in range(len(totals)):
            totals[knot] += dot(curves[knot], weights[start:], 0, size)
        for row in range(rows):
            if len(tally.groups) > len(tally.sums):
                _add_by_group(tally, tally.cells[row, start:], weights[start:], size, curves)
            else:
                _add_by_cell(tally.sums, tally.cells[row, start:], weights[start:], size, curves)


@large_step
def fill_means(
    outcome: Any,
    sources: Sources,
    link: int,
    own: np.ndarray,
    fitted: np.ndarray,
    given: int,
    under: int,
    extra: CurveWorkspace,
    rows: int,
) -> None:
    """`means[under]`: that arm's mean at its `own` predictors, moved by how the `fitted` differ in everyone."""
    totals, weight = extra.totals, arm_weight(sources, under)
    everyone = weight + arm_weight(sources, 1 - under)
    for row in range(3):
        predictors, arm = own if row == OWN else fitted, under ^ (row == IN_OTHER_ARM)
        about = sources.weights, given, arm, extra.curves, totals[row], sources.lattice, rows * (row == OWN)
        fill_totals(outcome, sources.arm_edges, predictors, *about)
    for knot in range(totals.shape[1]):
        in_everyone = (totals[IN_ARM, knot] + totals[IN_OTHER_ARM, knot]) / everyone
        extra.means[under, knot] = moved(link, totals[OWN, knot] / weight, in_everyone, totals[IN_ARM, knot] / weight)

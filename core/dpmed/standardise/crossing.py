"""One arm's mean at the other's earlier mediators, with later variables following as they do in its own.

Under a curved link that depends on how the later variables scatter, which differs between people if they are discrete.
So the estimate is doubly robust (Robins, Rotnitzky and Zhao, 1994): the mean under a working model with normal errors,
plus the arm's own residuals from that model, under weights that give it the other arm's means of the regressors.
"""

from typing import Any

import numpy as np

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import add_multiple, between, clear, dot, solve_lower, solve_upper, total, whole
from dpmed.standardise.parts import IDENTITY, LOGIT, CurveWorkspace, Parts, Sources
from dpmed.standardise.sums import arm_weight
from dpmed.standardise.totals import fill_totals

NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(4)
NODE_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
LEAST_SHARE = 0.05  # of a mean, or of its complement, that residuals may leave of it


@step
def corrected(link: int, mean: float, correction: float) -> float:
    if link == IDENTITY:
        return mean + correction
    found = max(mean + correction, LEAST_SHARE * mean)
    return min(found, 1 - LEAST_SHARE * (1 - mean)) if link == LOGIT else found


@step
def without_auxiliary(parts: Parts, extra: CurveWorkspace, given: int) -> None:
    """Start the working model: its predictors in `regime[0]`, and its errors' variances."""
    for index in range(len(parts.mediated)):
        target, own = extra.regime[0, index, given], parts.outcome[index, given]
        extra.variances[index] = parts.error_variances[index, given]
        for person in range(len(own)):
            target[person] = own[person] - parts.errors[index, given, person] if len(parts.errors) else own[person]


@large_step
def add_working_mean(
    outcome: Any,
    sources: Sources,
    parts: Parts,
    extra: CurveWorkspace,
    weights: np.ndarray,
    given: int,
    arm: int,
    factor: float,
    target: np.ndarray,
) -> None:
    """A multiple of its weighted total in one arm, by Gauss–Hermite quadrature."""
    is_linear, predictors, totals = parts.link == IDENTITY, extra.regime[1], extra.totals[0]
    for node in range(1 if is_linear else len(NODES)):
        for index in range(len(parts.mediated)):
            error = np.float32(0 if is_linear else NODES[node] * np.sqrt(extra.variances[index]))
            for person in between(sources.arm_edges[arm], sources.arm_edges[arm + 1]):
                predictors[index, given, person] = extra.regime[0, index, given, person] + error
        fill_totals(
            outcome, sources.arm_edges, predictors, weights, given, arm, extra.curves, totals, sources.lattice, whole(0)
        )
        add_multiple(target, factor * (1 if is_linear else NODE_WEIGHTS[node]), totals, 0, len(totals))


@step
def _balance(sources: Sources, arm: int, given: int, first: int, end: int, weights: np.ndarray) -> None:
    """Linear weights that move the arm's means of the regressors from `first` to `end` to the other arm's."""
    projection, edges = sources.projection, sources.arm_edges
    count, change, per_person = (
        projection.counts[given],
        projection.change,
        (1 / arm_weight(sources, 0), 1 / arm_weight(sources, 1)),
    )
    clear(change)
    for at in range(first, end):
        for side in range(2):
            mean = (
                dot(sources.columns[projection.regressors[at]], sources.weights, edges[side], edges[side + 1])
                * per_person[side]
            )
            change[at] += -mean if side == arm else mean
    solve_lower(projection.factors[arm], change, count)
    solve_upper(projection.factors[arm], change, count)
    for at in range(count):
        add_multiple(weights, change[at], sources.columns[projection.regressors[at]], edges[arm], edges[arm + 1])
    widening = np.float32(projection.widenings[arm, given])
    for person in between(edges[arm], edges[arm + 1]):
        usual = sources.sampling_weights[person]
        weights[person] *= usual + widening * (sources.weights[person] - usual)


@large_step
def fill_residual_mean(
    outcome: Any,
    sources: Sources,
    parts: Parts,
    extra: CurveWorkspace,
    arm: int,
    given: int,
    first: int,
    end: int,
    level: float,
) -> None:
    """`means[1]`, with `given` mediators as regressors. The weights add up to `level`: 1 for a mean, 0 for a change."""
    start, stop, weights = sources.arm_edges[arm], sources.arm_edges[arm + 1], extra.weights
    clear(weights)
    if parts.link != IDENTITY:  # where the regression has left them nothing to balance
        _balance(sources, arm, given, first, end, weights)
    add_multiple(
        weights, (level - total(weights, start, stop)) / arm_weight(sources, arm), sources.weights, start, stop
    )
    fill_totals(
        outcome,
        sources.arm_edges,
        parts.real,
        weights,
        arm,
        arm,
        extra.curves,
        extra.means[1],
        sources.lattice,
        whole(0),
    )
    add_working_mean(outcome, sources, parts, extra, weights, arm, arm, -1.0, extra.means[1])


@step
def fill_crossed_mean(
    outcome: Any, sources: Sources, parts: Parts, extra: CurveWorkspace, arm: int, given: int
) -> None:
    """`means[0]`: under that arm, of the other's people with their first `given` mediators."""
    means = extra.means
    fill_residual_mean(outcome, sources, parts, extra, arm, given, whole(0), sources.projection.counts[given], 1.0)
    clear(means[0])
    add_working_mean(
        outcome, sources, parts, extra, sources.weights, arm, 1 - arm, 1 / arm_weight(sources, 1 - arm), means[0]
    )
    for knot in range(means.shape[1]):
        means[0, knot] = corrected(parts.link, means[0, knot], means[1, knot])

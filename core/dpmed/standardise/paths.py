"""Each mediator's own effect, as two means under the active arm: with it at its control value, and at its active one.

In parallel both are augmented as in `means`. What is simulated is the same in the two, and in g, so that it cancels
from their contrast but for the link's curvature (common random numbers). Errors are donors' residuals, of any shape.
"""

from typing import Any

import numpy as np

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import HALF, add_multiple, clear, copy, dot, whole
from dpmed.standardise.crossing import corrected, fill_crossed_mean, fill_residual_mean, without_auxiliary
from dpmed.standardise.parts import IDENTITY, CurveWorkspace, Parts, Sources, StandardisedCurves
from dpmed.standardise.projection import project
from dpmed.standardise.tables import LINE
from dpmed.standardise.totals import fill_means, moved


@step
def _draw_apart(sources: Sources, parts: Parts, extra: CurveWorkspace, under: int) -> None:
    """`held`: the predictors with every mediator drawn under that arm, each from a donor of its own.

    A mean that is linear in the predictor needs no draw, and takes the middle of the two arms.
    """
    size, is_linear = len(sources.weights), parts.link == IDENTITY
    for at in range(len(sources.components) if len(sources.pairs) else 0):
        own, means, drawn = sources.components[at], extra.located[at], extra.drawn_lines[at]
        lines, donors = sources.columns[own.line], sources.donors[own.mediator, under]
        for person in range(size if is_linear else 0):
            drawn[person] = HALF * (means[0, LINE, person] + means[1, LINE, person])
        for person in range(0 if is_linear else size):
            drawn[person] = means[under, LINE, person] + lines[donors[person]] - means[under, LINE, donors[person]]
    for index in range(len(parts.mediated)):
        held = extra.held[index]
        copy(held, parts.outcome[index, 1], 0, size)
        for mediator in range(0 if is_linear else len(extra.moves)):
            moves, drawn = extra.moves[mediator, under, index], extra.drawn_moves[mediator, index]
            donors = sources.donors[mediator, under]
            for person in range(size):
                drawn[person] = moves[person] - moves[donors[person]]
                held[person] += drawn[person]
        for pair in sources.pairs:
            slope, own = np.float32(parts.slopes[index, 1, pair.column]), sources.columns[pair.column]
            first, second = extra.drawn_lines[pair.first], extra.drawn_lines[pair.second]
            for person in range(size if slope else 0):
                held[person] += slope * (first[person] * second[person] - own[person])


@step
def _restore(sources: Sources, parts: Parts, extra: CurveWorkspace, mediator: int, index: int) -> None:
    """The regime in which that mediator alone is not drawn, but is each person's own, or its mean under either arm."""
    size = len(sources.weights)
    for row in range(3):
        target = extra.regime[row, index, 1]
        for person in range(size):
            target[person] = extra.held[index, person] - extra.drawn_moves[mediator, index, person]
        if row:
            add_multiple(target, 1.0, extra.moves[mediator, row - 1, index], 0, size)
        for pair in sources.pairs:
            is_first = sources.components[pair.first].mediator == mediator
            at, other = (pair.first, pair.second) if is_first else (pair.second, pair.first)
            if sources.components[at].mediator == mediator:
                slope, drawn = np.float32(parts.slopes[index, 1, pair.column]), extra.drawn_lines
                lines = extra.located[at, row - 1, LINE] if row else sources.columns[sources.components[at].line]
                for person in range(size if slope else 0):
                    target[person] += slope * drawn[other, person] * (lines[person] - drawn[at, person])


@large_step
def fill_parallel(
    outcome: Any, sources: Sources, parts: Parts, extra: CurveWorkspace, out: StandardisedCurves, draw: int
) -> None:
    """Interventional effects (Vansteelandt and Daniel, 2017), averaged over the others at control and at active."""
    rounds, means = 1 if parts.link == IDENTITY else 2, out.curves_by_path[draw]
    for others in range(rounds):
        _draw_apart(sources, parts, extra, others)
        for mediator in range(len(extra.moves)):
            for index in range(len(parts.mediated)):
                _restore(sources, parts, extra, mediator, index)
            for under in range(2):
                own, fitted = extra.regime[0], extra.regime[1 + under]
                fill_means(outcome, sources, parts.link, own, fitted, whole(1), under, extra, whole(0))
                add_multiple(means[:, mediator, under], 1 / rounds, extra.means[under], 0, len(means))
    count, counts = len(extra.moves), sources.projection.counts
    for mediator in range(count if len(parts.errors) and parts.link != IDENTITY else 0):
        without_auxiliary(parts, extra, whole(1))
        fill_residual_mean(outcome, sources, parts, extra, whole(1), count, counts[mediator], counts[mediator + 1], 0.0)
        for knot in range(len(means)):
            means[knot, mediator, 0] = corrected(parts.link, means[knot, mediator, 0], extra.means[1, knot])


@step
def _let_follow(sources: Sources, parts: Parts, extra: CurveWorkspace, mediator: int, index: int) -> None:
    """The working model in which that mediator and the later ones follow the earlier, as they do in the active arm."""
    size, edges, residuals = len(sources.weights), sources.arm_edges, extra.weights[: len(sources.weights)]
    later, own = extra.held[index], parts.outcome[index, 1]
    for at in range(len(sources.components)):
        if sources.components[at].mediator == mediator:
            add_multiple(later, 1.0, own, 0, size)
            add_multiple(later, -1.0, parts.intercept[at, index, 1], 0, size)
    for pair in sources.pairs:
        if sources.components[pair.second].mediator == mediator:
            add_multiple(later, parts.slopes[index, 1, pair.column], sources.columns[pair.column], 0, size)
    copy(residuals, later, 0, size)
    project(
        sources.projection,
        sources.columns,
        edges,
        sources.sampling_weights,
        sources.weights,
        whole(1),
        mediator,
        residuals,
    )
    add_multiple(extra.regime[0, index, 1], -1.0, residuals, 0, size)
    extra.variances[index] += dot(residuals, residuals, edges[1], size) / (size - edges[1])


@step
def _keep_mediator_links(sources: Sources, residuals: np.ndarray, links: np.ndarray) -> None:
    """[later, earlier]: the slopes of each component's line in those before it, in the active arm."""
    projection, weights = sources.line_projection, (sources.sampling_weights, sources.weights)
    for at in range(len(links)):
        given = sources.components[at].mediator
        if given:
            copy(residuals, sources.columns[sources.components[at].first], 0, len(residuals))
            project(projection, sources.columns, sources.arm_edges, *weights, whole(1), given, residuals)
            for earlier in range(projection.counts[given] - projection.counts[0]):
                units = sources.scalars[at, 0] / max(sources.scalars[earlier, 0], 1e-300)
                links[at, earlier] = units * projection.coefficients[projection.counts[0] + earlier]


@large_step
def fill_ordered(
    outcome: Any, sources: Sources, parts: Parts, extra: CurveWorkspace, out: StandardisedCurves, draw: int
) -> None:
    """Path-specific effects (Avin, Shpitser and Pearl, 2005): the first so many mediators are at control."""
    means, count = out.curves_by_path[draw], len(sources.lattice.cells)
    for index in range(len(parts.mediated)):
        clear(extra.held[index])
    for knot in range(len(means)):
        means[knot, 0, 1], means[knot, count - 1, 0] = out.curves[draw, knot, 1, 1], out.curves[draw, knot, 1, 0]
    for mediator in range(count - 1, 0, -1):
        without_auxiliary(parts, extra, whole(1))
        for index in range(len(parts.mediated)):
            if parts.mediated[index]:
                _let_follow(sources, parts, extra, mediator, index)
        fill_crossed_mean(outcome, sources, parts, extra, whole(1), mediator)
        for knot in range(len(means)):
            mean = moved(parts.link, means[knot, count - 1, 0], extra.means[0, knot], extra.crossed[knot])
            means[knot, mediator, 1] = means[knot, mediator - 1, 0] = mean
    _keep_mediator_links(sources, extra.weights[: len(sources.weights)], out.mediator_links[draw])

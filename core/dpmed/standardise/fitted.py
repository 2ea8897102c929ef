"""g's predictors: the outcome's, with each mediator's part at its mean under one arm, given the covariates."""

from math import sqrt

import numpy as np

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import add_multiple, between, clear, copy
from dpmed.standardise.lattice import fill_shares
from dpmed.standardise.means import fill_expected, locate_mediators, mean_mediator
from dpmed.standardise.parts import CurveWorkspace, Parts, Sources, StandardisedCurves, part_of, sample_of, tables_of
from dpmed.standardise.sums import arm_weight
from dpmed.standardise.tables import NONE, Workspace
from dpmed.standardise.totals import weigh_groups


@step
def _given_covariates(sources: Sources, parts: Parts, extra: CurveWorkspace, at: int, under: int) -> None:
    """Where a component's model has earlier ones, they go to their means, and their spread joins its error."""
    own, means, size = parts.model_predictors[at, under], parts.mediator[at, under], len(sources.weights)
    copy(means, own, 0, size)
    for earlier in range(at):
        column = sources.components[earlier].parent
        if column != NONE:
            add_multiple(means, parts.model_slopes[at, under, column], extra.lines[earlier, under], 0, size)
            add_multiple(means, -parts.model_slopes[at, under, column], sources.columns[column], 0, size)
    start, end, squares = sources.arm_edges[under], sources.arm_edges[under + 1], 0.0
    for person in between(start, end if at else start):
        squares += (means[person] - own[person]) * (means[person] - own[person])
    spread, tables = sqrt(1 / parts.model_precisions[at, under, 0] + squares / (end - start)), tables_of(sources, at)
    is_probit = tables.floor == tables.ceiling
    parts.mediator_sd[at, under] = 1.0 if is_probit else spread
    for person in range(size if is_probit else 0):
        means[person] /= np.float32(spread)


@step
def _keep_shares(sources: Sources, work: Workspace, under: int, share: float, shares: np.ndarray) -> None:
    """f, and the weights of the lattice's groups."""
    lattice = sources.lattice
    clear(work.by_cell[:, 0])
    clear(lattice.weights)
    for cells in lattice.cells:
        for person in between(sources.arm_edges[under], sources.arm_edges[under + 1]):
            work.by_cell[cells[person], 0] += sources.weights[person]
    for cell in range(len(work.by_cell)):
        lattice.weights[lattice.groups[cell]] += work.by_cell[cell, 0]
    fill_shares(tables_of(sources, 0), work, under, share, shares)


@step
def _add_moderated_link(sources: Sources, work: Workspace, at: int, under: int, links: np.ndarray) -> None:
    """How far each group's fitted mediator lies from everyone's, with the sign that the first link gives that arm."""
    tally, tables, everyone, weight = sources.moderator, tables_of(sources, at), 0.0, 0.0
    raw, sums = tables.expected[under, 0], tally.sums[:, 0]
    weigh_groups(tally, sources.weights, 0, len(sources.weights))
    clear(sums)
    for person in range(len(sources.weights)):
        low = np.uint32(work.positions[person])
        mean = raw[low] + (work.positions[person] - low) * (raw[low + np.uint32(1)] - raw[low])
        sums[tally.cells[0, person]] += sources.weights[person] * mean
    for group in range(len(sums)):
        everyone, weight = everyone + sums[group], weight + tally.weights[group]
    for group in range(len(links)):
        links[group] += (
            (2 * under - 1) * tables.mediator_spread * (sums[group] / tally.weights[group] - everyone / weight)
        )


@step
def _add_moves(sources: Sources, parts: Parts, work: Workspace, extra: CurveWorkspace, at: int, under: int) -> None:
    for index in range(len(parts.mediated)):
        if not parts.mediated[index]:
            continue
        fill_expected(tables_of(sources, at), part_of(parts, at, index), work, under, work.by_person)
        for given in range(2):
            moves, own, fitted = work.by_person[given], parts.outcome[index, given], extra.fitted[under, index, given]
            for person in range(len(moves)):
                moves[person] -= own[person]
                fitted[person] += moves[person]
        if len(extra.moves):
            of_mediator = extra.moves[sources.components[at].mediator, under, index]
            if sources.components[at].reference in (NONE, at):
                clear(of_mediator)
            add_multiple(of_mediator, 1.0, work.by_person[1], 0, len(of_mediator))


@large_step
def fill_fitted(
    sources: Sources,
    parts: Parts,
    work: Workspace,
    extra: CurveWorkspace,
    under: int,
    out: StandardisedCurves,
    draw: int,
) -> None:
    """`fitted`, `lines` and `moves` for one arm's mediators, with their part of f and of the first links."""
    weights, size = (arm_weight(sources, 0), arm_weight(sources, 1)), len(sources.weights)
    for index in range(len(parts.mediated)):
        for given in range(2):
            copy(extra.fitted[under, index, given], parts.outcome[index, given], 0, size)
            if len(parts.errors):
                add_multiple(extra.fitted[under, index, given], -1.0, parts.errors[index, given], 0, size)
    for at in range(len(sources.components)):
        _given_covariates(sources, parts, extra, at, under)
        tables, sample = tables_of(sources, at), sample_of(sources, at)
        expected = locate_mediators(tables, sample, part_of(parts, at, 0), work, under)
        copy(extra.lines[at, under], work.lines, 0, size)
        out.links[draw, 0, at] += (2 * under - 1) * mean_mediator(tables, sample, weights, expected, under)
        if at == 0:
            _keep_shares(sources, work, under, weights[under] / (weights[0] + weights[1]), out.shares[draw, under])
        if len(sources.moderator.cells):
            _add_moderated_link(sources, work, at, under, out.links_moderated[draw, at])
        _add_moves(sources, parts, work, extra, at, under)
    for pair in sources.pairs:
        first, second, own = (
            extra.lines[pair.first, under],
            extra.lines[pair.second, under],
            sources.columns[pair.column],
        )
        for index in range(len(parts.mediated)):
            for given in range(2):
                slope, fitted = np.float32(parts.slopes[index, given, pair.column]), extra.fitted[under, index, given]
                for person in range(size if slope else 0):
                    fitted[person] += slope * (first[person] * second[person] - own[person])

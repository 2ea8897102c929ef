"""g's predictors: the outcome's, with each mediator's part at its mean under one arm, given the covariates."""

from math import sqrt

import numpy as np

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import add_multiple, between, clear, copy
from dpmed.standardise.means import fill_expected, locate_mediators
from dpmed.standardise.parts import CurveWorkspace, Parts, Sources, part_of, tables_of
from dpmed.standardise.tables import LINE, NONE, Workspace


@step
def _given_covariates(sources: Sources, parts: Parts, extra: CurveWorkspace, at: int, under: int) -> None:
    """Where a component's model has earlier ones, they go to their means, and their spread joins its error."""
    own, means, size = parts.model_predictors[at, under], parts.mediator[at, under], len(sources.weights)
    copy(means, own, 0, size)
    for earlier in range(at):
        column = sources.components[earlier].parent
        if column != NONE:
            add_multiple(means, parts.model_slopes[at, under, column], extra.located[earlier, under, LINE], 0, size)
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
def _add_moves(sources: Sources, parts: Parts, work: Workspace, extra: CurveWorkspace, at: int, under: int) -> None:
    for index in range(len(parts.mediated)):
        if not parts.mediated[index]:
            continue
        fill_expected(tables_of(sources, at), part_of(parts, at, index), work, under, extra.located[at, under])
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


@step
def _fill_under(sources: Sources, parts: Parts, work: Workspace, extra: CurveWorkspace, under: int) -> None:
    size = len(sources.weights)
    for index in range(len(parts.mediated)):
        for given in range(2):
            copy(extra.fitted[under, index, given], parts.outcome[index, given], 0, size)
            if len(parts.errors):
                add_multiple(extra.fitted[under, index, given], -1.0, parts.errors[index, given], 0, size)
    for at in range(len(sources.components)):
        _given_covariates(sources, parts, extra, at, under)
        locate_mediators(tables_of(sources, at), part_of(parts, at, 0), under, extra.located[at, under])
        _add_moves(sources, parts, work, extra, at, under)
    for pair in sources.pairs:
        first, second, own = (
            extra.located[pair.first, under, LINE],
            extra.located[pair.second, under, LINE],
            sources.columns[pair.column],
        )
        for index in range(len(parts.mediated)):
            for given in range(2):
                slope, fitted = np.float32(parts.slopes[index, given, pair.column]), extra.fitted[under, index, given]
                for person in range(size if slope else 0):
                    fitted[person] += slope * (first[person] * second[person] - own[person])


@large_step
def fill_fitted(sources: Sources, parts: Parts, work: Workspace, extra: CurveWorkspace) -> None:
    """`fitted`, `located` and `moves`, none of which depends on the bootstrap's weights."""
    for under in range(2):
        _fill_under(sources, parts, work, extra, under)

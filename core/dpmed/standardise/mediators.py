"""What a draw says of the mediators themselves under one arm: f, and that arm's part of the first links."""

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import between, clear
from dpmed.standardise.lattice import fill_shares
from dpmed.standardise.means import mean_mediator
from dpmed.standardise.parts import CurveWorkspace, Sources, StandardisedCurves, sample_of, tables_of
from dpmed.standardise.sums import arm_weight
from dpmed.standardise.tables import RAW_LINE, Workspace
from dpmed.standardise.totals import weigh_groups


@step
def _weigh_cells(sources: Sources, work: Workspace, under: int) -> None:
    """And the lattice's groups."""
    lattice = sources.lattice
    clear(work.by_cell[:, 0])
    clear(lattice.weights)
    for row in range(len(lattice.cells)):
        for person in between(sources.arm_edges[under], sources.arm_edges[under + 1]):
            work.by_cell[lattice.cells[row, person], 0] += sources.weights[person]
    for cell in range(len(work.by_cell)):
        lattice.weights[np.uint64(lattice.groups[cell])] += work.by_cell[cell, 0]


@step
def _add_moderated_link(sources: Sources, means: np.ndarray, factor: float, links: np.ndarray) -> None:
    """A multiple of how far each group's fitted mediator lies from everyone's."""
    tally, everyone, weight = sources.moderator, 0.0, 0.0
    sums = tally.sums[:, 0]
    weigh_groups(tally, sources.weights, 0, len(sources.weights))
    clear(sums)
    for person in range(len(sources.weights)):
        sums[tally.cells[0, person]] += sources.weights[person] * means[person]
    for group in range(len(sums)):
        everyone, weight = everyone + sums[group], weight + tally.weights[group]
    for group in range(len(links)):
        links[group] += factor * (sums[group] / tally.weights[group] - everyone / weight)


@step
def fill_mediators(
    sources: Sources,
    work: Workspace,
    extra: CurveWorkspace,
    under: int,
    out: StandardisedCurves,
    draw: int,
    with_shares: bool,
) -> None:
    sign = 2 * under - 1
    _weigh_cells(sources, work, under)
    for at in range(len(sources.components)):
        tables, sample, located = tables_of(sources, at), sample_of(sources, at), extra.located[at, under]
        out.links[draw, 0, at] += sign * mean_mediator(tables, sample, located, under)
        if at == 0 and with_shares:
            share = 1 / (1 + arm_weight(sources, 1 - under) / arm_weight(sources, under))
            fill_shares(tables, sample, work, located, under, share, out.shares[draw, under])
        if len(sources.moderator.cells):
            _add_moderated_link(
                sources, located[RAW_LINE], sign * tables.mediator_spread, out.links_moderated[draw, at]
            )

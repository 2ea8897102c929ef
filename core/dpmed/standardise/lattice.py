"""A draw as f and q on the lattice, which χ and Assumption 5 need."""

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import HALF, between, clear, dot
from dpmed.standardise.sums import mean_outcome
from dpmed.standardise.tables import MEAN_POINTS, POSITION, Predictions, Sample, Standardised, Tables, Workspace

PRIOR_PEOPLE = 0.5  # in each group of cells, which steadies the ratio that standardises it


@step
def fill_shares(
    tables: Tables, sample: Sample, work: Workspace, located: np.ndarray, under: int, share: float, shares: np.ndarray
) -> None:
    """f, from each cell's weight. Each group of cells is reweighted by its fitted share in everyone over the arm's."""
    chances, positions, total = tables.group_chances[under], located[POSITION], 0.0
    for arm in range(2 if len(chances) else 0):
        histogram = work.histograms[arm]
        clear(histogram)
        for person in between(sample.arm_edges[arm], sample.arm_edges[arm + 1]):
            histogram[np.uint32(positions[person] + HALF)] += sample.weights[person]
    for group in range(len(chances)):
        in_arm = dot(chances[group], work.histograms[under], 0, MEAN_POINTS)
        in_everyone = in_arm + dot(chances[group], work.histograms[1 - under], 0, MEAN_POINTS)
        work.ratios[group] = (share * in_everyone + PRIOR_PEOPLE) / (in_arm + PRIOR_PEOPLE)
    for cell in range(len(shares)):
        shares[cell] = found = work.by_cell[cell, 0] * work.ratios[np.uint64(tables.cell_groups[cell])]
        total += found
    for cell in range(len(shares)):
        shares[cell] *= np.float32(1 / total)


@step
def fill_lattice(
    tables: Tables,
    sample: Sample,
    predicted: Predictions,
    work: Workspace,
    under: int,
    share: float,
    out: Standardised,
    draw: int,
) -> None:
    """f and q. `share` is the arm's, of everyone's weight."""
    sums, cells, filled = work.by_cell, len(work.by_cell), 0
    for cell in range(cells):
        sums[cell, 0] = sums[cell, 1] = sums[cell, 2] = 0.0
    for arm in range(2):
        for person in between(sample.arm_edges[under], sample.arm_edges[under + 1]):
            work.by_person[arm, person] = sample.weights[person] * mean_outcome(tables, predicted.outcome[arm, person])
    for person in between(sample.arm_edges[under], sample.arm_edges[under + 1]):
        own = sums[sample.cells[person]]
        own[0] += sample.weights[person]
        own[1] += work.by_person[0, person]
        own[2] += work.by_person[1, person]
    fill_shares(tables, sample, work, work.located, under, share, out.shares[draw, under])
    while not sums[filled, 0] > 0 and filled < cells - 1:
        filled += 1
    for cell in range(cells):
        # Where the arm has no one, q is that of the last cell with anyone, and enters no sum.
        filled = cell if sums[cell, 0] > 0 else filled
        spread = tables.outcome_spread / sums[filled, 0]
        for arm in range(2):
            out.outcomes[draw, arm, under, cell] = tables.outcome_centre + spread * sums[filled, 1 + arm]

"""Drawing an arm's two random measures G, and the mediator's distributions that they give.

Weights are in units of people, and are never normalised.
"""

from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.dp.kernels import KernelTable
from dpmed.models.dp.state import State
from dpmed.models.dp.sticks import break_sticks
from dpmed.models.dp.variates import gamma

# Sticks are broken until this much of one person is left, and further while that could still move q.
FIRST_DEPTH = 0.1
LAST_DEPTH = 1e-9
NEGLIGIBLE_INFLUENCE = 2e-5


@step
def draw_weights(
    rng: np.random.Generator, atoms: np.ndarray, tally: Any, masses: np.ndarray, concentration: int
) -> None:
    """The occupied atoms' weights and the leftover mass are Dirichlet (Pitman, 1996)."""
    tally.leftover = gamma(rng, float(concentration))
    tally.mass, tally.atoms, tally.mixed = tally.leftover, tally.occupied, 0
    for index in range(tally.occupied):
        atoms[index].weight = gamma(rng, float(atoms[index].people))
        tally.mass += atoms[index].weight
    for cell in range(len(masses)):
        masses[cell] = 0


@step
def mix_kernels(
    atoms: np.ndarray, tally: Any, masses: np.ndarray, table: KernelTable, weights: np.ndarray, used: np.ndarray
) -> None:
    """Add the kernels of the atoms not yet counted to the group's mass in each cell.

    Neighbouring locations cover much the same cells, so they are added four at a time.
    """
    rows, lowest, highest, count = table.by_location, np.int64(len(weights)), np.int64(0), np.uint64(0)
    for index in range(tally.mixed, tally.atoms):
        location = atoms[index].location
        weights[location] += atoms[index].weight
        lowest, highest = min(lowest, np.int64(location)), max(highest, np.int64(location))
    for location in range(np.uint64(lowest), np.uint64(highest + 1)):
        used[count] = location
        count += np.uint64(weights[location] > 0)
    for index in range(3):
        used[np.int64(count) + index] = highest
    for index in range(0, np.int64(count), 4):
        a, b, c, d = used[index], used[index + 1], used[index + 2], used[index + 3]
        # Each weight is cleared as it is read, so a location that pads the last four counts once.
        of_a, weights[a] = weights[a], 0
        of_b, weights[b] = weights[b], 0
        of_c, weights[c] = weights[c], 0
        of_d, weights[d] = weights[d], 0
        # Unsigned indices spare the test for negative ones, which lets the loop vectorise.
        for cell in range(np.uint64(table.first_cell[a]), np.uint64(table.end_cell[d])):
            masses[cell] += of_a * rows[a, cell] + of_b * rows[b, cell] + of_c * rows[c, cell] + of_d * rows[d, cell]
    tally.mixed = tally.atoms


@step
def leftover_influence(
    without: np.ndarray, events: np.ndarray, others: np.ndarray, average: np.ndarray, depth: float
) -> float:
    """How far the unbroken mass could move q where the other arm's people are.

    It matters where this arm has next to no one, since the smallest atoms then decide q.
    """
    influence = np.float32(0)
    for cell in range(len(others)):
        unbroken = np.float32(depth) * average[cell]
        part = unbroken / (unbroken + without[cell] + events[cell])
        influence += others[cell] * part * part
    return float(influence)


@step
def draw_measures(
    rng: np.random.Generator, state: State, observed_shares: np.ndarray, table: KernelTable, arm: int
) -> None:
    depth, last = FIRST_DEPTH, False
    while True:
        for group in range(2 * arm, 2 * arm + 2):
            atoms, tally, masses = state.atoms[group], state.groups[group], state.cell_masses[group]
            process = state.processes[tally.process]
            if depth == FIRST_DEPTH:
                draw_weights(rng, atoms, tally, masses, process.concentration)
            break_sticks(rng, atoms, tally, process, depth * min(tally.mass, 1.0), len(table.by_location))
            mix_kernels(atoms, tally, masses, table, state.location_weights, state.used_locations)
        if last:
            return
        without, events, others = state.cell_masses[2 * arm], state.cell_masses[2 * arm + 1], observed_shares[1 - arm]
        influence = leftover_influence(without, events, others, table.average, depth)
        last = depth < LAST_DEPTH or influence < NEGLIGIBLE_INFLUENCE
        depth = 0.0 if last else depth / 4

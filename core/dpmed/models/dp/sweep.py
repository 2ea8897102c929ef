"""One Gibbs sweep of the Dirichlet-process model."""

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.models.dp.atoms import move_atoms
from dpmed.models.dp.base import update_base, update_concentration
from dpmed.models.dp.kernels import KernelTable
from dpmed.models.dp.measure import draw_measures
from dpmed.models.dp.seating import binomial, drop_empty_atoms, seat_cell
from dpmed.models.dp.state import GROUPS, Counts, State

# The base is the slowest part to mix, and among the cheapest to update.
BASE_ROUNDS = 2


@step
def draw_risk(rng: np.random.Generator, state: State, counts: Counts, arm: int) -> float:
    """π, from everyone whose outcome was seen or has been drawn."""
    without = rng.standard_gamma(1.0 + state.groups[2 * arm].people + counts.without_mediator[2 * arm])
    events = rng.standard_gamma(1.0 + state.groups[2 * arm + 1].people + counts.without_mediator[2 * arm + 1])
    return events / (events + without)


@step
def apply_bayes(state: State, arm: int, risk: float, shares: np.ndarray, outcomes: np.ndarray) -> None:
    """f[z] and q[z] from π and the mediator's distribution in each outcome group."""
    without, events = state.cell_masses[2 * arm], state.cell_masses[2 * arm + 1]
    without_weight, event_weight = (1 - risk) / state.groups[2 * arm].mass, risk / state.groups[2 * arm + 1].mass
    for cell in range(len(shares)):
        joint = event_weight * events[cell]
        share = joint + without_weight * without[cell]
        shares[cell] = share
        outcomes[cell] = joint / share if share > 0 else risk


@step
def seat_arm(
    rng: np.random.Generator, state: State, counts: Counts, table: KernelTable, arm: int, outcomes: np.ndarray
) -> None:
    """Draw the missing outcomes from q, and seat afresh the people of the cells whose turn it is."""
    state.groups[2 * arm].turn += 1
    for cell in range(state.groups[2 * arm].turn % counts.turns, len(outcomes), counts.turns):
        unknown = counts.without_outcome[arm, cell]
        events = binomial(rng, unknown, float(outcomes[cell])) if unknown else 0
        for group in range(2 * arm, 2 * arm + 2):
            people = counts.complete[group, cell] + (events if group % 2 else unknown - events)
            if people or unknown:
                seat_cell(rng, state, table, group, cell, people)
    for group in range(2 * arm, 2 * arm + 2):
        drop_empty_atoms(state, group)


@kernel
def run_sweeps(
    rng: np.random.Generator,
    state: State,
    counts: Counts,
    table: KernelTable,
    sweeps: int,
    shares: np.ndarray,
    outcomes: np.ndarray,
    concentrations: np.ndarray,
    occupied: np.ndarray,
) -> None:
    """Fill the outputs, each [draw, ...]. With room for fewer draws than sweeps, earlier draws are overwritten."""
    for sweep in range(sweeps):
        draw = sweep % len(shares)
        for index in range(len(state.processes)):
            process = state.processes[index]
            for _ in range(BASE_ROUNDS):
                update_base(rng, process, state.groups, state.atoms)
            update_concentration(rng, process, state.groups)
            for group in range(process.first_group, process.end_group):
                move_atoms(rng, state, table, process, group)
                concentrations[draw, group] = process.concentration
        for arm in range(2):
            draw_measures(rng, state, counts, table, arm)
            apply_bayes(state, arm, draw_risk(rng, state, counts, arm), shares[draw, arm], outcomes[draw, arm, 0])
            seat_arm(rng, state, counts, table, arm, outcomes[draw, arm, 0])
        for group in range(GROUPS):
            occupied[draw, group] = state.groups[group].occupied

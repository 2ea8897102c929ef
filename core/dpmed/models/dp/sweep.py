"""One Gibbs sweep of the Dirichlet-process model."""

from typing import Any

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.models.dp.allocation import accumulate_masses, add_people, allocate_few, allocate_many, drop_empty_atoms
from dpmed.models.dp.atoms import move_atoms
from dpmed.models.dp.base import update_base, update_concentration
from dpmed.models.dp.kernels import KernelTable
from dpmed.models.dp.measure import draw_measures
from dpmed.models.dp.state import GROUPS, Counts, State
from dpmed.models.dp.sticks import fit_envelopes
from dpmed.models.dp.variates import binomial, gamma

# The base is the slowest part to mix, and among the cheapest to update.
BASE_ROUNDS = 2


@step
def draw_risk(rng: np.random.Generator, groups: np.ndarray, without_mediator: np.ndarray, arm: int) -> float:
    """π, from everyone whose outcome was observed or has been drawn."""
    without = gamma(rng, 1.0 + groups[2 * arm].people + without_mediator[2 * arm])
    events = gamma(rng, 1.0 + groups[2 * arm + 1].people + without_mediator[2 * arm + 1])
    return events / (events + without)


@step
def apply_bayes(
    groups: np.ndarray, masses: np.ndarray, arm: int, risk: float, shares: np.ndarray, outcomes: np.ndarray
) -> None:
    """f[z] and q[z] from π and the mediator's distribution in each outcome group."""
    without_weight, event_weight = (1 - risk) / groups[2 * arm].mass, risk / groups[2 * arm + 1].mass
    for cell in range(len(shares)):
        joint = event_weight * masses[2 * arm + 1, cell]
        share = joint + without_weight * masses[2 * arm, cell]
        shares[cell] = share
        outcomes[cell] = joint / share if share > 0 else risk


@step
def impute_outcomes(
    rng: np.random.Generator,
    columns: np.ndarray,
    turn: Any,
    events_turn: Any,
    counts: Counts,
    arm: int,
    outcomes: np.ndarray,
) -> None:
    """From q, in the cells whose turn it is (Tanner and Wong, 1987)."""
    twin = np.int64(events_turn.first_column)
    for column in range(turn.first_column, turn.first_column + turn.columns):
        cell = columns[column].cell
        unknown = counts.without_outcome[arm, cell]
        if unknown:
            while columns[twin].cell < cell:
                twin += 1
            events = binomial(rng, unknown, np.float64(outcomes[cell]))
            columns[column].people = counts.complete[2 * arm, cell] + unknown - events
            columns[twin].people = counts.complete[2 * arm + 1, cell] + events


@kernel
def run_sweeps(
    rng: np.random.Generator,
    state: State,
    counts: Counts,
    kernel_by_column: np.ndarray,
    table: KernelTable,
    sweeps: int,
    shares: np.ndarray,
    outcomes: np.ndarray,
    concentrations: np.ndarray,
    occupied: np.ndarray,
) -> None:
    """Fill the outputs, each [draw, ...]. If they hold fewer draws than sweeps, earlier draws are overwritten."""
    groups, allocations, columns, turns = state.groups, state.allocations, state.columns, state.turns
    for sweep in range(sweeps):
        draw = sweep % len(shares)
        now = groups[0].turn = (groups[0].turn + 1) % turns.shape[1]
        for index in range(len(state.processes)):
            process = state.processes[index]
            for _ in range(BASE_ROUNDS):
                update_base(rng, process, groups, state.atoms)
            update_concentration(rng, process, groups)
            fit_envelopes(process)
            for group in range(process.first_group, process.end_group):
                atoms, count = state.atoms[group], groups[group].occupied
                move_atoms(rng, atoms, count, allocations, turns[group], table.log_by_cell, process)
                concentrations[draw, group] = process.concentration
        for arm in range(2):
            draw_measures(rng, state, counts.observed_shares, table, arm)
            risk, curve = draw_risk(rng, groups, counts.without_mediator, arm), outcomes[draw, arm, 0]
            apply_bayes(groups, state.cell_masses, arm, risk, shares[draw, arm], curve)
            impute_outcomes(rng, columns, turns[2 * arm, now], turns[2 * arm + 1, now], counts, arm, curve)
        for group in range(GROUPS):
            atoms, count, turn = state.atoms[group], groups[group].atoms, turns[group, now]
            add_people(atoms, allocations, turn, np.int64(-1))
            accumulate_masses(state.cumulative, atoms, count, kernel_by_column, turn)
            allocate_few(rng, allocations, state.cumulative, count, columns, turn)
            allocate_many(rng, allocations, state.cumulative, count, columns, turn)
            add_people(atoms, allocations, turn, np.int64(1))
            drop_empty_atoms(atoms, groups[group], allocations, turns[group])
            occupied[draw, group] = groups[group].occupied

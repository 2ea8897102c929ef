"""Moving the occupied atoms."""

from math import exp, log, sqrt
from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.dp.kernels import KernelTable
from dpmed.models.dp.state import State


@step
def softplus(logit: float) -> float:
    return logit if logit > 40 else log(1 + exp(logit))


@step
def move_atoms(rng: np.random.Generator, state: State, table: KernelTable, process: Any, group: int) -> None:
    """One Metropolis step on the logit of each occupied atom's θ, all judged in one pass over the seats."""
    atoms, seats = state.atoms[group], state.seats
    cells, locations = table.log_by_cell.shape
    # Kernels are narrow mid-scale and flat across a pile, so the step's size varies from sweep to sweep.
    reach = 3 / sqrt(locations) * exp(2.5 * rng.random() ** 2)
    for index in range(state.groups[group].occupied):
        atom = atoms[index]
        shift = reach * rng.standard_normal() / sqrt(atom.people)
        atom.proposed_logit = atom.logit + shift
        atom.proposed_softplus = softplus(atom.proposed_logit)
        theta = exp(atom.proposed_logit - atom.proposed_softplus)
        atom.proposed_location = min(int(theta * locations), locations - 1)
        alpha, beta = process.shapes[atom.component, 0], process.shapes[atom.component, 1]
        atom.log_ratio = alpha * shift - (alpha + beta) * (atom.proposed_softplus - atom.softplus)
    for cell in range(cells):
        for seat in range(state.first_seat[group, cell], state.end_seat[group, cell]):
            atom = atoms[seats[seat].atom]
            gain = table.log_by_cell[cell, atom.proposed_location] - table.log_by_cell[cell, atom.location]
            atom.log_ratio += seats[seat].people * gain
    for index in range(state.groups[group].occupied):
        atom = atoms[index]
        if -atom.log_ratio < rng.standard_exponential():
            atom.logit, atom.softplus = atom.proposed_logit, atom.proposed_softplus
            atom.location = atom.proposed_location

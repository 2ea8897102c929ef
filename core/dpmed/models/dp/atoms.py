"""Moving the occupied atoms."""

from math import exp, sqrt
from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.dp.elementary import vector_decay, vector_log
from dpmed.models.dp.variates import exponential


@step
def softplus_and_location(logit: float, locations: int) -> tuple[float, np.int32]:
    """−log(1 − θ), and the kernel's location, of an atom at that logit of θ."""
    odds = vector_decay(abs(logit))
    theta = (1.0 if logit > 0 else odds) / (1 + odds)
    return max(logit, 0.0) + vector_log(1 + odds), np.int32(min(theta * locations, locations - 1.0))


@step
def move_atoms(
    rng: np.random.Generator,
    atoms: np.ndarray,
    count: int,
    allocations: np.ndarray,
    turns: np.ndarray,
    log_kernel: np.ndarray,
    process: Any,
) -> None:
    """One Metropolis step on each occupied atom (Bush and MacEachern, 1996), all judged in one pass over its people."""
    occupied, locations = np.uint64(count), log_kernel.shape[1]
    # Kernels are narrow mid-scale and flat across a point mass, so the step's size varies from sweep to sweep.
    reach = 10 / sqrt(locations) * exp(2.5 * rng.random() ** 2)
    for index in range(occupied):
        atom = atoms[index]
        atom.proposed_logit = atom.logit + reach * (rng.random() - 0.5) / sqrt(atom.people)
        atom.log_ratio = exponential(rng)
    for index in range(occupied):
        atom = atoms[index]
        atom.proposed_softplus, atom.proposed_location = softplus_and_location(atom.proposed_logit, locations)
        alpha, beta = process.shapes[atom.component, 0], process.shapes[atom.component, 1]
        atom.log_ratio += alpha * (atom.proposed_logit - atom.logit)
        atom.log_ratio -= (alpha + beta) * (atom.proposed_softplus - atom.softplus)
    for turn in range(len(turns)):
        for index in range(turns[turn].first_allocation, turns[turn].end_allocation):
            each = allocations[index]
            atom = atoms[each.atom]
            gain = log_kernel[each.cell, atom.proposed_location] - log_kernel[each.cell, atom.location]
            atom.log_ratio += each.people * gain
    for index in range(occupied):
        atom = atoms[index]
        # Sums in place of a branch, which the processor would guess wrong half the time.
        accepted = atom.log_ratio > 0
        atom.logit += accepted * (atom.proposed_logit - atom.logit)
        atom.softplus += accepted * (atom.proposed_softplus - atom.softplus)
        atom.location += accepted * (atom.proposed_location - atom.location)

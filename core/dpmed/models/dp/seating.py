"""Dealing each cell's people out over the atoms."""

from math import exp, log

import numpy as np

from dpmed.compiled import step
from dpmed.models.dp.atoms import softplus
from dpmed.models.dp.kernels import KernelTable
from dpmed.models.dp.state import State

# Below this many expected on an atom, placing people one by one is quicker than a binomial draw.
CROWD = 6


@step
def binomial(rng: np.random.Generator, trials: int, chance: float) -> int:
    """By order statistics: each Beta draw settles all but about the square root of what is still open."""
    successes, sign = 0, 1
    while trials > 0:
        if chance > 0.5:
            successes, sign, chance = successes + sign * trials, -sign, 1 - chance
        rank = int(trials * chance) + 1
        below = rng.standard_gamma(float(rank))
        split = below / (below + rng.standard_gamma(float(trials + 1 - rank)))
        if split < chance:
            successes, trials, chance = successes + sign * rank, trials - rank, (chance - split) / (1 - split)
        else:
            trials, chance = rank - 1, chance / split
    return successes


@step
def seat_cell(rng: np.random.Generator, state: State, table: KernelTable, group: int, cell: int, people: int) -> None:
    """A multinomial draw in one pass: the people are sorted uniform points on the atoms' masses laid end to end."""
    atoms, seats, kernel = state.atoms[group], state.seats, table.by_cell[cell]
    for seat in range(state.first_seat[group, cell], state.end_seat[group, cell]):
        atoms[seats[seat].atom].people -= seats[seat].people
    seat, last_atom = state.first_seat[group, cell] - 1, state.groups[group].atoms - 1
    index, seated_on = -1, -1
    beyond_atom = float(state.cell_masses[group, cell])  # the mass after atom `index`
    beyond_person = beyond_atom
    while people > 0:
        beyond_person *= rng.random() if people == 1 else exp(-rng.standard_exponential() / people)
        while beyond_atom >= beyond_person and index < last_atom:
            index += 1
            beyond_atom -= atoms[index].weight * kernel[atoms[index].location]
        if beyond_atom >= beyond_person:
            # Only rounding can leave mass past the last atom.
            beyond_atom = -1.0
            while index > 0 and kernel[atoms[index].location] == 0:
                index -= 1
        arrivals = 1
        same_atom = min(1 - beyond_atom / beyond_person, 1.0)
        if (people - 1) * same_atom > CROWD:
            arrivals += binomial(rng, people - 1, same_atom)
            beyond_person = beyond_atom
        if index != seated_on:
            seat, seated_on = seat + 1, index
            seats[seat].atom, seats[seat].people = index, 0
        seats[seat].people += arrivals
        atoms[index].people += arrivals
        people -= arrivals
    state.end_seat[group, cell] = seat + 1


@step
def drop_empty_atoms(state: State, group: int) -> None:
    """Move the occupied atoms to the front, and point the seats at their new places."""
    atoms, seats, tally = state.atoms[group], state.seats, state.groups[group]
    kept, people = 0, 0
    for index in range(tally.atoms):
        atom = atoms[index]
        atom.new_index = kept
        if atom.people > 0:
            if index >= tally.occupied:
                atom.logit = log(max(atom.odds, 1e-300))
                atom.softplus = softplus(atom.logit)
            target = atoms[kept]
            target.logit, target.softplus = atom.logit, atom.softplus
            target.location, target.people = atom.location, atom.people
            kept, people = kept + 1, people + atom.people
    tally.occupied, tally.people = kept, people
    for cell in range(state.first_seat.shape[1]):
        for seat in range(state.first_seat[group, cell], state.end_seat[group, cell]):
            seats[seat].atom = atoms[seats[seat].atom].new_index

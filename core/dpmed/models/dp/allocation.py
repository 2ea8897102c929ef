"""Allocating each cell's people to the atoms, given G, as in the blocked Gibbs sampler (Ishwaran and James, 2001).

Each person is a uniform point on the atoms' masses in their cell, laid end to end. Each step is for one group's turn.
"""

from math import exp
from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.dp.kernels import ROW_BLOCK
from dpmed.models.dp.variates import binomial, exponential

# Up to these numbers in a cell, or expected on an atom, allocating people one by one is quicker than counting them.
FEW_IN_A_CELL = 24
FEW_ON_AN_ATOM = 3


@step
def add_people(atoms: np.ndarray, allocations: np.ndarray, turn: Any, sign: np.int64) -> None:
    for index in range(turn.first_allocation, turn.end_allocation):
        atoms[allocations[index].atom].people += sign * allocations[index].people


@step
def accumulate_masses(cumulative: np.ndarray, atoms: np.ndarray, count: int, kernel: np.ndarray, turn: Any) -> None:
    """Row l of `cumulative` becomes the mass of the atoms before l, in each of the turn's cells."""
    first, padded = turn.first_column, np.uint64(-(-np.int64(turn.columns) // ROW_BLOCK) * ROW_BLOCK)
    for index in range(count):
        weight, location = np.float32(atoms[index].weight), atoms[index].location
        for column in range(padded):
            cumulative[index + 1, column] = cumulative[index, column] + weight * kernel[location, first + column]


@step
def allocate_few(
    rng: np.random.Generator,
    allocations: np.ndarray,
    cumulative: np.ndarray,
    atoms: int,
    columns: np.ndarray,
    turn: Any,
) -> None:
    """One by one, in the cells with few people. All bisect in step, so that none waits for another."""
    end = turn.first_allocation
    for column in range(turn.columns):
        own = columns[turn.first_column + column]
        for _ in range(own.people if own.people <= FEW_IN_A_CELL else 0):
            each, end = allocations[end], end + np.uint64(1)
            each.cell, each.column, each.atom, each.people = own.cell, column, 0, 1
            each.point = (1 - rng.random()) * cumulative[atoms, column]
    while atoms > 1:
        half = np.uint32(atoms // 2)
        for index in range(turn.first_allocation, end):
            each = allocations[index]
            each.atom += half * (cumulative[each.atom + half, each.column] < each.point)
        atoms -= atoms // 2
    turn.end_allocation = end


@step
def allocate_many(
    rng: np.random.Generator,
    allocations: np.ndarray,
    cumulative: np.ndarray,
    atoms: int,
    columns: np.ndarray,
    turn: Any,
) -> None:
    """In each other cell, a multinomial draw in one pass down the people's sorted points."""
    end = np.int64(turn.end_allocation)
    for column in range(turn.columns):
        own = columns[turn.first_column + column]
        if own.people <= FEW_IN_A_CELL:
            continue
        people, atom, last_atom, point = own.people, atoms - 1, -1, np.float64(cumulative[atoms, column])
        while people > 0:
            point *= exp(-exponential(rng) / people)
            while atom > 0 and cumulative[atom, column] >= point:
                atom -= 1
            arrivals, same_atom = 1, 1 - cumulative[atom, column] / point
            if (people - 1) * same_atom > FEW_ON_AN_ATOM:
                arrivals += binomial(rng, people - 1, same_atom)
                point = np.float64(cumulative[atom, column])
            if atom != last_atom:
                each, end, last_atom = allocations[end], end + 1, atom
                each.cell, each.atom, each.people = own.cell, atom, 0
            allocations[end - 1].people += arrivals
            people -= arrivals
    turn.end_allocation = end


@step
def drop_empty_atoms(atoms: np.ndarray, tally: Any, allocations: np.ndarray, turns: np.ndarray) -> None:
    """Move the occupied atoms to the front, and point the allocations of all the turns at their new places."""
    kept, people = np.uint64(0), 0
    for index in range(np.uint64(tally.atoms)):
        atom, target = atoms[index], atoms[kept]
        atom.new_index, people = kept, people + atom.people
        kept += np.uint64(atom.people > 0)
        target.logit, target.softplus = atom.logit, atom.softplus
        target.location, target.people = atom.location, atom.people
    tally.occupied, tally.people = kept, people
    for turn in range(len(turns)):
        for index in range(turns[turn].first_allocation, turns[turn].end_allocation):
            allocations[index].atom = atoms[allocations[index].atom].new_index

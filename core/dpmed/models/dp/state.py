"""What a chain of the Dirichlet-process model remembers between sweeps.

Group 2z + y holds the people of arm z with outcome y. People of one group and cell are exchangeable, so the state
need only count how many of them are allocated to each atom.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from dpmed.models.dp.kernels import ROW_BLOCK
from dpmed.spec.dp_priors import DpPrior

GROUPS = 4
# A large group starts on more atoms. From a coarse start its weights would take thousands of sweeps to even out.
STARTING_ATOMS = (64, 1000)
PEOPLE_PER_STARTING_ATOM = 10
# In a large trial the effects mix as well when the cells take turns to be allocated, and a sweep is far cheaper.
ALLOCATIONS_PER_SWEEP = 4000
ALLOCATIONS_PER_CELL = 60
MOST_TURNS = 8
BATCH = 32

ATOM = np.dtype(
    [
        ("logit", "f8"),  # of θ
        ("softplus", "f8"),  # −log(1 − θ)
        ("weight", "f8"),
        ("proposed_logit", "f8"),
        ("proposed_softplus", "f8"),
        ("log_ratio", "f8"),  # of the proposal's density to the present one, over a uniform number
        ("location", "u4"),
        ("proposed_location", "u4"),
        ("people", "i4"),
        ("component", "u4"),  # which Beta of the base it came from
        ("new_index", "u4"),
    ],
    align=True,
)
ALLOCATION = np.dtype(  # some of a cell's people, on one atom
    [
        ("point", "f8"),  # a lone person's, on the atoms' cumulative mass
        ("column", "u4"),  # of that mass
        ("cell", "u4"),
        ("atom", "u4"),
        ("people", "i4"),
    ],
    align=True,
)
GROUP = np.dtype(
    [
        ("process", "i8"),
        ("people", "i8"),
        ("occupied", "i8"),  # atoms with people
        ("atoms", "i8"),  # those and the new ones
        ("mixed", "i8"),  # atoms already summed into the cells
        ("mass", "f8"),  # of G, in units of people
        ("leftover", "f8"),  # the mass not yet given to an atom
        ("turn", "i8"),  # the last that it took
    ],
    align=True,
)
PROPOSALS = np.dtype(  # a batch of them, for new atoms
    [
        ("logit", "f8", BATCH),
        ("softplus", "f8", BATCH),
        ("unbroken", "f8", BATCH),  # the share of the stick that it leaves, which is 1 if it was rejected
        ("location", "u4", BATCH),
        ("used", "i8"),
        ("mode", "f8", 2),  # of each Beta's logit, and of its logistic envelope
        ("scale", "f8", 2),  # of that envelope
        ("log_peak", "f8", 2),  # α · logit − (α + β) · softplus, at the mode
        ("first_chance", "f8"),  # that a proposal is from the first Beta's envelope
    ],
    align=True,
)
PROCESS = np.dtype(
    [
        ("concentration", "i8"),  # K
        ("lowest_concentration", "i8"),
        ("highest_concentration", "i8"),
        ("first_weight", "f8"),  # W
        ("shapes", "f8", (2, 2)),  # [component, (α, β)]
        ("log_betas", "f8", 2),  # [component]: log B(α, β)
        ("shape_limit", "f8"),  # 0 when the base is fixed
        ("shape_taper", "f8"),
        ("first_group", "i8"),
        ("end_group", "i8"),
        ("batch", PROPOSALS),
    ],
    align=True,
)
COLUMN = np.dtype([("cell", "i8"), ("people", "i8")])  # of one group, with the missing outcomes as last drawn
TURN = np.dtype(  # the cells that a group allocates in one sweep, and their people
    [("first_column", "u8"), ("columns", "u8"), ("first_allocation", "u8"), ("end_allocation", "u8")]
)


class Counts(NamedTuple):
    """The data, as far as this model needs them."""

    complete: np.ndarray  # [group, cell]
    without_outcome: np.ndarray  # [arm, cell]
    without_mediator: np.ndarray  # [group]
    observed_shares: np.ndarray  # [arm, cell]: where each arm's observed mediators lie


class Schedule(NamedTuple):
    """A column for each cell in which a group may have people. Those of one group and turn are adjacent."""

    cells: np.ndarray  # [column]
    sizes: np.ndarray  # [group, turn]: how many columns
    kernel: np.ndarray  # [location, column], padded by a block


class State(NamedTuple):
    processes: np.ndarray  # PROCESS: one for each group, or for each arm when its groups share K and the base
    groups: np.ndarray  # GROUP [group]
    atoms: np.ndarray  # ATOM [group, atom], the occupied ones first
    columns: np.ndarray  # COLUMN
    turns: np.ndarray  # TURN [group, turn]
    allocations: np.ndarray  # ALLOCATION, in a stretch for each turn
    cumulative: np.ndarray  # [atom, column], scratch
    location_weights: np.ndarray  # [location], scratch
    used_locations: np.ndarray  # scratch
    cell_masses: np.ndarray  # [group, padded cell]: f(j | z, y) times the group's mass


def count_people(arm: np.ndarray, cell: np.ndarray, outcome: np.ndarray, cells: int) -> Counts:
    tally = np.zeros((2, 3, cells + 1), dtype=np.int64)  # the last outcome and the last cell mean "missing"
    np.add.at(tally, (arm, np.nan_to_num(outcome, nan=2).astype(int), cell), 1)
    complete, observed = tally[:, :2, :-1].reshape(GROUPS, cells).copy(), tally[:, :, :-1].sum(axis=1)
    observed_shares = (observed / np.maximum(observed.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    return Counts(complete, tally[:, 2, :-1].copy(), tally[:, :2, -1].flatten(), observed_shares)


def most_people(counts: Counts) -> np.ndarray:
    """[group, cell], were every missing outcome the group's."""
    return counts.complete + np.repeat(counts.without_outcome, 2, axis=0)


def turns_needed(counts: Counts) -> int:
    return min(1 + int(np.minimum(counts.complete, ALLOCATIONS_PER_CELL).sum()) // ALLOCATIONS_PER_SWEEP, MOST_TURNS)


def make_schedule(counts: Counts, by_location: np.ndarray, turns: int) -> Schedule:
    parts = [used[used % turns == turn] for used in map(np.flatnonzero, most_people(counts)) for turn in range(turns)]
    cells, sizes = np.concatenate(parts), np.reshape([len(each) for each in parts], (GROUPS, turns))
    return Schedule(cells, sizes, by_location.take(np.pad(cells, (0, ROW_BLOCK)), axis=1))


def starting_processes(rng: np.random.Generator, prior: DpPrior) -> np.ndarray:
    """Each chain starts from its own K and base, so that R-hat can see a failure to mix."""
    groups_each = 2 if prior.shared_base else 1
    processes = np.zeros(GROUPS // groups_each, dtype=PROCESS)
    for process, group in zip(processes, range(0, GROUPS, groups_each), strict=True):
        (low, high), base = prior.k_ranges[group // 2], prior.bases[group // 2]
        process["first_group"], process["end_group"] = group, group + groups_each
        process["lowest_concentration"], process["highest_concentration"] = low, high
        process["concentration"] = rng.integers(low, high + 1)
        process["shape_limit"], process["shape_taper"] = 0 if base else prior.shape_limit, prior.shape_taper
        process["first_weight"] = base[0] if base else rng.random()
        shapes = base[1:] if base else rng.uniform(0.2, 1, 4) * min(prior.shape_limit, 4)
        process["shapes"] = np.reshape(shapes, (2, 2))
        process["log_betas"] = betaln(*process["shapes"].T)
    return processes


def starting_state(
    rng: np.random.Generator, counts: Counts, schedule: Schedule, by_location: np.ndarray, prior: DpPrior
) -> State:
    """Everyone with a mediator starts on an atom that favours their cell, so that no such cell has no mass."""
    observed = counts.complete.reshape(2, 2, -1)
    events = rng.binomial(counts.without_outcome, (observed[:, 1] + 0.5) / (observed.sum(axis=1) + 1))
    completed = (observed + np.stack([counts.without_outcome - events, events], axis=1)).reshape(GROUPS, -1)
    locations, cells = len(by_location), counts.complete.shape[1]
    # Atoms number about K · log(n / negligible mass), so this many are never all needed.
    capacity = cells + 200 + 40 * max(high for _, high in prior.k_ranges)
    turns, widest = np.zeros(schedule.sizes.shape, dtype=TURN), schedule.sizes.max()
    columns = np.zeros(len(schedule.cells), dtype=COLUMN)
    of_columns = np.repeat(range(GROUPS), schedule.sizes.sum(axis=1)), schedule.cells
    columns["cell"], columns["people"] = schedule.cells, completed[of_columns]
    allocations_before = np.append(0, np.minimum(most_people(counts), capacity)[of_columns].cumsum())
    turns["columns"], turns["first_column"] = (
        schedule.sizes,
        schedule.sizes.cumsum().reshape(turns.shape) - schedule.sizes,
    )
    turns["first_allocation"] = allocations_before[turns["first_column"]]
    state = State(
        starting_processes(rng, prior),
        np.zeros(GROUPS, dtype=GROUP),
        np.zeros((GROUPS, capacity), dtype=ATOM),
        columns,
        turns,
        np.zeros(allocations_before[-1], dtype=ALLOCATION),
        np.zeros((capacity + 1, widest + -widest % ROW_BLOCK), dtype=np.float32),
        np.zeros(locations, dtype=np.float32),
        np.zeros(locations + 3, dtype=np.uint32),
        np.zeros((GROUPS, by_location.shape[1]), dtype=np.float32),
    )
    for group, people in enumerate(completed):
        used = np.flatnonzero(people)
        wanted = np.clip(people.sum() // PEOPLE_PER_STARTING_ATOM, *STARTING_ATOMS)
        offered = np.unique(np.append(rng.integers(0, locations, wanted), [0, locations - 1]))
        nearest = offered[by_location[offered][:, used].argmax(axis=0)]
        nearest = np.where(by_location[nearest, used] > 0, nearest, by_location[:, used].argmax(axis=0))
        taken, atom = np.unique(nearest, return_inverse=True)
        theta = (taken + rng.uniform(0.1, 0.9, len(taken))) / locations
        atoms = state.atoms[group, : len(taken)]
        atoms["location"], atoms["people"] = taken, np.bincount(atom, people[used])
        atoms["logit"], atoms["softplus"] = np.log(theta / (1 - theta)), -np.log1p(-theta)
        for place, turn in enumerate(turns[group]):
            own = used % len(turns[group]) == place
            turn["end_allocation"] = int(turn["first_allocation"]) + own.sum()
            allocations = state.allocations[turn["first_allocation"] : turn["end_allocation"]]
            allocations["cell"], allocations["atom"], allocations["people"] = used[own], atom[own], people[used[own]]
        tally = state.groups[group]
        tally["process"] = group * len(state.processes) // GROUPS
        tally["occupied"], tally["people"] = len(taken), people.sum()
    return state

"""The ordered cells on which every model describes the mediator."""

from dataclasses import dataclass

import numpy as np

MOST_CELLS = 256
CELLS_AMONG_SEVERAL = 16  # for each of several mediators, whose lattices serve only the checks
SLOPE_REACH = 0.04  # in distances between the 10th and 90th percentiles: 0.1 SD of a normal mediator


@dataclass(frozen=True, eq=False)
class Lattice:
    values: np.ndarray  # v[j], the mean of the values seen in cell j
    tops: np.ndarray  # the largest value in each cell
    single: np.ndarray  # whether the cell holds just one value
    counts: np.ndarray  # people seen in each cell, both arms pooled

    def __len__(self) -> int:
        return len(self.values)

    def cells_of(self, mediator: np.ndarray) -> np.ndarray:
        """Each value's cell, or −1 where it is missing."""
        return np.where(np.isnan(mediator), -1, np.searchsorted(self.tops, mediator))

    @property
    def percentile_edges(self) -> np.ndarray:
        """Cell j owns the interval from edge j to edge j + 1 of the pooled distribution function."""
        return np.concatenate([[0], np.cumsum(self.counts)]) / self.counts.sum()


def observed_lattice(seen: np.ndarray, most: int = MOST_CELLS) -> Lattice:
    """A cell for each distinct value or, past `most` of them, cells cut at quantiles with ties kept whole."""
    distinct, counts = np.unique(seen, return_counts=True)
    if len(distinct) <= most:
        return Lattice(distinct, distinct, np.ones(len(distinct), dtype=bool), counts)
    # Going by each value's mid-rank leaves a pile in a cell of its own.
    quantile = np.floor((np.cumsum(counts) - counts / 2) / len(seen) * most)
    first = np.flatnonzero(np.diff(quantile, prepend=-1))
    last = np.append(first[1:], len(distinct)) - 1
    people = np.add.reduceat(counts, first)
    means = np.clip(np.add.reduceat(distinct * counts, first) / people, distinct[first], distinct[last])
    return Lattice(means, distinct[last], first == last, people)


def integer_lattice(seen: np.ndarray, low: int, high: int) -> Lattice:
    """A cell for every integer between the bounds, as the Poisson kernel needs."""
    values = np.arange(low, high + 1, dtype=float)
    counts = np.bincount((seen - low).astype(int), minlength=len(values))
    return Lattice(values, values, np.ones(len(values), dtype=bool), counts)


def neighbouring_values(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """[(below, above), value]: the ends of the secant that stands for a slope there, at least the next values."""
    low, high = values[np.searchsorted(np.cumsum(shares), (0.1, 0.9)).clip(max=len(values) - 1)]
    reach, padded = SLOPE_REACH * (high - low), np.pad(values, 1, mode="edge")
    return np.clip([np.minimum(values - reach, padded[:-2]), np.maximum(values + reach, padded[2:])], *values[[0, -1]])

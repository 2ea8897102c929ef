"""The mixture kernels, as tables of P(cell | location)."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, gammaln, xlogy

from dpmed.data.lattice import Lattice
from dpmed.spec.dp_priors import Kernel

PERCENTILE_LOCATIONS = 128
NEGLIGIBLE_PROBABILITY = 1e-14
# Rows are added up in whole vector registers.
ROW_BLOCK = 16


class KernelTable(NamedTuple):
    by_location: np.ndarray  # [location, cell], padded with zeros to whole blocks
    log_by_cell: np.ndarray  # [cell, location]
    first_cell: np.ndarray  # [location]: the row is zero outside first_cell..end_cell, neither of which ever falls
    end_cell: np.ndarray
    average: np.ndarray  # [cell], over locations


def kernel_probabilities(kernel: Kernel, lattice: Lattice) -> np.ndarray:
    """P(cell | location) as [location, cell]. An atom at θ has location floor(θ · locations)."""
    if kernel == "poisson":
        count = np.arange(len(lattice), dtype=float)
        rate = count[:, np.newaxis]
        mass = np.exp(xlogy(count, rate) - rate - gammaln(count + 1))
    else:
        location = np.arange(PERCENTILE_LOCATIONS)[:, np.newaxis]
        mass = np.diff(betainc(location + 1, PERCENTILE_LOCATIONS - location, lattice.percentile_edges))
    mass[mass < NEGLIGIBLE_PROBABILITY] = 0
    return mass / mass.sum(axis=1, keepdims=True)


def kernel_table(probabilities: np.ndarray) -> KernelTable:
    by_cell = np.ascontiguousarray(probabilities.T, dtype=np.float32)
    by_location = np.pad(by_cell.T, [(0, 0), (0, -len(by_cell) % ROW_BLOCK)]).copy()
    used = by_location.reshape(len(by_location), -1, ROW_BLOCK).max(axis=2) > 0
    first_cell = np.minimum.accumulate(used.argmax(axis=1)[::-1])[::-1] * ROW_BLOCK
    end_cell = np.maximum.accumulate(used.shape[1] - used[:, ::-1].argmax(axis=1)) * ROW_BLOCK
    with np.errstate(divide="ignore"):
        log_by_cell = np.log(by_cell)
    return KernelTable(by_location, log_by_cell, first_cell, end_cell, by_cell.mean(axis=1))

"""The columns through which an ordered variable enters the outcome's predictor."""

from typing import NamedTuple

import numpy as np

FENCE_QUANTILES = (0.1, 0.9)
FENCE_REACH = 0.75  # in distances between those quantiles: 3.2 SD from the mean of a normal variable
SPLINES = 16
CORRELATION_LENGTH = 0.25
NEGLIGIBLE_VARIANCE = 1e-9


class Basis(NamedTuple):
    """Each field ends in an axis over the variable's distinct values."""

    percentile: np.ndarray  # mid-ranks, in (0, 1)
    line: np.ndarray  # the value held within the fences, standardised
    tails: np.ndarray  # [0 to 2, value]: how far the value lies beyond each fence
    curves: np.ndarray  # [column, value]: orthogonal to the line, with variances that add up to 1


def standardised(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    centred = values - (values * shares).sum()
    if values.min() == values.max():
        return np.zeros(len(values))
    largest = np.abs(centred).max()  # divided out first, so that no unit is too large to square
    return centred / largest / np.sqrt((np.square(centred / largest) * shares).sum())


def _within_fences(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    low, high = values[np.searchsorted(np.cumsum(shares), FENCE_QUANTILES)]
    reach = FENCE_REACH * (high - low)
    return np.clip(values, low - reach, high + reach) if reach else values


def _cubic_b_splines(positions: np.ndarray) -> np.ndarray:
    """[spline, position], on even knots over 0 to 1."""
    distance = np.abs(positions * (SPLINES - 3) + 1 - np.arange(SPLINES)[:, np.newaxis])
    outer, inner = np.maximum(2 - distance, 0), np.maximum(1 - distance, 0)
    return (outer * outer * outer - 4 * inner * inner * inner) / 6


def _coefficient_root() -> np.ndarray:
    """A square root of the Matérn-3/2 covariance that ties neighbouring splines together."""
    knots = np.arange(SPLINES) / (SPLINES - 3)
    apart = np.abs(np.subtract.outer(knots, knots)) / CORRELATION_LENGTH
    return np.linalg.cholesky((1 + apart) * np.exp(-apart))


def _curves(line: np.ndarray, percentile: np.ndarray, shares: np.ndarray, most: int) -> np.ndarray:
    """The leading principal components of the spline's prior, once the line is taken out of it."""
    if len(line) < 3:
        return np.empty((0, len(line)))
    # Ranks put knots where people are and set a pile apart; values keep a sparse stretch from being one step.
    position = line + standardised(percentile, shares)
    splines = _coefficient_root().T @ _cubic_b_splines((position - position[0]) / (position[-1] - position[0]))
    for known in (np.ones(len(line)), line):
        splines -= np.outer((splines * (known * shares)).sum(axis=1), known)
    variances, directions = np.linalg.eigh(np.einsum("av,bv->ab", splines * shares, splines))
    kept = np.flatnonzero(variances > NEGLIGIBLE_VARIANCE)[::-1][:most]
    return directions[:, kept].T @ splines / np.sqrt(variances[kept].sum())


def basis_of(values: np.ndarray, counts: np.ndarray, most_curves: int) -> Basis:
    """From the distinct values in rising order, and the number of people at each."""
    shares = counts / counts.sum()
    percentile = np.cumsum(shares) - shares / 2
    held = _within_fences(values, shares)
    line = standardised(held, shares)
    beyond = [np.minimum(values - held, 0), np.maximum(values - held, 0)]
    tails = np.array([standardised(side, shares) for side in beyond if side.any()]).reshape(-1, len(values))
    return Basis(percentile, line, tails, _curves(line, percentile, shares, most_curves))

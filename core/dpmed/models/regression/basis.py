"""The columns through which a variable enters a predictor."""

from functools import cache
from typing import NamedTuple

import numpy as np

from dpmed.models.regression.transforms import IDENTITY, Distinct, standardised, transformed

FENCE_QUANTILES = (0.1, 0.9)
FENCE_REACH = 0.75  # in distances between those quantiles: 3.2 SD from the mean of a normal variable
SAME_LINE = 0.995  # a correlation
SPLINES = 16
CORRELATION_LENGTH = 0.25
NEGLIGIBLE_VARIANCE = 1e-9
CONTRAST_WIDENING = 4.0


class Basis(NamedTuple):
    """Each field is [column, distinct value], with mean 0 among the people."""

    lines: np.ndarray  # the last is the one that products use
    curves: np.ndarray


def _within_fences(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    low, high = values[np.searchsorted(np.cumsum(shares), FENCE_QUANTILES)]
    reach = FENCE_REACH * (high - low)
    return np.clip(values, low - reach, high + reach) if reach else values


def _cubic_b_splines(positions: np.ndarray) -> np.ndarray:
    """[spline, position], on even knots over 0 to 1."""
    distance = np.abs(positions * (SPLINES - 3) + 1 - np.arange(SPLINES)[:, np.newaxis])
    outer, inner = np.maximum(2 - distance, 0), np.maximum(1 - distance, 0)
    return (outer * outer * outer - 4 * inner * inner * inner) / 6


@cache
def _coefficient_root() -> np.ndarray:
    """A square root of the Matérn-3/2 covariance that ties neighbouring splines together."""
    knots = np.arange(SPLINES) / (SPLINES - 3)
    apart = np.abs(np.subtract.outer(knots, knots)) / CORRELATION_LENGTH
    return np.linalg.cholesky((1 + apart) * np.exp(-apart))


def _curves(line: np.ndarray, percentile: np.ndarray, shares: np.ndarray, most: int) -> np.ndarray:
    """The leading principal components of the spline's prior, once the line is taken out. Their variances add to 1."""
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


def ordered_basis(variable: Distinct, power: str, most_curves: int) -> Basis:
    """The raw line and, where it differs, the line of the power held within fences, on which outliers have no pull."""
    shares, raw = variable.shares, transformed(variable, IDENTITY)
    fenced = standardised(_within_fences(transformed(variable, power), shares), shares)
    lines = [raw] if not raw.any() or (raw * fenced * shares).sum() > SAME_LINE else [raw, fenced]
    return Basis(np.array(lines), _curves(lines[-1], variable.percentiles, shares, most_curves))


def widened_between_arms(basis: Basis, mediator: Distinct, arm: np.ndarray) -> Basis:
    """With a wider prior for the one curve whose mean differs between the arms, as when treatment draws in the tails.

    Whatever is shrunk off that curve passes to the arm's own effect, which is regularisation-induced confounding
    (Hahn et al., 2018). The outcome has no part in choosing it.
    """
    codes, arm = mediator.codes[mediator.observed], arm[mediator.observed]
    control, active = (np.bincount(codes[arm == each], minlength=len(mediator.values)) for each in (0, 1))
    if not (control.any() and active.any()):
        return basis
    contrast = basis.curves @ (active / active.sum() - control / control.sum())
    beyond_chance = contrast @ contrast - 1 / control.sum() - 1 / active.sum()
    if beyond_chance <= 0:
        return basis
    direction, factor = contrast / np.linalg.norm(contrast), np.sqrt(1 + CONTRAST_WIDENING**2 * beyond_chance)
    return basis._replace(curves=basis.curves + (factor - 1) * np.outer(direction, direction @ basis.curves))


def category_basis(variable: Distinct) -> Basis:
    """Orthonormal contrasts, so that the prior is that of exchangeable effects, whatever the categories' order."""
    count = len(variable.values)
    contrasts = np.linalg.qr(np.vander(np.linspace(-1, 1, count), increasing=True))[0][:, 1:].T
    return Basis(contrasts - (contrasts * variable.shares).sum(axis=1, keepdims=True), np.empty((0, count)))

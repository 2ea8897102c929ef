"""R-hat, effective sample sizes and Monte Carlo errors, as Vehtari and others (2021) define them.

Each takes [quantity, chain, draw], and splits the chains in two. ArviZ has them too, and the tests hold these to its
answers, but importing it takes a third of a small analysis.
"""

import numpy as np
from scipy.special import betaincinv, ndtr


def _halves(draws: np.ndarray) -> np.ndarray:
    half = draws.shape[2] // 2
    return np.concatenate([draws[..., :half], draws[..., -half:]], axis=1, dtype=float)


def _variances(halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Within chains, and over them all."""
    within = halves.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (1 - 1 / halves.shape[2]) + halves.mean(axis=2).var(axis=1, ddof=1)


def rhat(draws: np.ndarray) -> np.ndarray:
    within, overall = _variances(_halves(draws))
    return np.sqrt(overall / within)


def _autocorrelations(halves: np.ndarray) -> np.ndarray:
    """[quantity, lag]. Chains that disagree raise them all."""
    length, (within, overall) = halves.shape[2], _variances(halves)
    spectra = np.fft.rfft(halves - halves.mean(axis=2, keepdims=True), 2 * length)
    covariances = np.fft.irfft((spectra.real**2 + spectra.imag**2).mean(axis=1))[:, :length] / length
    covariances[:, 0] = within
    return 1 - (within[:, np.newaxis] - covariances) / overall[:, np.newaxis]


def ess(draws: np.ndarray) -> np.ndarray:
    """Of the mean, by the initial monotone sequence of Geyer (1992)."""
    halves = _halves(draws)
    size, lags = halves[0].size, 2 * max((halves.shape[2] - 1) // 2, 1)
    correlations = _autocorrelations(halves)[:, :lags]
    even, pairs = correlations[:, ::2], correlations[:, ::2] + correlations[:, 1::2]
    summed = np.logical_and.accumulate(pairs[:, :-1] > 0, axis=1)
    time = 2 * (np.minimum.accumulate(pairs[:, :-1], axis=1) * summed).sum(axis=1) - 1
    # The next lag steadies the estimate for antithetic chains.
    after = np.arange(len(draws)), summed.sum(axis=1)
    time += np.where(pairs[after] < 0, even[after].clip(0), even[after])
    is_constant = np.ptp(halves, axis=(1, 2)) < np.finfo(float).resolution
    return np.where(is_constant, size, size / np.maximum(time, 1 / np.log10(size)))


def _quantile_ess(draws: np.ndarray, share: float) -> np.ndarray:
    return ess(draws <= np.quantile(draws, share, axis=(1, 2), keepdims=True))


def tail_ess(draws: np.ndarray) -> np.ndarray:
    return np.minimum(_quantile_ess(draws, 0.05), _quantile_ess(draws, 0.95))


def mean_mcse(draws: np.ndarray) -> np.ndarray:
    return draws.std(axis=(1, 2), ddof=1) / np.sqrt(ess(draws))


def median_mcse(draws: np.ndarray) -> np.ndarray:
    """Half the distance between the draws whose ranks are a standard error to either side of it."""
    ordered, shape = np.sort(draws.reshape(len(draws), -1)), _quantile_ess(draws, 0.5) / 2 + 1
    low, high = (betaincinv(shape, shape, ndtr(side)) * ordered.shape[1] - 1 for side in (-1, 1))
    places = np.column_stack([np.floor(low), np.ceil(high)]).clip(0).astype(int)
    return np.diff(np.take_along_axis(ordered, places, axis=1))[:, 0] / 2

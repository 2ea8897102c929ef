"""Rank-normalised R-hat, effective sample sizes and Monte Carlo errors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dpmed.checks import split_chains
from dpmed.estimands.natural import contrast_draws, mean_draws
from dpmed.estimands.paths import beside
from dpmed.numbers import fixed, telling_decimals

HIGHEST_RHAT = 1.01
LOWEST_ESS = 1000

Scores = Callable[[np.ndarray], np.ndarray]


def _halves_for_a_lone_chain(draws: np.ndarray) -> np.ndarray:
    """R-hat compares chains, so a lone chain's halves stand in for two."""
    half = draws.shape[2] // 2
    return draws if draws.shape[1] > 1 else draws[:, 0, : 2 * half].reshape(len(draws), 2, half)


def within_sets(draws: np.ndarray, sets: int, of: str = "mean") -> np.ndarray:
    """[quantity, chain, draw] with the imputed sets' differences taken out, and each set's draws side by side.

    Chains that disagree within a set then show as autocorrelation. Centring hides a part of that, which is put back.
    """
    if sets == 1:
        return draws
    by_set = draws.reshape(*draws.shape[:2], -1, sets).swapaxes(2, 3)
    if draws.shape[1] == 1 and (half := by_set.shape[3] // 2):
        by_set = np.concatenate([by_set[..., :half], by_set[..., half : 2 * half]], axis=1)
    with np.errstate(invalid="ignore"):
        centre, chains = getattr(np, of), by_set.shape[1]
        centres = centre(by_set, axis=3, keepdims=True)
        apart = (centres - centre(by_set, axis=(1, 3), keepdims=True)) * np.sqrt(chains / max(chains - 1, 1))
        return (by_set - centres + apart).reshape(len(draws), chains, -1)


def _diagnose(
    statistic: Callable[[np.ndarray], np.ndarray], draws: np.ndarray, if_constant: float, scored: Scores | None = None
) -> np.ndarray:
    """A statistic for each quantity of [quantity, chain, draw], or for their `scored` form."""
    draws = _halves_for_a_lone_chain(draws)
    finite = np.isfinite(draws).all(axis=(1, 2)) & (draws.shape[2] >= 4)
    result = np.where(finite, if_constant, np.nan)
    if (usable := finite & (draws.min(axis=(1, 2)) < draws.max(axis=(1, 2)))).any():
        with np.errstate(divide="ignore", invalid="ignore"):
            result[usable] = statistic(scored(draws[usable]) if scored else draws[usable])
    return result


def _without_middle(draws: np.ndarray) -> np.ndarray:
    """Chains are split in two, which leaves out the middle of an odd number of draws."""
    return np.delete(draws, draws.shape[2] // 2, axis=2) if draws.shape[2] % 2 else draws


def _scores_in_rows(pooled: np.ndarray) -> np.ndarray:
    """Rank normalisation, for all quantities at once. One at a time, it is most of a small analysis."""
    order, count = pooled.argsort(axis=1), pooled.shape[1]
    ordered, scores = np.take_along_axis(pooled, order, axis=1), np.empty_like(pooled)
    if (ordered[:, 1:] > ordered[:, :-1]).all():
        ranks = np.arange(1.0, count + 1)
    else:
        ranks = np.array([(own.searchsorted(own) + own.searchsorted(own, "right") + 1) / 2 for own in ordered])
    np.put_along_axis(scores, order, ndtri((ranks - 3 / 8) / (count + 1 / 4)), axis=1)
    return scores


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    draws = _without_middle(draws)
    return _scores_in_rows(draws.reshape(len(draws), -1)).reshape(draws.shape)


def _folded_scores(draws: np.ndarray) -> np.ndarray:
    """The two middle draws are equally far from the median, and taking one of them keeps that from being a tie."""
    draws = _without_middle(draws)
    return _normal_scores(abs(draws - np.quantile(draws, 0.5, axis=(1, 2), keepdims=True, method="lower")))


def _alike_in_sets(draws: np.ndarray, sets: int) -> np.ndarray:
    """Normal scores within each set of `within_sets`, lest one that is wider or skewed pass for autocorrelation."""
    if sets == 1:
        return draws
    by_set = draws.reshape(*draws.shape[:2], sets, -1).swapaxes(1, 2)
    scores = _scores_in_rows(by_set.reshape(len(draws) * sets, -1)).reshape(by_set.shape)
    return np.where(np.isfinite(draws), scores.swapaxes(1, 2).reshape(draws.shape), np.nan)


def rhat(draws: np.ndarray, sets: int = 1) -> np.ndarray:
    """Draws from `within_sets` go back into the order of time, so that a drift which all sets share still shows."""
    draws = _alike_in_sets(draws, sets).reshape(*draws.shape[:2], sets, -1).swapaxes(2, 3).reshape(draws.shape)
    return np.fmax(*(_diagnose(split_chains.rhat, draws, 1.0, each) for each in (_normal_scores, _folded_scores)))


def bulk_ess(draws: np.ndarray, sets: int = 1) -> np.ndarray:
    return _diagnose(split_chains.ess, _alike_in_sets(draws, sets), draws[0].size, _normal_scores)


def tail_ess(draws: np.ndarray, sets: int = 1) -> np.ndarray:
    return _diagnose(split_chains.tail_ess, _alike_in_sets(draws, sets), draws[0].size)


def mcse(draws: np.ndarray, of: str = "mean") -> np.ndarray:
    return _diagnose(split_chains.median_mcse if of == "median" else split_chains.mean_mcse, draws, 0.0)


def rhat_text(value: float) -> str:
    """A near miss is never rounded into a pass, here or in `ess_text`."""
    return fixed(value, telling_decimals([value], 3, HIGHEST_RHAT))


def ess_text(value: float) -> str:
    return fixed(np.floor(value), 0)


@dataclass(frozen=True, eq=False)
class Convergence:
    table: pd.DataFrame  # the five differences the four means and any paths, by rhat, ess, ess_tail and mcse

    @cached_property
    def worst_rhat(self) -> float:
        return float(self.table["rhat"].to_numpy().max())

    @cached_property
    def least_ess(self) -> float:
        return float(self.table[["ess", "ess_tail"]].to_numpy().min())

    @property
    def reached(self) -> bool:
        return self.worst_rhat <= HIGHEST_RHAT and self.least_ess >= LOWEST_ESS


def _watched(means: np.ndarray, paths: dict[str, np.ndarray] | None = None) -> dict[str, np.ndarray]:
    joint = contrast_draws(means) | mean_draws(means)
    return joint | beside(paths or {}, joint)


def clearly_short(means: np.ndarray, sets: int = 1) -> bool:
    """A tenth of the work of `assess`. The indirect effects mix slowest, so they are the usual reason to go on."""
    watched = _watched(means)
    return bulk_ess(within_sets(np.stack([watched["nie"], watched["nie_pure"]]), sets), sets).min() < LOWEST_ESS


def assess(means: np.ndarray, sets: int = 1, paths: dict[str, np.ndarray] | None = None) -> Convergence:
    """From r[chain, draw, z, z'], and each of several mediators' effects [chain, draw]."""
    watched = _watched(means, paths)
    draws = within_sets(np.stack(list(watched.values())), sets)
    columns = {"rhat": rhat(draws, sets), "ess": bulk_ess(draws, sets), "ess_tail": tail_ess(draws, sets)}
    columns["mcse"] = mcse(draws)
    return Convergence(pd.DataFrame(columns, index=list(watched)))

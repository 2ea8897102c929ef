"""How much of an effect's variance lies between imputed sets, and whether there are enough of them (Rubin, 1987)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from dpmed.checks.convergence import mcse, within_sets

# The pooled draws have Rubin's variance, and lack the tails of his t distribution.
MOST_SHORTFALL = 0.03
USUAL_SETS = (10, 20, 50, 100, 200)


def _degrees(fraction: np.ndarray, sets: int) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return (sets - 1) / np.square(fraction)


def _shortfall(fraction: np.ndarray, sets: int, level: float) -> np.ndarray:
    return 1 - ndtri((1 + level) / 2) / stdtrit(_degrees(fraction, sets).clip(max=1e9), (1 + level) / 2)


def missing_information(named_draws: Mapping[str, np.ndarray], chains: int, sets: int, level: float) -> pd.DataFrame:
    """From draws that have been `widened`, so that the variance of the sets' means is (1 + 1/m) B.

    `fraction` is that over the total variance, `df` is Rubin's degrees of freedom, `imputation_error` is the standard
    error that having only m sets gives the estimate, and `shortfall` is the share of the t interval's width that a
    normal one lacks.
    """
    draws = np.stack(list(named_draws.values()))
    # A set's mean is itself that of few draws, whose error is not missing information.
    noise = np.nan_to_num(mcse(within_sets(draws.reshape(len(draws), chains, -1), sets))) ** 2 * (sets + 1)
    between = (draws.reshape(len(draws), -1, sets).mean(axis=1).var(axis=1) - noise).clip(0)
    fraction = between / np.maximum(draws.var(axis=1), 1e-300)
    columns = {"fraction": fraction, "df": _degrees(fraction, sets), "imputation_error": np.sqrt(between / (sets + 1))}
    columns["shortfall"] = _shortfall(fraction, sets, level)
    return pd.DataFrame(columns, index=pd.Index(named_draws, name="effect"))


def sets_needed(fraction: float, sets: int, level: float) -> int:
    """A round number that is at least twice as many, since few sets tell the fraction poorly."""
    more = [each for each in USUAL_SETS if each >= 2 * sets] or [2 * sets]
    return next((each for each in more if _shortfall(np.array(fraction), each, level) < MOST_SHORTFALL / 2), more[-1])

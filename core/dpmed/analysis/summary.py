"""Turning draws into the rows of a table."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from dpmed.checks.convergence import bulk_ess, mcse, rhat, within_sets
from dpmed.estimands.estimand import Row

UNFIT, WITHHELD, NOT_INTERPRETABLE, EXTRAPOLATED = "unfit", "withheld", "not_interpretable", "extrapolated"
DIAGNOSTICS = ("ess", "rhat", "mcse")


def interval(draws: np.ndarray, level: float) -> np.ndarray:
    """The equal-tailed interval along the last axis, as [(lower, upper), ...]."""
    return np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=-1)


def side_of_row(row: Mapping[str, float] | pd.Series, reference: float = 0.0) -> int:
    """+1 or −1 when the row's interval lies on that side of no effect, and 0 when it holds it."""
    return int(row["lower"] > reference) - int(row["upper"] < reference)


def side_of_zero(draws: np.ndarray, level: float) -> int:
    lower, upper = interval(draws, level)
    return side_of_row({"lower": lower, "upper": upper})


def summarise(
    named_draws: Mapping[Row, np.ndarray],
    level: float,
    flags: Mapping[Row, str],
    chains: int | None = None,
    by_median: Collection[str] = (),
    without_moments: Collection[str] = (),
    references: Mapping[str, float] | None = None,
    diagnosed: pd.DataFrame | None = None,
    sets: int = 1,
    index_names: Sequence[str] = (),
    benefit: int = 0,
) -> pd.DataFrame:
    """A row for each quantity. Diagnostics are slow, and are left out unless `chains` is given.

    `estimate` is the mean, or the median for rows in `by_median`, and `mcse` is its Monte Carlo error.
    `probability_above` is the posterior probability of lying above the row's reference, 0 by default.
    With the sign of a `benefit`, `probability_of_benefit` is that of lying on that side of it.
    Rows that are in `diagnosed` take their diagnostics from it. With imputed `sets`, diagnostics are within them.
    """
    names, draws = list(named_draws), np.stack(list(named_draws.values()))
    median_rows, no_moments = (np.array([name in rows for name in names]) for rows in (by_median, without_moments))
    reference = np.array([(references or {}).get(name, 0.0) for name in names])
    with np.errstate(invalid="ignore"):
        lower, median, upper = np.quantile(draws, [(1 - level) / 2, 0.5, (1 + level) / 2], axis=1)
        mean = np.where(no_moments, np.nan, draws.mean(axis=1))
        sd = np.where(no_moments, np.nan, draws.std(axis=1, ddof=1))
    columns = {"mean": mean, "median": median, "sd": sd, "lower": lower, "upper": upper}
    if chains:
        by_chain, found = draws.reshape(len(names), chains, -1), np.empty((len(names), len(DIAGNOSTICS)))
        for at, name in enumerate(names):
            if diagnosed is not None and name in diagnosed.index:
                found[at] = [diagnosed.at[name, column] for column in DIAGNOSTICS]
            else:
                of = "median" if median_rows[at] else "mean"
                own = within_sets(by_chain[at : at + 1], sets, of)
                found[at] = np.ravel([bulk_ess(own, sets), rhat(own, sets), mcse(own, of)])
        columns |= dict(zip(DIAGNOSTICS, found.T, strict=True))
    columns["estimate"] = np.where(median_rows, median, mean)
    columns["probability_above"] = (draws > reference[:, np.newaxis]).mean(axis=1)
    if benefit:
        of_benefit = (benefit * (draws - reference[:, np.newaxis]) > 0).mean(axis=1)
        columns["probability_of_benefit"] = np.where(no_moments, np.nan, of_benefit)
    withheld = np.array([flags.get(name) == WITHHELD for name in names])
    shown = {column: np.where(withheld, np.nan, values) for column, values in columns.items()}
    flag = np.array([flags.get(name) for name in names], dtype=object)
    index = (
        pd.MultiIndex.from_tuples(names, names=index_names)
        if isinstance(names[0], tuple)
        else pd.Index(names, name="effect")
    )
    return pd.DataFrame(shown | {"flag": pd.Series(flag, index, dtype=object)}, index=index)

"""Bias, RMSE, coverage and width, each with its Monte Carlo error, alone and beside a peer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.validation.cases import STANDARD, Case

CASE = list(Case._fields)
RESAMPLES = 2000


def judged(fits: pd.DataFrame) -> pd.DataFrame:
    """With each replicate's error and width, and 100 if its interval holds the truth. A refusal is a miss."""
    held = 100.0 * fits.truth.between(fits.lower, fits.upper)
    return fits.assign(error=fits.estimate - fits.truth, width=fits.upper - fits.lower, held=held)


def measures(fits: pd.DataFrame) -> dict[str, float]:
    squares = fits.error**2
    return {
        "bias": fits.error.mean(),
        "bias_error": fits.error.sem(),
        "rmse": np.sqrt(squares.mean()),
        "rmse_error": squares.sem() / 2 / np.sqrt(squares.mean()),
        "coverage": fits.held.mean(),
        "coverage_error": fits.held.sem(),
        "width": fits.width.mean(),
        "width_error": fits.width.sem(),
    }


def scores(fits: pd.DataFrame) -> pd.DataFrame:
    """A row for each case and effect."""
    return pd.DataFrame(
        dict(zip([*CASE, "effect"], key, strict=True))
        | {"truth": own.truth.iloc[0], "replicates": len(own), "refused": own.estimate.isna().sum()}
        | measures(own)
        for key, own in fits.groupby([*CASE, "effect"], sort=False)
    )


def _pairs(fits: pd.DataFrame, peers: pd.DataFrame) -> Iterator[tuple[Case, pd.DataFrame, pd.DataFrame]]:
    """Ours and a peer's on the same trials: the NIE or, where that cannot be recovered, a person's own part of it."""
    for key, own in fits[(fits.role == STANDARD) & (fits.method != "ancova")].groupby(CASE, sort=False):
        case, own = Case(*key), own[own.effect == ("nie" if (own.effect == "nie").any() else "nie_individual")]
        for _, theirs in peers[(peers.design == case.design) & (peers.n == case.n)].groupby("method", sort=False):
            ours = own.set_index("replicate").loc[theirs.replicate]
            yield case, ours, judged(theirs.assign(truth=ours.truth.iloc[0]))


def _ratio_error(ours: pd.DataFrame, theirs: pd.DataFrame) -> float:
    """Of the log of the ratio of RMSEs, by resampling the trials."""
    resampled = np.random.default_rng(0).integers(len(ours), size=(RESAMPLES, len(ours)))
    own, other = (np.nanmean(each.error.to_numpy()[resampled] ** 2, axis=1) for each in (ours, theirs))
    return float(np.log(own / other).std() / 2)


def beside_peers(fits: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    """A row for each standard case and each of its peers."""
    table = pd.DataFrame(
        case._asdict()
        | {"peer": theirs.method.iloc[0], "truth": ours.truth.iloc[0], "replicates": len(ours)}
        | measures(ours)
        | {f"peer_{name}": value for name, value in measures(theirs).items()}
        | {"log_rmse_ratio_error": _ratio_error(ours, theirs)}
        for case, ours, theirs in _pairs(fits, peers)
    )
    return table.assign(rmse_ratio=table.rmse / table.peer_rmse, width_ratio=table.width / table.peer_width)

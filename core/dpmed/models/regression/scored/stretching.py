"""Joining a draw's two passes, without and with the shortened departure of `resampling`."""

import numpy as np
from scipy.special import expit, logit

from dpmed.models.curves import MEAN_CURVES
from dpmed.standardise.parts import IDENTITY, LOG, LOGIT, StandardisedCurves

NEAREST_LIMIT = 1e-7


def stretch(start: np.ndarray, end: np.ndarray, factors: np.ndarray, link: int) -> np.ndarray:
    """On a scale that keeps a mean in its range. A rate rises as a square, since exp would give its draws no mean."""
    if link == LOG:
        ratios = end / np.maximum(start, 1e-30)
        return start * np.where(ratios < 1, ratios.clip(max=1) ** factors, (1 + factors * (np.sqrt(ratios) - 1)) ** 2)
    if link == LOGIT:
        first, last = (logit(each.clip(NEAREST_LIMIT, 1 - NEAREST_LIMIT)) for each in (start, end))
        return expit(first + factors * (last - first))
    return start + factors * (end - start)


def stretched(passes: StandardisedCurves, stretches: np.ndarray, link: int) -> dict[str, np.ndarray]:
    found = {"shares": passes.shares[1::2], "score_variances": passes.score_variances[1::2]}
    for name, both in passes._asdict().items():
        if name not in found:
            factors = stretches.astype(both.dtype).reshape(-1, *[1] * (both.ndim - 1))
            found[name] = stretch(both[::2], both[1::2], factors, link if name in MEAN_CURVES else IDENTITY)
    return found

"""What the checks share in allowing for clusters and sampling weights."""

import numpy as np

from dpmed.data.clusters import intraclass_correlation, is_constant_within
from dpmed.data.trial import Trial


def correlation_within(trial: Trial, values: np.ndarray) -> float:
    """The intraclass correlation, or 0 where there is none to find."""
    if not trial.clusters:
        return 0.0
    return float(np.nan_to_num(intraclass_correlation(values, trial.clusters.codes, trial.arm)))


def design_effects(weights: np.ndarray, units: np.ndarray) -> tuple[float, float]:
    """A weighted mean's variance over a plain one's, were the people of a cluster independent, and were they alike."""
    shares = weights / weights.sum()
    return len(shares) * float(shares @ shares), len(shares) * float(np.square(np.bincount(units, shares)).sum())


def within_columns(trial: Trial, mediator: np.ndarray) -> list[np.ndarray]:
    """Where clusters hold both arms, their means, beside which other slopes are within clusters (Mundlak, 1978)."""
    if not trial.clusters or trial.clusters.nested:
        return []
    codes = trial.clusters.codes
    varying = (each for each in (trial.arm * 1.0, mediator) if not is_constant_within(each, codes))
    means = [(np.bincount(codes, each) / np.bincount(codes))[codes] for each in varying]
    return [each - each.mean() for each in means if np.ptp(each) > 1e-9]


def unit_influence(
    design: np.ndarray, scores: np.ndarray, curvatures: np.ndarray, inverse: np.ndarray, units: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's pull on the coefficients [unit, column], and 1 less the leverage of its mean [unit, 1].

    `design` is [person, column], and `inverse` is that of the information.
    """
    pulls, centres = (
        np.array([np.bincount(units, column * each) for column in design.T]) for each in (scores, curvatures)
    )
    leverage = np.einsum("cu,cu->u", inverse @ centres, centres) / np.maximum(np.bincount(units, curvatures), 1e-300)
    return (inverse @ pulls).T, np.maximum(1 - leverage, 1e-6)[:, np.newaxis]

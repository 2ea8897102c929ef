"""Each of several mediators' scores, given the others, with which a hidden cause of it is correlated.

In parallel they are given all the others, and in order the earlier ones. In a linear model each mediator's c then moves
its own effect alone.
"""

import numpy as np
import pandas as pd

from dpmed.data.trial import Mediator, Trial
from dpmed.models.posterior import Posterior

LEAST_EIGENVALUE, LEAST_VARIANCE = 1e-3, 0.01


def _level_scores(trial: Trial, mediator: Mediator) -> np.ndarray:
    """Levels have no order, so they are scored by how far the treatment favours each: the worst case."""
    shares = np.array([np.nanmean(mediator.components[:, trial.arm == arm], axis=1) for arm in (0, 1)])
    scores = (shares[1] - shares[0]) / shares.mean(axis=0)
    return scores / (np.sqrt(np.mean(shares @ scores**2 - (shares @ scores) ** 2)) or 1)


def _correlations(residuals: np.ndarray, arm: np.ndarray) -> np.ndarray:
    frame = pd.DataFrame(residuals.T)
    found = (frame - frame.groupby(arm).transform("mean")).corr().fillna(0).to_numpy()
    sizes, axes = np.linalg.eigh(np.where(np.eye(len(found)), 1, found))
    return axes * sizes.clip(LEAST_EIGENVALUE) @ axes.T


def partial_scores(trial: Trial, posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    """Their variances and their mean gaps between the arms, each [draw, z', mediator]."""
    arrays, (variances, gaps) = posterior.arrays, np.ones((2, len(posterior), 2, len(trial.mediators)))
    residuals = np.empty((len(trial.mediators), len(trial)))
    for place, each in enumerate(trial.mediators):
        own = trial.components_of(place)
        if each.unordered:
            scores = _level_scores(trial, each)
            gaps[..., place] = np.outer(arrays["links"][:, 0, own] @ scores, [1, -1])
            residuals[place] = scores @ each.components
        else:
            variances[..., place], gaps[..., place] = (
                arrays[name][..., own.start] for name in ("score_variances", "score_gaps")
            )
            residuals[place] = posterior.adjustments[place].residuals if posterior.adjustments else each.values
    correlations, spreads = _correlations(residuals, trial.arm), np.sqrt(variances.clip(LEAST_VARIANCE))
    if not trial.ordered:
        return variances, gaps * np.sqrt(np.linalg.inv(correlations).diagonal())
    return variances, spreads * np.einsum(
        "ab,dzb->dza", np.linalg.inv(np.linalg.cholesky(correlations)), gaps / spreads
    )

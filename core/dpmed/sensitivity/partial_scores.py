"""Each of several mediators' scores, given the others, with which a hidden cause of it is correlated.

In parallel they are given all the others, and in order the earlier ones. In a linear model each mediator's c then moves
its own effect alone.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dpmed.data.trial import Mediator, Trial
from dpmed.models.posterior import Posterior
from dpmed.models.regression.profiles import Profiles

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


class PartialScores(NamedTuple):
    variances: np.ndarray  # [draw, z', mediator]
    levels: np.ndarray  # [mediator, component]: the scores of an unordered one's levels, and otherwise 0
    loadings: np.ndarray  # [mediator, mediator]: each partial score in the marginal ones, all standardised

    @property
    def _spreads(self) -> np.ndarray:
        return np.sqrt(self.variances.clip(LEAST_VARIANCE))

    def gaps(self, trial: Trial, marginal: np.ndarray, links: np.ndarray) -> np.ndarray:
        """[draw, z', ..., mediator], from the components' gaps [draw, z', ..., component] and first links."""
        firsts = [trial.components_of(place).start for place in range(len(trial.mediators))]
        of_levels = np.stack([links @ self.levels.T, -links @ self.levels.T], axis=1)
        spreads = np.expand_dims(self._spreads, tuple(range(2, marginal.ndim - 1)))
        gaps = np.where([each.unordered for each in trial.mediators], of_levels, marginal[..., firsts])
        return spreads * ((gaps / spreads) @ self.loadings.T)

    def slopes(self, trial: Trial, factors: np.ndarray, profiles: Profiles) -> np.ndarray:
        """[draw, z, component]: that sum of the partial scores, as slopes in the profiles' `score_columns`."""
        own, units = profiles.components, np.zeros_like(self.levels)
        per_line = np.where(
            own["deviation"] < own["deviation_end"], profiles.deviation_weights[range(len(own)), own["line"]], 1
        )
        for place, each in enumerate(trial.mediators):
            part = trial.components_of(place)
            spreads = np.sqrt(profiles.score_covariance.diagonal()[part].clip(1e-6))
            units[place, part] = (
                self.levels[place, part] * np.nanstd(each.components, axis=1) / per_line[part]
                if each.unordered
                else 1 / spreads
            )
        return (factors * self._spreads) @ self.loadings @ units


def partial_scores(trial: Trial, posterior: Posterior) -> PartialScores:
    count, kept = len(trial.mediators), posterior.kept("score_variances", "Hidden confounding as a correlation")
    variances, levels, residuals = (
        np.ones((len(posterior), 2, count)),
        np.zeros((count, kept.shape[2])),
        np.empty((count, len(trial))),
    )
    for place, each in enumerate(trial.mediators):
        own = trial.components_of(place)
        if each.unordered:
            levels[place, own] = _level_scores(trial, each)
            residuals[place] = levels[place, own] @ each.components
        else:
            variances[..., place] = kept[..., own.start]
            residuals[place] = posterior.adjustments[place].residuals if posterior.adjustments else each.values
    correlations = _correlations(residuals, trial.arm)
    if trial.ordered:
        return PartialScores(variances, levels, np.linalg.inv(np.linalg.cholesky(correlations)))
    return PartialScores(variances, levels, np.diag(np.sqrt(np.linalg.inv(correlations).diagonal())))

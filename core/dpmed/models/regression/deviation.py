"""The mediator less what the covariates predict of it, from a first fit of the mediator alone.

With that deviation as a term of its own, a change from baseline costs the outcome's prior no more than a level does,
and a covariate that is shrunk does not hand its effect to the mediator (Hahn, Murray and Carvalho, 2020).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dpmed.models.regression.chain import RegressionChain
from dpmed.models.regression.layout import Layout

PILOT_WARMUP, PILOT_DRAWS, PILOT_THINNING = 24, 24, 2
LEAST_RESIDUAL_SD = 0.02  # in SDs of the mediator


class Pilot(NamedTuple):
    """Posterior means of one component's model."""

    slopes: np.ndarray  # [column], averaged over the arms
    by_arm: np.ndarray  # [arm, person]: the predictors
    sds: np.ndarray  # [arm]

    @property
    def fitted(self) -> np.ndarray:
        return self.by_arm.mean(axis=0)


class Deviation(NamedTuple):
    weights: np.ndarray  # [column]: it is that sum of them
    values: np.ndarray  # [person], in the trial's order and its own SDs; NaN where the mediator is missing
    explained: float  # R²


def _over_clusters(chain: RegressionChain, index: int, nested: bool) -> tuple[np.ndarray, np.ndarray]:
    """Its predictors and SDs. The intercepts of clusters that lie in one arm count as error."""
    state, model, terms = chain.state, chain.design.models[index], chain.design.random_terms
    predictors, variances = state.predictors[index], 1 / state.precisions[index, :, 0]
    for place in range(model["first_random_term"], model["end_random_term"] * nested):
        if not terms[place]["of_clusters"]:
            continue
        effects = state.random_effects[terms[place]["first_effect"] :][chain.people.levels[terms[place]["factor"]]]
        predictors, variances = predictors - effects, variances + state.random_scales[place] ** 2
    return predictors, np.sqrt(variances)


def fit_pilots(chain: RegressionChain, nested: bool, checkpoint: Callable[[], None]) -> list[Pilot]:
    """One for each component of the mediators."""
    totals = {index: [0.0, 0.0, 0.0] for index in chain.design.components["model"].tolist()}
    for done in range(0, PILOT_WARMUP + PILOT_DRAWS * PILOT_THINNING, PILOT_THINNING):
        checkpoint()
        chain.warm_up(PILOT_THINNING)
        for index, own in totals.items() if done >= PILOT_WARMUP else ():
            drawn = chain.state.slopes[index], *_over_clusters(chain, index, nested)
            own[:] = [total + each for total, each in zip(own, drawn, strict=True)]
    means = ([np.asarray(total, float) / PILOT_DRAWS for total in own] for own in totals.values())
    return [Pilot(slopes.mean(axis=0), fitted, sds) for slopes, fitted, sds in means]


def deviation_of(layout: Layout, component: int, pilot: Pilot) -> Deviation:
    mediator, columns = layout.mediators[component], layout.matrix.values[: len(pilot.slopes)]
    observed, line = mediator.distinct.observed, mediator.modelled_line
    arm, own, mean = layout.trial.arm[layout.order][observed], columns[line, observed], pilot.fitted[observed]
    own_within, mean_within = (each - (np.bincount(arm, each) / np.bincount(arm))[arm] for each in (own, mean))
    variance = np.var(mean_within) + np.average(pilot.sds**2, weights=np.bincount(arm))
    # The mediator's model may be on another scale than its line. Where they agree this is 1.
    ratio = min(np.std(own_within) / np.sqrt(variance), 1.0)
    within = own_within - ratio * mean_within
    spread = max(float(np.std(within)), LEAST_RESIDUAL_SD)
    slopes = pilot.slopes.copy()
    # Many effects are stood for by one column.
    for column in (
        column for factor in layout.matrix.factors for column in factor.columns.category_mean[component:][:1]
    ):
        rest = pilot.fitted - np.einsum("c,cp->p", slopes.astype(np.float32), columns)
        slopes[column] = (rest * columns[column]).mean()
    weights = -ratio * slopes / spread
    weights[0], weights[line] = 0, 1 / spread
    values = np.full(len(observed), np.nan)
    # With many covariates for its size a trial's residuals are too small, which would set the arms too far apart.
    model_sd = ratio * np.sqrt(variance - np.var(mean_within))
    between = own - ratio * (mean - pilot.slopes[0]) - within
    values[layout.order[observed]] = within / spread + between / max(spread, model_sd)
    return Deviation(weights, values, float(np.var(mean_within) / variance))

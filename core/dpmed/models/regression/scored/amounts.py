"""A numeric outcome's mean, in a trial with clusters or sampling weights."""

from typing import NamedTuple

import numpy as np

from dpmed.compiled import implements
from dpmed.data.trial import Trial
from dpmed.models.regression.imputation import outcome_log_likelihood
from dpmed.models.regression.scored.outcome import Predictor, ScoredOutcome, draw_baseline, fill_scores
from dpmed.numerics.linear import between
from dpmed.outcomes.family import Summary
from dpmed.standardise.parts import IDENTITY
from dpmed.standardise.totals import fill_curves

LEAST_VARIANCE, EQUAL_VARIANCE_PEOPLE = 1e-4, 10


class Amounts(NamedTuple):
    values: np.ndarray  # float32 [person], standardised
    precisions: np.ndarray  # float32 [arm]
    intercepts: np.ndarray  # float32 [arm]


class AmountOutcome(ScoredOutcome):
    mean_only, link = True, IDENTITY

    def __init__(self, trial: Trial) -> None:
        self.predictors, self._trial = [Predictor.LEVEL], trial
        self._centre, self._spread = np.nanmean(trial.outcome.values), np.nanstd(trial.outcome.values)
        self._values = np.nan_to_num((trial.outcome.values - self._centre) / self._spread).astype(np.float32)

    def summary(self, trial: Trial) -> Summary:
        return Summary(np.full((1, 2, 1), self._spread), float(self._centre))

    def arrays(self) -> Amounts:
        return Amounts(self._values, np.ones(2, np.float32), np.zeros(2, np.float32))

    def baseline(self, arrays: Amounts) -> np.ndarray:
        return arrays.intercepts

    def tune(self, arrays: Amounts, predictors: np.ndarray) -> None:
        people = np.flatnonzero(self._trial.outcome.seen)
        arm, sizes = self._trial.arm[people], np.bincount(self._trial.arm[people])
        residuals = arrays.values[people] - predictors[0, arm, people]
        squares = np.bincount(arm, (residuals - (np.bincount(arm, residuals) / sizes)[arm]) ** 2)
        variance = squares.sum() / len(people) + LEAST_VARIANCE
        arrays.precisions[:] = (sizes + EQUAL_VARIANCE_PEOPLE) / (squares + EQUAL_VARIANCE_PEOPLE * variance)
        self.error_sd = float(np.sqrt(variance))


@implements(fill_scores, Amounts)
def _fill_scores(
    outcome: Amounts,
    predictors: np.ndarray,
    weights: np.ndarray,
    which: int,
    arm: int,
    start: int,
    end: int,
    scores: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    """Centring them is all that profiling the intercept takes."""
    for person in between(start, end):
        curvatures[person] = outcome.precisions[arm]
        scores[person] = outcome.precisions[arm] * (outcome.values[person] - predictors[0, arm, person])


@implements(draw_baseline, Amounts)
def _draw_baseline(
    outcome: Amounts,
    rng: np.random.Generator,
    predictors: np.ndarray,
    weights: np.ndarray,
    arm: int,
    start: int,
    end: int,
    afresh: bool,
) -> None:
    total = weight = 0.0
    for person in between(start, end):
        total += weights[person] * (outcome.values[person] - predictors[0, arm, person])
        weight += weights[person]
    outcome.intercepts[arm] = total / weight


@implements(outcome_log_likelihood, Amounts)
def _log_likelihood(outcome: Amounts, predictors: np.ndarray, arm: int, person: int) -> float:
    """Missing values are weighed by the outcome's second model, which has a full likelihood."""
    return 0.0


@implements(fill_curves, Amounts)
def _fill_curves(outcome: Amounts, predictors: np.ndarray, arm: int, start: int, size: int, curves: np.ndarray) -> None:
    own = predictors[0, arm][start:]
    for place in between(0, size):
        curves[0, place] = outcome.intercepts[arm] + own[place]

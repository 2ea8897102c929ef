"""A count's rate, log-linear, by quasi-likelihood with a negative binomial's weights (Wedderburn, 1974)."""

from math import exp, log, log1p
from typing import NamedTuple

import numpy as np

from dpmed.compiled import implements, step
from dpmed.data.trial import Trial
from dpmed.models.regression.imputation import outcome_log_likelihood
from dpmed.models.regression.scored.outcome import Predictor, ScoredOutcome, draw_baseline, fill_scores
from dpmed.numerics.exponential import vector_exp
from dpmed.numerics.linear import ONE, between
from dpmed.outcomes.count import exposure_of
from dpmed.standardise.parts import LOG
from dpmed.standardise.totals import fill_curves

DISPERSIONS = np.geomspace(1e-6, 100, 49)
MOST_PEOPLE_TO_TUNE = 20_000
RATE_STEPS = 4


class Counts(NamedTuple):
    counts: np.ndarray  # float32 [person]
    exposures: np.ndarray  # float32 [person], with mean 1
    mean_exposure: float
    highest_rate: float  # that anyone has, at the mean exposure. No fitted one passes it, or exp would run away.
    dispersion: np.ndarray  # [1]: α, in the working variance μ + α μ²
    rates: np.ndarray  # [arm], at a predictor of 0


class CountOutcome(ScoredOutcome):
    mean_only, link = True, LOG

    def __init__(self, trial: Trial) -> None:
        self.predictors, self._arm, self._observed = [Predictor.LEVEL], trial.arm, np.flatnonzero(trial.outcome.seen)
        exposures = exposure_of(trial)
        mean = float(exposures[self._observed].mean())
        counts = np.nan_to_num(trial.outcome.values).astype(np.float32)
        highest = float((counts[self._observed] / exposures[self._observed]).max()) * mean
        self._arrays = Counts(counts, (exposures / mean).astype(np.float32), mean, highest, np.ones(1), np.ones(2))

    def arrays(self) -> Counts:
        return self._arrays._replace(dispersion=np.ones(1), rates=np.ones(2))

    def baseline(self, arrays: Counts) -> np.ndarray:
        return arrays.rates

    def tune(self, arrays: Counts, predictors: np.ndarray) -> None:
        """The α at which Pearson's χ² is the number of people."""
        people, arm = self._observed, self._arm[self._observed]
        counts, means = (
            arrays.counts[people],
            arrays.exposures[people] * np.exp(predictors[0, arm, people], dtype=float),
        )
        means *= (np.bincount(arm, counts) / np.bincount(arm, means))[arm]
        counts, means = (each[:: len(people) // MOST_PEOPLE_TO_TUNE + 1] for each in (counts, means))
        pearson = ((counts - means) ** 2 / (means + DISPERSIONS[:, np.newaxis] * means**2)).mean(axis=1)
        arrays.dispersion[0] = dispersion = np.interp(-1, -pearson, DISPERSIONS)
        self.error_sd = float(1 / np.sqrt(means / (1 + dispersion * means)).mean())


@step
def _rate(outcome: Counts, predictors: np.ndarray, weights: np.ndarray, arm: int, start: int, end: int) -> float:
    """A step from the arm's last rate towards that at which the fitted events are those observed."""
    highest, observed, expected = np.float32(outcome.highest_rate / outcome.rates[arm]), 0.0, 0.0
    for person in between(start, end):
        observed += weights[person] * outcome.counts[person]
        expected += weights[person] * outcome.exposures[person] * min(vector_exp(predictors[person]), highest)
    return observed / expected


@implements(fill_scores, Counts)
def _fill_scores(
    outcome: Counts,
    predictors: np.ndarray,
    weights: np.ndarray,
    which: int,
    arm: int,
    start: int,
    end: int,
    scores: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    own, dispersion = predictors[0, arm], np.float32(outcome.dispersion[0])
    rate = np.float32(_rate(outcome, own, weights, arm, start, end))
    for person in between(start, end):
        mean = rate * outcome.exposures[person] * vector_exp(own[person])
        weight = ONE / (ONE + dispersion * mean)
        scores[person], curvatures[person] = weight * (outcome.counts[person] - mean), weight * mean


@implements(draw_baseline, Counts)
def _draw_baseline(
    outcome: Counts,
    rng: np.random.Generator,
    predictors: np.ndarray,
    weights: np.ndarray,
    arm: int,
    start: int,
    end: int,
    afresh: bool,
) -> None:
    for _ in range(RATE_STEPS):
        last, outcome.rates[arm] = outcome.rates[arm], _rate(outcome, predictors[0, arm], weights, arm, start, end)
        if outcome.rates[arm] == last:
            break


@implements(outcome_log_likelihood, Counts)
def _log_likelihood(outcome: Counts, predictors: np.ndarray, arm: int, person: int) -> float:
    """A negative binomial's."""
    mean = outcome.rates[arm] * outcome.exposures[person] * exp(predictors[0, arm, person])
    count, dispersion = outcome.counts[person], outcome.dispersion[0]
    return count * log(mean) - (count + 1 / dispersion) * log1p(dispersion * mean)


@implements(fill_curves, Counts)
def _fill_curves(outcome: Counts, predictors: np.ndarray, arm: int, start: int, size: int, curves: np.ndarray) -> None:
    own, rate = predictors[0, arm][start:], np.float32(outcome.rates[arm] / outcome.mean_exposure)
    highest = np.float32(outcome.highest_rate / outcome.rates[arm])
    for place in between(0, size):
        curves[0, place] = rate * min(vector_exp(own[place]), highest)

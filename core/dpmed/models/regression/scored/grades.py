"""Ordered grades, by the cumulative logit model with a location and a scale (McCullagh, 1980).

logit P(grade ≥ k) = (UNIT · location − cut[arm, k]) · exp(log scale)
"""

from math import exp, log
from typing import NamedTuple

import numpy as np

from dpmed.compiled import implements, step
from dpmed.data.trial import Trial
from dpmed.models.regression.imputation import outcome_log_likelihood
from dpmed.models.regression.scored.outcome import Predictor, ScoredOutcome, draw_baseline, fill_scores
from dpmed.numerics.exponential import vector_exp, vector_expit
from dpmed.numerics.linear import ONE, ZERO, between
from dpmed.standardise.parts import BATCH
from dpmed.standardise.totals import fill_curves

UNIT = np.float32(1.7)  # log odds in a probit
LOG_SCALE, LOCATION = 0, -1  # among the predictors. Two grades have no scale.
PROFILED, DRAWN = range(2)
# In each arm: one person spread as both arms together are, and a part of one at each end, so that no chance is 0.
POOLED_PEOPLE, END_PEOPLE = 1.0, 0.4
LEAST_SHARE, BEYOND = 1e-6, 1e4
NEWTON_STEPS, LONGEST_STEP, CLOSE_ENOUGH = 30, 2.0, 0.02


class Grades(NamedTuple):
    grades: np.ndarray  # uint8 [person], among those that anyone has
    prior: np.ndarray  # [grade]: people
    drawn_prior: np.ndarray  # [arm, grade]
    cuts: np.ndarray  # float32 [(PROFILED, DRAWN), arm, grade + 1]: below each grade, and above the last
    shares: np.ndarray  # [grade], scratch
    scales: np.ndarray  # float32 [person], scratch


class GradeOutcome(ScoredOutcome):
    def __init__(self, trial: Trial) -> None:
        values = trial.outcome.values
        present, people = np.unique(values[trial.outcome.seen], return_counts=True)
        self.predictors, self.knots = [Predictor.TREND] * (len(present) > 2) + [Predictor.LEVEL], present[1:]
        self._grades = np.searchsorted(present, np.nan_to_num(values)).astype(np.uint8)
        self._prior = POOLED_PEOPLE * people / people.sum()
        self._prior[[0, -1]] += END_PEOPLE

    def arrays(self) -> Grades:
        count = len(self._prior)
        cuts = np.tile(np.array([-BEYOND, *np.linspace(-1, 1, count - 1), BEYOND], np.float32), (2, 2, 1))
        return Grades(
            self._grades,
            self._prior,
            np.tile(self._prior, (2, 1)),
            cuts,
            np.zeros(count),
            np.zeros(max(len(self._grades), BATCH), np.float32),
        )

    def baseline(self, arrays: Grades) -> np.ndarray:
        return arrays.cuts[DRAWN]


@step
def _solve_cuts(
    outcome: Grades, predictors: np.ndarray, weights: np.ndarray, kind: int, arm: int, start: int, end: int
) -> None:
    """Each so that the fitted share at or above it is the observed. `shares` comes with the prior's people."""
    locations, scales, shares, cuts = predictors[LOCATION, arm], outcome.scales, outcome.shares, outcome.cuts[kind, arm]
    weight = everyone = above = 0.0
    for person in between(start, end):
        scales[person] = vector_exp(predictors[LOG_SCALE, arm, person]) if len(predictors) > 1 else ONE
        weight += weights[person]
    for person in between(start, end):
        shares[outcome.grades[person]] += weights[person]
    for grade in range(len(shares)):
        everyone += shares[grade]
    for grade in range(len(shares) - 1, 0, -1):
        above += shares[grade]
        wanted = min(max(above / everyone, LEAST_SHARE), 1 - LEAST_SHARE)
        for _ in range(NEWTON_STEPS):
            cut, total, slope = cuts[grade], ZERO, ZERO
            for person in between(start, end):
                chance = vector_expit((UNIT * locations[person] - cut) * scales[person])
                total += weights[person] * chance
                slope += weights[person] * chance * (ONE - chance) * scales[person]
            # On the scale of log odds, where the fitted share is nearly a line in the cut.
            fitted = min(max(float(total / weight), LEAST_SHARE / 2), 1 - LEAST_SHARE / 2)
            move = (
                log(fitted * (1 - wanted) / (wanted * (1 - fitted))) * fitted * (1 - fitted) * weight / (slope + 1e-12)
            )
            cuts[grade] += min(max(move, -LONGEST_STEP), LONGEST_STEP)
            if abs(move) < CLOSE_ENOUGH:
                break


@implements(fill_scores, Grades)
def _fill_scores(
    outcome: Grades,
    predictors: np.ndarray,
    weights: np.ndarray,
    which: int,
    arm: int,
    start: int,
    end: int,
    scores: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    for grade in range(len(outcome.shares)):
        outcome.shares[grade] = outcome.prior[grade]
    _solve_cuts(outcome, predictors, weights, PROFILED, arm, start, end)
    cuts, locations = outcome.cuts[PROFILED, arm], predictors[LOCATION, arm]
    for person in between(start, end):
        scores[person], curvatures[person] = cuts[outcome.grades[person]], cuts[1:][outcome.grades[person]]
    for person in between(start, end):
        scale, location = outcome.scales[person], UNIT * locations[person]
        low, high = (location - scores[person]) * scale, (location - curvatures[person]) * scale
        reach, surpass = vector_expit(low), vector_expit(high)
        if which == len(predictors) - 1:
            scores[person] = UNIT * scale * (ONE - reach - surpass)
            curvatures[person] = UNIT * UNIT * scale * scale * (reach * (ONE - reach) + surpass * (ONE - surpass))
        else:
            # The chance is reach · (1 − surpass) · (1 − exp(−width)).
            width = min(max(low - high, np.float32(0.01)), np.float32(20))
            ends = min(low, np.float32(20)) * (ONE - reach) - max(high, np.float32(-20)) * surpass
            scores[person], curvatures[person] = ends + width / (vector_exp(width) - ONE), ONE


@implements(draw_baseline, Grades)
def _draw_baseline(
    outcome: Grades,
    rng: np.random.Generator,
    predictors: np.ndarray,
    weights: np.ndarray,
    arm: int,
    start: int,
    end: int,
    afresh: bool,
) -> None:
    for grade in range(len(outcome.shares)):
        if afresh:
            outcome.drawn_prior[arm, grade] = rng.standard_gamma(outcome.prior[grade])
        outcome.shares[grade] = outcome.drawn_prior[arm, grade]
    _solve_cuts(outcome, predictors, weights, DRAWN, arm, start, end)


@implements(outcome_log_likelihood, Grades)
def _log_likelihood(outcome: Grades, predictors: np.ndarray, arm: int, person: int) -> float:
    cuts, grade = outcome.cuts[DRAWN, arm], outcome.grades[person]
    location, scale = (
        UNIT * predictors[LOCATION, arm, person],
        exp(predictors[LOG_SCALE, arm, person] * (len(predictors) > 1)),
    )
    reach, surpass = (
        1 / (1 + exp((cuts[grade] - location) * scale)),
        1 / (1 + exp((cuts[grade + 1] - location) * scale)),
    )
    return log(max(reach - surpass, 1e-12))


@implements(fill_curves, Grades)
def _fill_curves(outcome: Grades, predictors: np.ndarray, arm: int, start: int, size: int, curves: np.ndarray) -> None:
    locations, log_scales, scales = (
        predictors[LOCATION, arm][start:],
        predictors[LOG_SCALE, arm][start:],
        outcome.scales,
    )
    for place in between(0, size):
        scales[place] = vector_exp(log_scales[place]) if len(predictors) > 1 else ONE
    for knot in range(len(curves)):
        cut, curve = outcome.cuts[DRAWN, arm, knot + 1], curves[knot]
        for place in between(0, size):
            curve[place] = vector_expit((UNIT * locations[place] - cut) * scales[place])

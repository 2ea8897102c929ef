"""One draw's mean outcome under each arm, with the mediator that each arm would give.

With g(x) the mean of μ(z, M, x) under the mediator's model for arm z′,

    r(z, z′) = mean over arm z′ of μ(z, M, X) + [mean over everyone of g(X) − mean over arm z′ of g(X)]

under the Bayesian bootstrap's weights (Rubin, 1981). This is the g-formula, augmented as in Tsiatis, Davidian, Zhang
and Lu (2008). Randomisation gives the bracket a mean of 0 whatever g is, so g may be rough: it costs only precision.
"""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import ONE, add_multiple, between, clear
from dpmed.standardise.confounded import fill_confounded
from dpmed.standardise.lattice import fill_lattice
from dpmed.standardise.slope import total_slope
from dpmed.standardise.sums import arm_weight, weighted_mean, weighted_total
from dpmed.standardise.tables import (
    MEAN_POINTS,
    Predictions,
    Sample,
    Standardised,
    Tables,
    Workspace,
)

SMALLEST_RISK = 1e-7


@step
def odds_of(risk: float) -> float:
    return (risk + SMALLEST_RISK) / (1 - risk + SMALLEST_RISK)


@step
def _augmented(tables: Tables, own: float, everyone: float, arm: float) -> float:
    """A risk is augmented on the scale of log odds, which keeps it a risk."""
    if tables.probit:
        odds = odds_of(own) * odds_of(everyone) / odds_of(arm)
        return odds / (1 + odds)
    return tables.outcome_centre + tables.outcome_spread * (own + everyone - arm)


@step
def fill_expected(
    tables: Tables, sample: Sample, predicted: Predictions, work: Workspace, under: int
) -> tuple[float, float]:
    """Fill `by_person` with each arm's predictor, averaged over the mediator that arm `under` would give.

    Returns the weighted totals of that mediator's raw line, in the control arm and in the active one.
    """
    expected, by_mean = tables.expected[under], work.by_mean
    for row in range(4):
        clear(by_mean[row])
    for feature in range(len(expected)):
        for row in range(4):
            factor = predicted.curve[row - 2, feature] if row >= 2 else 1.0 * (feature == row * tables.line)
            add_multiple(by_mean[row], factor, expected[feature], 0, MEAN_POINTS)
    origin, inverse, last = np.float32(tables.origin), np.float32(1 / tables.step), np.float32(MEAN_POINTS - 1.001)
    totals = (0.0, 0.0)
    for arm in range(2):
        total, histogram = 0.0, work.histograms[arm]
        clear(histogram)
        for person in between(sample.arm_edges[arm], sample.arm_edges[arm + 1]):
            position = min(max((predicted.mediator[under, person] - origin) * inverse, np.float32(0)), last)
            low = np.uint32(position)
            high, far = low + np.uint32(1), position - np.float32(low)
            near, weight = ONE - far, sample.weights[person]
            histogram[low] += weight * near
            histogram[high] += weight * far
            total += weight * (near * by_mean[0, low] + far * by_mean[0, high])
            line = near * by_mean[1, low] + far * by_mean[1, high]
            for given in range(2):
                curve = near * by_mean[2 + given, low] + far * by_mean[2 + given, high]
                work.by_person[given, person] = (
                    predicted.intercept[given, person] + predicted.slope[given, person] * line + curve
                )
        totals = (totals[1], total)
    return totals


@step
def _attenuation(sample: Sample, predictors: np.ndarray, expected: np.ndarray, arm: int) -> float:
    """Averaging a probit over a normal error shrinks its predictor by this much."""
    squares = 0.0
    for person in between(sample.arm_edges[arm], sample.arm_edges[arm + 1]):
        squares += (predictors[person] - expected[person]) * (predictors[person] - expected[person])
    return 1 / sqrt(1 + squares / (sample.arm_edges[arm + 1] - sample.arm_edges[arm]))


@step
def mean_mediator(
    tables: Tables, sample: Sample, weights: tuple[float, float], expected: tuple[float, float], under: int
) -> float:
    """Up to a constant. `expected` is as `fill_expected` gives it."""
    own = weighted_mean(sample, sample.raw_line, under) - expected[under] / weights[under]
    return tables.mediator_spread * (own + (expected[0] + expected[1]) / (weights[0] + weights[1]))


@step
def standardise(
    tables: Tables, sample: Sample, predicted: Predictions, work: Workspace, out: Standardised, draw: int
) -> None:
    weights = arm_weight(sample, 0), arm_weight(sample, 1)
    everyone, out.links[draw, 0] = weights[0] + weights[1], 0.0
    for under in range(2):
        weight, expected = weights[under], fill_expected(tables, sample, predicted, work, under)
        out.links[draw, 0] += (2 * under - 1) * mean_mediator(tables, sample, weights, expected, under)
        for given in range(2):
            own, fitted = predicted.outcome[given], work.by_person[given]
            factor = _attenuation(sample, own, fitted, under) if tables.probit else 1.0
            in_arm = weighted_total(tables, sample, fitted, factor, under)
            in_everyone = in_arm + weighted_total(tables, sample, fitted, factor, 1 - under)
            at_own = weighted_total(tables, sample, own, 1.0, under)
            out.means[draw, given, under] = _augmented(tables, at_own / weight, in_everyone / everyone, in_arm / weight)
        fill_lattice(tables, sample, predicted, work, under, weight / everyone, out, draw)
        if under:
            out.links[draw, 1] = total_slope(tables, sample, predicted, work) / weight
    fill_confounded(tables, sample, predicted, work, out, draw)

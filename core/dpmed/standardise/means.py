"""One draw's mean outcome under each arm, with the mediator that each arm would give.

With g(x) the mean of μ(z, M, x) under the mediator's model for arm z′,

    r(z, z′) = mean over arm z′ of μ(z, M, X) + [mean over everyone of g(X) − mean over arm z′ of g(X)]

under the Bayesian bootstrap's weights (Rubin, 1981). This is the g-formula, augmented as in Tsiatis, Davidian, Zhang
and Lu (2008). Randomisation gives the bracket a mean of 0 whatever g is, so g may be rough: it costs only precision.
"""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import HALF, ZERO, add_multiple, between, clear, dot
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
    """A sum in single precision can round past 1."""
    return (risk + SMALLEST_RISK) / (max(1 - risk, 0.0) + SMALLEST_RISK)


@step
def _augmented(tables: Tables, own: float, everyone: float, arm: float) -> float:
    """A risk is augmented on the scale of log odds, which keeps it a risk."""
    if tables.probit:
        odds = odds_of(own) * odds_of(everyone) / odds_of(arm)
        return odds / (1 + odds)
    return tables.outcome_centre + tables.outcome_spread * (own + everyone - arm)


@step
def locate_mediators(
    tables: Tables, sample: Sample, predicted: Predictions, work: Workspace, under: int
) -> tuple[float, float]:
    """Fill `positions`, `lines` and `histograms` for the mediator that arm `under` would give each person.

    Returns the weighted totals of that mediator's raw line, in the control arm and in the active one.
    """
    origin, inverse, last = np.float32(tables.origin), np.float32(1 / tables.step), np.float32(MEAN_POINTS - 1.001)
    for person in range(len(work.positions)):
        work.positions[person] = min(max((predicted.mediator[under, person] - origin) * inverse, ZERO), last)
    totals = work.offsets
    for feature in range(1 + (tables.line > 0)):
        own = tables.expected[under, feature]
        for person in range(len(work.positions)):
            low = np.uint32(work.positions[person])
            work.lines[person] = own[low] + (work.positions[person] - np.float32(low)) * (
                own[low + np.uint32(1)] - own[low]
            )
        for arm in range(0 if feature else 2):
            totals[arm] = dot(work.lines, sample.weights, sample.arm_edges[arm], sample.arm_edges[arm + 1])
    for arm in range(2 if tables.group_chances.shape[1] else 0):
        histogram = work.histograms[arm]
        clear(histogram)
        for person in between(sample.arm_edges[arm], sample.arm_edges[arm + 1]):
            histogram[np.uint32(work.positions[person] + HALF)] += sample.weights[person]
    return totals[0], totals[1]


@step
def fill_expected(tables: Tables, predicted: Predictions, work: Workspace, under: int, targets: np.ndarray) -> None:
    """targets[arm, person]: each arm's predictor, averaged over the mediator that was last located."""
    expected, by_mean, bends = tables.expected[under], work.by_mean, False
    for given in range(2):
        clear(by_mean[given])
        for feature in range(len(expected)):
            if feature != tables.line and predicted.curve[given, feature] != 0:
                add_multiple(by_mean[given], predicted.curve[given, feature], expected[feature], 0, MEAN_POINTS)
                bends = True
        common, target = np.float32(predicted.curve[given, tables.line]), targets[given]
        for person in range(len(work.lines)):
            target[person] = (
                predicted.intercept[given, person] + (predicted.slope[given, person] + common) * work.lines[person]
            )
    for person in range(len(work.lines) if bends else 0):
        nearest = np.uint32(work.positions[person] + HALF)
        targets[0, person] += by_mean[0, nearest]
        targets[1, person] += by_mean[1, nearest]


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
    """Up to a constant. `expected` is as `locate_mediators` gives it."""
    own = weighted_mean(sample, sample.raw_line, under) - expected[under] / weights[under]
    return tables.mediator_spread * (own + (expected[0] + expected[1]) / (weights[0] + weights[1]))


@step
def standardise(
    tables: Tables, sample: Sample, predicted: Predictions, work: Workspace, out: Standardised, draw: int
) -> None:
    weights = arm_weight(sample, 0), arm_weight(sample, 1)
    everyone, out.links[draw, 0] = weights[0] + weights[1], 0.0
    for under in range(2):
        weight, expected = weights[under], locate_mediators(tables, sample, predicted, work, under)
        fill_expected(tables, predicted, work, under, work.by_person)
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

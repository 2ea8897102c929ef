"""One draw's mean outcome under each arm, with the mediator that each arm would give.

With g(x) the mean of μ(z, M, x) under the mediator's model for arm z′,

    r(z, z′) = mean over arm z′ of μ(z, M, X) + [mean over everyone of g(X) − mean over arm z′ of g(X)]

under the Bayesian bootstrap's weights (Rubin, 1981). This is the g-formula, augmented as in Tsiatis, Davidian, Zhang
and Lu (2008). Randomisation gives the bracket a mean of 0 whatever g is, so g may be rough: it costs only precision.
"""

from math import sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import HALF, ZERO, add_multiple, between, clear, copy, dot, total
from dpmed.standardise.confounded import fill_confounded
from dpmed.standardise.lattice import fill_lattice
from dpmed.standardise.slope import total_slope
from dpmed.standardise.sums import arm_weight, weighted_mean, weighted_total
from dpmed.standardise.tables import (
    LINE,
    MEAN_POINTS,
    POSITION,
    RAW_LINE,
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
def locate_mediators(tables: Tables, predicted: Predictions, under: int, located: np.ndarray) -> None:
    """Fill `located` for the mediator that arm `under` would give each person."""
    origin, inverse, last = np.float32(tables.origin), np.float32(1 / tables.step), np.float32(MEAN_POINTS - 1.001)
    positions, means = located[POSITION], predicted.mediator[under]
    for person in range(len(positions)):
        positions[person] = min(max((means[person] - origin) * inverse, ZERO), last)
    for feature in range(1 + (tables.line > 0)):
        own, target = tables.expected[under, feature], located[RAW_LINE + feature]
        for person in range(len(positions)):
            low = np.uint32(positions[person])
            target[person] = own[low] + (positions[person] - np.float32(low)) * (own[low + np.uint32(1)] - own[low])
    copy(located[LINE], located[RAW_LINE], 0, 0 if tables.line else len(positions))


@step
def fill_expected(tables: Tables, predicted: Predictions, work: Workspace, under: int, located: np.ndarray) -> None:
    """`by_person[arm]`: each arm's predictor, averaged over that mediator."""
    expected, by_mean, targets, is_curved = tables.expected[under], work.by_mean, work.by_person, False
    positions, lines = located[POSITION], located[LINE]
    for given in range(2):
        clear(by_mean[given])
        for feature in range(len(expected)):
            if feature != tables.line and predicted.curve[given, feature] != 0:
                add_multiple(by_mean[given], predicted.curve[given, feature], expected[feature], 0, MEAN_POINTS)
                is_curved = True
        common, target = np.float32(predicted.curve[given, tables.line]), targets[given]
        for person in range(len(lines)):
            target[person] = (
                predicted.intercept[given, person] + (predicted.slope[given, person] + common) * lines[person]
            )
    for person in range(len(lines) if is_curved else 0):
        nearest = np.uint32(positions[person] + HALF)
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
def mean_mediator(tables: Tables, sample: Sample, located: np.ndarray, under: int) -> float:
    """Up to a constant."""
    own = weighted_mean(sample, sample.raw_line, under) - weighted_mean(sample, located[RAW_LINE], under)
    size = len(sample.weights)
    return tables.mediator_spread * (
        own + dot(located[RAW_LINE], sample.weights, 0, size) / total(sample.weights, 0, size)
    )


@step
def standardise(
    tables: Tables, sample: Sample, predicted: Predictions, work: Workspace, out: Standardised, draw: int
) -> None:
    weights = arm_weight(sample, 0), arm_weight(sample, 1)
    everyone, out.links[draw, 0] = weights[0] + weights[1], 0.0
    for under in range(2):
        weight = weights[under]
        locate_mediators(tables, predicted, under, work.located)
        fill_expected(tables, predicted, work, under, work.located)
        out.links[draw, 0] += (2 * under - 1) * mean_mediator(tables, sample, work.located, under)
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

"""The bootstrap of a trial with clusters or sampling weights.

Each cluster's weight departs from its own by an exponential deviate, widened for its leverage (Bell and McCaffrey,
2002) and by a t-like factor for the few clusters that there may be. A departure that wide could make a weight negative.
So it is shortened, the means are found with and without it, and their difference is stretched back by as much.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from dpmed.compiled import step
from dpmed.data.clusters import sizes_by_arm
from dpmed.data.trial import Trial
from dpmed.numerics.linear import between

WORKING_CORRELATION = 0.1  # within clusters, by which their leverages and the degrees of freedom are found
WIDEST_SPREAD = 8.0  # of the t-like factor, which hardly moves a 95% interval and steadies the mean
FEWEST_DEGREES, LEAST_WEIGHT, LEAST_UNFITTED = 2.0, 0.05, 1e-3


class Resampling(NamedTuple):
    """Arrays are float32 [person] unless they say otherwise. A trial without clusters or weights has no units."""

    units: np.ndarray  # uint32: the cluster, or else the person
    widths: np.ndarray  # [unit]
    degrees: float
    own: np.ndarray  # the sampling weight, with mean 1
    fitting: np.ndarray  # the same, adding up to the effective sample size
    standing_for: np.ndarray  # for how many of their cluster a person with an outcome stands
    departures: np.ndarray  # [unit], scratch
    weights: np.ndarray  # of the means in this pass
    baseline_weights: np.ndarray  # of the baselines in this pass


def _widths_and_degrees(trial: Trial, units: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    shares = weights / np.bincount(trial.arm, weights)[trial.arm]
    by_arm, nested = sizes_by_arm(units, trial.arm, shares), trial.clusters is None or trial.clusters.nested
    share, side = (
        (by_arm.max(axis=1), by_arm.argmax(axis=1)) if nested else (by_arm.mean(axis=1), 0 * units[: len(by_arm)])
    )
    variances = (1 - WORKING_CORRELATION) * np.bincount(units, shares**2) + WORKING_CORRELATION * share**2
    # What is left of a unit's variance in its residual, once the mean of its arm is taken out.
    unfitted = 1 - 2 * share + share**2 * np.bincount(side, variances)[side] / np.maximum(variances, 1e-300)
    count = np.count_nonzero(variances)
    degrees = variances.sum() ** 2 / (variances @ variances) * (count - 1 - nested) / count
    return np.maximum(unfitted, LEAST_UNFITTED) ** -0.5, max(float(degrees), FEWEST_DEGREES)


def resampling_of(trial: Trial) -> Resampling:
    """The trial's people are in the sampler's order."""
    own, observed = trial.sampling_weights, trial.outcome.seen
    units = trial.units
    cells = 2 * units + trial.arm
    with_outcomes = np.bincount(cells, own * observed)[cells]
    standing_for = np.divide(np.bincount(cells, own)[cells], with_outcomes, where=observed, out=np.zeros(len(trial)))
    widths, degrees = _widths_and_degrees(trial, units, own * standing_for) if trial.is_designed else (np.empty(0), 0.0)
    by_person = np.array([own, trial.fitting_weights, standing_for, own, own], np.float32)
    return Resampling(
        units.astype(np.uint32),
        widths.astype(np.float32),
        degrees,
        *by_person[:3],
        np.zeros_like(widths),
        *by_person[3:],
    )  # type: ignore[call-arg]


@step
def draw_design_weights(rng: np.random.Generator, resampling: Resampling, arm_edges: np.ndarray) -> float:
    """Returns the stretch. Each arm's total weight stays as it is."""
    departures, weights, own, lowest = resampling.departures, resampling.weights, resampling.own, 0.0
    spread = min(sqrt(resampling.degrees / (2 * rng.standard_gamma(resampling.degrees / 2))), WIDEST_SPREAD)
    for unit in range(len(departures)):
        departures[unit] = spread * resampling.widths[unit] * (rng.standard_exponential() - 1)
    for arm in range(2):
        total = weight = 0.0
        for person in between(arm_edges[arm], arm_edges[arm + 1]):
            weights[person] = departures[resampling.units[person]]
            total, weight = total + own[person] * weights[person], weight + own[person]
        for person in between(arm_edges[arm], arm_edges[arm + 1]):
            weights[person] -= total / weight
            lowest = min(lowest, weights[person])
    stretch = max(-lowest / (1 - LEAST_WEIGHT), 1.0)
    for person in range(len(weights)):
        weights[person] = own[person] * (1 + weights[person] / stretch)
    return stretch

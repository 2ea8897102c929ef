"""Posterior predictive checks: could the fitted model have produced these data?"""

from dataclasses import dataclass

import numpy as np

from dpmed.checks.clustering import correlation_within, design_effects
from dpmed.data.trial import Trial
from dpmed.models.curves import CURVES_BY_GROUP
from dpmed.models.driver import random_stream
from dpmed.models.posterior import Posterior
from dpmed.sensitivity.missing_shift import dropout_curve
from dpmed.standardise.tables import cell_groups

REPLICATES = 1000
BAND = (0.025, 0.975)
MOST_BINS = 8
PEOPLE_PER_BIN = 15
# A large trial can show a ripple from one value to the next, which every model here smooths away.
MOST_FINE_BINS = 64
PEOPLE_PER_FINE_BIN = 150
PREDICTIVE_STREAM = 100


@dataclass(frozen=True, eq=False)
class Predictive:
    """What was observed along the mediator, and the band that holds 95% of the model's replicate trials."""

    arm: int
    group: str  # the arm, and for a binary outcome's mediator check the outcome too
    people: int
    values: np.ndarray  # of the mediator
    observed: np.ndarray
    expected: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    gap: float  # the largest distance of observed from expected; in SDs for a numeric outcome
    p_value: float  # the share of replicates at least as discrepant as the data


def _predictive(
    arm: int,
    group: str,
    people: int,
    values: np.ndarray,
    observed: np.ndarray,
    expected: np.ndarray,
    replicated: np.ndarray,
    errors: np.ndarray | float = 1.0,
    unit: float = 1.0,
) -> Predictive:
    """The discrepancy is the largest distance from each draw's own expectation, in `errors`."""
    real, imagined = ((abs(data - expected) / errors).max(axis=1) for data in (observed, replicated))
    centre = expected.mean(axis=0)
    lower, upper = np.quantile(replicated, BAND, axis=0)
    gap, p_value = abs(observed - centre).max() / unit, np.mean(imagined >= real - 1e-9)
    return Predictive(arm, group, people, values, observed, centre, lower, upper, float(gap), float(p_value))


def mediator_checks(trial: Trial, posterior: Posterior, seed: int) -> list[Predictive]:
    """The mediator's distribution function in each arm and, for a binary outcome, each outcome group."""
    rng, posterior, checks = random_stream(seed, PREDICTIVE_STREAM, 0), posterior.thinned(REPLICATES), []
    for arm, arm_name in enumerate(trial.shown_arms):
        members, shares = (trial.arm == arm) & trial.mediator.seen, posterior.shares[:, arm].astype(float)
        groups = [(arm_name, members, shares)]
        if trial.outcome.levels and trial.family.two_valued:
            risks, stayed = posterior.outcome_curve(arm, arm).clip(0, 1), shares * (1 - dropout_curve(trial, arm))
            groups = [
                (
                    f"{arm_name}, {level}",
                    members & (trial.outcome.values == event),
                    stayed * (risks if event else 1 - risks),
                )
                for event, level in enumerate(trial.outcome.levels)
            ]
        for name, chosen, masses in groups:
            if people := int(chosen.sum()):
                chances = (masses + 1e-30) / (masses + 1e-30).sum(axis=1, keepdims=True)
                weights, alike = trial.sampling_weights[chosen], correlation_within(trial, trial.mediator.values)
                observed = np.bincount(trial.cell[chosen], weights, len(trial.lattice)).cumsum() / weights.sum()
                size = max(round(people / np.dot(design_effects(weights, trial.units[chosen]), (1 - alike, alike))), 1)
                replicated = rng.multinomial(size, chances).cumsum(axis=1) / size
                expected = chances.cumsum(axis=1)
                checks.append(_predictive(arm, name, people, trial.lattice.values, observed, expected, replicated))
    return checks


def mediator_bins(cells: np.ndarray) -> np.ndarray:
    """Each person's bin, numbered from 0: about equal groups along the mediator, with cells kept whole."""
    counts = np.bincount(cells)
    wanted = int(np.clip(len(cells) // PEOPLE_PER_BIN, 2, MOST_BINS))
    wanted = max(wanted, min(len(cells) // PEOPLE_PER_FINE_BIN, MOST_FINE_BINS))
    by_cell = np.floor((counts.cumsum() - counts / 2) / len(cells) * wanted)
    return np.unique(by_cell[cells], return_inverse=True)[1]


def fitted_outcomes(trial: Trial, posterior: Posterior, arm: int) -> np.ndarray:
    """[draw, cell]: the mean outcome of those people of an arm whose mediator could be measured."""
    if (knots := posterior.knots) is None:
        return posterior.outcome_curve(arm, arm)
    curves = trial.family.among_measured(trial, knots, posterior.arrays[CURVES_BY_GROUP][:, :, arm, arm], arm)
    weights, offset = trial.family.summary(trial, knots)
    by_group = offset + np.einsum("k,dkg->dg", weights[0, arm], curves)
    return by_group[:, cell_groups(len(trial.lattice))]


def _widenings(
    rng: np.random.Generator, trial: Trial, residuals: np.ndarray, bins: np.ndarray, draws: int
) -> np.ndarray:
    """[draw, bin]: how much clusters and weights widen the error of a bin's mean, in a trial of one arm.

    A bin may hold a single cluster, so the clusters' variance is that of the whole arm, and is itself drawn.
    """
    units, weights, alike = trial.units, trial.sampling_weights, correlation_within(trial, residuals)
    freedom = max(int((np.bincount(units) > 1).sum()) - 1, 2)
    between, found = alike * freedom / rng.chisquare(freedom, draws), []
    for own in (bins == each for each in range(bins.max() + 1)):
        apart, together = design_effects(weights[own], units[own])
        # Large weights may go with large residuals, as where people were sampled by their outcome.
        deviations = residuals[own] - np.average(residuals[own], weights=weights[own])
        seen = np.mean((weights[own] / weights[own].mean() * deviations) ** 2) / (residuals[own].var() or np.inf)
        found.append(max(apart, seen) + between * (together - apart))
    return np.sqrt(np.column_stack(found))


def outcome_checks(trial: Trial, posterior: Posterior, seed: int) -> list[Predictive]:
    """The mean outcome in bins along the mediator, in each arm."""
    rng, posterior, checks = random_stream(seed, PREDICTIVE_STREAM, 1), posterior.thinned(REPLICATES), []
    for arm, name in enumerate(trial.shown_arms):
        members = (trial.arm == arm) & trial.mediator.seen & trial.outcome.seen
        cells = trial.cell[members]
        bins = mediator_bins(cells)
        own = trial.take(members)
        outcome, curves = trial.family.values(own, bins), fitted_outcomes(trial, posterior, arm)
        shares = own.sampling_weights / np.bincount(bins, own.sampling_weights)[bins]
        weights = np.zeros((len(trial.lattice), bins.max() + 1))
        np.add.at(weights, (cells, bins), shares)
        observed, expected = np.bincount(bins, shares * outcome), curves @ weights
        unit, expected = trial.family.unit(trial), expected.clip(*trial.family.limits)
        replicated, errors = trial.family.replicate_means(rng, trial, outcome, bins, expected)
        if trial.is_designed:
            wider = _widenings(rng, own, outcome - curves.mean(axis=0)[cells], bins, len(expected))
            replicated = (expected + wider * (replicated - expected)).clip(*trial.family.limits)
            errors = errors * np.median(wider, axis=0)
        values = np.bincount(bins, shares * own.mediator.values)
        checks.append(_predictive(arm, name, len(cells), values, observed, expected, replicated, errors, unit))
    return checks

"""Whether each arm has people at the mediator values that the other arm gives, for people with the same covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import bdtrc

from dpmed.checks.clustering import correlation_within, design_effects
from dpmed.data.survey import widening
from dpmed.data.trial import Trial
from dpmed.estimands.natural import NATURAL

REACH_IN_SDS = 0.25
REACH_TIMES_PEOPLE = 6.0  # in an arm of under 24 people, neighbours are that much farther apart
COARSEST_STEP_IN_SDS = 0.75
MOST_OF_ARM_BETWEEN = 0.2
FEW_PEOPLE = 4
FLAG_ABOVE = 0.05
# In a small trial a few people at the ends are unmatched by chance, so the share must be above that beyond doubt.
CHANCE = 0.0002
WITHHOLD_ABOVE = 0.5


@dataclass(frozen=True, eq=False)
class Overlap:
    values: np.ndarray  # [person]: the mediator or, with covariates, its distance from what they predict
    given_covariates: bool
    reach: float  # in the mediator's units
    unmatched: tuple[float, ...]  # the share of each arm with no one of the other arm within reach
    flagged: tuple[bool, ...]
    by_dropout: tuple[bool, ...]  # whether it is flagged only since those who would match have no outcome

    @property
    def poor(self) -> bool:
        return any(self.flagged)

    @property
    def withheld(self) -> set[str]:
        """The rows that would be guesses. Unmatched control people undermine r(1,0), and active ones r(0,1)."""
        arms = [arm for arm in (0, 1) if self.unmatched[arm] > WITHHOLD_ABOVE]
        return {row for arm in arms for row in NATURAL.resting_on((1 - arm, arm))}


def worst_overlap(overlaps: Sequence[Overlap]) -> Overlap:
    by_arm: dict[str, Any] = {
        name: tuple(map(max, *(getattr(each, name) for each in overlaps)))
        for name in ("unmatched", "flagged", "by_dropout")
    }
    return replace(max(overlaps, key=lambda each: (each.poor, max(each.unmatched))), **by_arm)


def _unmatched_share(values: np.ndarray, weights: np.ndarray, others: np.ndarray, reach: float, few: float) -> float:
    """One outlier or a long tail can make the reach span the whole of an arm, so a match must be near in rank too."""
    order, padded = np.argsort(values), np.concatenate([[-np.inf], np.unique(others), [np.inf]])
    values = values[order]
    firsts = np.flatnonzero(np.diff(values, prepend=-np.inf))
    distinct, weights = values[firsts], np.add.reduceat(weights[order], firsts)
    above = padded[np.searchsorted(padded, distinct)]
    below = padded[np.searchsorted(padded, distinct, "right") - 1]
    most_between, matched = max(MOST_OF_ARM_BETWEEN * len(values), few), np.zeros(len(distinct), dtype=bool)
    for low, high in ((below, distinct), (distinct, above)):
        between = np.searchsorted(values, high) - np.searchsorted(values, low, "right")
        matched |= (high - low <= reach) & (between <= most_between)
    return float(np.average(~matched, weights=weights))


def _design_effects(trial: Trial, values: np.ndarray, people: np.ndarray) -> tuple[float, float]:
    """How many people count as one in filling the mediator's range, and in a share of the weighted population.

    Being out in a tail is about as correlated as the square is, so a cluster counts as one only if it has one value.
    """
    alike = correlation_within(trial, values) ** 2 if trial.clusters and trial.clusters.nested else 0.0
    units, weights = trial.units[people], trial.sampling_weights[people]
    plain, weighted = (design_effects(each, units) for each in (np.ones(len(units)), weights))
    return float(np.dot(plain, (1 - alike, alike))), float(np.dot(weighted, (1 - alike, alike)))


def _is_poor(share: float, people: int) -> bool:
    return share > WITHHOLD_ABOVE or bool(bdtrc(round(share * people) - 1, people, FLAG_ABOVE) < CHANCE)


def measure_overlap(trial: Trial, residuals: np.ndarray | None = None, residual_sd: float | None = None) -> Overlap:
    """Only people whose outcome was seen can serve as a match. `residuals` are the mediator's, in their own SDs."""
    if trial.mediator.unordered:  # only the same level is a match
        residuals, residual_sd = None, 0.0
    spread, observed = trial.mediator_sd if residual_sd is None else residual_sd, trial.mediator.seen
    values = trial.mediator.values if residuals is None else spread * residuals
    arms = [observed & (trial.arm == arm) for arm in (0, 1)]
    effects = [_design_effects(trial, values, own) if trial.is_designed else (1, 1) for own in arms]
    fewest = min(own.sum() / as_one for own, (as_one, _) in zip(arms, effects, strict=True))
    reach = spread * float(np.clip(REACH_TIMES_PEOPLE / fewest, REACH_IN_SDS, 1))
    if trial.clusters and trial.clusters.nested:  # a few clusters lie far apart, by an SD that is itself in doubt
        reach = max(reach, spread * REACH_TIMES_PEOPLE / max(fewest, 3) * widening(2 * max(fewest, 3) - 2))
    # On a fine scale of whole numbers, the next one is a match.
    if (step := np.diff(np.unique(values[observed])).min(initial=np.inf)) < COARSEST_STEP_IN_SDS * spread:
        reach = max(reach, float(step) * (1 + 1e-9))

    def of_arm(arm: int) -> tuple[float, bool, bool]:
        own, others, (as_one, in_share) = arms[arm], arms[1 - arm], effects[arm]
        among = partial(
            _unmatched_share, values[own], trial.sampling_weights[own], reach=reach, few=FEW_PEOPLE * as_one
        )
        share, people = among(values[others & trial.outcome.seen]), max(round(own.sum() / in_share), 1)
        poor = _is_poor(share, people)
        return share, poor, poor and not _is_poor(among(values[others]), people)

    found = [of_arm(arm) for arm in (0, 1)]
    unmatched, flagged, by_dropout = zip(*found, strict=True)
    return Overlap(values, residuals is not None, reach, unmatched, flagged, by_dropout)

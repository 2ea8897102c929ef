"""Outcomes that are missing not at random, as a pattern mixture that needs no refit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from dpmed.compiled import kernel
from dpmed.data.trial import Trial
from dpmed.sensitivity.tilt import ONE, tilted

LINKS = ("identity", "logit", "log")
IDENTITY, LOGIT = range(2)


def dropout_curve(trial: Trial, arm: int) -> np.ndarray:
    """P(the outcome is missing | arm, cell, the mediator was observed), smoothed along the mediator's percentiles."""
    members, cells = (trial.arm == arm) & trial.mediator.seen, len(trial.lattice)
    cell, missing = trial.cell[members], ~trial.outcome.seen[members]
    if not missing.any():
        return np.zeros(cells)
    edges = trial.lattice.percentile_edges
    middles = (edges[:-1] + edges[1:]) / 2
    nearness = np.exp(-0.5 * (np.subtract.outer(middles, middles) / (0.3 * len(cell) ** -0.2)) ** 2)
    # One pseudo-observation at the arm's average keeps the curve defined where the arm has no one.
    missing_nearby = nearness @ np.bincount(cell, missing, cells) + missing.mean()
    curve = missing_nearby / (nearness @ np.bincount(cell, minlength=cells) + 1)
    return np.minimum(curve * missing.mean() / curve[cell].mean(), 1)


class MissingChances(NamedTuple):
    """P(the outcome is missing | arm, cell) in each draw: the curve of its imputed set, times a multiplier."""

    curves: np.ndarray  # [set, cell]
    sets: np.ndarray  # [draw]
    multipliers: np.ndarray  # [draw], for the uncertainty of the share that is missing

    def take(self, block: slice) -> "MissingChances":
        return MissingChances(self.curves, self.sets[block], self.multipliers[block])


def missing_chances(trials: Sequence[Trial], arm: int, uniforms: np.ndarray) -> MissingChances:
    """`trials` are one trial, or its imputed sets."""
    curves, sets, multipliers = [], np.arange(len(uniforms)) % len(trials), np.ones(len(uniforms))
    for place, trial in enumerate(trials):
        observed, missing = trial.mediator.seen[trial.arm == arm], ~trial.outcome.seen[trial.arm == arm]
        curves.append(observed.mean() * dropout_curve(trial, arm) + (missing & ~observed).mean())
        if missing.any():
            own = sets == place
            multipliers[own] = betaincinv(missing.sum(), (~missing).sum(), uniforms[own]) / missing.mean()
    return MissingChances(np.array(curves), sets, multipliers)


@kernel
def _shift_arm(outcomes: np.ndarray, arm: int, chances: MissingChances, shift: float, link: int) -> None:
    factor = np.float32(np.exp(min(max(shift, -30.0), 30.0)))
    for draw in range(len(outcomes)):
        curve, multiplier = chances.curves[chances.sets[draw]], chances.multipliers[draw]
        for mediator_arm in range(outcomes.shape[2]):
            means = outcomes[draw, arm, mediator_arm]
            for cell in range(len(means)):
                moved = tilted(means[cell], factor, True) if link == LOGIT else factor * means[cell]
                move = np.float32(shift) if link == IDENTITY else moved - means[cell]
                means[cell] += min(np.float32(curve[cell] * multiplier), ONE) * move


def shift_missing(
    outcomes: np.ndarray, chances: list[MissingChances], shifts: tuple[float, float], link: str
) -> np.ndarray:
    """q, with its missing part moved from its value under missing at random."""
    outcomes = outcomes.copy()
    for arm, shift in enumerate(shifts):
        if shift:
            _shift_arm(outcomes, arm, chances[arm], float(shift), LINKS.index(link))
    return outcomes

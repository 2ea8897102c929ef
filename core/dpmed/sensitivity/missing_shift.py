"""Outcomes that are missing not at random, as a pattern mixture that needs no refit."""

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


def missing_chances(trial: Trial, arm: int, uniforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """P(the outcome is missing | arm, cell), as a curve [cell] and a multiplier [draw] for its uncertainty."""
    observed, missing = trial.mediator.seen[trial.arm == arm], ~trial.outcome.seen[trial.arm == arm]
    curve = observed.mean() * dropout_curve(trial, arm) + (missing & ~observed).mean()
    if not missing.any():
        return curve, np.ones(len(uniforms))
    return curve, betaincinv(missing.sum(), (~missing).sum(), uniforms) / missing.mean()


@kernel
def _shift_arm(
    outcomes: np.ndarray, arm: int, curve: np.ndarray, multipliers: np.ndarray, shift: float, link: int
) -> None:
    factor = np.float32(np.exp(min(max(shift, -30.0), 30.0)))
    for draw in range(len(outcomes)):
        for mediator_arm in range(outcomes.shape[2]):
            means = outcomes[draw, arm, mediator_arm]
            for cell in range(len(means)):
                moved = tilted(means[cell], factor, True) if link == LOGIT else factor * means[cell]
                move = np.float32(shift) if link == IDENTITY else moved - means[cell]
                means[cell] += min(np.float32(curve[cell] * multipliers[draw]), ONE) * move


def shift_missing(
    outcomes: np.ndarray, chances: list[tuple[np.ndarray, np.ndarray]], shifts: tuple[float, float], link: str
) -> np.ndarray:
    """q, with its missing part moved from its value under missing at random."""
    outcomes = outcomes.copy()
    for arm, shift in enumerate(shifts):
        if shift:
            _shift_arm(outcomes, arm, *chances[arm], float(shift), LINKS.index(link))
    return outcomes

"""Hidden confounding (Assumption 2): moving the outcome of people whose mediator the treatment would move."""

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.numerics.linear import ONE


@step
def tilted(risk: np.float32, factor: np.float32, on_odds: bool) -> np.float32:
    raised = factor * risk
    return raised / (ONE - risk + raised) if on_odds else min(raised, ONE)


@kernel
def tilt_changes(outcomes: np.ndarray, masses: np.ndarray, chis: np.ndarray, on_odds: bool) -> np.ndarray:
    """[draw, z', (change, capped share)] for r(1 − z', z'), the mean in which the arm is not the mediator's own."""
    results = np.empty((len(chis), 2, 2), np.float32)
    for draw in range(len(chis)):
        chi, inverse = np.float32(chis[draw]), np.float32(1 / chis[draw])
        for arm in range(2):
            risks = outcomes[draw, 1 - arm, min(arm, outcomes.shape[2] - 1)]
            lower, higher = masses[draw, arm, 0], masses[draw, arm, 1]
            change, capped = np.float32(0), np.float32(0)
            for cell in range(len(risks)):
                risk = risks[cell]
                change += lower[cell] * (tilted(risk, inverse, on_odds) - risk)
                change += higher[cell] * (tilted(risk, chi, on_odds) - risk)
                capped += lower[cell] * np.float32(inverse * risk > ONE) + higher[cell] * np.float32(chi * risk > ONE)
            results[draw, arm, 0], results[draw, arm, 1] = change, 0 if on_odds else capped
    return results

"""Whether each arm has people at the mediator values that the other arm gives."""

from dataclasses import dataclass

import numpy as np

from dpmed.data.trial import Trial
from dpmed.effects.estimands import resting_on

REACH_IN_SDS = 0.25
FLAG_ABOVE = 0.05
WITHHOLD_ABOVE = 0.5


@dataclass(frozen=True)
class Overlap:
    reach: float  # in the mediator's units
    unmatched: tuple[float, float]  # the share of each arm with no one of the other arm within reach

    @property
    def poor(self) -> bool:
        return max(self.unmatched) > FLAG_ABOVE

    @property
    def withheld(self) -> set[str]:
        """The rows that would be guesses. Unmatched control people undermine r(1,0), and active ones r(0,1)."""
        return {row for arm in (0, 1) if self.unmatched[arm] > WITHHOLD_ABOVE for row in resting_on((1 - arm, arm))}


def _distance_to_nearest(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    padded = np.concatenate([[-np.inf], np.unique(others), [np.inf]])
    after = np.searchsorted(padded, values)
    return np.minimum(padded[after] - values, values - padded[after - 1])


def measure_overlap(trial: Trial) -> Overlap:
    """Only people whose outcome was seen can serve as a match."""
    mediator, reach = trial.mediator, REACH_IN_SDS * trial.mediator_sd

    def unmatched(arm: int) -> float:
        matches = mediator.values[(trial.arm != arm) & mediator.seen & trial.outcome.seen]
        return float(
            np.mean(_distance_to_nearest(mediator.values[(trial.arm == arm) & mediator.seen], matches) > reach)
        )

    return Overlap(reach, (unmatched(0), unmatched(1)))

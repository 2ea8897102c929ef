"""Whether each arm has people at the mediator values that the other arm gives."""

from dataclasses import dataclass

import numpy as np

from dpmed.data.trial import Trial
from dpmed.effects.estimands import resting_on

REACH_IN_SDS = 0.25
MOST_OF_ARM_BETWEEN = 0.2
FEW_PEOPLE = 4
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


def _unmatched_share(values: np.ndarray, others: np.ndarray, reach: float) -> float:
    """One outlier or a long tail can make the reach span the whole of an arm, so a match must be near in rank too."""
    values, padded = np.sort(values), np.concatenate([[-np.inf], np.unique(others), [np.inf]])
    above = padded[np.searchsorted(padded, values)]
    below = padded[np.searchsorted(padded, values, "right") - 1]
    most_between, matched = max(MOST_OF_ARM_BETWEEN * len(values), FEW_PEOPLE), np.zeros(len(values), dtype=bool)
    for low, high in ((below, values), (values, above)):
        between = np.searchsorted(values, high) - np.searchsorted(values, low, "right")
        matched |= (high - low <= reach) & (between <= most_between)
    return float(np.mean(~matched))


def measure_overlap(trial: Trial) -> Overlap:
    """Only people whose outcome was seen can serve as a match."""
    mediator, reach = trial.mediator, REACH_IN_SDS * trial.mediator_sd

    def unmatched(arm: int) -> float:
        matches = mediator.values[(trial.arm != arm) & mediator.seen & trial.outcome.seen]
        return _unmatched_share(mediator.values[(trial.arm == arm) & mediator.seen], matches, reach)

    return Overlap(reach, (unmatched(0), unmatched(1)))

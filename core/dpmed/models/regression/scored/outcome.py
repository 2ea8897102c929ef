"""What such an outcome must give the sampler.

Besides its class, it `implements` the two steps here, `outcome_log_likelihood` and `fill_curves`, for its own named
tuple of arrays. In each, `predictors` are float32 [predictor, arm, person].
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

import numpy as np

from dpmed.data.trial import Trial
from dpmed.outcomes.family import Summary
from dpmed.standardise.parts import LOGIT


class Predictor(Enum):
    LEVEL = auto()  # with every term of the outcome's model
    TREND = auto()  # how the lines' effects change along the times or grades
    EARLY = auto()  # with no mediator


class ScoredOutcome(ABC):
    predictors: list[Predictor]  # hidden confounding moves the last, which is a LEVEL
    knots: np.ndarray | None = None  # of its curve; None for a single rate
    link = LOGIT  # the scale on which its means may be moved
    mean_only = False  # as in `Likelihood`
    error_sd = 1.0  # in the units of its predictors

    @staticmethod
    def common_knots(trials: Sequence[Trial]) -> np.ndarray | None:
        """`Trial.knots` for imputed sets."""
        return None

    @abstractmethod
    def __init__(self, trial: Trial) -> None:
        """The trial's people are in the sampler's order."""

    @abstractmethod
    def arrays(self) -> Any:
        """Its named tuple, with fresh copies of whatever a chain changes."""

    @abstractmethod
    def baseline(self, arrays: Any) -> np.ndarray:
        """The contiguous array among those that `draw_baseline` leaves for `fill_curves`."""

    def summary(self, trial: Trial) -> Summary:
        """The family's usual mean, from its curve."""
        return trial.family.summary(trial, np.zeros(1) if self.knots is None else self.knots)

    def tune(self, arrays: Any, predictors: np.ndarray) -> None:  # noqa: B027
        """Learn from the pilot's last sweep, and change `arrays` to match."""


def fill_scores(
    outcome: Any,
    predictors: np.ndarray,
    weights: np.ndarray,
    which: int,
    arm: int,
    start: int,
    end: int,
    scores: Any,
    curvatures: Any,
) -> None:
    """The derivative of each person's log likelihood in one predictor, and about minus its second.

    The arm's baseline (its hazards, cut points or rate) is first solved for under the weights: profiled out.
    """
    raise NotImplementedError


def draw_baseline(
    outcome: Any,
    rng: np.random.Generator,
    predictors: np.ndarray,
    weights: np.ndarray,
    arm: int,
    start: int,
    end: int,
    afresh: bool,
) -> None:
    """Solve for the arm's baseline under the bootstrap's weights, so that its fitted total is its observed.

    Whatever else it draws is drawn only `afresh`, so that two passes differ in their weights alone.
    """
    raise NotImplementedError

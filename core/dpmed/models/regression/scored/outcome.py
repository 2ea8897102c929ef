"""What such an outcome must give the sampler.

Besides its class, it `implements` the two steps here, `outcome_log_likelihood` and `fill_curves`, for its own named
tuple of arrays. In each, `predictors` are float32 [predictor, arm, person].
"""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import Any

import numpy as np

from dpmed.data.trial import Trial


class Predictor(Enum):
    LEVEL = auto()  # with every term of the outcome's model
    TREND = auto()  # how the lines' effects change along the times or grades
    EARLY = auto()  # with no mediator


class ScoredOutcome(ABC):
    predictors: list[Predictor]  # hidden confounding moves the last, which is a LEVEL
    knots: np.ndarray | None = None  # of its curve; None for a single rate
    mean_only = False  # as in `Likelihood`
    error_sd = 1.0  # in the units of its predictors

    @abstractmethod
    def __init__(self, trial: Trial) -> None:
        """The trial's people are in the sampler's order."""

    @abstractmethod
    def arrays(self) -> Any:
        """Its named tuple, with fresh copies of whatever a chain changes."""

    def tune(self, arrays: Any, predictors: np.ndarray) -> None:  # noqa: B027
        """Learn from the pilot's last sweep, and change `arrays` to match."""


def fill_scores(
    outcome: Any, predictors: np.ndarray, which: int, arm: int, start: int, end: int, scores: Any, curvatures: Any
) -> None:
    """The derivative of each person's log likelihood in one predictor, and about minus its second.

    The arm's baseline (its hazards, cut points or rate) is first solved for, so that it is profiled out.
    """
    raise NotImplementedError


def draw_baseline(
    outcome: Any, rng: np.random.Generator, predictors: np.ndarray, weights: np.ndarray, arm: int, start: int, end: int
) -> None:
    """Solve for the arm's baseline under the Bayesian bootstrap's weights, so that its fitted total is its observed."""
    raise NotImplementedError

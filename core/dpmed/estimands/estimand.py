"""What every estimand must say of itself."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.posterior import Posterior
from dpmed.spec.sensitivity import Scale, is_additive

Regime = tuple[int, int]  # the arm that is given, and the arm whose mediator goes with it
Row = Any  # a name or, in a table whose index has several levels, a tuple


class Estimand(ABC):
    labels: Mapping[str, str]  # of its rows, in their order
    without_moments: Collection[str] = ()  # rows whose mean and SD do not exist
    index_names: tuple[str, ...] = ("effect",)  # where its rows are tuples
    is_effect_of_treatment = False  # whether its rows can be a benefit or a harm

    def in_words(self, row: str) -> str:
        """As it stands inside a sentence."""
        return self.labels[row].split(" (")[0].lower()

    def resting_on(self, regime: Regime) -> set[str]:
        """The rows that cannot be told without the mean under that regime."""
        return set()

    def stands_with(self, row: Row) -> Collection[str]:
        """The natural effects without any of which that row is withheld."""
        return (row,)

    def by_median(self, scale: Scale, rows: Collection[Row] = ()) -> Collection[Row]:
        """Those of the rows whose estimate is a median."""
        return ()

    def references(self, scale: Scale, rows: Collection[Row] = ()) -> Mapping[Row, float]:
        """Each row's value of no effect, where that is not 0."""
        return {}

    @abstractmethod
    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        """Each row in every draw. `means` are r[draw, z, z'] under the sensitivity settings in force."""


class Contrasts(Estimand):
    """One all of whose rows are effects on the outcome, on the scale in force."""

    def by_median(self, scale: Scale, rows: Collection[Row] = ()) -> Collection[Row]:
        return () if is_additive(scale) else rows

    def references(self, scale: Scale, rows: Collection[Row] = ()) -> Mapping[Row, float]:
        return {} if is_additive(scale) else dict.fromkeys(rows, 1.0)

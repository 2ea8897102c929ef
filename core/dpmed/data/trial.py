"""One comparison, coded as numbers: the control, one active arm, one mediator and the outcome."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dpmed.data.clusters import Clusters
from dpmed.data.lattice import Lattice

if TYPE_CHECKING:
    from dpmed.outcomes import Family


@dataclass(frozen=True, eq=False)
class Variable:
    """A column as floats, with NaN where it is missing. With `levels`, the values index them.

    The levels of the arm are (control, active), and those of a binary outcome (no event, event).
    """

    name: str
    label: str
    values: np.ndarray
    levels: tuple[str, ...] | None = None

    @cached_property
    def seen(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def take(self, people: np.ndarray | slice) -> "Variable":
        return replace(self, values=self.values[people])


@dataclass(frozen=True, eq=False)
class Trial:
    treatment: Variable
    mediator: Variable
    outcome: Variable
    family: "Family"
    covariates: tuple[Variable, ...]
    lattice: Lattice
    mediator_sd: float  # pooled within arms; a subgroup keeps its whole trial's, and so the same ε
    rows: np.ndarray  # each person's position in the table
    follow_up: Variable | None = None  # the time to a status, or a count's exposure
    clusters: Clusters | None = None
    weights: Variable | None = None  # sampling weights, all above 0
    knots: np.ndarray | None = None  # the times of its curve, where imputed sets must share them

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def arm(self) -> np.ndarray:
        """0 for control, 1 for active."""
        return self.treatment.values.astype(np.int64)

    @cached_property
    def cell(self) -> np.ndarray:
        """Each person's cell of the lattice, or −1 where the mediator is missing."""
        return self.lattice.cells_of(self.mediator.values)

    @cached_property
    def covariates_seen(self) -> np.ndarray:
        return np.all([np.ones(len(self), dtype=bool), *(covariate.seen for covariate in self.covariates)], axis=0)

    @property
    def complete(self) -> np.ndarray:
        """Who has no missing value."""
        return self.mediator.seen & self.outcome.seen & self.covariates_seen

    @property
    def needs_imputation(self) -> bool:
        """Whether a mediator or a covariate is missing that a model's fit depends on."""
        return not ((self.mediator.seen | self.family.left_early(self)) & self.covariates_seen).all()

    @property
    def is_designed(self) -> bool:
        """Whether it has clusters or sampling weights, so that its people are not a simple random sample."""
        return bool(self.clusters or self.weights)

    @cached_property
    def sampling_weights(self) -> np.ndarray:
        """With mean 1."""
        return self.weights.values / self.weights.values.mean() if self.weights else np.ones(len(self))

    @property
    def fitting_weights(self) -> np.ndarray:
        """The sampling weights, adding up to Kish's effective sample size."""
        return self.sampling_weights / np.mean(self.sampling_weights**2)

    @property
    def arm_names(self) -> tuple[str, ...]:
        return self.treatment.levels or ()

    @property
    def arm_sizes(self) -> tuple[int, int]:
        active = int(self.arm.sum())
        return len(self) - active, active

    @cached_property
    def outcome_sd(self) -> float:
        return pooled_sd(self.family.values(self), self.arm)

    def without_constant_covariates(self) -> "Trial":
        varying = (
            each for each in self.covariates if each.seen.any() and np.nanmin(each.values) < np.nanmax(each.values)
        )
        return replace(self, covariates=tuple(varying))

    def take(self, people: np.ndarray) -> "Trial":
        """Some of the people, on the same lattice."""
        return replace(
            self,
            treatment=self.treatment.take(people),
            mediator=self.mediator.take(people),
            outcome=self.outcome.take(people),
            covariates=tuple(covariate.take(people) for covariate in self.covariates),
            rows=self.rows[people],
            follow_up=self.follow_up and self.follow_up.take(people),
            clusters=self.clusters and self.clusters.take(people),
            weights=self.weights and self.weights.take(people),
        )


def effective_size(weights: np.ndarray) -> float:
    """Kish's: as many people of equal weight would give a mean as precisely."""
    shares = weights / weights.sum()
    return float(1 / (shares @ shares))


def pooled_sd(values: np.ndarray, arm: np.ndarray) -> float:
    """The within-arm standard deviation of the values that were seen."""
    groups = [values[(arm == z) & ~np.isnan(values)] for z in (0, 1)]
    squares = sum(((group - group.mean()) ** 2).sum() for group in groups if len(group))
    return float(np.sqrt(squares / max(sum(map(len, groups)) - 2, 1)))

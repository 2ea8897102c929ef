"""One comparison, coded as numbers: the control, one active arm, the mediators and the outcome."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from dpmed.data.clusters import Clusters
from dpmed.data.lattice import Lattice

if TYPE_CHECKING:
    from dpmed.outcomes import Family

YES, NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}


@dataclass(frozen=True, eq=False)
class Variable:
    """A column as floats, with NaN where it is missing. With `levels`, the values index them.

    The levels of the arm are (control, active), and those of a binary outcome (no event, event).
    """

    name: str
    label: str
    values: np.ndarray
    levels: tuple[str, ...] | None = None
    unordered: bool = False  # of a mediator or an auxiliary column with three or more levels
    unit: str = ""
    file_label: str = ""  # kept, once `label` may be the user's

    @property
    def title(self) -> str:
        """For an axis or a heading."""
        is_said = not self.unit or self.levels or f"({self.unit})" in self.label
        return self.label if is_said else f"{self.label} ({self.unit})"

    @cached_property
    def seen(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @cached_property
    def held_levels(self) -> np.ndarray:
        """If they are unordered, those that anyone has."""
        return np.unique(self.values[self.seen]).astype(int) if self.unordered else np.empty(0, int)

    @property
    def components(self) -> np.ndarray:
        """[component, person]: itself or, if it is unordered, an indicator of each level that anyone has."""
        if not self.unordered:
            return self.values[np.newaxis]
        return np.where(self.seen, self.values == self.held_levels[:, np.newaxis], np.nan)

    def take(self, people: np.ndarray | slice) -> Self:
        return replace(self, values=self.values[people])


@dataclass(frozen=True, eq=False, kw_only=True)
class Mediator(Variable):
    """A subgroup keeps its whole trial's lattice and SD, and so the same ε, and its whole clusters' means."""

    lattice: Lattice
    sd: float  # pooled within arms
    place: int = 0  # in the user's list
    # [person] or, if unordered, [level, person]: the cluster's, if people may affect one another through it
    cluster_means: np.ndarray | None = None

    def take(self, people: np.ndarray | slice) -> Self:
        means = None if self.cluster_means is None else self.cluster_means[..., people]
        return replace(self, values=self.values[people], cluster_means=means)


@dataclass(frozen=True, eq=False)
class Trial:
    treatment: Variable
    mediators: tuple[Mediator, ...]  # in their causal order or, if parallel, by name, so that no listing matters
    outcome: Variable
    family: "Family"
    covariates: tuple[Variable, ...]
    rows: np.ndarray  # each person's position in the table
    follow_up: Variable | None = None  # the time to a status, or a count's exposure
    clusters: Clusters | None = None
    weights: Variable | None = None  # sampling weights, all above 0
    knots: np.ndarray | None = None  # the times of its curve, where imputed sets must share them
    ordered: bool = False  # whether each mediator may affect the later ones
    auxiliary: tuple[Variable, ...] = ()
    moderator_name: str | None = None
    standard_unit: float = 1.0  # the outcome's SD within arms; a subgroup keeps its whole trial's
    arm_labels: tuple[str, ...] = ("", "")  # the user's, where given
    better: str | None = None
    has_other_actives: bool = False  # in other comparisons of its analysis

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def several(self) -> bool:
        """Whether mediators are analysed together. What is about just one must then go by `along`."""
        return len(self.mediators) > 1

    @property
    def mediator(self) -> Mediator:
        (only,) = self.mediators
        return only

    @property
    def listed_mediators(self) -> list[Mediator]:
        """In the user's order."""
        return sorted(self.mediators, key=lambda each: each.place)

    @property
    def has_one_scale(self) -> bool:
        """Whether it has one mediator, whose values are in order, as χ and Assumption 5 need."""
        return not (self.several or self.mediator.unordered)

    @property
    def lattice(self) -> Lattice:
        return self.mediator.lattice

    @property
    def mediator_sd(self) -> float:
        return self.mediator.sd

    @property
    def moderator(self) -> Variable | None:
        """It is one of the covariates."""
        return next((each for each in self.covariates if each.name == self.moderator_name), None)

    @property
    def has_spillover(self) -> bool:
        return any(each.cluster_means is not None for each in self.mediators)

    def components_of(self, place: int) -> slice:
        """Of that mediator, among those of them all."""
        counts = [len(each.held_levels) or 1 for each in self.mediators[: place + 1]]
        return slice(sum(counts[:-1]), sum(counts))

    def along(self, mediator: Mediator) -> "Trial":
        """With that mediator alone."""
        return replace(self, mediators=(mediator,))

    @cached_property
    def mediators_seen(self) -> np.ndarray:
        return np.all([each.seen for each in self.mediators], axis=0)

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
        return self.mediators_seen & self.outcome.seen & self.covariates_seen

    @property
    def needs_imputation(self) -> bool:
        """Whether anything but an outcome is missing that a model's fit depends on."""
        measured = np.all([self.mediators_seen, *(each.seen for each in self.auxiliary)], axis=0)
        return not ((measured | self.family.left_early(self)) & self.covariates_seen).all()

    @property
    def is_designed(self) -> bool:
        """Whether it has clusters or sampling weights, so that its people are not a simple random sample."""
        return bool(self.clusters or self.weights)

    @property
    def units(self) -> np.ndarray:
        """[person]: their cluster, or else their own place."""
        return self.clusters.codes if self.clusters else np.arange(len(self))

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
    def shown_arms(self) -> tuple[str, ...]:
        """`arm_names` are the data's own, by which tables are indexed. These are what people read."""
        return tuple(self.arm_labels[arm] or self._readable_arm(arm) for arm in (0, 1))

    def _readable_arm(self, arm: int) -> str:
        """A bare code means nothing in a sentence."""
        name = self.arm_names[arm]
        if name.casefold() not in YES | NO and any(character.isalpha() for character in name):
            return name
        if self.treatment.unit:
            return f"{name} {self.treatment.unit}"
        return "Control" if arm == 0 else f"Arm {name}" if self.has_other_actives else "Active"

    @property
    def benefit(self) -> int:
        """The sign of an effect that is a benefit, or 0 if that is not stated."""
        return self.family.directions.get(self.better or "", 0)

    @property
    def arm_sizes(self) -> tuple[int, int]:
        active = int(self.arm.sum())
        return len(self) - active, active

    @cached_property
    def outcome_sd(self) -> float:
        return pooled_sd(self.family.values(self), self.arm)

    def without_constant_covariates(self) -> "Trial":
        """Auxiliary columns go too, if they are constant or there is nothing for them to inform."""
        informs = self.family.has_censoring or not self.complete.all()
        return replace(self, covariates=_varying(self.covariates), auxiliary=_varying(self.auxiliary * informs))

    def take(self, people: np.ndarray) -> "Trial":
        """Some of the people, on the same lattice."""
        return replace(
            self,
            treatment=self.treatment.take(people),
            mediators=tuple(each.take(people) for each in self.mediators),
            auxiliary=tuple(each.take(people) for each in self.auxiliary),
            outcome=self.outcome.take(people),
            covariates=tuple(covariate.take(people) for covariate in self.covariates),
            rows=self.rows[people],
            follow_up=self.follow_up and self.follow_up.take(people),
            clusters=self.clusters and self.clusters.take(people),
            weights=self.weights and self.weights.take(people),
        )


def _varying(variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
    return tuple(each for each in variables if each.seen.any() and np.nanmin(each.values) < np.nanmax(each.values))


def effective_size(weights: np.ndarray) -> float:
    """Kish's: as many people of equal weight would give a mean as precisely."""
    shares = weights / weights.sum()
    return float(1 / (shares @ shares))


def pooled_sd(values: np.ndarray, arm: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The within-arm standard deviation of the values that were seen."""
    seen = ~np.isnan(values)
    values, arm = values[seen], arm[seen].astype(int)
    weights = np.ones(len(values)) if weights is None else weights[seen] * len(values) / weights[seen].sum()
    means = np.bincount(arm, weights * values, 2) / np.maximum(np.bincount(arm, weights, 2), 1e-300)
    return float(np.sqrt((weights * (values - means[arm]) ** 2).sum() / max(len(values) - 2, 1)))

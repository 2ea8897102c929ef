"""The one shape in which every model hands over its draws."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from dpmed.compiled import kernel
from dpmed.data.trial import Trial
from dpmed.errors import InputError
from dpmed.models.curves import CURVE_SLOPES, CURVES, CURVES_BY_GROUP, CURVES_CONFOUNDED, means_of_curves
from dpmed.outcomes.family import Summary
from dpmed.standardise.tables import cell_groups

RUN_AGAIN = "This result was made by dpmed 0.1, which kept no parameters, so it needs to be run again."


class Draws(NamedTuple):
    """Consecutive draws of one chain."""

    means: np.ndarray  # r[draw, z, z'], were there no hidden confounding
    shares: np.ndarray  # f, float32 [draw, z', cell]: P(the mediator under arm z' is in the cell)
    outcomes: np.ndarray  # q, float32 [draw, z, z', cell], finite; the z' axis has length 1 where q ignores it
    traces: Mapping[str, np.ndarray]  # the model's own quantities, each [draw], by a name fit to show
    arrays: Mapping[str, np.ndarray]  # its parameters, and whatever else it needs later, each [draw, ...]


class Adjustment(NamedTuple):
    """What a model of the mediator says of the covariates."""

    explained: float  # R², the share of the mediator's variance within arms
    residuals: np.ndarray  # [person]: the mediator less its fitted mean over both arms, in that difference's SDs


class Chain(Protocol):
    """A chain's draws depend on its stream alone, not on how many sweeps each call asks for."""

    def warm_up(self, sweeps: int) -> None: ...

    def sample(self, sweeps: int) -> Draws: ...


class Sampler(Protocol):
    """A model that has been set up for one trial."""

    knots: np.ndarray | None  # see `Posterior`

    def chain(self, rng: np.random.Generator) -> Chain: ...

    def completed(self, posterior: "Posterior") -> "Posterior":
        """With what can be found only from the draws of all the chains."""


@kernel
def arm_means(shares: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Σ f · q, as [draw, z, z']."""
    means = np.empty((len(shares), 2, 2))
    for draw in range(len(shares)):
        for arm in range(2):
            for mediator_arm in range(2):
                curve = outcomes[draw, arm, min(mediator_arm, outcomes.shape[2] - 1)]
                weighted, total = 0.0, 0.0
                for cell in range(len(curve)):
                    share = np.float64(shares[draw, mediator_arm, cell])
                    weighted, total = weighted + share * curve[cell], total + share
                means[draw, arm, mediator_arm] = weighted / total
    return means


@dataclass(frozen=True, eq=False)
class Posterior:
    """All chains' draws, one chain after another, with the fields of `Draws`.

    f and q are the view of the draws that χ and Assumption 5 need. With covariates Σ f · q only comes near the means.
    With several mediators their lattices follow one another, and q is only that of each arm's own mediators.
    """

    means: np.ndarray
    shares: np.ndarray
    outcomes: np.ndarray
    traces: Mapping[str, np.ndarray]
    chains: int
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    adjustments: tuple[Adjustment, ...] = ()  # for each mediator, if there are covariates
    knots: np.ndarray | None = None  # the times or grades at which `arrays` has curves
    sets: int = 1  # of imputed data, which each chain's draws take in turn, in whole rounds
    profiles: tuple[Mapping[str, np.ndarray], ...] = ()  # for each set, what a regression needs beside its parameters

    def __len__(self) -> int:
        return len(self.shares)

    @property
    def draws_per_chain(self) -> int:
        return len(self) // self.chains

    @property
    def adjustment(self) -> Adjustment | None:
        """The first mediator's."""
        return next(iter(self.adjustments), None)

    @property
    def lattice_is_whole(self) -> bool:
        """Whether f and q are the model itself, with no covariates behind q."""
        return self.outcomes.shape[2] == 1

    @property
    def has_parameters(self) -> bool:
        """False for the regression draws of a project in format 1."""
        return self.lattice_is_whole or bool(self.arrays)

    def kept(self, name: str, purpose: str) -> np.ndarray:
        if not self.has_parameters:
            raise InputError(f"{purpose} cannot be found. {RUN_AGAIN}")
        return self.arrays[name]

    def by_chain(self, draws: np.ndarray) -> np.ndarray:
        """[draw] as [chain, draw]."""
        return draws.reshape(self.chains, -1)

    def outcome_curve(self, arm: int, mediator_arm: int) -> np.ndarray:
        """q[z][z'] as [draw, cell]."""
        return self.by_cell(self.outcomes[:, arm, min(mediator_arm, self.outcomes.shape[2] - 1)])

    def by_cell(self, outcomes: np.ndarray) -> np.ndarray:
        """Some of `outcomes`, with a value for each cell."""
        groups, cells = outcomes.shape[-1], self.shares.shape[2]
        return outcomes if groups == cells else outcomes.take(cell_groups(cells, groups), axis=-1)

    def summarised(self, summary: Summary) -> "Posterior":
        """With another mean of its curves. To save memory q stays by group of cells, so read it through `by_cell`."""
        means, outcomes, arrays = means_of_curves(summary, self.arrays, self.arrays[CURVES_BY_GROUP].shape[-1])
        return replace(self, means=means, outcomes=outcomes, arrays=arrays)

    def along(self, trial: Trial, place: int) -> "Posterior":
        """With the lattice and the links of one of the trial's mediators. The means stay those of them all."""
        if not trial.several:
            return self
        first, own = sum(len(each.lattice) for each in trial.mediators[:place]), trial.components_of(place)
        cells = slice(first, first + len(trial.mediators[place].lattice))
        parts = {
            "links": own,
            CURVE_SLOPES: own,
            CURVES_BY_GROUP: cells,
            CURVES: slice(None),
            CURVES_CONFOUNDED: slice(None),
        }
        return replace(
            self,
            shares=self.shares[..., cells] / self.shares[..., cells].sum(axis=2, keepdims=True),
            outcomes=self.by_cell(self.outcomes)[..., cells],
            arrays={name: self.arrays[name][..., part] for name, part in parts.items() if name in self.arrays},
            adjustments=self.adjustments[place : place + 1],
        )

    def thinned(self, most: int) -> "Posterior":
        """At most about `most` draws, evenly spaced in each chain, and as many of each set."""
        every = -(-len(self) // most)
        return self.take(np.arange(len(self)).reshape(self.chains, -1, self.sets)[:, ::every].ravel())

    def of_set(self, place: int) -> "Posterior":
        return replace(self.take(slice(place, None, self.sets)), sets=1, profiles=self.profiles[place:][:1])

    def take(self, kept: np.ndarray | slice) -> "Posterior":
        traces, arrays = ({name: each[kept] for name, each in named.items()} for named in (self.traces, self.arrays))
        means, shares, outcomes = self.means[kept], self.shares[kept], self.outcomes[kept]
        return replace(self, means=means, shares=shares, outcomes=outcomes, traces=traces, arrays=arrays)

"""Trials with several mediators, an unordered one, auxiliary visits, a moderator or a fixed mediator."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, softmax

from benchmarks.designs.blind import People
from benchmarks.designs.clusters import Binary, Count, Grades, Kind, similar_sizes
from benchmarks.designs.parts import ROLES, Array, Rng, covariates, natural_effects

POPULATION = 400_000
CLUSTER_SHARE = 0.12  # of the variance of each error
MODES = "car", "bus", "bicycle", "walk"

Equation = Callable[[Array, Any, People], Array]  # of its standard normal error, its arm and all that comes before it
Recording = Callable[[Rng, pd.DataFrame], pd.DataFrame]


@dataclass
class Landmark(Kind):
    """A time to an event. The predictor is a pair: the log hazard before the mediators are measured, and after."""

    measured: float
    horizon: float

    @property
    def settings(self) -> dict[str, Any]:
        return {"time": "time", "event": 1, "mediator_time": self.measured, "horizon": self.horizon}

    def mean(self, predictor: Array) -> Array:
        early, late = np.exp(predictor)
        return -np.expm1(-early * self.measured - late * (self.horizon - self.measured))

    def drawn(self, rng: Rng, predictor: Array) -> dict[str, Array]:
        early, late = rng.exponential(1 / np.exp(predictor))
        time = np.where(early < self.measured, early, self.measured + late)
        end = np.minimum(rng.exponential(4 * self.horizon, len(time)), 1.3 * self.horizon)
        return {"y": (time < end).astype(int), "time": np.minimum(time, end)}


def _two_covariates(rng: Rng, n: int) -> dict[str, Array]:
    return dict(zip(ROLES["covariates"], covariates(rng, n), strict=True))


@dataclass
class Several:
    """Structural equations, in their causal order, and the outcome's `predictor(arm, people)`.

    Beside their columns, people have three standard normals that are never recorded: `shared` is for the mediators
    alone, and `error` and `clinic_effect` are for the outcome alone.
    """

    mediators: dict[str, Equation]
    predictor: Callable[[Any, People], Any]
    paths: str = "parallel"
    kind: Kind = field(default_factory=Kind)
    auxiliary: dict[str, Equation] = field(default_factory=dict)
    baseline: Callable[[Rng, int], dict[str, Array]] = _two_covariates
    recorded: Recording = lambda rng, trial: trial
    extra: dict[str, Any] = field(default_factory=dict)
    at: tuple[float, ...] = ()  # values of x1, which is then the moderator, and independent of the other covariates
    fixed: dict[str, float] = field(default_factory=dict)  # each mediator's value in the controlled direct effect
    clusters: int = 0
    treated: float = 0.5
    n: int = 600
    views: ClassVar = {"": {}}

    @property
    def settings(self) -> dict[str, Any]:
        names = list(self.baseline(np.random.default_rng(0), 1))
        roles = {"mediator": list(self.mediators), "paths": self.paths, "covariates": names}
        optional = {
            "auxiliary": list(self.auxiliary),
            "moderator": self.at and "x1",
            "cluster": self.clusters and "clinic",
        }
        return ROLES | roles | {role: each for role, each in optional.items() if each} | self.kind.settings | self.extra

    def _errors(self, rng: Rng, cluster: Array) -> dict[str, Array]:
        names = [*self.mediators, *self.auxiliary, "shared"]
        errors = rng.standard_normal((len(names), len(cluster)))
        if self.clusters:
            common = rng.standard_normal((len(names), cluster[-1] + 1))[:, cluster]
            errors = np.sqrt(1 - CLUSTER_SHARE) * errors + np.sqrt(CLUSTER_SHARE) * common
        return dict(zip(names, errors, strict=True))

    def _people(self, rng: Rng, columns: dict[str, Array], cluster: Array) -> People:
        error, clinic_effect = rng.standard_normal((2, len(cluster)))
        hidden = {"errors": self._errors(rng, cluster), "error": error, "clinic_effect": clinic_effect[cluster]}
        return People(columns | hidden, cluster=cluster)

    def _mediated(self, people: People, arms: list[Any]) -> People:
        """With each mediator under its own arm, following the earlier ones."""
        people = People(people, shared=people.errors["shared"])
        for (name, equation), arm in zip(self.mediators.items(), arms, strict=True):
            people[name] = equation(people.errors[name], arm, people)
        return people

    def _followed(self, people: People, z: Any) -> People:
        """With the auxiliary columns, which take the outcome's arm."""
        people = People(people)
        for name, equation in self.auxiliary.items():
            people[name] = equation(people.errors[name], z, people)
        return people

    def trial(self, rng: Rng, n: int) -> pd.DataFrame:
        units = self.clusters or n
        cluster = np.repeat(np.arange(units), similar_sizes(rng, n, units) if self.clusters else 1)
        z = (rng.permutation(units) < self.treated * units).astype(int)[cluster]
        columns = self.baseline(rng, n)
        people = self._followed(self._mediated(self._people(rng, columns, cluster), [z] * len(self.mediators)), z)
        later = {name: people[name] for name in self.mediators | self.auxiliary}
        trial = pd.DataFrame({"z": z} | later | self.kind.drawn(rng, self.predictor(z, people)) | columns)
        if self.clusters:
            trial["clinic"] = cluster
        if "time" in trial:
            trial.loc[trial.time < self.settings["mediator_time"], list(later)] = np.nan
        return self.recorded(rng, trial)

    def _mean(self, z: int, people: People) -> float:
        return self.kind.mean(self.predictor(z, self._followed(people, z))).mean()

    def _joint(self, people: People) -> dict[str, float]:
        control, active = (self._mediated(people, [arm] * len(self.mediators)) for arm in (0, 1))
        return natural_effects(self._mean(0, control), self._mean(1, control), self._mean(1, active))

    def _in_order(self, people: People) -> dict[str, float]:
        count = len(self.mediators)
        means = [self._mean(1, self._mediated(people, [int(j >= k) for j in range(count)])) for k in range(count + 1)]
        return {name: moved - held for name, (moved, held) in zip(self.mediators, pairwise(means), strict=True)}

    def _in_parallel(self, rng: Rng, people: People) -> dict[str, float]:
        arms = People(people), People(people)
        for name in self.mediators:  # fresh errors make each independent of the rest, given the covariates
            twins = People(people, errors=self._errors(rng, people.cluster))
            for arm in 0, 1:
                arms[arm][name] = self._mediated(twins, [arm] * len(self.mediators))[name]
        whole = self._mean(1, arms[1]) - self._mean(1, arms[0])

        def swapped(name: str, others: int) -> float:
            return self._mean(1, People(arms[others], **{name: arms[1 - others][name]}))

        return {name: (whole + swapped(name, 0) - swapped(name, 1)) / 2 for name in self.mediators}

    def truth(self, rng: Rng) -> dict[str, float]:
        cluster = np.arange(POPULATION) // (self.n // (self.clusters or self.n))
        people = self._people(rng, self.baseline(rng, POPULATION), cluster)
        found = self._joint(people)
        found |= self._in_order(people) if self.paths == "ordered" else self._in_parallel(rng, people)
        for value in self.at:
            there = self._joint(People(people, x1=np.full(POPULATION, value)))
            found |= {f"{effect} at {value}": size for effect, size in there.items()}
        if self.fixed:
            held = People(people, **self.fixed)
            found["cde"] = self._mean(1, held) - self._mean(0, held)
        return found


def category(e: Array, *log_odds: Array | float) -> Array:
    """A multinomial logit's draw, numbered from 0, from the log odds of each later level against the first."""
    chances = softmax(np.broadcast_arrays(0 * e, *log_odds), axis=0)
    return (ndtr(e) > chances.cumsum(axis=0)[:-1]).sum(axis=0)


def _normal(on_arm: float, shared: float = 0.0, sd: float = 0.85) -> Equation:
    """Errors of two such mediators correlate at `shared`."""
    return lambda e, z, p: on_arm * z + 0.4 * p.x1 + sd * (np.sqrt(shared) * p.shared + np.sqrt(1 - shared) * e)


def _visit(before: str, on_arm: float) -> Equation:
    return lambda e, z, p: on_arm * z + 0.6 * p[before] + 0.2 * p.x1 + 0.7 * e


def _mode(e: Array, z: Any, p: People) -> Array:
    return category(e, -0.3 + 0.3 * z + 0.5 * p.x2, -1.2 + 1.3 * z - 0.4 * p.x1, -0.9 + 0.2 * z + 0.4 * p.x1)


def _by_mode(z: Any, p: People) -> Array:
    return 0.15 * z + np.array([0, -0.4, 1.0, 0.3])[p.m1] + 0.4 * p.x1


def _modes_named(rng: Rng, trial: pd.DataFrame) -> pd.DataFrame:
    return trial.assign(m1=np.take(MODES, trial.m1))


def _modes_and_amounts_lost(rng: Rng, trial: pd.DataFrame) -> pd.DataFrame:
    trial, lost = _modes_named(rng, trial), rng.random((2, len(trial)))
    return trial.assign(m1=trial.m1.mask(lost[0] < 0.12), m2=trial.m2.mask(lost[1] < expit(-1.8 + 0.6 * trial.y)))


def _a_fifth_of_each_lost(rng: Rng, trial: pd.DataFrame) -> pd.DataFrame:
    """Nobody loses two, so only 40% are complete."""
    fifth = rng.permutation(len(trial)) % 5
    return trial.assign(**{name: trial[name].mask(fifth == k) for k, name in enumerate(("m1", "m2", "m3"))})


def _leaving_after_bad_visits(rng: Rng, trial: pd.DataFrame) -> pd.DataFrame:
    first = rng.random(len(trial)) < expit(-2.0 - 1.0 * trial.a1)
    second = first | (rng.random(len(trial)) < expit(-1.7 + 0.5 * trial.z - 1.3 * trial.a2))
    return trial.assign(a2=trial.a2.mask(first), y=trial.y.mask(second))


def _relapse(e: Array, z: Any, p: People) -> Array:
    return 1.0 * (e < -0.7 - 0.8 * p.m1)


def _leaving_after_relapse(rng: Rng, trial: pd.DataFrame) -> pd.DataFrame:
    return trial.assign(y=trial.y.mask(rng.random(len(trial)) < 0.1 + 0.4 * trial.a1 * trial.z))


def _two_lines(z: Any, p: People) -> Array:
    return 0.2 * z + 0.5 * p.m1 + 0.3 * p.m2 + 0.4 * p.x1


_PAIR = {"m1": _normal(0.7, shared=0.4), "m2": _normal(0.5, shared=0.4)}
_CHAIN = {"m1": _normal(0.7), "m2": _visit("m1", 0.3)}

GIVEN = {
    "parallel": Several(
        {
            "m1": lambda e, z, p: 0.6 * z + 0.5 * p.x1 + 0.6 * p.shared + 0.6 * e,
            "m2": lambda e, z, p: 0.8 * z + 0.3 * p.x2 + 0.7 * p.shared + 0.5 * e,
            "m3": lambda e, z, p: np.floor(11 * ndtr(-0.5 * z + 0.3 * p.x1 - 0.5 * p.shared + 0.8 * e)),
        },
        lambda z, p: 0.3 + 0.2 * z + 0.8 * p.m1 - 0.2 * p.m3 + 0.5 * p.x1,
        kind=Binary(),
    ),
    "ordered": Several(
        {
            "m1": lambda e, z, p: 0.7 * z + 0.5 * p.x1 + 0.8 * e,
            "m2": lambda e, z, p: np.exp(0.25 * z + 0.35 * p.m1 + 0.2 * p.x2 + 0.4 * e),
        },
        lambda z, p: 0.2 * z + (0.3 + 0.2 * z) * p.m1 + 1.2 * np.log(p.m2) + 0.4 * p.x1,
        "ordered",
    ),
    "side_effect": Several(
        {
            "m1": lambda e, z, p: 1.0 * (e < -1 + 0.9 * z + 0.3 * p.x1),
            "m2": lambda e, z, p: 0.8 * z - p.m1 + 0.4 * p.x1 + 0.8 * e,
        },
        lambda z, p: -0.2 + 0.3 * z - 1.2 * p.m1 + 0.8 * p.m2 + 0.4 * p.x1,
        "ordered",
        Binary(),
    ),
}
FURTHER = {
    "near_twins": Several(
        {"m1": _normal(0.6, shared=0.9), "m2": _normal(0.5, shared=0.9)}, lambda z, p: 0.2 * z + 0.5 * p.m1 + 0.4 * p.x1
    ),
    "cancelling": Several(_PAIR, lambda z, p: 0.2 * z + 0.5 * p.m1 - 0.7 * p.m2 + 0.4 * p.x1),
    "six_inert": Several(
        {f"m{k}": _normal(on_arm, shared=0.4) for k, on_arm in enumerate((0.7, 0.7, 0.5, 0.3, 0, 0, -0.5), 1)},
        lambda z, p: 0.2 * z + 0.5 * p.m1 + 0.4 * p.x1,
    ),
    "each_partly_lost": Several(
        _PAIR | {"m3": _normal(-0.4, shared=0.4)},
        lambda z, p: _two_lines(z, p) - 0.4 * p.m3,
        recorded=_a_fifth_of_each_lost,
    ),
    "interacting": Several(_PAIR, lambda z, p: _two_lines(z, p) + 0.35 * p.m1 * p.m2),
    "travel_mode": Several({"m1": _mode}, _by_mode, recorded=_modes_named, extra={"categorical": ["m1"]}),
    "mode_and_amount": Several(
        {"m1": _mode, "m2": lambda e, z, p: 0.4 * z + 0.6 * (p.m1 == 2) + 0.3 * p.x1 + 0.85 * e},
        lambda z, p: _by_mode(z, p) + 0.4 * p.m2,
        recorded=_modes_and_amounts_lost,
        extra={"categorical": ["m1"]},
    ),
    "three_visits": Several(  # x1 is the baseline visit
        {"m1": _visit("x1", 0.5), "m2": _visit("m1", 0.3), "m3": _visit("m2", 0.2)},
        lambda z, p: 0.1 * z + 0.1 * p.m1 + 0.2 * p.m2 + 0.5 * p.m3 - 0.2 * p.x1 + 0.3 * p.x2,
        "ordered",
    ),
    "auxiliary_visits": Several(
        {"m1": _normal(0.7)},
        lambda z, p: 0.1 * z + 0.2 * p.m1 + 0.2 * p.a1 + 0.9 * p.a2 + 0.2 * p.x1,
        auxiliary={"a1": _visit("m1", 0.1), "a2": _visit("a1", 0.1)},
        recorded=_leaving_after_bad_visits,
    ),
    "several_counts": Several(_PAIR, lambda z, p: 1.2 - 0.8 * _two_lines(z, p), kind=Count()),
    "several_grades": Several(_CHAIN, lambda z, p: 1.5 * _two_lines(z, p), "ordered", Grades()),
    "several_times": Several(
        _PAIR, lambda z, p: (-1.0 - 0.7 * z + 0.7 * p.x1, -1.0 - _two_lines(z, p) + p.x1), kind=Landmark(0.6, 3.0)
    ),
    "parallel_clusters": Several(
        _PAIR, lambda z, p: _two_lines(z, p) + 0.3 * p.peers(p.m1) + 0.35 * p.clinic_effect, clusters=30
    ),
    "ordered_clusters": Several(_CHAIN, lambda z, p: _two_lines(z, p) + 0.35 * p.clinic_effect, "ordered", clusters=30),
    "linear_moderator": Several(
        {"m1": lambda e, z, p: (0.6 + 0.3 * p.x1) * z + 0.4 * p.x1 + 0.85 * e},
        lambda z, p: (0.2 - 0.15 * p.x1) * z + (0.4 + 0.2 * p.x1) * p.m1 + 0.4 * p.x1 + 0.3 * p.x2,
        at=(-1.0, 0.0, 1.0),
    ),
    "curved_moderator": Several(
        {"m1": lambda e, z, p: 1.1 * expit(2.5 * p.x1) * z + 0.3 * p.x1 + 0.85 * e, "m2": _normal(0.4)},
        lambda z, p: -0.5 + 0.6 * np.exp(-(p.x1**2)) * z + 0.9 * p.m1 + 0.4 * p.m2 - 0.3 * p.x1,
        kind=Binary(),
        at=(-1.0, 0.0, 1.0),
        n=1000,
    ),
    "fixed_mediator": Several(
        {"m1": _normal(0.7)}, lambda z, p: 0.2 * z + (0.3 + 0.4 * z) * p.m1 + 0.4 * p.x1, fixed={"m1": 1.0}
    ),
    "fixed_pair": Several(
        _CHAIN, lambda z, p: _two_lines(z, p) + 0.4 * z * p.m2, "ordered", fixed={"m1": 0.0, "m2": 0.8}
    ),
    "later_relapse": Several(  # which the treatment moves only through m1
        {"m1": _normal(0.8), "m2": _relapse},
        lambda z, p: -0.3 + 0.2 * z + 1.8 * p.m2 + 0.3 * p.x1,
        "ordered",
        Count(),
    ),
    "auxiliary_relapse": Several(
        {"m1": _normal(0.8), "m2": _normal(0.4)},
        lambda z, p: -1.5 + 3 * p.a1 - 0.5 * p.m2 + 0.3 * p.x1,
        kind=Binary(),
        auxiliary={"a1": _relapse},
        recorded=_leaving_after_relapse,
    ),
    "binary_beside_amount": Several(
        {"m1": _normal(0.6), "m2": lambda e, z, p: 1.0 * (e < -1 + 0.7 * z + 1.2 * p.x1)},
        lambda z, p: -1.5 + 0.6 * p.m1 + 2.5 * p.m2 + 0.3 * p.x1,
        kind=Binary(),
        at=(-1.0, 0.0, 1.0),
    ),
    "small_several": Several(_PAIR, _two_lines, n=80),
}
DESIGNS = GIVEN | FURTHER

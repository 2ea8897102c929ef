"""Trials with clusters or sampling weights."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.designs.parts import ROLES, WORLDS, Array, Rng, covariates, natural_effects, normal_mediator


class Kind:
    """An outcome, by its mean and its columns at a predictor."""

    settings: ClassVar[dict[str, Any]] = {}

    def mean(self, predictor: Array) -> Array:
        return predictor

    def drawn(self, rng: Rng, predictor: Array) -> dict[str, Array]:
        return {"y": rng.normal(predictor)}


class Binary(Kind):
    def mean(self, predictor: Array) -> Array:
        return expit(predictor)

    def drawn(self, rng: Rng, predictor: Array) -> dict[str, Array]:
        return {"y": (rng.random(len(predictor)) < expit(predictor)).astype(int)}


class Count(Kind):
    settings: ClassVar = {"outcome_type": "count"}

    def mean(self, predictor: Array) -> Array:
        return np.exp(predictor)

    def drawn(self, rng: Rng, predictor: Array) -> dict[str, Array]:
        return {"y": rng.poisson(np.exp(predictor) * rng.gamma(2, 0.5, len(predictor)))}


class Grades(Kind):
    settings: ClassVar = {"outcome_type": "ordinal"}
    CUTS = np.array([-1.0, 0.2, 1.0, 2.2])

    def mean(self, predictor: Array) -> Array:
        return expit(np.subtract.outer(predictor, self.CUTS)).sum(axis=1)

    def drawn(self, rng: Rng, predictor: Array) -> dict[str, Array]:
        return {"y": np.digitize(rng.logistic(predictor), self.CUTS)}


class Time(Kind):
    settings: ClassVar = {"time": "time", "mediator_time": 0, "horizon": 1}

    def mean(self, predictor: Array) -> Array:
        return -np.expm1(-0.4 * np.exp(predictor))

    def drawn(self, rng: Rng, predictor: Array) -> dict[str, Array]:
        time, end = rng.exponential(2.5 * np.exp(-predictor)), rng.uniform(0.6, 2.5, len(predictor))
        return {"y": (time < end).astype(int), "time": np.minimum(time, end)}


def one_giant(rng: Rng, n: int, clusters: int) -> Array:
    """In each arm, one cluster of 200 to every ten of 10."""
    return np.where(np.arange(clusters) % 22 < 2, 200, 10)


def similar_sizes(rng: Rng, n: int, clusters: int) -> Array:
    return 2 + rng.multinomial(n - 2 * clusters, rng.dirichlet(np.full(clusters, 4.0)))


def unequal_sizes(rng: Rng, n: int, clusters: int) -> Array:
    return np.rint(np.exp(rng.uniform(np.log(2), np.log(200), clusters))).astype(int)


@dataclass
class Clustered:
    """`predictor(arm, own mediator, cluster's mean, covariates, cluster's effect)`; x[2] is the cluster's size."""

    clusters: int
    n: int
    predictor: Callable[..., Array]
    kind: Kind = field(default_factory=Kind)
    shared_cause: float = 0.0  # correlation of a cluster's effects on the mediator and on the outcome
    spread: float = 0.35  # their SD
    on_mediator: float = 0.7
    sizes: Callable[[Rng, int, int], Array] = similar_sizes
    arrangement: str = "randomised"  # or one_arm, sites or crossover
    cluster_mediator: bool = False
    recorded: Callable[[Rng, pd.DataFrame], pd.DataFrame] = lambda rng, trial: trial
    views: ClassVar = {"": {}}

    @property
    def settings(self) -> dict[str, Any]:
        return ROLES | {"cluster": "clinic"} | self.kind.settings

    def people(self, rng: Rng, n: int, clusters: int) -> tuple[Array, Array, Callable[..., Array]]:
        """Their clusters and covariates, and their (mediator, predictor) given the arm of each part."""
        crossover = self.arrangement == "crossover"
        sizes = np.full(clusters, 2) if crossover else self.sizes(rng, n, clusters)
        clinic = np.repeat(np.arange(clusters), sizes)
        x = np.vstack(
            [covariates(rng, clusters)[:, clinic] if crossover else covariates(rng, len(clinic)), sizes[clinic]]
        )
        first, apart, slope = rng.standard_normal((3, clusters))[:, clinic]
        second = self.shared_cause * first + np.sqrt(1 - self.shared_cause**2) * apart
        own = 0 if self.cluster_mediator else normal_mediator(rng, 0, x)
        moved = self.on_mediator + (0.2 * slope if self.arrangement == "sites" else 0)

        def mediator(arm: Array | int) -> Array:
            return own + moved * arm + self.spread * first * (arm if self.arrangement == "one_arm" else 1)

        def world(z: Array | int, arm: Array | int, others: Array | int) -> Array:
            around = (np.bincount(clinic, mediator(others)) / sizes)[clinic]
            effect = self.spread * second * (z if self.arrangement == "one_arm" else 1)
            return np.array([mediator(arm), self.predictor(z, mediator(arm), around, x, effect)])

        return clinic, x, world

    def trial(self, rng: Rng, n: int) -> pd.DataFrame:
        clinic, x, world = self.people(rng, n, self.clusters)
        z = {"crossover": np.arange(len(clinic)) % 2, "sites": rng.integers(2, size=len(clinic))}.get(
            self.arrangement, clinic % 2
        )
        m, predictor = world(z, z, z)
        clinic = np.where(z, clinic, np.nan) if self.arrangement == "one_arm" else clinic
        columns = {"z": z, "m": m, "x1": x[0], "x2": x[1], "clinic": clinic}
        return self.recorded(rng, pd.DataFrame(columns | self.kind.drawn(rng, predictor)))

    def truth(self, rng: Rng) -> dict[str, float]:
        """With a shared cause among randomised clusters, only the total and a person's own part can be recovered."""
        *_, world = self.people(rng, 50_000 * self.n // self.clusters, 50_000)
        r000, r100, r101, r111 = (
            self.kind.mean(world(*arms)[1]).mean() for arms in ((0, 0, 0), (1, 0, 0), (1, 0, 1), (1, 1, 1))
        )
        if self.arrangement != "randomised" or self.cluster_mediator:
            return natural_effects(r000, r100, r111)
        split = {"total": r111 - r000, "nie_individual": r111 - r101}
        return (
            split if self.shared_cause else natural_effects(r000, r100, r111) | split | {"nie_spillover": r101 - r100}
        )


@dataclass
class Weighted:
    """A hidden stratum changes both links, and people are sampled by `chance(stratum, outcome)`."""

    chance: Callable[[Array, Array], Array]
    kind: Kind = field(default_factory=Kind)
    n: int = 2000
    views: ClassVar = {"": {}}

    @property
    def settings(self) -> dict[str, Any]:
        return ROLES | {"weights": "weight"} | self.kind.settings

    def people(self, rng: Rng, n: int) -> tuple[Array, Array, Callable[..., Array]]:
        x, stratum = covariates(rng, n), rng.random(n) < 0.3
        base = normal_mediator(rng, 0, x)

        def world(z: Array | int, arm: Array | int) -> Array:
            m = base + 0.7 * arm
            return np.array([m, -0.5 + (0.1 + 0.6 * stratum) * z + (0.3 + 0.6 * stratum) * m + 0.4 * x[0]])

        return x, stratum, world

    def trial(self, rng: Rng, n: int) -> pd.DataFrame:
        (x, stratum, world), z = self.people(rng, n), np.arange(n) % 2
        m, predictor = world(z, z)
        everyone = pd.DataFrame({"z": z, "m": m, "x1": x[0], "x2": x[1]} | self.kind.drawn(rng, predictor))
        chance = self.chance(stratum, everyone.y.to_numpy())
        return everyone.assign(weight=1 / chance)[rng.random(n) < chance]

    def truth(self, rng: Rng) -> dict[str, float]:
        *_, world = self.people(rng, 1_000_000)
        return natural_effects(*(self.kind.mean(world(*arms)[1]).mean() for arms in WORLDS))


def plain(z: Array | int, m: Array, around: Array, x: Array, u: Array) -> Array:
    return 0.2 * z + 0.5 * m + 0.4 * x[0] + u


def spilling(z: Array | int, m: Array, around: Array, x: Array, u: Array) -> Array:
    return 0.1 * z + 0.4 * m + 0.5 * around + 0.4 * x[0] + u


def _lost(rng: Rng, trial: pd.DataFrame) -> pd.DataFrame:
    """Three whole clusters' outcomes, and some people's outcomes and mediators."""
    no_outcome = (trial.clinic < 3) | (rng.random(len(trial)) < 0.1)
    return trial.assign(y=trial.y.mask(no_outcome), m=trial.m.mask(rng.random(len(trial)) < 0.2))


def _by_stratum(stratum: Array, y: Array) -> Array:
    return np.where(stratum, 0.8, 0.15)


GIVEN = {
    "few_clusters": Clustered(12, 360, plain),
    "spillover": Clustered(40, 800, spilling),
    "binary_clusters": Clustered(
        24, 600, lambda z, m, _, x, u: -0.6 + 0.3 * z + 0.8 * m + 0.5 * x[0] + 1.5 * u, Binary()
    ),
    "confounded_clusters": Clustered(
        30, 750, lambda z, m, _, x, u: 0.3 * z + 0.2 * m + 0.4 * x[0] + 2 * u, shared_cause=0.9
    ),
}
FURTHER = {
    "six_clusters": Clustered(6, 300, plain),
    "households": Clustered(200, 600, spilling, spread=0.5),
    "size_matters": Clustered(
        40, 1720, lambda z, m, _, x, u: z * x[2] / 200 + (0.2 + x[2] / 300) * m + 0.4 * x[0] + u, sizes=unequal_sizes
    ),
    "giant_clusters": Clustered(22, 600, plain, sizes=one_giant),
    "few_unequal_clusters": Clustered(12, 500, plain, sizes=unequal_sizes),
    "graded_therapy": Clustered(10, 600, plain, Grades(), spread=0.5, arrangement="one_arm"),
    "lost_clusters": Clustered(30, 600, spilling, recorded=_lost),
    "group_therapy": Clustered(24, 240, plain, spread=0.5, arrangement="one_arm"),
    "crossover": Clustered(60, 120, plain, shared_cause=0.7, spread=1, arrangement="crossover"),
    "binary_crossover": Clustered(150, 300, plain, Binary(), spread=1, arrangement="crossover"),
    "sites": Clustered(
        12, 600, lambda z, m, _, x, u: plain(z, m, _, x, u * (1 + z)), shared_cause=0.6, arrangement="sites"
    ),
    "cluster_mediator": Clustered(30, 600, plain, spread=0.5, on_mediator=0.3, cluster_mediator=True),
    "clustered_counts": Clustered(30, 600, spilling, Count(), spread=0.25, on_mediator=-0.5),
    "clustered_grades": Clustered(20, 600, spilling, Grades(), spread=0.5),
    "clustered_times": Clustered(30, 900, spilling, Time(), on_mediator=-0.6),
    "weighted": Weighted(_by_stratum),
    "weighted_cases": Weighted(lambda stratum, y: np.where(y, 0.6, 0.15), Binary()),
    "weighted_times": Weighted(_by_stratum, Time()),
}
NULL = {
    f"null_{clusters}": Clustered(
        clusters, 25 * clusters, lambda z, m, _, x, u: 0.5 * m + 0.4 * x[0] + u, on_mediator=0
    )
    for clusters in (6, 12, 40)
}
UNCORRELATED = {"uncorrelated": Clustered(40, 800, plain, spread=0)}

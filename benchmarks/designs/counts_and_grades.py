"""Trials with a count, or with ordered grades."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from benchmarks.designs.parts import (
    ROLES,
    WORLDS,
    Array,
    Rng,
    covariates,
    natural_effects,
    normal_mediator,
    skewed_mediator,
)

GRADE_CUTS = np.array([-1.6, -0.8, -0.2, 0.5, 1.3, 1.8])[:, np.newaxis]
THRESHOLDS = {"low_": 1, "high_": 5}


@dataclass
class Individual:
    """`outcome(rng, arm, mediator, covariates)` gives the column y, and any others that the settings name."""

    mediator: Callable[..., Array]
    outcome: Callable[..., dict[str, Array]]
    means: dict[str, Callable[..., Array]]  # by the prefix of their effects
    extra: dict[str, Any]
    views: dict[str, dict[str, Any]] = field(default_factory=lambda: {"": {}})
    recorded: Callable[[Rng, pd.DataFrame], pd.DataFrame] = lambda rng, trial: trial
    n: int = 600

    @property
    def settings(self) -> dict[str, Any]:
        return ROLES | self.extra

    def trial(self, rng: Rng, n: int) -> pd.DataFrame:
        z, x = np.arange(n) % 2, covariates(rng, n)
        m = self.mediator(rng, z, x)
        return self.recorded(rng, pd.DataFrame({"z": z, "m": m, "x1": x[0], "x2": x[1]} | self.outcome(rng, z, m, x)))

    def truth(self, rng: Rng) -> dict[str, float]:
        x, seed, found = covariates(rng, 1_000_000), rng.integers(2**32), {}
        for prefix, mean in self.means.items():
            worlds = (mean(z, self.mediator(np.random.default_rng(seed), arm, x), x).mean() for z, arm in WORLDS)
            found |= natural_effects(*worlds, prefix=prefix)
        return found


def _counted(mediator: Callable[..., Array], rate: Callable[..., Array], shape: float, **more: Any) -> Individual:
    def outcome(rng: Rng, z: Array, m: Array, x: Array) -> dict[str, Array]:
        return {"y": rng.poisson(rate(z, m, x) * rng.gamma(shape, 1 / shape, len(m)))}

    return Individual(mediator, outcome, {"": rate}, {"outcome_type": "count"}, **more)


def _graded(mediator: Callable[..., Array], above: Callable[..., Array], **more: Any) -> Individual:
    """`above` gives P(grade > k) for k = 0 to 5."""
    means = {prefix: lambda *at, grade=grade: above(*at)[grade - 1] for prefix, grade in THRESHOLDS.items()}
    return Individual(
        mediator,
        lambda rng, z, m, x: {"y": (rng.random(len(m)) < above(z, m, x)).sum(0)},
        {"": lambda *at: above(*at).sum(0)} | means,
        {"outcome_type": "ordinal"},
        {"": {}} | {prefix: {"threshold": grade} for prefix, grade in THRESHOLDS.items()},
        **more,
    )


def attack_rate(z: Array | int, m: Array, x: Array) -> Array:
    return np.exp(0.8 - 0.2 * z - 0.45 * m + 0.5 * x[0])


def attacks(rng: Rng, z: Array, m: Array, x: Array) -> dict[str, Array]:
    years = np.minimum(1, 0.1 + rng.exponential(2 * np.exp(0.3 * m)))
    return {"y": rng.poisson(years * attack_rate(z, m, x) * rng.gamma(1.2, 1 / 1.2, len(m))), "years": years}


def drinks(rng: Rng, z: Array, m: Array, x: Array) -> dict[str, Array]:
    drinking = rng.random(len(m)) < expit(1.5 - 0.9 * m)
    return {"y": drinking * rng.poisson(np.exp(2 - 0.2 * z + 0.3 * x[0]) * rng.gamma(3, 1 / 3, len(m)))}


def grade_or_worse(z: Array | int, m: Array, x: Array) -> Array:
    """The arm helps at the mild end and not at the severe one."""
    return expit(0.9 * x[0] - 0.8 * m - 0.5 * z * (GRADE_CUTS < 0) * np.abs(GRADE_CUTS) - 1.5 * GRADE_CUTS)


def _lost_by_outcome(rng: Rng, trial: pd.DataFrame) -> pd.DataFrame:
    """Mediators go missing with high outcomes, and other people's outcomes with their covariates."""
    no_outcome = rng.random(len(trial)) < expit(-2 + 0.7 * trial.x1)
    no_mediator = ~no_outcome & (rng.random(len(trial)) < np.where(trial.y > 2, 0.45, 0.15))
    return trial.assign(m=trial.m.mask(no_mediator), y=trial.y.mask(no_outcome))


GIVEN = {
    "attacks": Individual(normal_mediator, attacks, {"": attack_rate}, {"outcome_type": "count", "exposure": "years"}),
    "drinks": Individual(
        skewed_mediator,
        drinks,
        {"": lambda z, m, x: expit(1.5 - 0.9 * m) * np.exp(2 - 0.2 * z + 0.3 * x[0])},
        {"outcome_type": "count"},
    ),
    "grades": _graded(normal_mediator, grade_or_worse),
}
FURTHER = {
    "seizures": _counted(
        skewed_mediator,
        lambda z, m, x: np.exp(1.5 - 0.2 * z - 0.5 * np.log(m) + 0.9 * x[0]),
        shape=2,
        recorded=lambda rng, trial: trial.assign(x1=6 * np.exp(trial.x1)),
        n=300,
    ),
    "rare_falls": _counted(normal_mediator, lambda z, m, x: 0.08 * attack_rate(z, m, x), shape=0.5),
    "wild_counts": _counted(
        normal_mediator, lambda z, m, x: 20 * np.exp(-0.1 * z + 0.4 * x[0]) * (1.3 - np.tanh(1.5 * m)), 0.4, n=200
    ),
    "lost_counts": _counted(normal_mediator, attack_rate, shape=1.5, recorded=_lost_by_outcome),
    "spreading_grades": _graded(
        normal_mediator, lambda z, m, x: ndtr((0.5 * x[0] - 0.5 * m - 0.2 * z - GRADE_CUTS) * np.exp(-0.25 * m))
    ),
    "small_grades": _graded(skewed_mediator, lambda z, m, x: grade_or_worse(z, 1.5 * np.log(m), x), n=100),
    "lost_grades": _graded(normal_mediator, grade_or_worse, recorded=_lost_by_outcome),
}

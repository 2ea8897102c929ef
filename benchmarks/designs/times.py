"""Trials with a time to an event."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.designs.parts import (
    ROLES,
    WORLDS,
    Array,
    Rng,
    binary_mediator,
    covariates,
    natural_effects,
    normal_mediator,
    skewed_mediator,
)

HORIZON, EARLY_HORIZON, END, STEP = 3.0, 1.0, 4.0, 0.02


@dataclass
class Survival:
    """Hazards are functions of (arm, mediator, covariates, time). The mediator acts only once it has been measured."""

    mediator: Callable[..., Array]
    hazard: Callable[..., Array]
    censoring: Callable[..., Any] = lambda z, m, x, t: 0.1
    competing: Callable[..., Array] | None = None
    mediator_time: float = 0.0
    visits: float = 0.0  # if events are found only at visits, the time between them
    lost: Callable[..., Array] | None = None  # the chance that a mediator is missing, given the time and the status
    n: int = 600

    @property
    def settings(self) -> dict[str, Any]:
        timing = {"time": "time", "event": 1, "mediator_time": self.mediator_time, "horizon": HORIZON}
        return ROLES | timing | ({"competing": [2]} if self.competing else {})

    @property
    def views(self) -> dict[str, dict[str, Any]]:
        return {"": {}, "rmst_": {"summary": "rmst"}, "early_": {"horizon": EARLY_HORIZON}}

    def rates(self, z: Array | int, m: Array, x: Array, t: float) -> list[Array]:
        """Of censoring, the event and the competing event, which are coded 0, 1 and 2."""
        m = m if t > self.mediator_time else np.zeros_like(m)
        hazards = self.censoring, self.hazard, self.competing or (lambda *_: 0.0)
        return [hazard(z, m, x, t) + np.zeros_like(m) for hazard in hazards]

    def trial(self, rng: Rng, n: int) -> pd.DataFrame:
        z, x = np.arange(n) % 2, covariates(rng, n)
        m, time, status = self.mediator(rng, z, x), np.full(n, END), np.zeros(n, dtype=int)
        for start in np.arange(0, END, STEP):
            waits = rng.standard_exponential((3, n)) / np.maximum(self.rates(z, m, x, start + STEP / 2), 1e-300)
            ends = (time == END) & (waits.min(0) < STEP)
            time[ends], status[ends] = start + waits.min(0)[ends], waits.argmin(0)[ends]
        if self.visits:  # those who leave are censored at a visit before any event after it can be seen
            time = np.ceil(time / self.visits) * self.visits
            last_visits = np.ceil(rng.exponential(8, n) / self.visits) * self.visits
            time, status = np.minimum(time, last_visits), status * (time <= last_visits)
        m[time < self.mediator_time] = np.nan
        if self.lost:
            m[rng.random(n) < self.lost(time, status)] = np.nan
        return pd.DataFrame({"z": z, "m": m, "time": time, "y": status, "x1": x[0], "x2": x[1]})

    def truth(self, rng: Rng) -> dict[str, float]:
        x, times, curves = covariates(rng, 100_000), np.arange(STEP / 2, HORIZON, STEP), []
        seed = rng.integers(2**32)
        for z, mediator_arm in WORLDS:
            m, free, rises = self.mediator(np.random.default_rng(seed), mediator_arm, x), 1.0, []
            for t in times:
                _, event, other = self.rates(z, m, x, t)
                leaving = -free * np.expm1(-(event + other) * STEP)
                free = free - leaving
                rises.append(np.mean(leaving * event / (event + other)))
            curves.append(rises)
        seen_at = np.ceil(times / self.visits) * self.visits if self.visits else times
        worths = {"": times < HORIZON, "rmst_": seen_at - HORIZON, "early_": times < EARLY_HORIZON}
        found = [natural_effects(*(np.array(curves) @ worth), prefix) for prefix, worth in worths.items()]
        return {row: value for effects in found for row, value in effects.items()}


def _with_a_cure(z: Array | int, m: Array, x: Array, t: float) -> Array:
    """The mediator decides who is cured, and the rest fail at one rate."""
    left = expit(0.4 - 0.3 * z - 0.9 * m + 0.7 * x[0]) * np.exp(-1.2 * t)
    return 1.2 * left / (left + 1 - left * np.exp(1.2 * t))


def _proportional(z: Array | int, m: Array, x: Array, t: float) -> Array:
    return 0.25 * t**0.3 * np.exp(-0.2 * z - 0.5 * m + 0.6 * x[0] + 0.3 * x[1])


GIVEN = {
    "proportional": Survival(normal_mediator, _proportional),
    "early_events": Survival(
        skewed_mediator,
        lambda z, m, x, t: (
            np.exp(0.9 * x[0])
            * (0.35 * np.exp(-0.8 * z) if t < 0.6 else 0.45 * np.exp(-0.1 * z - 1.5 * expit((m - 1.2) / 0.15)))
        ),
        mediator_time=0.6,
    ),
    "fading": Survival(
        normal_mediator,
        lambda z, m, x, t: 0.25 * np.exp(z * (0.3 if t < 1 else -0.6) - 0.9 * np.exp(-t / 1.2) * m + 0.5 * x[0]),
        censoring=lambda z, m, x, t: 0.2 * np.exp(-0.6 * m),
        mediator_time=0.2,
    ),
    "competing": Survival(
        normal_mediator,
        lambda z, m, x, t: 0.2 * np.exp(-0.2 * z - 0.5 * m + 0.5 * x[0]),
        competing=lambda z, m, x, t: 0.1 * np.exp(0.2 * z + 0.4 * m + 0.6 * x[0]),
        mediator_time=0.2,
    ),
}
FURTHER = {
    "cure_fraction": Survival(normal_mediator, _with_a_cure),
    "heavy_ties": Survival(normal_mediator, lambda *at: 1.6 * _proportional(*at), lambda *_: 0.0, visits=1.0),
    "few_events": Survival(normal_mediator, lambda *at: 0.08 * _proportional(*at), n=1000),
    "crossing_hazards": Survival(
        binary_mediator,
        lambda z, m, x, t: 0.3 * np.exp(z * (0.9 - 0.8 * t) + m * (-1.2 + 0.5 * t) + 0.6 * x[0]),
        mediator_time=0.3,
    ),
    "unequal_censoring": Survival(
        skewed_mediator,
        lambda z, m, x, t: 0.35 * np.exp(-0.2 * z - 0.9 * np.log(m + 1e-9) * (t > 0.5) + 0.7 * x[0]),
        censoring=lambda z, m, x, t: (0.05 + 0.3 * z) * np.exp(0.6 * x[0] - 0.2 * m),
        mediator_time=0.5,
    ),
    "lost_before_events": Survival(
        normal_mediator, _proportional, lost=lambda time, status: 0.15 + 0.35 * status * (time < 1.5), n=400
    ),
    "small_survival": Survival(normal_mediator, _proportional, mediator_time=0.2, n=120),
}

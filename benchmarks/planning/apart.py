"""Trials that share no code with the package's simulator. A protocol's terms are measured on a very large one."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

MANY = 1_200_000
MEASURED_AT, FOLLOW_UP, ACCRUAL, LOSS_RATE = 3.0, 24.0, 12.0, 0.005
CUTS = (-1.2, 0.2, 1.5)


@dataclass(frozen=True)
class Apart:
    """The coefficients are conditional, and the mediator's SD is 2."""

    kind: str
    size: int
    on_mediator: float
    slope: float
    direct: float
    baselines: bool = False
    dropout: float = 0.0
    cluster_size: int = 0

    def people(self, rng: np.random.Generator, arm: np.ndarray, own: np.ndarray) -> pd.DataFrame:
        """With no one missing. `own` is the arm that sets the mediator."""
        n, group = len(arm), np.arange(len(arm)) // (self.cluster_size or 1)
        x1, x2, u, v = rng.standard_normal((4, n))
        alike, before = 0.08 * bool(self.cluster_size), 0.5 * self.baselines
        error = before * x1 + alike**0.5 * u[group] + (1 - before**2 - alike) ** 0.5 * rng.standard_normal(n)
        m = self.on_mediator * own + 2 * error
        rest = self.direct * arm + 0.6 * self.baselines * x2 + 0.3 * bool(self.cluster_size) * v[group]
        found, eta = {"z": arm, "m": m, "x1": x1, "x2": x2, "group": group}, rest + self.slope * m
        if self.kind == "numeric":
            found["y"] = eta + rng.standard_normal(n)
        elif self.kind == "binary":
            found["y"] = rng.binomial(1, 1 / (1 + np.exp(0.7 - eta)))
        elif self.kind == "count":
            found["y"] = rng.negative_binomial(2, 2 / (2 + 1.5 * np.exp(eta)))
        elif self.kind == "ordinal":
            found["y"] = 1 + np.digitize(eta + rng.logistic(size=n), CUTS)
        else:
            first = rng.exponential(20 / np.exp(rest))
            found["t"] = np.where(first < MEASURED_AT, first, MEASURED_AT + rng.exponential(20 / np.exp(eta)))
            found["y"] = 1.0 * (found["t"] <= FOLLOW_UP)
        return pd.DataFrame(found)

    def trial(self, rng: np.random.Generator) -> pd.DataFrame:
        arm = np.arange(self.size) // (self.cluster_size or 1) % 2
        data = self.people(rng, arm, arm)
        if self.kind != "time_to_event":
            seen = rng.random(self.size) >= self.dropout
            return data.assign(m=data["m"].where(seen), y=data["y"].where(seen))
        last = np.minimum(rng.exponential(1 / LOSS_RATE, self.size), FOLLOW_UP + ACCRUAL * rng.random(self.size))
        time = np.minimum(data["t"], last)
        return data.assign(t=time, y=1 * (data["t"] <= last), m=data["m"].where(time > MEASURED_AT))

    @property
    def settings(self) -> dict[str, Any]:
        roles = {"treatment": "z", "mediator": "m", "outcome": "y", "outcome_type": self.kind}
        roles |= {"covariates": ["x1", "x2"] * self.baselines, "cluster": "group" if self.cluster_size else None}
        timed = {"time": "t", "mediator_time": MEASURED_AT, "horizon": FOLLOW_UP, "event": 1}
        return roles | (timed if self.kind == "time_to_event" else {})

    def world(self, arm: int, own: int, people: int = MANY) -> pd.DataFrame:
        return self.people(np.random.default_rng([arm, own]), np.full(people, arm), np.full(people, own))


@cache
def terms_of(design: Apart, people: int = MANY) -> dict[str, Any]:
    control, stated = design.world(0, 0, people), (float if design.kind == "numeric" else np.exp)
    y = control["y"]
    terms = {"outcome_type": design.kind, "effect_on_mediator": design.on_mediator, "mediator_sd": 2}
    terms |= {"effect_on_outcome": stated(design.slope), "direct_effect": stated(design.direct)}
    terms["dropout"] = design.dropout
    if design.baselines:
        terms |= {"mediator_baseline_correlation": 0.5, "outcome_baseline_correlation": y.corr(control["x2"])}
    if size := design.cluster_size:
        icc = (size * y.groupby(control["group"]).mean().var() / y.var() - 1) / (size - 1)
        terms |= {"cluster_size": size, "icc": icc, "mediator_icc": 0.08}
    if design.kind == "time_to_event":
        timed = {"median_survival": control["t"].median(), "mediator_time": MEASURED_AT, "follow_up": FOLLOW_UP}
        return terms | timed | {"accrual": ACCRUAL, "dropout": -np.expm1(-LOSS_RATE * FOLLOW_UP)}
    if design.kind == "count":
        return terms | {"control_rate": y.mean(), "dispersion": (y.var() - y.mean()) / y.mean() ** 2}
    if design.kind == "ordinal":
        return terms | {"control_shares": tuple(y.value_counts(normalize=True).sort_index())}
    return terms | ({"outcome_sd": y.std()} if design.kind == "numeric" else {"control_risk": y.mean()})


DESIGNS = {
    "numeric": Apart("numeric", 200, 1.0, 0.17, 0.2, baselines=True, dropout=0.1),
    "binary": Apart("binary", 240, 1.2, 0.32, 0.4),
    "binary, adjusted": Apart("binary", 300, 1.0, 0.32, 0.4, baselines=True),
    "count": Apart("count", 200, 1.0, -0.18, -0.25),
    "ordinal": Apart("ordinal", 200, 1.0, 0.3, 0.4),
    "time to event": Apart("time_to_event", 300, 1.0, -0.17, -0.25, baselines=True),
    "clusters, numeric": Apart("numeric", 320, 1.4, 0.35, 0.0, cluster_size=8),
    "clusters, binary": Apart("binary", 480, 1.8, 0.3, 0.0, cluster_size=8),
}

"""What the simulated designs share."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

Rng, Array = np.random.Generator, np.ndarray
ROLES = {"treatment": "z", "control": 0, "mediator": "m", "outcome": "y", "covariates": ["x1", "x2"]}
WORLDS = (0, 0), (1, 0), (1, 1)  # the arm given, and the arm whose mediator goes with it


class Design(Protocol):
    n: int

    @property
    def settings(self) -> dict[str, Any]: ...

    @property
    def views(self) -> dict[str, dict[str, Any]]:
        """The settings of each mean that is judged, by the prefix of its effects in `truth`."""

    def trial(self, rng: Rng, n: int) -> pd.DataFrame: ...

    def truth(self, rng: Rng) -> dict[str, float]: ...


def covariates(rng: Rng, n: int) -> Array:
    return np.array([rng.standard_normal(n), rng.random(n) < 0.4])


def normal_mediator(rng: Rng, z: Array | int, x: Array) -> Array:
    return rng.normal(0.7 * z + 0.5 * x[0], 0.85)


def skewed_mediator(rng: Rng, z: Array | int, x: Array) -> Array:
    return rng.lognormal(0.5 * z + 0.3 * x[0], 0.6)


def binary_mediator(rng: Rng, z: Array | int, x: Array) -> Array:
    return 1.0 * (normal_mediator(rng, z, x) > 0.4)


def natural_effects(r00: float, r10: float, r11: float, prefix: str = "") -> dict[str, float]:
    return {f"{prefix}total": r11 - r00, f"{prefix}nde": r10 - r00, f"{prefix}nie": r11 - r10}

"""The exponential in single precision, good to 1e-5 of its value. It needs no call or table, so loops vectorise."""

from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import ONE

HALVINGS = 6
LARGEST, SCALE, TWO, EIGHTH = np.array([20, 2.0**-HALVINGS, 2, 1 / 8], np.float32)
C2, C3, C4, C5, C6 = (1 / np.cumprod(np.arange(2, 7))).astype(np.float32)


@step
def vector_exp(power: Any) -> Any:
    """The power is held within ±LARGEST."""
    x = min(max(power, -LARGEST), LARGEST) * SCALE
    value = ONE + x * (ONE + x * (C2 + x * (C3 + x * (C4 + x * (C5 + x * C6)))))
    for _ in range(HALVINGS):
        value *= value
    return value


@step
def vector_risk(hazard: Any) -> Any:
    """1 − exp(−hazard), for a hazard of 0 or more, good to 1e-4 of its value."""
    x = min(hazard, LARGEST) * EIGHTH
    excess = x * (ONE + x * (C2 + x * (C3 + x * C4)))
    for _ in range(3):
        excess *= excess + TWO
    return excess / (ONE + excess)


@step
def vector_expit(log_odds: Any) -> Any:
    return ONE / (ONE + vector_exp(-log_odds))

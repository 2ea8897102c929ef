"""The exponential in single precision, good to 1e-5 of its value. It needs no call or table, so loops vectorise."""

from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import ONE

HALVINGS = 6
LARGEST, SCALE, TWO = np.float32(20), np.float32(2.0**-HALVINGS), np.float32(2)
C2, C3, C4, C5, C6 = (1 / np.cumprod(np.arange(2, 7))).astype(np.float32)


@step
def _series(power: Any) -> Any:
    """expm1 of the halved power, which is held within ±LARGEST."""
    x = min(max(power, -LARGEST), LARGEST) * SCALE
    return x * (ONE + x * (C2 + x * (C3 + x * (C4 + x * (C5 + x * C6)))))


@step
def vector_exp(power: Any) -> Any:
    value = ONE + _series(power)
    for _ in range(HALVINGS):
        value *= value
    return value


@step
def vector_expm1(power: Any) -> Any:
    value = _series(power)
    for _ in range(HALVINGS):
        value = value * value + TWO * value
    return value


@step
def vector_expit(log_odds: Any) -> Any:
    return ONE / (ONE + vector_exp(-log_odds))

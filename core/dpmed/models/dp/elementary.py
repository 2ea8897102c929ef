"""The logarithm and the exponential, good to 1e-13. They call no library, so loops over them vectorise."""

from math import log, sqrt

import numpy as np

from dpmed.compiled import step

LOG_TWO = log(2)
FRACTION_BITS, EXPONENT_BIAS = 52, 1023
ROOT_HALF_BITS = np.float64(sqrt(0.5)).view(np.int64)
LOWEST_POWER = -700.0
# Taylor series, highest power first: of 2 artanh(s) / s in s², and of the exponential.
L7, L6, L5, L4, L3, L2, L1, L0 = 2 / np.arange(15, 0, -2)
E11, E10, E9, E8, E7, E6, E5, E4, E3, E2 = 1 / np.cumprod(np.arange(2, 12))[::-1]


@step
def vector_log(value: float) -> float:
    """Of a positive number."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - ROOT_HALF_BITS) >> FRACTION_BITS
    near_one = np.int64(bits - (exponent << FRACTION_BITS)).view(np.float64)
    s = (near_one - 1) / (near_one + 1)
    x = s * s
    series = L0 + x * (L1 + x * (L2 + x * (L3 + x * (L4 + x * (L5 + x * (L6 + x * L7))))))
    return float(np.int32(exponent) * LOG_TWO + s * series)


@step
def vector_decay(rate: float) -> float:
    """exp(−rate), for a rate of 0 or more. It stops falling at 1e-304."""
    power = max(-rate, LOWEST_POWER)
    exponent = np.int32(power / LOG_TWO - 0.5)
    x = power - exponent * LOG_TWO
    series = E6 + x * (E7 + x * (E8 + x * (E9 + x * (E10 + x * E11))))
    series = 1 + x * (1 + x * (E2 + x * (E3 + x * (E4 + x * (E5 + x * series)))))
    return float(series * np.int64((exponent + EXPONENT_BIAS) << FRACTION_BITS).view(np.float64))

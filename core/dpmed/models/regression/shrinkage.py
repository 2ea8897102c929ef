"""Updating a prior SD that itself has an exponential prior."""

from math import log, sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.normal import positive_normal

SMALLEST_SCALE = 1e-9


@step
def update_scale(
    rng: np.random.Generator,
    scale: float,
    prior_mean: float,
    count: int,
    squares: float,
    gradient: float,
    curvature: float,
    reach: float,
) -> tuple[float, float]:
    """The new scale of a block of coefficients, and the factor by which they must be multiplied.

    `squares` is their sum of squares. As a function of the factor, the log likelihood has this `gradient` at 1, and a
    second derivative of −`curvature`. A centred move, which suits a strong signal, is interwoven with a non-centred
    one, which suits a weak signal (Yu and Meng, 2011). Where the likelihood is only near that quadratic, `reach` bounds
    the step.
    """
    if squares == 0:
        return scale, 1.0
    proposed = sqrt(squares / (2 * rng.standard_gamma(count / 2)))
    if rng.standard_exponential() > (proposed - scale) / prior_mean - log(proposed / scale):
        scale = proposed
    root = sqrt(curvature + 1e-30)
    factor = positive_normal(rng, (gradient + curvature - scale / prior_mean) / root) / root
    factor = min(max(factor, SMALLEST_SCALE / scale), 1 + reach * prior_mean / scale)
    return scale * factor, factor

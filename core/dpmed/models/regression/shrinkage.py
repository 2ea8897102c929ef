"""Updating a prior SD that itself has an exponential prior, perhaps beside a spike at zero."""

from math import log, sqrt

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.normal import inverse_mills, positive_normal

SMALLEST_SCALE = 1e-9  # which stands for the spike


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
    inclusion: float,
) -> tuple[float, float]:
    """The new scale of a block of coefficients, and the factor by which they must be multiplied.

    `squares` is their sum of squares. As a function of the factor, the log likelihood has this `gradient` at 1, and a
    second derivative of −`curvature`. A centred move, which suits a strong signal, is interwoven with a non-centred
    one, which suits a weak signal (Yu and Meng, 2011). Where the likelihood is only near that quadratic, `reach` bounds
    the step. With the prior chance 1 − `inclusion` the block is absent, which the second move decides with the scale
    integrated out (Frühwirth-Schnatter and Wagner, 2010).
    """
    if squares == 0:
        return scale, 1.0
    proposed = sqrt(squares / (2 * rng.standard_gamma(count / 2)))
    is_absent = inclusion < 1 and scale < 2 * SMALLEST_SCALE
    if rng.standard_exponential() > (proposed - scale) / prior_mean - log(proposed / scale) and not is_absent:
        scale = proposed
    root, rate = sqrt(curvature + 1e-30), scale / prior_mean
    centre = (gradient + curvature - rate) / root
    present, absent = inclusion * rate / root, (1 - inclusion) * inverse_mills(centre)
    is_absent = inclusion < 1 and rng.random() * (present + absent) < absent
    factor = 0.0 if is_absent else positive_normal(rng, centre) / root
    factor = min(max(factor, SMALLEST_SCALE / scale), 1 + reach * prior_mean / scale)
    return scale * factor, factor

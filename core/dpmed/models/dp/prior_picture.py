"""What the priors say about the mediator before the data are used."""

from typing import NamedTuple

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.dp.kernels import kernel_probabilities
from dpmed.spec.dp_priors import DpPrior

PRIOR_DRAWS = 400
EXAMPLES = 6
STICKS_PER_UNIT_OF_K = 5  # leaves under 1% to the last atom


class PriorPicture(NamedTuple):
    """Distribution functions of one arm's mediator at `values`: P(M ≤ value)."""

    values: np.ndarray
    observed: np.ndarray
    mean: np.ndarray
    lower: np.ndarray  # with `upper`, holds 90% of the prior at each value
    upper: np.ndarray
    examples: np.ndarray  # [example, value]: single draws from the prior


def prior_picture(trial: Trial, prior: DpPrior, arm: int) -> PriorPicture:
    """The same settings always give the same picture, so that it does not flicker as the user types."""
    rng, kernel = np.random.default_rng(0), kernel_probabilities(prior.kernel, trial.lattice)
    (low, high), base = prior.k_ranges[arm], prior.bases[arm]
    shape = PRIOR_DRAWS, STICKS_PER_UNIT_OF_K * high
    if base:
        bases = np.tile(base, (PRIOR_DRAWS, 1))
    else:
        bases = rng.beta(1, [1, *[prior.shape_taper] * 4], (PRIOR_DRAWS, 5)) * [1, *[prior.shape_limit] * 4]
    first = rng.random(shape) < bases[:, :1]
    theta = rng.beta(np.where(first, bases[:, 1:2], bases[:, 3:4]), np.where(first, bases[:, 2:3], bases[:, 4:5]))
    locations = np.minimum((theta * len(kernel)).astype(int), len(kernel) - 1)
    left = np.exp(-rng.standard_exponential(shape).cumsum(axis=1) / rng.integers(low, high + 1, (PRIOR_DRAWS, 1)))
    weights = -np.diff(left[:, :-1], prepend=1, append=0)
    by_location = np.stack([np.bincount(*each, len(kernel)) for each in zip(locations, weights, strict=True)])
    functions = (by_location @ kernel).cumsum(axis=1)
    counts = np.bincount(trial.cell[(trial.arm == arm) & trial.mediator.seen], minlength=len(trial.lattice))
    lower, upper = np.quantile(functions, [0.05, 0.95], axis=0)
    observed = counts.cumsum() / counts.sum()
    return PriorPicture(trial.lattice.values, observed, functions.mean(axis=0), lower, upper, functions[:EXAMPLES])

"""Whose residuals each person borrows: someone of an arm whose mediators the covariates predict to be much the same.

This is predictive mean matching (Little, 1988), since a discrete mediator's residuals depend on its mean.
"""

from collections.abc import Sequence

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.regression.deviation import Pilot
from dpmed.models.regression.layout import Layout
from dpmed.standardise.parts import MODERATOR_DONORS

REACH, FEWEST_NEAR = 0.04, 6  # to each side: as a share of the arm, and in people
DISCRETE_WEIGHT = 3.0


def _index(fitted: np.ndarray) -> np.ndarray:
    """The leading principal component of fitted means [component, person]."""
    return np.einsum("c,cp->p", np.linalg.eigh(np.atleast_2d(np.cov(fitted)))[1][:, -1], fitted)


def _matched(rng: np.random.Generator, trial: Trial, arm: int, index: np.ndarray) -> np.ndarray:
    index = index + 1e-6 * rng.standard_normal(len(index))  # ties fall at random
    givers = np.flatnonzero(trial.arm == arm)
    givers = givers[np.argsort(index[givers])]
    edges = np.append(0, trial.sampling_weights[givers].cumsum())
    places = edges[np.searchsorted(index[givers], index)] / edges[-1]
    places += min(max(REACH, FEWEST_NEAR / len(givers)), 0.5) * rng.uniform(-1, 1, len(index))
    return givers[(np.searchsorted(edges / edges[-1], 1 - abs(1 - abs(places))) - 1).clip(0, len(givers) - 1)]


def donors_of(layout: Layout, trial: Trial, pilots: Sequence[Pilot]) -> list[np.ndarray]:
    """Those of `Sources`. The trial's people are in the sampler's order, and the stream is fixed."""
    rng, owners = np.random.default_rng(0), np.array([each.owner for each in layout.mediators])
    weights = np.array([[DISCRETE_WEIGHT if each.likelihood.is_censored else 1] for each in layout.mediators])
    fitted = weights * np.array([each.by_arm for each in pilots]).swapaxes(0, 1)
    parallel = [owners == owner for owner in range(len(trial.mediators) * (trial.several and not trial.ordered))]
    together = [owners >= 0] * MODERATOR_DONORS * bool(trial.moderator)
    return [
        np.array(
            [[_matched(rng, trial, arm, _index(fitted[arm, own])) for arm in (0, 1)] for own in rows], np.uint32
        ).reshape(len(rows), 2, len(trial))
        for rows in (parallel, together)
    ]

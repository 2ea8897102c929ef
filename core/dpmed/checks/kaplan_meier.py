"""Whether each arm's fitted risk follows its Kaplan–Meier curve or, with competing events, Aalen–Johansen's."""

from typing import NamedTuple

import numpy as np

from dpmed.data.survey import clustered_mean, widening
from dpmed.data.trial import Trial, effective_size
from dpmed.models.curves import CURVES
from dpmed.models.posterior import Posterior
from dpmed.outcomes.time_to_event.family import Censored
from dpmed.outcomes.time_to_event.incidence import incidence_by_arm


class Agreement(NamedTuple):
    estimator: str
    fitted_total: float  # of the mean that the trial's family speaks of
    observed_total: float
    gap: float  # in risk, at the arm and knot up to the horizon at which it is the most standard errors
    errors: float
    arm: int
    time: float


def agreement(trial: Trial, posterior: Posterior) -> Agreement | None:
    """None for any other kind of outcome."""
    if not isinstance(family := trial.family, Censored) or posterior.knots is None:
        return None
    knots = posterior.knots[: np.searchsorted(posterior.knots, family.horizon, "right") or 1]
    fitted, weights, found = posterior.arrays[CURVES].mean(axis=0), trial.sampling_weights, []
    for arm, incidence in enumerate(incidence_by_arm(trial)):
        own_weights, units = weights[trial.arm == arm], trial.units[trial.arm == arm]
        for place, time in enumerate(knots):
            values = incidence.pseudo_values(incidence.times <= time)
            risk = clustered_mean(values, own_weights, units)
            # By chance a few clusters may agree more closely than independent people would.
            variance = max(risk.variance, values.var() / len(values)) * widening(risk.freedom) ** 2
            gap = abs(fitted[place, arm, arm] - risk.value)
            found.append((gap, gap / np.sqrt(variance + effective_size(own_weights) ** -2), arm, time))
    observed = np.bincount(trial.arm, weights * family.values(trial)) / np.bincount(trial.arm, weights)
    means = posterior.means.mean(axis=0)
    estimator = "Aalen–Johansen" if len(trial.outcome.levels or ()) > 2 else "Kaplan–Meier"
    return Agreement(estimator, means[1, 1] - means[0, 0], observed[1] - observed[0], *max(found, key=lambda at: at[1]))

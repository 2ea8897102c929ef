"""Informative censoring: the censored go on to have the event at another rate than those still followed."""

import numpy as np

from dpmed.data.trial import Trial
from dpmed.outcomes.time_to_event.family import Censored
from dpmed.outcomes.time_to_event.incidence import CENSORED, Incidence, incidence_by_arm, times_of

LARGEST_HAZARD_RATIO = 20.0


def censored_early(trial: Trial) -> np.ndarray:
    """Whose outcome at the horizon is not known. No one's, unless the outcome is a time."""
    if not isinstance(family := trial.family, Censored):
        return np.zeros(len(trial), dtype=bool)
    return (trial.outcome.values == CENSORED) & (times_of(trial) < family.horizon)


def _worth_after(incidence: Incidence, worth: np.ndarray, hazard_ratio: float) -> np.ndarray:
    """[time]: the mean worth of what follows it, for someone with no event by then."""
    own = incidence.events / incidence.at_risk
    # Competing events keep their hazard, among those whom the event spares.
    competing = (incidence.exits - incidence.events) / np.maximum(incidence.at_risk - incidence.events, 1e-12)
    hazard = 1 - (1 - own.clip(max=1)) ** hazard_ratio
    stays, after = ((1 - hazard) * (1 - competing)).tolist(), [0.0]
    for gain, stay in zip((hazard * worth).tolist()[:0:-1], stays[:0:-1], strict=True):
        after.append(gain + stay * after[-1])
    return np.array(after[::-1])


def mean_shift(trial: Trial, arm: int, hazard_ratio: float) -> float:
    """How far an arm's risk or restricted mean moves, by its Aalen–Johansen estimate. At a ratio of 1 it does not."""
    assert isinstance(trial.family, Censored)
    incidence = incidence_by_arm(trial)[arm]
    worth = trial.family.worth(incidence.times)
    censored = -np.diff(incidence.at_risk, append=0) - incidence.exits
    moved = _worth_after(incidence, worth, hazard_ratio) - _worth_after(incidence, worth, 1.0)
    return float(censored @ moved / incidence.at_risk[0])

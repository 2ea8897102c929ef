"""The Aalen–Johansen estimate of an event's risk, which is one less Kaplan–Meier's where no event competes."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from dpmed.data.trial import Trial, Variable

CENSORED, EVENT = 0, 1  # of a status; each competing event has a higher one


@dataclass(frozen=True, eq=False)
class Incidence:
    """Arrays are [distinct time]. People censored at a time are at risk of its events."""

    times: np.ndarray
    people: np.ndarray  # at risk
    at_risk: np.ndarray  # these three are weighted
    events: np.ndarray
    exits: np.ndarray  # by any event
    places: np.ndarray  # [person]: of their time
    status: np.ndarray  # [person]

    @classmethod
    def of(cls, time: np.ndarray, status: np.ndarray, weights: np.ndarray | None = None) -> "Incidence":
        times, places = np.unique(time, return_inverse=True)
        weights = np.ones(len(time)) if weights is None else weights / weights.mean()
        people, at_risk = (np.bincount(places, each)[::-1].cumsum()[::-1] for each in (None, weights))
        events, exits = (np.bincount(places, weights * each) for each in (status == EVENT, status != CENSORED))
        return cls(times, people, at_risk, events, exits, places, status)

    @classmethod
    def among(cls, trial: Trial, people: np.ndarray) -> "Incidence":
        return cls.of(times_of(trial)[people], trial.outcome.values[people], trial.sampling_weights[people])

    @cached_property
    def event_free(self) -> np.ndarray:
        """Just after each time, the chance of no event of any kind."""
        return np.cumprod(1 - self.exits / self.at_risk)

    @cached_property
    def rises(self) -> np.ndarray:
        return np.append(1, self.event_free[:-1]) * self.events / self.at_risk

    def at(self, curve: np.ndarray, times: np.ndarray | float, before: float = 0.0) -> np.ndarray:
        """A step function that takes these values from each of its times on."""
        return np.append(before, curve)[np.searchsorted(self.times, times, "right")]

    def risk(self, times: np.ndarray | float) -> np.ndarray:
        return self.at(self.rises.cumsum(), times)

    def number_at_risk(self, times: np.ndarray | float) -> np.ndarray:
        return np.append(self.people, 0)[np.searchsorted(self.times, times)]

    def pseudo_values(self, worth: np.ndarray) -> np.ndarray:
        """[person], by the infinitesimal jackknife, for the mean of what an event at each time is `worth`.

        Their weighted mean is the estimate, and its variance is that of such a mean.
        """
        gains, free = worth * self.rises, self.event_free
        later = np.divide(gains.sum() - gains.cumsum(), free, where=free > 0, out=np.zeros(len(free)))
        weights = len(self.places) * np.append(1, free[:-1]) / self.at_risk
        expected = (weights * (worth * self.events - later * self.exits) / self.at_risk).cumsum()
        own = worth[self.places] * (self.status == EVENT) - later[self.places] * (self.status != CENSORED)
        return gains.sum() + weights[self.places] * own - expected[self.places]


_BY_ARM = WeakKeyDictionary[Variable, tuple[Incidence, ...]]()


def times_of(trial: Trial) -> np.ndarray:
    assert trial.follow_up is not None
    return trial.follow_up.values


def incidence_by_arm(trial: Trial) -> tuple[Incidence, ...]:
    """Kept for as long as the trial's times are, since every new horizon needs it."""
    assert trial.follow_up is not None
    if trial.follow_up not in _BY_ARM:
        _BY_ARM[trial.follow_up] = tuple(Incidence.among(trial, trial.arm == arm) for arm in (0, 1))
    return _BY_ARM[trial.follow_up]

"""The risk of an event by a horizon, and the mean time without it until then."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

import numpy as np
from scipy.special import betaincinv

from dpmed.data.comparisons import CodedTable
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable
from dpmed.errors import InputError, Offer
from dpmed.numbers import brief
from dpmed.outcomes.family import Family, ModelWords, Risk, Summary
from dpmed.outcomes.time_to_event.coding import code_status, code_time, default_horizon, unit_of
from dpmed.outcomes.time_to_event.incidence import CENSORED, EVENT, Incidence, incidence_by_arm, times_of
from dpmed.spec import Sensitivity, Spec
from dpmed.wording import people, quoted


def _left_early(times: np.ndarray, status: np.ndarray, mediator_time: float) -> np.ndarray:
    return (times < mediator_time) | ((times == mediator_time) & (status != CENSORED))


@dataclass(frozen=True)
class Censored(Family):
    """Its knots are times, and its curve is the risk by each. Between two, an arm's risk rises as Aalen–Johansen's."""

    mediator_time: float = 0.0
    usual_horizon: float = 0.0
    horizon: float = 0.0
    time_unit: str = ""  # such as "day", where the column says so

    name = "time_to_event"
    title = "Time to an event"
    noun = "a time to an event"
    roles = ("time", "competing", "mediator_time")
    has_curves = has_censoring = True
    # "Higher" could mean the risk or the time, which are opposites.
    directions = MappingProxyType({"later": -1, "sooner": 1})
    scored_by = "hazards:HazardOutcome"
    scored_words = ModelWords(
        "a Bayesian regression for its hazard",
        "standard deviations of the log cumulative hazard, each 1.28 in the log hazard ratio",
        "Each arm had its own baseline hazard, with a level for each of a few pieces of follow-up, within which it "
        "followed the shape of the arm's Kaplan–Meier curve. Where tied events made a large jump in that curve, each "
        "one's place within the jump was drawn. The effects of the mediator and the covariates on the event could "
        "change with time under a shrinking prior. Any time before the mediator's had a regression of its own, on the "
        "covariates' lines alone, and any competing events had their own cause-specific hazards, the rarer sharing "
        "one.",
        baseline="baseline hazard",
    )

    def example(self, latent: np.ndarray) -> dict[str, Any]:
        event, last_contact = np.exp(-latent), np.linspace(1, 3, len(latent))
        status = (event <= last_contact).astype(int)
        return {"outcome": status, "time": np.minimum(event, last_contact), "mediator_time": 0}

    def code(self, table: Table, column: str, roles: Spec) -> Variable:
        return code_status(table, column, roles)

    def prepare(self, table: Table, coded: CodedTable, roles: Spec) -> tuple[CodedTable, list[str]]:
        time, measured, notes = code_time(table, roles), roles.mediator_time, []
        if measured is None:
            raise InputError(
                "A time to an event needs the time at which the mediator was measured, since it cannot explain an "
                "earlier event.",
                field="mediator_time",
                fix=f"Give it in the units of “{time.name}”, or 0 if follow-up starts then.",
                offers=[Offer("Say when the mediator was measured", asks="mediator_time")],
            )
        if (early := _left_early(time.values, coded.outcome.values, measured)).all() or time.values.max() <= measured:
            raise InputError(
                f"No one is followed past the mediator's time, {brief(measured)}: the longest “{time.name}” is "
                f"{brief(time.values.max())}.",
                field="mediator_time",
                fix="Give both in the same units.",
            )
        for each in (*coded.mediators, *coded.auxiliary):
            if set_aside := int((early & each.seen).sum()):
                notes.append(
                    f"Set aside, since follow-up ended before the mediator's time, {brief(measured)}: the values of "
                    f"“{each.name}” for {people(set_aside)}, who stay in the analysis."
                )
        mediators, auxiliary = (
            tuple(replace(each, values=np.where(early, np.nan, each.values)) for each in variables)
            for variables in (coded.mediators, coded.auxiliary)
        )
        horizon = min(default_horizon(coded.take(each), time.values[each], measured) for each in coded.sets)
        family = TimeToEvent(measured, horizon, horizon, unit_of(time))
        return replace(coded, family=family, mediators=mediators, auxiliary=auxiliary, follow_up=time), notes

    def worded(self, follow_up: Variable) -> Family:
        return replace(self, time_unit=unit_of(follow_up))

    def could_hold(self, outcome: Variable, follow_up: Variable | None) -> bool:
        known = follow_up and len(outcome.levels or ()) > 1 and outcome.seen.all() and (follow_up.values >= 0).all()
        return bool(known and 0 <= self.mediator_time < self.usual_horizon == self.horizon)

    def left_early(self, trial: Trial) -> np.ndarray:
        return _left_early(times_of(trial), trial.outcome.values, self.mediator_time)

    def _first_events(self, trial: Trial) -> list[float]:
        """In each arm, after the mediator's time."""
        arms = incidence_by_arm(trial)
        return [each.times[(each.times > self.mediator_time) & (each.events > 0)].min(initial=np.inf) for each in arms]

    def horizons(self, trial: Trial) -> tuple[float, float]:
        """The earliest and the latest that these people allow."""
        return float(max(self._first_events(trial))), float(min(each.times[-1] for each in incidence_by_arm(trial)))

    def vet(self, trial: Trial, where: str, field: str) -> None:
        event, firsts = f"“{trial.outcome.name}” = “{self.event(trial.outcome)}”", self._first_events(trial)
        for name, incidence, first in zip(trial.arm_names, incidence_by_arm(trial), firsts, strict=True):
            if not first <= self.usual_horizon:
                span = f" between the mediator's time, {brief(self.mediator_time)}, and {brief(self.usual_horizon)}"
                text = f"Arm “{name}” has no events ({event}){where}{span * bool(incidence.events.any())}"
                raise InputError(f"{text}, so its hazard cannot be modelled.", field=field)
        for each in trial.mediators:
            if np.nanmin(each.values) == np.nanmax(each.values):
                text = f"“{each.name}” is the same for everyone{where} who reached the mediator's time."
                raise InputError(text, field="subgroup" if where else "mediator")

    def complete_cases(self, trial: Trial) -> Trial:
        """To drop those who lack a mediator would raise the risk before it, so they are censored at its time."""
        lacking = ~trial.mediators_seen & (times_of(trial) > self.mediator_time)
        if trial.covariates_seen.all() and not lacking.any():
            return trial
        assert trial.follow_up is not None
        time = replace(trial.follow_up, values=np.where(lacking, self.mediator_time, times_of(trial)))
        status = replace(trial.outcome, values=np.where(lacking, CENSORED, trial.outcome.values))
        kept = trial.covariates_seen & ~(lacking & (self.mediator_time == 0))
        return replace(trial, outcome=status, follow_up=time).take(kept)

    def summarised(self, settings: Sensitivity, trial: Trial) -> Family:
        self.refuse_choices(settings, "risk", "rmst", "horizon")
        horizon, (earliest, latest) = settings.horizon or self.usual_horizon, self.horizons(trial)
        if horizon <= self.mediator_time:
            raise InputError(
                f"The mediator's time, {brief(self.mediator_time)}, is not before the horizon, {brief(horizon)}, so "
                "the mediator can explain no event by then.",
                field="horizon",
                fix="Choose a later horizon, or correct mediator_time.",
            )
        for name, incidence, first in zip(
            trial.arm_names, incidence_by_arm(trial), self._first_events(trial), strict=True
        ):
            fix = f"Choose a horizon from {brief(earliest, 6)} to {brief(latest, 6)}."
            if horizon > incidence.times[-1]:
                text = f"The horizon, {brief(horizon)}, is past the end of follow-up in arm “{name}”."
                raise InputError(text, field="horizon", fix=fix)
            if horizon < first:
                text = f"Arm “{name}” has no events between the mediator's time and the horizon, {brief(horizon)}."
                raise InputError(text, field="horizon", fix=fix)
        kind = RestrictedMean if settings.summary == "rmst" else TimeToEvent
        return kind(self.mediator_time, self.usual_horizon, horizon, self.time_unit)

    @abstractmethod
    def worth(self, times: np.ndarray) -> np.ndarray:
        """What an event at each time adds to the mean."""

    @property
    def _without_event(self) -> float:
        return 0.0

    def _piece_worths(self, incidence: Incidence, knots: np.ndarray) -> np.ndarray:
        """The mean worth of an event in the piece that ends at each knot."""
        pieces, size = np.searchsorted(knots, incidence.times), len(knots) + 1
        worth, rise = (
            np.bincount(pieces, each * incidence.rises, size)[:-1] for each in (self.worth(incidence.times), 1)
        )
        return np.divide(worth, rise, where=rise > 0, out=self.worth(knots))

    def summary(self, trial: Trial, knots: np.ndarray, uniforms: np.ndarray | None = None) -> Summary:
        worths = np.array([[self._piece_worths(each, knots) for each in incidence_by_arm(trial)]])
        return Summary(-np.diff(self._drawn(worths, trial, knots, uniforms), append=0), self._without_event)

    def _drawn(self, worths: np.ndarray, trial: Trial, knots: np.ndarray, uniforms: np.ndarray | None) -> np.ndarray:
        return worths

    def among_measured(self, trial: Trial, knots: np.ndarray, curves: np.ndarray, arm: int) -> np.ndarray:
        early, incidence = np.count_nonzero(knots <= self.mediator_time), incidence_by_arm(trial)[arm]
        before, when = curves[:, early - 1 : early] if early else 0.0, self.mediator_time
        uncompeted = incidence.at(incidence.event_free, when, 1.0) / (1 - incidence.risk(when))
        return ((curves - before) / np.maximum((1 - before) * uncompeted, 1e-6)).clip(0, 1)

    def with_unmeasured(self, rng: np.random.Generator, trial: Trial, arm: int, means: np.ndarray) -> np.ndarray:
        incidence = incidence_by_arm(trial)[arm]
        if not (left := 1 - float(incidence.at(incidence.event_free, self.mediator_time, 1.0))):
            return means
        early, size = incidence.times <= self.mediator_time, len(incidence.places)
        of_leavers = self._without_event + self.worth(incidence.times[early]) @ incidence.rises[early] / left
        share = rng.beta(size * left, size * (1 - left), (len(means), 1))
        return share * of_leavers + (1 - share) * means

    def values(self, trial: Trial, groups: np.ndarray | None = None) -> np.ndarray:
        found = np.empty(len(trial))
        for group in np.unique(by := trial.arm if groups is None else groups):
            own = by == group
            incidence = incidence_by_arm(trial)[group] if groups is None else Incidence.among(trial, own)
            found[own] = self._without_event + incidence.pseudo_values(self.worth(incidence.times))
        return found

    def event(self, outcome: Variable) -> str | None:
        return (outcome.levels or ())[EVENT]

    def groups(self, outcome: Variable) -> dict[str, np.ndarray]:
        kinds = {"With the event": outcome.values == EVENT, "Censored": outcome.values == CENSORED}
        return kinds | {"Competing event": outcome.values > EVENT}

    def counts(self, trial: Trial) -> dict[str, np.ndarray]:
        """The first three add up to everyone."""
        status, early = trial.outcome.values, self.left_early(trial)
        rows = {"events": status == EVENT, "competing_events": status > EVENT, "censored": status == CENSORED}
        rows |= {"left_before_mediator": early, "events_before_mediator": early & (status == EVENT)}
        if not self.has_competing(trial):
            del rows["competing_events"]
        return {name: np.bincount(trial.arm[chosen], minlength=2) for name, chosen in rows.items()}

    def events_by_horizon(self, trial: Trial) -> np.ndarray:
        """[arm]"""
        return np.bincount(trial.arm[(trial.outcome.values == EVENT) & (times_of(trial) <= self.horizon)], minlength=2)

    def describe(self, outcome: Variable) -> str:
        censored, event, *competing = outcome.levels or ()
        parts = [f"time to event; the event is “{event}”", f"competing: {quoted(competing)}" * bool(competing)]
        return "; ".join(filter(None, [*parts, f"censored: {censored}" * bool(censored)]))

    def has_competing(self, trial: Trial) -> bool:
        return len(trial.outcome.levels or ()) > 2

    def estimator(self, trial: Trial) -> str:
        """The usual one of an arm's risk."""
        return "Aalen–Johansen" if self.has_competing(trial) else "Kaplan–Meier"

    def when(self, time: float) -> str:
        """Such as "day 120"."""
        return f"{self.time_unit or 'time'} {brief(time)}"


@dataclass(frozen=True)
class TimeToEvent(Risk, Censored):
    """With competing events, the risk is a cumulative incidence."""

    scales = MappingProxyType({**Risk.scales, "hazard_ratio": "Cumulative hazard ratio"})
    estimate_title = "Risk"

    def worth(self, times: np.ndarray) -> np.ndarray:
        return (times <= self.horizon) * 1.0

    def _drawn(self, worths: np.ndarray, trial: Trial, knots: np.ndarray, uniforms: np.ndarray | None) -> np.ndarray:
        """The share of a piece's risk that comes by the horizon is uncertain too: beta, under the bootstrap."""
        piece = min(int(np.searchsorted(knots, self.horizon)), len(knots) - 1)
        if uniforms is None or knots[piece] == self.horizon:
            return worths
        worths = np.repeat(worths, len(uniforms), axis=0)
        for arm, incidence in enumerate(incidence_by_arm(trial)):
            events, share = (
                incidence.events[np.searchsorted(knots, incidence.times) == piece].sum(),
                worths[0, arm, piece],
            )
            if 0 < share < 1:
                worths[:, arm, piece] = betaincinv(share * events, (1 - share) * events, uniforms[:, arm])
        return worths

    def measure(self, name: str) -> str:
        return f"Risk of {name} by {self.when(self.horizon)}"

    def in_sentence(self, name: str) -> str:
        return f"the risk of “{name}” by {self.when(self.horizon)}"


@dataclass(frozen=True)
class RestrictedMean(Censored):
    """The horizon less the mean time lost to the event."""

    scales = MappingProxyType({"difference": "Restricted mean difference", "rmst_ratio": "Restricted mean ratio"})
    estimate_title = "Restricted mean"
    directions = MappingProxyType({"later": 1, "sooner": -1})
    assumption5_obstacle = "The Assumption 5 comparison needs a binary outcome. Compare the risk by the horizon."

    @property
    def limits(self) -> tuple[float, float]:
        return 0.0, self.horizon

    def display_unit(self, trial: Trial) -> str:
        assert trial.follow_up is not None
        return f"{self.time_unit}s" if self.time_unit else f"units of {trial.follow_up.label}"

    @property
    def _without_event(self) -> float:
        return self.horizon

    def worth(self, times: np.ndarray) -> np.ndarray:
        return np.minimum(times - self.horizon, 0.0)

    def measure(self, name: str) -> str:
        return f"Mean time without {name}, up to {self.when(self.horizon)}"

    def in_sentence(self, name: str) -> str:
        return f"the mean time without “{name}” up to {self.when(self.horizon)}"

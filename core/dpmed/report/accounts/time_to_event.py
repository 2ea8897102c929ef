"""The account of a time to an event."""

from dataclasses import replace
from typing import Any

import numpy as np

from dpmed.data.comparisons import Comparison
from dpmed.data.identifiers import looks_like_censoring
from dpmed.data.trial import Trial, Variable
from dpmed.outcomes.time_to_event.family import Censored, RestrictedMean
from dpmed.outcomes.time_to_event.incidence import EVENT
from dpmed.report.accounts.account import DESIGN_FLOW, FLOW, Account
from dpmed.report.mediator_names import the_mediator
from dpmed.wording import quoted

MISSING_VALUES = {
    "complete_cases": "People with a missing covariate were left out, and those who reached the mediator's time with "
    "no mediator were followed no further.",
    "no_event": "A blank status counted as censored. Other missing values were taken to be missing at random.",
}


class TimeAccount(Account):
    follow_up_role, follow_up_meaning = "time", "time to an event or to censoring"
    conventional = (
        "conventional regressions, the outcome's being of pseudo-values among those who reached the mediator's time, "
        "joined to each arm's risk before it,"
    )
    confounding_note = (
        "For a time to an event, c is the correlation with the latent variable behind the event's hazard after the "
        "mediator's time, so that a positive c joins a higher mediator to an earlier event."
    )
    baseline_note = "A mediator counts here as missing for those who left before it was measured."
    icc_note = ", and for the outcome from its pseudo-values"
    ratio_note = (
        "The cumulative hazard ratio is the ratio of −log(1 − risk) at the horizon. It compares whole populations, "
        "needs no proportional hazards, and is not the hazard ratio of a Cox model."
    )

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        assert isinstance(trial.family, Censored)
        assert trial.follow_up is not None
        self.family, self.time = trial.family, trial.follow_up.label
        if looks_like_censoring(trial.outcome.name, trial.outcome.label) and self.name != trial.outcome.label:
            # "CNSR = 0" says nothing to someone who does not know the flag.
            self.name, self.title = f"the event ({self.name})", f"The event ({self.name})"
            self.quoted = self.name
        self.restricted, self.competing = isinstance(trial.family, RestrictedMean), (trial.outcome.levels or ())[2:]
        self.horizon, self.measured = map(self.family.when, (self.family.horizon, self.family.mediator_time))

    @property
    def qualifier(self) -> str:
        return f" {'up to' if self.restricted else 'by'} {self.horizon}"

    @property
    def quantity(self) -> str:
        return f"{'time without ' * self.restricted}{self.name}{self.qualifier}"

    @property
    def choice(self) -> dict[str, Any]:
        return {"summary": "rmst" if self.restricted else "risk", "horizon": self.family.horizon}

    @property
    def outcome_sentence(self) -> str:
        competing = f", with {quoted(self.competing, 30)} competing" * bool(self.competing)
        return (
            f"The outcome was the time to {self.quoted}, given by “{self.time}”{competing}. All other follow-up was "
            f"censored. {'Every' if self.trial.several else 'The'} mediator was taken to be known at {self.measured}."
        )

    @property
    def has_usual_horizon(self) -> bool:
        return self.family.horizon == self.family.usual_horizon

    @property
    def estimand(self) -> str:
        risk = (
            "its cumulative incidence in the presence of the competing events"
            if self.competing
            else "one less survival"
        )
        mean = (
            "so time after a competing event does not count as lost"
            if self.competing
            else "which is the restricted mean survival time (Royston and Parmar, 2013)"
        )
        early = (
            f" Up to and including {self.measured} the hazard depended on the arm and any covariates alone, so that "
            "everyone randomised counted and an early event belongs to the direct effect."
        )
        return (
            f"Here the mean outcome is {self.in_sentence}. "
            + "That horizon is dpmed's default: the latest round time at which enough of each arm was at risk. "
            * self.has_usual_horizon
            + f"The risk of the event is {risk}. The restricted mean is the horizon less the mean time lost to the "
            f"event, {mean}. Both came from the same draws.{early * (self.family.mediator_time > 0)}"
        )

    @property
    def brief_note(self) -> str:
        early = f"The mediator was taken to be known by {self.measured}; earlier events counted as direct effects. "
        competing = f"We treated {quoted(self.competing)} as competing, and took" if self.competing else "We took"
        usual = "The horizon was the latest round time with enough people at risk. " * self.has_usual_horizon
        early *= self.family.mediator_time > 0
        return f"{early}{usual}{competing} censoring to be uninformative, given the model."

    @property
    def among(self) -> str:
        return f"Among those still at risk after {self.measured}." * (self.family.mediator_time > 0)

    @property
    def tilt_caveat(self) -> str:
        text = (
            f"This analysis takes “{self.quantity}” as one outcome. It therefore acts on the events up to "
            f"{self.measured} too, although the mediator cannot change those."
        )
        return text * (self.family.mediator_time > 0)

    @property
    def own_check(self) -> str:
        source = "Aalen and Johansen (1978)" if self.competing else "Kaplan and Meier (1958)"
        return f"Each arm's fitted risk was held against the estimate of {source}."

    @property
    def shown_outcome(self) -> Variable:
        status, kinds = self.trial.outcome, ("Censored", "With the event", "With a competing event")
        return replace(status, values=status.values.clip(max=EVENT + 1), levels=kinds[: len(status.levels or ())])

    @property
    def flow_note(self) -> str:
        return (
            f"{super().flow_note} Those who left before the mediator's time had no mediator to measure, and count in "
            "the effects. Events and censorings are over all follow-up."
        )

    @property
    def summaries_title(self) -> str:
        return f"Effects on the risk of {self.quoted}, and on the mean time without it, up to {self.horizon}"

    def summaries(self) -> dict[str, dict[str, Any]]:
        return {f"Risk by {self.horizon}": {"summary": "risk"}, "Restricted mean": {"summary": "rmst"}}

    def assumptions(self) -> list[tuple[str, str]]:
        mediator, covariates = the_mediator(self.trial), bool(self.trial.covariates)
        each = "Each mediator" if self.trial.several else mediator
        several = len(self.competing) > 1
        early = (
            f"{each} is known at {self.measured}, and explains no event up to then: those belong to the direct "
            f"effect. Someone who left by then would have had a value like those of others in the same arm"
            f"{' with the same covariates' * covariates}, so leaving early says nothing more of it."
        )
        censoring = (
            f"Being censored says nothing of a person's risk, once the arm{', the covariates' * covariates} and, after "
            f"{self.measured}, {mediator}{' and the auxiliary columns' * bool(self.trial.auxiliary)} are known."
        )
        competing = (
            f"No one can have {self.quoted} after {'any of ' * several}{quoted(self.competing, 30)}. An arm can "
            "therefore lower the risk of the event by raising that of a competing one, and the effects include this."
        )
        said = [("Early events", early)] * (self.family.mediator_time > 0) + [("Censoring", censoring)]
        return said + [("Competing events", competing)] * bool(self.competing)

    def missing_values(self, choice: str) -> str:
        return MISSING_VALUES.get(choice) or super().missing_values(choice)

    def lacks_values(self) -> bool:
        trial = self.trial
        return not ((trial.mediators_seen | self.family.left_early(trial)) & trial.covariates_seen).all()

    def flow(self, comparison: Comparison) -> dict[str, tuple[str, np.ndarray]]:
        trial = comparison.trial
        counts = {name: row.to_numpy() for name, row in comparison.flow().iterrows()}
        counts["events_by_horizon"] = self.family.events_by_horizon(trial)
        labels = {
            "randomised": FLOW["randomised"],
            "left_before_mediator": f"Left before the mediator's time, {self.measured}",
            "events_before_mediator": "Of those, with the event",
            "both_seen": f"Reached it, with {'every' if trial.several else 'the'} mediator seen",
            "mediator_missing": f"Reached it, with {'a' if trial.several else 'the'} mediator missing",
            **{name: FLOW[name] for name in ("covariate_missing", "analysed")},
            "events": "With the event",
            "events_by_horizon": f"Of those, by {self.horizon}",
            "competing_events": "With a competing event",
            "censored": "Censored",
            **DESIGN_FLOW,
        }
        return {name: (label, counts[name]) for name, label in labels.items() if name in counts}

    def constants(self) -> dict[str, float]:
        return {
            "mediator_time": self.family.mediator_time,
            "horizon": self.family.horizon,
            "rmst": int(self.restricted),
        }

"""The account of an outcome whose name says all: a binary or a numeric one."""

from typing import Any, ClassVar

import numpy as np

from dpmed.analysis.names import outcome_name
from dpmed.data.comparisons import Comparison
from dpmed.data.trial import Trial, Variable
from dpmed.spec.sensitivity import Scale

DESIGN_FLOW = {
    "clusters": "Clusters",
    "clusters_with_outcomes": "Of those, with an outcome analysed",
    "effective_sample_size": "Effective sample size, given the weights",
}
FLOW = {
    "randomised": "Randomised",
    "both_seen": "Mediator and outcome both seen",
    "mediator_missing": "Only the mediator missing",
    "outcome_missing": "Only the outcome missing",
    "both_missing": "Both missing",
    "covariate_missing": "One or more covariates missing",
    "analysed": "Analysed",
    "events": "Of those, with the event",
    "events_counted": "Their events",
    **DESIGN_FLOW,
}
FLOW_OF_SEVERAL = {
    "both_seen": "Every mediator and the outcome seen",
    "mediator_missing": "One or more mediators missing, outcome seen",
    "both_missing": "One or more mediators and the outcome missing",
}
MISSING_VALUES = {
    "at_random": "No one was left out for a missing value, and missing values were taken to be missing at random.",
    "complete_cases": "Only people with no missing value were analysed.",
    "no_event": "A missing outcome counted as no event. Other missing values were taken to be missing at random.",
}


class Account:
    """A sentence that does not apply is empty."""

    follow_up_role: ClassVar[str] = ""  # the setting that names the trial's `follow_up`
    follow_up_meaning: ClassVar[str] = ""
    conventional: ClassVar[str] = "conventional linear or logistic regressions"
    confounding_note: ClassVar[str] = ""  # what the correlation c is of
    baseline_note: ClassVar[str] = ""
    ratio_note: ClassVar[str] = ""
    horizon = measured = ""  # such as "day 120", for a time to an event and its mediator
    icc_note: ClassVar[str] = ""  # a clause on what the outcome's intraclass correlation is of

    def __init__(self, trial: Trial) -> None:
        self.trial, self.name = trial, outcome_name(trial)
        self.title = self.name  # at the start of a line
        self.quoted = f"“{self.name}”"  # inside a sentence, since a label may be a clause

    @property
    def in_sentence(self) -> str:
        return self.trial.family.in_sentence(self.name).replace(f"“{self.name}”", self.quoted)

    @property
    def qualifier(self) -> str:
        """What must follow the name of a scale for an effect to be understood, such as " by day 120"."""
        return ""

    @property
    def quantity(self) -> str:
        """What each person has, whose mean is compared."""
        return self.name

    @property
    def subject(self) -> str:
        """What the effects are on, in a title. A label may be a clause, and so is quoted."""
        return self.in_sentence

    @property
    def compared(self) -> str:
        """A footnote for a table whose title does not say which mean it is of."""
        return f"Effects are on {self.in_sentence}." * (self.quantity != self.name or bool(self.qualifier))

    @property
    def choice(self) -> dict[str, Any]:
        """The summary, horizon and threshold in force, with any default filled in."""
        return {}

    @property
    def outcome_sentence(self) -> str:
        return f"The {self.trial.family.name} outcome was “{self.name}”."

    @property
    def estimand(self) -> str:
        """What the mean outcome is, for the methods."""
        return ""

    @property
    def brief_note(self) -> str:
        """What a short paragraph of methods must add on this kind of outcome."""
        return ""

    @property
    def among(self) -> str:
        """Whom a figure along the mediator is of, if not everyone."""
        return ""

    @property
    def tilt_caveat(self) -> str:
        """What the article's analyses, which see one number for each person, miss of this outcome."""
        return ""

    @property
    def own_check(self) -> str:
        return ""

    @property
    def shown_outcome(self) -> Variable:
        """As a table of the observed values describes it."""
        return self.trial.outcome

    @property
    def flow_note(self) -> str:
        return f"The event is “{outcome_name(self.trial)}”." if self.trial.family.event(self.trial.outcome) else ""

    @property
    def summaries_title(self) -> str:
        return ""

    def units(self, scale: Scale) -> str:
        """To follow a title."""
        return f" ({unit})" if (unit := self.trial.family.effect_display(self.trial, scale).unit) else ""

    def summaries(self) -> dict[str, dict[str, Any]]:
        """Each mean that a report shows, by its label, as the settings that choose it."""
        return {}

    def assumptions(self) -> list[tuple[str, str]]:
        """Those beyond the article's, each with its name."""
        return []

    def missing_values(self, choice: str) -> str:
        return MISSING_VALUES[choice]

    def lacks_values(self) -> bool:
        trial = self.trial
        return not (trial.mediators_seen & trial.outcome.seen & trial.covariates_seen).all()

    def flow(self, comparison: Comparison) -> dict[str, tuple[str, np.ndarray]]:
        """Each row's label and its counts by arm."""
        labels = FLOW | (FLOW_OF_SEVERAL if self.trial.several else {})
        trial, rows = comparison.trial, {}
        for name, row in comparison.flow().iterrows():
            # Events beneath "Analysed" would be read as a share of them all.
            if name in ("events", "events_counted"):
                rows["with_outcome"] = (
                    "Of those, with an outcome",
                    np.bincount(trial.arm[trial.outcome.seen], minlength=2),
                )
            rows[name] = labels[name], row.to_numpy()
        return rows

    def columns(self) -> dict[str, np.ndarray]:
        """For the QC bundle: what is needed of each person besides the coded outcome."""
        return {self.follow_up_role: self.trial.follow_up.values} if self.trial.follow_up else {}

    def constants(self) -> dict[str, float]:
        """For the QC bundle: the numbers that define the mean."""
        return {}

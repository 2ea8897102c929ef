"""A number of events, perhaps over unequal follow-up. Its rate is compared, whatever its distribution."""

from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

import numpy as np

from dpmed.data.columns import rows_named
from dpmed.data.comparisons import CodedTable
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable
from dpmed.data.variables import amounts, refuse_empty_or_dates, refuse_rows
from dpmed.errors import InputError, Offer
from dpmed.outcomes.family import Family, ModelWords
from dpmed.spec import Spec, label_of
from dpmed.wording import people


def exposure_of(trial: Trial) -> np.ndarray:
    """0 where the outcome is missing."""
    return np.where(trial.outcome.seen, trial.follow_up.values if trial.follow_up else 1.0, 0.0)


@dataclass(frozen=True)
class Count(Family):
    exposure: str = ""  # its label, if it has one
    exposure_unit: str = ""

    name = "count"
    title = "Count"
    noun = "a count"
    roles = ("exposure",)
    limits = (0.0, np.inf)
    scales = MappingProxyType({"difference": "Rate difference", "rate_ratio": "Rate ratio"})
    link = "log"
    shift_unit = "log rate"
    estimate_title = "Rate"
    scored_by = "counts:CountOutcome"
    scored_words = ModelWords(
        "a Bayesian log-linear regression for its rate",
        "log rates",
        "People were weighted as in a negative binomial model, but only the mean was claimed: the uncertainty came "
        "from a Bayesian bootstrap of the scores, so that it holds under any overdispersion or excess of zeros.",
        baseline="baseline rate",
    )

    def example(self, latent: np.ndarray) -> dict[str, Any]:
        exposure = np.linspace(1, 2, len(latent))
        return {"outcome": np.floor(exposure * np.exp(latent)), "exposure": exposure}

    def code(self, table: Table, column: str, roles: Spec) -> Variable:
        numbers = amounts(table, column, "outcome", roles)
        if (wrong := (numbers < 0) | (numbers % 1 > 0)).any():
            raise InputError(
                f"A count is a whole number from 0 up, but “{column}” is {label_of(numbers[wrong][0])} in "
                f"{rows_named(table, wrong)}.",
                field="outcome",
                fix="Give the number of events and not their rate, or analyse it as a numeric outcome.",
                offers=[Offer("Analyse its mean", {"outcome_type": "numeric", "exposure": None})],
            )
        self.refuse_event(roles)
        return Variable(column, table.label(column), numbers)

    def prepare(self, table: Table, coded: CodedTable, roles: Spec) -> tuple[CodedTable, list[str]]:
        if not (column := roles.exposure):
            return coded, []
        refuse_empty_or_dates(table, column, "exposure")
        lengths, counts, what = amounts(table, column, "exposure", roles), coded.outcome.values, "The exposure"
        refuse_rows(table, column, "exposure", what, "negative", lengths < 0)
        refuse_rows(table, column, "exposure", what, "missing beside a count", np.isnan(lengths) & coded.outcome.seen)
        refuse_rows(table, column, "exposure", what, "0 beside a count above 0", (lengths == 0) & (counts > 0))
        unobserved = int(((lengths == 0) & coded.outcome.seen).sum())
        return replace(
            coded,
            family=Count(table.label(column)),
            outcome=replace(coded.outcome, values=np.where(lengths > 0, counts, np.nan)),
            follow_up=Variable(column, table.label(column), lengths),
        ), [f"Taken to have no outcome, since “{column}” is 0: {people(unobserved)}."] * bool(unobserved)

    def worded(self, follow_up: Variable) -> Family:
        return Count(follow_up.label, follow_up.unit.removesuffix("s"))

    @property
    def per(self) -> str:
        """Such as "per year". Empty with no exposure."""
        return f"per {self.exposure_unit or f'unit of {self.exposure}'}" if self.exposure else ""

    def display_unit(self, trial: Trial) -> str:
        return f"{trial.outcome.unit} {self.per}".strip()

    def could_hold(self, outcome: Variable, follow_up: Variable | None) -> bool:
        return super().could_hold(outcome, None) and (not follow_up or bool((follow_up.values[outcome.seen] > 0).all()))

    def vet(self, trial: Trial, where: str, field: str) -> None:
        for arm, name in enumerate(trial.arm_names):
            if not (trial.outcome.values[trial.arm == arm] > 0).any():
                text = f"“{trial.outcome.name}” is 0 for everyone in arm “{name}”{where}, so it has no rate to model."
                raise InputError(text, field=field)

    def values(self, trial: Trial, groups: np.ndarray | None = None) -> np.ndarray:
        """The group's rate, and each person's influence on it. A short follow-up then gives no wild value."""
        groups, lengths, counts = trial.arm if groups is None else groups, exposure_of(trial), trial.outcome.values
        events, time, size = (
            np.bincount(groups, each)[groups] for each in (np.nan_to_num(counts), lengths, lengths > 0)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            return (events + size * (counts - lengths * events / time)) / time

    def response(self, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        return trial.outcome.values / exposure_of(trial), exposure_of(trial)

    def counts(self, trial: Trial) -> dict[str, np.ndarray]:
        return {"events_counted": np.bincount(trial.arm, np.nan_to_num(trial.outcome.values), 2).astype(np.int64)}

    def describe(self, outcome: Variable) -> str:
        return f"count, as a rate for one unit of “{self.exposure}”" if self.exposure else "count"

    def shift_reach(self, trial: Trial) -> tuple[float, float]:
        return 1.5, 3.0

    def measure(self, name: str) -> str:
        return f"Rate of {name} {self.per}" if self.exposure else super().measure(name)

    def in_sentence(self, name: str) -> str:
        per = self.per if self.exposure_unit else f"per unit of “{self.exposure}”"
        return f"the rate of “{name}” {per}" if self.exposure else super().in_sentence(name)


FAMILY = Count()

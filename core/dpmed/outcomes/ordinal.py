"""Ordered grades, compared by their mean score or by the chance of reaching one. Its levels run from low to high."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dpmed.data import offers
from dpmed.data.columns import MEANS_MISSING, Levels, holds_numbers, levels_of, rows_named
from dpmed.data.comparisons import CodedTable
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable
from dpmed.data.variables import amounts, categorical, refuse_constant
from dpmed.errors import InputError, Offer
from dpmed.outcomes.family import Family, ModelWords, Risk, Summary
from dpmed.spec import Sensitivity, Spec, label_of
from dpmed.wording import listed, quoted

MOST_GRADES = 30
IN_ORDER = Offer("Put its grades in order", {"outcome_type": "ordinal"}, asks="outcome_order")


def _own_order(table: Table, column: str) -> tuple[str, ...]:
    """An ordered factor's levels, with the grades that no one has, or numbers that their file calls ordinal."""
    cells = table.frame[column]
    if column in table.ordinal:
        return levels_of(table, column).names
    if not (isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered):
        return ()
    names = map(label_of, cells.dtype.categories)
    return tuple(name for name in names if not MEANS_MISSING.match(name) or (cells == name).any())


def _in_order(table: Table, levels: Levels, order: tuple[str, ...], roles: Spec) -> Variable:
    """A grade that no one has keeps its place, so that the scores stay true."""
    stated = [levels.match(label) for label in order]
    found = [level for level in stated if level is not None]
    if len(set(found)) < len(found):
        raise InputError("The outcome's order names a grade twice.", field="outcome_order")
    if unplaced := [level for level in range(len(levels.names)) if level not in found]:
        raise InputError(
            f"No order is given for {quoted(levels.names[level] for level in unplaced)} in the outcome "
            f"“{levels.column}”.",
            field="outcome_order",
            fix="List all its grades from lowest to highest.",
            offers=[IN_ORDER, *offers.missing(table, roles, levels.column, [levels.raw[each] for each in unplaced])]
            if found
            else [IN_ORDER],
        )
    rank = np.full(len(levels.names) + 1, np.nan)
    rank[found] = [place for place, level in enumerate(stated) if level is not None]
    names = tuple(label if level is None else levels.names[level] for label, level in zip(order, stated, strict=True))
    return Variable(levels.column, table.label(levels.column), rank[levels.codes], names)


def _refuse_unknown_grade(table: Table, levels: Levels, roles: Spec) -> None:
    """A factor's level such as "Unknown" would count as its highest grade."""
    for level, name in enumerate(levels.names):
        if MEANS_MISSING.match(name):
            raise InputError(
                f"The outcome “{levels.column}” is “{name}” in {rows_named(table, levels.codes == level)}, which "
                "would count as a grade.",
                field="outcome",
                fix="Leave those cells blank or, if it is a grade, list the grades in order.",
                offers=[*offers.missing(table, roles, levels.column, [levels.raw[level]]), IN_ORDER],
            )


@dataclass(frozen=True)
class Ordinal(Family):
    scores: tuple[float, ...] = ()  # of its levels

    name = "ordinal"
    title = "Ordered grades"
    noun = "an ordinal outcome"
    roles = ("outcome_order",)
    has_curves = True
    shift_unit = "points of the score"
    estimate_title = "Mean score"
    scored_by = "grades:GradeOutcome"
    scored_words = ModelWords(
        "a Bayesian cumulative logit regression",
        "standard deviations of the latent variable, each 1.7 in the log odds",
        "Each arm had its own cut points, under a light prior: one person spread over the grades as both arms together "
        "were, and 0.4 of a person at each end. With three grades or more, the spread of the latent variable could "
        "follow the mediator and the covariates (McCullagh, 1980), so the odds need not be proportional.",
        baseline="set of cut points",
    )
    assumption5_obstacle = "The Assumption 5 comparison needs a binary outcome. Choose a threshold to make one."

    @property
    def limits(self) -> tuple[float, float]:
        return min(self.scores), max(self.scores)

    def example(self, latent: np.ndarray) -> dict[str, Any]:
        return {"outcome": np.digitize(latent, [-0.5, 0.3, 1])}

    def is_plain_in(self, table: Table, column: str, roles: Spec) -> bool:
        return (
            roles.event is None and bool(_own_order(table, column)) and 2 < table.frame[column].nunique() <= MOST_GRADES
        )

    def code(self, table: Table, column: str, roles: Spec) -> Variable:
        self.refuse_event(roles)
        levels, order = levels_of(table, column), roles.outcome_order or _own_order(table, column)
        if len(levels.names) < 2:
            raise refuse_constant(column, listed(levels.names), "outcome")
        if (count := max(len(levels.names), len(roles.outcome_order))) > MOST_GRADES:
            raise InputError(
                f"The outcome “{column}” has {count:,} grades, and the limit is {MOST_GRADES}.",
                field="outcome_type",
                offers=[Offer("Analyse its mean", {"outcome_type": "numeric", "outcome_order": ()})],
            )
        if not order and holds_numbers(table, column):
            numbers = amounts(table, column, "outcome", roles)
            return categorical(table, levels, list(np.argsort(pd.Series(numbers).groupby(levels.values).mean())))
        if order and not roles.outcome_order:
            _refuse_unknown_grade(table, levels, roles)
        return _in_order(table, levels, order, roles)

    def prepare(self, table: Table, coded: CodedTable, roles: Spec) -> tuple[CodedTable, list[str]]:
        """Numbers are their own scores, unless an order was given that is not theirs."""
        levels, names = levels_of(table, coded.outcome.name), coded.outcome.levels or ()
        stored = [levels.raw[levels.names.index(name)] if name in levels.names else name for name in names]
        numbers = pd.to_numeric(np.array(stored, dtype=object), errors="coerce").astype(float)
        scores = numbers if np.isfinite(numbers).all() and (np.diff(numbers) > 0).all() else np.arange(len(names))
        return replace(coded, family=Ordinal(tuple(map(float, scores)))), []

    def could_hold(self, outcome: Variable, follow_up: Variable | None) -> bool:
        return len(self.scores) == len(outcome.levels or ()) > 1 and bool((np.diff(self.scores) > 0).all())

    def vet(self, trial: Trial, where: str, field: str) -> None:
        if len(grades := np.unique(trial.outcome.values[trial.outcome.seen])) < 2:
            grade = (trial.outcome.levels or ())[int(grades[0])]
            text = f"The outcome “{trial.outcome.name}” is “{grade}” for everyone in arms {quoted(trial.arm_names)}"
            raise InputError(f"{text}{where}.", field=field)

    def thresholds(self, trial: Trial) -> range:
        """The grades that some of these people reach, and some do not."""
        return range(int(np.nanmin(trial.outcome.values)) + 1, int(np.nanmax(trial.outcome.values)) + 1)

    def summarised(self, settings: Sensitivity, trial: Trial) -> Family:
        self.refuse_choices(settings, "mean", "risk", "threshold")
        if settings.summary == "mean" or (settings.threshold is None and settings.summary is None):
            return Ordinal(self.scores)
        names, wanted = trial.outcome.levels or (), settings.threshold
        fix = f"Choose one of {quoted([names[grade] for grade in self.thresholds(trial)], MOST_GRADES)}."
        if wanted is None:
            raise InputError("The risk of an ordinal outcome needs a threshold.", field="threshold", fix=fix)
        by_name = Levels("", np.empty(0, int), names, tuple(map(label_of, self.scores)), False)
        if (grade := by_name.match(wanted)) is None:
            raise InputError(f"“{trial.outcome.name}” has no grade “{wanted}”.", field="threshold", fix=fix)
        if grade not in self.thresholds(trial):
            who = "Everyone" if grade < self.thresholds(trial).start else "No one"
            raise InputError(f"{who} in this comparison is at “{names[grade]}” or above.", field="threshold", fix=fix)
        return AtOrAbove(self.scores, grade)

    def summary(self, trial: Trial, knots: np.ndarray, uniforms: np.ndarray | None = None) -> Summary:
        """Its knots are the grades that anyone has, but the lowest, and its curve the chance of each or above."""
        scores = np.take(self.scores, [int(np.nanmin(trial.outcome.values)), *knots.astype(int)])
        return Summary(np.tile(np.diff(scores), (1, 2, 1)), float(scores[0]))

    def values(self, trial: Trial, groups: np.ndarray | None = None) -> np.ndarray:
        return np.interp(trial.outcome.values, range(len(self.scores)), self.scores)

    def describe(self, outcome: Variable) -> str:
        scored = [
            name if name == label_of(score) else f"{name} ({label_of(score)})"
            for name, score in zip(outcome.levels or (), self.scores, strict=True)
        ]
        return f"ordinal: {' < '.join(scored)}"

    def measure(self, name: str) -> str:
        return f"Mean score of {name}"

    def in_sentence(self, name: str) -> str:
        return f"the mean score of “{name}”"


@dataclass(frozen=True)
class AtOrAbove(Risk, Ordinal):
    grade: int = 1

    def summary(self, trial: Trial, knots: np.ndarray, uniforms: np.ndarray | None = None) -> Summary:
        return Summary(np.tile(np.arange(len(knots)) == np.searchsorted(knots, self.grade), (1, 2, 1)) * 1.0)

    def values(self, trial: Trial, groups: np.ndarray | None = None) -> np.ndarray:
        return np.where(trial.outcome.seen, trial.outcome.values >= self.grade, np.nan)

    def event(self, outcome: Variable) -> str | None:
        return f"{(outcome.levels or ())[self.grade]} or above"

    def groups(self, outcome: Variable) -> dict[str, np.ndarray]:
        reached, below = outcome.values >= self.grade, outcome.values < self.grade
        return {"With the event": reached, "Without": below, "Not known": ~outcome.seen}

    def counts(self, trial: Trial) -> dict[str, np.ndarray]:
        return {"events": np.bincount(trial.arm[trial.outcome.values >= self.grade], minlength=2)}


FAMILY = Ordinal()

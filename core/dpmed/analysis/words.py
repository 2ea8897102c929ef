"""Giving a trial the user's own words. No number changes."""

from collections.abc import Collection
from dataclasses import replace
from typing import TypeVar

from dpmed.coding.pooling import pooled
from dpmed.data.columns import find_column, levels_of
from dpmed.data.comparisons import CodedTable, Comparison
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable
from dpmed.errors import InputError
from dpmed.spec import Presentation, Spec
from dpmed.spec.presentation import SHARED_LABEL

OF_THE_TRIAL = ("labels", "arm_labels", "units", "better")
Column = TypeVar("Column", bound=Variable)


def same_words(one: Presentation, other: Presentation) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in OF_THE_TRIAL)


def _arm_labels(table: Table, treatment: Variable, spec: Spec) -> dict[str, str]:
    arms, unpooled, found = treatment.levels or (), levels_of(table, treatment.name), {}
    after_pooling = pooled(unpooled, spec.pool)
    for arm, text in spec.arm_labels.items():
        levels = unpooled if after_pooling.match(arm) is None else after_pooling
        found[arm if arm in arms else levels.names[levels.find(arm, "arm_labels")]] = text
    shown = [found.get(arm, arm) for arm in arms]
    if shared := next((label for label in shown if shown.count(label) > 1), None):
        raise InputError(SHARED_LABEL.format(shared), field="arm_labels")
    return found


def checked_words(table: Table, coded: CodedTable, spec: Spec, fields: Collection[str] = OF_THE_TRIAL) -> Spec:
    """With the columns and arms of these fields spelled as in the table. Refuses any that it lacks."""
    found = {
        field: {find_column(table, name, field): text for name, text in getattr(spec, field).items()}
        for field in ("labels", "units")
        if field in fields
    }
    if "arm_labels" in fields and spec.arm_labels:
        found["arm_labels"] = _arm_labels(table, coded.treatment, spec)
    if "better" in fields and spec.better and spec.better not in (own := coded.family.directions):
        text = f"For {coded.family.noun}, better is {' or '.join(own)}, and not {spec.better}."
        raise InputError(text, field="better")
    return spec.model_copy(update=found)


def _worded(trial: Trial, words: Presentation) -> Trial:
    def named(variable: Column) -> Column:
        own = variable.file_label or variable.label
        label, unit = words.labels.get(variable.name, own), words.units.get(variable.name, "")
        return replace(variable, label=label, file_label=own, unit=unit)

    clusters, follow_up = trial.clusters, trial.follow_up and named(trial.follow_up)
    if clusters:
        own = clusters.file_label or clusters.label
        clusters = replace(clusters, label=words.labels.get(clusters.name, own), file_label=own)
    return replace(
        trial,
        treatment=named(trial.treatment),
        outcome=named(trial.outcome),
        mediators=tuple(map(named, trial.mediators)),
        covariates=tuple(map(named, trial.covariates)),
        auxiliary=tuple(map(named, trial.auxiliary)),
        weights=trial.weights and named(trial.weights),
        follow_up=follow_up,
        clusters=clusters,
        family=trial.family.worded(follow_up) if follow_up else trial.family,
        arm_labels=tuple(words.arm_labels.get(arm, "") for arm in trial.arm_names),
        better=words.better,
    )


def worded(comparison: Comparison, words: Presentation) -> Comparison:
    """Words for a column or an arm that it lacks are passed over."""
    return replace(
        comparison,
        trial=_worded(comparison.trial, words),
        randomised=_worded(comparison.randomised, words),
        other_sets=tuple(worded(each, words) for each in comparison.other_sets),
    )

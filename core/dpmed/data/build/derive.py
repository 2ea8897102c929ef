"""One new column from its records: the change from baseline, the sum or mean over visits, and the responder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dpmed.data.build.adam import named, parameters
from dpmed.data.build.conditions import WORDS, beyond
from dpmed.data.build.records import Records, only
from dpmed.data.columns import find_column, numbers_of
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec import label_of
from dpmed.spec.recipe import Measure
from dpmed.wording import listed, people

DIGITS = 12
SIGNS = {"at_most": "≤", "below": "<", "at_least": "≥", "above": ">"}
_ALREADY_A_CHANGE = {"CHG": "change", "PCHG": "percent_change"}


@dataclass(frozen=True, eq=False)
class Derived:
    cells: Any
    label: str
    value_labels: Mapping[Any, str]
    step: str


def numbers_at(table: Table, column: str, rows: np.ndarray) -> np.ndarray:
    if table.frame[column].dtype.kind in "Mm":
        raise InputError(f"“{column}” holds dates or times, and not amounts.", field="build")
    numbers = np.full(rows.shape, np.nan)
    numbers[rows >= 0] = numbers_of(only(table, column, rows[rows >= 0]), column, "build")
    return numbers


def _without_noise(values: np.ndarray, size: np.ndarray | float) -> np.ndarray:
    """Rounded far below any measurement, so that 70.3 − 70.1 and 80.3 − 80.1 are the same number, and 0 is 0."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(DIGITS - np.ceil(np.log10(np.fmax(size, abs(values)))), 0, 22)
    return np.round(values * scale) / scale + 0.0


def _baseline(table: Table, subjects: Table, measure: Measure, value: str, rows: np.ndarray) -> tuple[np.ndarray, str]:
    if measure.baseline_visit is not None:
        return numbers_at(table, value, rows[:, -1:]), f"“{measure.baseline_visit}”"
    if not named(table, measure.baseline_column) and (column := named(subjects, measure.baseline_column)):
        return numbers_at(subjects, column, np.arange(len(rows))[:, None]), column
    column = find_column(table, measure.baseline_column, "build")
    return numbers_at(table, column, rows), column


def _calculated(
    table: Table, subjects: Table, measure: Measure, value: str, rows: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """The values, and what was done in words."""
    values = numbers_at(table, value, rows[:, : max(len(measure.visits), 1)])
    size, done = np.fmax.reduce(abs(values), axis=1), []
    if measure.change:
        if value.upper() in _ALREADY_A_CHANGE:
            raise InputError(
                f"{value} is already a change from baseline.", field="build", fix="Take the change in AVAL."
            )
        baseline, source = _baseline(table, subjects, measure, value, rows)
        values = values - baseline
        done.append(f"It is the {measure.change.replace('_', ' ')} from {source}.")
        if measure.change == "percent_change":
            if zeros := int(((baseline == 0) & ~np.isnan(values)).any(axis=1).sum()):
                done.append(f"That is missing for {people(zeros)} with a baseline of 0.")
            values, size = 100 * values / np.where(baseline == 0, np.nan, baseline), np.full(len(values), 100)
    seen, needed = (~np.isnan(values)).sum(axis=1), measure.fewest_visits or values.shape[1]
    total = np.where(seen >= needed, np.nansum(values, axis=1), np.nan)
    combined = total / np.maximum(seen, 1) if measure.combine == "mean" else total
    if measure.combine:
        enough = "all" if needed == values.shape[1] else f"at least {needed}"
        done.append(f"The {measure.combine} over the visits is taken, for people with {enough} of them.")
    if measure.change or measure.combine:
        combined = _without_noise(combined, size)
    if rule := measure.responder:
        combined = np.where(np.isnan(combined), np.nan, beyond(combined, rule.direction, rule.threshold))
        done.append(f"A responder (1) is one whose value {WORDS[rule.direction]} {label_of(rule.threshold)}.")
    return combined, done


def _label(table: Table, measure: Measure, value: str) -> str:
    what = table.label(value)
    if measure.parameter is not None:
        known = parameters(table, find_column(table, measure.parameter_column, "build"))
        what = known.get(measure.parameter, measure.parameter)
        what += "" if value.upper() in ("AVAL", "AVALC", "VALUE", *_ALREADY_A_CHANGE) else f", {table.label(value)}"
    if change := measure.change or (measure.parameter and _ALREADY_A_CHANGE.get(value.upper())):
        what = f"{change.replace('_', ' ').capitalize()} in {what}"
    if rule := measure.responder:
        what += f" {SIGNS[rule.direction]} {label_of(rule.threshold)}"  # a noun, so that it can stand in a sentence
    if measure.visits and value.upper() != "BASE":
        visits = [f"{measure.visit_column} {visit}" if visit.isdigit() else visit for visit in measure.visits]
        what += f", {measure.combine} over {listed(visits, 4)}" if measure.combine else f" at {visits[0]}"
    return what


def derive(table: Table, subjects: Table, measure: Measure, value: str, records: Records) -> Derived:
    value_labels: Mapping[Any, str] = {}
    if measure.change or measure.combine or measure.responder:
        cells, done = _calculated(table, subjects, measure, value, records.rows)
    else:
        cells, done = table.frame[value].array.take(records.rows[:, 0], allow_fill=True), []
        value_labels = table.value_labels.get(value, {})
    at = (
        [f"{measure.visit_column} is " + " or ".join(f"“{visit}”" for visit in measure.visits)]
        if measure.visits
        else []
    )
    where = f" where {listed([*records.selection, *at], 20)}" if records.selection or at else ""
    missing, absent = (
        int(pd.isna(cells).sum()),
        int((records.rows[:, : max(len(measure.visits), 1)] < 0).all(axis=1).sum()),
    )
    why = {0: "", missing: " with no record"}.get(absent, f", {absent:,} of them with no record")
    gaps = f"It is missing for {people(missing)}{why}."
    sentences = [f"“{measure.name}” is from {value} of {table.name}{where}.", *done, *records.notes]
    return Derived(cells, _label(table, measure, value), value_labels, " ".join(sentences + [gaps] * bool(missing)))

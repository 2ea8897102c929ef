"""A time to an event from its records: the length of follow-up, and how it ended."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dpmed.data.build.adam import CENSORING_FLAG, DAYS_IN, named, parameters
from dpmed.data.build.conditions import place_among
from dpmed.data.build.derive import Derived, numbers_at
from dpmed.data.build.records import Records, only
from dpmed.data.columns import find_column, levels_of, rows_numbered
from dpmed.data.identifiers import unit_of_time
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec.recipe import CENSORED, COMPETING, EVENT, Measure, TimeToEvent
from dpmed.wording import counted, listed, people, quoted

SHARE_AGREEING = 0.9  # of the times, with the dates beside them
_PLURAL_UNIT = re.compile(r"(hour|day|week|month|year)s", re.IGNORECASE)  # and not as in "Death by week 24"
_TIME_TO = re.compile(r"^time (to|until) |\s*\((in )?(hour|day|week|month|year)s\)$", re.IGNORECASE)
# Only the forms in which a day cannot be taken for a month: 2024-01-31, 2024/01/31, and SAS's 31JAN2024.
_YEAR_FIRST = r"^(\d{4})[-/](\d\d)[-/](\d\d)(?:[T ].*)?$"
_MONTH_NAMED = r"^(\d\d?)[- ]?([A-Za-z]{3})[- ]?(\d{4})(?:[: ].*)?$"
_MONTHS = {name: f"{at:02}" for at, name in enumerate(re.findall("...", "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"), 1)}


@dataclass(frozen=True, eq=False)
class Clock:
    """What a time counts."""

    unit: str = ""  # such as "day", if that is known
    first_day: int = 1  # the number of the day on which follow-up starts
    starts: np.ndarray | None = None  # each person's, in days


@dataclass(frozen=True, eq=False)
class FollowUp:
    time: Derived
    status: Derived
    clock: Clock
    warnings: list[str]


def _refuse(table: Table, rows: np.ndarray, wrong: np.ndarray, fault: str, fix: str = "Correct those cells.") -> None:
    if wrong.any():
        where = rows_numbered(table.frame.index[np.sort(rows[wrong])])
        raise InputError(f"{fault} in {where} of {table.name}.", field="build", fix=fix)


def days_at(table: Table, column: str, rows: np.ndarray) -> np.ndarray:
    """The dates in those rows, as days since 1970. It is NaN for a row of −1, and for all but whole dates."""
    cells = pd.Series(table.frame[column].array.take(rows, allow_fill=True))
    if cells.dtype.kind != "M":
        plain, worded = (cells.astype("str").str.extract(form) for form in (_YEAR_FIRST, _MONTH_NAMED))
        months = worded[1].str.upper().map(_MONTHS).astype("str")
        digits = (plain[0] + plain[1] + plain[2]).fillna(worded[2] + months + worded[0].str.zfill(2))
        cells = pd.to_datetime(digits, format="%Y%m%d", errors="coerce")
    return (cells.dt.normalize() - pd.Timestamp(0)).dt.days.to_numpy(dtype=float)


def _found(table: Table, subjects: Table, name: str, rows: np.ndarray) -> tuple[Table, str, np.ndarray]:
    """A column of the records, or else of the subject-level table, and each person's row in it."""
    if not named(table, name) and (column := named(subjects, name)):
        return subjects, column, np.arange(len(rows))
    return table, find_column(table, name, "build"), rows


def _dates(table: Table, column: str, rows: np.ndarray) -> np.ndarray:
    days = days_at(table, column, rows)
    wrong = np.isnan(days) & (rows >= 0) & table.frame[column].notna().to_numpy()[rows]
    _refuse(table, rows, wrong, f"“{column}” is not a whole date", "Write dates like 2024-01-31 or 31JAN2024.")
    return days


def _between_dates(table: Table, subjects: Table, rule: TimeToEvent, rows: np.ndarray) -> tuple[np.ndarray, Clock]:
    start, end = (_found(table, subjects, str(name), rows) for name in (rule.start, rule.end))
    starts, ends = _dates(*start), _dates(*end)
    _refuse(end[0], end[2], ends < starts, f"The end, “{end[1]}”, is before the start, “{start[1]}”,")
    return ends - starts + rule.first_day, Clock("day", rule.first_day, starts)


def _clock_of(table: Table, times: np.ndarray, rows: np.ndarray, names: list[str]) -> Clock:
    """By ADTTE's own dates where they agree with the times, and otherwise by a unit that is named."""
    start, end = named(table, "STARTDT"), named(table, "ADT")
    starts = days_at(table, start, rows) if start else None
    if starts is not None and end:
        spans = days_at(table, end, rows) - starts
        if (known := ~np.isnan(spans + times)).any():
            for unit in ("day", "week", "month", "year"):
                # Studies round other units, and differ in the length of a month.
                slack = {"rtol": 0, "atol": 1e-6} if unit == "day" else {"rtol": 0.02, "atol": 0.05}
                for first_day in (1, 0):
                    agrees = np.isclose(times, (spans + first_day) / DAYS_IN[unit], equal_nan=False, **slack)
                    if agrees[known].mean() >= SHARE_AGREEING:
                        return Clock(unit, first_day, starts)
            return Clock()
    units = named(table, "AVALU")
    stated = table.frame[units].iloc[rows[rows >= 0]].dropna().astype("str").unique() if units else ()
    return Clock(unit_of_time(*stated) or unit_of_time(*filter(_PLURAL_UNIT.search, names)), 1, starts)


def _is_event(table: Table, column: str, rows: np.ndarray, rule: TimeToEvent) -> tuple[np.ndarray, str]:
    if rule.events:
        return place_among(table, column, rule.events)[rows] >= 0, quoted(rule.events).replace("” and “", "” or “")
    if column.upper() != CENSORING_FLAG:
        found = levels_of(only(table, column, rows[rows >= 0]), column).names
        raise InputError(f"The status “{column}” holds {quoted(found)}.", field="build", fix="Say which are events.")
    flags = numbers_at(table, column, rows)
    _refuse(table, rows, (flags < 0) | (flags % 1 > 0), f"“{column}” is neither 0 nor a whole number above it")
    return flags == 0, "0"


def _status(table: Table, subjects: Table, rule: TimeToEvent, rows: np.ndarray) -> tuple[pd.Series, str]:
    source, column, own = _found(table, subjects, rule.status, rows)
    is_event, events = _is_event(source, column, own, rule)
    known = (own >= 0) & (levels_of(source, column).codes[own] >= 0)
    status = pd.Series(np.where(is_event, EVENT, CENSORED), dtype="str").where(known)
    said = f"is an event where {column} is {events}"
    if rule.competing:
        source, reason, own = _found(table, subjects, rule.reason or rule.status, rows)
        competes = known & (own >= 0) & (place_among(source, reason, rule.competing)[own] >= 0)
        if reason == column and (competes & is_event).any():
            raise InputError(f"A value of “{column}” cannot be both an event and a competing one.", field="build")
        if not competes.any():
            raise InputError(f"No one's follow-up ends with {quoted(rule.competing)} in “{reason}”.", field="build")
        status[competes] = COMPETING
        said = f"is a competing event where {reason} is among {quoted(rule.competing, 20)}. Otherwise it {said}"
    counts = [counted(int((status == EVENT).sum()), "event")]
    counts += [f"{(status == COMPETING).sum():,} competing"] * bool(rule.competing)
    return (
        status,
        f"{said}, and censored at any other value: {listed([*counts, f'{(status == CENSORED).sum():,} censored'])}.",
    )


def _endpoint(measure: Measure, rule: TimeToEvent, label: str) -> str:
    """What the event is called in reports."""
    if measure.parameter is not None:
        return _TIME_TO.sub("", label)
    in_words = rule.events and all(len(event) > 3 and not event.isdigit() for event in rule.events)
    return " or ".join(rule.events) if in_words else "Status"


def follow_up(table: Table, subjects: Table, measure: Measure, value: str, records: Records) -> FollowUp:
    rule, rows, label = measure.time_to_event, records.rows[:, 0], "Follow-up"
    assert rule
    if measure.parameter is not None:
        known = parameters(table, find_column(table, measure.parameter_column, "build"))
        label = known.get(measure.parameter, measure.parameter)
    if rule.start:
        times, clock = _between_dates(table, subjects, rule, rows)
        plus = " + 1, so the day of the start is day 1, as in ADaM" if rule.first_day else ", so the start is day 0"
        source = f"in days, from {table.name}", f": {rule.end} − {rule.start}{plus}"
    else:
        times = numbers_at(table, value, rows)
        label = label if measure.parameter is not None else table.label(value)
        clock = _clock_of(table, times, rows, [label, value, table.label(value)])
        source = (
            f"from {value} of {table.name}",
            f", in {clock.unit}s" if clock.unit else ", in a unit that is not stated",
        )
    where = f" where {listed(records.selection, 20)}" if records.selection else ""
    step = " ".join([f"“{measure.name}” is the time {source[0]}{where}{source[1]}.", *records.notes])
    status, meaning = _status(table, subjects, rule, rows)
    lacking = int(np.isnan(times).sum())
    warning = f"“{measure.name}” is missing for {people(lacking)}, and a time to an event needs everyone's."
    unit = f" ({clock.unit}s)" if clock.unit and unit_of_time(label) != clock.unit else ""
    return FollowUp(
        Derived(times, label + unit, {}, step),
        Derived(status.array, _endpoint(measure, rule, label), {}, f"“{measure.status_name}” {meaning}"),
        clock,
        [warning] * bool(lacking),
    )

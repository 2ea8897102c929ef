"""Coding a status and its follow-up."""

from math import floor, log10

import numpy as np

from dpmed.data.columns import Levels, levels_of
from dpmed.data.comparisons import CodedTable
from dpmed.data.identifiers import looks_like_censoring, unit_of_time
from dpmed.data.table import Table
from dpmed.data.trial import Variable
from dpmed.data.variables import amounts, refuse_empty_or_dates, refuse_rows
from dpmed.errors import InputError, Offer
from dpmed.outcomes.time_to_event.incidence import CENSORED, EVENT
from dpmed.spec import Spec
from dpmed.wording import quoted

MOST_STATUSES = 30
SHARE_AT_RISK = 0.2  # of each arm, at the default horizon
FEWEST_STEPS = 6  # of a round size, up to it


def _event_of(table: Table, levels: Levels, roles: Spec) -> int:
    if roles.event is not None:
        return levels.find(roles.event, "event")
    # In a censoring flag, 1 means no event.
    if levels.plain_zero is None or looks_like_censoring(levels.column, table.label(levels.column), *levels.names):
        raise InputError(
            f"The status “{levels.column}” holds {quoted(levels.names)}.",
            field="event",
            fix="Say which is the event. In an ADaM censoring flag it is 0.",
        )
    return 1 - levels.plain_zero


def code_status(table: Table, column: str, roles: Spec) -> Variable:
    levels = levels_of(table, column)
    if len(levels.names) > MOST_STATUSES:
        raise InputError(
            f"“{column}” has {len(levels.names):,} values, and a status may have {MOST_STATUSES}.",
            field="outcome",
            fix="For a time to an event, the outcome is the column that says how follow-up ended.",
        )
    if roles.missing != "no_event":
        fix, blank = "Fill it in, or count a blank as censored.", levels.codes < 0
        offers = [Offer("Count a blank as censored", {"missing": "no_event"})]
        refuse_rows(table, column, "outcome", "The status", "blank", blank, fix, offers)
    event = _event_of(table, levels, roles)
    competing = list(dict.fromkeys(levels.find(label, "competing") for label in roles.competing))
    if event in competing:
        raise InputError(f"“{levels.names[event]}” cannot be both the event and a competing one.", field="competing")
    codes = np.full(len(levels.names) + 1, float(CENSORED))
    codes[[event, *competing]] = EVENT + np.arange(1 + len(competing))
    censored = ", ".join(name for name, code in zip(levels.names, codes, strict=False) if code == CENSORED)
    names = (censored, *(levels.names[level] for level in (event, *competing)))
    return Variable(column, table.label(column), codes[levels.codes], names)


def code_time(table: Table, roles: Spec) -> Variable:
    if not (column := roles.time):
        raise InputError("A time to an event needs its column of follow-up.", field="time")
    refuse_empty_or_dates(table, column, "time")
    times, fix = amounts(table, column, "time", roles), "Give the time from randomisation to the last contact, or 0."
    refuse_rows(table, column, "time", "The follow-up time", "negative", times < 0)
    refuse_rows(table, column, "time", "The follow-up time", "missing", np.isnan(times), fix)
    return Variable(column, table.label(column), times)


def unit_of(time: Variable) -> str:
    """In the singular: the user's, or else the one unit that its name or its label has, if any."""
    if time.unit:
        return unit_of_time("", time.unit) or time.unit.removesuffix("s")
    return unit_of_time(time.name, time.file_label or time.label) or unit_of_time("", time.label)


def default_horizon(coded: CodedTable, times: np.ndarray, earliest: float) -> float:
    """The latest round time at which a fifth of each arm is at risk, and someone in each arm of each subgroup."""
    arms, subgroups = coded.treatment.values, coded.subgroup.values if coded.subgroup else np.zeros(len(times))
    latest = np.inf
    for own in (arms == arm for arm in np.unique(arms)):
        ends = [times[own & (subgroups == level)].max() for level in np.unique(subgroups[own & ~np.isnan(subgroups)])]
        followed = times[own] if np.mean(times[own] > earliest) >= SHARE_AT_RISK else times[own & (times > earliest)]
        if len(followed):
            latest = min(latest, -np.quantile(-followed, SHARE_AT_RISK, method="inverted_cdf"), *ends)
    if not earliest < latest < np.inf:
        return earliest
    power = 10.0 ** floor(log10(latest / FEWEST_STEPS))
    step = next(each * power for each in (5, 2, 1) if each * power <= latest / FEWEST_STEPS * (1 + 1e-9))
    rounded = float(f"{floor(latest / step + 1e-9) * step:.12g}")
    return rounded if earliest < rounded <= latest else float(latest)

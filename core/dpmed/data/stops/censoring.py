"""A time to an event, or its censoring flag, taken as an ordinary outcome or as a mediator."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dpmed.data import offers
from dpmed.data.identifiers import looks_like_censoring, words_of
from dpmed.data.stops.follow_up import (
    TIME_TO_EVENT,
    event_roles,
    followed_to_the_end,
    is_follow_up,
    pairs_of,
    says_censored,
)
from dpmed.data.stops.study import Stop, Study
from dpmed.errors import Offer

_AS_MEDIATOR = (
    "A time to an event cannot be a mediator. Whether the event came by a time to which everyone was followed can."
)
_REBUILD = "Build it as a time to an event, which gives the time and its status."


def _built_from_times(study: Study, column: str) -> str | None:
    """A measure that takes one column of a time-to-event table, and leaves the other behind."""
    for measure in study.roles.build.measures if study.roles.build else ():
        if measure.name == column:
            source = Path(measure.file or study.table.name).name
            label = " ".join(words_of(study.table.label(column)))
            is_time = measure.value.upper() == "AVAL" and ("adtte" in source.casefold() or TIME_TO_EVENT.search(label))
            if is_time or looks_like_censoring(measure.value):
                return f"{measure.value} of {source}"
    return None


def _built_roles(study: Study, column: str) -> dict[str, Any] | None:
    measures = study.roles.build.measures if study.roles.build else ()
    return next((each.event_roles() for each in measures if each.time_to_event and column in each.columns), None)


def _stop(study: Study, columns: tuple[str, ...], saw: str, roles: dict[str, Any] | None, fix: str = "") -> Stop:
    """`roles` are those of the time to an event, if they are known. Otherwise `fix` says how to find them."""
    ways: list[Offer] = []
    if columns[0] != study.roles.outcome:
        fix = _AS_MEDIATOR
    elif roles and not {roles["time"], roles["outcome"]} & {study.roles.treatment, *study.roles.mediator}:
        ways = [offers.time_to_event(study.roles, roles)]
        event = f", with “{roles['outcome']}” = “{roles['event']}” as the event" if roles["event"] else ""
        fix = f"Analyse it as a time to an event{event}."
    elif fix == _REBUILD:
        ways = [offers.BUILD]
    else:
        ways = [Offer("Choose its follow-up time", {"outcome_type": "time_to_event"}, asks="time")] * (not roles)
        fix = "Analyse it as a time to an event, whose time and status have no other role."
    accepted = "it looked like part of a censored time to an event. Censoring was ignored"
    return Stop(columns, saw, fix, accepted, study.field_of(columns[0]), ways)


def _stop_for(study: Study, column: str) -> Stop | None:
    table, roles, is_outcome = study.table, study.roles, column == study.roles.outcome
    if built := _built_roles(study, column):
        part = "time" if column == built["time"] else "status"
        return _stop(study, (column,), f"“{column}” is only the {part} of a censored time to an event.", built)
    if source := _built_from_times(study, column):
        saw = f"“{column}” is {source}, which holds censored times to an event."
        return _stop(study, (column,), saw, None, _REBUILD)
    if not (is_outcome or is_follow_up(table, column)):
        return None
    pairs = list(pairs_of(table, study.groups, column, study.amounts.get(column)))
    if is_outcome and column in study.groups and looks_like_censoring(column, table.label(column)):
        found = event_roles(table, pairs[0][0], pairs[0][1], pairs[0][2].column) if len(pairs) == 1 else None
        return _stop(study, (column,), f"“{column}” is a censoring flag, and being censored is not an event.", found)
    could_be_status = is_outcome and not (roles.exposure or roles.outcome_type in ("count", "ordinal"))
    for time, times, flag in pairs:
        if time == column and (is_outcome or says_censored(table, flag.column)):
            saw = f"“{time}” looks like a time to an event, and “{flag.column}” like its status or censoring flag."
            saw += " Censored times would count as event times."
            return _stop(study, (time, flag.column), saw, event_roles(table, time, times, flag.column))
        if could_be_status and is_follow_up(table, time) and not followed_to_the_end(times, flag):
            saw = f"“{column}” looks like the status at the end of “{time}”, which differs between people."
            saw += " Those censored early would count as free of the event."
            return _stop(study, (column, time), saw, event_roles(table, time, times, column))
    return None


def censored_times(study: Study) -> Iterator[Stop]:
    columns = study.roles.mediator if study.roles.time else study.responses
    return filter(None, (_stop_for(study, column) for column in columns))

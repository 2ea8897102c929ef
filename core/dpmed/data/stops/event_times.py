"""Roles of a time to an event that the data contradict."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dpmed.data import offers
from dpmed.data.columns import levels_of
from dpmed.data.stops.chance import FALSE_ALARMS, chance_of_share
from dpmed.data.stops.follow_up import censored_levels, event_of, level_at_the_end
from dpmed.data.stops.study import Stop, Study
from dpmed.data.table import Timing
from dpmed.errors import Offer
from dpmed.numbers import brief
from dpmed.wording import people

LARGEST_CORRELATION = 0.95
FEWEST_TIMES = 10
MISSING_FOR_EACH_SEEN = 10  # a few who left early may have a value all the same
# How far the mediator's time may be from its visit's. A slip of units is a factor of four or more.
EARLIEST_SHARE, LATEST_MULTIPLE = 0.5, 3
SAY_WHEN = Offer("Say when the mediator was measured", asks="mediator_time")


def _times(study: Study) -> np.ndarray | None:
    times = study.amounts.get(study.roles.time or "")
    return None if times is None or np.isnan(times).all() else times


def reversed_status(study: Study) -> Iterator[Stop]:
    """The value that is taken for the event is that of the censored."""
    if (times := _times(study)) is None:
        return
    table, roles, column = study.table, study.roles, str(study.roles.outcome)
    levels = levels_of(table, column)
    usual = None if levels.plain_zero is None else 1 - levels.plain_zero
    if (event := usual if roles.event is None else levels.match(roles.event)) is None:
        return
    if event == (last := level_at_the_end(times, levels.codes)):
        why = f"everyone who reaches the longest “{roles.time}” has that value, as those do who are censored at the end"
    elif event in (censored := censored_levels(table, levels)) and (last is None or last in censored):
        why = "it is a censoring flag, in which that value means censored"
    else:
        return
    other = event_of(table, levels, times)
    way = Offer(f"Take “{other}” as the event", {"event": other}) if other else Offer("Choose the event", asks="event")
    yield Stop(
        (column,),
        f"“{levels.names[event]}” of “{column}” would count as the event, but {why}.",
        "Events and censorings would change places.",
        "the value taken as its event looked like that of the censored",
        "event",
        [way],
    )


def _follows(values: np.ndarray, times: np.ndarray, status: np.ndarray) -> bool:
    """Within every status, since the date of entry also follows the times of those censored when a trial ends."""
    known = ~np.isnan(values) & ~np.isnan(times)
    groups = (known & (status == each) for each in pd.unique(status[known]))
    varied = [own for own in groups if len(pd.unique(times[own])) >= FEWEST_TIMES]
    return bool(varied) and all(
        np.ptp(values[own]) > 0
        and abs(np.corrcoef(pd.Series(values[own]).rank(), pd.Series(times[own]).rank())[0, 1]) > LARGEST_CORRELATION
        for own in varied
    )


def copies_of_the_outcome(study: Study) -> Iterator[Stop]:
    """A column in another role that is the time, or the status, under another name."""
    if (times := _times(study)) is None:
        return
    roles, outcome = study.roles, str(study.roles.outcome)
    status = study.groups.get(outcome)
    for column in dict.fromkeys(filter(None, (*roles.mediator, *roles.auxiliary, *study.adjusted_for, roles.subgroup))):
        own, values = study.groups.get(column), study.amounts.get(column)
        if values is not None and (
            np.array_equal(values, times, equal_nan=True) or _follows(values, times, study.values(outcome))
        ):
            copied = f"the follow-up time, “{roles.time}”"
        elif own and status and own.recodes(status):
            copied = f"the status, “{outcome}”"
        else:
            continue
        is_mediator = column in roles.mediator
        harm = (
            "It cannot inform missing values" if column in roles.auxiliary else "Adjusting for it would hide the effect"
        )
        yield Stop(
            (column,),
            f"“{column}” is all but a copy of {copied}, so it is part of the outcome.",
            "Choose a mediator that was complete by the mediator's time." if is_mediator else f"{harm}. Leave it out.",
            f"it was all but a copy of {copied}",
            study.field_of(column),
            [] if is_mediator else [offers.left_out(roles, column)],
        )


def _described(column: str, timing: Timing) -> str:
    return f"“{column}” was measured by {timing.unit} {brief(timing.latest, 6)}, to judge by {timing.basis}"


def mistimed_visits(study: Study) -> Iterator[Stop]:
    """The builder knows when the mediator's visit was."""
    stated = study.roles.mediator_time
    if not (timing := study.table.timing(study.roles.time, study.roles.mediator)):
        return
    column = next(each for each in study.roles.mediator if study.table.timing(study.roles.time, [each]) == timing)
    take = Offer(f"Take {timing.unit} {brief(timing.latest, 6)}", {"mediator_time": timing.latest})
    if stated is None:
        saw = f"A time to an event needs the time at which the mediator was measured. {_described(column, timing)}."
        yield Stop((column,), saw, "Take that, or give another.", None, "mediator_time", [take, SAY_WHEN])
    elif not EARLIEST_SHARE * timing.usual - 1 <= stated <= LATEST_MULTIPLE * timing.latest + 1:
        yield Stop(
            (column,),
            f"The mediator's time is given as {brief(stated)}, but {_described(column, timing)}.",
            f"Give it in {timing.unit}s, as “{study.roles.time}” is.",
            "the mediator's time was far from that of its visit",
            "mediator_time",
            [take, SAY_WHEN],
        )


def mediators_measured_later(study: Study) -> Iterator[Stop]:
    """All who left before some later time lack the mediator, so it was measured then."""
    stated = study.roles.mediator_time
    if (times := _times(study)) is None or stated is None or not (stayed := times > stated).any():
        return
    ends, place = np.unique(times[stayed], return_inverse=True)
    left = np.bincount(place).cumsum()
    for column in study.roles.mediator:
        lacking = np.bincount(place, study.table.frame[column].isna().to_numpy()[stayed]).cumsum().astype(int)
        last = int((lacking - MISSING_FOR_EACH_SEEN * (left - lacking)).argmax())
        count, among = int(lacking[last]), int(left[last])
        is_nearly_all = count >= MISSING_FOR_EACH_SEEN * (among - count)
        if is_nearly_all and chance_of_share(count, among, lacking[-1] / left[-1]) < FALSE_ALARMS:
            yield Stop(
                (column,),
                f"The mediator's time is given as {brief(stated)}, but “{column}” is missing for "
                f"{'all' if count == among else f'{count:,} of the'} {people(among)} whose “{study.roles.time}” is "
                f"after that and up to {brief(ends[last])}, and for {lacking[-1] - count:,} of the "
                f"{left[-1] - among:,} followed for longer. So it seems to have been measured later.",
                "It would be credited with events that came before it. Give the time at which it was measured, or "
                "its window ends.",
                "it was missing for those who left soon after the mediator's time, as if it had been measured later",
                "mediator_time",
                [SAY_WHEN],
            )

"""A time to an event, or its censoring flag, taken as an ordinary outcome."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dpmed.data.identifiers import has_word, looks_like_censoring, words_of
from dpmed.data.stops.chance import FALSE_ALARMS, chance_of_share
from dpmed.data.stops.groups import Groups
from dpmed.data.stops.study import Stop, Study

MOST_STATUSES = 5
_UNIT = r"\w{0,5}time|t|tt[a-z]{1,2}|days?|weeks?|wks|months?|mos?|years?|yrs|duration|dur|fu|follow(up)?|surv\w*"
_ENDPOINT = "os|pfs|dfs|efs|rfs"
_EVENT = (
    rf"({_ENDPOINT}|fu|f|surv|vital)?(status|stat|event|evt)s?|{_ENDPOINT}|dead|deaths?|died|deceased|alive|mortality|delta"
    "|dropout|dropped|stopped|discontinued|withdrawn|fail(ed|ure)?|relapsed?|progress(ed|ion)|recur(red|rence)?"
)
_FILLER = (
    "up|out|in|of|at|last|obs|observed|overall|free|vital|flag|fl|ind|indicator|occurred|early|any|is|had|yn|primary"
)
_TIME_TO_EVENT = re.compile(r"\b(time|days|weeks|months|years) (to|until|till)\b|surviv|\btte\b")
_UNSUPPORTED = (
    "dpmed cannot yet analyse a time to an event. A binary outcome can be analysed: the event by a time to which "
    "everyone was followed."
)


def _only_words(name: str, *patterns: str) -> bool:
    return all(re.fullmatch("|".join(patterns), word) for word in words_of(name))


def _is_follow_up(study: Study, column: str) -> bool:
    """Named for how long someone was followed, as os_months is, and not for a count of days, as sick_days is."""
    for name in {column, study.table.label(column)}:
        text = " ".join(words_of(name))
        timed = has_word(name, f"{_UNIT}|{_ENDPOINT}|aval")
        if timed and (_only_words(name, _UNIT, _EVENT, _FILLER, "aval") or re.search(r"\w (after|since|on) ", text)):
            return True
        if _TIME_TO_EVENT.search(text):
            return True
    return False


def _says_censored(study: Study, column: str) -> bool:
    table = study.table
    return looks_like_censoring(column, table.label(column), *table.value_labels.get(column, {}).values())


def _ends_follow_up(times: np.ndarray, flag: Groups) -> bool:
    """Whether all who reach the longest time have one value, as those do who are censored when a trial ends."""
    last = flag.codes[(times == np.nanmax(times)) & (flag.codes >= 0)]
    if not len(last) or (last != last[0]).any():
        return False
    return chance_of_share(len(last), len(last), flag.sizes[last[0]] / flag.sizes.sum()) < FALSE_ALARMS / 100


def _kinship(study: Study, time: str, times: np.ndarray, flag: Groups) -> int:
    """How plainly the flag says whether that time ended in an event, from 0 for not at all."""
    name, follow_up = flag.column, _is_follow_up(study, time)
    own = {word for word in words_of(name) if not re.fullmatch(f"{_FILLER}|status|event", word)}
    own = {word for word in own if not looks_like_censoring(word)}
    timed = follow_up or has_word(time, _UNIT)
    shares_stem = bool(own) and own <= set(words_of(time))
    if _says_censored(study, name):
        return 5 if shares_stem else 1 if not follow_up else 2 if own else 4
    if shares_stem and (follow_up or has_word(time, r"\w*time") or (timed and has_word(name, _EVENT))):
        return 4
    if follow_up and has_word(name, _EVENT) and _only_words(name, _EVENT, _FILLER, "surv(ival)?"):
        return 3
    return 2 * (follow_up and _ends_follow_up(times, flag))


def _pairs(study: Study, wanted: str) -> Iterator[tuple[str, np.ndarray, Groups]]:
    """The time and its flag, for each pair that the column is one of."""
    frame = study.table.frame
    flags = [each for each in study.groups.values() if len(each) <= MOST_STATUSES and each.people.any(axis=0).all()]
    own_flag = [each for each in flags if each.column == wanted]
    if not (own_flag or _is_follow_up(study, wanted) or has_word(wanted, _UNIT)):
        flags = [each for each in flags if _says_censored(study, each.column)]
    if not flags:
        return
    named = [name for name in frame if name != wanted and has_word(name, f"{_UNIT}|{_ENDPOINT}|aval")]
    times = {name: frame[name].to_numpy(dtype=float) for name in named if frame[name].dtype.kind in "fiu"}
    if not own_flag and wanted in study.amounts:
        times[wanted] = study.amounts[wanted]
    times = {name: each for name, each in times.items() if (each > 0).any() and not (each < 0).any()}
    times = {name: each for name, each in times.items() if len(study.groups.get(name, each)) > MOST_STATUSES}
    # Each time has one flag, and each flag one time, so a better match elsewhere clears the column.
    for time in times if own_flag else {wanted} & set(times):
        scores = [_kinship(study, time, times[time], flag) for flag in flags]
        for flag, score in zip(flags, scores, strict=True):
            is_best = 0 < score == max(scores) and wanted in (time, flag.column)
            if is_best and (score > 1 or all(_kinship(study, name, times[name], flag) <= 1 for name in times)):
                yield time, times[time], flag
                break


def _followed_to_the_end(times: np.ndarray, flag: Groups) -> bool:
    """Whether one value has all the longest times, so that the flag is a true binary outcome."""
    seen = ~np.isnan(times) & (flag.codes >= 0)
    for level in range(len(flag)):
        own, others = times[seen & (flag.codes == level)], times[seen & (flag.codes != level)]
        if len(own) and len(others) and np.quantile(own, 0.05) >= 0.9 * np.quantile(others, 0.9):
            return True
    return False


def _built_from_times(study: Study, column: str) -> str | None:
    """The builder takes one column of a time-to-event table, and leaves its flag behind."""
    for measure in study.roles.build.measures if study.roles.build else ():
        if measure.name == column:
            source = Path(measure.file or study.table.name).name
            label = " ".join(words_of(study.table.label(column)))
            is_time = measure.value.upper() == "AVAL" and ("adtte" in source.casefold() or _TIME_TO_EVENT.search(label))
            if is_time or looks_like_censoring(measure.value):
                return f"{measure.value} of {source}"
    return None


def _stop(study: Study, columns: tuple[str, ...], saw: str) -> Stop:
    accepted = "it looked like part of a censored time to an event. Censoring was ignored"
    return Stop(columns, saw, _UNSUPPORTED, accepted, study.field_of(columns[0]))


def censored_times(study: Study) -> Iterator[Stop]:
    for column in study.roles.mediator if study.roles.time else study.responses:
        is_outcome = column == study.roles.outcome
        if source := _built_from_times(study, column):
            yield _stop(study, (column,), f"“{column}” is {source}, which holds censored times to an event.")
        elif is_outcome and column in study.groups and looks_like_censoring(column, study.table.label(column)):
            yield _stop(study, (column,), f"“{column}” is a censoring flag, and being censored is not an event.")
        elif is_outcome or _is_follow_up(study, column):
            for time, times, flag in _pairs(study, column):
                if time == column and (is_outcome or _says_censored(study, flag.column)):
                    saw = f"“{time}” looks like a time to an event, and “{flag.column}” like its censoring flag."
                    yield _stop(study, (time, flag.column), f"{saw} Censored times would count as event times.")
                    break
                if is_outcome and _is_follow_up(study, time) and not _followed_to_the_end(times, flag):
                    saw = f"“{column}” looks like the status at the end of “{time}”, which differs between people."
                    yield _stop(study, (column, time), f"{saw} Those censored early would count as free of the event.")
                    break

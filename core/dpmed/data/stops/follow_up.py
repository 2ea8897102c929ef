"""Recognising a time to an event and its status among a table's columns, and which value is the event."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from dpmed.data.columns import Levels, levels_of
from dpmed.data.identifiers import has_word, looks_like_censoring, words_of
from dpmed.data.stops.chance import FALSE_ALARMS, chance_of_share
from dpmed.data.stops.groups import Groups, repeating_columns
from dpmed.data.table import Table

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
_YES = ("1", "true", "y", "yes")
_NO = ("0", "false", "n", "no")
_FREE_OF_EVENT = "alive|living|survived|free|completed|retained"
TIME_TO_EVENT = re.compile(r"\b(time|days|weeks|months|years) (to|until|till)\b|surviv|\btte\b")


def _only_words(name: str, *patterns: str) -> bool:
    return all(re.fullmatch("|".join(patterns), word) for word in words_of(name))


def is_follow_up(table: Table, column: str) -> bool:
    """Named for how long someone was followed, as os_months is, and not for a count of days, as sick_days is."""
    for name in {column, table.label(column)}:
        text = " ".join(words_of(name))
        timed = has_word(name, f"{_UNIT}|{_ENDPOINT}|aval")
        if timed and (_only_words(name, _UNIT, _EVENT, _FILLER, "aval") or re.search(r"\w (after|since|on) ", text)):
            return True
        if TIME_TO_EVENT.search(text):
            return True
    return False


def says_censored(table: Table, column: str) -> bool:
    return looks_like_censoring(column, table.label(column), *table.value_labels.get(column, {}).values())


def level_at_the_end(times: np.ndarray, codes: np.ndarray) -> int | None:
    """The value that all have who reach the longest time, as those do who are censored when a trial ends."""
    last = codes[(times == np.nanmax(times)) & (codes >= 0)]
    if not len(last) or (last != last[0]).any():
        return None
    share = np.mean(codes[codes >= 0] == last[0])
    return int(last[0]) if chance_of_share(len(last), len(last), share) < FALSE_ALARMS / 100 else None


def _kinship(table: Table, time: str, times: np.ndarray, flag: Groups) -> int:
    """How plainly the flag says whether that time ended in an event, from 0 for not at all."""
    name, follow_up = flag.column, is_follow_up(table, time)
    own = {word for word in words_of(name) if not re.fullmatch(f"{_FILLER}|status|event", word)}
    own = {word for word in own if not looks_like_censoring(word)}
    timed = follow_up or has_word(time, _UNIT)
    shares_stem = bool(own) and own <= set(words_of(time))
    if says_censored(table, name):
        return 5 if shares_stem else 1 if not follow_up else 2 if own else 4
    if shares_stem and (follow_up or has_word(time, r"\w*time") or (timed and has_word(name, _EVENT))):
        return 4
    if follow_up and has_word(name, _EVENT) and _only_words(name, _EVENT, _FILLER, "surv(ival)?"):
        return 3
    return 2 * (follow_up and level_at_the_end(times, flag.codes) is not None)


def pairs_of(
    table: Table, groups: Mapping[str, Groups], wanted: str, amounts: np.ndarray | None
) -> Iterator[tuple[str, np.ndarray, Groups]]:
    """The time and its flag, for each pair that the column is one of. `amounts` are its numbers, if it has any."""
    frame = table.frame
    flags = [each for each in groups.values() if len(each) <= MOST_STATUSES and each.people.any(axis=0).all()]
    own_flag = [each for each in flags if each.column == wanted]
    if not (own_flag or is_follow_up(table, wanted) or has_word(wanted, _UNIT)):
        flags = [each for each in flags if says_censored(table, each.column)]
    if not flags:
        return
    named = [name for name in frame if name != wanted and has_word(name, f"{_UNIT}|{_ENDPOINT}|aval")]
    times = {name: frame[name].to_numpy(dtype=float) for name in named if frame[name].dtype.kind in "fiu"}
    if not own_flag and amounts is not None:
        times[wanted] = amounts
    times = {name: each for name, each in times.items() if (each > 0).any() and not (each < 0).any()}
    times = {name: each for name, each in times.items() if len(groups.get(name, each)) > MOST_STATUSES}
    # Each time has one flag, and each flag one time, so a better match elsewhere clears the column.
    for time in times if own_flag else {wanted} & set(times):
        scores = [_kinship(table, time, times[time], flag) for flag in flags]
        for flag, score in zip(flags, scores, strict=True):
            is_best = 0 < score == max(scores) and wanted in (time, flag.column)
            if is_best and (score > 1 or all(_kinship(table, name, times[name], flag) <= 1 for name in times)):
                yield time, times[time], flag
                break


def followed_to_the_end(times: np.ndarray, flag: Groups) -> bool:
    """Whether one value has all the longest times, so that the flag is a true binary outcome."""
    seen = ~np.isnan(times) & (flag.codes >= 0)
    for level in range(len(flag)):
        own, others = times[seen & (flag.codes == level)], times[seen & (flag.codes != level)]
        if len(own) and len(others) and np.quantile(own, 0.05) >= 0.9 * np.quantile(others, 0.9):
            return True
    return False


def censored_levels(table: Table, levels: Levels) -> list[int]:
    """By their own words, or else all but the 0 of a column that is plainly a censoring flag."""
    everyone, label = range(len(levels.names)), table.labels.get(levels.column, "")
    negated = [has_word(name, "not?|un\\w*") for name in levels.names]
    if worded := [level for level in everyone if looks_like_censoring(levels.names[level]) and not negated[level]]:
        return worded
    # "Event or censoring" and "1 = died, 0 = censored" do not make a flag of censoring.
    is_flag = looks_like_censoring(levels.column) and not has_word(levels.column, "or|status|un\\w*|not?")
    zeros = [level for level in everyone if levels.names[level].casefold() in _NO]
    if levels.column.upper() == "CNSR":
        zeros = [level for level in everyone if levels.raw[level].casefold() in _NO]
    elif not is_flag or re.search(r"\d", label):
        return []
    return [level for level in everyone if level not in zeros] if zeros else []


def _named_events(table: Table, levels: Levels) -> set[int]:
    """Of a status with two values, the one that its name and theirs make the event, if any."""
    names = [name.casefold() for name in levels.names]
    if not set(names) <= {*_YES, *_NO}:
        return {level for level in (0, 1) if has_word(names[1 - level], _FREE_OF_EVENT)}
    if says_censored(table, levels.column) or has_word(levels.column, r"surv(?!ived)\w*"):  # 1 may be either
        return set()
    wanted = _NO if has_word(levels.column, _FREE_OF_EVENT) else _YES
    return {level for level in (0, 1) if names[level] in wanted}


def event_of(table: Table, levels: Levels, times: np.ndarray | None) -> str | None:
    """None unless the status's name, its values and the times leave one answer."""
    everyone = set(range(len(levels.names)))
    last = None if times is None else level_at_the_end(times, levels.codes)
    if censored := censored_levels(table, levels):
        events = everyone - set(censored)
    elif len(everyone) == 2:
        events = _named_events(table, levels) or everyone - {last}
    else:
        return None
    return levels.names[min(events)] if len(events) == 1 and last not in events else None


def event_roles(table: Table, time: str, times: np.ndarray, status: str) -> dict[str, Any]:
    return {"time": time, "outcome": status, "event": event_of(table, levels_of(table, status), times)}


def pairs_among(table: Table, columns: Iterable[str]) -> Iterator[tuple[str, np.ndarray, Groups]]:
    """Each of the columns that is a time with a status. Those that are named like a follow-up come first."""
    plain = {name: is_follow_up(table, name) for name in columns if table.frame[name].dtype.kind in "fiu"}
    named = sorted((name for name in plain if plain[name] or has_word(name, _UNIT)), key=lambda name: not plain[name])
    found = repeating_columns(table.frame, np.zeros(len(table.frame), dtype=int)) if named else ()
    groups = {each.column: each for each in found}
    for name in named:
        pairs = pairs_of(table, groups, name, table.frame[name].to_numpy(dtype=float))
        yield from (pair for pair in pairs if pair[0] == name)

"""Roles to offer for a table that has just been opened. The user always sees them, and nothing is fitted unasked."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from dpmed.data.columns import Levels, levels_of
from dpmed.data.comparisons import MOST_ARMS
from dpmed.data.identifiers import arm_column, looks_like_censoring, looks_like_code
from dpmed.data.stops.follow_up import event_roles, followed_to_the_end, is_follow_up, pairs_among
from dpmed.data.table import Table

ROWS_LOOKED_AT = 5000


def _patterns(*patterns: str) -> list[re.Pattern[str]]:
    """Best first, so an exact name comes before a loose one."""
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


OTHER_ARM_NAMES = _patterns(r"^(z|tx|rx|condition)$", r"\barm\b|treat|trt|assign")
MEDIATOR_NAMES = _patterns(
    r"^(m|med|mediators?)$",
    r"(?<!im)(?<!inter)mediat",
    r"^(adherence|compliance|attendance|dose|sessions)$",
    r"adher|dose|attend|session|monitor|compli|chg|change",
)
OUTCOME_NAMES = _patterns(
    r"^(y|(primary.?)?(outcome|endpoint)s?)$",
    r"outcome|endpoint",
    r"^(success|response|responder|remission|event|relapse|death|died)$",
    r"success|respon|remiss|retain|abstin|event|relapse|death|died|cured|kept|worse|improv",
)
CONTROL_LEVELS = _patterns(
    r"placebo|control|sham|usual|standard|wait|^(pbo|ctrl|tau|soc|c|no|none)$",
)
EVENT_LEVELS = _patterns(r"^(yes|y|true|success|event|responder|response|present|positive)$")


def _best(names: list[str], patterns: list[re.Pattern[str]]) -> str | None:
    return next((name for pattern in patterns for name in names if pattern.search(name)), None)


def _suggest_level(levels: Levels, patterns: list[re.Pattern[str]], plain: int) -> str | None:
    if levels.plain_zero is not None:
        return levels.names[abs(plain - levels.plain_zero)]
    matches = [name for name in levels.names if any(pattern.search(name) for pattern in patterns)]
    return matches[0] if len(matches) == 1 else None


def suggest_control(table: Table, treatment: str) -> str | None:
    """None unless exactly one arm is plainly the control."""
    return _suggest_level(levels_of(table, treatment), CONTROL_LEVELS, plain=0)


def suggest_event(table: Table, outcome: str) -> str | None:
    """Never for a censoring flag, whose 1 is the absence of an event."""
    levels = levels_of(table, outcome)
    if len(levels.names) != 2 or looks_like_censoring(outcome, table.label(outcome)):
        return None
    return _suggest_level(levels, EVENT_LEVELS, plain=1)


def _is_ordered(table: Table, column: str) -> bool:
    return getattr(table.frame[column].dtype, "ordered", False)


def suggest_roles(table: Table) -> dict[str, Any]:
    """Spec fields for the roles that the columns' names make likely. The others are left out."""
    sample = replace(table, frame=table.frame.iloc[:: max(len(table.frame) // ROWS_LOOKED_AT, 1)])
    distinct = sample.frame.nunique()
    free = [name for name in sample.frame.columns if distinct[name] > 1 and not looks_like_code(name)]

    def take(candidates: list[str], patterns: list[re.Pattern[str]]) -> str | None:
        if (column := _best(candidates, patterns)) is not None:
            free.remove(column)
        return column

    numeric = set(sample.frame.select_dtypes("number"))
    few_valued = [name for name in free if distinct[name] <= MOST_ARMS]
    treatment = arm_column(few_valued) or _best(few_valued, OTHER_ARM_NAMES)
    free = [name for name in free if name != treatment]
    pairs = [pair for pair in pairs_among(sample, free) if pair[2].column in free]
    # A status is a sound binary outcome if no one was censored early.
    censored = {flag.column for _, times, flag in pairs if not followed_to_the_end(times, flag)}
    censored |= {time for time, _, _ in pairs} | {
        name for name in free if looks_like_censoring(name, table.label(name))
    }
    free = [name for name in free if name not in censored]
    could_be = [name for name in free if distinct[name] == 2 or name in numeric or _is_ordered(table, name)]
    outcome = take(could_be, OUTCOME_NAMES[:-1] if pairs else OUTCOME_NAMES)
    follow_up = {}
    flags = {flag.column for _, _, flag in pairs}
    # Beside another likely outcome, a time to an event is only one of the choices.
    if pairs and not outcome and not _best([name for name in could_be if name not in flags], OUTCOME_NAMES):
        time, times, flag = pairs[0]
        follow_up = event_roles(sample, time, times, flag.column)
    free = [name for name in free if not (is_follow_up(table, name) or name in flags)]
    mediator = take([name for name in free if pd.api.types.is_numeric_dtype(sample.frame[name])], MEDIATOR_NAMES)
    roles = {
        "treatment": treatment,
        "control": treatment and suggest_control(table, treatment),
        "mediator": mediator and (mediator,),
        "outcome": outcome,
        "event": outcome and suggest_event(table, outcome),
    }
    return {field: value for field, value in (roles | follow_up).items() if value}

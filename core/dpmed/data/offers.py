"""The ways forward that several errors offer."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from dpmed.data.columns import FEWEST_PLAINLY_NUMERIC
from dpmed.data.table import Table
from dpmed.errors import Offer
from dpmed.spec import Spec
from dpmed.spec.roles import Roles
from dpmed.wording import quoted

BUILD = Offer("Build the table", asks="build")
MOST_CODES = 4
# What is read as missing among words, but only while no missing codes are listed.
_USUAL_CODES = ("NA", "N/A", "n/a", "NaN", "nan", "NULL")
_MISSING_CODE = re.compile(r"-[1789]|-?(?:9+[5-9]?|88+|77+|666+)(?:\.9+)?|\D+|#.*|Err:\d+")
_BELOW_A_LIMIT = re.compile(r"[<>≤≥]|\b(?:blq|bql|bdl|[lu]?lo[dq]|trace|below|above)\b|detect", re.IGNORECASE)


def as_is(roles: Roles, column: str, claim: str = "") -> Offer:
    label = f"I have looked: {claim or f'take “{column}” as it is'}"
    return Offer(label, {"as_is": (*roles.as_is, column)})


def _without(roles: Roles, column: str, *fields: str) -> dict[str, tuple[str, ...]]:
    lists = {field: getattr(roles, field) for field in fields}
    return {field: tuple(each for each in names if each != column) for field, names in lists.items() if column in names}


def left_out(roles: Roles, column: str) -> Offer:
    alone = {field: None for field in ("subgroup", "moderator") if getattr(roles, field) == column}
    lists = _without(roles, column, "covariates", "auxiliary", "categorical", "numeric")
    return Offer(f"Leave “{column}” out", lists | alone)


def as_affected_confounder(roles: Roles, column: str, has_levels: bool) -> Offer:
    """It keeps its type, which for a mediator with levels must be stated."""
    moved = {**left_out(roles, column).settings, "mediator": (column, *roles.mediator), "paths": "ordered"}
    moved.pop("numeric", None)
    moved |= stated(roles, column, "categorical").settings if has_levels else {}
    return Offer(f"Take “{column}” as a confounder that the treatment affects", moved)


def in_role(roles: Roles, column: str, field: str) -> Offer:
    """`field` is cluster, weights or subgroup."""
    return Offer(f"Take “{column}” as the {field}", {**left_out(roles, column).settings, field: column})


def stated(roles: Roles, column: str, kind: str) -> Offer:
    """`kind` is categorical or numeric."""
    others = _without(roles, column, "categorical", "numeric")
    return Offer(f"Take “{column}” as {kind}", others | {kind: (*others.get(kind, getattr(roles, kind)), column)})


def time_to_event(spec: Spec, roles: Mapping[str, Any]) -> Offer:
    """`roles` are its time, outcome and event, which may not be known. Settings of another kind of outcome go."""
    settings = {field: value for field, value in roles.items() if value or getattr(spec, field)}
    for column in (roles["time"], roles["outcome"]):
        settings |= left_out(spec.model_copy(update=settings), column).settings
    usual = {field: Spec.model_fields[field].default for field in ("outcome_type", "outcome_order", "exposure")}
    settings |= {field: value for field, value in usual.items() if getattr(spec, field) != value}
    asks = "event" if roles["event"] is None else "mediator_time" if spec.mediator_time is None else None
    return Offer("Analyse the time to the event", settings, asks)


def _holds_as_value(table: Table, roles: Roles, column: str, codes: Sequence[str]) -> bool:
    """Whether a code is an arm or a category, or lies among a column's real amounts, as 99 may among weights."""
    cells, numbers = table.frame[column], pd.to_numeric(pd.Series(codes), errors="coerce").dropna()
    if column in (roles.treatment, roles.subgroup, *roles.categorical):
        return bool(cells.isin(numbers if cells.dtype.kind == "f" else codes).any())
    if cells.dtype.kind != "f":
        return False
    others = cells[~cells.isin(numbers)]
    margin = (others.max() - others.min()) / 4
    return bool(cells[cells.isin(numbers)].between(others.min() - margin, others.max() + margin).any())


def missing(table: Table, spec: Spec, column: str, values: Sequence[str]) -> list[Offer]:
    """None for values such as <5, which are known, or where a code would also blank real values of another column."""
    if len(values) > MOST_CODES or not all(map(_MISSING_CODE.fullmatch, values)):
        return []
    if any(map(_BELOW_A_LIMIT.search, values)):
        return []
    if any(_holds_as_value(table, spec, other, values) for other in spec.columns if other != column):
        return []
    codes = spec.missing_codes
    if codes is None:
        read = [step for step in table.steps if "Read as missing" in step]
        codes = tuple(code for code in _USUAL_CODES if any(f"“{code}”" in step for step in read))
    return [Offer(f"Read {quoted(values)} as missing", {"missing_codes": tuple(dict.fromkeys([*codes, *values]))})]


def past_text_in_covariate(table: Table, spec: Spec, column: str, values: Sequence[str]) -> list[Offer]:
    could_be_categories = table.frame[column].nunique() <= max(len(table.frame) / 5, FEWEST_PLAINLY_NUMERIC)
    categories = [stated(spec, column, "categorical")] * (could_be_categories and column != spec.moderator)
    return [*missing(table, spec, column, values), *categories, left_out(spec, column)]

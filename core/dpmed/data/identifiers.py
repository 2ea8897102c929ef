"""Knowing a person, a visit or an arm by the name of its column, so that long data are not counted as people."""

import re
from collections.abc import Iterable

from dpmed.data.columns import rows_named
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.wording import counted

VISITS_IN_LONG_DATA = 1.1  # on average; fewer repeats are more likely to be mistyped IDs, which get a warning

# Each in order of preference, and matched against the name in lower case without its punctuation.
_PERSON = ("usubjid", r"(subject|subj|patient|pat|pt|participant|person|record|case)(id|no|nr|number)|pid", "id")
_PERSON_IF_LONG = (*_PERSON, "subject|patient|participant|person")
_VISIT = ("avisit", r"visit(name|id)?|redcapeventname", r"a?visit(n|no|num|number)|timepoint|week|month|day|time|wave")
_ARM = ("trt01p", r"trt\d*p|arm", r"(study|trial)?(trt|treat|arm|group|alloc|rand|interv|regimen|drug|therapy).*")


def _named(columns: Iterable[str], patterns: tuple[str, ...]) -> str | None:
    bare = {column: re.sub(r"[\W_]", "", column.casefold()) for column in columns}
    return next((column for pattern in patterns for column in bare if re.fullmatch(pattern, bare[column])), None)


def id_column(columns: Iterable[str]) -> str | None:
    return _named(columns, _PERSON_IF_LONG)


def visit_column(columns: Iterable[str]) -> str | None:
    return _named(columns, _VISIT)


def arm_column(columns: Iterable[str]) -> str | None:
    return _named(columns, _ARM)


def looks_like_id(column: str) -> bool:
    return id_column([column]) is not None


def looks_like_arm(column: str) -> bool:
    return arm_column([column]) is not None


def repeated_people(table: Table) -> str | None:
    """A sentence if the column that seems to identify people holds anyone twice."""
    column = id_column(table.frame.columns)
    if column is None or (ids := table.frame[column].dropna()).is_unique:
        return None
    return (
        f"{table.name} has {counted(len(ids), 'row')} for {counted(ids.nunique(), 'value')} of “{column}”, "
        "so the same person may be counted more than once."
    )


def refuse_long_data(table: Table) -> None:
    """Stop an analysis of a table that has a row for each visit, or a USUBJID twice. Other IDs may restart by site."""
    person, visit = id_column(table.frame.columns), visit_column(table.frame.columns)
    if person and visit and (repeats := repeated_people(table)):
        rows = table.frame[[person, visit]].dropna()
        if len(rows.drop_duplicates()) > VISITS_IN_LONG_DATA * rows[person].nunique():
            raise InputError(
                f"{repeats} Its rows differ in “{visit}”.",
                field="build",
                fix=f"Build a table with one row per person. If “{person}” does not identify people, rename it.",
            )
    if person and person.casefold() == "usubjid" and (repeats := repeated_people(table)):
        ids = table.frame[person]
        raise InputError(
            f"{repeats} See {rows_named(table, (ids.duplicated(keep=False) & ids.notna()).to_numpy())}.",
            field="build",
            fix="Remove the extra rows, or build a table with one row per person.",
        )

"""ADaM's names, and the choices that a table offers for each part of a recipe."""

import re

import numpy as np
import pandas as pd

from dpmed.data.columns import levels_of
from dpmed.data.identifiers import visit_column
from dpmed.data.table import Table
from dpmed.spec.recipe import Condition

ANALYSIS_FLAG = "ANL01FL"
BASELINE_FLAG = "ABLFL"
CENSORING_FLAG = "CNSR"
DERIVATION_TYPE = "DTYPE"
# The kinds of derived record that sum up a person's own readings, and so stand in for nothing that is missing.
AVERAGES = ("AVERAGE", "AVG", "MEAN", "MEDIAN", "GEOMEAN", "GEOMETRIC MEAN")
EXTREMES = ("MAXIMUM", "MINIMUM", "MAX", "MIN")
VALUE_COLUMNS = ("AVAL", "CHG", "PCHG", "BASE", "AVALC")
POPULATION_FLAGS = ("ITTFL", "FASFL", "RANDFL", "MITTFL", "EFFFL", "PPROTFL", "SAFFL", "COMPLFL", "ENRLFL")
_AS_RANDOMISED = ("ITTFL", "RANDFL", "FASFL")
DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "wk": 7, "month": 30.4375, "year": 365.25}
_UNIT, _COUNT = f"(?P<unit>{'|'.join(DAYS_IN)})s?", r"(?P<count>-?\d+(?:\.\d+)?)"


def named(table: Table, *names: str) -> str | None:
    """The first of these columns that the table has, in any letter case."""
    spelled = {column.upper(): column for column in table.frame.columns}
    return next((spelled[name.upper()] for name in names if name.upper() in spelled), None)


def flagged(table: Table, column: str) -> np.ndarray:
    levels = levels_of(table, column)
    return np.isin(
        levels.codes, [level for level, raw in enumerate(levels.raw) if raw.upper() in ("Y", "YES", "1", "TRUE")]
    )


def population_flags(table: Table) -> list[str]:
    """Columns of Y and N whose names end in FL, with the usual populations first."""
    usual = filter(None, (named(table, flag) for flag in POPULATION_FLAGS))
    flags = dict.fromkeys([*usual, *(column for column in table.frame if column.upper().endswith("FL"))])
    return [column for column in flags if levels_of(table, column).match("Y") is not None]


def usual_population(table: Table) -> tuple[Condition, ...]:
    column = named(table, *_AS_RANDOMISED)
    return (Condition(column=column, values=("Y",)),) if column and column in population_flags(table) else ()


def usual_columns(table: Table) -> dict[str, str | None]:
    """The likely columns of a long table, by their names in a measure."""
    return {
        "parameter_column": named(table, "PARAMCD", "PARAM", "parameter", "measure", "variable", "test"),
        "visit_column": visit_column(table.frame.columns),
        "value": named(table, "AVAL", "AVALC", "value", "result", "score"),
        "baseline_column": named(table, "BASE", "baseline"),
    }


def parameters(table: Table, column: str) -> dict[str, str]:
    """Each parameter's code, and its full name where PARAM gives one."""
    levels = levels_of(table, column)
    codes, firsts = np.unique(levels.codes, return_index=True)
    full = named(table, "PARAM") if column.upper() == "PARAMCD" else None
    names = table.frame[full].iloc[firsts[codes >= 0]].tolist() if full else levels.names
    return {code: name if isinstance(name, str) else code for code, name in zip(levels.names, names, strict=True)}


def days_in_label(visit: str) -> float:
    """Such as 56 for "Week 8", or NaN."""
    visit = visit.casefold()
    found = re.search(rf"{_UNIT}[ _]*{_COUNT}", visit) or re.search(rf"{_COUNT}[ _]*{_UNIT}", visit)
    if found:
        return float(found["count"]) * DAYS_IN[found["unit"]]
    return 0 if "baseline" in visit and "post" not in visit else np.nan


def visit_times(table: Table, column: str) -> pd.DataFrame:
    """When each visit is, on every scale that the table offers, with the one that best compares tables first."""
    levels = levels_of(table, column)
    times = {"label": [days_in_label(name) for name in levels.names]}
    for scale, names in (("day", ("ADY",)), ("number", (f"{column}N", f"{column}NUM"))):
        if (found := named(table, *names)) and table.frame[found].dtype.kind == "f":
            times[scale] = table.frame[found].groupby(levels.codes).median().reindex(range(len(levels.names))).tolist()
    digits = (re.fullmatch(r"\D*?(-?\d+(?:\.\d+)?)\D*", raw) for raw in levels.raw)
    times[f"digits of {column.upper()}"] = [float(found[1]) if found else np.nan for found in digits]
    return pd.DataFrame(times, index=list(levels.names), dtype=float)


def visits_in_order(table: Table, column: str) -> list[str]:
    times = visit_times(table, column)
    return list(times.sort_values(sorted(times, key=lambda scale: scale != "number"), kind="stable").index)

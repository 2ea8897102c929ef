"""Who is in the trial: one row for each person, matching records to them, and explaining a duplicate."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from dpmed.data.build.conditions import described, passing
from dpmed.data.columns import rows_named
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec import label_of
from dpmed.spec.recipe import Condition
from dpmed.wording import listed, people, quoted

DUPLICATES_EXAMINED = 2000
MOST_OFFERED = 5
_SELECTOR = re.compile(r"PARAMCD|AVISIT|ATPT|DTYPE|ANL\d\dFL")


class Duplicates(InputError):
    """Several rows where there ought to be one. Any one of its `conditions` would leave only one."""

    def __init__(self, text: str, fix: str, measure: str, conditions: tuple[Condition, ...]) -> None:
        super().__init__(text, field="build", fix=fix)
        self.measure, self.conditions = measure, conditions


def _spelled(ids: pd.Index) -> pd.Index:
    return pd.Index([label_of(each) for each in ids]) if ids.dtype.kind == "f" else ids.astype("str")


def person_of(ids: pd.Series, known: pd.Series) -> np.ndarray:
    """The position in `known` of each ID, or −1. 001 and 01 are two people, but either may be stored as 1 elsewhere."""
    codes, distinct = pd.factorize(ids)
    wanted, index = pd.Index(distinct), pd.Index(known)
    if (wanted.dtype.kind == "f") != (index.dtype.kind == "f"):
        sides = []
        for side in (wanted, index):
            numbers = pd.to_numeric(side.astype(object), errors="coerce")
            sides.append(_spelled(side).where(np.isnan(numbers), _spelled(pd.Index(numbers, dtype=float))))
        wanted, index = sides
        if not (wanted.is_unique and index.is_unique):
            raise InputError(
                f"“{ids.name}” is a number in one table and text in the other, where some IDs differ only in their "
                "leading zeros, so people cannot be matched.",
                field="build",
                fix="Store the IDs as text in both.",
            )
    return np.append(index.get_indexer(wanted), -1)[codes]


def _telling_columns(rows: pd.DataFrame, group: np.ndarray, measured: str | None) -> list[str]:
    """The columns that best tell duplicates apart. Those that suit a condition come first."""
    ranks = {}
    for column, cells in rows.items():
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        if resolved := len(np.unique(group * len(distinct) + codes)) - len(np.unique(group)):
            many_values = len(distinct) > len(rows) / 2 + 1
            is_usual = bool(_SELECTOR.fullmatch(str(column).upper()))
            ranks[str(column)] = (column == measured, not is_usual, many_values, -resolved, len(distinct))
    return sorted(ranks, key=ranks.__getitem__)[:2]


def _settling_conditions(cells: pd.Series, group: np.ndarray) -> tuple[Condition, ...]:
    """One for each value, if there are few and they tell all the duplicates apart."""
    if cells.hasnans or cells.nunique() > MOST_OFFERED or pd.MultiIndex.from_arrays([group, cells]).has_duplicates:
        return ()
    return tuple(Condition(column=str(cells.name), values=(label_of(each),)) for each in cells.unique())


def refuse_duplicates(
    table: Table,
    positions: np.ndarray,
    group: np.ndarray,
    id_column: str,
    fix: str,
    measure: str = "",
    measured: str | None = None,
) -> None:
    """`group` says which of the rows at `positions` ought to be a single row."""
    repeated = np.flatnonzero(pd.Index(group).duplicated(keep=False))
    if not len(repeated):
        return
    count = table.frame[id_column].iloc[positions[repeated]].nunique()
    repeated = repeated[np.argsort(group[repeated], kind="stable")][:DUPLICATES_EXAMINED]
    rows, group = table.frame.iloc[positions[repeated]], group[repeated]
    first = group == group[0]
    differences, telling = [], _telling_columns(rows, group, measured)
    for column in telling:
        varies = rows[column].groupby(group).transform("nunique", dropna=False).to_numpy() > 1
        shown = rows[column][group == group[varies.argmax()]].unique()
        differences.append(
            f"“{column}” ({listed(('blank' if pd.isna(cell) else label_of(cell) for cell in shown), 3)})"
        )
    what = f"record of “{measure}”" if measure else "row"
    raise Duplicates(
        f"{table.name} has more than one {what} for {people(count)}, such as {label_of(rows[id_column].iloc[0])} in "
        f"{rows_named(table, positions[repeated[first]])}. "
        + (f"They differ in {listed(differences)}." if differences else "They are the same in every column."),
        fix if differences else "Remove the copies from the file.",
        measure,
        _settling_conditions(rows[telling[0]], group) if telling and telling[0] != measured else (),
    )


def one_row_each(table: Table, id_column: str, is_long: bool) -> Table:
    """A long table gives the columns that never differ within a person, taken from wherever they are filled in."""
    frame = table.frame[table.frame[id_column].notna()]
    group = pd.factorize(frame[id_column])[0]
    if not is_long:
        fix = "Start from a table with one row per person, or take a measure from this one by visit."
        refuse_duplicates(replace(table, frame=frame), np.arange(len(frame)), group, id_column, fix)
    if frame[id_column].is_unique:
        return replace(table, frame=frame)
    firsts = np.unique(group, return_index=True)[1]
    steady = {}
    for column, cells in frame.items():
        codes = pd.factorize(cells)[0]
        filled = np.flatnonzero(codes >= 0)
        source = firsts.copy()
        source[group[filled]] = filled
        if (codes[source][group[filled]] == codes[filled]).all():
            steady[column] = cells.array.take(source)
    varying = [column for column in frame if column not in steady]
    step = f"The {len(frame):,} rows of {table.name} are of {people(len(firsts))}."
    step += f" Columns that differ within a person were set aside: {quoted(varying)}." * bool(varying)
    return replace(table, frame=pd.DataFrame(steady, index=frame.index[firsts]), steps=(*table.steps, step))


def reasons_to_exclude(table: Table, population: tuple[Condition, ...], id_column: str | None) -> pd.Series:
    """For each person, the first condition that they fail, or missing."""
    reasons = pd.Series(None, index=table.frame.index, dtype="str", name="reason")
    for condition in reversed(population):
        reasons[~passing(table, condition)] = f"Does not meet: {described(condition, id_column)}"
    return reasons

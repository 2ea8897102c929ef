"""Finding stacked, multiply imputed data sets as SAS, SPSS, Stata and mice write them."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from dpmed.data.columns import Levels, levels_of, rows_named
from dpmed.data.comparisons import Comparison
from dpmed.data.identifiers import id_column
from dpmed.data.table import Table
from dpmed.data.trial import Variable
from dpmed.data.variables import refuse_empty_or_dates, refuse_rows
from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed.wording import counted, people

MOST_SETS = 500
FIELD = "imputation"
_STATA_ID, _OTHER_ID = r"x?_?mi_id", r"x?\.id|_mi"
_STATA_INCOMPLETE = "_mi_miss"


class Stack(NamedTuple):
    table: Table  # one whole set after another
    rows: np.ndarray  # each of its rows' position in the table that was given
    sets: Variable | None = None
    notes: tuple[str, ...] = ()

    @property
    def in_first(self) -> np.ndarray:
        return self.sets.values == 0 if self.sets else np.ones(len(self.rows), dtype=bool)


def _named(table: Table, pattern: str) -> str | None:
    return next((name for name in table.frame if re.fullmatch(pattern, name, re.IGNORECASE)), None)


def _is_original(name: str) -> bool:
    """SPSS writes its label in place of the 0."""
    return name == "0" or name.casefold().startswith("original")


def _refuse_count(column: str, count: int) -> None:
    if count < 2:
        raise InputError(
            f"“{column}” numbers {counted(count, 'imputed set')}, and pooling needs two or more.",
            field=FIELD,
            fix="One set would pass its filled-in values off as known. Give them all or, as dpmed fills in the gaps "
            "itself, the original data.",
        )
    if count > MOST_SETS:
        raise InputError(
            f"“{column}” has {count:,} values, and there may be {MOST_SETS} imputed sets.",
            field=FIELD,
            fix=f"Choose the column that numbers the sets and not the people, or keep the first {MOST_SETS}.",
        )


def _completed(table: Table, column: str, original: np.ndarray, sets: list[np.ndarray]) -> list[np.ndarray]:
    """In Stata's mlong style, those who lack nothing are in set 0 alone."""
    if not (person := _named(table, _STATA_ID)):
        raise InputError(
            f"Set 0 of “{column}” has {counted(len(original), 'row')}, and an imputed set has only "
            f"{min(map(len, sets)):,}.",
            field=FIELD,
            fix="Every set must hold everyone. Stata's mlong style, in which they do not, needs its column _mi_id.",
        )
    ids = table.frame[person].to_numpy()
    absent = [original[~np.isin(ids[original], ids[rows])] for rows in sets]
    lacking = np.setdiff1d(np.concatenate(absent), np.flatnonzero(~np.isin(ids, ids[np.concatenate(sets)])))
    if _STATA_INCOMPLETE in table.frame:
        marked = np.flatnonzero(table.frame[_STATA_INCOMPLETE].isin([1]))
        lacking = np.union1d(lacking, np.intersect1d(absent[0], marked))
    if len(lacking):
        raise InputError(
            f"The people in {rows_named(table, lacking)} had values imputed, but are not in every set of “{column}”.",
            field=FIELD,
            fix="Keep or drop a person's rows in all the sets alike.",
        )
    return [np.concatenate(parts) for parts in zip(sets, absent, strict=True)]


def _refuse_part_of_mlong(table: Table, column: str, rows: np.ndarray) -> None:
    """Stata numbers people from 1, so gaps with no set 0 are likely to be those who lacked nothing."""
    if (person := _named(table, _STATA_ID)) and (last := pd.to_numeric(table.frame[person], "coerce").max()) > len(
        rows
    ):
        raise InputError(
            f"“{column}” has no set 0, and its sets hold {len(rows):,} of the {last:,.0f} people that “{person}” "
            "numbers. In Stata's mlong style, those who lack nothing are in set 0 alone.",
            field=FIELD,
            fix=f"Keep set 0. If the sets do hold everyone who is to be analysed, drop “{person}”.",
        )


def _refuse_other_people(table: Table, roles: Spec, sets: dict[str, np.ndarray], person: str | None) -> None:
    (first, reference), *others = sets.items()
    arms, fix = levels_of(table, str(roles.treatment)), "Every imputed set must hold the same people in the same arms."
    ids = pd.factorize(table.frame[person])[0] if person else np.zeros(len(table.frame), int)
    keys = ids * (len(arms.names) + 1) + arms.codes + 1
    for name, rows in others:
        where = f"Sets {first} and {name} of “{roles.imputation}”"
        if len(rows) != len(reference):
            raise InputError(f"{where} have {len(reference):,} and {len(rows):,} rows.", field=FIELD, fix=fix)
        sizes = [np.bincount(arms.codes[each] + 1, minlength=len(arms.names) + 1)[1:] for each in (reference, rows)]
        for arm in np.flatnonzero(sizes[0] != sizes[1]):
            text = f"{where} have {sizes[0][arm]:,} and {people(sizes[1][arm])} in arm “{arms.names[arm]}”."
            raise InputError(text, field=FIELD, fix=fix)
        if len(strangers := rows[~np.isin(keys[rows], keys[reference])]):
            text = f"{where} differ in “{person}” or its arm. See {rows_named(table, strangers)}."
            raise InputError(text, field=FIELD, fix=fix)


def _refuse_unimputed(table: Table, roles: Spec, sets: dict[str, np.ndarray]) -> None:
    """The original data, under a number other than 0."""
    for column in roles.columns:
        blank = table.frame[column].isna().to_numpy()
        if len(gappy := [name for name, rows in sets.items() if blank[rows].any()]) == 1:
            rows = sets[gappy[0]]
            raise InputError(
                f"“{column}” is blank in set {gappy[0]} of “{roles.imputation}” and in no other: in "
                f"{rows_named(table, rows[blank[rows]])}.",
                field=FIELD,
                fix="If that set is the original data, number it 0. Otherwise fill in those cells.",
            )


def _rows_by_set(levels: Levels) -> tuple[np.ndarray | None, dict[str, np.ndarray]]:
    """Those of the original data, and of each imputed set by its name."""
    rows = np.split(np.argsort(levels.codes, kind="stable"), levels.counts.cumsum()[:-1])
    sets = dict(zip(levels.raw, rows, strict=True))
    return sets.pop(next(filter(_is_original, sets), ""), None), sets


def stack_of(table: Table, roles: Spec) -> Stack:
    """The table as it is, unless `imputation` has a column."""
    if not (column := roles.imputation):
        return Stack(table, np.arange(len(table.frame)))
    refuse_empty_or_dates(table, column, FIELD)
    levels = levels_of(table, column)
    refuse_rows(table, column, FIELD, "The set's number", "blank", levels.codes < 0, "Number the original data 0.")
    original, sets = _rows_by_set(levels)
    _refuse_count(column, len(sets))
    notes = []
    if original is None:
        _refuse_part_of_mlong(table, column, max(sets.values(), key=len))
    elif (shared := len(original) - max(map(len, sets.values()))) > 0:
        sets = dict(zip(sets, _completed(table, column, original, list(sets.values())), strict=True))
        notes.append(
            f"Each imputed set was completed with the {people(shared)} whom Stata's mlong style keeps in set 0 alone. "
            "The rest of set 0, the original data, was left out."
        )
    else:
        notes.append(f"Left out as the original data, since “{column}” is 0: {counted(len(original), 'row')}.")
    if person := _named(table, f"{_STATA_ID}|{_OTHER_ID}"):
        ranks = pd.factorize(table.frame[person], sort=True)[0]
        sets = {name: rows[np.argsort(ranks[rows], kind="stable")] for name, rows in sets.items()}
    _refuse_other_people(table, roles, sets, person or id_column(table.frame.columns))
    _refuse_unimputed(table, roles, sets)
    rows, (first, size) = np.concatenate(list(sets.values())), next((name, len(own)) for name, own in sets.items())
    numbers = Variable(column, table.label(column), np.repeat(np.arange(len(sets), dtype=float), size), tuple(sets))
    pooled = (
        f"The {len(sets):,} imputed sets in “{column}”, of {counted(size, 'row')} each, were fitted one by one and "
        f"pooled. Counts of people, descriptions of the data and overlap are of set {first}."
    )
    return Stack(replace(table, frame=table.frame.iloc[rows]), rows, numbers, (pooled, *notes))


def refuse_unlike_levels(comparison: Comparison) -> None:
    """Each level of an unordered mediator has its own links, which must be pooled."""
    for in_sets in zip(*(trial.mediators for trial in comparison.trials), strict=True):
        if len({tuple(each.held_levels) for each in in_sets}) > 1:
            text = f"Some imputed sets lack a level of “{in_sets[0].name}” that others have."
            raise InputError(text, field="imputation", fix="Merge the rarest levels.")

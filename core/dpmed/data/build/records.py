"""Selecting a measure's records from a long table: at most one for each person and visit."""

import re
from dataclasses import dataclass, replace

import numpy as np

from dpmed.data.build.adam import ANALYSIS_FLAG, AVERAGES, BASELINE_FLAG, DERIVATION_TYPE, EXTREMES, flagged, named
from dpmed.data.build.conditions import described, passing, place_among
from dpmed.data.build.people import refuse_duplicates
from dpmed.data.columns import levels_of
from dpmed.data.read.encodings import guessed_text_warning
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec.recipe import Condition, Measure
from dpmed.wording import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class Records:
    rows: np.ndarray  # people × visits, with any baseline visit last: a position in the long table, or −1
    selection: list[str]  # the conditions, in words
    notes: list[str]
    warnings: list[str]


def _flagged_for_analysis(table: Table, measure: Measure, is_baseline: np.ndarray) -> np.ndarray | None:
    flag = named(table, ANALYSIS_FLAG)
    own_flag = any(re.fullmatch(r"ANL\d\dFL", condition.column.upper()) for condition in measure.where)
    if not flag or own_flag or not measure.flagged_only:
        return None
    # Studies often set the analysis flag only after baseline.
    baseline_flag = named(table, BASELINE_FLAG)
    return flagged(table, flag) | (is_baseline & flagged(table, baseline_flag) if baseline_flag else False)


def _derivations(table: Table) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each record's kind of derivation, or −1 if it was observed."""
    column = named(table, DERIVATION_TYPE)
    if column is None:
        return np.full(len(table.frame), -1), ()
    levels = levels_of(table, column)
    observed = levels.codes == levels.match("NA")  # as R writes a blank
    return np.where(observed, -1, levels.codes), levels.names


def _of_kind(derivation: np.ndarray, kinds: tuple[str, ...], wanted: tuple[str, ...]) -> np.ndarray:
    return np.isin(derivation, [code for code, kind in enumerate(kinds) if kind.upper() in wanted])


def _kinds_counted(derivation: np.ndarray, kinds: tuple[str, ...]) -> str:
    return f"{counted(len(derivation), 'record')} ({listed(kinds[kind] for kind in np.unique(derivation))})"


def _preferred(slot: np.ndarray, is_preferred: np.ndarray) -> np.ndarray:
    """The preferred records, and the others where a person's visit has none."""
    return is_preferred | ~np.isin(slot, slot[is_preferred])


def _refuse_mixed_parameters(table: Table, measure: Measure, positions: np.ndarray) -> None:
    """With one record each, some people's weight and others' pulse would pass the check for duplicates."""
    column = named(table, measure.parameter_column)
    if column and measure.parameter is None and all(named(table, each.column) != column for each in measure.where):
        found = table.frame[column].iloc[positions].dropna().unique()
        if len(found) > 1:
            raise InputError(f"“{measure.name}” would mix {quoted(found)}.", field="build", fix="Choose its parameter.")


def select_records(
    table: Table, measure: Measure, id_column: str, person: np.ndarray, count: int, value: str
) -> Records:
    """`person` is each record's position among the `count` people of the population, or −1."""
    conditions = list(measure.where)
    if measure.parameter is not None:
        conditions.insert(0, Condition(column=measure.parameter_column, values=(measure.parameter,)))
    selection = [described(condition, id_column) for condition in conditions]
    visits = (*measure.visits, *([] if measure.baseline_visit is None else [measure.baseline_visit]))
    visit = place_among(table, measure.visit_column, visits) if visits else np.zeros(len(person), dtype=int)
    chosen = (person >= 0) & (visit >= 0)
    for condition in conditions:
        chosen &= passing(table, condition)

    notes, warnings = [], []
    is_baseline = (visit == len(measure.visits)) & (measure.baseline_visit is not None)
    if (for_analysis := _flagged_for_analysis(table, measure, is_baseline)) is not None:
        selection.append(f"{ANALYSIS_FLAG} is “Y”")
        if surplus := int((chosen & ~for_analysis).sum()):
            notes.append(f"Left out as not flagged for analysis: {counted(surplus, 'record')}.")
        chosen &= for_analysis
    derivation, kinds = _derivations(table)
    is_average, is_extreme = _of_kind(derivation, kinds, AVERAGES), _of_kind(derivation, kinds, EXTREMES)
    if (derived := chosen & (derivation >= 0) & ~is_average & ~is_extreme).any():
        which = _kinds_counted(derivation[derived], kinds)
        if measure.derived_records:
            warnings.append(f"“{measure.name}” uses carried-forward or derived values as if observed: {which}.")
        else:
            notes.append(f"Left out as carried forward or derived: {which}.")
            chosen &= ~derived

    candidates, width = np.flatnonzero(chosen), max(len(visits), 1)
    slot = person[candidates] * width + visit[candidates]
    kept = _preferred(slot, ~is_extreme[candidates])
    # Without a visit, nothing shows that an average is of the records beside it.
    if visits and (averaged := kept & ~_preferred(slot, is_average[candidates])).any():
        notes.append(f"Left out in favour of their visit's average: {counted(int(averaged.sum()), 'record')}.")
        kept &= ~averaged
    positions, slot = candidates[kept], slot[kept]
    if len(summaries := derivation[positions[(is_average | is_extreme)[positions]]]):
        notes.append(f"Used as observed, since they sum up readings: {_kinds_counted(summaries, kinds)}.")
    shared = positions[table.frame[value].iloc[positions].duplicated().to_numpy()]  # a lone value picks out a person
    if measure.file and (guessed := guessed_text_warning(only(table, value, shared), [value])):
        warnings.append(guessed)
    choice = "its parameter" if measure.time_to_event else "a visit"
    fix = (
        "Add a condition that keeps one of them." if visits else f"Choose {choice}, or add a condition that keeps one."
    )
    refuse_duplicates(table, positions, slot, id_column, fix, measure.name, value)
    _refuse_mixed_parameters(table, measure, candidates)
    rows = np.full((count, width), -1)
    rows.flat[slot] = positions
    for place in np.flatnonzero((rows < 0).all(axis=0)):
        at = [f"{measure.visit_column} is “{visits[place]}”"] if visits else []
        where = f" where {listed([*selection, *at])}" if selection or at else ""
        raise InputError(
            f"For “{measure.name}”, {table.name} has no record of anyone in the population{where}.",
            field="build",
            fix=" ".join(notes) or "Check the parameter, the visit and the conditions.",
        )
    return Records(rows, selection, notes, warnings)


def only(table: Table, column: str, rows: np.ndarray) -> Table:
    """Those cells alone, so that a fault in a record that is not used stops nothing."""
    return replace(table, frame=table.frame[[column]].iloc[rows])

"""Coding a table as dpmed 0.1 did, since format 1 kept draws but not the coding that they belong to.

Its results had passed that version's checks, so none is made here. These rules must never follow today's.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dpmed.data.columns import Levels, levels_by
from dpmed.data.comparisons import CodedTable, Comparison, comparisons_of
from dpmed.data.disclosures import disclosures
from dpmed.data.table import Table
from dpmed.data.trial import Variable
from dpmed.data.variables import categorical
from dpmed.outcomes import FAMILIES
from dpmed.spec import Spec, label_of

FEWEST_PLAINLY_NUMERIC = 6
LOW_WORDS = {"no", "n", "false", "none", "low", "lower", "absent", "negative", "below", "non-responder"}


def _key(label: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return words[:-1] if words.endswith(".") and words[-2:-1].isalpha() else words


def _column(table: Table, name: str | None) -> str:
    return str(name) if name in table.frame else {_key(column): column for column in table.frame}[_key(str(name))]


def _levels(table: Table, column: str) -> Levels:
    return levels_by(table, column, lambda labels: _key)


def _match(levels: Levels, label: str) -> int | None:
    number = pd.to_numeric(label, errors="coerce")
    spellings = [_key(label), *([] if np.isnan(number) else [label_of(number)])]
    keys = [[_key(name) for name in known] for known in (levels.names, levels.raw)]
    return next((known.index(each) for each in spellings for known in keys if each in known), None)


def _find(levels: Levels, label: str | None, unless_given: int) -> int:
    """The level of that name or, with none, the 0 or the 1 of a column that is 0/1 or False/True."""
    if label is None:
        return [_key(raw) in (("0", "false"), ("1", "true"))[unless_given] for raw in levels.raw].index(True)
    if (level := _match(levels, label)) is None:
        raise LookupError
    return level


def _numbers(cells: pd.Series) -> np.ndarray:
    parsed = (
        cells
        if pd.api.types.is_numeric_dtype(cells)
        else pd.to_numeric(cells.astype("str").str.strip(), errors="coerce")
    )
    return parsed.to_numpy(dtype=float, na_value=np.nan)


def _holds_numbers(cells: pd.Series) -> bool:
    written = cells.notna() if pd.api.types.is_numeric_dtype(cells) else cells.astype("str").str.strip().str.len() > 0
    return not pd.api.types.is_bool_dtype(cells) and bool(2 * np.isfinite(_numbers(cells)).sum() >= written.sum())


def _amounts(table: Table, column: str) -> Variable:
    return Variable(column, table.label(column), _numbers(table.frame[column]))


def _outcome(table: Table, column: str, spec: Spec) -> Variable:
    cells = table.frame[column]
    unstated = spec.outcome_type is None and spec.event is None and _holds_numbers(cells)
    if spec.outcome_type == "numeric" or (unstated and pd.Series(_numbers(cells)).nunique() >= FEWEST_PLAINLY_NUMERIC):
        return _amounts(table, column)
    event = _find(levels := _levels(table, column), spec.event, 1)
    return categorical(table, levels, [1 - event, event])


def _mediator(table: Table, column: str, order: Sequence[str]) -> Variable:
    levels, own_order = _levels(table, column), getattr(table.frame[column].dtype, "ordered", False)
    places = {level: place for place, label in enumerate(order) if (level := _match(levels, label)) is not None}
    if places:
        values = np.array([*(places[level] for level in range(len(levels.names))), np.nan])[levels.codes]
        return Variable(column, table.label(column), values, tuple(order))
    if own_order:
        return categorical(table, levels)
    if _holds_numbers(table.frame[column]):
        return _amounts(table, column)
    return categorical(
        table, levels, np.argsort([name.casefold() not in LOW_WORDS for name in levels.names], stable=True).tolist()
    )


def _covariate(table: Table, column: str, spec: Spec) -> Variable:
    cells, labelled = table.frame[column], list(table.value_labels.get(column, ()))
    as_levels, as_numbers = ([_column(table, name) for name in names] for names in (spec.categorical, spec.numeric))
    plainly = (
        isinstance(cells.dtype, pd.CategoricalDtype)
        or (labelled and cells.dropna().isin(labelled).all())
        or (not pd.api.types.is_numeric_dtype(cells) and cells.astype("str").str.match(r"0\d").any())
        or not _holds_numbers(cells)
    )
    if column in as_levels or (plainly and column not in as_numbers):
        return categorical(table, _levels(table, column))
    return _amounts(table, column)


def code_as_format_1(table: Table, spec: Spec) -> tuple[CodedTable, list[Comparison], list[str]]:
    arms = _levels(table, _column(table, spec.treatment))
    control = _find(arms, spec.control, 0)
    actives = [_find(arms, label, 1) for label in spec.active] or range(len(arms.names))
    compared = list(dict.fromkeys([control, *actives]))
    in_study = np.isin(arms.codes, compared)
    study = replace(table, frame=table.frame[in_study])
    outcome = _outcome(study, _column(table, spec.outcome), spec)
    coded = CodedTable(
        rows=np.flatnonzero(in_study),
        treatment=categorical(table, arms, compared).take(in_study),
        family=FAMILIES["binary" if outcome.levels else "numeric"],
        outcome=outcome,
        mediators=tuple(_mediator(study, _column(table, name), spec.mediator_order) for name in spec.mediator),
        covariates=tuple(_covariate(study, _column(table, name), spec) for name in spec.covariates),
        subgroup=categorical(table, _levels(study, _column(table, spec.subgroup))) if spec.subgroup else None,
        paths="separate",
    )
    comparisons, variables = (
        list(comparisons_of(coded, spec.missing)),
        [coded.subgroup, outcome, *coded.mediators, *coded.covariates],
    )
    spelled = [arms, *(_levels(study, each.name) for each in variables if each and each.levels)]
    return coded, comparisons, disclosures(arms, coded, spelled, comparisons)

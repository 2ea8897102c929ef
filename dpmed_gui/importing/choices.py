"""What a table offers the builder's menus. Each answer takes a pass over its rows, and so is kept."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from dpmed.data.build import adam
from dpmed.data.build.follow_up import days_at
from dpmed.data.columns import levels_of
from dpmed.data.identifiers import arm_column, id_column
from dpmed.data.suggest import suggest_control
from dpmed.data.table import Table

MOST_CHOICES = 5000
Rest = ParamSpec("Rest")
Answer = TypeVar("Answer")


def _kept(find: Callable[Concatenate[Table, Rest], Answer]) -> Callable[Concatenate[Table, Rest], Answer]:
    answers = WeakKeyDictionary[Table, dict[object, Answer]]()

    @wraps(find)
    def recall(table: Table, /, *rest: Rest.args, **named: Rest.kwargs) -> Answer:
        known = answers.setdefault(table, {})
        if (key := (rest, *named.items())) not in known:
            known[key] = find(table, *rest, **named)
        return known[key]

    return recall


population_flags, usual_population = _kept(adam.population_flags), _kept(adam.usual_population)


def columns_of(table: Table) -> dict[Any, str]:
    return {name: table.name_and_label(name) for name in table.frame.columns}


@_kept
def _has_few_values(table: Table, column: str) -> bool:
    return column in table.frame and table.frame[column].nunique() <= MOST_CHOICES


@_kept
def values_of(table: Table, column: str | None) -> tuple[str, ...]:
    return levels_of(table, column).names if column and _has_few_values(table, column) else ()


@_kept
def dates_of(table: Table) -> list[str]:
    """The columns of dates, which may be written as text."""
    firsts = {
        str(name): np.flatnonzero(cells.notna())[:1] for name, cells in table.frame.items() if cells.dtype.kind in "MO"
    }
    return [name for name, first in firsts.items() if np.isfinite(days_at(table, name, first)).any()]


@_kept
def control_of(table: Table, column: str | None) -> str | None:
    return suggest_control(table, column) if column and values_of(table, column) else None


@_kept
def parameters_of(table: Table, column: str | None) -> dict[str, str]:
    return adam.parameters(table, column) if column and _has_few_values(table, column) else {}


@_kept
def visits_of(table: Table, column: str | None) -> list[str]:
    return adam.visits_in_order(table, column) if column and _has_few_values(table, column) else []


@_kept
def is_long(table: Table) -> bool:
    person = id_column(table.frame.columns)
    return person is not None and not table.frame[person].is_unique


def looked_over(table: Table) -> Table:
    """Called by work, so that the UI thread finds the usual answers made."""
    usual = adam.usual_columns(table)
    parameters_of(table, usual["parameter_column"])
    visits_of(table, usual["visit_column"])
    control_of(table, arm_column(table.frame.columns))
    for find in (is_long, dates_of, population_flags, usual_population):
        find(table)
    return table

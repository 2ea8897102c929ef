"""Expanding a table of counts into people."""

from dataclasses import replace

import numpy as np

from dpmed.data.columns import find_column, numbers_of, rows_named
from dpmed.data.read.guards import MOST_CELLS, MOST_ROWS
from dpmed.data.table import Table
from dpmed.data.variables import refuse_empty_or_dates, refuse_rows
from dpmed.errors import InputError
from dpmed.wording import counted, people


def expanded(table: Table, name: str) -> Table:
    """Each person keeps the number of the row that counted them. The counts go, since they describe no one."""
    column = find_column(table, name, "build")
    refuse_empty_or_dates(table, column, "build")
    counts = numbers_of(table, column, "build", "Correct those cells.")
    refuse_rows(table, column, "build", "The count", "missing", np.isnan(counts), "Write 0 where there is no one.")
    refuse_rows(table, column, "build", "The count", "negative", counts < 0)
    fix = "Correct those cells. If they are sampling weights, choose the column as the weights."
    refuse_rows(table, column, "build", "The count", "not a whole number", counts % 1 > 0, fix)
    total, most = counts.sum(), min(MOST_ROWS, MOST_CELLS // len(table.frame.columns))
    if total > most:
        largest = np.argsort(-counts, kind="stable")
        past = np.sort(largest[: np.searchsorted(counts[largest].cumsum(), total - most) + 1])
        raise InputError(
            f"The counts in “{column}” add up to {total:,.0f} people, and the limit is {most:,}. The largest are in "
            f"{rows_named(table, past)}.",
            field="build",
        )
    if not total:
        raise InputError(f"The count “{column}” is 0 in every row.", field="build")
    frame = table.frame.drop(columns=column).take(np.repeat(np.arange(len(counts)), counts.astype(np.int64)))
    step = f"By the counts in “{column}”, {counted(len(counts), 'row')} became {people(int(total))}."
    return replace(table, frame=frame, steps=(*table.steps, step))

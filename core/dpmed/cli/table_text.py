"""A table's steps, columns and counts, for the terminal."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table as Layout

from dpmed.data.build.overview import Histogram, column_summary, counts_by_arm, exclusions, mediator_histogram
from dpmed.data.read.encodings import guessed_text_warning
from dpmed.data.table import Table
from dpmed.spec import label_of
from dpmed.spec.recipe import Recipe
from dpmed.wording import counted, shown

_BARS = " ▁▂▃▄▅▆▇█"


def _laid_out(frame: pd.DataFrame, corner: str) -> Layout:
    layout = Layout(box=box.SIMPLE_HEAD, pad_edge=False)
    layout.add_column(shown(corner), overflow="fold")
    for name, cells in frame.items():
        layout.add_column(shown(name), justify="right" if cells.dtype.kind == "i" else "left", overflow="fold")
    for row in frame.itertuples(name=None):
        layout.add_row(*(f"{cell:,}" if isinstance(cell, int) else shown(cell) for cell in row))
    return layout


def _bars(histogram: Histogram) -> pd.DataFrame:
    heights = -(-histogram.counts * (len(_BARS) - 1) // histogram.counts.max())
    span = ", ".join(histogram.levels) if histogram.levels else f"{histogram.edges[0]:.4g} to {histogram.edges[-1]:.4g}"
    rows = {
        f"{arm}, {outcome}": f"|{''.join(_BARS[height] for height in bars)}|"
        for arm, by_outcome in zip(histogram.arms, heights, strict=True)
        for outcome, bars in zip(histogram.outcomes, by_outcome, strict=True)
    }
    return pd.DataFrame({span: rows})


def print_table(table: Table, arm: str | None, recipe: Recipe | None) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 160
    rows, columns = table.frame.shape
    lines = [f"{table.name}: {counted(rows, 'row')} and {counted(columns, 'column')}.", *table.steps]
    lines += [f"Left out ({count:,}): {reason}." for reason, count in exclusions(table).items()]
    console.print(_laid_out(column_summary(table), "Column"))
    measures = recipe.measures if recipe else ()
    if arm or measures:
        console.print(
            _laid_out(counts_by_arm(table, arm, {each.columns[-1]: each.name for each in measures}), arm or "")
        )
    outcome = next((measure.columns[-1] for measure in measures if measure.role == "outcome"), None)
    for mediator in (measure.name for measure in measures if measure.role == "mediator"):
        if histogram := mediator_histogram(table, arm, mediator, outcome):
            console.print(_laid_out(_bars(histogram), mediator))
    lines += [
        f"For “{column}” and “{time}”, the proposed --mediator-time is {label_of(timing.latest)} ({timing.unit}s): "
        f"{timing.basis}."
        for time, timings in table.timings.items()
        for column, timing in timings.items()
        if not any(each.name == column and each.role == "covariate" for each in measures)
    ]
    warnings = filter(None, [*table.warnings, guessed_text_warning(table, table.frame.columns)])
    for line in (*lines, *(f"Warning: {warning}" for warning in warnings)):
        console.print(shown(line), soft_wrap=True)

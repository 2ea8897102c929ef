"""What came of a recipe: counts by arm, exclusions, the mediator's histogram, the table and the steps."""

from typing import NamedTuple

import pandas as pd
from PySide6.QtWidgets import QHeaderView, QTabWidget

from dpmed.data.build.overview import Histogram, counts_by_arm, exclusions, mediator_histogram
from dpmed.data.table import Table
from dpmed.wording import people
from dpmed_gui.importing.histogram import HistogramView
from dpmed_gui.theme import GAP, PAD
from dpmed_gui.widgets.basics import Label, boxed, column, scrolling
from dpmed_gui.widgets.frame_view import FrameView

MOST_COUNT_ROWS = 7


class Built(NamedTuple):
    table: Table
    roles: dict[str, str]  # of the columns that were chosen, by name
    counts: pd.DataFrame
    histogram: Histogram | None

    def having(self, role: str) -> tuple[str, ...]:
        return tuple(name for name, its_role in self.roles.items() if its_role == role)


def summarised(table: Table, arm: str | None, roles: dict[str, str]) -> Built:
    """Called by work."""
    built = Built(table, roles, counts_by_arm(table, arm, list(roles)), None)
    if not built.having("mediator"):
        return built
    outcome = next(iter(built.having("outcome")), None)
    return built._replace(histogram=mediator_histogram(table, arm, built.having("mediator")[0], outcome))


class BuiltView(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts, self.preview, self.left_out = FrameView("Counts by arm"), FrameView("Table"), FrameView("Left out")
        self.counts.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.left_out.horizontalHeader().setStretchLastSection(True)
        self.exclusions, self.caption, self.steps = Label(kind="muted"), Label(kind="strong"), Label()
        self.histogram = HistogramView()
        summary = column(self.counts, self.exclusions, self.caption, self.histogram, stretches=(0, 0, 0, 1))
        summary.setContentsMargins(0, GAP, 0, 0)
        self.addTab(scrolling(boxed(summary)), "Summary")
        self.addTab(self.preview, "Table")
        self.addTab(self.left_out, "Left out")
        self.addTab(scrolling(boxed(column(self.steps, None, margin=PAD))), "Steps")

    def show_built(self, built: Built | None) -> None:
        self.counts.setVisible(built is not None)
        self.histogram.show_histogram(built and built.histogram)
        if built is None:
            for view in (self.preview, self.left_out):
                view.set_frame(None)
            for label in (self.exclusions, self.caption, self.steps):
                label.setText("")
            return
        table = built.table
        self.counts.set_frame(built.counts)
        rows = min(len(built.counts), MOST_COUNT_ROWS) * self.counts.verticalHeader().defaultSectionSize()
        self.counts.setFixedHeight(rows + self.counts.horizontalHeader().sizeHint().height() + 4)
        reasons = [f"Left out, {people(count)}. {reason}." for reason, count in exclusions(table).items()]
        self.exclusions.setText("\n".join(reasons) or "No one is left out.")
        self.caption.setText(table.label(built.having("mediator")[0]) if built.histogram else "")
        first = dict.fromkeys([*table.excluded.columns.drop("reason"), *built.roles])
        self.preview.set_frame(table.frame[[*first, *table.frame.columns.drop(list(first))]], table.labels)
        self.preview.mark_columns(built.roles)
        self.left_out.set_frame(table.excluded)
        self.steps.setText("\n\n".join(table.steps))

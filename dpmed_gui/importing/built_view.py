"""What came of a recipe: counts by arm, exclusions, the mediator's histogram, the table and the steps."""

import re
from typing import NamedTuple

import pandas as pd
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTabWidget

from dpmed.data.build.overview import counts_by_arm, exclusions, mediator_histogram
from dpmed.data.suggest import suggest_event
from dpmed.data.table import Table
from dpmed.report.figures.model import Figure
from dpmed.wording import listed, people
from dpmed_gui.importing.histogram import histogram_figure
from dpmed_gui.plots.canvas import Canvas
from dpmed_gui.widgets.basics import Label
from dpmed_gui.widgets.frame_view import FrameView
from dpmed_gui.widgets.layouts import boxed, column, scrolling
from dpmed_gui.widgets.theme import GAP, PAD

_PATHS = {"parallel": "together in no order", "ordered": "in this order", "separate": "one at a time"}


class Built(NamedTuple):
    table: Table
    roles: dict[str, str]  # of the columns that were chosen, by name
    paths: str
    counts: pd.DataFrame
    histogram: Figure | None = None
    event: str | None = None  # as suggested for the outcome

    def having(self, role: str) -> tuple[str, ...]:
        return tuple(name for name, its_role in self.roles.items() if its_role == role)


def summarised(table: Table, arm: str | None, roles: dict[str, str], paths: str) -> Built:
    """Called by work."""
    alone = {role for role in ("mediator", "outcome") if list(roles.values()).count(role) == 1}
    titles = {name: role.capitalize() if role in alone else name for name, role in roles.items() if role != "time"}
    counts = counts_by_arm(table, arm, titles).rename(columns=lambda title: re.sub(" (missing|= 1)$", r"\n\1", title))
    built = Built(table, roles, paths, counts)
    mediator, outcome = (next(iter(built.having(role)), None) for role in ("mediator", "outcome"))
    if outcome and table.frame[outcome].nunique() == 2:
        built = built._replace(event=suggest_event(table, outcome))
    if mediator and (histogram := mediator_histogram(table, arm, mediator, outcome)):
        built = built._replace(histogram=histogram_figure(histogram, table.label(mediator)))
    return built


def _lists_of(built: Built) -> str:
    mediators, auxiliary = built.having("mediator"), built.having("auxiliary")
    lines = [f"Mediators, {_PATHS[built.paths]}: {listed(mediators, len(mediators))}."] if len(mediators) > 1 else []
    if auxiliary:
        lines.append(f"Auxiliary, to inform missing values: {listed(auxiliary, len(auxiliary))}.")
    return "\n".join(lines)


class BuiltView(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts, self.preview, self.left_out = FrameView("Counts by arm"), FrameView("Table"), FrameView("Left out")
        self.counts.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.counts.horizontalHeader().setMinimumSectionSize(60)
        self.counts.setSizeAdjustPolicy(FrameView.SizeAdjustPolicy.AdjustToContents)
        self.counts.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.left_out.horizontalHeader().setStretchLastSection(True)
        self.exclusions, self.caption, self.steps = Label(kind="muted"), Label(kind="strong"), Label()
        self.lists, self.histogram = Label(), Canvas()
        parts = self.lists, self.counts, self.exclusions, self.caption, self.histogram
        summary = column(*parts, None, stretches=(0, 0, 0, 0, 99))
        summary.setContentsMargins(0, GAP, 0, 0)
        self.addTab(scrolling(boxed(summary)), "Summary")
        self.addTab(self.preview, "Table")
        self.addTab(self.left_out, "Left out")
        self.addTab(scrolling(boxed(column(self.steps, None, margin=PAD))), "Steps")

    def show_built(self, built: Built | None) -> None:
        self.counts.setVisible(built is not None)
        self.histogram.setVisible(bool(built and built.histogram))
        self.lists.setText(_lists_of(built) if built else "")
        self.lists.setVisible(bool(self.lists.text()))
        if built is None:
            for view in (self.preview, self.left_out):
                view.set_frame(None)
            for label in (self.exclusions, self.caption, self.steps):
                label.setText("")
            return
        table = built.table
        self.counts.set_frame(built.counts)
        self.counts.updateGeometry()
        reasons = [f"Left out, {people(count)}. {reason}." for reason, count in exclusions(table).items()]
        self.exclusions.setText("\n".join(reasons) or "No one is left out.")
        self.caption.setText(built.histogram.title if built.histogram else "")
        if built.histogram:
            self.histogram.set_figure(built.histogram)
        first = dict.fromkeys([*table.excluded.columns.drop("reason"), *built.roles])
        self.preview.set_frame(table.frame[[*first, *table.frame.columns.drop(list(first))]], table)
        self.preview.mark_columns(built.roles)
        self.left_out.set_frame(table.excluded)
        self.steps.setText("\n\n".join(table.steps))

"""Each of several mediators' own effect, and the differences between them."""

from PySide6.QtWidgets import QWidget

from dpmed.report import figures, tables
from dpmed_gui.panels.parts.outputs import FigureCard, TableCard, all_unless_subgroup
from dpmed_gui.widgets.layouts import column
from dpmed_gui.widgets.theme import PAD
from dpmed_gui.workspace import Workspace


class PathsView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.table = TableCard(
            workspace, lambda result, fit: tables.paths_table(result, all_unless_subgroup(fit)), live=True
        )
        self.figure = FigureCard(workspace, lambda result, fit: figures.paths_figure(fit), live=True, notes=False)
        self.differences = TableCard(workspace, tables.path_differences_table, live=True)
        self.setLayout(column(self.table, self.figure, self.differences, gap=PAD))

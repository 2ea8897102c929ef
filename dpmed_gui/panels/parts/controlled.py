"""The controlled direct effect and the four-way split, at values that are dragged."""

from PySide6.QtWidgets import QWidget

from dpmed.analysis.controlled import extrapolation_warnings, fixed_labels
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report import figures, tables
from dpmed.report.figures.model import Figure
from dpmed.report.path_sentences import controlled_sentence
from dpmed_gui.panels.parts.fixed_values import FixedValues
from dpmed_gui.panels.parts.outputs import Builder, Caution, FigureCard, Sentence, TableCard, about_whom
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.panels.parts.sliders import with_marker_at
from dpmed_gui.widgets.basics import button
from dpmed_gui.widgets.layouts import column, row
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.widgets.theme import PAD
from dpmed_gui.workers.kernel_cache import wait_for_kernels


def _compiled(build: Builder) -> Builder:
    def once_compiled(result: Fitted, fit: Fit) -> object:
        if not fit.sampled.lattice_is_whole:
            wait_for_kernels("controlled", plan=result.plan)
        return build(result, fit)

    return once_compiled


def _flag(result: Fitted, fit: Fit) -> str | None:
    return " ".join(extrapolation_warnings(fit)) or None


def _in_words(result: Fitted, fit: Fit) -> str:
    """The flag has a place of its own."""
    return about_whom(result, fit) + controlled_sentence(fit).removesuffix(_flag(result, fit) or "").rstrip()


class ControlledView(QWidget):
    def __init__(self, page: ResultPage) -> None:
        super().__init__()
        workspace = page.workspace
        self.values, self.flag = FixedValues(page), Caution(_flag, live=True)
        self.sentence = Sentence(_compiled(_in_words), "lead", live=True)
        self.table = TableCard(workspace, _compiled(tables.controlled_table), live=True)
        self.split = FigureCard(workspace, _compiled(lambda result, fit: figures.controlled_figure(fit)), live=True)
        self.curve = FigureCard(workspace, _compiled(self._curve), live=self._moved_curve)
        self.reset_button = button("Reset", lambda: workspace.reset("fixed_at"), kind="link")
        controls = Card("Fix everyone at", self.values, None)
        controls.header.addWidget(self.reset_button)
        top = row(controls, Card("", self.sentence, self.flag, None), gap=PAD, stretches=(2, 3))
        self.setLayout(column(top, row(self.split, self.curve, gap=PAD, stretches=(1, 1)), self.table, gap=PAD))

    def _curve(self, result: Fitted, fit: Fit) -> Figure | None:
        return figures.controlled_curve_figure(fit)

    def _moved_curve(self, result: Fitted, fit: Fit) -> Figure | None:
        """The fixed value is the curve's axis, so only its marker moves."""
        if not isinstance(shown := self.curve.value, Figure):
            return None
        return with_marker_at(shown, float(*fixed_labels(fit).values()))

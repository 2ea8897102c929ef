"""The controlled direct effect and the four-way split, at values that are dragged."""

from PySide6.QtWidgets import QWidget

from dpmed.analysis.controlled import extrapolation_warnings
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report import figures, tables
from dpmed.report.figures.model import Figure
from dpmed.report.path_sentences import controlled_sentence
from dpmed_gui.panels.parts.fixed_values import FixedValues
from dpmed_gui.panels.parts.outputs import Builder, Caution, FigureCard, Sentence, TableCard, about_whom
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.widgets.basics import button
from dpmed_gui.widgets.combos import Combo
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


def _flag(result: Fitted, fit: Fit) -> str:
    return " ".join(extrapolation_warnings(fit))


def _in_words(result: Fitted, fit: Fit) -> str:
    """The flag has a place of its own."""
    return about_whom(result, fit) + controlled_sentence(fit).removesuffix(_flag(result, fit)).rstrip()


class ControlledView(QWidget):
    def __init__(self, page: ResultPage) -> None:
        super().__init__()
        self._page, self._place, workspace = page, 0, page.workspace
        self.values, self.flag = FixedValues(page), Caution(_flag, live=True)
        self.sentence = Sentence(_compiled(_in_words), "lead", live=True)
        self.table = TableCard(workspace, _compiled(tables.controlled_table), live=True)
        self.split = FigureCard(
            workspace, _compiled(lambda result, fit: figures.controlled_figure(fit)), live=True, notes=False
        )
        self.curve = FigureCard(workspace, _compiled(self._curve), live=True)
        self.along = Combo("The mediator along which it is drawn", fit_options=True)
        self.along.setMaximumWidth(160)
        self.along.edited.connect(lambda: self._draw_along(self.along.value()))
        self.values.touched.connect(self._draw_along)
        self.curve.card.header.insertWidget(1, self.along)
        self.reset_button = button("Reset", lambda: workspace.reset("fixed_at"), kind="link")
        controls = Card("Fix everyone at", self.values)
        controls.header.addWidget(self.reset_button)
        left = column(controls, self.flag, None, gap=PAD)
        right = column(Card("", self.sentence), self.split, self.curve, gap=PAD)
        self.setLayout(column(row(left, right, gap=PAD, stretches=(3, 7)), self.table, gap=PAD))

    def prepare(self, fit: Fit) -> None:
        labels = {each.place: each.label for each in fit.trial.listed_mediators}
        self.along.set_options(labels, self._place if self._place in labels else next(iter(labels)))
        self.along.setVisible(fit.trial.several)

    def _draw_along(self, place: int) -> None:
        if place != self._place:
            self._place = place
            self._page.rebuild(self.curve)

    def _curve(self, result: Fitted, fit: Fit) -> Figure:
        name = next((each.name for each in fit.trial.mediators if each.place == self._place), None)
        return figures.controlled_curve_figure(fit, name)

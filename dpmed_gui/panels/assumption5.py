"""The Assumption 5 step: how the indirect effect varies between people, with and without it."""

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report import figures, sentences, tables
from dpmed.report.figures.model import Figure
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.panels.parts.one_at_a_time import one_at_a_time_button, why_not
from dpmed_gui.panels.parts.outputs import FigureCard, Sentence, TableCard
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.panels.parts.sliders import SliderField, with_marker_at
from dpmed_gui.widgets.layouts import add, column, row
from dpmed_gui.widgets.numbers import Numbers
from dpmed_gui.widgets.slider import Span
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.widgets.theme import MARGIN, PAD
from dpmed_gui.workspace import Workspace

PURPOSE = "Are a person's two treated outcomes independent? It changes no average effect."
THETA_HELP = "How alike a person's two treated outcomes are, should Assumption 5 fail. At 0 it holds."
GROUP = "People in a new group"
GROUP_HELP = "The table predicts their average indirect effect."


def _in_words(result: Fitted, fit: Fit) -> str:
    said = sentences.gains_and_losses(fit, fit.assumption5_in_practice(), fit.spec.theta)
    return ". ".join(filter(None, [result.name_of(fit), said]))


class Assumption5Panel(ResultPage):
    kernels = "sensitivity"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Assumption 5", PURPOSE)
        self.theta = SliderField(self, "theta", "Correlation, θ", THETA_HELP)
        self.theta.set_span(Span(0, 1))
        self.sentence = Sentence(_in_words, "lead", live=True)
        self.table = TableCard(workspace, lambda result, fit: tables.assumption5(result, fit), live=True)
        self.plot = FigureCard(workspace, lambda result, fit: figures.assumption5(fit), live=self._moved_plot)
        gains = FigureCard(workspace, lambda result, fit: figures.gains_and_losses(fit), live=True)
        practice = TableCard(workspace, lambda result, fit: tables.assumption5_in_practice(result, fit))
        self.group_size = Field(workspace, "group_size", GROUP, Numbers(GROUP, blank="as in the trial"), GROUP_HELP)
        right = column(practice, Card("", self.group_size), gap=PAD, stretches=(1, 0))
        self.tabs = self.tabbed(
            {
                "Variance and bounds": [row(self.table, self.plot, gap=PAD, stretches=(1, 1))],
                "Who gains and who loses": [row(gains, right, gap=PAD, stretches=(2, 3))],
            }
        )
        add(self.body, Card("", row(self.theta, self.sentence, gap=2 * MARGIN, stretches=(1, 2))))
        add(self.body, self.tabs, stretch=1)
        self.separately = one_at_a_time_button(workspace)
        add(self.ways_on, self.separately)

    def obstacle(self, result: Fitted) -> str:
        fit = self.workspace.fit
        return result.family.assumption5_obstacle or (why_not("Assumption 5", [fit.trial]) if fit else "")

    def refresh(self) -> None:
        super().refresh()
        result, fit = self.workspace.result, self.workspace.fit
        suits = result is not None and not result.family.assumption5_obstacle
        self.separately.setVisible(suits and fit is not None and fit.trial.several)
        self.fit_chooser.refresh(wanted=suits and not (fit and fit.trial.several))  # another mediator may have an order

    def _moved_plot(self, result: Fitted, fit: Fit) -> Figure:
        """θ is the plot's axis, so only its marker moves."""
        if not isinstance(shown := self.plot.value, Figure):
            return figures.assumption5(fit)
        return with_marker_at(shown, fit.spec.theta)

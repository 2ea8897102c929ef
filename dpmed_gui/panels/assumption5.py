"""The Assumption 5 step: how the indirect effect varies between people, with and without it."""

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report import figures, sentences, tables
from dpmed.report.figures.model import Figure
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.panels.parts.one_at_a_time import why_not
from dpmed_gui.panels.parts.outputs import FigureCard, Sentence, TableCard
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.panels.parts.sliders import SliderField, with_marker_at
from dpmed_gui.widgets.layouts import add, column, row
from dpmed_gui.widgets.numbers import Numbers
from dpmed_gui.widgets.slider import Span
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.widgets.theme import MARGIN, PAD
from dpmed_gui.workspace import Workspace

PURPOSE = "That a person's outcomes at two values of the mediator are independent (Daniels et al., 2012)."
THETA = "Correlation of a person's two outcomes, θ"
THETA_HELP = "Both are under treatment, with the mediator as each arm would leave it. At 0, Assumption 5 holds."
GROUP = "People in a new group"
GROUP_HELP = "The table predicts their average indirect effect."


def _in_words(result: Fitted, fit: Fit) -> str:
    said = sentences.gains_and_losses(fit, fit.assumption5_in_practice(), fit.spec.theta)
    return ". ".join(filter(None, [result.name_of(fit), said]))


class Assumption5Panel(ResultPage):
    kernels = "sensitivity"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Assumption 5", PURPOSE)
        self.theta = SliderField(self, "theta", THETA, THETA_HELP)
        self.theta.set_span(Span(0, 1))
        self.sentence = Sentence(_in_words, live=True)
        self.table = TableCard(workspace, lambda result, fit: tables.assumption5(result, fit), live=True)
        self.plot = FigureCard(workspace, lambda result, fit: figures.assumption5(fit), live=self._moved_plot)
        gains = FigureCard(workspace, lambda result, fit: figures.gains_and_losses(fit), live=True)
        practice = TableCard(workspace, lambda result, fit: tables.assumption5_in_practice(result, fit))
        self.group_size = Field(workspace, "group_size", GROUP, Numbers(GROUP, blank="as in the trial"), GROUP_HELP)
        right = column(practice, Card("", self.group_size), gap=PAD, stretches=(1, 0))
        self.tabs = self.tabbed(
            {
                "Who gains and who loses": [row(gains, right, gap=PAD, stretches=(1, 1))],
                "Variance and bounds": [row(self.table, self.plot, gap=PAD, stretches=(1, 1))],
            }
        )
        add(self.body, Card("", row(self.sentence, self.theta, gap=MARGIN, stretches=(2, 1))))
        add(self.body, self.tabs, stretch=1)

    def obstacle(self, result: Fitted) -> str:
        fit = self.workspace.fit
        return result.family.assumption5_obstacle or (why_not("Assumption 5", [fit.trial]) if fit else "")

    def refresh(self) -> None:
        super().refresh()
        self.fit_chooser.refresh(wanted=True)  # where one mediator has no order, another may

    def _moved_plot(self, result: Fitted, fit: Fit) -> Figure:
        """θ is the plot's axis, so only its marker moves."""
        if not isinstance(shown := self.plot.value, Figure):
            return figures.assumption5(fit)
        return with_marker_at(shown, fit.spec.theta)

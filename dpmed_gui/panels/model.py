"""The Model step: which model and why, its priors, and who is analysed."""

from dataclasses import replace
from math import ceil
from typing import Any

from PySide6.QtGui import QShowEvent

from dpmed.analysis.plan import Plan
from dpmed.models import MODELS
from dpmed.report.figures.mediator import histogram_panels
from dpmed.report.figures.model import Figure
from dpmed.report.tables.participants import planned_column_types, planned_flow
from dpmed.wording import listed
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.panels.parts.model_choice import ModelChoice
from dpmed_gui.panels.parts.outputs import FigureCard, TableCard
from dpmed_gui.panels.parts.priors import DpPriorsCard, RegressionPriorsCard, prior_figure
from dpmed_gui.widgets.basics import plain_tip
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.layouts import add
from dpmed_gui.widgets.surfaces import Card, Notice, Page
from dpmed_gui.widgets.theme import GAP, SMALL
from dpmed_gui.workers import Task
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import step_of

CHOICES = {"auto": "Choose for me"} | {name: model.label for name, model in MODELS.items()}
MISSING = {
    "at_random": "Keep everyone (missing at random)",
    "complete_cases": "Complete cases only",
    "no_event": "A missing outcome is no event",
}
FURTHER_ROW_INCHES = 1.7
MODEL_HELP = " ".join(f"The {model.noun} takes {model.needs}." for model in MODELS.values())
MISSING_HELP = "If everyone is kept, Sensitivity shows how far the missing outcomes could change the result."


def _picture(plan: Plan) -> Figure:
    """Each arm's mediators. The Dirichlet process has a prior for each comparison, and so a row for each."""
    whole = (each.trial for each in plan.comparisons if each.subgroup is None)
    trials = [trial.along(mediator) for trial in whole for mediator in trial.listed_mediators]
    if plan.model.fits_mediator:
        figure, rows = prior_figure(plan.spec, trials), len(trials)
    else:
        title = f"{listed(dict.fromkeys(trial.mediator.label for trial in trials))} by arm"
        names = dict.fromkeys(trial.mediator.name for trial in trials)
        alike = ([trial for trial in trials if trial.mediator.name == name] for name in names)
        panels = tuple(panel for each in alike for panel in histogram_panels(*each))
        columns = 2 if len(panels) // len(names) in (2, 4) else 3
        figure, rows = Figure("histogram", title, panels, columns=columns, height=2.3), ceil(len(panels) / columns)
    return replace(figure, height=figure.height + FURTHER_ROW_INCHES * (rows - 1))


def _why(plan: Plan) -> str:
    """A step that does not apply is not announced."""
    return "\n".join(
        [plan.why, *(note for note in plan.notes if note in plan.disclosures or "Assumption 5" not in note)]
    )


class ModelPanel(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Model", "The defaults suit most trials.")
        self.workspace, self._task = workspace, Task(self)
        self.model = Field(workspace, "model", "Model", Combo("Model", CHOICES), "")
        self.model.editor.setToolTip(plain_tip(MODEL_HELP))
        self.both = ModelChoice(workspace)
        self.missing = Field(workspace, "missing", "Missing values", Combo("Missing values", MISSING), MISSING_HELP)
        choices = Card("", self.model, self.missing)
        choices.body.setSpacing(GAP + SMALL)
        self.priors = {"dp": DpPriorsCard(workspace), "regression": RegressionPriorsCard(workspace)}
        self.why = Notice()
        self.picture, self.flow, self.types = FigureCard(workspace), TableCard(workspace), TableCard(workspace)
        self.add_side_column(26, choices, *self.priors.values())
        add(self.body, self.why, self.both, self.picture, self.flow, self.types)
        self._shown_plan: Plan | None = None
        workspace.plan_changed.connect(self._refresh)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        plan, problem = self.workspace.plan, self.workspace.problem
        shown = plan or self._shown_plan
        for name, card in self.priors.items():
            card.setVisible(name == (shown.model.name if shown else next(iter(MODELS))) or card.in_question)
        self.both.offer(plan)
        if plan is None:
            self._task.cancel()
            step = step_of(problem) if problem else "Model"
            go_there = (f"Go to {step}", lambda: self.workspace.step_wanted.emit(step)) if step != "Model" else None
            self.why.say(str(problem or "Checking the data…"), "problem" if problem else "info", go_there)
            self._present([None] * 3)
        else:
            self.why.say(_why(plan))
            self._shown_plan = plan
            self._task.start(lambda: [_picture(plan), planned_flow(plan), planned_column_types(plan)], self._present)

    def _present(self, values: list[Any]) -> None:
        for card, value in zip((self.picture, self.flow, self.types), values, strict=True):
            card.present(value)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

"""Choosing which mean of the outcome is compared: a risk or a restricted mean by a horizon, or a score or threshold."""

from typing import Any

from PySide6.QtWidgets import QWidget

from dpmed.analysis.fitted import Fitted
from dpmed.analysis.plan import Plan
from dpmed.numbers import brief
from dpmed.outcomes.ordinal import AtOrAbove, Ordinal
from dpmed.outcomes.time_to_event.family import Censored
from dpmed.sensitivity.departures import TILTS
from dpmed.spec import Spec
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.plots.dragging import DraggableCanvas
from dpmed_gui.widgets.basics import Label, show_if
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.layouts import boxed, column, row
from dpmed_gui.widgets.numbers import Numbers
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.widgets.theme import PAD
from dpmed_gui.workspace.outcome import horizon_problem, in_words, neutral_settings, reset_message, with_summary

Choice = tuple[str | None, str | None]  # the summary and the threshold
USUAL: Choice = (None, None)
USUAL_HORIZON = "The default is the last round time with a fifth of each arm at risk."
BY_HORIZON: dict[Choice, str] = {USUAL: "The risk by the horizon", ("rmst", None): "The restricted mean time"}


def horizons_of(plan: Plan | None) -> tuple[float, float] | None:
    """The earliest and the latest that every fit allows, if the outcome has a horizon."""
    if plan is None or not isinstance(family := plan.family, Censored):
        return None
    earliest, latest = zip(*(family.horizons(each.trial) for each in plan.comparisons), strict=True)
    return max(earliest), min(latest)


def _choices(result: Fitted) -> tuple[dict[Choice, str], Choice]:
    """Those that every fit allows, and the one in use."""
    family, trials = result.family, [each.trial for each in result.plan.comparisons]
    if isinstance(family, Censored):
        return BY_HORIZON, ("rmst", None) if result.spec.summary == "rmst" else USUAL
    if not isinstance(family, Ordinal):
        return {}, USUAL
    names = trials[0].outcome.levels or ()
    grades = [name for grade, name in enumerate(names) if all(grade in family.thresholds(each) for each in trials)]
    choices = {USUAL: "The mean score"} | {(None, name): f"The chance of {name} or above" for name in grades}
    return choices, (None, names[family.grade] if isinstance(family, AtOrAbove) else None)


class SummaryBar(QWidget):
    """The horizon is there before any result is, since a wrong one holds up the run."""

    def __init__(self, page: ResultPage) -> None:
        super().__init__()
        self._page, self._workspace = page, (workspace := page.workspace)
        self._canvases: list[DraggableCanvas] = []
        self.choice = Combo("What is compared", fit_options=True)
        self.choice.setMaximumWidth(360)
        self.choice.edited.connect(self._choose)
        self._chooser = boxed(column(row(Label("Compare", "strong", wrap=False), self.choice), None, gap=0))
        box = Numbers("Horizon")
        box.setFixedWidth(self.fontMetrics().horizontalAdvance("00000.00") + 16)
        self.horizon = Field(workspace, "horizon", "Horizon", box, "", read=self._read, write=self._write, inline=True)
        self.ignored = Notice()
        line = row(self._chooser, self.horizon, None, gap=2 * PAD, stretches=(0, 100))
        self.setLayout(column(line, self.ignored))
        for signal in (workspace.result_changed, workspace.plan_changed, workspace.spec_changed):
            signal.connect(self.refresh)

    def canvas(self) -> DraggableCanvas:
        """One on which the horizon is dragged."""
        self._canvases.append(made := DraggableCanvas())
        made.dragged.connect(self._follow)
        made.released.connect(self._let_go)
        return made

    def _timed_plan(self) -> Plan | None:
        """That which a horizon must suit: the next run's, or else the result's."""
        plan, result = self._workspace.plan, self._workspace.result
        return next((each for each in (plan, result and result.plan) if each and horizons_of(each)), None)

    def _read(self, spec: Spec) -> float | None:
        result = self._workspace.result
        plan = result.plan if result and horizons_of(result.plan) else self._timed_plan()
        return spec.horizon or getattr(plan and plan.family, "usual_horizon", None)

    def _write(self, horizon: float | None) -> dict[str, Any]:
        if problem := horizon_problem(horizon, self._timed_plan()):
            raise problem
        return {"horizon": horizon}

    def _follow(self, horizon: float) -> None:
        self.horizon.editor.set_value(horizon)
        self._page.preview(horizon=horizon)

    def _let_go(self, horizon: float) -> None:
        self.horizon.editor.set_value(horizon)
        self.horizon.editor.edited.emit()
        self._page.refresh()  # let go where it began, the rough numbers must still give way to exact ones

    def _choose(self) -> None:
        workspace = self._workspace
        if workspace.result:
            choice = dict(zip(("summary", "threshold"), self.choice.value(), strict=True))
            changes = with_summary(workspace.result, workspace.spec, **choice)
            for name in (*TILTS, "missing_shift"):  # whose boxes may now be hidden
                workspace.set_mistyped(name, None)
            workspace.edit(**changes)
            if reset := [name for name in changes if name not in choice]:
                workspace.message.emit(reset_message(reset))

    def refresh(self) -> None:
        workspace, result = self._workspace, self._workspace.result
        choices, chosen = _choices(result) if result else ({}, USUAL)
        self.choice.set_options(choices, chosen if choices else None)
        self._chooser.setVisible(bool(choices))
        allowed, shown = horizons_of(self._timed_plan()), horizons_of(result.plan if result else None)
        for canvas in self._canvases:
            canvas.reach = shown or canvas.reach
        if allowed:
            dragging = " Drag it on either plot." * bool(shown)
            self.horizon.help.say(f"From {brief(allowed[0], 6)} to {brief(allowed[1], 6)}. {USUAL_HORIZON}{dragging}")
        self.horizon.show_value()
        self.horizon.setVisible(timed := bool(allowed or workspace.problem_with("horizon")))
        ignored = neutral_settings(result, workspace.spec) if result else {}
        self.ignored.say(
            f"This result is shown without {in_words(ignored)} that you set, which it cannot take." if ignored else "",
            "warning",
        )
        show_if(self, bool(choices or timed or ignored))

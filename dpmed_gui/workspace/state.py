"""The analyses, the one on show, and every change to them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed_gui.workers import Task
from dpmed_gui.workspace.analysis import Analysis, Inputs
from dpmed_gui.workspace.outcome import cleared_by_kind, horizon_problem
from dpmed_gui.workspace.runner import Runner
from dpmed_gui.workspace.sampling import check_inputs
from dpmed_gui.workspace.settings import cleared_by_mediators, cleared_words, defaults_of
from dpmed_gui.workspace.words import worded_plan

if TYPE_CHECKING:
    from dpmed.analysis.fit import Fit
    from dpmed.analysis.fitted import Fitted
    from dpmed.analysis.plan import Plan
    from dpmed.data.table import Table
    from dpmed.planning.findings import TrialPlan


class Workspace(QObject):
    """`result` is the one to show and to export: it carries the sensitivity settings on show, the seed that was
    used, and whether it is out of date. `plan` or `problem` says whether the inputs as they stand can be run.
    """

    data_changed = Signal()
    spec_changed = Signal()
    plan_changed = Signal()  # or the problem
    result_changed = Signal()  # or the fit on show
    status_changed = Signal()  # the checks were made, or a report was written
    analyses_changed = Signal()
    trial_plan_opened = Signal()  # with a project, or closed with one
    modified = Signal()
    message = Signal(str)  # for the status bar
    step_wanted = Signal(str)  # by its title
    command_wanted = Signal(str)  # a menu entry, by its text

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.analyses: list[Analysis] = []
        self.current = Analysis("", Inputs(Spec.model_construct(), None, None))
        self.plan: Plan | None = None
        self.result: Fitted | None = None
        self.trial_plan: TrialPlan | None = None
        self.runner = Runner(self)
        self.revision = 0  # grows with everything that is worth saving
        self._refusal: InputError | None = None
        self._wrong_horizon: InputError | None = None
        self.mistyped: dict[str, InputError] = {}
        self._fit_key: tuple[str, str, str | None] | None = None
        self._planning = Task(self)
        self._shown_from: tuple[object, ...] = ()

    @property
    def spec(self) -> Spec:
        return self.current.inputs.spec

    @property
    def table(self) -> Table | None:
        return self.current.inputs.table

    @property
    def path(self) -> Path | None:
        """The file that the table was read from."""
        return self.current.inputs.path

    @property
    def data_files(self) -> list[Path]:
        """Those behind any analysis or its result, which nothing may overwrite."""
        tables = [each.inputs.table for each in self.analyses]
        tables += [each.fitted.plan.table for each in self.analyses if each.fitted]
        return [file for table in tables if table for file in table.files]

    @property
    def problem(self) -> InputError | None:
        return next(iter(self.mistyped.values()), self._refusal or self._wrong_horizon)

    def problem_with(self, field: str) -> InputError | None:
        refusal = self._refusal or self._wrong_horizon
        return self.mistyped.get(field) or (refusal if refusal and refusal.field == field else None)

    def set_mistyped(self, field: str, problem: InputError | None) -> None:
        """While a field shows a value that the spec refused, nothing may run with the value behind it."""
        if problem:
            self.mistyped[field] = InputError(problem.text, field=field, fix=problem.fix)
        if problem or self.mistyped.pop(field, None):
            self.plan_changed.emit()

    @property
    def fit(self) -> Fit | None:
        """The one of the result's fits that the plots show."""
        fits = self.result.fits if self.result else ()
        return next((fit for fit in fits if fit.comparison.key == self._fit_key), fits[0] if fits else None)

    def to_repeat(self) -> tuple[Spec, Path]:
        """The spec and the file behind the result on show, with its seed, or else those that would be run."""
        if self.result is None:
            return self.spec, self.path or Path("data")
        return self.result.spec, next(iter(self.result.plan.table.files), self.path or Path("data"))

    def show_fit(self, fit: Fit) -> None:
        self._fit_key = fit.comparison.key
        self.result_changed.emit()

    def set_worst_check(self, status: str) -> None:
        self.current.worst_check, self.current.checked_mean = status, self.result.family if self.result else None
        self.status_changed.emit()

    @property
    def worst_check(self) -> str | None:
        """None until the checks have been made of the mean on show."""
        current = self.current
        return current.worst_check if self.result and self.result.family == current.checked_mean else None

    def mark_exported(self, result: Fitted) -> None:
        """Another run, or another analysis, may be on show by the time that a report has been written."""
        for analysis in self.analyses:
            if analysis.fitted and analysis.fitted.fits[0].sampled is result.fits[0].sampled:
                analysis.exported = None if result.out_of_date else result.spec
        self.status_changed.emit()

    def edit(self, **changes: Any) -> None:
        """Change fields of the spec, undoably. Raises InputError, and changes nothing, if they are not valid."""
        cleared = cleared_by_kind(self.spec, changes) | cleared_by_mediators(self.spec, changes)
        cleared |= cleared_words(self.spec, changes)
        spec = self.spec.replace(**cleared | changes)
        for name in cleared:
            self.set_mistyped(name, None)
        if spec != self.spec:
            self._change(lambda: self.current.change(self.current.inputs._replace(spec=spec), frozenset(changes)))

    def reset(self, *names: str) -> None:
        """Return these fields to their defaults, whatever is typed in them."""
        for name in names:
            self.set_mistyped(name, None)
        self.edit(**defaults_of(*names))
        self.spec_changed.emit()

    def amend(self, **changes: Any) -> None:
        """Like `edit`, but undone together with the edit before it."""
        inputs = self.current.inputs._replace(spec=self.spec.replace(**changes))
        self._change(lambda: setattr(self.current, "inputs", inputs))

    def set_data(self, table: Table, path: Path | None = None, changes: Mapping[str, Any] | None = None) -> None:
        """Give the current analysis other data, undoably, or start the first analysis."""
        inputs = Inputs(self.spec.replace(**changes or {}), table, path)
        if self.analyses:
            self._change(lambda: self.current.change(inputs))
        else:
            self.set_analyses([Analysis("Analysis 1", inputs)])

    @property
    def can_undo(self) -> bool:
        return bool(self.mistyped or self.current.earlier)

    def undo(self) -> None:
        if self.mistyped:
            self._forget_mistyped()
        elif self.current.earlier:
            self._change(lambda: self.current.step(self.current.earlier, self.current.later))

    def redo(self) -> None:
        if self.current.later:
            self._forget_mistyped()
            self._change(lambda: self.current.step(self.current.later, self.current.earlier))

    def _forget_mistyped(self) -> None:
        if self.mistyped:
            self.mistyped.clear()
            self.spec_changed.emit()
            self.plan_changed.emit()

    def set_analyses(self, analyses: Sequence[Analysis], current: int = 0) -> None:
        """Open a project, or add, remove, rename or choose one of its analyses."""
        chosen = analyses[current] if analyses else Analysis("", Inputs(Spec.model_construct(), None, None))
        if chosen is not self.current:
            self.runner.abandon()
            self._forget_mistyped()
        self.analyses = list(analyses)
        self._change(lambda: setattr(self, "current", chosen))
        self.analyses_changed.emit()

    def unused_name(self, first: int) -> str:
        taken = {analysis.name for analysis in self.analyses}
        return next(name for number in count(first) if (name := f"Analysis {number}") not in taken)

    @property
    def has_work(self) -> bool:
        return bool(self.analyses or self.trial_plan)

    def set_trial_plan(self, plan: TrialPlan | None, opened: bool = False) -> None:
        self.trial_plan = plan
        self.revision += 1
        self.modified.emit()
        if opened:
            self.trial_plan_opened.emit()

    def _change(self, apply: Callable[[], None]) -> None:
        before = self.current.inputs
        apply()
        after = self.current.inputs
        if after.table is not before.table or not after.spec.same_fit(before.spec):
            self._replan()
        if after.table is not before.table:
            self.plan = None
            self.data_changed.emit()
        self.spec_changed.emit()
        self._show_result()
        reworded = self.plan and worded_plan(self.plan, after.spec) is not self.plan
        if after.spec.horizon != before.spec.horizon or (reworded and not self._planning.busy):
            self._planned(self.plan, self._refusal)

    def _show_result(self) -> None:
        result = self.current.shown()
        shown_from = (self.current.fitted, result and result.spec, result and result.out_of_date)
        if shown_from != self._shown_from:
            self.result, self._shown_from = result, shown_from
            self.result_changed.emit()
        self.revision += 1
        self.modified.emit()

    def _replan(self) -> None:
        spec, table, _ = self.current.inputs
        if table is None:
            self._planning.cancel()
            self._planned(None, None)
        else:
            self._planning.start(
                lambda: check_inputs(table, spec),
                lambda plan: self._planned(plan, None),
                lambda problem: self._planned(None, problem),
            )

    def _planned(self, plan: Plan | None, problem: InputError | None) -> None:
        self.plan = plan and worded_plan(plan, self.spec)
        self._refusal, self._wrong_horizon = problem, horizon_problem(self.spec.horizon, plan)
        self.plan_changed.emit()

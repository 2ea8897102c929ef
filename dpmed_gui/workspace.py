"""The window's whole state. Panels edit it and listen to it, never to each other."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed_gui.analysis import Analysis, Inputs, neutral_settings
from dpmed_gui.kernel_cache import wait_for_kernels
from dpmed_gui.sampling import Snapshot, check_inputs, sample
from dpmed_gui.workers import Task

if TYPE_CHECKING:
    from dpmed.analysis.fit import Fit
    from dpmed.analysis.plan import Plan
    from dpmed.analysis.result import Result
    from dpmed.analysis.run import Run
    from dpmed.data.table import Table


class Workspace(QObject):
    """`result` is the one to show and to export: it carries the sensitivity settings on show, the seed that was
    used, and whether it is out of date. `plan` or `problem` says whether the inputs as they stand can be run.
    """

    data_changed = Signal()
    spec_changed = Signal()
    plan_changed = Signal()  # or the problem
    result_changed = Signal()  # or the fit on show
    run_changed = Signal()  # it started, moved on, or ended
    run_finished = Signal()  # by itself, with a result
    run_refused = Signal(object)  # with the InputError
    status_changed = Signal()  # the checks were made, or a report was written
    analyses_changed = Signal()
    modified = Signal()
    message = Signal(str)  # for the status bar
    step_wanted = Signal(str)  # by its title
    command_wanted = Signal(str)  # a menu entry, by its text

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.analyses: list[Analysis] = []
        self.current = Analysis("", Inputs(Spec.model_construct(), None, None))
        self.plan: Plan | None = None
        self.result: Result | None = None
        self.snapshot: Snapshot | None = None
        self.running = False
        self.revision = 0  # grows with everything that is worth saving
        self._refusal: InputError | None = None
        self._mistyped: dict[str, InputError] = {}
        self._fit_key: tuple[str, str, str | None] | None = None
        self._planning, self._sampling = Task(self), Task(self)
        self._sampling.crashed.connect(self.abandon_run)
        self._stop = Event()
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
    def problem(self) -> InputError | None:
        return next(iter(self._mistyped.values()), self._refusal)

    def problem_with(self, field: str) -> InputError | None:
        return self._mistyped.get(field) or (self._refusal if self._refusal and self._refusal.field == field else None)

    def is_mistyped(self, field: str) -> bool:
        return field in self._mistyped

    def set_mistyped(self, field: str, problem: InputError | None) -> None:
        """While a field shows a value that the spec refused, nothing may run with the value behind it."""
        if problem:
            self._mistyped[field] = InputError(problem.text, field=field, fix=problem.fix)
        if problem or self._mistyped.pop(field, None):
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
        self.current.worst_check = status
        self.status_changed.emit()

    def mark_exported(self, result: Result) -> None:
        """Another run, or another analysis, may be on show by the time that a report has been written."""
        for analysis in self.analyses:
            if analysis.fitted and analysis.fitted.fits[0].posterior is result.fits[0].posterior:
                analysis.exported = None if result.out_of_date else result.spec
        self.status_changed.emit()

    def edit(self, **changes: Any) -> None:
        """Change fields of the spec, undoably. Raises InputError, and changes nothing, if they are not valid."""
        if (spec := self.spec.replace(**changes)) != self.spec:
            self._change(lambda: self.current.change(self.current.inputs._replace(spec=spec), frozenset(changes)))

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
        return bool(self._mistyped or self.current.earlier)

    def undo(self) -> None:
        if self._mistyped:
            self._forget_mistyped()
        elif self.current.earlier:
            self._change(lambda: self.current.step(self.current.earlier, self.current.later))

    def redo(self) -> None:
        if self.current.later:
            self._forget_mistyped()
            self._change(lambda: self.current.step(self.current.later, self.current.earlier))

    def _forget_mistyped(self) -> None:
        if self._mistyped:
            self._mistyped.clear()
            self.spec_changed.emit()
            self.plan_changed.emit()

    def set_analyses(self, analyses: Sequence[Analysis], current: int = 0) -> None:
        """Open a project, or add, remove, rename or choose one of its analyses."""
        chosen = analyses[current] if analyses else Analysis("", Inputs(Spec.model_construct(), None, None))
        if chosen is not self.current:
            self.abandon_run()
            self._forget_mistyped()
        self.analyses = list(analyses)
        self._change(lambda: setattr(self, "current", chosen))
        self.analyses_changed.emit()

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
        self.plan, self._refusal = plan, problem
        self.plan_changed.emit()

    @property
    def stopping(self) -> bool:
        return self.running and self._stop.is_set()

    @property
    def can_continue(self) -> bool:
        return self.result is not None and not self.result.out_of_date and not self.running

    def start_run(self) -> None:
        """A run that is under way is given up."""
        spec, table, _ = self.current.inputs
        if table is not None and not self._mistyped:
            self._sample(lambda: check_inputs(table, spec), None, None)

    def continue_run(self) -> None:
        """Finish a run that was stopped, or else double its draws."""
        if not self.can_continue or (fitted := self.current.fitted) is None:
            return
        draws = 2 * max(fit.posterior.draws_per_chain for fit in fitted.fits) if fitted.complete else None
        self._sample(lambda: fitted.plan, self.current.run, draws)

    def stop_run(self) -> None:
        """The draws so far are kept, and marked as incomplete."""
        self._stop.set()
        self.run_changed.emit()

    def _sample(self, plan: Callable[[], Plan], live: Run | None, draws: int | None) -> None:
        stop = self._stop = Event()
        # Chains that are given up half-way have gone past their result, so only `_sampled` hands them back.
        self.current.run, asked = None, self.spec

        def work() -> tuple[Run, Result | None]:
            from dpmed.analysis.run import Run

            run = live or Run(plan())
            return run, sample(run, draws, stop) if wait_for_kernels(run.plan.model, stop) else None

        self.running, self.snapshot = True, None
        self._sampling.start(work, lambda made: self._sampled(*made, asked), self._refused, self._progressed)
        self.run_changed.emit()

    def _progressed(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.run_changed.emit()

    def _sampled(self, run: Run, result: Result | None, asked: Spec) -> None:
        analysis = self.current
        self.running, self.snapshot = False, None
        if result is None or (not result.complete and _holds_less(result, analysis.fitted)):
            self.message.emit("Stopped before any new draws were kept.")
            self.run_changed.emit()
            return
        analysis.fitted, analysis.run, analysis.worst_check, analysis.exported = result, run, None, None
        changes = neutral_settings(result.plan.binary)
        if asked.draws and self.spec.draws == asked.draws:
            changes["draws"] = result.spec.draws
        self.amend(**changes)
        self.run_changed.emit()
        if result.complete:
            self.run_finished.emit()

    def _refused(self, problem: InputError) -> None:
        self.abandon_run()
        self.message.emit(str(problem))
        self.run_refused.emit(problem)

    def abandon_run(self) -> None:
        self._sampling.cancel()
        self.running, self.snapshot = False, None
        self.run_changed.emit()


def _holds_less(new: Result, old: Result | None) -> bool:
    """Whether `new` only repeats the start of `old`, as when continuing a saved result is stopped early."""
    if old is None or new.checksum != old.checksum or not new.spec.replace(draws=old.spec.draws).same_fit(old.spec):
        return False
    return sum(len(fit.posterior) for fit in new.fits) <= sum(len(fit.posterior) for fit in old.fits)

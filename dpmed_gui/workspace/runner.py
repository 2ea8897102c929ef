"""Starting, stopping and continuing the sampling of the analysis on show."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed_gui.workers import Task
from dpmed_gui.workers.kernel_cache import wait_for_kernels
from dpmed_gui.workspace.analysis import Analysis
from dpmed_gui.workspace.outcome import neutral_settings, reset_message
from dpmed_gui.workspace.sampling import Snapshot, plan_to_run, sample

if TYPE_CHECKING:
    from dpmed.analysis.fitted import Fitted
    from dpmed.analysis.plan import Plan
    from dpmed.analysis.run import Run
    from dpmed_gui.workspace.state import Workspace


class Runner(QObject):
    changed = Signal()  # it started, moved on, or ended
    finished = Signal()  # by itself, with a result
    refused = Signal(object)  # with the InputError

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._task, self._stop = workspace, Task(self), Event()
        self._sampling = Event()
        self.running = False
        self.snapshot: Snapshot | None = None
        self._task.crashed.connect(self.abandon)

    @property
    def stopping(self) -> bool:
        return self.running and self._stop.is_set()

    @property
    def can_continue(self) -> bool:
        result = self._workspace.result
        return result is not None and not result.out_of_date and not self.running

    def start(self) -> None:
        """A run that is under way is given up."""
        spec, table, _ = self._workspace.current.inputs
        if table is not None and not self._workspace.mistyped:
            self._sample(lambda: plan_to_run(table, spec), None, None)

    def resume(self) -> None:
        """Finish a run that was stopped, or else double its draws."""
        if not self.can_continue or (fitted := self._workspace.current.fitted) is None:
            return
        draws = 2 * max(fit.posterior.draws_per_chain for fit in fitted.fits) if fitted.complete else None
        self._sample(lambda: fitted.plan, self._workspace.current.run, draws)

    def stop(self) -> None:
        """The draws so far are kept, and marked as incomplete."""
        self._stop.set()
        if self.running and not self._sampling.is_set():
            # Checking a large table cannot be broken off, and there is nothing to wait for.
            self.abandon()
            self._say_nothing_was_kept()
        self.changed.emit()

    def _say_nothing_was_kept(self) -> None:
        earlier = self._workspace.current.fitted
        self._workspace.message.emit(
            "Stopped. The earlier result stays." if earlier else "Stopped before any draws were kept."
        )

    def _sample(self, plan: Callable[[], Plan], live: Run | None, draws: int | None) -> None:
        stop, sampling = self._stop, self._sampling = Event(), Event()
        # Chains that are given up half-way have gone past their result, so only `_sampled` hands them back.
        self._workspace.current.run, asked = None, self._workspace.spec

        def work() -> tuple[Run, Fitted | None]:
            from dpmed.analysis.run import Run

            run = live or Run(plan())
            sampling.set()
            ready = wait_for_kernels(run.plan.model.name, stop, run.plan)
            return run, sample(run, draws, stop) if ready else None

        self.running, self.snapshot = True, None
        self._task.start(work, lambda made: self._sampled(*made, asked), self._refused, self._progressed)
        self.changed.emit()

    def _progressed(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.changed.emit()

    def _sampled(self, run: Run, result: Fitted | None, asked: Spec) -> None:
        analysis = self._workspace.current
        self.running, self.snapshot = False, None
        if result is None or (not result.complete and _is_worse(result, analysis)):
            self._say_nothing_was_kept()
            self.changed.emit()
            return
        analysis.fitted, analysis.run, analysis.worst_check, analysis.exported = result, run, None, None
        if changes := neutral_settings(result, self._workspace.spec):
            self._workspace.message.emit(reset_message(changes))
        if asked.draws and self._workspace.spec.draws == asked.draws:
            changes["draws"] = result.spec.draws
        self._workspace.amend(**changes)
        self.changed.emit()
        if result.complete:
            self.finished.emit()

    def _refused(self, problem: InputError) -> None:
        self.abandon()
        self._workspace.message.emit(str(problem))
        self.refused.emit(problem)

    def abandon(self) -> None:
        self._task.cancel()
        self.running, self.snapshot = False, None
        self.changed.emit()


def _is_worse(stopped: Fitted, analysis: Analysis) -> bool:
    """Whether a stopped run is worth less than the result that it would replace."""
    if (old := analysis.fitted) is None:
        return False
    if stopped.spec.seed != old.spec.seed:  # as when Run is pressed by mistake
        return old.complete and not analysis.out_of_date
    # With the same seed, it may only repeat the start of the old draws.
    same = stopped.checksum == old.checksum and stopped.spec.replace(draws=old.spec.draws).same_fit(old.spec)
    return same and sum(len(fit.posterior) for fit in stopped.fits) <= sum(len(fit.posterior) for fit in old.fits)

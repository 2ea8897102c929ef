"""Work off the UI thread. Work must touch no widget; its callbacks are called on the UI thread."""

import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QDeadlineTimer, QObject, Qt, QThread, QTimer, Signal, Slot
from shiboken6 import isValid

from dpmed.errors import InputError

Value = TypeVar("Value")
# Qt leaves a thread's stack to the system, and macOS gives 512 KB: too little for numba's compiler or OpenBLAS.
STACK_BYTES = 16 * 2**20

_this_thread = threading.local()
# Threads are reused and never destroyed. Qt aborts if a running one is.
_running: set["_Worker"] = set()
_resting: list["_Worker"] = []


class Cancelled(BaseException):
    """Unwinds work that no one waits for. Like KeyboardInterrupt, it passes `except Exception`."""


@dataclass(eq=False)
class _Job:
    task: "Task"
    work: Callable[[], Any]
    done: Callable[[Any], object] | None
    failed: Callable[[InputError], object] | None
    progress: Callable[..., object] | None
    cancelled: bool = False
    value: Any = None
    error: BaseException | None = None
    news: deque[tuple[Any, ...]] = field(default_factory=deque)

    @property
    def wanted(self) -> bool:
        return not self.cancelled and isValid(self.task)

    def report(self) -> None:
        if self.error is None:
            if self.done:
                self.done(self.value)
        elif isinstance(self.error, InputError) and self.failed:
            self.failed(self.error)
        else:
            self.task.crashed.emit()
            sys.excepthook(type(self.error), self.error, self.error.__traceback__)


class _Worker(QThread):
    progressed = Signal()
    turn_wanted = Signal()
    job: _Job

    def __init__(self) -> None:
        super().__init__()
        self.setStackSize(STACK_BYTES)
        self.progressed.connect(self._progress, Qt.ConnectionType.QueuedConnection)
        self.painted = threading.Event()
        self.turn_wanted.connect(self._take_turn, Qt.ConnectionType.QueuedConnection)
        self.finished.connect(self._end, Qt.ConnectionType.QueuedConnection)

    def run(self) -> None:
        _this_thread.worker = self
        try:
            with suppress(Cancelled):
                self.job.value = self.job.work()
        except BaseException as error:  # a panic in a Rust library is no Exception
            self.job.error = error

    @Slot()
    def _progress(self) -> None:
        values = self.job.news.popleft()
        if self.job.wanted and self.job.progress:
            self.job.progress(*values)

    @Slot()
    def _take_turn(self) -> None:
        QTimer.singleShot(1, self, self.painted.set)

    @Slot()
    def _end(self) -> None:
        self.wait()
        job = self.job
        del self.job
        _running.remove(self)
        _resting.append(self)
        if isValid(job.task):
            job.task.take_next()
        if job.wanted:
            job.report()


def checkpoint() -> None:
    """Called by work, to end early if its task was cancelled or replaced."""
    worker = getattr(_this_thread, "worker", None)
    if worker and worker.job.cancelled:
        raise Cancelled


def report_progress(*values: Any) -> None:
    """Called by work: a checkpoint that also hands `values` to the task's `progress` callback."""
    checkpoint()
    if worker := getattr(_this_thread, "worker", None):
        worker.job.news.append(values)
        worker.progressed.emit()


def wait_for_turn() -> None:
    """Called by work: waits until the window has taken what was reported, and painted, so that nothing piles up."""
    if worker := getattr(_this_thread, "worker", None):
        worker.painted.clear()
        worker.turn_wanted.emit()
        while not worker.painted.wait(0.02):
            checkpoint()


class Task(QObject):
    """One line of background work, in which only the latest request matters. It runs one job at a time."""

    busy_changed = Signal(bool)
    crashed = Signal()  # the error goes to sys.excepthook

    def __init__(self, parent: QObject | None = None, *, must_finish: bool = False) -> None:
        """With `must_finish`, as for writing a file, closing the window waits for it and no request is passed over."""
        super().__init__(parent)
        self.must_finish = must_finish
        self._job: _Job | None = None
        self._waiting: deque[_Job] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._waiting) or (self._job is not None and not self._job.cancelled)

    def start(
        self,
        work: Callable[[], Value],
        done: Callable[[Value], object] | None = None,
        failed: Callable[[InputError], object] | None = None,
        progress: Callable[..., object] | None = None,
        *,
        replace: bool = True,
    ) -> None:
        """Run `work`, then call `done` with its value or `failed` with its InputError.

        Earlier work is cancelled and never heard from again. With `replace=False` it ends and reports first, which
        lets a dragged slider show every value there is time for.
        """
        if not self.must_finish:
            self._waiting.clear()
            if self._job and replace:
                self._job.cancelled = True
        self._waiting.append(_Job(self, work, done, failed, progress))
        if self._job is None:
            self.take_next()
        else:
            self.busy_changed.emit(True)

    def next_turn(self, step: Callable[[], object]) -> None:
        """For the second half of something that would be felt if it were done at once."""
        self.start(wait_for_turn, lambda _: step())

    def cancel(self) -> None:
        self._waiting.clear()
        if self._job:
            self._job.cancelled = True
            self.busy_changed.emit(False)

    def take_next(self) -> None:
        self._job = self._waiting.popleft() if self._waiting else None
        if self._job:
            worker = _resting.pop() if _resting else _Worker()
            worker.job = self._job
            _running.add(worker)
            worker.start()  # not at a low priority, since the UI thread waits whenever this one holds the GIL
        self.busy_changed.emit(self.busy)


def idle() -> bool:
    """Whether all work has ended and reported."""
    return not _running


def writing() -> bool:
    """Whether any work is under way that closing must wait for."""
    return any(worker.job.task.must_finish for worker in _running)


def shut_down(patience_ms: int = 10_000) -> bool:
    """Cancel all work, and say whether its threads ended in time."""
    for job in [worker.job for worker in _running]:
        job.cancelled = True
        if isValid(job.task):
            job.task.cancel()
    deadline = QDeadlineTimer(patience_ms)
    return all(worker.wait(deadline) for worker in list(_running))

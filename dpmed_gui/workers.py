"""Work off the UI thread. Work must touch no widget; its callbacks are called on the UI thread."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from PySide6.QtCore import QDeadlineTimer, QObject, Qt, QThread, Signal
from shiboken6 import isValid

from dpmed.errors import InputError

Value = TypeVar("Value")

_this_thread = threading.local()
# Jobs outlive their Task, since Qt aborts if a running thread is destroyed.
_running: set["_Job"] = set()


class Cancelled(BaseException):
    """Unwinds work that no one waits for. Like KeyboardInterrupt, it passes `except Exception`."""


def checkpoint() -> None:
    """Called by work, to end early if its task was cancelled or replaced."""
    job = getattr(_this_thread, "job", None)
    if job and job.cancelled:
        raise Cancelled


def report_progress(*values: Any) -> None:
    """Called by work: a checkpoint that also hands `values` to the task's `progress` callback."""
    checkpoint()
    if job := getattr(_this_thread, "job", None):
        job.progressed.emit(_Parcel(values))


class _Parcel:
    """Keeps Qt from converting a tuple or a dict on its way through a signal."""

    def __init__(self, values: tuple[Any, ...]) -> None:
        self.values = values


class _Job(QThread):
    progressed = Signal(object)

    def __init__(self, task: "Task", work: Callable[[], Any], callbacks: dict[str, Any]) -> None:
        super().__init__()
        self.task, self.work, self.callbacks = task, work, callbacks
        self.cancelled = False
        self.value: Any = None
        self.error: Exception | None = None
        self.progressed.connect(self._progress, Qt.ConnectionType.QueuedConnection)
        self.finished.connect(self._end, Qt.ConnectionType.QueuedConnection)

    def run(self) -> None:
        _this_thread.job = self
        try:
            with suppress(Cancelled):
                self.value = self.work()
        except Exception as error:
            self.error = error
        finally:
            _this_thread.job = None

    @property
    def _wanted(self) -> bool:
        return not self.cancelled and isValid(self.task)

    def _progress(self, parcel: _Parcel) -> None:
        if self._wanted and self.callbacks["progress"]:
            self.callbacks["progress"](*parcel.values)

    def _end(self) -> None:
        self.wait()
        _running.discard(self)
        self.deleteLater()
        value, error, callbacks, wanted = self.value, self.error, self.callbacks, self._wanted
        self.value, self.error, self.callbacks, self.work = None, None, {}, lambda: None
        if isValid(self.task):
            self.task.take_next()
        if not wanted:
            return
        if error is None:
            if callbacks["done"]:
                callbacks["done"](value)
        elif isinstance(error, InputError) and callbacks["failed"]:
            callbacks["failed"](error)
        else:
            self.task.crashed.emit()
            sys.excepthook(type(error), error, error.__traceback__)


class Task(QObject):
    """One line of background work, in which only the latest request matters. It runs one job at a time."""

    busy_changed = Signal(bool)
    crashed = Signal()  # the error goes to sys.excepthook

    def __init__(self, parent: QObject | None = None, *, must_finish: bool = False) -> None:
        """With `must_finish`, as for writing a file, closing the window waits for it."""
        super().__init__(parent)
        self.must_finish = must_finish
        self._job: _Job | None = None
        self._next: tuple[Callable[[], Any], dict[str, Any]] | None = None

    @property
    def busy(self) -> bool:
        return self._next is not None or (self._job is not None and not self._job.cancelled)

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
        if self._job and replace:
            self._job.cancelled = True
        self._next = (work, {"done": done, "failed": failed, "progress": progress})
        if self._job is None:
            self.take_next()
        else:
            self.busy_changed.emit(True)

    def cancel(self) -> None:
        self._next = None
        if self._job:
            self._job.cancelled = True
            self.busy_changed.emit(False)

    def take_next(self) -> None:
        waiting, self._next, self._job = self._next, None, None
        if waiting:
            self._job = _Job(self, *waiting)
            _running.add(self._job)
            self._job.start(QThread.Priority.LowPriority)
        self.busy_changed.emit(self.busy)


def idle() -> bool:
    """Whether all work has ended and reported."""
    return not _running


def writing() -> bool:
    """Whether any work is under way that closing must wait for."""
    return any(job.task.must_finish for job in _running)


def shut_down(patience_ms: int = 10_000) -> bool:
    """Cancel all work, and say whether its threads ended in time."""
    for job in _running:
        job.cancelled = True
        if isValid(job.task):
            job.task.cancel()
    deadline = QDeadlineTimer(patience_ms)
    return all(job.wait(deadline) for job in list(_running))

"""Making the checks of a result, off the UI thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from dpmed.analysis import diagnosis
from dpmed.analysis.diagnosis import Verdict
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed_gui.workers import checkpoint
from dpmed_gui.workers.kernel_cache import wait_for_kernels

TONES = {"pass": "good", "warn": "warning", "fail": "problem"}
_refitting = Lock()


@contextmanager
def one_refit_at_a_time(result: Fitted) -> Iterator[None]:
    """The verdicts and the tables need the same comparison fits, and whichever comes second finds them made."""
    wait_for_kernels("regression", plan=result.plan)
    while not _refitting.acquire(timeout=0.05):
        checkpoint()
    try:
        yield
    finally:
        _refitting.release()


def cancellable(*_: Any) -> None:
    checkpoint()


def verdicts_on(result: Fitted, fit: Fit) -> dict[str, Verdict]:
    with one_refit_at_a_time(result):
        return diagnosis.verdicts(result.plan, fit, cancellable)


def worst_status(result: Fitted) -> str:
    """Of any arm and mediator. Subgroups are judged on overlap alone, which needs no further fit."""
    verdicts = [diagnosis.overlap_verdict(fit) for fit in result.fits]
    verdicts += [each for fit in result.whole_fits for each in verdicts_on(result, fit).values()]
    return worst_of(*(each.status for each in verdicts))


def worst_of(*statuses: str) -> str:
    return max(statuses, key=list(TONES).index)

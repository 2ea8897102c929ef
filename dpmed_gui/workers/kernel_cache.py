"""Filling numba's cache from child processes, since its compiler would hold this one's GIL for seconds."""

from __future__ import annotations

from contextlib import suppress
from math import inf
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

from dpmed.child_process import Child, send
from dpmed_gui.workers.tasks import checkpoint

if TYPE_CHECKING:
    from dpmed.analysis.plan import Plan
    from dpmed.outcomes import Family
    from dpmed.spec import Spec

# How far `compile_kernels` must have come. Were these wrong, a kernel would only be compiled twice.
STEPS_NEEDED = {"dp": 1, "sensitivity": 4, "regression": 5, "controlled": 6, "all": inf}
FAMILY_STEPS_NEEDED = {"controlled": inf, "all": inf}  # anything else needs only the sampler, which comes first
USUAL = "usual"


class _Filler:
    """If the child cannot start or fails, each kernel is simply compiled when it is first called."""

    def __init__(self, function: str, *arguments: str) -> None:
        self.steps_done, self._child = inf, None
        with suppress(OSError):
            self._child, self.steps_done = Child(), 0
            Thread(target=self._follow, args=(self._child, function, *arguments), daemon=True).start()

    def _follow(self, child: Child, function: str, *arguments: str) -> None:
        with suppress(Exception), child:
            child.call(f"dpmed.analysis.compile:{function}", *arguments, send, listener=self._count_step)
        self.steps_done = inf

    def _count_step(self) -> None:
        self.steps_done += 1

    def stop(self) -> None:
        if self._child:
            self._child.kill()


_fillers: dict[str, _Filler] = {}  # by kernel, and empty unless filling has been started
_awaited: set[str] = set()
_lock = Lock()


def start_filling() -> None:
    _fillers[USUAL] = _Filler("compile_kernels")


def _kernel_of(family: Family | None, is_plain: bool) -> str:
    return USUAL if family is None or (is_plain and family.latent_words) else family.scored_by


def _kernels_of(plan: Plan) -> set[str]:
    """Mediators that are taken one at a time may need two."""
    return {_kernel_of(plan.family, plan.family.is_latent_in(each.trial)) for each in plan.comparisons}


def _looks_plain(spec: Spec) -> bool:
    """A guess from the roles alone, so that compiling can begin before they make a plan."""
    together = len(spec.mediator) > 1 and spec.paths != "separate"
    unordered = set(spec.mediator) & set(spec.categorical)
    return not (spec.cluster or spec.weights or spec.auxiliary or spec.moderator or together or unordered)


def expect_family(family: Family | None, spec: Spec) -> None:
    """Start on its kernel. That of a family which was only passed on the way would slow it, and is given up."""
    kernel = _kernel_of(family, _looks_plain(spec))
    with _lock:
        for name in set(_fillers) - {USUAL, kernel, *_awaited}:
            if not _fillers[name].steps_done:
                _fillers.pop(name).stop()
        _start(kernel, family)


def _start(kernel: str, family: Family | None) -> None:
    if _fillers and family and kernel not in _fillers:
        _fillers[kernel] = _Filler("compile_family", family.name)


def stop_filling() -> None:
    with _lock:
        while _fillers:
            _fillers.popitem()[1].stop()


def filling() -> bool:
    with _lock:
        return any(each.steps_done != inf for each in _fillers.values())


def wait_for_kernels(purpose: str, stop: Event | None = None, plan: Plan | None = None) -> bool:
    """Called by work, which gives the `plan` if it is to sample. False if `stop` was set first."""
    stop = stop or Event()
    for name in _kernels_of(plan) if plan else [USUAL]:
        needed = STEPS_NEEDED[purpose] if name == USUAL else FAMILY_STEPS_NEEDED.get(purpose, 1)
        with _lock:
            _awaited.add(name)
            _start(name, plan.family if plan else None)
            filler = _fillers.get(name)
        while filler and filler.steps_done < needed and not stop.wait(0.03):
            checkpoint()
    return not stop.is_set()

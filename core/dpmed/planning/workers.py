"""Sharing replicates between this process and others, since much of each one holds the GIL."""

import gc
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from threading import Condition, Thread

from dpmed.child_process import Child, receive, send
from dpmed.errors import InputError
from dpmed.planning.replicate import Job, Replicate, replicate
from dpmed.planning.simulator import Simulator

MOST_WORKERS = 32  # each takes about 300 MB
MOST_AT_ONCE, PEOPLE_AT_ONCE = 6, 3000
LONGEST_WAIT = 0.05


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """The caller works too, so nothing waits for a child to start, and one that fails only costs time."""

    def __init__(self, simulators: Mapping[str, Simulator], seed: int, threads: int | None) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"The number of threads must be 1 or more, not {threads}.", field="threads")
        self._simulators, self._seed = simulators, seed
        self._unstarted = min(threads or usable_cores(), MOST_WORKERS) - 1
        self._tried: dict[str, Job] = {}  # by scenario: a job that has loaded or compiled its kernels
        self._children: list[tuple[Child, Thread]] = []
        self._waiting, self._done = deque[Job](), dict[Job, Replicate]()
        self._changed, self._closed = Condition(), False

    def results(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Replicate] | None]:
        """In the order given, so that those kept by a caller who stops are a fair sample. None is a chance to stop."""
        with self._changed:
            self._waiting.extend(jobs)
            self._changed.notify_all()
        for job in jobs:
            while job not in self._done:
                self._work()
                yield None
            yield job, self._done.pop(job)

    def _work(self) -> None:
        with self._changed:
            if not self._waiting:
                self._changed.wait(LONGEST_WAIT)
                return
            job = self._waiting.popleft()
        self._done[job] = found = replicate(self._simulators[job.scenario], self._seed, job)
        if not isinstance(found, str):
            self._tried.setdefault(job.scenario, job)
        # Only now, or with an empty cache every child would compile the same kernels.
        if self._unstarted and len(self._tried) == len(self._simulators):
            with suppress(OSError):
                self._start_child()
            self._unstarted -= 1

    def _start_child(self) -> None:
        child = Child()
        thread = Thread(target=self._serve, args=(child,), daemon=True)
        self._children.append((child, thread))
        thread.start()

    def _take(self) -> list[Job]:
        """Fewer towards the end, so that no one is left waiting for a child."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            if self._closed:
                return []
            share = len(self._waiting) // (2 * len(self._children) + 2)
            count = max(min(MOST_AT_ONCE, PEOPLE_AT_ONCE // self._waiting[0].size, share), 1)
            return [self._waiting.popleft() for _ in range(count)]

    def _serve(self, child: Child) -> None:
        jobs: list[Job] = []

        def exchange(found: list[Replicate]) -> None:
            with self._changed:
                self._done.update(zip(jobs, found, strict=True))
                self._changed.notify_all()
            jobs[:] = self._take()
            child.tell(jobs)

        with suppress(Exception), child:
            tried = list(self._tried.values())
            child.call(f"{__name__}:_be_child", self._simulators, self._seed, tried, listener=exchange)
        with self._changed:
            self._waiting.extendleft(reversed(jobs))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for child, _ in self._children:
            child.kill()
        for _, thread in self._children:
            thread.join()


def _be_child(simulators: Mapping[str, Simulator], seed: int, tried: list[Job]) -> None:
    """It loads its kernels before it asks for work, and ends when it is given none or the parent has died."""
    gc.set_threshold(200_000)
    for job in tried:
        replicate(simulators[job.scenario], seed, job)
    send([])
    while jobs := receive():
        send([replicate(simulators[job.scenario], seed, job) for job in jobs])

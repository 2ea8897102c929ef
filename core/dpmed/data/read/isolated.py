"""Running a compiled parser in a process of its own.

A damaged file can then crash or hang only that process, reading can be cancelled at once, and the window stays live.
"""

import re
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from dpmed.child_process import Child, ChildEnded, ChildFailed, send
from dpmed.data.read.guards import damaged
from dpmed.errors import InputError
from dpmed.progress import Progress

PARSE = "dpmed.data.read.child:parse"
MOST_MEMORY = 16 << 30
POLL_SECONDS = 0.1
PATIENCE_SECONDS = 60
PATIENCE_PER_MEGABYTE = 5
_KILLED = -9
_ABORTED = (-6, 0xC0000409)  # SIGABRT, and Rust's abort on Windows


def _explained(failure: ChildFailed, job: str, path: Path) -> Exception:
    """The system kills a process that takes too much. calamine aborts when refused memory, and for damage it raises."""
    if isinstance(failure, ChildEnded):
        exhausted = failure.status == _KILLED or (job == "workbook" and failure.status in _ABORTED)
        return MemoryError() if exhausted else damaged(path, "the reader stopped on its contents")
    if "out of memory" in str(failure):
        return MemoryError()
    if re.search("encoding|codec|character set", str(failure)):
        fix = "Choose the encoding of its text, unless the file is damaged."
        return InputError(damaged(path, failure).text, field="encoding", fix=fix)
    return damaged(path, failure)


def isolated(
    job: str, path: Path, arguments: tuple[Any, ...], progress: Progress
) -> Generator[tuple[str, Any], None, None]:
    """What the job of that name in `child` sends."""
    queue: SimpleQueue[tuple[str, Any]] = SimpleQueue()
    patience = PATIENCE_SECONDS + PATIENCE_PER_MEGABYTE * path.stat().st_size / 1e6
    fraction = silence = 0.0
    with Child() as child, ThreadPoolExecutor(1) as thread:
        parsing = thread.submit(
            child.call, PARSE, job, MOST_MEMORY, send, path, *arguments, listener=lambda *sent: queue.put(sent)
        )
        parsing.add_done_callback(lambda _: queue.put(("done", None)))
        try:
            while silence < patience:
                progress(fraction, f"Reading {path.name}")
                try:
                    kind, content = queue.get(timeout=POLL_SECONDS)
                except Empty:
                    silence += POLL_SECONDS
                    continue
                silence = 0
                if kind == "done":
                    return parsing.result()
                if kind == "progress":
                    fraction = content
                else:
                    yield kind, content
            raise damaged(path, "the reader made no progress")
        except ChildFailed as failure:
            raise _explained(failure, job, path) from None
        finally:
            child.kill()  # before the thread is waited for

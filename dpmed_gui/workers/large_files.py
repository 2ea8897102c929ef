"""Reading a large file in a child process, since it would hold this one's GIL for too long."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from dpmed.child_process import start_python
from dpmed.errors import InputError
from dpmed_gui.workers.tasks import report_progress

if TYPE_CHECKING:
    from dpmed.progress import Progress
    from dpmed.spec.base import Settings

    Read = TypeVar("Read")
    Reader = Callable[[Path, Any, Progress], Read]

LARGE_BYTES = 3 * 2**20


def read_aside(read: Reader[Read], path: Path, settings: Settings, files: Iterable[Path]) -> Read:
    """Called by work. `read`, such as `load_table`, runs in a child if any of its `files` is large."""
    large = any(file.is_file() and file.stat().st_size > LARGE_BYTES for file in files)
    found = read_in_child(read, path, settings, report_progress) if large else None
    return read(path, settings, report_progress) if found is None else found


def list_sheets(path: Path, _settings: Settings, _progress: Progress) -> list[str]:
    """A reader, since an R file must be parsed whole to list its data frames."""
    from dpmed.data.read.files import sheets_of

    return sheets_of(path)


def read_in_child(read: Reader[Read], path: Path, settings: Settings, progress: Progress) -> Read | None:
    """A table comes with its checksum worked out. None if the child failed, so that it can be tried here."""
    with (
        suppress(OSError, EOFError, pickle.UnpicklingError),
        start_python("-c", f"import {__name__} as m; m._serve()") as child,
    ):
        assert child.stdin
        assert child.stdout
        try:
            with child.stdin:
                pickle.dump((read, path, type(settings), dict(settings)), child.stdin)
            while (message := pickle.load(child.stdout))[0] == "progress":
                progress(*message[1:])
        finally:
            child.kill()
        if message[0] == "refused":
            raise InputError(message[1], field=message[2], fix=message[3])
        return message[1]
    return None


def _serve() -> None:
    def send(*message: Any) -> None:
        pickle.dump(message, sys.stdout.buffer, protocol=5)
        sys.stdout.buffer.flush()

    read, path, kind, settings = pickle.load(sys.stdin.buffer)
    try:
        found = read(path, kind.checked(settings), lambda *step: send("progress", *step))
    except InputError as problem:
        send("refused", problem.text, problem.field, problem.fix)
    else:
        getattr(found, "checksum", None)
        send("read", found)

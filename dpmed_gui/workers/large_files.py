"""Reading a large file in a child process, since it would hold this one's GIL for too long."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from dpmed.child_process import Child, ChildEnded, send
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
    return read_in_child(read, path, settings, report_progress) if large else read(path, settings, report_progress)


def list_sheets(path: Path, _settings: Settings, _progress: Progress) -> list[str]:
    """A reader, since an R file must be parsed whole to list its data frames."""
    from dpmed.data.read.files import sheets_of

    return sheets_of(path)


def read_in_child(read: Reader[Read], path: Path, settings: Settings, progress: Progress) -> Read:
    try:
        with Child() as child:
            return child.call(f"{__name__}:_read", read, path, type(settings), dict(settings), listener=progress)
    except ChildEnded:
        raise InputError(f"Reading {path.name} was cut short, perhaps for lack of memory.", fix="Try again.") from None


def _read(read: Reader[Read], path: Path, kind: type[Settings], settings: dict[str, Any]) -> Read:
    """A table goes back with its checksum worked out."""
    found = read(path, kind.checked(settings), send)
    getattr(found, "checksum", None)
    return found

"""Writing a file so that a failure leaves the old one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from dpmed.errors import InputError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary stream whose contents replace `path` only once they are all on the disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{token_hex(6)}.dpmed-draft")
    try:
        with draft.open("x+b") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{target.name} could not be written: {error.strerror or error}. Any earlier copy is unchanged.",
            fix="Check that the folder exists and has room, and that no other program has the file open.",
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()

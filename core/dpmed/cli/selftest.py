"""dpmed self-test."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from cyclopts import Parameter

from dpmed.errors import InputError

FAILED = 1


def self_test(
    *, record: Annotated[Path | None, Parameter(help="A .txt file for the record; by default, a dated one.")] = None
) -> int:
    """Check this installation on simulated data, and save a record. The exit status is 1 if any check fails."""
    if record and (record.suffix.lower() != ".txt" or not record.resolve().parent.is_dir()):
        raise InputError("The record's name must end in .txt, and its folder must exist.", field="record")
    from dpmed.selftest.checks import all_checks
    from dpmed.selftest.record import Record

    written = Record(partial(print, flush=True))
    with TemporaryDirectory(prefix="dpmed self-test é ", ignore_cleanup_errors=True) as folder:
        passed = written.run(all_checks(Path(folder)))
    print(f"The record is in {written.save(record)}")
    return 0 if passed else FAILED

"""Whether the files that a saved table was read from still hold its data."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from dpmed.data.load import load_table, named_files
from dpmed.data.table import Table
from dpmed.digest import digest_of
from dpmed.errors import InputError
from dpmed.example import EXAMPLES, example_path
from dpmed.spec import Spec
from dpmed.wording import listed


class SourceNotice(NamedTuple):
    kind: Literal["changed", "gone", "unchecked"]
    text: str


def on_a_share(file: Path) -> bool:
    """Opening someone else's project must not reach out to a network share that it names."""
    return file.drive.startswith("\\\\")


def changed(names: list[str]) -> SourceNotice:
    return SourceNotice("changed", f"{' or '.join(names)} has changed on the disk since it was read.")


def source_notice(table: Table, spec: Spec, read: Callable[[Path, Spec], Table] = load_table) -> SourceNotice | None:
    """None if reading the files now would give this table. `spec` holds the options that they were read with."""
    # The examples move with each installation.
    if not table.files or table.files[0].parts[-2:] in [example_path(name).parts[-2:] for name in EXAMPLES]:
        return None
    if shared := [file for file in (*table.files, *named_files(table.files[0], spec)) if on_a_share(file)]:
        return SourceNotice("unchecked", f"{shared[0].name} is on a network share, and was not checked for changes.")
    # Unlike Path.exists, this is false for a path that cannot be looked at.
    if gone := [file for file in table.files if not os.path.exists(file)]:  # noqa: PTH110
        return SourceNotice("gone", f"{listed(gone)} {'is' if len(gone) == 1 else 'are'} no longer there.")
    # Older projects hold no digests, and a workbook that is saved again has other bytes but the same cells.
    if not (doubted := [file.name for file in table.files if table.digests.get(str(file), "") != digest_of(file)]):
        return None
    try:
        now = read(table.files[0], spec)
    except InputError:
        return SourceNotice("changed", f"{' or '.join(doubted)} can no longer be read as it was.")
    # A copy works out its checksum afresh, where the saved one may be that of another version of pandas.
    return None if now.checksum == replace(table).checksum else changed(doubted)

"""Sending the columns of a SAS, SPSS or Stata file, or the labels in a SAS catalogue."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from dpmed.data.read.child import Send
from dpmed.data.read.guards import CHUNK_CELLS, MOST_CELLS, MOST_ROWS, check_size

MOST_CELLS_IN_LISTS = 25_000_000
_ABOUT = (
    "column_names_to_labels",
    "original_variable_types",
    "readstat_variable_types",
    "variable_measure",
    "variable_value_labels",
)


class _Watched(io.FileIO):
    """A file that reports how far it has been read."""

    def __init__(self, path: Path, send: Send) -> None:
        super().__init__(path)
        self.send, self.size, self.furthest = send, path.stat().st_size, 0

    def readinto(self, buffer: Any) -> int | None:
        if self.tell() > self.furthest + (1 << 20):
            self.furthest = self.tell()
            self.send("progress", 0.8 * self.furthest / self.size)
        return super().readinto(buffer)


def run(send: Send, path: Path, kind: str, encoding: str | None) -> None:
    read = getattr(pyreadstat, f"read_{kind}")
    options: dict[str, Any] = {"output_format": "dict"} | ({"encoding": encoding} if encoding and kind != "por" else {})
    if kind == "sas7bcat":
        with path.open("rb") as stream:
            send("labels", read(stream, **options)[1].value_labels)
        return
    with path.open("rb") as stream:
        about = read(stream, metadataonly=True, **options)[1]
    check_size(path.name, rows=about.number_rows or 0, columns=about.number_columns)
    send("row_bytes", sum(about.variable_storage_width.values()))
    # Transport and portable files, and some other SPSS files, give None for their number of rows. 0 means no limit.
    row_limit = 0 if about.number_rows else min(MOST_ROWS, MOST_CELLS // max(about.number_columns, 1)) + 1
    if max(path.stat().st_size / 8, (about.number_rows or 0) * about.number_columns) > MOST_CELLS_IN_LISTS:
        options["output_format"] = "pandas"  # slow to import, but its arrays take a quarter of the memory
    with io.BufferedReader(_Watched(path, send), 1 << 16) as stream:
        columns, about = read(stream, row_limit=row_limit, disable_datetime_conversion=True, **options)
    check_size(path.name, rows=about.number_rows or 0, columns=about.number_columns)
    send("about", {name: getattr(about, name) for name in _ABOUT})
    for done, name in enumerate(list(columns), 1):
        is_text = about.readstat_variable_types[name] == "string"
        cells = np.asarray(columns.pop(name), dtype=object if is_text else float)
        for start in range(0, len(cells), CHUNK_CELLS):
            chunk = cells[start : start + CHUNK_CELLS]
            send("cells", (name, chunk.tolist() if is_text else chunk))
        send("progress", 0.8 + 0.2 * done / about.number_columns)

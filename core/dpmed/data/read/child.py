"""The process in which compiled parsers run. It imports little, so that it starts fast, and answers in pickles."""

import io
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from dpmed.data.read.guards import check_size
from dpmed.errors import InputError
from dpmed.wording import quoted

CHUNK_CELLS = 200_000
MOST_MEMORY = 16 << 30

_ABOUT = (
    "column_names_to_labels",
    "original_variable_types",
    "readstat_variable_types",
    "variable_storage_width",
    "variable_value_labels",
)

Send = Callable[[str, Any], None]


def _holds_data(sheet: Any) -> bool:
    """Whether most of its first rows hold numbers, as those of notes and codebooks do not."""
    rows = [row for row in sheet.to_python(nrows=100) if sum(cell != "" for cell in row) > 1]
    numeric = sum(any(isinstance(cell, int | float) or str(cell).isdigit() for cell in row) for row in rows)
    return numeric >= max(3, len(rows) / 2)


def _sheet(book: Any, path: Path, name: str) -> Any:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    except Exception as error:
        if "limit exceeded" not in str(error):
            raise
        fix = "Delete any stray cells far below or beside the data."
        raise InputError(f"Sheet “{name}” of {path.name} spans more than 100,000,000 cells.", fix=fix) from None
    rows, columns = sheet.end or (0, 0)
    check_size(path.name, rows=rows, columns=columns + 1)
    return sheet


def _likeliest_sheet(book: Any, path: Path) -> tuple[Any, list[str]]:
    """The first visible sheet that holds data, or else the largest; and the others that hold data."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [each for each in worksheets if each.visible == SheetVisibleEnum.Visible] or worksheets
    best, with_data = None, list[str]()
    for each in visible:
        sheet = _sheet(book, path, each.name)
        is_data = len(visible) == 1 or _holds_data(sheet)
        if not with_data and (is_data or best is None or sheet.height * sheet.width > best.height * best.width):
            best = sheet
        with_data += [each.name] * is_data
    if best is None:
        raise InputError(f"{path.name} has no worksheets.")
    return best, with_data[1:]


def workbook(send: Send, path: Path, wanted: str | None, names_only: bool = False) -> None:
    from python_calamine import CalamineWorkbook, PasswordError

    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
    except Exception as error:
        # An encrypted xlsx is wrapped in a container that names it so, and calamine does not always notice.
        if not isinstance(error, PasswordError) and "EncryptedPackage".encode("utf-16-le") not in path.read_bytes():
            raise
        raise InputError(f"{path.name} is encrypted.", fix="Save a copy without a password.") from None
    send("sheets", book.sheet_names)
    if names_only:
        return
    if wanted is None:
        sheet, rivals = _likeliest_sheet(book, path)
    elif alike := [name for name in book.sheet_names if name.strip().casefold() == wanted.casefold()]:
        sheet, rivals = _sheet(book, path, alike[0]), []
    else:
        fix = f"It has {quoted(book.sheet_names, 20)}."
        raise InputError(f"{path.name} has no sheet called “{wanted}”.", field="sheet", fix=fix)
    merged = sheet.merged_cell_ranges if path.suffix.lower() != ".ods" else []
    send("sheet", (sheet.name, rivals, merged or [], (sheet.start or (0, 0))[1]))
    if sheet.end is not None:
        rows, done = sheet.iter_rows(preserve_errors=True), 0
        while chunk := list(islice(rows, max(1, CHUNK_CELLS // sheet.width))):
            done += len(chunk)
            send("cells", [_without_errors(column) for column in zip(*chunk, strict=True)])
            send("progress", done / (sheet.end[0] + 1))


def _without_errors(column: tuple[Any, ...]) -> tuple[Any, ...]:
    """#DIV/0! and its like as text, so that they are named and not taken for blanks."""
    from python_calamine import CellError

    if CellError not in set(map(type, column)):
        return column
    return tuple(cell.value if isinstance(cell, CellError) else cell for cell in column)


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


def statistical(send: Send, path: Path, kind: str, encoding: str | None, most_rows: int) -> None:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{kind}")
    options = {"output_format": "dict"} | ({"encoding": encoding} if encoding and kind != "por" else {})
    if kind == "sas7bcat":
        with path.open("rb") as stream:
            send("labels", read(stream, **options)[1].value_labels)
        return
    with path.open("rb") as stream:
        about = read(stream, metadataonly=True, **options)[1]
    check_size(path.name, rows=about.number_rows or 0, columns=about.number_columns)
    with io.BufferedReader(_Watched(path, send), 1 << 16) as stream:
        columns, about = read(stream, row_limit=0 if about.number_rows else most_rows + 1, **options)
    send("about", {name: getattr(about, name) for name in _ABOUT})
    for done, name in enumerate(list(columns), 1):
        cells = columns.pop(name)
        for start in range(0, len(cells), CHUNK_CELLS):
            send("cells", (name, cells[start : start + CHUNK_CELLS]))
        send("progress", 0.8 + 0.2 * done / about.number_columns)


def serve() -> None:
    """Do the one job that arrives on standard input."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold participant data
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the parsers may print

    def send(kind: str, content: Any) -> None:
        pickle.dump((kind, content), answers, protocol=pickle.HIGHEST_PROTOCOL)
        answers.flush()

    job, arguments = pickle.load(sys.stdin.buffer)  # left open: on Windows, importing pyreadstat aborts without it
    jobs: dict[str, Callable[..., None]] = {"workbook": workbook, "statistical": statistical}
    try:
        jobs[job](send, *arguments)
        send("done", None)
    except InputError as error:
        send("refused", (error.text, error.field, error.fix))
    except BaseException as error:  # a panic in Rust is not an Exception
        send("failed", str(error))


if __name__ == "__main__":
    serve()

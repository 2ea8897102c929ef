"""Writing a table as CSV or Excel. Text stays text, and numbers keep their digits."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from dpmed.atomic import atomic_write
from dpmed.data.table import Table
from dpmed.errors import InputError

EXCEL_ROWS = 1_048_575
EXCEL_CHARACTERS = 32_767
ROWS_AT_ONCE = 50_000  # turning a column into text holds the GIL
FORMULA_START = r"[=+\-@\t\r]"
_HARMLESS = r"[-+]|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def _inert(texts: pd.Series) -> pd.Series:
    """An apostrophe before whatever a spreadsheet would run as a formula. Reading the file takes it off again."""
    runs = texts.str.match(f"'*{FORMULA_START}") & ~texts.str.fullmatch(_HARMLESS)
    return texts.mask(runs, "'" + texts)


def _csv_cells(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "f":
        return cells.astype("str").str.removesuffix(".0")
    return cells if cells.dtype.kind in "iubMm" else _inert(cells.astype("str"))


def write_csv(table: Table, stream: BinaryIO) -> None:
    """UTF-8 with the mark by which Excel knows it."""
    frame, text = table.frame, io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    header = list(_inert(pd.Series(frame.columns, dtype="str")))
    for start in range(0, max(len(frame), 1), ROWS_AT_ONCE):
        rows = frame.iloc[start : start + ROWS_AT_ONCE]
        cells = pd.DataFrame({name: _csv_cells(column) for name, column in rows.items()})
        cells.to_csv(text, index=False, header=start == 0 and header, lineterminator="\r\n")
    text.detach()


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and a float can need 17."""

    def __format__(self, format_spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


def _write_sheet(book: Any, name: str, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    bold = book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for position, (column, cells) in enumerate(frame.items()):
        longest = max(len(str(column)), *(len(str(cell)) for cell in cells.head(100)), 8)
        sheet.set_column(position, position, min(longest + 2, 100))
        sheet.write_string(0, position, str(column), bold)
    dates = book.add_format({"num_format": "yyyy-mm-dd"})
    times = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    for row, values in enumerate(frame.itertuples(index=False, name=None), 1):
        for position, value in enumerate(values):
            if pd.isna(value):
                continue
            if isinstance(value, bool | np.bool_):
                sheet.write_boolean(row, position, bool(value))
            elif isinstance(value, int | float | np.number) and np.isfinite(value):
                sheet.write_number(row, position, _AllDigits(value))
            elif isinstance(value, pd.Timestamp) and value.year > 1900:
                sheet.write_datetime(row, position, value, dates if value == value.normalize() else times)
            elif len(text := str(value)) <= EXCEL_CHARACTERS:
                sheet.write_string(row, position, text)
            else:
                raise InputError(
                    f"A cell of “{frame.columns[position]}” is too long for Excel.", fix="Export it as CSV."
                )


def write_xlsx(table: Table, stream: BinaryIO) -> None:
    """The data, and then sheets for the steps that made them, their labels and the people left out."""
    import xlsxwriter

    if len(table.frame) > EXCEL_ROWS:
        raise InputError(f"A sheet of Excel holds at most {EXCEL_ROWS:,} rows.", fix="Export the table as CSV.")
    labels = [(column, "", label) for column, label in table.labels.items()]
    labels += [
        (column, str(value), text) for column, known in table.value_labels.items() for value, text in known.items()
    ]
    extras = {
        "Steps": pd.DataFrame({"Step": [*table.steps, *table.warnings]}),
        "Labels": pd.DataFrame(labels, columns=["Column", "Value", "Label"]),
        "Left out": table.excluded,
    }
    # In memory, since XlsxWriter would otherwise leave participant data in the folder for temporary files.
    # It also hides a full disk behind an error of its own, so it never writes to one.
    with xlsxwriter.Workbook(contents := io.BytesIO(), {"in_memory": True}) as book:
        _write_sheet(book, "Data", table.frame)
        for name, frame in extras.items():
            if len(frame):
                _write_sheet(book, name, frame)
    stream.write(contents.getbuffer())


def refuse_overwriting(path: Path, sources: Iterable[Path]) -> None:
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path.name} is a source of the data, and is never changed.", fix="Choose another name.")


def write_table(table: Table, path: str | os.PathLike[str]) -> None:
    """By extension. The table's own files are never replaced."""
    path = Path(path)
    writer = {".csv": write_csv, ".xlsx": write_xlsx}.get(path.suffix.lower())
    if writer is None:
        raise InputError(f"A table cannot be exported as {path.name}.", fix="End the name in .csv or .xlsx.")
    refuse_overwriting(path, table.files)
    with atomic_write(path) as stream:
        writer(table, stream)

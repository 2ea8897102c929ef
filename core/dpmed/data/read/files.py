"""Reading any one file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dpmed.data.identifiers import could_identify, looks_like_id
from dpmed.data.read.dataset_json import read_dataset_json
from dpmed.data.read.delimited import read_delimited
from dpmed.data.read.formats import format_named, format_of
from dpmed.data.read.frames import read_parquet
from dpmed.data.read.guards import SAVE_LESS
from dpmed.data.read.r_data import frame_names, read_r
from dpmed.data.read.statistical import read_statistical
from dpmed.data.read.workbook import read_workbook, sheet_names
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.progress import Progress, no_progress
from dpmed.spec.reading import Reading
from dpmed.wording import counted, quoted

_READERS = {
    "CSV or text": read_delimited,
    "Excel": read_workbook,
    "R": read_r,
    "Parquet": read_parquet,
    "Dataset-JSON": read_dataset_json,
}


@contextmanager
def _access_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        strays = " Delete any stray cells far below or beside the data." * (format_named(path).name == "Excel")
        raise InputError(f"There is not enough memory to read {path.name}.", fix=SAVE_LESS + strays) from None
    except OSError as error:
        if error.errno is None:  # raised by the caller's progress, and not by the system
            raise
        fix = "Check that you may read it, and that no other program has locked it."
        raise InputError(f"{path.name} could not be opened: {error.strerror}.", fix=fix) from error


def without_missing_codes(table: Table, codes: tuple[str, ...] | None) -> Table:
    """An ID is left alone, since a trial may have a participant 99."""
    if not (codes := tuple(filter(None, codes or ()))):
        return table
    numbers = pd.to_numeric(pd.Series(codes).str.replace(",", "."), errors="coerce").dropna()
    changed, count = {}, 0
    for column, cells in table.frame.items():
        is_id = looks_like_id(column) and could_identify(cells)
        if not is_id and (coded := cells.isin(numbers if cells.dtype.kind == "f" else codes)).any():
            changed[column] = cells.mask(coded)
            if isinstance(cells.dtype, pd.CategoricalDtype):  # or the code would keep a place among the grades
                changed[column] = cells.cat.remove_categories(cells.cat.categories.intersection(list(codes)))
            count += int(coded.sum())
    if not count:
        return table
    frame = table.frame.copy(deep=False)
    for column, cells in changed.items():
        frame[column] = cells
    step = f"Read as missing, by the codes {quoted(codes)}: {counted(count, 'cell')} of {quoted(changed)}."
    return replace(table, frame=frame, steps=(*table.steps, step))


def _labels_in_use(table: Table) -> dict[str, dict[Any, str]]:
    """Labels only for missing values, such as 999 for an unknown age, do not make a column categorical."""
    kept = {}
    for column, labels in table.value_labels.items():
        cells = table.frame[column]
        # A letter among the labels of numbers is that of a special missing value.
        own = {value: text for value, text in labels.items() if isinstance(value, str) == (cells.dtype.kind == "O")}
        own = {value: text for value, text in own.items() if pd.notna(value) and isinstance(text, str)}
        if cells.dtype.kind in "fO" and cells.isin(list(own)).any():
            kept[column] = own
    return kept


def read_file(path: Path, options: Reading, progress: Progress = no_progress) -> Table:
    progress(0, f"Reading {path.name}")
    with _access_reported(path):
        table = _READERS.get(format_of(path).name, read_statistical)(path, options, progress)
    progress(1, f"Read {path.name}")
    table = without_missing_codes(table, options.missing_codes)
    labels = _labels_in_use(table)
    ordinal = tuple(column for column in table.ordinal if column in labels)
    return replace(table, value_labels=labels, ordinal=ordinal, files=(path.absolute(), *table.files))


def sheets_of(path: Path) -> list[str]:
    """The choices for the option `sheet`."""
    with _access_reported(path):
        lister = {"Excel": sheet_names, "R": frame_names}.get(format_of(path).name)
        return lister(path) if lister else []

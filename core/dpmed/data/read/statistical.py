"""SAS, SPSS and Stata files. Special and user-defined missing values arrive as missing."""

import mmap
import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dpmed.data.read import guards
from dpmed.data.read.frames import as_typed_in, table_from_frame
from dpmed.data.read.guards import Progress, damaged, no_progress, part_of
from dpmed.data.read.isolated import isolated
from dpmed.data.read.text import decoded
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec.reading import Reading

_KINDS = {".sas7bdat": "sas7bdat", ".xpt": "xport", ".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta"}
_TRANSPORT_RECORD = 80
_BYTE_FOR_BYTE = "latin1"


def catalogue_of(path: Path, options: Reading) -> Path | None:
    """The one chosen, or else one named like the data or by SAS's default name."""
    if path.suffix.lower() not in (".sas7bdat", ".xpt"):
        return None
    if options.catalogue:
        return path.parent / options.catalogue
    return next(
        (each for each in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")) if each.is_file()), None
    )


def _check_transport(path: Path) -> None:
    """A transport file states no number of rows, so the parser would not notice a cut or a second data set."""
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        if contents[:14] == b"**COMPRESSED**":
            fix = "Write it with the XPORT engine or %loc2xpt, or use the sas7bdat file."
            raise InputError(f"{path.name} was made by PROC CPORT, which only SAS can read.", field="data", fix=fix)
        if len(contents) % _TRANSPORT_RECORD:
            raise damaged(path, "it ends in the middle of a record")
        member = b"HEADER RECORD*******MEMB"
        if contents.find(member, contents.find(member) + 1) > 0:
            raise InputError(f"{path.name} holds several data sets.", field="data", fix="Write each to its own file.")


def _format_name(name: str) -> str:
    return re.sub(r"\d*\.?\d*$", "", name).upper()


def _catalogued(catalogue: Path, formats: dict[str, str], options: Reading) -> dict[str, dict[Any, str]]:
    if not catalogue.is_file():
        raise InputError(f"There is no catalogue {catalogue}.", field="catalogue")
    try:
        found = dict(isolated("statistical", catalogue, ("sas7bcat", options.encoding, 0), no_progress))["labels"]
    except InputError as error:
        raise InputError(
            error.text, field="catalogue", fix="Choose another catalogue, or move this one away."
        ) from None
    known = {_format_name(name): labels for name, labels in found.items()}
    return {column: known[_format_name(name)] for column, name in formats.items() if _format_name(name) in known}


def _redecoded(path: Path, frame: pd.DataFrame, labels: list[str], stated: str | None) -> tuple[list[str], str | None]:
    """A transport file does not state its encoding, so its text is read as bytes and then decoded together."""
    texts = frame.select_dtypes("str")
    accented = {column: cells[~cells.str.isascii() & cells.notna()].unique() for column, cells in texts.items()}
    spellings = [text for group in (labels, frame.columns, *accented.values()) for text in group if not text.isascii()]
    if not spellings:
        return labels, None
    _, encoding = decoded(path, "\n".join(spellings).encode(_BYTE_FOR_BYTE), stated)
    read_as = {text: text.encode(_BYTE_FOR_BYTE).decode(encoding) for text in spellings}
    for column in (column for column, found in accented.items() if len(found)):
        frame[column] = frame[column].map(read_as).fillna(frame[column])
    frame.columns = [read_as.get(column, column) for column in frame.columns]
    return [read_as.get(label, label) for label in labels], encoding


def read_statistical(path: Path, options: Reading, progress: Progress) -> Table:
    kind = _KINDS[path.suffix.lower()]
    if kind == "xport":
        _check_transport(path)
    job = (kind, _BYTE_FOR_BYTE if kind == "xport" else options.encoding, guards.MOST_ROWS)
    chunks: dict[str, list[pd.Series]] = {}
    with closing(isolated("statistical", path, job, part_of(progress, 0, 0.9))) as answers:
        about = next(answers)[1]
        types = about["readstat_variable_types"]
        for _, (column, cells) in answers:
            chunks.setdefault(column, []).append(pd.Series(cells, dtype="str" if types[column] == "string" else None))
    frame = pd.DataFrame({column: pd.concat(parts, ignore_index=True) for column, parts in chunks.items()}, copy=False)
    for column in frame.select_dtypes("float"):
        if types[column] == "float":
            frame[column] = as_typed_in(frame[column].to_numpy())
    stored_names = list(frame.columns)
    labels = [about["column_names_to_labels"].get(column) or "" for column in stored_names]
    steps, assumed = [], {}
    if kind == "xport":
        labels, encoding = _redecoded(path, frame, labels, options.encoding)
        if encoding:
            steps.append(f"The text of {path.name} was read as {encoding.upper()}.")
            assumed["encoding"] = encoding
    value_labels = about["variable_value_labels"]
    if catalogue := catalogue_of(path, options):
        value_labels = _catalogued(catalogue, about["variable_to_label"], options)
        steps.append(f"Value labels were read from {catalogue.name}.")
        assumed["catalogue"] = catalogue.name
    table = table_from_frame(frame, path.name, labels)
    kept = {}
    for stored, column in zip(stored_names, table.frame.columns, strict=True):
        is_text = types[stored] == "string"
        # A letter among the labels of numbers is that of a special missing value.
        own = {value: text for value, text in value_labels.get(stored, {}).items() if isinstance(value, str) == is_text}
        if own := {value: text for value, text in own.items() if value == value}:
            kept[column] = own
    files = (catalogue,) if catalogue else ()
    return replace(table, value_labels=kept, steps=(*steps, *table.steps), assumed=assumed, files=files)

"""SAS, SPSS and Stata files. Special and user-defined missing values arrive as missing."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dpmed.data.read import sas
from dpmed.data.read.dates import as_formatted
from dpmed.data.read.frames import as_typed_in, table_from_frame
from dpmed.data.read.guards import damage_reported
from dpmed.data.read.isolated import isolated
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.progress import Progress, part_of
from dpmed.spec.reading import Reading

_KINDS = {".sas7bdat": "sas7bdat", ".xpt": "xport", ".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta"}


def _parsed(path: Path, kind: str, encoding: str | None, progress: Progress) -> tuple[pd.DataFrame, dict[str, Any]]:
    chunks: dict[str, list[pd.Series]] = {}
    with closing(isolated("statistical", path, (kind, encoding), progress)) as answers:
        row_bytes = next(answers)[1]
        if kind == "xport":
            sas.check_transport_rows(path, row_bytes)
        about = next(answers)[1]
        types = about["readstat_variable_types"]
        for _, (column, cells) in answers:
            with damage_reported(path):
                chunks.setdefault(column, []).append(
                    pd.Series(cells, dtype="str" if types[column] == "string" else float)
                )
    if not chunks and types:
        raise InputError(f"{path.name} has no rows.")
    columns = {}
    for column in list(chunks):
        cells = pd.concat(chunks.pop(column), ignore_index=True)
        if types[column] == "float":
            cells = pd.Series(as_typed_in(cells.to_numpy()))
        shown_as = about["original_variable_types"][column] or ""
        columns[column] = cells if types[column] == "string" else as_formatted(cells, kind, shown_as)
    with damage_reported(path):
        return pd.DataFrame(columns, copy=False), about


def read_statistical(path: Path, options: Reading, progress: Progress) -> Table:
    kind = _KINDS[path.suffix.lower()]
    if is_transport := kind == "xport":
        sas.check_transport(path)
    frame, about = _parsed(
        path, kind, sas.BYTE_FOR_BYTE if is_transport else options.encoding, part_of(progress, 0, 0.9)
    )
    stored_names = list(frame.columns)
    labels = [about["column_names_to_labels"].get(column) or "" for column in stored_names]
    steps, warnings, assumed = [], [], {}
    if is_transport:
        labels, encoding = sas.redecoded(path, frame, labels, options.encoding)
        if encoding:
            steps.append(f"The text of {path.name} was read as {encoding.upper()}.")
        if encoding and not options.encoding:
            assumed["encoding"] = encoding
    value_labels = about["variable_value_labels"]
    if catalogue := sas.catalogue_of(path, options):
        try:
            formats = about["original_variable_types"]
            value_labels = sas.catalogued(catalogue, formats, options.encoding, part_of(progress, 0.9, 0.9))
        except InputError as error:
            if options.catalogue:
                raise
            warnings.append(f"Values are shown without their labels, since {error.text}")
        if value_labels:
            steps.append(f"Value labels were read from {catalogue.name}.")
            assumed["catalogue"] = catalogue.name
    table = table_from_frame(frame, path.name, labels)
    names = list(zip(stored_names, table.frame.columns, strict=True))
    graded = [
        column
        for stored, column in names
        if stored in value_labels and about["variable_measure"].get(stored) == "ordinal"
    ]
    return replace(
        table,
        value_labels={column: value_labels[stored] for stored, column in names if stored in value_labels},
        ordinal=tuple(column for column in graded if table.frame[column].dtype.kind == "f"),
        steps=(*steps, *table.steps),
        warnings=tuple(warnings),
        assumed=assumed,
        files=(catalogue,) if catalogue else (),
    )

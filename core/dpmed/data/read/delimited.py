"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from dpmed.data.read.grid import Grid, table_from_grid
from dpmed.data.read.guards import Progress, check_size, damage_reported, part_of
from dpmed.data.read.text import decoded, tidied
from dpmed.data.table import Table
from dpmed.data.write import FORMULA_START
from dpmed.errors import InputError
from dpmed.spec.reading import SEPARATORS, Reading

SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 1_000_000
DIALECT_CHARACTERS = 8_000
BLOCK_BYTES = 1 << 22
_SEPARATOR_LINE = re.compile(r'\A"?sep=([,;\t|])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_END = "\x1edpmed: end of file"  # a quote that is never closed swallows this line


def _separator_of(lines: list[str]) -> str:
    import clevercsv

    filled = [line for line in lines if line.strip()]
    usual = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in filled) > len(filled)]
    if len(usual) > 1:
        enough = max(4, int(np.searchsorted(np.cumsum([len(line) for line in filled]), DIALECT_CHARACTERS)))
        dialect = clevercsv.Detector().detect("".join(filled[:enough]), delimiters=usual)
        return (dialect and dialect.delimiter) or usual[0]
    return next(iter(usual or [mark for mark in ",;\t| " if filled and mark in filled[0] + filled[-1]]), ",")


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator))


def _has_r_row_names(lines: list[str], separator: str, lengths: list[int]) -> bool:
    """R's write.table gives its quoted row names no heading, which would shift every name by one column."""
    quoted_numbers = all(re.match(rf'"\d+"{re.escape(separator)}', line) for line in lines[1:3])
    return len(lengths) > 1 and quoted_numbers and set(lengths[1:]) - {0} == {lengths[0] + 1}


def _rectangle(
    path: Path, body: bytes, separator: str, width: int, progress: Progress
) -> tuple[list[pa.Array], dict[int, str]]:
    """The rows that have `width` cells, as columns, and the text of each other row by its number."""
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    batches, rows = [], 0
    with damage_reported(path):
        reader = arrow_csv.open_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    while True:
        with damage_reported(path):
            batch = next(reader, None)
        if batch is None:
            break
        batches.append(batch)
        rows += len(batch)
        check_size(path.name, rows=rows + len(ragged) - SAMPLE_LINES, columns=width)
        progress(len(batches) * BLOCK_BYTES / len(body), f"Reading {path.name}")
    return [column.combine_chunks() for column in pa.Table.from_batches(batches, reader.schema).columns], ragged


def _with_ragged_rows(
    path: Path, columns: list[pa.Array], ragged: dict[int, str], separator: str
) -> tuple[list[pa.Array], np.ndarray]:
    """Every row in its place, and how many cells each has."""
    with damage_reported(path):
        rows = _split(list(ragged.values()), separator)
    even, count = len(columns[0]), len(columns[0]) + len(rows)
    places = np.array(list(ragged), dtype=int) - 1
    lengths = np.full(count, len(columns))
    lengths[places] = [len(row) for row in rows]
    check_size(path.name, rows=count - SAMPLE_LINES, columns=int(lengths.max()))
    order = np.argsort(np.concatenate([np.delete(np.arange(count), places), places]), kind="stable")
    merged = []
    for position in range(max(lengths.max(), len(columns))):
        known = columns[position] if position < len(columns) else pa.nulls(even, pa.large_string())
        extra = pa.array([row[position] if position < len(row) else None for row in rows], pa.large_string())
        merged.append(pa.concat_arrays([known, extra]).take(order))
    return merged, lengths


def _refuse_open_quotes(path: Path, columns: list[pa.Array], separator: str, width: int) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next, and those people would vanish."""
    whole_row = rf"(?:\{separator}[^\r\n]*){{{min(max(width - 1, 1), 20)}}}" if separator != " " else _END
    for cells in columns:
        swallowed = pc.match_substring_regex(cells, rf"[\r\n](?:{_END}|[^\r\n]*{whole_row}[\r\n])")
        if width > 2 and separator != " " and pc.any(broken := pc.match_substring(cells, "\n")).as_py():
            swallowed = pc.or_(swallowed, pc.and_(broken, pc.greater(pc.count_substring(cells, separator), width - 2)))
            swallowed = pc.and_(swallowed, pc.invert(_is_prose(cells, separator)))
        if (row := pc.index(swallowed, True).as_py()) >= 0:
            raise InputError(
                f"A quotation mark in row {row + 1} of {path.name} is not closed, so later rows would be lost.",
                field="data",
                fix="Remove it, or close it.",
            )


def _is_prose(cells: pa.Array, separator: str) -> pa.Array:
    """In a comment over several lines, a space follows each comma."""
    spaced = pc.equal(pc.count_substring(cells, separator), pc.count_substring(cells, separator + " "))
    return pc.and_(spaced, pc.invert(pc.match_substring(cells, _END)))


def read_delimited(path: Path, options: Reading, progress: Progress) -> Table:
    text, encoding = decoded(path, path.read_bytes(), options.encoding)
    text = text.removeprefix("\ufeff").rstrip("\x1a")
    if stated := _SEPARATOR_LINE.match(text):
        text = text[stated.end() :]
    lines = list(islice(io.StringIO(text[:SAMPLE_CHARACTERS], newline=""), SAMPLE_LINES))
    with damage_reported(path):
        separator = options.separator or (stated[1] if stated else _separator_of(lines))
        if separator not in " \t" and any(f'{separator} "' in line for line in lines):
            text = re.sub(rf'({re.escape(separator)}) +(?="[^"\r\n{re.escape(separator)}])', r"\1", text)
        lengths = [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")]
    if _has_r_row_names(lines, separator, lengths):
        text = f"row{separator}{text}"
    width = max(Counter(filter(None, lengths)).items(), key=lambda seen: seen[::-1], default=(1, 0))[0]
    check_size(path.name, columns=width)
    has_quotes, has_guards = '"' in text, "'" in text and re.search(f"'{FORMULA_START}", text)
    body = f"{text}\n{_END}{separator * (width - 1)}\n".encode(errors="replace")
    del text
    columns, ragged = _rectangle(path, body, separator, width, part_of(progress, 0, 0.4))
    del body
    cell_counts = np.full(len(columns[0]), width)
    if ragged:
        columns, cell_counts = _with_ragged_rows(path, columns, ragged, separator)
    if has_quotes:
        _refuse_open_quotes(path, columns, separator, width)
    if has_guards:
        columns = [pc.replace_substring_regex(cells, f"^'('*{FORMULA_START})", r"\1") for cells in columns]
    grid = Grid([tidied(cells[:-1]) for cells in columns], lengths=cell_counts[:-1], separator=separator)
    table = table_from_grid(path, grid, options, part_of(progress, 0.4, 1))
    mark = next((f"{name}s" for name, known in SEPARATORS.items() if known == separator), f"“{separator}”")
    return replace(
        table,
        steps=(f"{path.name} was read as {encoding.upper()} text, separated by {mark}.", *table.steps),
        assumed={"encoding": encoding, "separator": separator, **table.assumed},
    )

"""A report as plain data, which the window and each file format only lay out. Every string is text, never markup."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isfinite
from typing import Literal

from dpmed.numbers import fixed
from dpmed.report.figures.model import Figure


@dataclass(frozen=True)
class Cell:
    """`numbers` are the unrounded values that `text` shows: none, one, or one for each of its column's `parts`."""

    text: str = ""
    numbers: tuple[float, ...] = ()
    decimals: int = 0

    @property
    def value(self) -> float | None:
        return self.numbers[0] if self.numbers and isfinite(self.numbers[0]) else None


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = True  # numbers are set to the right, and words to the left
    parts: tuple[str, ...] = ()  # the titles of a cell's several numbers, where each gets a column of its own


@dataclass(frozen=True)
class Row:
    """A heading names the rows under it; its cells after the first are blank."""

    cells: tuple[Cell, ...]
    kind: Literal["plain", "strong", "heading"] = "plain"


@dataclass(frozen=True)
class Table:
    name: str  # fit for a file or a sheet
    title: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    arms: str = ""  # the arms with their N
    footnotes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # to be shown wherever the numbers are
    number: int | None = None

    @property
    def caption(self) -> str:
        return f"Table {self.number}. {self.title}" if self.number else self.title

    @property
    def header(self) -> list[str]:
        return [column.title for column in self.columns]

    @property
    def texts(self) -> list[list[str]]:
        return [[cell.text for cell in row.cells] for row in self.rows]

    def flat(self) -> "Table":
        """For spreadsheets: one number in a cell, and headings as a first column."""
        grouped = any(row.kind == "heading" for row in self.rows)
        columns = [Column("Group", numeric=False)] if grouped else []
        for column in self.columns:
            columns += [Column(part) for part in column.parts] or [column]
        rows, heading = [], Cell()
        for row in self.rows:
            if row.kind == "heading":
                heading = row.cells[0]
                continue
            cells = [heading] if grouped else []
            for column, cell in zip(self.columns, row.cells, strict=True):
                cells += _split(cell, len(column.parts)) if column.parts else [cell]
            rows.append(Row(tuple(cells), row.kind))
        return replace(self, columns=tuple(columns), rows=tuple(rows))


def _split(cell: Cell, parts: int) -> list[Cell]:
    cells = [Cell(fixed(number, cell.decimals), (number,), cell.decimals) for number in cell.numbers] or [cell]
    return cells + [Cell()] * (parts - len(cells))


@dataclass(frozen=True)
class Paragraph:
    """One that is `whole` looks plain, but is to be pasted elsewhere, so nothing is cut from it as said already."""

    text: str
    kind: Literal["plain", "whole", "answer", "warning", "heading", "bullet", "reference"] = "plain"
    lead: str = ""  # words set in bold before the text


Block = Paragraph | Table | Figure


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: tuple[Block, ...]
    new_page: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: tuple[Section, ...]
    status: str = ""  # for the head of every page, when the result is unfit to report or out of date
    footer: str = ""
    authors: str = ""
    paper: Literal["a4", "letter"] = "a4"
    has_contents: bool = False  # whether it opens with a list of its sections

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks() if isinstance(block, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks() if isinstance(block, Figure)]

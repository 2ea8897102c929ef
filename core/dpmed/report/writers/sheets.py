"""CSV, tab-separated text and Excel, with numbers as numbers."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import ceil, isfinite
from typing import Any

from dpmed.report.document import Cell, Document, Paragraph, Table
from dpmed.report.writers.layout import text_length

FORMULA_STARTS = ("=", "+", "-", "@")
WIDEST_COLUMN = 60
LINE_POINTS = 15
LONGEST_SHEET_NAME = 31


def as_text(text: str) -> str:
    """A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def _field(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if isfinite(value) else ""
    return as_text(value) if isinstance(value, str) else value


def csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    """With the mark that tells Excel it is UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows([_field(value) for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _csv_rows(table: Table) -> Iterator[list[Any]]:
    """One rectangle of unrounded numbers. Arms and warnings are on every row, so that no row is read without them."""
    flat, warnings = table.flat(), " ".join(table.warnings)
    yield [*flat.header, "Arms", "Warnings", "Notes"]
    for at, row in enumerate(flat.rows):
        notes = "" if at else " ".join([f"{table.title}.", *table.footnotes])
        yield [*(cell.text if cell.value is None else cell.value for cell in row.cells), table.arms, warnings, notes]


def tables_csv(tables: Sequence[Table]) -> bytes:
    """With a blank line between tables."""
    return csv_bytes([row for table in tables for row in ([], *_csv_rows(table))][1:])


def table_text(table: Table) -> str:
    """Tab-separated, as shown, with the plain minus sign that other programs read as a number."""

    def shown(cell: Cell) -> str:
        if cell.value is None or (len(cell.numbers) > 1 and cell.text.startswith("−")):
            return as_text(cell.text)
        return cell.text.replace("−", "-")

    body = [[Cell(title) for title in table.header], *(row.cells for row in table.rows)]
    above, below = (
        [[Cell(line)] for line in lines] for lines in ([table.caption, table.arms, *table.warnings], table.footnotes)
    )
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(shown, row) for row in [*above, *body, *below])
    return text.getvalue()


class _Workbook:
    def __init__(self) -> None:
        import xlsxwriter

        self._stream = io.BytesIO()
        self._book = xlsxwriter.Workbook(self._stream, {"in_memory": True})
        self._style = cache(lambda **options: self._book.add_format({"valign": "top", **options}))
        self._warning = self._style(bold=True, font_color="#B3261E", text_wrap=True)

    def _sheet(self, wanted: str) -> Any:
        taken, name, copy = {name.lower() for name in self._book.sheetnames}, wanted[:LONGEST_SHEET_NAME], 1
        while name.lower() in taken:
            copy += 1
            name = f"{wanted[: LONGEST_SHEET_NAME - 4]} {copy}"
        sheet = self._book.add_worksheet(name)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def add_table(self, table: Table) -> None:
        name, flat = table.name.replace("_", " ").capitalize(), table.flat()
        sheet = self._sheet(f"{table.number} {name}" if table.number else name)
        sheet.write_string(0, 0, table.caption, self._style(bold=True, font_size=12))
        sheet.write_string(1, 0, table.arms)
        widths = [
            min(max(map(text_length, texts)) + 3, WIDEST_COLUMN) for texts in zip(flat.header, *flat.texts, strict=True)
        ]

        def write_across(line: int, text: str, style: Any) -> None:
            sheet.merge_range(line, 0, line, len(widths) - 1, "", style)
            sheet.write_string(line, 0, text, style)
            sheet.set_row(line, LINE_POINTS * ceil(1.1 * len(text) / sum(widths)))

        for at, warning in enumerate(table.warnings, 2):
            write_across(at, warning, self._warning)
        top = 3 + len(table.warnings)
        for at, column in enumerate(flat.columns):
            align = "right" if column.numeric else "left"
            sheet.write_string(top, at, column.title, self._style(bold=True, top=1, bottom=1, align=align))
            sheet.set_column(at, at, widths[at])
            for line, row in enumerate(flat.rows, top + 1):
                cell, bold = row.cells[at], row.kind == "strong"
                if cell.value is not None:
                    sheet.write_number(line, at, cell.value, self._style(bold=bold, num_format=_number_format(cell)))
                elif cell.text:
                    sheet.write_string(line, at, cell.text, self._style(bold=bold, align=align, text_wrap=True))
        for line, footnote in enumerate(table.footnotes, top + len(flat.rows) + 2):
            write_across(line, footnote, self._style(font_color="#555555", text_wrap=True))

    def add_text(self, document: Document) -> None:
        sheet = self._sheet("Report")
        sheet.set_column(0, 0, 130)
        lines = [(document.title, self._style(bold=True, font_size=14, text_wrap=True)), (document.subtitle, None)]
        lines += [(document.status, self._warning)] if document.status else []
        for section in document.sections:
            lines += [("", None), (section.title, self._style(bold=True, font_size=12, bottom=1))]
            for block in section.blocks:
                if isinstance(block, Paragraph):
                    colour = "#B3261E" if block.kind == "warning" else "#000000"
                    style = self._style(text_wrap=True, bold=block.kind in ("heading", "warning"), font_color=colour)
                    lines.append((f"{block.lead} {block.text}".strip(), style))
                elif isinstance(block, Table):
                    lines.append((f"{block.caption} (on its own sheet)", self._style(italic=True)))
        for line, (text, style) in enumerate(lines):
            sheet.write_string(line, 0, text, style)

    def close(self) -> bytes:
        self._book.close()
        return self._stream.getvalue()


def _number_format(cell: Cell) -> str:
    """Excel rounds as we do, but would show a probability of "> 0.999" as 1.000."""
    if cell.text[:1] in ("<", ">"):
        return f'"{cell.text}"'
    return f"#,##0.{'0' * cell.decimals}".rstrip(".")


def workbook(tables: Sequence[Table], document: Document | None = None) -> bytes:
    """A sheet for each table, after one with the document's text."""
    book = _Workbook()
    if document:
        book.add_text(document)
    for table in tables:
        book.add_table(table)
    return book.close()

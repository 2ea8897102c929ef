"""An Excel workbook, with numbers as numbers."""

import io
from collections.abc import Sequence
from functools import cache
from math import ceil
from typing import Any

import xlsxwriter

from dpmed.report.document import Document, Paragraph, Table
from dpmed.report.writers.layout import number_format, text_length

WIDEST_COLUMN = 60
LINE_POINTS = 15
LONGEST_SHEET_NAME = 31


class _Workbook:
    def __init__(self) -> None:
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
                    sheet.write_number(line, at, cell.value, self._style(bold=bold, num_format=number_format(cell)))
                elif cell.text:
                    sheet.write_string(line, at, cell.text, self._style(bold=bold, align=align, text_wrap=True))
        for line, footnote in enumerate(table.footnotes, top + len(flat.rows) + 2):
            write_across(line, footnote, self._style(font_color="#555555", text_wrap=True))

    def add_text(self, document: Document) -> None:
        sheet = self._sheet("Report")
        sheet.set_column(0, 0, 130)
        lines = [(document.title, self._style(bold=True, font_size=14, text_wrap=True))]
        lines += [(text, None) for text in (document.authors, document.subtitle) if text]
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


def workbook(tables: Sequence[Table], document: Document | None = None) -> bytes:
    """A sheet for each table, after one with the document's text."""
    book = _Workbook()
    if document:
        book.add_text(document)
    for table in tables:
        book.add_table(table)
    return book.close()

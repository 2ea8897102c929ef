"""Writing a report, a table or a figure to a file, in the format that its extension names."""

import os
from collections.abc import Collection, Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from dpmed.analysis.fitted import Fitted
from dpmed.atomic import atomic_write, check_writable
from dpmed.data.write import refuse_overwriting
from dpmed.errors import InputError
from dpmed.progress import Progress, no_progress, part_of
from dpmed.report import tables
from dpmed.report.choices import (
    FIGURE_FORMATS,
    TABLE_FORMATS,
    check_export,
    format_of,
)
from dpmed.report.contents import build_document
from dpmed.report.document import Document, Table
from dpmed.report.figures.model import Figure
from dpmed.report.narrowing import checked_fit, checked_grid
from dpmed.report.plotting import named_figure
from dpmed.report.unrounded import effects_csv
from dpmed.report.writers.delimited import table_csv, table_text
from dpmed.report.writers.html import document_html, table_html
from dpmed.report.writers.rtf import table_rtf

__all__ = [
    "FIGURE_FORMATS", "TABLE_FORMATS", "export_figure", "export_result", "export_table", "report_pages", "table_html",
    "table_text",
]  # fmt: skip

FilePath = str | os.PathLike[str]
JOURNAL_DPI = 600
WORD_DPI = 300
BUILDING = 0.65  # the share of a report's time that goes on its contents


def _write(contents: bytes, path: FilePath) -> None:
    with atomic_write(path) as stream:
        stream.write(contents)


def _table_file(table: Table, path: FilePath) -> bytes:
    kind = format_of(path, TABLE_FORMATS, "A table")
    if kind == "xlsx":
        from dpmed.report.writers.excel import workbook

        return workbook([table])
    return table_rtf(table) if kind == "rtf" else table_csv(table)


def export_table(table: Table, path: FilePath) -> None:
    _write(_table_file(table, path), path)


def _figure_file(figure: Figure, path: FilePath, warnings: Sequence[str]) -> bytes:
    """`warnings` are the result's, since a fit's figure cannot know that it is out of date."""
    from dpmed.report.writers.drawing import draw  # slow to import

    return draw(figure, format_of(path, FIGURE_FORMATS, "A figure"), JOURNAL_DPI, warnings)


def export_figure(figure: Figure, path: FilePath) -> None:
    _write(_figure_file(figure, path, figure.warnings), path)


def _pictures(document: Document, kind: str, progress: Progress) -> dict[Figure, bytes]:
    from dpmed.report.writers.drawing import draw

    drawn: dict[Figure, bytes] = {}
    for figure in document.figures:
        progress(BUILDING + 0.3 * len(drawn) / len(document.figures), f"Drawing figure {figure.number}")
        drawn[figure] = draw(figure, kind, WORD_DPI)
    progress(0.95, "Setting the pages")
    return drawn


def document_file(document: Document, kind: str, progress: Progress) -> bytes:
    if kind == "xlsx":
        from dpmed.report.writers.excel import workbook

        return workbook(document.tables, document)
    if kind == "docx":
        from dpmed.report.writers.word import document_docx

        return document_docx(document, _pictures(document, "png", progress))
    if kind == "pdf":
        from dpmed.report.writers.pdf import document_pdf

        return document_pdf(document, _pictures(document, "svg", progress))
    return document_html(document, _pictures(document, "svg", progress))


def report_pages(
    result: Fitted,
    sections: Collection[str] | None,
    pixels_per_inch: float,
    progress: Progress = no_progress,
    style: str = "full",
) -> list[bytes]:
    """The pages of the PDF report as PNG pictures, for a preview."""
    from dpmed.report.writers.pdf import document_pages

    document = build_document(result, sections, part_of(progress, 0, BUILDING), style=style)
    return document_pages(document, _pictures(document, "svg", progress), pixels_per_inch)


def _named_table(
    result: Fitted, name: str, chosen: dict[str, Any], progress: Progress, grid: Mapping[str, Any]
) -> Table:
    build = tables.BUILDERS[name]
    options: dict[str, Any] = {"progress": progress} if "progress" in signature(build).parameters else {}
    options |= grid if name == "sensitivity" else {}
    if (table := build(result, result.fit(**chosen) if chosen else None, **options)) is None:
        raise InputError("This analysis has no clusters and no sampling weights.", field="table")
    return table


def export_result(
    result: Fitted,
    path: FilePath,
    sections: Collection[str] | None = None,
    progress: Progress | None = None,
    *,
    style: str = "full",
    table: str | None = None,
    figure: str | None = None,
    active: str | None = None,
    mediator: str | None = None,
    grid: Mapping[str, Sequence[float]] | None = None,
    **sensitivity: Any,
) -> None:
    """A report or the QC bundle or, given a name from TABLES or FIGURES, that alone.

    `active` and `mediator` narrow a table or a figure to one fit. `grid` holds the values of `chi` (or `delta`),
    `epsilon` and `rho` for the sensitivity table. `progress(fraction, text)` may raise to cancel.
    """
    sections = [sections] if isinstance(sections, str) else sections
    kind, progress = check_export(path, sections, table, figure, style), progress or no_progress
    refuse_overwriting(Path(path), result.plan.table.files)
    check_writable(path)
    result = result.with_settings(**sensitivity)
    chosen, grid = checked_fit(result.plan, table, figure, active, mediator), checked_grid(result.plan, grid or {})
    if table:
        contents = _table_file(_named_table(result, table, chosen, progress, grid), path)
    elif figure:
        contents = _figure_file(named_figure(result, figure, chosen, progress), path, result.warnings)
    elif kind == "csv":
        contents = effects_csv(result)
    elif kind == "zip":
        from dpmed.report.bundle import bundle

        contents = bundle(result, progress, grid)
    else:
        document = build_document(result, sections, part_of(progress, 0, BUILDING), grid, style)
        contents = document_file(document, kind, progress)
    # The last chance to cancel: after this, the file is written.
    progress(1.0, f"Writing {Path(path).name}")
    _write(contents, path)

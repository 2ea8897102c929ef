"""PDF by typst. The document goes in as JSON, so that no text is ever read as markup."""

import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib

from dpmed.child_process import Child
from dpmed.report.document import Block, Document, Table
from dpmed.report.figures.model import Figure
from dpmed.report.writers.layout import FONTS, PAPERS, column_shares, fits_a_page, printable


def _described(block: Block, svgs: Mapping[Figure, bytes]) -> dict[str, Any]:
    if isinstance(block, Table):
        return {
            "kind": "table",
            "caption": block.caption,
            "arms": block.arms,
            "header": block.header,
            "numeric": [column.numeric for column in block.columns],
            "shares": column_shares(block),
            "rows": [{"kind": row.kind, "cells": [cell.text for cell in row.cells]} for row in block.rows],
            "whole": fits_a_page(block),
            "warnings": block.warnings,
            "notes": block.footnotes,
        }
    if isinstance(block, Figure):
        svg = svgs[block].decode()
        return {
            "kind": "figure",
            "caption": block.caption,
            "svg": svg,
            "warnings": block.warnings,
            "notes": [block.note],
        }
    return {"kind": block.kind, "lead": block.lead, "text": block.text}


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _printable(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(each) for each in value]
    return printable(value) if isinstance(value, str) else value


def _compile(document: Document, svgs: Mapping[Figure, bytes], **options: Any) -> Any:
    sections = [
        {"title": each.title, "new_page": each.new_page, "blocks": [_described(block, svgs) for block in each.blocks]}
        for each in document.sections
    ]
    report = {
        name: getattr(document, name) for name in ("title", "subtitle", "status", "footer", "authors", "has_contents")
    }
    report["paper"] = PAPERS[document.paper]
    inputs = {"report": json.dumps(_printable(report | {"sections": sections, "fonts": FONTS}))}
    template = (files("dpmed_resources") / "templates" / "report.typ").read_bytes()
    # matplotlib's DejaVu Sans serves a machine that has no fonts.
    options |= {"font_paths": [str(Path(matplotlib.get_data_path(), "fonts", "ttf"))], "sys_inputs": inputs}
    with Child() as child:  # its search for fonts holds the GIL
        return child.call("typst:compile", template, **options)


def document_pdf(document: Document, svgs: Mapping[Figure, bytes]) -> bytes:
    return _compile(document, svgs, format="pdf")


def document_pages(document: Document, svgs: Mapping[Figure, bytes], pixels_per_inch: float) -> list[bytes]:
    pages = _compile(document, svgs, format="png", ppi=pixels_per_inch)
    return pages if isinstance(pages, list) else [pages]

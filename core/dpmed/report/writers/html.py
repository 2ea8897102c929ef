"""One self-contained page, and a table for the clipboard."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from dpmed.numbers import fixed
from dpmed.report.document import Document, Paragraph, Table
from dpmed.report.figures.model import Figure
from dpmed.report.writers.layout import number_format, printable


@cache
def _templates() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("dpmed_resources"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests |= {
        "table": lambda block: isinstance(block, Table),
        "figure": lambda block: isinstance(block, Figure),
        "plain_number": lambda cell: cell.value is not None and cell.text == fixed(cell.value, cell.decimals),
    }
    environment.filters["number_format"] = lambda cell: re.sub("[#,.]", r"\\\g<0>", number_format(cell))  # as CSS
    return environment


def table_html(table: Table) -> str:
    """For pasting into Word or Excel, which keep only inline styles."""
    return printable(_templates().get_template("clipboard.html").render(table=table))


def notebook_html(blocks: Iterable[Paragraph | Table]) -> str:
    return printable(_templates().get_template("notebook.html").render(blocks=blocks))


def document_html(document: Document, svgs: Mapping[Figure, bytes]) -> bytes:
    sources = {figure: f"data:image/svg+xml;base64,{b64encode(svg).decode()}" for figure, svg in svgs.items()}
    return printable(_templates().get_template("report.html").render(document=document, sources=sources)).encode()

"""Paragraphs and tables as text."""

import io
import shutil
from collections.abc import Iterable
from textwrap import fill

import rich.box
import rich.table
from rich.console import Console, Group, RenderableType
from rich.text import Text

from dpmed.report.document import Column, Paragraph, Table
from dpmed.wording import shown

PIPED_WIDTH = 120
TITLE_WIDTH = 20
WIDTHS = range(80, 101)  # of text that is returned: tables need some room, and long lines are hard to read
_STYLES = {"heading": "bold", "answer": "bold", "warning": "red"}


def _styled(text: str, style: str = "") -> Text:
    """As `Text`, so that users' brackets are never read as markup."""
    return Text(shown(text), style=style)


def _title(column: Column) -> Text:
    """A long one takes two lines, and breaks before any unit."""
    title = shown(column.title)
    if column.numeric and len(title) > TITLE_WIDTH:
        title = title.replace(" (", "\n(", 1) if " (" in title else fill(title, TITLE_WIDTH)
    return Text(title)


def _table(table: Table) -> RenderableType:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns:
        grid.add_column(_title(column), justify="right" if column.numeric else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(_styled(cell.text) for cell in row.cells), style="" if row.kind == "plain" else "bold")
    above = [_styled(table.title, "bold"), *([_styled(table.arms)] if table.arms else [])]
    return Group(*above, grid, *(_styled(note, "dim") for note in table.footnotes))


def _paragraph(paragraph: Paragraph) -> RenderableType:
    """A warning is named as one, since a pipe has no colours."""
    lead = paragraph.lead or "Warning:" * (paragraph.kind == "warning")
    return _styled(f"{lead} {paragraph.text}".lstrip(), _STYLES.get(paragraph.kind, ""))


def _laid_out(blocks: Iterable[Paragraph | Table]) -> Group:
    """A blank line parts the blocks, but not the items of a list."""
    parts: list[RenderableType] = []
    in_list = False
    for block in blocks:
        follows_item, in_list = in_list, isinstance(block, Paragraph) and block.kind == "bullet"
        if parts and not (follows_item and in_list):
            parts.append(Text())
        parts.append(_table(block) if isinstance(block, Table) else _paragraph(block))
    return Group(*parts)


def print_blocks(blocks: Iterable[Paragraph | Table]) -> None:
    """Rich must do the writing, since the classic Windows console takes its styles as calls and not as codes."""
    console = Console()
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    console.print(_laid_out(blocks))


def blocks_text(blocks: Iterable[Paragraph | Table]) -> str:
    width = min(max(shutil.get_terminal_size((WIDTHS[-1], 0)).columns, WIDTHS[0]), WIDTHS[-1])
    text = io.StringIO()
    console = Console(file=text, width=width, color_system=None, force_jupyter=False, legacy_windows=False)
    console.print(_laid_out(blocks))
    return "\n".join(map(str.rstrip, text.getvalue().splitlines()))

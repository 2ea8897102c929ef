"""What the formats share: their measures, the widths of a table's columns, and how a number is shown."""

import re
from math import ceil
from unicodedata import east_asian_width

from dpmed.report.document import Cell, Table
from dpmed.report.figures.model import PAGE_WIDTH

TEXT_WIDTH = PAGE_WIDTH  # inches: A4 less its margins, and a journal's full width
PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}  # mm; the text is as wide on either
CHARACTERS_ACROSS = 108
CELL_PADDING = 3
LONGEST_WORD = 24
MOST_LINES_KEPT_WHOLE = 24
FONTS = ("Arial", "Liberation Sans", "Helvetica", "DejaVu Sans")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Without the control characters that XML forbids."""
    return _UNPRINTABLE.sub(" ", text.replace("\r\n", "\n"))


def text_length(text: str) -> int:
    return max(sum(1 + (east_asian_width(character) in "WF") for character in line) for line in text.split("\n"))


def column_shares(table: Table) -> list[float]:
    """Each column's share of the width. Numbers stay on one line, while titles and words give way."""
    least, most = [], []
    for at, column in enumerate(table.columns):
        texts = [row.cells[at].text for row in table.rows if row.kind != "heading"]
        words = " ".join([column.title, *texts]).split()
        longest_word = min(max(map(text_length, words), default=1), LONGEST_WORD)
        longest_cell = max(map(text_length, texts), default=1)
        least.append(CELL_PADDING + max(longest_word, longest_cell if column.numeric else 0))
        most.append(CELL_PADDING + max(longest_cell, text_length(column.title)))
    widths = [float(each) for each in most]
    if sum(most) > CHARACTERS_ACROSS:
        # The widest columns give way first.
        limit = max(most)
        while limit > 0 and sum(widths) > CHARACTERS_ACROSS:
            limit -= 1
            widths = [max(low, min(high, limit)) for low, high in zip(least, most, strict=True)]
    return [width / sum(widths) for width in widths]


def fits_a_page(table: Table) -> bool:
    """Whether to keep it whole. A longer one would leave too much of the page before it blank."""
    widths = [max(CHARACTERS_ACROSS * share - CELL_PADDING, 1) for share in column_shares(table)]
    lines = (
        1
        if row.kind == "heading"
        else max(ceil(len(cell.text) / width) for cell, width in zip(row.cells, widths, strict=True))
        for row in table.rows
    )
    return sum(lines) <= MOST_LINES_KEPT_WHOLE


def number_format(cell: Cell) -> str:
    """Excel rounds as we do, but would show a probability of "> 0.999" as 1.000."""
    if cell.text[:1] in ("<", ">"):
        return f'"{cell.text}"'
    return f"#,##0.{'0' * cell.decimals}".rstrip(".")

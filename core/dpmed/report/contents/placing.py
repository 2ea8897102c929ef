"""Setting a report's blocks in their places: which fit each is of, its number, and no note said twice."""

from dataclasses import replace
from itertools import count

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report.document import Block, Paragraph, Table
from dpmed.report.figures.model import Figure
from dpmed.report.names import arms_line
from dpmed.report.tables.cells import MARK


def lead(result: Fitted, fit: Fit) -> str:
    return f"{name}." if (name := result.name_of(fit)) else ""


def named(result: Fitted, fit: Fit, figure: Figure) -> Figure:
    return replace(figure, title=f"{figure.title} ({name})") if (name := result.name_of(fit)) else figure


class Placer:
    """Takes blocks in their order. A table or a figure that is exported alone keeps all its notes."""

    def __init__(self, result: Fitted, status: str) -> None:
        # The warnings stand in full on the first page. Whatever may be copied out repeats the status.
        self._warnings = (status,) if status else ()
        self._tables, self._figures = count(1), count(1)
        self._arms = {arms_line(result.whole_fits), *(arms_line([fit]) for fit in result.whole_fits)}
        self._said: list[str] = []

    def _unsaid(self, note: str) -> str:
        if note.startswith(MARK):
            return note
        rest = "" if any(note in said for said in self._said) else note
        for said in self._said:
            rest = rest.replace(said, "")
        self._said.append(note)
        return " ".join(rest.split())

    def __call__(self, block: Block) -> Block:
        if isinstance(block, Paragraph):
            self._said += [block.text] * (block.text.endswith(".") and block.kind != "reference")
            return block
        arms = "" if block.arms in self._arms else block.arms  # the subtitle has them
        if isinstance(block, Table):
            notes = tuple(filter(None, map(self._unsaid, block.footnotes)))
            return replace(block, number=next(self._tables), warnings=self._warnings, arms=arms, footnotes=notes)
        if not block.panels:
            return Paragraph(f"{block.title}: no figure. {block.message}")
        note = f"{f'{arms}. ' * bool(arms)}{self._unsaid(block.note) if block.note else ''}"
        return replace(block, number=next(self._figures), warnings=self._warnings, note=note)

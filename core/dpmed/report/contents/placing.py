"""Setting a report's blocks in their places: which fit each is of, its number, and nothing said twice."""

import re
from dataclasses import replace
from functools import partial
from itertools import count

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report.document import Block, Paragraph, Table
from dpmed.report.figures.model import Figure
from dpmed.report.names import arms_line
from dpmed.report.tables.cells import MARK
from dpmed.spec import Presentation
from dpmed.wording import capitalised

# Without these sentences a number could be misread, so they stay under each table or figure that has them.
QUALIFIERS = ("Hidden confounding is assumed", "Missing outcomes are shifted", "Among those", "“Never”", "Bold marks")


def lead(result: Fitted, fit: Fit) -> str:
    return f"{name}." if (name := result.name_of(fit)) else ""


def named(result: Fitted, fit: Fit, figure: Figure) -> Figure:
    return replace(figure, title=f"{figure.title} ({name})") if (name := result.name_of(fit)) else figure


def unquoted(text: str, words: Presentation) -> str:
    """A file's label may be a code or a clause, and keeps its quotes. The user's own was written to be read."""
    if not words.labels:
        return text
    own = "|".join(map(re.escape, words.labels.values()))
    text = re.sub(rf"(?:^|(?<=\. ))“({own})”", lambda found: capitalised(found[1]), text)
    return re.sub(f"“({own})”", lambda found: found[1], text)


class Placer:
    """Takes blocks in their order. A table or a figure that is exported alone keeps all its notes."""

    def __init__(self, result: Fitted, status: str) -> None:
        # The warnings stand in full on the first page. Whatever may be copied out repeats the status.
        self._warnings = (status,) if status else ()
        self._tables, self._figures = count(1), count(1)
        self._arms = {arms_line(result.whole_fits), *(arms_line([fit]) for fit in result.whole_fits)}
        names = {re.escape(arm) for fit in result.whole_fits for arm in fit.trial.shown_arms}
        # A full stop in a label or in an arm's name ends no sentence.
        self._sentence = re.compile(rf"(?:“[^”]*”|{'|'.join(names)}|[^.]|\.(?! [^(]))+\.?")
        self._said: set[str] = set()
        self._plain = partial(unquoted, words=result.spec)

    def _unsaid(self, text: str) -> str:
        if text.startswith(MARK):
            return self._plain(text)
        sentences = [each.strip() for each in self._sentence.findall(text)]
        new = [each for each in sentences if each not in self._said or each.startswith(QUALIFIERS)]
        self._said.update(sentences)
        return self._plain(text if new == sentences else " ".join(new))

    def _paragraph(self, block: Paragraph) -> Paragraph | None:
        rest = self._unsaid(block.text)
        if block.lead or block.kind not in ("plain", "bullet"):  # each comparison has its own, which stands whole
            return replace(block, text=self._plain(block.text))
        return replace(block, text=rest) if rest else None

    def __call__(self, block: Block) -> Block | None:
        """None for a paragraph that has all been said."""
        if isinstance(block, Paragraph):
            return self._paragraph(block)
        arms = "" if block.arms in self._arms else block.arms  # the subtitle has them
        block = replace(block, title=self._plain(block.title))
        if isinstance(block, Table):
            notes = tuple(filter(None, map(self._unsaid, block.footnotes)))
            return replace(block, number=next(self._tables), warnings=self._warnings, arms=arms, footnotes=notes)
        if not block.panels:
            return Paragraph(f"{block.title}: no figure. {block.message}")
        note = f"{f'{arms}. ' * bool(arms)}{self._unsaid(block.note)}"
        return replace(block, number=next(self._figures), warnings=self._warnings, note=note)

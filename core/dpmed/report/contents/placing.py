"""Saying which fit a block is of, and making one figure of several mediators' figures."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import ceil

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report.figures.model import Figure
from dpmed.report.figures.parts import rows_height

MOST_MEDIATORS_DRAWN = 4


def lead(result: Fitted, fit: Fit) -> str:
    return f"{name}." if (name := result.name_of(fit)) else ""


def named(result: Fitted, fit: Fit, figure: Figure) -> Figure:
    return replace(figure, title=f"{figure.title} ({name})") if (name := result.name_of(fit)) else figure


def along_each(result: Fitted, fit: Fit, build: Callable[[Fit], Figure], title: str) -> Iterator[Figure]:
    """One figure with every mediator's panels, under `title` if there are several. None if they are too many."""
    if not fit.trial.several:
        yield named(result, fit, build(fit))
    elif len(fit.trial.mediators) <= MOST_MEDIATORS_DRAWN:
        own = [build(each) for each in fit.along_each]
        panels = tuple(panel for each in own for panel in each.panels)
        columns = 3 if len(panels) == 3 else 2
        height, note = rows_height(ceil(len(panels) / columns), 2.1), max((each.note for each in own), key=len)
        yield named(result, fit, replace(own[0], title=title, panels=panels, columns=columns, height=height, note=note))

"""Saying which fit a block of a report is of."""

from dataclasses import replace

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report.figures.model import Figure


def lead(result: Fitted, fit: Fit) -> str:
    return f"{name}." if (name := result.name_of(fit)) else ""


def named(result: Fitted, fit: Fit, figure: Figure) -> Figure:
    return replace(figure, title=f"{figure.title} ({name})") if (name := result.name_of(fit)) else figure

"""The figures that only one kind of outcome has."""

from collections.abc import Callable
from typing import Any

from dpmed.analysis.fit import Fit
from dpmed.report.figures.grades import grade_bars
from dpmed.report.figures.model import Figure
from dpmed.report.figures.through_time import effects_through_time, event_curves

OWN_FIGURES: dict[str, tuple[Callable[..., Figure], ...]] = {
    "time_to_event": (event_curves, effects_through_time),
    "ordinal": (grade_bars,),
}


def outcome_figures(fit: Fit, **changes: Any) -> list[Figure]:
    """Empty for an outcome that has no curve."""
    return [build(fit, **changes) for build in OWN_FIGURES.get(fit.trial.family.name, ())]

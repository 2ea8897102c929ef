"""The one place that decides the sign and the unit of every number that people read.

Sentences, tables, figures and the window all ask here, so they agree. Nothing changes sign, and a chance is shown in
per cent and its difference in percentage points. Each function gives a `Display`: multiply what is plotted by its
`factor`, name the axis by its `title`, and write numbers by its `text`, `phrase` or `number`. The API is not scaled.

    effect_display(trial, scale)               any effect on the outcome
    mean_display(trial)                        the outcome's own mean, risk or rate
    link_display(trial, component, link, row)  one of the two links
    variable.title                             a column's label with its unit
    trial.benefit                              +1 if a higher effect is better, −1 if a lower is, and 0 if not stated
"""

from collections.abc import Mapping
from typing import Any

from dpmed.data.trial import Trial
from dpmed.estimands.links import TO_MEDIATOR
from dpmed.numbers import significant_decimals
from dpmed.outcomes.display import Display
from dpmed.outcomes.family import POINTS
from dpmed.report.mediator_names import Component
from dpmed.spec.sensitivity import Scale

__all__ = [
    "PROPORTION_SHOWN",
    "Display",
    "effect_display",
    "link_display",
    "mean_display",
    "mediator_display",
    "probability_title",
]

PROPORTION_SHOWN = Display("Proportion mediated", "%", 100, 2)


def effect_display(trial: Trial, scale: Scale = "difference") -> Display:
    return trial.family.effect_display(trial, scale)


def mean_display(trial: Trial) -> Display:
    return trial.family.mean_display(trial)


def _decimals(row: Mapping[str, Any]) -> int:
    """A link has units of its own, so its posterior SD sets the digits."""
    return significant_decimals(row["sd"] or row["estimate"])


def mediator_display(own: Component, row: Mapping[str, Any]) -> Display:
    """Of an effect on a mediator, or on the share of one of its levels."""
    if own.counted is not None:
        return Display(own.measure, POINTS, 100, _decimals(row))
    return Display(own.measure, "" if own.mediator.levels else own.mediator.unit, 1, _decimals(row))


def link_display(trial: Trial, own: Component, link: str, row: Mapping[str, Any]) -> Display:
    if link == TO_MEDIATOR:
        return mediator_display(own, row)
    effect = effect_display(trial)
    return Display(f"{effect.name} for {own.step}", effect.unit, effect.factor, _decimals(row))


def probability_title(trial: Trial) -> str:
    """Of an effect's column. "Pr(> 0)" would be read as a p-value."""
    return "Probability of benefit" if trial.benefit else "Probability of increase"

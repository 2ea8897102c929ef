"""The effects under hidden confounding, as the correlation c."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.robustness import robustness
from dpmed.analysis.sensitivity import OWN_PATH
from dpmed.estimands.natural import SENSITIVE_EFFECTS
from dpmed.models.posterior import RUN_AGAIN
from dpmed.numbers import level_text
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.figures import parts
from dpmed.report.figures.memo import remembered
from dpmed.report.figures.model import (
    Axis,
    Figure,
    Layer,
    Line,
    Panel,
    Points,
    Text,
)
from dpmed.report.figures.parts import figure_of, placed
from dpmed.report.figures.strengths import (
    CURVE_POINTS,
    along_strength,
    curve_panels,
    setting_marks,
    strength_axis,
)
from dpmed.report.names import covariate_strengths
from dpmed.sensitivity.counterfactuals import acted_on
from dpmed.sensitivity.departures import CONFOUNDING, NO_CONFOUNDING
from dpmed.spec import Sensitivity

MOST_COVARIATES_NAMED = 4
MOST_IN_TWO_COLUMNS = 6


def _covariate_marks(
    fit: Fit,
    table: pd.DataFrame,
    at: np.ndarray,
    curve: np.ndarray,
    limits: tuple[float, float],
    names: tuple[int, int],
) -> list[Layer]:
    """On the side where the table's first effect runs to zero. `names` is how many are named, and in what width."""
    if not (strengths := covariate_strengths(fit.trial, table)):
        return []
    side = np.sign(table["median"].iloc[0]) or 1.0
    x = side * np.abs([row["median"] for _, row in strengths])
    y = np.interp(x, at, curve)
    layers, named = list[Layer](), strengths[: names[0]]
    edge, far = limits[::-1] if side * (curve[-1] - curve[0]) < 0 else limits
    for place, (label, _) in enumerate(named):
        height = edge + (far - edge) * 0.075 * (len(named) - place - 0.3)
        text = f" {parts.wrapped(label, names[1], 1)} "
        layers.append(Line(x[[place, place]], np.array([y[place], height]), "extra", dash="solid", thin=True))
        layers.append(Text(x[place], height, text, "extra", "left" if side > 0 else "right"))
    return [*layers, Points(x, y, "extra", "As strong as a measured covariate", hollow=True)]


def _effects_in(table: pd.DataFrame) -> list[str]:
    """Its first rows, which are before the covariates'."""
    return list(table.index[: list(table.index).index(SENSITIVE_EFFECTS[-1]) + 1])


def _marked(table: pd.DataFrame, effects: Sequence[str]) -> list[float]:
    """The strengths that the axis must hold."""
    return [
        table["estimate"].iloc[0],
        *table.loc[list(effects), "tipping"],
        *table["median"][len(_effects_in(table)) :],
    ]


def _curves(fit: Fit, settings: Sensitivity, at: np.ndarray, effects: Sequence[str]) -> np.ndarray:
    """c is their axis, so they hold while it is dragged."""
    depends_on = settings.model_copy(update=NO_CONFOUNDING), at[-1], tuple(effects)
    what = "confounding_curve", settings.confounded, len(effects)
    return remembered(fit, what, depends_on, lambda: along_strength(CONFOUNDING, fit, settings, at, effects))


def _panels(
    fit: Fit,
    settings: Sensitivity,
    table: pd.DataFrame,
    effects: Sequence[str],
    axis: tuple[Axis, np.ndarray],
    names: tuple[int, int],
    in_use: bool = True,
) -> list[Panel]:
    """With one mediator confounded, of which `table` is the robustness."""
    (x, at), marks = axis, dict[str, list[Layer]]()
    along = _curves(fit, settings, at, effects)
    positions = placed(along, settings.scale)
    limits = parts.effect_axis(fit.trial, settings.scale, positions).limits
    assert limits
    for effect, curve in zip(effects, positions[:, 0], strict=True):
        marks[effect] = setting_marks(settings.confounding) if in_use else []
        marks[effect] += _covariate_marks(fit, table, at, curve, limits, names if effect == effects[0] else (0, 0))
        if pd.notna(point := table.at[effect, "tipping"]):
            marks[effect].append(Points(np.array([point]), np.zeros(1), "warning", "Tipping point"))
    return curve_panels(fit, settings, effects, x, at, along, marks)


def _each_in_turn(fit: Fit, settings: Sensitivity, table: pd.DataFrame) -> list[Panel]:
    """The joint effects with all confounded at once, as the setting has it, and then each one's own with it alone."""
    tables = {each.name: table.loc[each.name] for each in fit.trial.listed_mediators}
    include = [strength for own in tables.values() for strength in _marked(own, [OWN_PATH])]
    x, at = axis = strength_axis(CONFOUNDING, fit.trial, settings, CURVE_POINTS, include)
    marks = dict.fromkeys(SENSITIVE_EFFECTS, setting_marks(settings.confounding))
    joint = curve_panels(fit, settings, SENSITIVE_EFFECTS, x, at, _curves(fit, settings, at, SENSITIVE_EFFECTS), marks)
    panels = [replace(each, x=replace(x, label="c, on every mediator at once")) for each in joint]
    names = int(len(tables) + len(joint) <= MOST_IN_TWO_COLUMNS), 20
    for name, own in tables.items():
        alone = settings.model_copy(update={"confounded": name})
        (panel,) = _panels(fit, alone, own, [OWN_PATH], axis, names, in_use=False)
        panels.append(replace(panel, x=replace(x, label="c, on this mediator alone")))
    return panels


def confounding_curve(fit: Fit, found: pd.DataFrame | None = None, **changes: Any) -> Figure:
    """The effects against the correlation c. `found` is the table of `robustness`, if that is already known.

    Of several mediators, it shows the one that is `confounded`, or else each in turn.
    """
    fit = fit.summarised(**changes)
    trial, settings = fit.trial, fit.settings(**changes)
    name, title = "confounding_curve", "Effects against hidden confounding, c"
    if not fit.posterior.has_parameters:
        return figure_of([fit], name, title, message=RUN_AGAIN)
    if "nie" in fit.overlap.withheld:
        return figure_of([fit], name, title, message=parts.WITHHELD_MESSAGE)
    table = robustness(fit, diagnostics=False, **changes) if found is None else found
    if trial.several and settings.confounded is None:
        panels, title = _each_in_turn(fit, settings, table), f"{title}, of all the mediators and of each in turn"
        columns = 2 if len(panels) <= MOST_IN_TWO_COLUMNS else 3
    else:
        if trial.several:
            mediator = trial.mediators[acted_on(settings, trial).argmax()]
            table, title = table.loc[mediator.name], f"{title}, of {mediator.label} alone"
        effects = [OWN_PATH] * trial.several + list(SENSITIVE_EFFECTS)
        axis = strength_axis(CONFOUNDING, trial, settings, CURVE_POINTS, _marked(table, effects))
        panels = _panels(fit, settings, table, effects, axis, (MOST_COVARIATES_NAMED, 16 if trial.several else 24))
        columns = len(panels)
    said = [
        f"{CONFOUNDING.definition(settings)} Bands are {level_text(settings.level)} credible intervals.",
        "Each covariate is marked at the strength that leaving it out would have, against the indirect effect."
        * any(isinstance(layer, Points) and layer.hollow for panel in panels for layer in panel.layers),
        sentences.shift_claim(trial, settings),
    ]
    note, height = " ".join(filter(None, said)), parts.rows_height(ceil(len(panels) / columns), 2.8)
    return figure_of([fit], name, title, panels, columns=columns, note=note, height=height)

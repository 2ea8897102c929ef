"""The effects under hidden confounding, as the correlation c that a hidden cause gives mediator and outcome."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.robustness import robustness
from dpmed.analysis.sensitivity import OWN_PATH, tipping_points
from dpmed.estimands.natural import SENSITIVE_EFFECTS
from dpmed.models.posterior import RUN_AGAIN
from dpmed.numbers import fixed, level_text
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.figures import parts
from dpmed.report.figures.memo import remembered
from dpmed.report.figures.model import (
    Align,
    Axis,
    Figure,
    Layer,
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
from dpmed.wording import listed, uncapitalised

MOST_IN_TWO_COLUMNS = 6
HEIGHT = 2.25
ROOM_AT_ZERO = 0.18  # of a panel's height, for the tipping point's value
TITLE = "How the {} would change with a hidden cause of mediator and outcome"
READING = "The line is the estimate, and the band its {} credible interval."
ALL_AT_ONCE = "Hidden correlation, every mediator"
STRONGEST = "As strong as the strongest covariate"
Along = tuple[Axis, np.ndarray]
TIPPING = "At a tipping point, the interval just reaches no effect."


def _covariate_mark(fit: Fit, table: pd.DataFrame, at: np.ndarray, curve: np.ndarray, label: str) -> list[Layer]:
    """The strongest, on the side where the table's first effect runs to zero."""
    if not (strengths := covariate_strengths(fit.trial, table)):
        return []
    name, row = strengths[0]
    x = np.array([(np.sign(table["median"].iloc[0]) or 1.0) * abs(row["median"])])
    label = label or f"As strong as {parts.wrapped(name, 40, 1)}"
    return [Points(x, np.interp(x, at, curve), "extra", label, hollow=True)]


def _tipping_mark(point: float, at: np.ndarray, positions: np.ndarray) -> list[Layer]:
    """With its value, in the corner beside it that the band leaves free."""
    if pd.isna(point):
        return []
    is_above = np.interp(point, at, positions[0]) > 0
    rises = np.interp(point, at, np.gradient(positions[0])) > 0
    align: Align = "left" if is_above == rises else "right"
    offset = 0.05 * np.ptp(np.append(positions, 0)) * (-1 if is_above else 1)
    inside = float(
        np.clip(point, 0.8 * at[0] if align == "right" else at[0], 0.8 * at[-1] if align == "left" else at[-1])
    )
    return [
        Text(inside, offset, fixed(point, 2), "warning", align, "top" if is_above else "bottom", backed=True),
        Points(np.array([point]), np.zeros(1), "warning", "Tipping point"),
    ]


def _with_room_at_zero(panels: Sequence[Panel]) -> list[Panel]:
    """All on one axis."""
    low, high = (
        min(each.y.limits[0] for each in panels if each.y.limits),
        max(each.y.limits[1] for each in panels if each.y.limits),
    )
    limits = min(low, -ROOM_AT_ZERO * high), max(high, -ROOM_AT_ZERO * low)
    y = parts.log_axis(panels[0].y.label, limits) if panels[0].y.log else replace(panels[0].y, limits=limits)
    return [replace(each, y=y) for each in panels]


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
    fit: Fit, settings: Sensitivity, table: pd.DataFrame, effects: Sequence[str], axis: Along, alone: bool = True
) -> list[Panel]:
    """With one mediator confounded, of which `table` is the robustness. Others have panels too, unless `alone`."""
    (x, at), marks = axis, dict[str, list[Layer]]()
    along = _curves(fit, settings, at, effects)
    for effect, positions in zip(effects, placed(fit.trial, along, settings.scale), strict=True):
        marks[effect] = setting_marks(settings.confounding) if alone else []
        marks[effect] += _covariate_mark(fit, table, at, positions[0], "" if alone else STRONGEST)
        marks[effect] += _tipping_mark(table.at[effect, "tipping"], at, positions)
    return _with_room_at_zero(curve_panels(fit, settings, effects, x, at, along, marks))


def _each_in_turn(fit: Fit, settings: Sensitivity, table: pd.DataFrame) -> list[Panel]:
    """The joint effects with all confounded at once, as the setting has it, and then each one's own with it alone."""
    tables = {each.name: table.loc[each.name] for each in fit.trial.listed_mediators}
    include = [strength for own in tables.values() for strength in _marked(own, [OWN_PATH])]
    x, at = axis = strength_axis(CONFOUNDING, fit.trial, settings, CURVE_POINTS, include)
    marks = dict.fromkeys(SENSITIVE_EFFECTS, setting_marks(settings.confounding))
    joint = curve_panels(fit, settings, SENSITIVE_EFFECTS, x, at, _curves(fit, settings, at, SENSITIVE_EFFECTS), marks)
    panels = [replace(each, x=replace(x, label=ALL_AT_ONCE)) for each in joint]
    for name, own in tables.items():
        (panel,) = _panels(fit, settings.model_copy(update={"confounded": name}), own, [OWN_PATH], axis, alone=False)
        panels.append(replace(panel, x=replace(x, label="Hidden correlation, this mediator")))
    return panels


def _note(fit: Fit, settings: Sensitivity, panels: Sequence[Panel]) -> str:
    marks = {layer.role for panel in panels for layer in panel.layers if isinstance(layer, Points)}
    said = [
        READING.format(level_text(settings.level)),
        "The correlation is between mediator and outcome, among people of one arm"
        f"{' with the same covariates' * bool(fit.trial.covariates)}.",
        TIPPING * ("warning" in marks),
        "The open triangle is a hidden cause as strong as the strongest measured covariate." * ("extra" in marks),
        sentences.shift_claim(fit.trial, settings),
    ]
    return " ".join(filter(None, said))


def confounding_curve(fit: Fit, found: pd.DataFrame | None = None, **changes: Any) -> Figure:
    """The effects against the correlation c. `found` is the table of `robustness`, if that is already known.

    Of several mediators, it shows the one that is `confounded`, or else each in turn.
    """
    fit = fit.summarised(**changes)
    trial, settings = fit.trial, fit.settings(**changes)
    name, title = "confounding_curve", TITLE.format("effects")
    if not fit.posterior.has_parameters:
        return figure_of([fit], name, title, message=RUN_AGAIN)
    if "nie" in fit.overlap.withheld:
        return figure_of([fit], name, title, message=parts.WITHHELD_MESSAGE)
    table = robustness(fit, diagnostics=False, **changes) if found is None else found
    if trial.several and settings.confounded is None:
        panels, title = _each_in_turn(fit, settings, table), f"{title}: all the mediators, and each in turn"
        columns = 2 if len(panels) <= MOST_IN_TWO_COLUMNS else 3
    else:
        if trial.several:
            mediator = trial.mediators[acted_on(settings, trial).argmax()]
            table, title = table.loc[mediator.name], f"{title}: {mediator.label} alone"
        effects = [OWN_PATH] * trial.several + list(SENSITIVE_EFFECTS)
        axis = strength_axis(CONFOUNDING, trial, settings, CURVE_POINTS, _marked(table, effects))
        panels = _panels(fit, settings, table, effects, axis)
        columns = len(panels)
    note, height = _note(fit, settings, panels), parts.rows_height(ceil(len(panels) / columns), HEIGHT)
    return figure_of([fit], name, title, panels, columns=columns, note=note, height=height)


def _landmarks(fit: Fit, changes: dict[str, Any]) -> tuple[float, pd.DataFrame | None]:
    """The tipping point nearest 0 and, of one mediator, its robustness."""
    if not fit.trial.several:
        table = robustness(fit, diagnostics=False, **changes)
        return table["tipping"].loc["nie"], table
    points = tipping_points(fit, ["nie"], CONFOUNDING, **changes).loc["nie", ["below", "above"]].dropna()
    return float(min(points, key=abs, default=np.nan)), None


def _indirect_panel(
    fit: Fit, settings: Sensitivity, point: float, table: pd.DataFrame | None, axis: Along, name: str
) -> Panel:
    (x, at), along = axis, _curves(fit, settings, axis[1], ["nie"])
    (positions,), marks = placed(fit.trial, along, settings.scale), setting_marks(settings.confounding)
    if table is None:
        x = replace(x, label=ALL_AT_ONCE)
    else:
        marks += _covariate_mark(fit, table, at, positions[0], STRONGEST if name else "")
    marks += _tipping_mark(point, at, positions)
    (panel,) = curve_panels(fit, settings, ["nie"], x, at, along, {"nie": marks})
    return replace(panel, title=f"{name}: {uncapitalised(panel.title)}") if name else panel


def confounding_curves(result: Fitted, **changes: Any) -> Figure:
    """The indirect effect of each comparison against the correlation c, on every mediator at once."""
    name, title = "confounding_curves", TITLE.format("indirect effect")
    if not result.has_parameters:
        return figure_of(result.whole_fits, name, title, message=RUN_AGAIN)
    changes, spec = changes | {"confounded": None}, result.spec.replace(confounded=None)
    names = {fit.with_spec(spec).summarised(**changes): result.name_of(fit) for fit in result.whole_fits}
    if not (fits := [fit for fit in names if "nie" not in fit.overlap.withheld]):
        return figure_of(result.whole_fits, name, title, message=parts.WITHHELD_MESSAGE)
    settings, found = fits[0].settings(**changes), {fit: _landmarks(fit, changes) for fit in fits}
    include = [at for point, table in found.values() for at in ([point] if table is None else _marked(table, ["nie"]))]
    axis = strength_axis(CONFOUNDING, fits[0].trial, settings, CURVE_POINTS, include)
    panels = _with_room_at_zero([_indirect_panel(fit, settings, *found[fit], axis, names[fit]) for fit in fits])
    note = _note(fits[0], settings, panels)
    if withheld := [shown for fit, shown in names.items() if fit not in fits]:
        note += f" Withheld, since the arms overlap too little: {listed(withheld, len(withheld))}."
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    height = parts.rows_height(ceil(len(panels) / columns), HEIGHT)
    return figure_of(result.whole_fits, name, title, panels, columns=columns, note=note, height=height)

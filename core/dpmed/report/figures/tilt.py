"""Figures of the effects under χ or δ, with the copula's ε and ρ."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from dpmed.analysis import sensitivity
from dpmed.analysis.fit import Fit
from dpmed.estimands.natural import SENSITIVE_EFFECTS, no_effect
from dpmed.numbers import brief, level_text
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.display import effect_display
from dpmed.report.figures import parts
from dpmed.report.figures.model import (
    EFFECT_ROLES,
    Axis,
    Figure,
    Image,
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
from dpmed.report.names import EFFECTS
from dpmed.sensitivity.departures import tilt_of

MEANINGS = {
    "epsilon": "the least change in the mediator that counts",
    "rho": "the correlation of a person's two mediator values",
}


def sensitivity_curve(fit: Fit, tipping: pd.DataFrame | bool = True, **changes: Any) -> Figure:
    """Effects against χ or δ. `tipping` is a table of tipping points already found, or False for none."""
    fit = fit.summarised(**changes)
    trial, settings, tilt = fit.trial, fit.settings(**changes), tilt_of(fit.trial)
    name, title = "sensitivity_curve", f"Effects against hidden confounding ({tilt.symbol})"
    if message := parts.without_one_scale(trial, tilt.symbol):
        return figure_of([fit], name, title, message=message)
    if not (effects := [effect for effect in SENSITIVE_EFFECTS if effect not in fit.overlap.withheld]):
        return figure_of([fit], name, title, message=parts.WITHHELD_MESSAGE)
    tipping = sensitivity.tipping_points(fit, effects, **changes) if tipping is True else tipping
    points: dict[str, list[float]] = {
        effect: [] if tipping is False else tipping.loc[effect, ["below", "above"]].dropna().tolist()
        for effect in effects
    }
    x, at = strength_axis(tilt, trial, settings, CURVE_POINTS, [point for each in points.values() for point in each])
    marks = {effect: setting_marks(tilt.position(tilt.value_in(settings))) for effect in effects}
    for effect in (effect for effect in effects if points[effect]):
        where = tilt.position(points[effect])
        marks[effect].append(Points(where, 0 * where, "warning", "Tipping point"))
    panels = curve_panels(fit, settings, effects, x, at, along_strength(tilt, fit, settings, at, effects), marks)
    note = f"Bands are {level_text(settings.level)} credible intervals, with {sentences.copula_values(fit, settings)}."
    note = f"{note} {sentences.shift_claim(trial, settings)}".strip()
    return figure_of([fit], name, title, panels, columns=len(panels), note=note, height=2.6)


def _copula_axis(fit: Fit, name: str, points: int) -> tuple[Axis, np.ndarray]:
    low, high = map(fit.worlds.rho_given_covariates, (-0.5, 0.95)) if name == "rho" else (0, 2 * fit.worlds.residual_sd)
    label = f"{MEANINGS[name].removeprefix('the ').capitalize()} ({'ρ' if name == 'rho' else 'ε'})"
    return Axis(label, (low, high)), np.linspace(low, high, points)


def _joined(pieces: Sequence[Any]) -> np.ndarray:
    """[(x, y), point], with NaN between pieces."""
    return np.vstack([np.vstack([piece, [np.nan, np.nan]]) for piece in pieces]).T


def contour(fit: Fit, effect: str = "nie", against: Literal["epsilon", "rho"] = "rho", **changes: Any) -> Figure:
    """The estimate over χ (or δ) and one of ε and ρ, shaded where its interval holds no effect."""
    from contourpy import contour_generator

    fit = fit.summarised(**changes)
    trial, settings, tilt = fit.trial, fit.settings(**changes), tilt_of(fit.trial)
    title = f"{EFFECTS[effect]} over hidden confounding and {MEANINGS[against]}"
    if message := parts.without_one_scale(trial, tilt.symbol):
        return figure_of([fit], "contour", title, message=message)
    if effect in fit.overlap.withheld:
        return figure_of([fit], "contour", title, message=parts.WITHHELD_MESSAGE)
    (x, across), (y, up) = strength_axis(tilt, trial, settings, 15), _copula_axis(fit, against, 8)
    rows = [
        along_strength(tilt, fit, settings.model_copy(update={against: float(value)}), across, [effect])[0]
        for value in up
    ]
    centre, lower, upper = np.moveaxis(np.array(rows), 1, 0)
    unclear = np.minimum(-placed(trial, lower, settings.scale), placed(trial, upper, settings.scale))
    fine = np.array([np.interp(np.linspace(across[0], across[-1], 300), across, row) for row in unclear])
    fine = np.array([np.interp(np.linspace(up[0], up[-1], 200), up, column) for column in fine.T]).T
    assert x.limits
    assert y.limits
    none = brief(no_effect(settings.scale))
    layers: list[Layer] = [Image(0.3 * (fine >= 0), x.limits, y.limits, "muted", "Interval includes no effect")]
    shown = effect_display(trial, settings.scale)
    centre = shown.factor * centre
    contours = contour_generator(across, up, centre)
    rough = max(np.ptp(centre), 1e-9) / 9
    step = next(
        m * 10 ** np.floor(np.log10(rough)) for m in (1, 2, 5, 10) if m * 10 ** np.floor(np.log10(rough)) >= rough
    )
    for level in step * np.arange(np.ceil(centre.min() / step), np.floor(centre.max() / step) + 1):
        if pieces := contours.lines(level):
            line = _joined(pieces)
            layers.append(
                Line(line[0], line[1], EFFECT_ROLES[effect], parts.effect_label(trial, settings.scale), "solid", True)
            )
            longest = max(map(np.asarray, pieces), key=len)
            at_x, at_y = longest[len(longest) // 2]
            if abs(at_x) < 0.94 * x.limits[1] and up[0] < at_y < up[-1]:
                layers.append(Text(at_x, at_y, brief(level), backed=True))
    strength, other = (
        tilt.value_in(settings),
        fit.worlds.rho(settings) if against == "rho" else fit.worlds.epsilon(settings),
    )
    layers.append(
        Points(np.array([tilt.position(strength).mean()]), np.array([np.mean(other)]), "total", "Values in use")
    )
    held = (
        f"ε = {brief(fit.worlds.epsilon(settings))}" if against == "rho" else f"ρ = {brief(fit.worlds.rho(settings))}"
    )
    note = (
        f"Lines join equal estimates of the {shown.name.lower()}, with {held}. Shading marks "
        f"where the {level_text(settings.level)} credible interval holds {none}. "
        f"{sentences.shift_claim(trial, settings)}"
    )
    return figure_of([fit], "contour", title, [Panel(tuple(layers), x, y)], note=note.strip())

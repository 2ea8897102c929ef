"""Figures of the effects under hidden confounding."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from dpmed.analysis import sensitivity
from dpmed.analysis.fit import Fit
from dpmed.analysis.robustness import robustness
from dpmed.analysis.summary import interval
from dpmed.data.trial import Trial
from dpmed.estimands.natural import SENSITIVE_EFFECTS, contrast_draws, no_effect
from dpmed.models.posterior import RUN_AGAIN
from dpmed.numbers import brief, level_text
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.figures import parts
from dpmed.report.figures.model import (
    EFFECT_ROLES,
    Axis,
    Band,
    Figure,
    Image,
    Layer,
    Line,
    Panel,
    Points,
    Reference,
    Text,
)
from dpmed.report.figures.parts import figure_of, placed
from dpmed.report.names import EFFECTS, covariate_strengths, scale_name
from dpmed.sensitivity.departures import CONFOUNDING, NO_CONFOUNDING, Departure, assumes_tilt, tilt_of
from dpmed.spec import Sensitivity

CURVE_POINTS = 21
MOST_COVARIATES_NAMED = 4


def _strength_axis(
    departure: Departure, trial: Trial, settings: Sensitivity, points: int, include: Any = ()
) -> tuple[Axis, np.ndarray]:
    """Even about no confounding, and wide enough for the setting and for `include`."""
    marks, (usual, farthest) = (
        departure.position(np.append(include, departure.value_in(settings))),
        departure.reach(trial),
    )
    needed = np.nanmax(np.abs(marks))
    reach, label = max(usual, min(1.1 * needed, max(farthest, needed))), departure.axis_label(settings)
    axis = parts.log_axis(label, (-reach, reach)) if departure.logarithmic else Axis(label, (-reach, reach))
    return axis, np.linspace(-reach, reach, points)


def _summaries(fit: Fit, settings: Sensitivity, name: str, values: Any, effects: Sequence[str]) -> np.ndarray:
    """[effect, (estimate, lower, upper), value] as one setting takes each value."""
    found = [
        contrast_draws(fit.worlds.means(settings.model_copy(update={name: float(value)})), settings.scale)
        for value in values
    ]
    draws = np.array([[each[effect] for each in found] for effect in effects])
    centre = draws.mean(axis=2) if settings.scale == "difference" else np.median(draws, axis=2)
    return np.stack([centre, *interval(draws, settings.level)], axis=1)


def _along(
    departure: Departure, fit: Fit, settings: Sensitivity, positions: np.ndarray, effects: Sequence[str]
) -> np.ndarray:
    return _summaries(fit, settings.model_copy(update=NO_CONFOUNDING), departure.name, departure.at(positions), effects)


def _curve_panels(
    fit: Fit,
    settings: Sensitivity,
    effects: Sequence[str],
    x: Axis,
    at: np.ndarray,
    found: np.ndarray,
    marks: dict[str, list[Layer]],
) -> list[Panel]:
    found = placed(found, settings.scale)
    y, panels = parts.effect_axis(fit.trial, settings.scale, found, upright=True), []
    for effect, (centre, lower, upper) in zip(effects, found, strict=True):
        role = EFFECT_ROLES[effect]
        layers = (
            Reference("y", 0.0, dash="solid"),
            Band(at, lower, upper, role),
            Line(at, centre, role),
            *marks[effect],
        )
        panels.append(Panel(layers, x, y, EFFECTS[effect]))
    return panels


def _setting_marks(positions: Any, label: str = "Value in use") -> list[Layer]:
    return [Reference("x", float(at), "ink", label, "dotted") for at in np.atleast_1d(positions)]


def sensitivity_curve(
    fit: Fit,
    effects: Sequence[str] = SENSITIVE_EFFECTS,
    along: Literal["strength", "epsilon", "rho"] = "strength",
    tipping: pd.DataFrame | bool = True,
    **changes: Any,
) -> Figure:
    """Effects against χ (or δ), ε or ρ. `tipping` is a table of tipping points already found, or False for none."""
    fit = fit.summarised(**changes)
    trial, settings, tilt = fit.trial, fit.settings(**changes), tilt_of(fit.trial)
    symbol = {"strength": tilt.symbol, "epsilon": "ε", "rho": "ρ"}[along]
    name, title = "sensitivity_curve", f"Effects against {'hidden confounding, ' * (along == 'strength')}{symbol}"
    if not (effects := [effect for effect in effects if effect not in fit.overlap.withheld]):
        return figure_of([fit], name, title, message=parts.WITHHELD_MESSAGE)
    note = f"Bands are {level_text(settings.level)} credible intervals"
    if along == "strength":
        tipping = sensitivity.tipping_points(fit, effects, **changes) if tipping is True else tipping
        points: dict[str, list[float]] = {
            effect: [] if tipping is False else tipping.loc[effect, ["below", "above"]].dropna().tolist()
            for effect in effects
        }
        x, at = _strength_axis(
            tilt, trial, settings, CURVE_POINTS, [point for each in points.values() for point in each]
        )
        found = _along(tilt, fit, settings, at, effects)
        marks = {effect: _setting_marks(tilt.position(tilt.value_in(settings))) for effect in effects}
        for effect in (effect for effect in effects if points[effect]):
            where = tilt.position(points[effect])
            marks[effect].append(Points(where, 0 * where, "warning", "Tipping point"))
        note += f", with {sentences.copula_values(fit, settings)}."
    elif not assumes_tilt(settings):
        message = f"At {tilt.absent}, with no hidden confounding, ε and ρ have no effect on any mean."
        return figure_of([fit], name, title, message=message)
    else:
        x, at = _copula_axis(fit, along, 9)
        found = _summaries(fit, settings, along, at, effects)
        marks = dict.fromkeys(
            effects, _setting_marks(fit.worlds.rho(settings) if along == "rho" else fit.worlds.epsilon(settings))
        )
        note += f". The values in use are {sentences.setting_values(fit, settings)}."
    panels = _curve_panels(fit, settings, effects, x, at, found, marks)
    note = f"{note} {sentences.shift_claim(trial, settings)}".strip()
    return figure_of([fit], name, title, panels, columns=len(panels), note=note, height=2.6)


def _covariate_marks(
    fit: Fit, table: pd.DataFrame, at: np.ndarray, curve: np.ndarray, limits: tuple[float, float] | None
) -> list[Layer]:
    """On the side where the effect runs to zero. Given the panel's `limits`, the strongest are named."""
    if not (strengths := covariate_strengths(fit.trial, table)):
        return []
    side = np.sign(table.at["nie", "median"]) or 1.0
    x = side * np.abs([row["median"] for _, row in strengths])
    y = np.interp(x, at, curve)
    layers: list[Layer] = []
    if limits:
        named = strengths[:MOST_COVARIATES_NAMED]
        edge, far = limits[::-1] if side * (curve[-1] - curve[0]) < 0 else limits
        for place, (label, _) in enumerate(named):
            height = edge + (far - edge) * 0.075 * (len(named) - place - 0.3)
            layers.append(Line(x[[place, place]], np.array([y[place], height]), "extra", dash="solid", thin=True))
            layers.append(
                Text(x[place], height, f" {parts.wrapped(label, 24, 1)} ", "extra", "left" if side > 0 else "right")
            )
    return [*layers, Points(x, y, "extra", "As strong as a measured covariate", hollow=True)]


def confounding_curve(fit: Fit, found: pd.DataFrame | None = None, **changes: Any) -> Figure:
    """The effects against the correlation c. `found` is the table of `robustness`, if that is already known."""
    fit = fit.summarised(**changes)
    trial, settings = fit.trial, fit.settings(**changes)
    name, title = "confounding_curve", "Effects against hidden confounding, c"
    if not fit.posterior.has_parameters:
        return figure_of([fit], name, title, message=RUN_AGAIN)
    if "nie" in fit.overlap.withheld:
        return figure_of([fit], name, title, message=parts.WITHHELD_MESSAGE)
    table, effects = robustness(fit, diagnostics=False, **changes) if found is None else found, SENSITIVE_EFFECTS
    include = [table.at["nie", "estimate"], *table["tipping"], *table["median"].drop(list(effects))]
    x, at = _strength_axis(CONFOUNDING, trial, settings, CURVE_POINTS, include)
    along = _along(CONFOUNDING, fit, settings, at, effects)
    positions = placed(along, settings.scale)
    limits, marks = parts.effect_axis(trial, settings.scale, positions).limits, {}
    for effect, curve in zip(effects, positions[:, 0], strict=True):
        marks[effect] = [
            *_setting_marks(settings.confounding),
            *_covariate_marks(fit, table, at, curve, limits if effect == "nie" else None),
        ]
        if pd.notna(point := table.at[effect, "tipping"]):
            marks[effect].append(Points(np.array([point]), np.zeros(1), "warning", "Tipping point"))
    note = f"{CONFOUNDING.definition(settings)} Bands are {level_text(settings.level)} credible intervals."
    if trial.covariates:
        note += " Each covariate is marked at the strength that leaving it out would have, against the indirect effect."
    note = f"{note} {sentences.shift_claim(trial, settings)}".strip()
    panels = _curve_panels(fit, settings, effects, x, at, along, marks)
    return figure_of([fit], name, title, panels, columns=len(panels), note=note, height=2.8)


def _copula_axis(fit: Fit, name: str, points: int) -> tuple[Axis, np.ndarray]:
    low, high = map(fit.worlds.rho_given_covariates, (-0.5, 0.95)) if name == "rho" else (0, 2 * fit.worlds.residual_sd)
    return Axis("Correlation ρ" if name == "rho" else "Threshold ε", (low, high)), np.linspace(low, high, points)


def _joined(pieces: Sequence[Any]) -> np.ndarray:
    """[(x, y), point], with NaN between pieces."""
    return np.vstack([np.vstack([piece, [np.nan, np.nan]]) for piece in pieces]).T


def contour(fit: Fit, effect: str = "nie", against: Literal["epsilon", "rho"] = "rho", **changes: Any) -> Figure:
    """The estimate over χ (or δ) and one of ε and ρ, shaded where its interval holds no effect."""
    from contourpy import contour_generator

    fit = fit.summarised(**changes)
    trial, settings, tilt = fit.trial, fit.settings(**changes), tilt_of(fit.trial)
    title = f"{EFFECTS[effect]} over {tilt.symbol} and {'ρ' if against == 'rho' else 'ε'}"
    if effect in fit.overlap.withheld:
        return figure_of([fit], "contour", title, message=parts.WITHHELD_MESSAGE)
    (x, across), (y, up) = _strength_axis(tilt, trial, settings, 15), _copula_axis(fit, against, 8)
    rows = [_along(tilt, fit, settings.model_copy(update={against: float(value)}), across, [effect])[0] for value in up]
    centre, lower, upper = np.moveaxis(np.array(rows), 1, 0)
    unclear = np.minimum(-placed(lower, settings.scale), placed(upper, settings.scale))
    fine = np.array([np.interp(np.linspace(across[0], across[-1], 300), across, row) for row in unclear])
    fine = np.array([np.interp(np.linspace(up[0], up[-1], 200), up, column) for column in fine.T]).T
    assert x.limits
    assert y.limits
    none = brief(no_effect(settings.scale))
    layers: list[Layer] = [Image(0.3 * (fine >= 0), x.limits, y.limits, "muted", f"Interval holds {none}")]
    contours = contour_generator(across, up, centre)
    rough = max(np.ptp(centre), 1e-9) / 9
    step = next(
        m * 10 ** np.floor(np.log10(rough)) for m in (1, 2, 5, 10) if m * 10 ** np.floor(np.log10(rough)) >= rough
    )
    for level in step * np.arange(np.ceil(centre.min() / step), np.floor(centre.max() / step) + 1):
        if pieces := contours.lines(level):
            line = _joined(pieces)
            layers.append(Line(line[0], line[1], EFFECT_ROLES[effect], dash="solid", thin=True))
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
        f"Lines join equal estimates of the {scale_name(trial, settings.scale).lower()}, with {held}. Shading marks "
        f"where the {level_text(settings.level)} credible interval holds {none}. "
        f"{sentences.shift_claim(trial, settings)}"
    )
    return figure_of([fit], "contour", title, [Panel(tuple(layers), x, y)], note=note.strip())

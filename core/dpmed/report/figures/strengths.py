"""What the figures of hidden confounding share: the effects along a strength, and their panels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.sensitivity import OWN_PATH
from dpmed.analysis.summary import interval
from dpmed.data.trial import Trial
from dpmed.estimands.natural import contrast_draws, scale_in
from dpmed.estimands.paths import PATHS
from dpmed.report.display import effect_display
from dpmed.report.figures import parts
from dpmed.report.figures.model import (
    EFFECT_ROLES,
    Axis,
    Band,
    Layer,
    Line,
    Panel,
    Reference,
)
from dpmed.report.figures.parts import placed
from dpmed.report.names import EFFECTS
from dpmed.sensitivity.departures import CONFOUNDING, NO_CONFOUNDING, Departure
from dpmed.spec import Sensitivity
from dpmed.spec.sensitivity import is_additive

CURVE_POINTS = 21


def strength_label(departure: Departure, trial: Trial, settings: Sensitivity) -> str:
    if departure is CONFOUNDING:
        return "Correlation that a hidden cause gives mediator and outcome"
    if departure.logarithmic:
        return f"Hidden confounding, as {'a risk' if settings.tilt == 'risk' else 'an odds'} ratio ({departure.symbol})"
    unit = f", in {unit}" if (unit := effect_display(trial).unit) else ""
    return f"Hidden confounding, as a shift of the outcome ({departure.symbol}{unit})"


def strength_axis(
    departure: Departure, trial: Trial, settings: Sensitivity, points: int, include: Any = ()
) -> tuple[Axis, np.ndarray]:
    """Even about no confounding, and wide enough for the setting and for `include`."""
    marks, (usual, farthest) = (
        departure.position(np.append(include, departure.value_in(settings))),
        departure.reach(trial),
    )
    needed = np.nanmax(np.abs(marks))
    reach, label = max(usual, min(1.1 * needed, max(farthest, needed))), strength_label(departure, trial, settings)
    axis = parts.log_axis(label, (-reach, reach)) if departure.logarithmic else Axis(label, (-reach, reach))
    return axis, np.linspace(-reach, reach, points)


def _draws(fit: Fit, settings: Sensitivity, with_path: bool) -> dict[str, np.ndarray]:
    """The natural effects and, as OWN_PATH, that of the mediator which is `confounded`."""
    means = fit.worlds.means(settings)
    found = contrast_draws(means, scale_in(fit.trial, settings.scale))
    if with_path:
        paths = PATHS.own_draws(fit.trial, fit.worlds.with_paths(settings, means), means, settings.scale)
        found[OWN_PATH] = paths[str(settings.confounded)]
    return found


def _title(trial: Trial, settings: Sensitivity, effect: str) -> str:
    if effect == OWN_PATH:
        label = next(each.label for each in trial.mediators if each.name == settings.confounded)
        return f"Through {label}"
    return "Joint indirect effect" if trial.several and effect == "nie" else EFFECTS[effect]


def summaries(fit: Fit, settings: Sensitivity, name: str, values: Any, effects: Sequence[str]) -> np.ndarray:
    """[effect, (estimate, lower, upper), value] as one setting takes each value."""
    several = [settings.model_copy(update={name: float(value)}) for value in values]
    found = [_draws(fit, each, OWN_PATH in effects) for each in fit.worlds.in_turn(several)]
    draws = np.array([[each[effect] for each in found] for effect in effects])
    centre = draws.mean(axis=2) if is_additive(settings.scale) else np.median(draws, axis=2)
    return np.stack([centre, *interval(draws, settings.level)], axis=1)


def along_strength(
    departure: Departure, fit: Fit, settings: Sensitivity, positions: np.ndarray, effects: Sequence[str]
) -> np.ndarray:
    return summaries(fit, settings.model_copy(update=NO_CONFOUNDING), departure.name, departure.at(positions), effects)


def curve_panels(
    fit: Fit,
    settings: Sensitivity,
    effects: Sequence[str],
    x: Axis,
    at: np.ndarray,
    found: np.ndarray,
    marks: dict[str, list[Layer]],
) -> list[Panel]:
    found = placed(fit.trial, found, settings.scale)
    y, panels = parts.effect_axis(fit.trial, settings.scale, found), []
    for effect, (centre, lower, upper) in zip(effects, found, strict=True):
        role = EFFECT_ROLES["nie" if effect == OWN_PATH else effect]
        layers = (
            Reference("y", 0.0, dash="solid"),
            Band(at, lower, upper, role),
            Line(at, centre, role, dash="solid"),
            *marks[effect],
        )
        panels.append(Panel(layers, x, y, _title(fit.trial, settings, effect)))
    return panels


def setting_marks(positions: Any) -> list[Layer]:
    return [Reference("x", float(at), "ink", "Value assumed", "dotted") for at in np.atleast_1d(positions)]

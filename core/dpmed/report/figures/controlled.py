"""Figures of the effects with the mediators fixed."""

from dataclasses import replace
from typing import Any

import numpy as np

from dpmed.analysis.controlled import controlled, extrapolation_warnings, fixed_labels
from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.analysis.sensitivity import without_tilt
from dpmed.data.fixed_values import MOST_DISTINCT_AS_LEVELS, fixed_values, label_at
from dpmed.data.trial import Mediator, Trial
from dpmed.errors import InputError
from dpmed.estimands.controlled import AT_FIXED_VALUE, Controlled
from dpmed.models.posterior import RUN_AGAIN
from dpmed.numbers import brief
from dpmed.report.figures import parts
from dpmed.report.figures.estimates import LIMITS, ForestLine, effects_note, forest_panel
from dpmed.report.figures.memo import remembered
from dpmed.report.figures.model import ARM_ROLES, Band, Bars, Figure, Layer, Line, Panel, Points, Reference
from dpmed.report.figures.parts import figure_of, placed, wrapped
from dpmed.report.names import EFFECTS
from dpmed.spec.sensitivity import is_additive
from dpmed.wording import listed, quoted

CURVE_POINTS = 15
STRIP = 0.05  # the height of an arm's range, as a share of the rest of the panel


def _can_be_found(fit: Fit) -> bool:
    return fit.sampled.lattice_is_whole or bool(fit.sampled.profiles)


def _held(trial: Trial, labels: dict[str, str], but: Mediator | None = None) -> str:
    """A median is rounded, since in full it is one person's value."""
    shown = ((each, labels[each.name]) for each in trial.listed_mediators if each is not but)
    return listed((f"{each.label} at {at if each.levels else brief(float(at))}" for each, at in shown), most=10)


def controlled_figure(fit: Fit, at: Any = None, **changes: Any) -> Figure:
    """The four-way split of the total effect. `at` is as for `controlled`."""
    fit, title = fit.summarised(**changes), "The four-way split of the total effect"
    if not _can_be_found(fit):
        return figure_of([fit], "controlled_figure", title, message=RUN_AGAIN)
    trial, settings = fit.trial, fit.settings(**without_tilt(fit, changes))
    table = controlled(fit, at, diagnostics=False, **changes)
    warnings = extrapolation_warnings(fit, at, **changes)
    lines: list[ForestLine] = [
        (label + ", extrapolated" * (bool(warnings) and name in AT_FIXED_VALUE), name, table.loc[name])
        for name, label in Controlled.labels.items()
    ]
    lines.append((EFFECTS["total"], "total", fit.effects(diagnostics=False, **changes).loc["total"]))
    said = [
        f"With {_held(trial, fixed_labels(fit, at, **changes))} for everyone.",
        f"In each draw, the four parts {'add up to' if is_additive(settings.scale) else 'multiply to'} the total.",
        effects_note(fit, settings),
        *warnings,
    ]
    panel = forest_panel([trial], lines, settings)
    return figure_of([fit], "controlled_figure", title, [panel], note=" ".join(said))


def _chosen(trial: Trial, name: str | None) -> Mediator:
    for each in trial.listed_mediators:
        if name in (None, each.name):
            return each
    names = quoted(each.name for each in trial.listed_mediators)
    raise InputError(f"“{name}” is not one of {names}.", field="mediator")


def _is_stepped(mediator: Mediator) -> bool:
    return bool(mediator.levels) or len(np.unique(mediator.values[mediator.seen])) <= MOST_DISTINCT_AS_LEVELS


def _curve(
    fit: Fit, mediator: Mediator, others: dict[str, str], changes: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Values, the CDE at each as [value, LIMITS], and which of them are extrapolated."""
    seen = mediator.values[mediator.seen]
    values = np.unique(seen) if _is_stepped(mediator) else np.linspace(seen.min(), seen.max(), CURVE_POINTS)
    points = [others | {mediator.name: label_at(mediator, float(value))} for value in values]
    rows = [controlled(fit, point, diagnostics=False, **changes).loc["cde", LIMITS] for point in points]
    beyond = [bool(extrapolation_warnings(fit, point, **changes)) for point in points]
    return values, np.array(rows, dtype=float), np.array(beyond)


def _effect_layers(values: np.ndarray, found: np.ndarray, beyond: np.ndarray, stepped: bool) -> list[Layer]:
    centre, lower, upper = found.T
    if stepped:
        layers: list[Layer] = [
            parts.whiskers(values, lower, upper, "direct"),
            Points(values[~beyond], centre[~beyond], "direct"),
        ]
        return layers + [Points(values[beyond], centre[beyond], "direct", "Extrapolated", hollow=True)] * int(
            beyond.any()
        )
    layers = [
        Band(values, lower, upper, "direct"),
        Line(values, np.where(beyond, np.nan, centre), "direct", dash="solid"),
    ]
    if beyond.any():
        touching = np.convolve(beyond, np.ones(3), "same") > 0
        layers.append(Line(values, np.where(touching, centre, np.nan), "direct", "Extrapolated", "dotted"))
    return layers


def _arm_ranges(trial: Trial, mediator: Mediator, top: float, height: float) -> list[Layer]:
    """Among people with an outcome."""
    layers = list[Layer]()
    for arm, role in enumerate(ARM_ROLES):
        held = np.unique(mediator.values[mediator.seen & trial.outcome.seen & (trial.arm == arm)])
        half = 0.2 * np.diff(np.unique(mediator.values[mediator.seen])).min(initial=1.0)
        left, right = (held - half, held + half) if _is_stepped(mediator) else (held[:1], held[-1:])
        bottom, label = (
            np.full(len(left), top - (2 - arm) * height),
            f"Values in {wrapped(arm_name(trial, arm), 30, 1)}",
        )
        layers.append(Bars(left, right, bottom, bottom + 0.7 * height, role, label, pale=not arm))
    return layers


def controlled_curve_figure(fit: Fit, mediator: str | None = None, at: Any = None, **changes: Any) -> Figure:
    """The controlled direct effect along one mediator, by default the first, with any others at their fixed values."""
    fit = fit.summarised(**changes)
    trial, settings, along = fit.trial, fit.settings(**without_tilt(fit, changes)), _chosen(fit.trial, mediator)
    name, title = "controlled_curve_figure", f"The controlled direct effect along {along.label}"
    if not _can_be_found(fit):
        return figure_of([fit], name, title, message=RUN_AGAIN)
    labels = fixed_labels(fit, at, **changes)
    fixed = fixed_values(trial, list(labels.values()))[trial.mediators.index(along)]
    others = {column: label for column, label in labels.items() if column != along.name}
    depends_on = others, settings.model_copy(update={"fixed_at": ()})
    values, found, beyond = remembered(fit, (name, along.name), depends_on, lambda: _curve(fit, along, others, changes))
    found = placed(trial, found, settings.scale)
    y = parts.effect_axis(trial, settings.scale, found)
    assert y.limits
    low, high = y.limits
    layers = (
        Reference("y", 0.0, dash="solid"),
        *_effect_layers(values, found, beyond, _is_stepped(along)),
        *_arm_ranges(trial, along, low, STRIP * (high - low)),
        Reference("x", fixed, "ink", "Value in use", "dotted"),
    )
    margin = 0.5 / max(len(values) - 1, 1) if _is_stepped(along) else 0.02
    x = parts.mediator_axis(trial.along(along), parts.padded([*values, fixed], margin))
    said = [
        f"With {_held(trial, labels, along)} for everyone." * trial.several,
        effects_note(fit, settings),
        "The bars show the values that each arm has, among people with an outcome.",
        "Where an arm has no one at or about the fixed values, the effect is extrapolated." * bool(beyond.any()),
    ]
    panel = Panel(layers, x, replace(y, limits=(low - 2.4 * STRIP * (high - low), high)))
    return figure_of([fit], name, title, [panel], note=" ".join(filter(None, said)), height=2.6)

"""Figures of the effects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.summary import WITHHELD, interval
from dpmed.data.trial import Trial
from dpmed.estimands.natural import USUAL_EFFECTS, contrast_draws, no_effect
from dpmed.models.posterior import RUN_AGAIN
from dpmed.numbers import level_text, with_interval
from dpmed.report.accounts import account_of
from dpmed.report.design_sentences import allowed_for
from dpmed.report.figures import parts
from dpmed.report.figures.model import (
    EFFECT_ROLES,
    Arrow,
    Axis,
    Band,
    Bars,
    Figure,
    Intervals,
    Layer,
    Line,
    Panel,
    Reference,
    Text,
)
from dpmed.report.figures.parts import figure_of, placed, wrapped
from dpmed.report.names import (
    EFFECTS,
    ROW_LABELS,
    effect_decimals,
    link_text,
    link_units,
    mediator_step,
    scale_name,
    with_parts,
)
from dpmed.report.sensitivity_sentences import assumed
from dpmed.spec import Sensitivity
from dpmed.spec.sensitivity import Scale
from dpmed.wording import listed

# A label, an effect and its row of a summary; or a heading alone.
ForestLine = tuple[str, str, pd.Series] | str
TALLEST = 8.0


def _text(trial: Trial, row: pd.Series, scale: Scale) -> str:
    if row.get("flag") == WITHHELD:
        return "withheld"
    return with_interval(row["estimate"], row["lower"], row["upper"], effect_decimals(trial, scale), no_effect(scale))


def forest_panel(trial: Trial, lines: Sequence[ForestLine], scale: Scale) -> Panel:
    rows = {-float(at): line for at, line in enumerate(lines) if not isinstance(line, str)}
    layers: list[Layer] = [Reference("x", 0.0, dash="solid")]
    limits = {y: placed(row[["estimate", "lower", "upper"]], scale) for y, (_, _, row) in rows.items()}
    for role in dict.fromkeys(EFFECT_ROLES.values()):
        if own := [y for y, line in rows.items() if EFFECT_ROLES[line[1]] == role and np.isfinite(limits[y]).all()]:
            middle, lower, upper = np.array([limits[y] for y in own]).T
            layers.append(Intervals(np.array(own), middle, lower, upper, role))
    x = parts.effect_axis(trial, scale, list(limits.values()))
    assert x.limits
    layers += [
        Text(x.limits[0], -at, f" {wrapped(line, 60, 1)}", align="left", strong=True, backed=True)
        for at, line in enumerate(lines)
        if isinstance(line, str)
    ]
    ticks = tuple((y, wrapped(line[0], 52, 1)) for y, line in rows.items())
    right = tuple((y, _text(trial, line[2], scale)) for y, line in rows.items())
    return Panel(tuple(layers), x, Axis(limits=(0.4 - len(lines), 0.6), ticks=ticks), right=right)


def forest_height(lines: Sequence[ForestLine]) -> float:
    return min(0.65 + 0.18 * len(lines), TALLEST)


def _note(fit: Fit, settings: Sensitivity, several: bool = False) -> str:
    centre = "means" if settings.scale == "difference" else "medians"
    level = level_text(settings.level)
    said = f"Posterior {centre} with {level} credible intervals. {assumed(fit, settings, several)}"
    return f"{said} {allowed_for(fit.trial)}".rstrip()


def forest(
    source: Fitted | Fit, effects: Sequence[str] = USUAL_EFFECTS, subgroups: bool = False, **changes: Any
) -> Figure:
    """One fit, or each arm and mediator of a result and, if asked, each subgroup."""
    if isinstance(source, Fit):
        named, whole = {source: ""}, [source]
    else:
        whole = source.whole_fits
        named = {fit: source.name_of(fit) for fit in (source.fits if subgroups else whole)}
    trial, settings = whole[0].summarised(**changes).trial, whole[0].settings(**changes)
    lines: list[ForestLine] = []
    for fit, name in named.items():
        found = fit.effects(diagnostics=False, **changes)
        if len(effects) == 1 and len(named) > 1:
            lines.append((name or "Everyone", effects[0], found.loc[effects[0]]))
            continue
        lines += [name or "Everyone"] if len(named) > 1 else []
        lines += [(ROW_LABELS[effect].strip(), effect, found.loc[effect]) for effect in with_parts(effects, found)]
    title = EFFECTS[effects[0]] if len(effects) == 1 else "Total, direct and indirect effects"
    title += f" on {account_of(trial).subject}"
    panel = forest_panel(trial, lines, settings.scale)
    return figure_of(
        whole, "forest", title, [panel], note=_note(whole[0], settings, len(whole) > 1), height=forest_height(lines)
    )


def _link_texts(fit: Fit, changes: dict[str, Any]) -> tuple[list[Layer], str]:
    """With a note on them."""
    if not fit.posterior.has_parameters:
        return [], f"The two links are not shown. {RUN_AGAIN}"
    first, second = (link_text(row) for _, row in fit.links(diagnostics=False, **changes).iterrows())
    texts: list[Layer] = [
        Text(30, 72, first.replace(" (", "\n("), "ink", "right", "bottom"),
        Text(
            70,
            72,
            second.replace(" (", f" for {wrapped(mediator_step(fit.trial), 16, 1)}\n("),
            "ink",
            "left",
            "bottom",
        ),
    ]
    units = (f"the {unit[0].lower()}{unit[1:]}" for unit in link_units(fit.trial).values())
    return texts, f"The sloping arrows bear the two links: {listed(units)}."


def diagram(fit: Fit, effects: Sequence[str] = USUAL_EFFECTS, **changes: Any) -> Figure:
    """`effects` are the total, the direct and the indirect one."""
    fit = fit.summarised(**changes)
    trial, settings = fit.trial, fit.settings(**changes)
    found = fit.effects(diagnostics=False, **changes)
    total, direct, indirect = (f"{EFFECTS[name]}\n{_text(trial, found.loc[name], settings.scale)}" for name in effects)
    arms = f"{wrapped(arm_name(trial, 1), 22, 2)}\n{wrapped(f'against {arm_name(trial, 0)}', 22, 2)}"
    boxes = {
        (14.0, 22.0): arms,
        (50.0, 80.0): wrapped(trial.mediator.label, 22),
        (86.0, 22.0): wrapped(account_of(trial).quantity, 22),
    }
    (x, y), (link_texts, links) = np.array(list(boxes)).T, _link_texts(fit, changes)
    layers: tuple[Layer, ...] = (
        Bars(x - 13.5, x + 13.5, y - 16, y + 16, "muted", pale=True),
        *(Text(*centre, text, strong=True) for centre, text in boxes.items()),
        Arrow((16, 40), (35.5, 78), "indirect"),
        Arrow((64.5, 78), (84, 40), "indirect"),
        Arrow((28.5, 22), (71.5, 22), "direct"),
        Text(50, 60, indirect, "indirect", anchor="top"),
        Text(50, 18, direct, "direct", anchor="top"),
        Text(50, -2, total, "total", anchor="top"),
        *link_texts,
    )
    panel = Panel(layers, Axis(limits=(0, 100), ticks=()), Axis(limits=(-22, 100), ticks=()), bare=True)
    note = f"{scale_name(trial, settings.scale)}s. {_note(fit, settings)} {links}"
    return figure_of([fit], "diagram", "Mediation diagram", [panel], note=note, height=2.4)


def densities(fit: Fit, effects: Sequence[str] = USUAL_EFFECTS, **changes: Any) -> Figure:
    trial, settings = fit.summarised(**changes).trial, fit.settings(**changes)
    draws = contrast_draws(fit.worlds.means(settings), settings.scale)
    layers: list[Layer] = [Reference("x", 0.0, dash="solid")]
    reach, tallest = list[float](), 0.0
    for effect in (effect for effect in effects if effect not in fit.overlap.withheld):
        positions = placed(draws[effect], settings.scale)
        ends = parts.padded(interval(positions, 0.998), 0.15)
        counts, edges = np.histogram(positions, 160, ends)
        step, x = edges[1] - edges[0], (edges[:-1] + edges[1:]) / 2
        bandwidth = max(0.8 * np.ptp(interval(positions, 0.5)) * len(positions) ** -0.2, step)
        bells = np.exp(-0.5 * (np.subtract.outer(x, x) / bandwidth) ** 2) / (bandwidth * np.sqrt(2 * np.pi))
        density = bells @ counts / len(positions)
        lower, upper = interval(positions, settings.level)
        inside = np.linspace(lower, upper, 80)
        role = EFFECT_ROLES[effect]
        layers += [
            Band(inside, 0 * inside, np.interp(inside, x, density), role),
            Line(x, density, role, EFFECTS[effect]),
        ]
        reach, tallest = [*reach, *ends], max(tallest, density.max())
    title = "Posterior densities of the effects"
    if not reach:
        return figure_of([fit], "densities", title, message=parts.WITHHELD_MESSAGE)
    panel = Panel(
        tuple(layers), parts.effect_axis(trial, settings.scale, reach), Axis("Density", (0, 1.06 * tallest), ())
    )
    note = f"Shading marks the {level_text(settings.level)} credible intervals. {assumed(fit, settings)}"
    return figure_of([fit], "densities", title, [panel], note=note, height=2.3)

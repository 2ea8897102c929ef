"""Figures of the effects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.summary import WITHHELD, interval
from dpmed.data.trial import Trial
from dpmed.estimands.natural import USUAL_EFFECTS, contrast_draws, no_effect, scale_in
from dpmed.estimands.paths import DEPENDENCE
from dpmed.numbers import fixed, level_text, span, with_interval
from dpmed.report.accounts import account_of
from dpmed.report.design_sentences import allowed_for
from dpmed.report.figures import parts
from dpmed.report.figures.model import (
    EFFECT_ROLES,
    Axis,
    Band,
    Figure,
    Intervals,
    Layer,
    Line,
    Panel,
    Reference,
    Role,
    Text,
)
from dpmed.report.figures.parts import figure_of, placed, wrapped
from dpmed.report.names import (
    EFFECTS,
    ROW_LABELS,
    effect_decimals,
    standard_unit_note,
    with_parts,
)
from dpmed.report.sensitivity_sentences import assumed
from dpmed.spec import Sensitivity
from dpmed.spec.sensitivity import Scale, is_additive

# A label, an effect and its row of a summary; or a heading alone.
ForestLine = tuple[str, str, pd.Series] | str
ROW_ROLES: dict[str, Role] = EFFECT_ROLES | {
    "joint": "total",
    DEPENDENCE: "muted",
    "cde": "direct",
    "reference_interaction": "extra",
    "mediated_interaction": "extra",
    "pure_indirect": "indirect",
}


def effect_text(trial: Trial, row: pd.Series, scale: Scale, is_remainder: bool = False) -> str:
    if row.get("flag") == WITHHELD:
        return "withheld"
    if is_remainder:
        # Many of its draws are all but no effect, so a limit's side would need many digits and tell nothing.
        decimals = effect_decimals(trial, scale)
        return f"{fixed(row['estimate'], decimals)} ({span(row['lower'], row['upper'], decimals)})"
    return with_interval(row["estimate"], row["lower"], row["upper"], effect_decimals(trial, scale), no_effect(scale))


def forest_panel(trial: Trial, lines: Sequence[ForestLine], scale: Scale) -> Panel:
    rows = {-float(at): line for at, line in enumerate(lines) if not isinstance(line, str)}
    layers: list[Layer] = [Reference("x", 0.0, dash="solid")]
    limits = {y: placed(row[["estimate", "lower", "upper"]], scale) for y, (_, _, row) in rows.items()}
    for role in dict.fromkeys(ROW_ROLES.values()):
        if own := [y for y, line in rows.items() if ROW_ROLES[line[1]] == role and np.isfinite(limits[y]).all()]:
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
    right = tuple((y, effect_text(trial, line[2], scale, line[1] == DEPENDENCE)) for y, line in rows.items())
    return Panel(tuple(layers), x, Axis(limits=(0.4 - len(lines), 0.6), ticks=ticks), right=right)


def forest_height(lines: Sequence[ForestLine]) -> float:
    return min(0.65 + 0.18 * len(lines), parts.TALLEST)


def effects_note(fit: Fit, settings: Sensitivity, several: bool = False) -> str:
    centre = "means" if is_additive(settings.scale) else "medians"
    level = level_text(settings.level)
    said = f"Posterior {centre} with {level} credible intervals. {assumed(fit, settings, several)}"
    unit = standard_unit_note([fit]) if settings.scale == "standardised" and not several else ""
    return " ".join(filter(None, [said, allowed_for(fit.trial), unit]))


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
        whole,
        "forest",
        title,
        [panel],
        note=effects_note(whole[0], settings, len(whole) > 1),
        height=forest_height(lines),
    )


def densities(fit: Fit, effects: Sequence[str] = USUAL_EFFECTS, **changes: Any) -> Figure:
    trial, settings = fit.summarised(**changes).trial, fit.settings(**changes)
    draws = contrast_draws(fit.worlds.means(settings), scale_in(trial, settings.scale))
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

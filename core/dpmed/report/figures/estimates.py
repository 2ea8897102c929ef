"""Figures of the effects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.summary import WITHHELD, interval
from dpmed.data.trial import Trial
from dpmed.estimands.natural import USUAL_EFFECTS, contrast_draws, scale_in
from dpmed.estimands.paths import DEPENDENCE
from dpmed.numbers import level_text
from dpmed.report.accounts import account_of
from dpmed.report.design_sentences import allowed_for
from dpmed.report.display import effect_display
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
)
from dpmed.report.figures.parts import figure_of, placed
from dpmed.report.names import (
    EFFECTS,
    ROW_LABELS,
    standard_unit_note,
    with_parts,
)
from dpmed.report.sensitivity_sentences import assumed
from dpmed.spec import Sensitivity
from dpmed.spec.sensitivity import Scale, is_additive

# A label, an effect and its row of a summary; or a heading alone.
ForestLine = tuple[str, str, pd.Series] | str
LIMITS = ["estimate", "lower", "upper"]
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
    shown = effect_display(trial, scale)
    if is_remainder:
        # Many of its draws are all but no effect, so a limit's side would need many digits and tell nothing.
        return "{} ({} to {})".format(*map(shown.number, row[LIMITS]))
    return shown.text(row)


def favoured(trials: Sequence[Trial]) -> tuple[str, ...]:
    """The arm that an effect below none favours, and the one that an effect above it does, if that is stated."""
    actives = {arm_name(trial, 1) for trial in trials}
    arms = arm_name(trials[0], 0), actives.pop() if len(actives) == 1 else "the active arm"
    return tuple(f"Favours {arm}" for arm in arms[:: trials[0].benefit]) if trials[0].benefit else ()


def _no_effect_line(rows: Sequence[float]) -> Line:
    """It breaks at each heading, which may then be as long as it likes."""
    runs = np.split(np.array(rows), np.flatnonzero(np.diff(rows) < -1) + 1)
    y = np.array([(run[0] + 0.5, run[-1] - 0.5, np.nan) for run in runs]).ravel()
    y[-2] -= 0.1  # to the axis
    return Line(np.zeros(len(y)), y, "muted", dash="solid", thin=True)


def forest_panel(
    trials: Sequence[Trial], lines: Sequence[ForestLine], settings: Sensitivity, kind: str = "CrI"
) -> Panel:
    """`trials` are those that the lines are of, and `kind` names the intervals."""
    trial, scale = trials[0], settings.scale
    rows = {-float(at): line for at, line in enumerate(lines) if not isinstance(line, str)}
    layers: list[Layer] = [_no_effect_line(list(rows))]
    limits = {y: placed(trial, row[LIMITS], scale) for y, (_, _, row) in rows.items()}
    for role in dict.fromkeys(ROW_ROLES.values()):
        if own := [y for y, line in rows.items() if ROW_ROLES[line[1]] == role and np.isfinite(limits[y]).all()]:
            middle, lower, upper = np.array([limits[y] for y in own]).T
            layers.append(Intervals(np.array(own), middle, lower, upper, role))
    return Panel(
        tuple(layers),
        replace(parts.effect_axis(trial, scale, list(limits.values())), sides=favoured(trials)),
        Axis(limits=(0.4 - len(lines), 0.5), ticks=tuple((y, line[0]) for y, line in rows.items()), named=True),
        right=tuple((y, effect_text(trial, line[2], scale, line[1] == DEPENDENCE)) for y, line in rows.items()),
        right_title="Estimate " + f"({level_text(settings.level)} {kind})".replace(" ", "\N{NO-BREAK SPACE}"),
        headings=tuple((-float(at), line) for at, line in enumerate(lines) if isinstance(line, str)),
    )


def effects_note(fit: Fit, settings: Sensitivity, several: bool = False) -> str:
    centre = "means" if is_additive(settings.scale) else "medians"
    level = level_text(settings.level)
    said = f"Posterior {centre} with {level} credible intervals (CrI). {assumed(fit, settings, several)}"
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
        lines += [(ROW_LABELS[effect], effect, found.loc[effect]) for effect in with_parts(effects, found)]
    title = EFFECTS[effects[0]] if len(effects) == 1 else "Total, direct and indirect effects"
    title += f" on {account_of(trial).subject}"
    panel = forest_panel([fit.summarised(**changes).trial for fit in whole], lines, settings)
    return figure_of(
        whole,
        "forest",
        title,
        [panel],
        note=effects_note(whole[0], settings, len(whole) > 1),
    )


def densities(fit: Fit, effects: Sequence[str] = USUAL_EFFECTS, **changes: Any) -> Figure:
    trial, settings = fit.summarised(**changes).trial, fit.settings(**changes)
    draws = contrast_draws(fit.worlds.means(settings), scale_in(trial, settings.scale))
    layers: list[Layer] = [Reference("x", 0.0, dash="solid")]
    reach, tallest = list[float](), 0.0
    for effect in (effect for effect in effects if effect not in fit.overlap.withheld):
        positions = placed(trial, draws[effect], settings.scale)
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
        tuple(layers),
        parts.effect_axis(trial, settings.scale, reach),
        Axis("Posterior density", (0, 1.06 * tallest), ()),
    )
    note = f"Shading marks the {level_text(settings.level)} credible intervals. {assumed(fit, settings)}"
    return figure_of([fit], "densities", title, [panel], note=note, height=2.3)

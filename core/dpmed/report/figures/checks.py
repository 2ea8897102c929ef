"""Figures of how well the model follows the data, and of what other models find."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np

from dpmed.analysis import refits
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name, outcome_name
from dpmed.checks.predictive import BAND, Predictive, mediator_bins
from dpmed.data.trial import Trial
from dpmed.estimands.natural import USUAL_EFFECTS
from dpmed.numbers import level_text, probability
from dpmed.progress import Progress
from dpmed.report.accounts import account_of
from dpmed.report.figures import parts
from dpmed.report.figures.estimates import ForestLine, forest_panel
from dpmed.report.figures.mediator import SMALLEST_GROUP
from dpmed.report.figures.model import Axis, Band, Bars, Figure, Layer, Line, Panel, Points
from dpmed.report.figures.parts import figure_of, mediator_axis, wrapped
from dpmed.report.names import EFFECTS

REPLICATES = f"{level_text(BAND[1] - BAND[0])} of simulated trials"
P_VALUE = "p is the share of simulated trials that lie at least as far from the fit as the data."


def _title(fit: Fit, check: Predictive) -> str:
    trial, group = fit.trial, wrapped(arm_name(fit.trial, check.arm), 60, 1)
    if trial.outcome.levels and check.group != trial.shown_arms[check.arm]:
        group += (
            ", event" if check.group == f"{trial.shown_arms[check.arm]}, {trial.outcome.levels[1]}" else ", no event"
        )
    chance = probability(check.p_value)
    return f"{group} (p {chance if chance[0] in '<>' else f'= {chance}'})"


def _figure(fit: Fit, name: str, title: str, panels: Sequence[Panel], note: str) -> Figure:
    return figure_of([fit], name, title, panels, columns=2, note=note, height=0.3 + 1.75 * ceil(len(panels) / 2))


def mediator_fit(fit: Fit) -> Figure:
    return parts.of_each_mediator(fit, _mediator_fit, "Predictive fit of each mediator")


def _mediator_fit(fit: Fit) -> Figure:
    def panel(check: Predictive) -> Panel:
        # A cell may pool values, and the share is of those up to its top. The last step needs a width to be seen.
        tops = fit.trial.lattice.tops
        x = np.repeat(np.append(tops, tops[-1] + 0.03 * np.ptp(tops)), 2)[1:-1]
        lower, upper, expected, observed = (
            np.repeat(100 * each, 2) for each in (check.lower, check.upper, check.expected, check.observed)
        )
        layers = (
            Band(x, lower, upper, "active", REPLICATES),
            Line(x, expected, "active", "Fitted", "dashed", thin=True),
            Line(x, observed, "ink", "Observed", thin=True),
        )
        return Panel(layers, mediator_axis(fit.trial), Axis("People at or below (%)", (0, 103)), _title(fit, check))

    groups = f"The event is “{outcome_name(fit.trial)}”. " if fit.trial.family.event(fit.trial.outcome) else ""
    groups += "Unordered levels are added up as they are listed. " * fit.trial.mediator.unordered
    panels = [panel(check) for check in fit.mediator_checks]
    return _figure(fit, "mediator_fit", f"Predictive fit of {fit.trial.mediator.label}", panels, groups + P_VALUE)


def _pooled_levels(trial: Trial, arm: int) -> list[str]:
    """Of an unordered mediator, those in each of the outcome check's groups."""
    members, levels = (trial.arm == arm) & trial.mediator.seen & trial.outcome.seen, trial.mediator.levels or ()
    bins, values = mediator_bins(trial.cell[members]), trial.mediator.values[members].astype(int)
    return [", ".join(levels[at] for at in np.unique(values[bins == each])) for each in range(bins.max() + 1)]


def outcome_fit(fit: Fit) -> Figure:
    title = f"Predictive fit of {account_of(fit.trial).subject} along each mediator"
    return parts.of_each_mediator(fit, _outcome_fit, title)


def _outcome_fit(fit: Fit) -> Figure:
    trial, checks = fit.trial, fit.outcome_checks
    reach = np.concatenate([each for check in checks for each in (check.lower, check.upper, check.observed)])
    y = Axis(parts.outcome_label(trial), parts.padded(parts.outcome_values(trial, reach)))
    along = mediator_axis(trial, parts.padded(np.concatenate([check.values for check in checks])))

    def panel(check: Predictive) -> Panel:
        layers: list[Layer]
        lower, upper, expected, observed = parts.outcome_values(
            trial, [check.lower, check.upper, check.expected, check.observed]
        )
        if trial.mediator.unordered:
            at = np.arange(len(check.values), dtype=float)
            x = parts.levels_axis(trial.mediator.label, _pooled_levels(trial, check.arm), (-0.5, len(at) - 0.5))
            across = np.add.outer(at, [-0.3, 0.3, np.nan]).ravel()
            layers = [
                Bars(at - 0.3, at + 0.3, lower, upper, "active", REPLICATES, pale=True),
                Line(across, np.repeat(expected, 3), "active", "Fitted", "dashed", thin=True),
            ]
        else:
            at, x = check.values, along
            layers = [
                Band(at, lower, upper, "active", REPLICATES),
                Line(at, expected, "active", "Fitted", "dashed", thin=True),
            ]
        if check.people >= SMALLEST_GROUP * len(at):
            layers.append(Points(at, observed, "ink", "Observed"))
        return Panel(tuple(layers), x, y, _title(fit, check))

    mediator = trial.mediator.label if parts.among_several(fit) else "the mediator"
    title = f"Predictive fit of {account_of(trial).subject} along {mediator}"
    note = f"Means of groups of people with similar mediator values. {P_VALUE} {account_of(trial).among}".rstrip()
    return _figure(fit, "outcome_fit", title, [panel(check) for check in checks], note)


def other_models(result: Fitted, fit: Fit | None = None, progress: Progress | None = None, **changes: Any) -> Figure:
    """It takes the result as well, since the other models are fitted to its table."""
    fit = (fit or result.fit()).summarised(**changes)
    settings, found = fit.settings(**changes), refits.other_models(result.plan, fit, progress, **changes)
    models = [model for model in found.index.unique(0) if found.loc[model, "estimate"].notna().any()]
    lines: list[ForestLine] = []
    for effect in USUAL_EFFECTS:
        lines.append(EFFECTS[effect])
        for model in models:
            label = refits.MODEL_LABELS[model] + refits.remarks(found.loc[[model]])
            lines.append((label, effect, found.loc[model, effect]))
    note = (
        f"Estimates with {level_text(settings.level)} intervals, with no hidden confounding. The first of each "
        "group is this analysis."
    )
    panel = forest_panel([fit.trial], lines, settings, "interval")
    title = "The effects under other models"
    return figure_of([fit], "other_models", title, [panel], note=note)

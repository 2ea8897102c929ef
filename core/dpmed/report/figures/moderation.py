"""Figures along the moderator. They show groups of people, never a participant."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis import moderation
from dpmed.analysis.fit import Fit
from dpmed.analysis.sensitivity import without_tilt
from dpmed.data.trial import Trial
from dpmed.estimands.links import TO_MEDIATOR, TO_OUTCOME
from dpmed.estimands.natural import USUAL_EFFECTS, no_effect
from dpmed.numbers import brief, level_text
from dpmed.report.display import link_display
from dpmed.report.figures import parts
from dpmed.report.figures.estimates import effects_note
from dpmed.report.figures.model import EFFECT_ROLES, Axis, Band, Bars, Figure, Layer, Line, Panel, Reference, Role
from dpmed.report.figures.parts import figure_of, placed
from dpmed.report.mediator_names import Component, components
from dpmed.report.names import EFFECTS

BINS = 20
STRIP = 0.14  # the height of the people's histogram, as a share of the rest of the panel
MOST_IN_TWO_COLUMNS = 5
SHOWN = "The axis covers at least the middle 95% of people, and the grey bars show where they are."


def _without_moderator(fit: Fit, name: str) -> Figure:
    constant = f"“{fit.trial.moderator_name}” is the same for everyone here."
    message = constant if fit.trial.moderator_name else "This analysis has no moderator."
    return figure_of([fit], name, "Along the moderator", message=message)


def _curve(at: np.ndarray, found: np.ndarray, role: Role) -> list[Layer]:
    """From [value, (estimate, lower, upper)]."""
    centre, lower, upper = found.T
    return [Reference("y", 0.0, dash="solid"), Band(at, lower, upper, role), Line(at, centre, role, dash="solid")]


def _over_people(trial: Trial, at: np.ndarray, layers: list[Layer], y: Axis, title: str) -> Panel:
    """With a histogram of the moderator in a strip added beneath."""
    moderator = trial.moderator
    assert moderator
    assert y.limits
    within = moderator.take(inside := (at[0] <= moderator.values) & (moderator.values <= at[-1]))
    edges, (low, high) = parts.equal_edges(within, BINS), y.limits
    counts = np.histogram(within.values, edges, weights=trial.sampling_weights[inside])[0]
    floor = low - STRIP * (high - low)
    tops = floor + (low - floor) * counts / counts.max()
    # A bar of one value among few would reach far beyond the curve.
    inset = max(edges[1] - edges[0] - np.ptp(at) / 6, 0) / 2
    left, right = edges[:-1] + inset, edges[1:] - inset
    people = Bars(left, right, np.full(len(tops), floor), tops, "muted", "People", pale=True, shade=0.35)
    x = Axis(moderator.title, parts.padded([*left, *right, *at], 0.01))
    return Panel((*layers, people), x, replace(y, limits=(floor, high)), title)


def _limits(table: pd.DataFrame, key: Any) -> np.ndarray:
    own = table.xs(key, level=tuple(table.index.names[1:]))
    return own[["estimate", "lower", "upper"]].to_numpy(float)


def moderation_figure(fit: Fit, **changes: Any) -> Figure:
    """The total, direct and indirect effects along the moderator."""
    fit = fit.summarised(**changes)
    trial, settings = fit.trial, fit.settings(**without_tilt(fit, changes))
    if not trial.moderator:
        return _without_moderator(fit, "moderation_figure")
    at, none = moderation.shown_values(fit), brief(no_effect(settings.scale))
    table = moderation.moderation(fit, at, diagnostics=False, **changes)
    effects = [effect for effect in USUAL_EFFECTS if effect not in fit.overlap.withheld]
    found = {effect: placed(trial, _limits(table, (effect,)), settings.scale) for effect in effects}
    y, panels = parts.effect_axis(trial, settings.scale, list(found.values())), []
    regions = moderation.moderation_regions(fit, **changes)
    for effect in effects:
        layers = _curve(at, found[effect], EFFECT_ROLES[effect])
        if effect == "nie" and len(regions):
            low, high = np.outer(y.limits or (), np.ones(len(regions)))
            left, right = regions[["from", "to"]].to_numpy(float).T
            layers.insert(0, Bars(left, right, low, high, "extra", f"Indirect effect clear of {none}", True, 0.1))
        panels.append(_over_people(trial, at, layers, y, EFFECTS[effect]))
    nowhere = f"Nowhere here is the indirect effect's interval clear of {none}." * regions.empty
    said = [
        effects_note(fit, settings),
        "Each interval is for one value, and not for the whole curve.",
        SHOWN,
        "The indirect effect is the mediators' joint one." * trial.several,
        nowhere if "nie" in effects else "The other effects are withheld, since the arms overlap too little.",
    ]
    title, note = f"The effects along {trial.moderator.label}", " ".join(filter(None, said))
    return figure_of([fit], "moderation_figure", title, panels, columns=len(panels), note=note, height=2.7)


def _link_panels(trial: Trial, at: np.ndarray, table: pd.DataFrame, name: str, own: Component) -> list[Panel]:
    panels = []
    for link, title in {TO_MEDIATOR: f"Treatment → {own.label}", TO_OUTCOME: f"{own.label} → outcome"}.items():
        if (at[0], *(key := (link,) if trial.has_one_scale else (name, link))) in table.index:
            shown = link_display(trial, own, link, table.loc[at[0], *key])
            found = shown.factor * _limits(table, key)
            y = Axis(shown.title, parts.padded(np.append(found, 0)))
            panels.append(_over_people(trial, at, _curve(at, found, "indirect"), y, title))
        else:
            panels.append(parts.BLANK)
    return panels


def moderated_links_figure(fit: Fit, **changes: Any) -> Figure:
    """Each link along the moderator, to show which of them carries a change in the indirect effect."""
    fit = fit.summarised(**changes)
    if not (moderator := (trial := fit.trial).moderator):
        return _without_moderator(fit, "moderated_links_figure")
    at, named = moderation.shown_values(fit), components(trial)
    table = moderation.moderated_links(fit, at, diagnostics=False, **changes)
    columns = 2 if len(named) <= MOST_IN_TWO_COLUMNS else 4
    panels = [panel for name, own in named.items() for panel in _link_panels(trial, at, table, name, own)]
    said = [
        f"Posterior means with {level_text(fit.settings(**changes).level)} credible bands.",
        "The treatment's effect on a mediator includes what passes through earlier ones."
        * (trial.several and trial.ordered),
        f"A link to the outcome is in the active arm{', with the other mediators held' * trial.several}, and is "
        "causal only if there is no hidden confounding.",
        SHOWN,
    ]
    title, note = f"The links along {moderator.label}", " ".join(filter(None, said))
    height = parts.rows_height(ceil(len(panels) / columns), 2.4)
    return figure_of([fit], "moderated_links_figure", title, panels, columns=columns, note=note, height=height)

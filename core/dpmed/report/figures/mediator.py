"""Figures of the data along the mediator. They show groups of people, never a participant."""

from dataclasses import replace
from typing import Any

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name, outcome_name
from dpmed.analysis.summary import interval
from dpmed.checks.predictive import fitted_outcomes
from dpmed.data.lattice import observed_lattice
from dpmed.data.trial import Trial
from dpmed.numbers import brief, level_text, percent
from dpmed.report.accounts import account_of
from dpmed.report.figures import parts
from dpmed.report.figures.model import ARM_ROLES, Axis, Band, Bars, Figure, Layer, Line, Panel, Points, Reference
from dpmed.report.figures.parts import figure_of, mediator_axis, wrapped
from dpmed.report.names import outcome_measure

HISTOGRAM_BINS = 30
MOST_GROUPS = 12
USUAL_GROUP = 20
SMALLEST_GROUP = 3
LEVEL_OFFSET = 0.14  # of each arm from its level's tick


def _groups(trial: Trial) -> np.ndarray:
    """Each cell's group: the cell itself if there are few, and otherwise cut at quantiles."""
    if trial.mediator.unordered or (trial.lattice.counts > 0).sum() <= MOST_GROUPS:
        return np.cumsum(trial.lattice.counts > 0).clip(1) - 1
    edges, groups = trial.lattice.percentile_edges, np.clip(len(trial) // USUAL_GROUP, 3, MOST_GROUPS)
    return np.unique(np.minimum((edges[:-1] + edges[1:]) / 2 * groups // 1, groups - 1), return_inverse=True)[1]


def _fitted(fit: Fit, arm: int, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mediator values, and the mean outcome there as [value, draw]."""
    posterior, lattice = fit.preview.posterior, fit.trial.lattice
    curve = fitted_outcomes(fit.trial, posterior, arm)
    if posterior.lattice_is_whole:
        return lattice.values, curve.T
    # Here a cell's mean carries the covariates of the few people in it, so cells are pooled.
    shares, member = posterior.shares[:, arm], parts.membership(groups, groups.max() + 1)
    member = member[:, ((shares @ member) > 0).all(axis=0)]
    weights = shares.mean(axis=0)
    return (weights * lattice.values) @ member / (weights @ member), ((shares * curve) @ member / (shares @ member)).T


def observed_means(trial: Trial, among: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weighted mean mediator and outcome of each group that is large enough to show, and its people."""
    group, weights = groups[among], trial.sampling_weights[among]
    people = np.bincount(group)
    shown = people >= SMALLEST_GROUP
    mediator, outcome = (
        np.bincount(group, weights * each)[shown] / np.bincount(group, weights)[shown]
        for each in (trial.mediator.values[among], trial.family.values(trial.take(among), group))
    )
    return mediator, outcome, people[shown]


def outcome_curve(fit: Fit, **changes: Any) -> Figure:
    """The fitted outcome along the mediator in each arm, over the data."""
    fit = fit.summarised(**changes)
    title, level = f"{outcome_measure(fit.trial)} along each mediator in each arm", fit.settings(**changes).level
    return parts.of_each_mediator(fit, lambda each: _outcome_curve(each, level), title)


def _outcome_curve(fit: Fit, level: float) -> Figure:
    trial, unordered = fit.trial, fit.trial.mediator.unordered
    groups, layers = _groups(trial), list[Layer]()
    for arm, role in enumerate(ARM_ROLES):
        x, curve = _fitted(fit, arm, groups)
        curve = parts.outcome_values(trial, curve)
        lower, upper = interval(curve, level)
        seen = (trial.arm == arm) & trial.mediator.seen & trial.outcome.seen
        at, mean, people = observed_means(trial, seen, groups[trial.cell])
        sizes = 0.7 + 0.9 * np.sqrt(people / max(trial.arm_sizes))
        name, centre = wrapped(arm_name(trial, arm), 40, 1), curve.mean(axis=1)
        if unordered:
            x, at = (each + LEVEL_OFFSET * (2 * arm - 1) for each in (x, at))
            across = np.add.outer(x, [-0.1, 0.1, np.nan]).ravel()
            layers += [parts.whiskers(x, lower, upper, role), Line(across, np.repeat(centre, 3), role, dash="solid")]
        else:
            layers += [Band(x, lower, upper, role), Line(x, centre, role, name)]
        layers.append(Points(at, parts.outcome_values(trial, mean), role, name * unordered, sizes, hollow=not arm))
    limits = parts.outcome_values(trial, trial.family.limits)
    y = Axis(parts.outcome_label(trial), parts.padded(limits, 0.03) if np.isfinite(limits).all() else None)
    said = [
        f"Lines are posterior means, with {level_text(level)} credible intervals. Points are the "
        f"{'weighted' if trial.weights else 'observed'} means of groups of {SMALLEST_GROUP} or more people with "
        "similar mediator values, and are larger for larger groups.",
        "The other mediators are not held, so a slope here is not this one's effect." * parts.among_several(fit),
        account_of(trial).among,
    ]
    title, note = f"{outcome_measure(trial)} along {trial.mediator.label} in each arm", " ".join(filter(None, said))
    x_axis = mediator_axis(trial, parts.padded(_edges(trial), 0) if unordered else None)
    return figure_of([fit], "outcome_curve", title, [Panel(tuple(layers), x_axis, y)], note=note)


def _edges(*trials: Trial) -> np.ndarray:
    mediator = replace(trials[0].mediator, values=np.concatenate([trial.mediator.values for trial in trials]))
    return (
        np.arange(len(mediator.levels or ()) + 1) - 0.5
        if mediator.unordered
        else parts.equal_edges(mediator, HISTOGRAM_BINS)
    )


def _sides(trial: Trial, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the bars, which stand apart if their levels have no order."""
    gap = 0.12 * trial.mediator.unordered
    return edges[:-1] + gap, edges[1:] - gap


def _shares(trial: Trial, people: np.ndarray, arm: int, edges: np.ndarray) -> np.ndarray:
    """Per cent of the arm's seen values, by bin, under any sampling weights."""
    own, weights = (trial.arm == arm) & trial.mediator.seen, trial.sampling_weights
    counts = np.histogram(trial.mediator.values[own & people], edges, weights=weights[own & people])[0]
    return 100 * counts / weights[own].sum()


def histogram_panels(*trials: Trial) -> list[Panel]:
    """One mediator by arm and outcome, on common bins, for comparisons with one control. It needs no fit."""
    edges, arms = _edges(*trials), [(trials[0], 0), *((trial, 1) for trial in trials)]
    groups = [trial.family.groups(trial.outcome) for trial, _ in arms]
    stacks = [
        np.cumsum([0 * edges[1:], *(_shares(trial, each, arm, edges) for each in kinds.values())], axis=0)
        for (trial, arm), kinds in zip(arms, groups, strict=True)
    ]
    y, panels = Axis("People in the arm (%)", (0, 1.05 * max(map(np.max, stacks)))), []
    for (trial, arm), kinds, stack in zip(arms, groups, stacks, strict=True):
        bars = tuple(
            Bars(*_sides(trial, edges), stack[at], stack[at + 1], "muted" if at == 2 else "active", label, pale=at == 1)
            for at, (label, people) in enumerate(kinds.items())
            if people.any()
        )
        panels.append(Panel(bars, mediator_axis(trial, parts.padded(edges, 0.02)), y, arm_name(trial, arm)))
    return panels


def histogram(fit: Fit) -> Figure:
    return parts.of_each_mediator(fit, _histogram, "Each mediator by arm")


def _histogram(fit: Fit) -> Figure:
    trial, event = fit.trial, fit.trial.family.event(fit.trial.outcome)
    title = f"{trial.mediator.label} by arm{' and outcome' if event else ''}"
    note = f"People whose mediator was seen{', under their sampling weights' * bool(trial.weights)}."
    note += f" The event is “{outcome_name(trial)}”." if event else ""
    return figure_of([fit], "histogram", title, histogram_panels(trial), columns=2, note=note, height=2.3)


def overlap(fit: Fit) -> Figure:
    return parts.of_each_mediator(fit, _overlap, "Overlap of the arms in each mediator")


def _overlap(fit: Fit) -> Figure:
    trial, title = fit.trial, f"Overlap of the arms in {fit.trial.mediator.label}"
    if fit.overlap.given_covariates:
        label, values = f"{trial.mediator.title}, less what the covariates predict", fit.overlap.values
        residuals = replace(trial.mediator, label=label, values=values, levels=None, unit="")
        trial = trial.along(replace(residuals, lattice=observed_lattice(values[residuals.seen])))
    edges = _edges(trial)
    control, active = (_shares(trial, trial.mediator.seen, arm, edges) for arm in (0, 1))
    names = [wrapped(arm_name(trial, arm), 40, 1) for arm in (0, 1)]
    layers = (
        Bars(*_sides(trial, edges), 0 * active, active, "active", names[1]),
        Bars(*_sides(trial, edges), -control, 0 * control, "control", names[0], pale=True),
        Reference("y", 0.0, "ink"),
    )
    reach = max(control.max(), active.max())
    step = next(step for step in (1, 2, 5, 10, 20, 50) if reach / step <= 3)
    ticks = tuple((float(at * step), str(abs(at * step))) for at in range(-2, 3))
    panel = Panel(
        layers, mediator_axis(trial), Axis("People in the arm (%)", (-1.08 * reach, 1.08 * reach), ticks, named=True)
    )
    unmatched = " and ".join(f"{percent(fit.overlap.unmatched[arm], 1)} of {arm_name(trial, arm)}" for arm in (0, 1))
    near = f"near in rank and within {brief(fit.overlap.reach)} of their value"
    note = f"In {fit.trial.mediator.label}, " * parts.among_several(fit)
    note += f"{unmatched} have no one in the other arm {'at their level' if trial.mediator.unordered else near}."
    return figure_of([fit], "overlap", title, [panel], note=note, height=2.3)

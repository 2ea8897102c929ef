"""The means of the clusters. It shows groups of people, never a participant, and names no cluster."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.data.trial import Trial
from dpmed.report.accounts import account_of
from dpmed.report.figures import parts
from dpmed.report.figures.mediator import SMALLEST_GROUP, observed_means
from dpmed.report.figures.model import ARM_ROLES, Axis, Figure, Layer, Panel, Points
from dpmed.report.figures.parts import figure_of, side_by_side, wrapped
from dpmed.report.mediator_names import Component, components

MOST_POINTS = 500  # in each arm
CROWDED = 60  # the points in an arm beyond which they are drawn smaller
TITLE = "Mean outcome against mean mediator in each cluster"


def cluster_means(fit: Fit, **changes: Any) -> Figure:
    """A cluster that holds both arms has a point for each."""
    fit = fit.summarised(**changes)
    if not fit.trial.clusters:
        return figure_of([fit], "cluster_means", TITLE, message="This analysis has no clusters.")
    values = (row for each in fit.trial.listed_mediators for row in each.components)
    figures = [
        _along(fit, fit.trial.along(replace(own.mediator, values=row)), _label(own))
        for own, row in zip(components(fit.trial).values(), values, strict=True)
    ]
    return side_by_side(figures, fit, TITLE)


def _label(own: Component) -> str:
    """Unordered levels have shares, and no mean."""
    return f"Share with {own.label}" if own.mediator.unordered else f"Mean {own.mediator.title}"


def _along(fit: Fit, trial: Trial, label: str) -> Figure:
    assert trial.clusters
    seen, codes = trial.mediator.seen & trial.outcome.seen, trial.clusters.codes
    sizes = np.bincount(2 * codes + trial.arm, seen)[2 * codes + trial.arm]
    large = seen & (sizes >= SMALLEST_GROUP)
    if not large.any():
        message = f"No cluster has {SMALLEST_GROUP} people in one arm with both values, and no one is shown alone."
        return figure_of([fit], "cluster_means", TITLE, message=message)
    by_arm = [np.unique(codes[large & (trial.arm == arm)]) for arm in (0, 1)]
    most = max(map(len, by_arm))
    every, scale = ceil(most / MOST_POINTS), 1.0 if most <= CROWDED else 0.65
    layers = list[Layer]()
    for arm, role in enumerate(ARM_ROLES):
        own, name = seen & (trial.arm == arm), wrapped(arm_name(trial, arm), 40, 1)
        if (shown := own & np.isin(codes, by_arm[arm][::every])).any():
            x, y, people = observed_means(trial, shown, codes)
            diameters = scale * np.maximum(1.9 * np.sqrt(people / sizes.max()), 0.5)
            layers.append(Points(x, parts.outcome_values(trial, y), role, name, diameters, hollow=not arm))
        if (small := own & ~large).sum() >= SMALLEST_GROUP:
            x, y, _ = observed_means(trial, small, trial.arm)
            layers.append(
                Points(x, parts.outcome_values(trial, y), "extra", f"{name}: smaller clusters, pooled", hollow=not arm)
            )
    said = [
        f"Each point is a cluster of “{trial.clusters.label}”{' in one arm' * (not trial.clusters.nested)}, with an "
        "area that follows its number of people with both values.",
        f"Clusters with under {SMALLEST_GROUP} such people are pooled by arm, or left out if they are still too few."
        * bool((seen & ~large).any()),
        f"One cluster in {every} is drawn." * (every > 1),
        "Means are weighted." * bool(trial.weights),
        account_of(trial).among,
    ]
    x_axis, y_axis = Axis(label), Axis(parts.outcome_label(trial))
    panel = Panel(tuple(layers), x_axis, y_axis)
    return figure_of([fit], "cluster_means", TITLE, [panel], note=" ".join(filter(None, said)))

"""The shares of ordered grades in each world."""

from typing import Any

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.models.curves import summed
from dpmed.numbers import percent
from dpmed.outcomes.ordinal import AtOrAbove, Ordinal
from dpmed.report.display import mean_display
from dpmed.report.figures.model import Axis, Bars, Figure, Layer, Line, Panel, Text
from dpmed.report.figures.parts import figure_of, wrapped
from dpmed.report.figures.worlds import mean_curves, worlds_note, worlds_of
from dpmed.report.names import outcome_measure

ROW, HALF_HEIGHT = 1.5, 0.52
NARROWEST_LABELLED = 7  # per cent
SHADES = 0.05, 0.65  # light enough to be written on


def grade_bars(fit: Fit, **changes: Any) -> Figure:
    if not isinstance(fit.trial.family, Ordinal):
        return figure_of([fit], "grade_bars", "Grades under each arm", message="This figure needs ordered grades.")
    fit = fit.summarised(**changes)
    trial, settings, knots = fit.trial, fit.settings(**changes), fit.sampled.knots
    assert knots is not None
    family, worlds, curves = trial.family, worlds_of(fit, settings), mean_curves(fit, settings)
    grades = [int(np.nanmin(trial.outcome.values)), *knots.astype(int)]
    reached = np.minimum.accumulate([curves[:, *world.regime] for world in worlds], axis=1)
    edges, y = (
        100 - 100 * np.pad(reached, ((0, 0), (1, 1)), constant_values=((0, 0), (1, 0))),
        -ROW * np.arange(len(worlds)),
    )
    layers: list[Layer] = []
    for at, (grade, shade) in enumerate(zip(grades, np.linspace(*SHADES, len(grades)), strict=True)):
        name, left, right = wrapped((trial.outcome.levels or ())[grade], 24, 1), edges[:, at], edges[:, at + 1]
        name = name if any(map(str.isalpha, name)) else f"Grade {name}"
        layers.append(Bars(left, right, y - HALF_HEIGHT, y + HALF_HEIGHT, "active", name, pale=True, shade=shade))
        layers += [
            Text((start + end) / 2, float(row), percent((end - start) / 100))
            for start, end, row in zip(left, right, y, strict=True)
            if end - start >= NARROWEST_LABELLED
        ]
    means = summed(family.summary(trial, knots), curves[np.newaxis])[0]
    if isinstance(family, AtOrAbove):
        across = np.repeat(edges[:, np.searchsorted(grades, family.grade)], 2)
        down = np.add.outer(y, [HALF_HEIGHT + 0.06, -HALF_HEIGHT - 0.06]).ravel()
        layers.append(
            Line(across, down, "direct", f"Threshold: {wrapped(family.event(trial.outcome) or '', 36, 1)}", "solid")
        )
    rows, shown = list(zip(map(float, y), worlds, strict=True)), mean_display(trial)
    panel = Panel(
        tuple(layers),
        Axis("People (%)", (0, 100)),
        Axis(limits=(y[-1] - ROW / 2, ROW / 2), ticks=tuple((row, world.label) for row, world in rows), named=True),
        right=tuple((row, shown.number(means[world.regime])) for row, world in rows),
        right_title=shown.title,
    )
    note = f"Posterior means, from the lowest grade to the highest. On the right: {outcome_measure(trial)}."
    title = f"Grades of {trial.outcome.label} under each arm"
    return figure_of([fit], "grade_bars", title, [panel], note=f"{note} {worlds_note(fit, settings)}")

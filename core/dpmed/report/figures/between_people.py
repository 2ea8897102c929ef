"""Figures of Assumption 5: how the indirect effect varies between people."""

from typing import Any

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.summary import interval
from dpmed.numbers import brief, level_text, percent
from dpmed.report.accounts import account_of
from dpmed.report.figures import parts
from dpmed.report.figures.model import Axis, Band, Bars, Figure, Layer, Line, Panel, Reference
from dpmed.report.figures.parts import figure_of
from dpmed.report.sensitivity_sentences import setting_values

THETAS = np.linspace(0, 1, 11)


def _obstacle(fit: Fit) -> str:
    return (
        parts.without_one_scale(fit.trial, "The Assumption 5 comparison")
        or fit.trial.family.assumption5_obstacle
        or parts.WITHHELD_MESSAGE * ("nie" in fit.overlap.withheld)
    )


def assumption5(fit: Fit, **changes: Any) -> Figure:
    fit = fit.summarised(**changes)
    title = "Variance between people of the indirect effect, with and without Assumption 5"
    if message := _obstacle(fit):
        return figure_of([fit], "assumption5", title, message=message)
    settings, people = fit.settings(**changes), fit.between_people(THETAS, **changes)
    independent, difference = people.variances()["variance_independent"], people.difference.T
    in_use = Reference("x", settings.theta, "ink", "Value in use", "dotted")

    def curve(draws: np.ndarray, label: str) -> list[Layer]:
        lower, upper = interval(draws, settings.level)
        return [Band(THETAS, lower, upper, "indirect"), Line(THETAS, draws.mean(axis=1), "indirect", label)]

    variances = [
        *curve(independent - difference, ""),
        Reference("y", independent.mean(), "ink", "With Assumption 5", "solid"),
    ]
    differences = [
        *curve(difference, "Without it"),
        Reference("y", people.sharp_bound.mean(), "direct", "Sharp bound"),
        Reference("y", people.cauchy_schwarz_bound.mean(), "extra", "Cauchy–Schwarz bound"),
    ]
    x = Axis("Correlation of a person's two outcomes (θ)", (0, 1))
    limits = (0.0, 1.08 * max(interval(independent, settings.level)[1], people.cauchy_schwarz_bound.mean()))
    panels = [
        Panel((*variances, in_use), x, Axis("Variance", limits), "Variance between people"),
        Panel((*differences, in_use), x, Axis("Difference in variance", limits), "Difference that Assumption 5 makes"),
    ]
    note = (
        f"Posterior means with {level_text(settings.level)} credible bands, at {setting_values(fit, settings)}. "
        f"{percent(people.tied_share.mean())} of people have the same mediator under both arms."
    )
    return figure_of([fit], "assumption5", title, panels, columns=2, note=note, height=2.6)


def gains_and_losses(fit: Fit, **changes: Any) -> Figure:
    fit = fit.summarised(**changes)
    through = "the mediators" if fit.trial.several else fit.trial.mediator.label
    title = f"Who gains and who loses “{account_of(fit.trial).quantity}” through {through}"
    if message := _obstacle(fit):
        return figure_of([fit], "gains_and_losses", title, message=message)
    settings, shares = fit.settings(**changes), fit.assumption5_in_practice(**changes)["estimate"]
    gain, loss = (100 * shares[[f"{kind}_independent", f"{kind}_correlated"]].to_numpy() for kind in ("gain", "loss"))
    y, reach = np.array([1.5, 0.0]), 1.06 * max(*gain, *loss, 1)
    layers: tuple[Layer, ...] = (
        Bars(-loss, 0 * y, y - 0.5, y + 0.5, "direct", "Lose the event", pale=True),
        Bars(0 * y, gain, y - 0.5, y + 0.5, "indirect", "Gain the event"),
        Reference("x", 0.0, "ink"),
    )
    cases = (1.5, "With Assumption 5"), (0.0, f"Without it (correlation {brief(settings.theta)})")
    ticks = tuple(sorted({(side * at, text) for at, text in parts.round_ticks(reach, 3) for side in (-1, 1)}))
    sizes = (f"{percent(lost / 100, 1)} / {percent(gained / 100, 1)}" for lost, gained in zip(loss, gain, strict=True))
    panel = Panel(
        layers,
        Axis("People (%)", (-reach, reach), ticks, named=True),
        Axis(limits=(-0.75, 2.25), ticks=cases, named=True),
        right=tuple(zip(y.tolist(), sizes, strict=True)),
        right_title="Lose / gain",
    )
    note = f"Posterior means, at {setting_values(fit, settings)}. Gain less loss is the indirect effect."
    return figure_of([fit], "gains_and_losses", title, [panel], note=note)

"""Each mediator's own indirect effect, beside their joint one."""

from typing import Any

from dpmed.analysis.fit import Fit
from dpmed.estimands.paths import DEPENDENCE, PATHS
from dpmed.report.accounts import account_of
from dpmed.report.figures.estimates import ForestLine, effects_note, forest_panel
from dpmed.report.figures.model import Figure
from dpmed.report.figures.parts import figure_of
from dpmed.spec.sensitivity import is_additive


def paths_figure(fit: Fit, **changes: Any) -> Figure:
    fit = fit.summarised(**changes)
    trial, settings = fit.trial, fit.settings(**changes)
    title = f"Each mediator's indirect effect on {account_of(trial).subject}"
    if not trial.several:
        return figure_of([fit], "paths_figure", title, message="No mediators are analysed together here.")
    # By position, since a row is renamed if its column is called "dependence".
    rows = [row for _, row in fit.paths(diagnostics=False, **changes).iterrows()]
    lines: list[ForestLine] = [
        (f"{number}. " * trial.ordered + each.label, "nie", row)
        for number, (each, row) in enumerate(zip(trial.listed_mediators, rows, strict=False), 1)
    ]
    lines += [(PATHS.labels[DEPENDENCE], DEPENDENCE, row) for row in rows[len(lines) :]]
    lines.append(("Joint indirect effect", "joint", fit.effects(diagnostics=False, **changes).loc["nie"]))
    meaning = (
        "A mediator's effect includes what it passes on through later ones."
        if trial.ordered
        else "A mediator's effect is that of moving it alone from its control to its active distribution."
    )
    whole = f"In each draw, the parts {'add up to' if is_additive(settings.scale) else 'multiply to'} the joint effect."
    note, panel = f"{meaning} {whole} {effects_note(fit, settings)}", forest_panel([trial], lines, settings)
    return figure_of([fit], "paths_figure", title, [panel], note=note)

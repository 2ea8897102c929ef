"""The table of the two links."""

from collections.abc import Iterator
from typing import Any

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.data.trial import Trial
from dpmed.estimands.links import TO_MEDIATOR
from dpmed.report.accounts import account_of
from dpmed.report.design_sentences import allowed_for, is_split
from dpmed.report.display import link_display
from dpmed.report.document import Row, Table
from dpmed.report.mediator_names import Component, components
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words


def _meaning(trial: Trial) -> str:
    if trial.has_one_scale:
        return (
            "The second is the average slope of the outcome along the mediator in the active arm, and is causal only "
            "if there is no hidden confounding. Where both links are straight lines, their product is the indirect "
            "effect."
        )
    said = (
        "The first link is the treatment's whole effect on a mediator. The second is the average change in the outcome "
        f"along that mediator in the active arm{', with the others held' * trial.several}, and is causal only if there "
        "is no hidden confounding."
    )
    if trial.several and trial.ordered:
        return f"{said} Their product is not a mediator's own effect, which counts what passes through later ones."
    return said + " Where both are straight lines, their product is that mediator's own effect." * trial.several


def links(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    fits = chosen(result, fit, **changes)

    def rows_of(fit: Fit) -> Iterator[Row]:
        known = components(fit.trial)
        for name, row in fit.links(diagnostics=False, **changes).iterrows():
            own, link = (Component(fit.trial.mediator), name) if fit.trial.has_one_scale else (known[name[0]], name[1])
            shown = link_display(fit.trial, own, link, row)
            label = f"Treatment → {own.label}" if link == TO_MEDIATOR else f"{own.label} → outcome"
            yield row_of(label, shown.title, *cells.estimate_cells(row, shown), cells.probability_of(row))

    columns = [
        words("Link"),
        words("Measured as"),
        *cells.estimate_columns("Estimate", fits[0].settings(**changes).level),
    ]
    notes = [
        _meaning(fits[0].trial),
        *("In the second, the cluster's mean mediator moves with each person's own." * is_split(f.trial) for f in fits),
        account_of(fits[0].trial).compared,
        allowed_for(fits[0].trial),
    ]
    title = f"The two links{' of each mediator' * fits[0].trial.several}"
    return table_of(result, fits, "links", title, [*columns, cells.ABOVE_ZERO], by_fit(result, fits, rows_of), notes)

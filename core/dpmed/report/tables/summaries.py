"""The table of each mean that a curve gives: the risk and the restricted mean, or the mean score and each threshold."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.errors import InputError
from dpmed.estimands.natural import USUAL_EFFECTS
from dpmed.report.accounts import account_of
from dpmed.report.display import mean_display
from dpmed.report.document import Cell, Column, Row, Table
from dpmed.report.names import EFFECTS
from dpmed.report.sensitivity_sentences import of_whole_curve, particular_settings
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words
from dpmed.report.tables.estimates import estimate_notes, usual_cells


def summarised_fits(fit: Fit) -> Iterator[tuple[str, Fit]]:
    """Each label, and the fit as it speaks of that mean, as a difference under the settings that all means share."""
    if not fit.trial.family.has_curves:
        raise InputError(f"{fit.trial.family.noun.capitalize()} has only one mean to compare.", field="table")
    shared = of_whole_curve(fit.spec).model_copy(update={"scale": "difference", "threshold": None})
    for label, choice in account_of(fit.trial).summaries().items():
        yield label, fit.with_spec(shared.model_copy(update=choice))


def _described(fit: Fit) -> pd.DataFrame:
    return fit.effects().assign(**account_of(fit.trial).choice, event=fit.trial.family.event(fit.trial.outcome))


def summary_effects(fit: Fit) -> pd.DataFrame:
    """The effects on each mean, unrounded, with what defines it."""
    return pd.concat(
        {label: _described(each) for label, each in summarised_fits(fit)},
        names=["measure"],
    )


def summaries(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    fits = [each.with_spec(each.spec.replace(**dict(each.settings(**changes)))) for each in chosen(result, fit)]
    trial, settings, account = fits[0].trial, fits[0].spec, account_of(fits[0].trial)
    shared = of_whole_curve(settings).model_copy(update={"scale": "difference"})

    def rows_of(whole: Fit) -> Iterator[Row]:
        for label, each in summarised_fits(whole):
            shown, means = mean_display(each.trial), each.means()["estimate"][["r11", "r00"]]
            arms = Cell(" / ".join(map(shown.number, means)), tuple(shown.factor * means), shown.decimals)
            label += f" ({shown.unit})" * bool(shown.unit)
            found = usual_cells(each, each.effects(diagnostics=False), shared)
            yield row_of(label, arms, *found, strong=each.trial.family == whole.trial.family)

    columns = [words("Measure"), Column("Active / control", parts=("Active", "Control"))]
    columns += [cells.joint_column(EFFECTS[name]) for name in USUAL_EFFECTS]
    left_out = particular_settings(trial, settings)
    notes = [
        *estimate_notes(result, fits, shared),
        "Effects are differences, in the unit of their measure. Bold marks the measure that the other tables compare.",
        f"Unlike them, this table is made without {left_out}." * bool(left_out),
    ]
    title = account.summaries_title
    return table_of(result, fits, "summaries", title, columns, by_fit(result, fits, rows_of), notes)

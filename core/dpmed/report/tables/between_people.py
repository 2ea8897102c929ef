"""Tables of Assumption 5: how the indirect effect varies between people."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.numbers import brief, level_text
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.accounts import account_of
from dpmed.report.display import Display, effect_display
from dpmed.report.document import Row, Table
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words

COMPARISON = "The Assumption 5 comparison"
VARIANCES = {
    "variance_independent": "Variance between people, with Assumption 5",
    "variance_correlated": "Variance between people, without it",
    "difference": "Difference",
    "sharp_bound": "Sharp bound on the difference",
    "cauchy_schwarz_bound": "Cauchy–Schwarz bound on the difference",
}


def _assumption5_note(fits: Sequence[Fit], changes: dict[str, Any]) -> str:
    settings, trial = fits[0].settings(**changes), fits[0].trial
    values = sentences.setting_values(fits[0], settings, len(fits) > 1)
    return (
        f"Posterior means, with {values}. Without Assumption 5, a person's two outcomes have a correlation of "
        f"θ = {brief(settings.theta)}, or the most that their risks allow. {sentences.shift_claim(trial, settings)}"
    ).strip()


def assumption5(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    fits = cells.with_one_scale(chosen(result, fit, **changes), COMPARISON)

    def rows_of(fit: Fit) -> Iterator[Row]:
        found = fit.assumption5(diagnostics=False, **changes)
        for name, label in VARIANCES.items():
            yield row_of(
                label,
                *cells.estimate_cells(found.loc[name], Display("Variance", plain_decimals=3)),
                strong=name == "difference",
            )
        yield row_of("Tied share (same mediator under both arms)", cells.number(found["tied_share"].iloc[0], 3))

    columns = [words("Quantity"), *cells.estimate_columns("Estimate", fits[0].settings(**changes).level)]
    notes = [
        "These are variances between people of Y(1,M1) − Y(1,M0), and not the uncertainty of the average indirect "
        "effect, which Assumption 5 does not change.",
        _assumption5_note(fits, changes),
        "As in the 2012 supplement, the variances treat tied people as having two outcomes, although they have one.",
    ]
    title = "Variance between people of the indirect effect, with and without Assumption 5"
    return table_of(result, fits, "assumption5", title, columns, by_fit(result, fits, rows_of), notes)


def assumption5_in_practice(
    result: Fitted, fit: Fit | None = None, known: Mapping[Fit, pd.DataFrame] | None = None, **changes: Any
) -> Table:
    """`known` saves finding the rows again."""
    fits = cells.with_one_scale(chosen(result, fit, **changes), COMPARISON)
    cases, level = ("independent", "correlated"), level_text(fits[0].settings(**changes).level)

    def rows_of(fit: Fit) -> Iterator[Row]:
        found = known[fit] if known else fit.assumption5_in_practice(**changes)
        for kind, verb in (("gain", "Gain"), ("loss", "Lose")):
            shares = (cells.joint_cell(found.loc[f"{kind}_{case}"], cells.PER_CENT) for case in cases)
            yield row_of(f"{verb} the event through the mediator, %", *shares)
        label = f"Average indirect effect in a new group of {found['group_size'].iloc[0]:,}, percentage points"
        yield row_of(
            label, *(cells.joint_cell(found.loc[f"new_group_{case}"], effect_display(fit.trial)) for case in cases)
        )

    columns = [words("Quantity"), cells.joint_column("With Assumption 5"), cells.joint_column("Without it")]
    notes = [
        f"The event is “{account_of(fits[0].trial).quantity}”. Intervals are at {level}; "
        "that for a new group adds the variation between its people to the uncertainty of the average. People with "
        "the same mediator under both arms neither gain nor lose.",
        _assumption5_note(fits, changes),
    ]
    title = "Who gains and who loses through the mediator"
    return table_of(result, fits, "assumption5_in_practice", title, columns, by_fit(result, fits, rows_of), notes)

"""The table of the two links."""

from collections.abc import Iterator
from typing import Any

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.estimands.links import LINKS
from dpmed.report.accounts import account_of
from dpmed.report.design_sentences import allowed_for, is_split
from dpmed.report.document import Column, Row, Table
from dpmed.report.names import link_decimals, link_units
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words


def links(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    fits = chosen(result, fit, **changes)

    def rows_of(fit: Fit) -> Iterator[Row]:
        units = link_units(fit.trial)
        for name, row in fit.links(diagnostics=False, **changes).iterrows():
            shown = [*cells.estimate_cells(row, link_decimals(row)), cells.probability(row["probability_above"])]
            yield row_of(LINKS.labels[name], units[name], *shown)

    columns = [
        words("Link"),
        words("Measured as"),
        *cells.estimate_columns("Estimate", fits[0].settings(**changes).level),
    ]
    notes = [
        "The second is the average slope of the outcome along the mediator in the active arm, and is causal only if "
        "there is no hidden confounding. Where both links are straight lines, their product is the indirect effect.",
        *("In the second, the cluster's mean mediator moves with each person's own." * is_split(f.trial) for f in fits),
        account_of(fits[0].trial).compared,
        allowed_for(fits[0].trial),
    ]
    return table_of(
        result, fits, "links", "The two links", [*columns, Column("Pr(> 0)")], by_fit(result, fits, rows_of), notes
    )

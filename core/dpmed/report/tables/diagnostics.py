"""Tables of whether the fit can be trusted."""

from collections.abc import Iterator

from dpmed.analysis.fit import Fit
from dpmed.analysis.result import Result
from dpmed.checks.convergence import HIGHEST_RHAT, LOWEST_ESS
from dpmed.checks.overlap import FLAG_ABOVE, REACH_IN_SDS, WITHHOLD_ABOVE
from dpmed.report.document import Column, Row, Table
from dpmed.report.names import EFFECTS, MEANS, arm_name, effect_decimals
from dpmed.report.numbers import percent, telling_decimals
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words


def convergence(result: Result, fit: Fit | None = None) -> Table:
    fits = chosen(result, fit)

    def rows_of(fit: Fit) -> Iterator[Row]:
        for name, row in fit.convergence.table.iterrows():
            rhat = cells.number(row["rhat"], telling_decimals([row["rhat"]], 3, HIGHEST_RHAT))
            sizes = (cells.number(row[kind] // 1) for kind in ("ess", "ess_tail"))
            yield row_of(
                (EFFECTS | MEANS)[name], rhat, *sizes, cells.number(row["mcse"], effect_decimals(fit.trial) + 1)
            )

    columns = [words("Quantity"), *map(Column, ("R-hat", "Bulk ESS", "Tail ESS", "MCSE"))]
    notes = [
        f"A result is fit to report when every rank-normalised R-hat is {HIGHEST_RHAT} or less and every effective "
        f"sample size (ESS) is {LOWEST_ESS:,} or more. MCSE is the Monte Carlo standard error of the posterior mean. "
        "Effects are differences, with no hidden confounding."
    ]
    return table_of(result, fits, "convergence", "Convergence", columns, by_fit(result, fits, rows_of), notes)


def overlap(result: Result, fit: Fit | None = None) -> Table:
    fits = chosen(result, fit)

    def rows_of(fit: Fit) -> Iterator[Row]:
        for arm, unmatched in enumerate(fit.overlap.unmatched):
            verdict = "withheld" if unmatched > WITHHOLD_ABOVE else "flagged" if unmatched > FLAG_ABOVE else "supported"
            needs = ("NDE and NIE", "Other decomposition")[arm]
            found = [cells.setting(fit.overlap.reach), cells.share(unmatched)]
            yield row_of(arm_name(fit.trial, arm), *found, f"{needs} {verdict}")

    columns = [words("Arm"), Column("Reach"), Column("Unmatched, %"), words("Consequence")]
    notes = [
        f"A person is unmatched when no one in the other arm has a mediator value within reach ({REACH_IN_SDS} SD) and "
        f"an outcome. Above {percent(FLAG_ABOVE)} the effects are flagged, and above {percent(WITHHOLD_ABOVE)} withheld."
    ]
    title = "Overlap of the arms in the mediator"
    return table_of(result, fits, "overlap", title, columns, by_fit(result, fits, rows_of), notes)

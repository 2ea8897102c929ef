"""The table of how strong a hidden cause would have to be."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from dpmed.analysis import robustness as analysis
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.sensitivity import OWN_PATH
from dpmed.analysis.summary import WITHHELD
from dpmed.data.trial import Trial
from dpmed.estimands.natural import SENSITIVE_EFFECTS
from dpmed.numbers import MISSING, level_text, telling_decimals
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.accounts import account_of
from dpmed.report.document import Cell, Column, Row, Table
from dpmed.report.names import EFFECTS, covariate_strengths
from dpmed.report.tables import cells
from dpmed.report.tables.cells import NEVER, by_fit, chosen, row_of, table_of, words
from dpmed.sensitivity.departures import CONFOUNDING
from dpmed.spec.sensitivity import STRONGEST_CONFOUNDING

MOST_COVARIATES_LISTED = 10
MOST_TIMES = 100
UNCLEAR = "unclear"


def _strength(value: float) -> Cell:
    return Cell(NEVER) if pd.isna(value) else cells.number(value, telling_decimals([value], 2))


def _times(row: pd.Series) -> Cell:
    return Cell(f"> {MOST_TIMES}") if row["times"] > MOST_TIMES else cells.number(row["times"], 1)


def _rows_of_one(trial: Trial, table: pd.DataFrame, benchmarks: bool, ratios: bool) -> Iterator[Row]:
    for name in SENSITIVE_EFFECTS:
        row = table.loc[name]
        if row["flag"] == WITHHELD:
            yield row_of(EFFECTS[name], cells.WITHHELD_CELL)
            continue
        change = "reaches" if row["excludes_zero"] else "leaves"
        for label, strength, e_value in (
            (f"{EFFECTS[name]} is zero", "estimate", "e_value"),
            (f"Its interval {change} zero", "tipping", "e_value_of_limit"),
        ):
            rest = [Cell()] * benchmarks + ([cells.number(row[e_value], 2)] if ratios else [])
            yield row_of(label, _strength(row[strength]), *rest, strong=(name, strength) == ("nie", "estimate"))
    for label, row in covariate_strengths(trial, table)[:MOST_COVARIATES_LISTED]:
        times = _times(row) if table.at["nie", "excludes_zero"] else MISSING
        yield row_of(f"Covariate: {label}", cells.number(row["estimate"], 2), times)


def _rows_of_each(trial: Trial, table: pd.DataFrame, benchmarks: bool, ratios: bool) -> Iterator[Row]:
    for each in trial.listed_mediators:
        own = table.loc[each.name]
        if (row := own.loc[OWN_PATH])["flag"] == WITHHELD:
            yield row_of(each.label, cells.WITHHELD_CELL)
            continue
        is_clear = bool(row["excludes_zero"])
        shown: list[Cell | str] = [
            _strength(row["estimate"]) if is_clear else UNCLEAR,
            _strength(row["tipping"]) if is_clear else MISSING,
            *(
                _strength(own.at[name, "estimate"]) if own.at[name, "excludes_zero"] else UNCLEAR
                for name in SENSITIVE_EFFECTS
            ),
        ]
        if benchmarks:
            strongest = covariate_strengths(trial, own)[:1] * is_clear
            shown += [cell for label, its in strongest for cell in (label, _times(its))] or [MISSING] * 2
        yield row_of(each.label, *shown, *([cells.number(row["e_value"], 2)] if ratios else []))


def robustness(
    result: Fitted, fit: Fit | None = None, found: Mapping[Fit, pd.DataFrame] | None = None, **changes: Any
) -> Table:
    """Several mediators have a row each. `found` saves searching again for what is already known."""
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    found = found or {each: analysis.robustness(each, diagnostics=False, **changes) for each in fits}
    ratios, ratio = "e_value" in found[fits[0]], "rate" if settings.scale == "rate_ratio" else "risk"
    benchmarks = bool(trial.covariates) and not all(each.unordered for f in fits for each in f.trial.mediators)

    def rows_of(fit: Fit) -> Iterator[Row]:
        return (_rows_of_each if trial.several else _rows_of_one)(fit.trial, found[fit], benchmarks, ratios)

    if trial.several:
        titles = "c: own effect is zero", "c: its interval reaches zero", "c: joint NIE is zero", "c: NDE is zero"
        columns = [words("Confounded mediator"), *map(Column, titles), *[Column("Strongest covariate")] * benchmarks]
        benchmark = (
            "The strongest covariate is the one that would have caused the largest c, had it not been measured. A "
            "hidden cause must be so many times as strong to take that mediator's own effect to zero."
        )
    else:
        columns = [words("Strength"), Column("c")]
        benchmark = (
            "A covariate's row gives the c that it would have caused, had it not been measured, and how many times as "
            "strong a hidden cause must be to take a clear indirect effect to zero."
        ) + f" The {MOST_COVARIATES_LISTED} strongest are listed." * (len(trial.covariates) > MOST_COVARIATES_LISTED)
    columns += [Column("Times as strong")] * benchmarks + [Column("E-value")] * ratios
    notes = [
        f"{CONFOUNDING.definition(settings)} The intervals are {level_text(settings.level)} credible intervals of the "
        f"difference. “Never” means at no c from −{STRONGEST_CONFOUNDING} to {STRONGEST_CONFOUNDING}.",
        "Each row confounds one mediator, and takes the others to be free of it. An effect is “unclear” if its "
        "interval holds zero with no hidden confounding." * trial.several,
        *(sentences.correlation_note(each.trial) for each in fits),
        benchmark * benchmarks,
        f"The E-value is that of the {ratio} ratio"
        f"{' through that mediator' if trial.several else ', and of its limit nearer 1'} "
        "(VanderWeele and Ding, 2017)." * ratios,
        account_of(trial).compared,
        sentences.shift_claim(trial, settings),
    ]
    title = "How strong a hidden cause would have to be"
    return table_of(result, fits, "robustness", title, columns, by_fit(result, fits, rows_of), notes)

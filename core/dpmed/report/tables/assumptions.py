"""Tables of the points at which a conclusion tips."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from dpmed.analysis import sensitivity as search
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.summary import WITHHELD
from dpmed.errors import InputError
from dpmed.numbers import brief, level_text
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.accounts import account_of
from dpmed.report.document import Cell, Column, Row, Table
from dpmed.report.names import EFFECTS
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words
from dpmed.sensitivity.censoring import censored_early
from dpmed.sensitivity.departures import tilt_of


def _tipping_cells(row: pd.Series) -> list[Cell]:
    if row["flag"] == WITHHELD:
        return [cells.WITHHELD_CELL]
    points = [cells.setting(row[side]) if pd.notna(row[side]) else Cell(cells.NEVER) for side in ("below", "above")]
    return [Cell("excludes zero" if row["excludes_zero"] else "holds zero"), *points]


def _searched(points: pd.DataFrame) -> str:
    searched = brief((points["searched_from"].max(), points["searched_to"].min()))
    return f"“Never” means that the conclusion does not change from {searched}."


def tipping_points(
    result: Fitted, fit: Fit | None = None, found: Mapping[Fit, pd.DataFrame] | None = None, **changes: Any
) -> Table:
    """`found` saves searching again for points that are already known."""
    fits = cells.with_tilt(result, fit, changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    found = found or {each: search.tipping_points(each, **changes) for each in fits}
    symbol, none = tilt_of(trial).symbol, f"{tilt_of(trial).none:g}"

    def rows_of(fit: Fit) -> Iterator[Row]:
        epsilon = cells.setting(fit.worlds.epsilon(settings))
        return (row_of(EFFECTS[name], epsilon, *_tipping_cells(row)) for name, row in found[fit].iterrows())

    columns = [words("Effect"), Column("ε"), Column(f"Interval at {symbol} = {none}")]
    columns += [Column(f"Tipping {symbol} {side} {none}") for side in ("below", "above")]
    notes = [
        tilt_of(trial).definition(settings),
        sentences.COPULA,
        f"The {symbol} nearest {none} at which the {level_text(settings.level)} credible interval of the difference "
        f"gains or loses zero, with ρ = {sentences.rho_in_use(fits[0], settings, len(fits) > 1)}. "
        f"{_searched(pd.concat(found.values()))}",
        account_of(trial).compared,
        sentences.shift_claim(trial, settings),
    ]
    title = "Tipping points for hidden confounding"
    return table_of(result, fits, "tipping_points", title, columns, by_fit(result, fits, rows_of), notes)


def missing_tipping_points(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    if not (fits := [each for each in chosen(result, fit, **changes) if not each.trial.outcome.seen.all()]):
        raise InputError("No outcome is missing in this analysis, so there is none to shift.", field="missing_shift")
    trial, settings = fits[0].trial, fits[0].settings(**changes | {"missing_shift": (0, 0)})
    found = {each: search.missing_tipping_points(each, **changes) for each in fits}

    def rows_of(fit: Fit) -> Iterator[Row]:
        for (arm, name), row in found[fit].iterrows():
            yield row_of(arm_name(fit.trial, fit.trial.arm_names.index(arm)), EFFECTS[name], *_tipping_cells(row))

    columns = [words("Arm shifted"), words("Effect"), *map(Column, ("With no shift", "Shift down", "Shift up"))]
    notes = [
        f"The shift of one arm's missing outcomes, in {trial.family.shift_unit}, at which the "
        f"{level_text(settings.level)} credible interval gains or loses zero. The other arm's stay missing at random. "
        f"{_searched(pd.concat(found.values()))}",
        account_of(trial).compared,
        sentences.assumed(fits[0], settings, len(fits) > 1),
    ]
    title = "Tipping points for missing outcomes"
    return table_of(result, fits, "missing_tipping_points", title, columns, by_fit(result, fits, rows_of), notes)


def censoring_tipping_points(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    every = chosen(result, fit, **changes)
    fits = [each for each in every if censored_early(each.trial).any()] or every
    found = {each: search.censoring_tipping_points(each, **changes) for each in fits}

    def rows_of(fit: Fit) -> Iterator[Row]:
        for (arm, _), row in found[fit].iterrows():
            yield row_of(arm_name(fit.trial, fit.trial.arm_names.index(arm)), *_tipping_cells(row))

    columns = [words("Arm"), *map(Column, ("Total effect's interval", "Hazard ratio below 1", "Hazard ratio above 1"))]
    notes = [
        "The ratio of the event's hazard among one arm's censored people to that among those still followed, at which "
        f"the {level_text(fits[0].settings(**changes).level)} credible interval gains or loses zero. It says nothing "
        f"of the direct and indirect effects. {_searched(pd.concat(found.values()))}",
        account_of(fits[0].trial).compared,
    ]
    title = "Tipping points for censoring"
    return table_of(result, fits, "censoring_tipping_points", title, columns, by_fit(result, fits, rows_of), notes)

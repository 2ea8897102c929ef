"""Tables of how far the effects rest on the assumptions that the data cannot test."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from dpmed.analysis import sensitivity as search
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.summary import WITHHELD
from dpmed.errors import InputError
from dpmed.estimands.natural import SENSITIVE_EFFECTS
from dpmed.numbers import brief, level_text
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.accounts import account_of
from dpmed.report.choices import GRID_AXES
from dpmed.report.display import effect_display
from dpmed.report.document import Cell, Column, Row, Table
from dpmed.report.names import EFFECTS
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, heading, row_of, table_of, words
from dpmed.sensitivity.departures import tilt_of

COPULA = (
    "ε is the smallest change in the mediator at which hidden confounding acts, and ρ the correlation between a "
    "person's mediator values under the two arms."
)


def _with_one_scale(result: Fitted, fit: Fit | None, changes: dict[str, Any]) -> list[Fit]:
    fits = chosen(result, fit, **changes)
    return cells.with_one_scale(fits, f"The table of {tilt_of(fits[0].trial).symbol}")


def sensitivity(
    result: Fitted, fit: Fit | None = None, effects: Sequence[str] = SENSITIVE_EFFECTS, **changes: Any
) -> Table:
    """Here `chi` (or `delta`), `epsilon` and `rho` may be lists of values. Otherwise the grid has its usual ones."""
    fits = _with_one_scale(result, fit, changes)
    given = {name: changes.pop(name, None) for name in GRID_AXES}
    axes: dict[str, Any] = {name: values for name, values in given.items() if isinstance(values, list | tuple)}
    axes = {name: list(dict.fromkeys(values)) for name, values in axes.items()}
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    shown = effect_display(trial, settings.scale)
    tilt, adjusted = tilt_of(trial), "rho" not in axes and len(fits) > 1 and fits[0].worlds.explained
    strength, capping = tilt.name, tilt.is_capped(settings)
    rhos = axes.get("rho", search.RHO_GRID if adjusted else map(fits[0].worlds.rho_given_covariates, search.RHO_GRID))

    def rows_of(fit: Fit) -> Iterator[Row]:
        grid = search.sensitivity_grid(fit, effects, **changes, **axes)
        # The usual values coincide where the mediator or the outcome does not vary within an arm.
        grid = grid.drop_duplicates(["effect", "epsilon", "rho", strength])
        for effect in effects:
            for epsilon, block in grid[grid["effect"] == effect].groupby("epsilon", sort=False):
                yield heading(f"{EFFECTS[effect]}, ε = {brief(epsilon)}")
                for value, line in block.groupby(strength, sort=False):
                    found = [cells.joint_cell(row, shown) for _, row in line.iterrows()]
                    found += [cells.share(line["capped"].max())] if capping else []
                    yield row_of(cells.setting(value), *found, strong=value == tilt.none)

    columns = [
        words(tilt.symbol),
        *(cells.joint_column(f"ρ = {brief(rho)}") for rho in rhos),
    ]
    columns += [Column("Capped, %")] if capping else []
    notes = [
        f"{shown.title}, with {level_text(settings.level)} credible intervals. {COPULA} At "
        f"{tilt.absent} neither matters."
        + f" The values of ε are 0.25, 0.5 and 1 {'residual ' * bool(fits[0].worlds.explained)}SD of the mediator."
        * ("epsilon" not in axes)
        + " Here ρ is given the covariates." * bool(adjusted),
        tilt_of(trial).definition(settings),
        "Capped is the share of people whose risk was capped at 1, at the ρ where it is largest." if capping else "",
        account_of(trial).compared,
        sentences.shift_claim(trial, settings),
    ]
    title = "Effects under hidden confounding of mediator and outcome"
    return table_of(result, fits, "sensitivity", title, columns, by_fit(result, fits, rows_of), notes)


def _tipping_cells(row: pd.Series) -> list[Cell]:
    if row["flag"] == WITHHELD:
        return [cells.WITHHELD_CELL]
    points = [cells.setting(row[side]) if pd.notna(row[side]) else Cell("none") for side in ("below", "above")]
    return [Cell("excludes zero" if row["excludes_zero"] else "holds zero"), *points]


def _searched(points: pd.DataFrame) -> str:
    return f"“None” means none from {brief((points['searched_from'].max(), points['searched_to'].min()))}."


def tipping_points(
    result: Fitted, fit: Fit | None = None, found: Mapping[Fit, pd.DataFrame] | None = None, **changes: Any
) -> Table:
    """`found` saves searching again for points that are already known."""
    fits = _with_one_scale(result, fit, changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    found = found or {each: search.tipping_points(each, **changes) for each in fits}
    symbol, none = tilt_of(trial).symbol, f"{tilt_of(trial).none:g}"

    def rows_of(fit: Fit) -> Iterator[Row]:
        epsilon = cells.setting(fit.worlds.epsilon(settings))
        return (row_of(EFFECTS[name], epsilon, *_tipping_cells(row)) for name, row in found[fit].iterrows())

    columns = [words("Effect"), Column("ε"), Column(f"Interval at {symbol} = {none}")]
    columns += [Column(f"Tipping {symbol} {side} {none}") for side in ("below", "above")]
    notes = [
        f"The {symbol} nearest {none} at which the {level_text(settings.level)} credible interval of the difference "
        f"gains or loses zero, with ρ = {sentences.rho_in_use(fits[0], settings, len(fits) > 1)}. "
        f"{_searched(pd.concat(found.values()))}",
        tilt_of(trial).definition(settings),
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

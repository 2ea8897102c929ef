"""The table of the effects over a grid of the article's three settings."""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil, floor, log10
from typing import Any

from dpmed.analysis import sensitivity as search
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.estimands.natural import SENSITIVE_EFFECTS
from dpmed.numbers import brief, level_text
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.accounts import account_of
from dpmed.report.choices import GRID_AXES
from dpmed.report.display import effect_display
from dpmed.report.document import Column, Row, Table
from dpmed.report.names import EFFECTS
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, heading, row_of, table_of, words
from dpmed.sensitivity.departures import tilt_of
from dpmed.spec.sensitivity import Value
from dpmed.wording import uncapitalised

ROUND_RATIOS = (0.5, 0.75, 0.9, 1.0, 1.15, 1.3, 2.0)
IN_USE = "*"


def round_value(value: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    if value == 0:
        return 0.0
    power = floor(log10(abs(value)))
    first = min((1, 2, 5, 10), key=lambda each: abs(log10(abs(value) / each) - power))
    return float(f"{first if value > 0 else -first}e{power}")


def _with(values: Iterable[float], in_use: Value) -> list[float]:
    """A range is there by its ends."""
    own = in_use if isinstance(in_use, tuple) else (in_use,)
    return sorted({*own, *(value for value in values if brief(value) not in map(brief, own))})


def _usual_rhos(fits: Sequence[Fit]) -> list[float]:
    """Covariates alone give a person's two values some correlation, which is the least that is plausible."""
    least = max(fit.worlds.explained for fit in fits)
    return sorted({min(ceil(10 * (least + rho * (1 - least)) - 1e-9), 9) / 10 for rho in search.RHO_GRID})


def sensitivity(
    result: Fitted, fit: Fit | None = None, effects: Sequence[str] = SENSITIVE_EFFECTS, **changes: Any
) -> Table:
    """Here `chi` (or `delta`), `epsilon` and `rho` may be lists. Otherwise each has round values and that in use."""
    fits = cells.with_tilt(result, fit, changes)
    given = {name: changes.pop(name, None) for name in GRID_AXES}
    axes = {name: list(dict.fromkeys(values)) for name, values in given.items() if isinstance(values, list | tuple)}
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    shown, tilt = effect_display(trial, settings.scale), tilt_of(trial)
    capping, strength = tilt.is_capped(settings), tilt.value_in(settings)
    usual = ROUND_RATIOS if tilt.logarithmic else map(round_value, tilt.grid(trial))
    strengths = axes.get(tilt.name) or _with(usual, strength)
    own_rhos = {each: each.worlds.rho(settings) for each in fits}
    # By default, each comparison has its own ρ in use, which then takes a last column.
    apart = "rho" not in axes and len(set(map(brief, own_rhos.values()))) > 1
    rhos = axes.get("rho") or (_usual_rhos(fits) if apart else _with(_usual_rhos(fits), own_rhos[fits[0]]))

    def marked(value: float, in_use: Value) -> str:
        return brief(value) + IN_USE * (value == in_use)

    def rows_of(fit: Fit) -> Iterator[Row]:
        in_use = fit.worlds.epsilon(settings)
        around = (round_value(fit.worlds.residual_sd * sds) for sds in search.EPSILON_GRID_IN_SDS[::2])
        epsilons, columns = axes.get("epsilon") or _with(around, in_use), [*rhos, *[own_rhos[fit]] * apart]
        points = {"epsilon": epsilons, "rho": list(dict.fromkeys(columns)), tilt.name: strengths}
        grid = search.sensitivity_grid(fit, effects, **changes, **points).set_index(["effect", *points]).sort_index()
        for effect in effects:
            for at, epsilon in enumerate(epsilons):
                yield heading(f"{EFFECTS[effect]}, ε = {marked(epsilon, in_use)}")
                # With no hidden confounding ε does not matter, so that row is given once.
                for value in (each for each in strengths if each != tilt.none or not at):
                    line = [grid.loc[effect, epsilon, rho, value] for rho in columns]
                    found = [cells.joint_cell(row, shown) for row in line]
                    found += [cells.share(max(row["capped"] for row in line))] if capping else []
                    label = cells.setting(value)
                    yield row_of(
                        cells.Cell(marked(value, strength), label.numbers, label.decimals),
                        *found,
                        strong=value == strength,
                    )

    titles = [f"ρ = {marked(rho, -2 if apart else own_rhos[fits[0]])}" for rho in rhos] + ["ρ in use"] * apart
    columns = [words(f"{tilt.noun(settings).capitalize()} {tilt.symbol}"), *map(cells.joint_column, titles)]
    columns += [Column("Capped, %")] if capping else []
    notes = [
        f"Credible intervals are at {level_text(settings.level)}, and {IN_USE} marks a value in use.",
        tilt.definition(settings),
        sentences.COPULA,
        "Capped is the share of people whose risk was capped at 1, at the ρ where it is largest." if capping else "",
        account_of(trial).compared,
        sentences.shift_claim(trial, settings),
    ]
    title = f"Effects under hidden confounding of mediator and outcome: {uncapitalised(shown.title)}"
    return table_of(result, fits, "sensitivity", title, columns, by_fit(result, fits, rows_of), notes)

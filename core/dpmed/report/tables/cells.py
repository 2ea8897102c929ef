"""The cells, columns and frame that tables share."""

from collections.abc import Callable, Iterable, Sequence
from math import isnan
from typing import Any

import pandas as pd

from dpmed import numbers
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.summary import WITHHELD
from dpmed.report.display import Display
from dpmed.report.document import Cell, Column, Row, Table
from dpmed.report.names import arms_line
from dpmed.sensitivity.counterfactuals import refuse_without_one_scale
from dpmed.sensitivity.departures import tilt_of

WITHHELD_CELL = Cell("withheld")
NEVER = "never"  # in place of a tipping point
MARK = "†"
ABOVE_ZERO = Column("Probability above 0")
PER_CENT = Display("Share", "%", 100, 3)


def words(title: str) -> Column:
    return Column(title, numeric=False)


def row_of(*cells: Cell | str, strong: bool = False) -> Row:
    return Row(tuple(Cell(cell) if isinstance(cell, str) else cell for cell in cells), "strong" if strong else "plain")


def heading(text: str) -> Row:
    return Row((Cell(text),), "heading")


def marked(label: str, is_beyond_data: bool) -> str:
    """For a footnote to explain. A row's flag cannot tell, since an unfit result has that flag in its place."""
    return f"{label} {MARK}" if is_beyond_data else label


def number(value: float, decimals: int = 0) -> Cell:
    return Cell(numbers.MISSING) if isnan(value) else Cell(numbers.fixed(value, decimals), (float(value),), decimals)


def setting(value: float | tuple[float, float]) -> Cell:
    text = numbers.brief(value)
    return Cell(text) if isinstance(value, tuple) else Cell(text, (float(value),), len(text.partition(".")[2]))


def share(value: float, decimals: int = 1) -> Cell:
    """For a column whose title says "%"."""
    text = numbers.percent(value, decimals).removesuffix("%")
    return Cell(text) if isnan(value) else Cell(text, (100 * float(value),), decimals)


def probability(value: float) -> Cell:
    return Cell(numbers.MISSING) if isnan(value) else Cell(numbers.probability(value), (float(value),), 3)


def probability_of(row: pd.Series) -> Cell:
    """Of benefit where the row has one, and else of lying above no effect."""
    return probability(row.get("probability_of_benefit", row["probability_above"]))


def estimate_columns(title: str, level: float) -> list[Column]:
    level_text = numbers.level_text(level)
    return [Column(title), Column(f"{level_text} CrI", parts=(f"{level_text} lower", f"{level_text} upper"))]


def estimate_cells(row: pd.Series, shown: Display, telling: bool = True) -> list[Cell]:
    """The two cells of `estimate_columns`. If `telling`, with as many decimals as show the side of each limit."""
    if row.get("flag") == WITHHELD:
        return [WITHHELD_CELL, Cell(numbers.MISSING)]
    estimate, lower, upper = (shown.factor * float(row[name]) for name in ("estimate", "lower", "upper"))
    decimals = numbers.telling_decimals((lower, upper), shown.decimals, shown.reference) if telling else shown.decimals
    return [number(estimate, decimals), Cell(numbers.span(lower, upper, decimals), (lower, upper), decimals)]


def joint_column(title: str) -> Column:
    return Column(title, parts=(title, f"{title}: lower", f"{title}: upper"))


def joint_cell(row: pd.Series, shown: Display) -> Cell:
    """An estimate and its interval in the one cell of a `joint_column`."""
    estimate, limits = estimate_cells(row, shown)
    if not estimate.numbers:
        return estimate
    return Cell(f"{estimate.text} ({limits.text})", estimate.numbers + limits.numbers, limits.decimals)


def chosen(result: Fitted, fit: Fit | None, **changes: Any) -> list[Fit]:
    """As they speak of any summary, horizon or threshold among the changes."""
    return [each.summarised(**changes) for each in ([fit] if fit else result.whole_fits)]


def one_scale_fits(result: Fitted) -> list[Fit]:
    """Those of everyone to which χ, δ and Assumption 5 can apply."""
    return [fit for fit in result.whole_fits if fit.trial.has_one_scale]


def has_assumption5(result: Fitted) -> bool:
    return bool(one_scale_fits(result)) and not result.family.assumption5_obstacle


def with_one_scale(fits: Sequence[Fit], what: str) -> list[Fit]:
    """Those that have one mediator with an order, which `what` needs. Refused if there are none."""
    if not (found := [each for each in fits if each.trial.has_one_scale]):
        refuse_without_one_scale(fits[0].trial, what)
    return found


def with_tilt(result: Fitted, fit: Fit | None, changes: dict[str, Any]) -> list[Fit]:
    """Those that are chosen, for a table of χ or δ."""
    fits = chosen(result, fit, **changes)
    return with_one_scale(fits, f"The table of {tilt_of(fits[0].trial).symbol}")


def by_fit(result: Fitted, fits: Sequence[Fit], rows_of: Callable[[Fit], Iterable[Row]]) -> list[Row]:
    """Each fit's rows under its name. Headings of its own take the name in, so that they never nest."""
    rows = []
    for fit in fits:
        own, name = list(rows_of(fit)), result.name_of(fit)
        if name and own:
            rows += [] if own[0].kind == "heading" else [heading(name)]
            own = [heading(f"{name}: {row.cells[0].text}") if row.kind == "heading" else row for row in own]
        rows += own
    return rows


def table_of(
    result: Fitted,
    fits: Sequence[Fit],
    name: str,
    title: str,
    columns: Sequence[Column],
    rows: Iterable[Row],
    footnotes: Iterable[str] = (),
) -> Table:
    """With the arms and their N, and the result's warnings."""
    padded = tuple(Row(row.cells + (Cell(),) * (len(columns) - len(row.cells)), row.kind) for row in rows)
    notes = tuple(dict.fromkeys(filter(None, footnotes)))
    return Table(name, title, tuple(columns), padded, arms_line(fits), notes, tuple(result.warnings))

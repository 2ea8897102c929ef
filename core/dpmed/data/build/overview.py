"""What came of reading or building a table, as the numbers that the window and the command line show."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dpmed.data.columns import holds_numbers, levels_of, numbers_of
from dpmed.data.comparisons import MOST_ARMS
from dpmed.data.table import Table
from dpmed.spec import label_of
from dpmed.spec.recipe import CENSORED, COMPETING, EVENT

MOST_BARS = 24
_KINDS = {"f": "number", "i": "number", "b": "true/false", "M": "date", "m": "duration"}


def column_summary(table: Table) -> pd.DataFrame:
    rows = {}
    for name, cells in table.frame.items():
        if cells.dtype.kind == "f" and not table.value_labels.get(name) and cells.notna().any():
            values = f"{cells.min():.6g} to {cells.max():.6g}"
        else:
            known = {label_of(value): text for value, text in table.value_labels.get(name, {}).items()}
            shown = [label_of(value).removesuffix(" 00:00:00") for value in cells.dropna().unique()[:5]]
            shown = [f"{value} = {known[value]}" if value in known else value for value in shown]
            values = ", ".join(shown[:4]) + ", …" * (len(shown) > 4)
        rows[name] = (table.labels.get(name, ""), _KINDS.get(cells.dtype.kind, "text"), int(cells.isna().sum()), values)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["Label", "Type", "Missing", "Values"])


def _arms(table: Table, treatment: str | None) -> dict[str, np.ndarray]:
    everyone = {"Everyone": np.ones(len(table.frame), dtype=bool)}
    if treatment is None or treatment not in table.frame or table.frame[treatment].nunique() > MOST_ARMS:
        return everyone
    levels = levels_of(table, treatment)
    arms = {name: levels.codes == arm for arm, name in enumerate(levels.names)}
    return arms | ({"No arm": levels.codes < 0} if (levels.codes < 0).any() else {})


def counts_by_arm(table: Table, treatment: str | None, columns: Mapping[str, str]) -> pd.DataFrame:
    """Each arm's people, and how many lack each column. `columns` gives each the title that it is shown under."""
    counted = {"People": np.ones(len(table.frame), dtype=bool)}
    for column, title in columns.items():
        cells = table.frame[column]
        if cells.dtype.kind == "O" and cells.dropna().isin([EVENT, COMPETING, CENSORED]).all():
            kinds = {"Events": EVENT, "Competing": COMPETING, "Censored": CENSORED}
            counted |= {name: (cells == kind).to_numpy() for name, kind in kinds.items() if (cells == kind).any()}
            if cells.notna().all():
                continue
        counted[f"{title} missing"] = cells.isna().to_numpy()
        if cells.dtype.kind == "f" and cells.dropna().isin([0, 1]).all():
            counted[f"{title} = 1"] = (cells == 1).to_numpy()
    arms = _arms(table, treatment)
    counts = [[int((chosen & members).sum()) for chosen in counted.values()] for members in arms.values()]
    return pd.DataFrame(counts, index=list(arms), columns=list(counted))


def exclusions(table: Table) -> dict[str, int]:
    return table.excluded["reason"].value_counts(sort=False).to_dict() if len(table.excluded) else {}


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: np.ndarray
    levels: tuple[str, ...] | None  # of a text mediator, whose bars are at 0, 1, 2…
    arms: tuple[str, ...]
    outcomes: tuple[str, ...]
    counts: np.ndarray  # arms × outcomes × bars


def _outcome_groups(table: Table, outcome: str | None) -> dict[str, np.ndarray]:
    if outcome is None:
        return {"People": np.ones(len(table.frame), dtype=bool)}
    missing = table.frame[outcome].isna().to_numpy()
    if table.frame[outcome].nunique() > 2 and holds_numbers(table, outcome):
        values = numbers_of(table, outcome, "outcome")
        middle = np.nanmedian(values)
        groups = {f"Outcome ≤ {middle:.4g}": values <= middle, f"Outcome > {middle:.4g}": values > middle}
    elif len((levels := levels_of(table, outcome)).names) <= 2:
        groups = {f"Outcome = {name}": levels.codes == level for level, name in enumerate(levels.names)}
    else:
        groups = {"Outcome seen": ~missing}
    return groups | ({"Outcome missing": missing} if missing.any() else {})


def mediator_histogram(table: Table, treatment: str | None, mediator: str, outcome: str | None) -> Histogram | None:
    """None if the mediator is empty, or is text with too many values to draw."""
    cells, names = table.frame[mediator], None
    if cells.isna().all() or cells.dtype.kind in "Mm":
        return None
    if holds_numbers(table, mediator):
        values = numbers_of(table, mediator, "mediator")
    elif cells.nunique() <= MOST_BARS:
        levels = levels_of(table, mediator)
        values, names = levels.values, levels.names
    else:
        return None
    seen = values[~np.isnan(values)]
    if (seen % 1 == 0).mean() > 0.9:  # bars of whole width, or a score would show false spikes
        low, high = np.floor(seen.min()), np.ceil(seen.max())
        width = np.ceil((high - low + 1) / MOST_BARS)
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    else:
        edges = np.histogram_bin_edges(seen, MOST_BARS)
    arms, outcomes = _arms(table, treatment), _outcome_groups(table, outcome)
    counts = [[np.histogram(values[arm & group], edges)[0] for group in outcomes.values()] for arm in arms.values()]
    return Histogram(edges, names, tuple(arms), tuple(outcomes), np.array(counts))

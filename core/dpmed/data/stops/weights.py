"""Rows that stand for more than one person each: a table of counts, or a sample with weights."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dpmed.data import offers
from dpmed.data.identifiers import looks_like_count, looks_like_sampling_weight, looks_like_weight
from dpmed.data.stops.study import Stop, Study
from dpmed.data.table import Table
from dpmed.spec.roles import Roles
from dpmed.wording import people

MOST_COLUMNS_OF_COUNTS = 20
# Of the possible combinations. People would soon repeat one, long before they filled so many.
LEAST_FILLED, LEAST_FILLED_IF_UNNAMED = 0.4, 0.9


def _share_filled(frame: pd.DataFrame, roles: Roles, counts: str) -> float:
    """The share of the combinations of categories that have a row, or 0 if any has two."""
    levels, needed = frame.nunique(dropna=False), [str(roles.treatment), *roles.mediator, str(roles.outcome)]
    if (levels[needed] > len(frame) / 2).any():
        return 0.0
    others = [each for each in levels.sort_values().index if levels[each] <= len(frame) / 2 and each != counts]
    cells, filled, possible = np.zeros(len(frame), dtype=np.int64), 1, 1.0
    for column in (*needed, *others):
        cells, distinct = pd.factorize(cells * levels[column] + pd.factorize(frame[column], use_na_sentinel=False)[0])
        if len(distinct) > filled:  # a second coding adds no combinations
            filled, possible = len(distinct), possible * levels[column]
    return filled / possible if filled == len(frame) else 0.0


def _holds_counts(frame: pd.DataFrame, roles: Roles, column: str) -> bool:
    values = frame[column].dropna().to_numpy(dtype=float)
    if not len(values) or values.min() < 0 or values.max() <= 1 or np.modf(values)[0].any():
        return False
    is_weights, is_named = column == roles.weights, looks_like_count(column)
    if is_weights and is_named:
        return _share_filled(frame, roles, column) > 0
    if is_weights or is_named:
        return _share_filled(frame, roles, column) >= LEAST_FILLED
    is_numbering = len(values) == len(set(values)) == np.ptp(values) + 1
    is_category = len(set(values)) <= len(values) / 2
    return not (is_numbering or is_category) and _share_filled(frame, roles, column) >= LEAST_FILLED_IF_UNNAMED


def _unused_numbers(table: Table, roles: Roles) -> list[str]:
    used = roles.columns
    return [str(name) for name, kind in table.frame.dtypes.items() if kind.kind in "fiu" and name not in used]


def counts_column(table: Table, roles: Roles) -> str | None:
    """The column that makes this a table of counts, if it looks like one."""
    frame = table.frame
    if len(frame.columns) > MOST_COLUMNS_OF_COUNTS or not {roles.treatment, roles.outcome, *roles.mediator} <= {*frame}:
        return None
    columns = sorted(_unused_numbers(table, roles), key=lambda name: not looks_like_count(name))
    if roles.weights and roles.weights in frame and frame[roles.weights].dtype.kind in "fiu":
        columns.insert(0, roles.weights)
    return next((each for each in columns if _holds_counts(frame, roles, each)), None)


def tables_of_counts(study: Study) -> Iterator[Stop]:
    if column := counts_column(study.whole, study.roles):
        is_weights = column == study.roles.weights
        yield Stop(
            (column,),
            f"{study.whole.name} looks like a table of counts: no two rows have the same categories, and “{column}” "
            f"holds whole numbers that add up to {study.whole.frame[column].sum():,.0f}. "
            f"{'Even with those as weights, it' if is_weights else 'It'} would be taken for {people(len(study.arm))}.",
            f"If they count people, build the table with “{column}” as its counts{', and no weights' * is_weights}.",
            "it looked like the counts of a frequency table. Each row was taken as one person",
            "build",
            [offers.BUILD],
        )


def unused_weights(study: Study) -> Iterator[Stop]:
    """A plain "weight" is the body's, unless it was scaled to a mean of 1."""
    if study.roles.weights:
        return
    for column in filter(looks_like_weight, _unused_numbers(study.whole, study.roles)):
        cells = study.whole.frame[column]
        if cells.nunique() > 1 and cells.min() >= 0:
            is_scaled = abs(cells.mean() - 1) < 1e-4 and cells.nunique() > 3
            if is_scaled or looks_like_sampling_weight(column):
                yield Stop(
                    (column,),
                    f"“{column}” looks like a sampling weight, and has no role.",
                    "For the effects in the weighted population, make it the weights. For those in the people who "
                    "took part, take it as it is.",
                    "it looks like a sampling weight. Everyone counted equally",
                    "weights",
                    [offers.in_role(study.roles, column, "weights")],
                )

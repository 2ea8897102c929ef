"""The rows that share each value of a column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa


@dataclass(frozen=True, eq=False)
class Groups:
    column: str
    codes: np.ndarray  # each row's group, or −1 where it is blank
    values: np.ndarray | None  # each group's number, if the column holds numbers
    people: np.ndarray  # [group, arm]
    within: str | None = None  # a column in each of whose values these begin again

    def __len__(self) -> int:
        return len(self.people)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.people.sum(axis=1)

    def _pairs(self, other: "Groups") -> tuple[int, int, int]:
        """Among the rows that have both: their number, the groups of this column, and the combinations of the two."""
        seen = (self.codes >= 0) & (other.codes >= 0)
        own = self.codes[seen]
        return len(own), len(pd.unique(own)), len(pd.unique(own.astype(np.int64) * len(other) + other.codes[seen]))

    def take(self, rows: np.ndarray, arm: np.ndarray) -> "Groups":
        """`arm` is that of every row."""
        codes = self.codes[rows]
        return replace(self, codes=codes, people=_people(codes, len(self), arm[rows], self.people.shape[1]))

    def nested_in(self, outer: "Groups", arm: np.ndarray) -> "Groups":
        pairs = np.where((self.codes < 0) | (outer.codes < 0), np.nan, self.codes * float(len(outer)) + outer.codes)
        codes, distinct = pd.factorize(pairs)
        return Groups(self.column, codes, None, _people(codes, len(distinct), arm, self.people.shape[1]), outer.column)

    def determines(self, other: "Groups") -> bool:
        """Whether the other column hardly ever varies within these groups."""
        rows, groups, pairs = self._pairs(other)
        return pairs - groups < (rows - groups) / 20

    def recodes(self, other: "Groups") -> bool:
        """Whether every row has a value, and one that follows from the other column's."""
        rows, _, pairs = self._pairs(other)
        return rows == len(self.codes) and pairs == len(other)

    def is_crossed_with(self, other: "Groups") -> bool:
        """Whether each group has most levels of the other column, once each, as a person has visits."""
        if not 2 <= len(other) <= 2 * np.median(self.sizes):
            return False
        rows, _, pairs = self._pairs(other)
        return pairs == rows >= 0.9 * self.sizes.sum()


def _people(codes: np.ndarray, groups: int, arm: np.ndarray, arms: int) -> np.ndarray:
    return np.bincount(arm * (groups + 1) + codes + 1, minlength=(groups + 1) * arms).reshape(arms, -1).T[1:]


def _factorised(cells: pd.Series) -> tuple[np.ndarray, Any]:
    if isinstance(cells.dtype, pd.StringDtype):  # a third of the cost of going through pandas
        texts = pa.array(cells.array)
        encoded = (texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts).dictionary_encode()
        return encoded.indices.fill_null(-1).to_numpy().astype(np.int64), encoded.dictionary
    return pd.factorize(np.asarray(cells.array, dtype=float) if cells.dtype.kind in "fiu" else cells.array)


def repeating_columns(frame: pd.DataFrame, arm: np.ndarray) -> Iterator[Groups]:
    arms = int(arm.max()) + 1
    for column, cells in frame.items():
        codes, values = _factorised(cells)
        if 1 < len(values) < np.count_nonzero(codes >= 0):
            numbers = values if cells.dtype.kind in "fiu" else None
            yield Groups(str(column), codes.astype(np.int32), numbers, _people(codes, len(values), arm, arms))

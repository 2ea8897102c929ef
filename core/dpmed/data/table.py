"""A table as read from a file or built from several, before any column has a role."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dpmed.spec import label_of


class Timing(NamedTuple):
    """When a column was measured, in the unit of a follow-up time."""

    latest: float
    usual: float
    unit: str
    basis: str  # how the latest is known, in words
    later: int | None = None  # people measured after the usual time, if each one's day is known
    after_event: int = 0  # those of them whose event came after the usual time, but no later than the measurement


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are numbers, booleans, dates or text, with missing cells as NA.

    The frame's index is each row's number as the user sees it in the source, which is what messages quote.
    """

    frame: pd.DataFrame
    name: str = "data"
    labels: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    steps: tuple[str, ...] = ()  # what was assumed, selected and derived, as sentences that name no participant
    warnings: tuple[str, ...] = ()
    excluded: pd.DataFrame = field(default_factory=pd.DataFrame)  # people left out, with a column `reason`
    assumed: Mapping[str, Any] = field(default_factory=dict)  # the reading options as they were worked out
    files: tuple[Path, ...] = ()  # everything that was read to make it
    digests: Mapping[str, str] = field(default_factory=dict)  # of those files as they were then, by path
    shared_conditions: tuple[str, ...] | None = None  # those of its recipe, in words, that pick out no one
    ordinal: tuple[str, ...] = ()  # labelled numbers that their file declares to be ordered grades
    timings: Mapping[str, Mapping[str, Timing]] = field(default_factory=dict)  # by follow-up time, then by column

    def take(self, rows: np.ndarray) -> "Table":
        """Those that are marked."""
        return self if rows.all() else replace(self, frame=self.frame[rows])

    def label(self, column: str) -> str:
        return self.labels.get(column) or column

    def name_and_label(self, column: str) -> str:
        return column if self.label(column) == column else f"{column} ({self.label(column)})"

    def timing(self, time: str | None, columns: Iterable[str]) -> Timing | None:
        """That of the last of the columns to be measured, if all are known."""
        known = [self.timings.get(time or "", {}).get(column) for column in columns]
        return max(filter(None, known), key=lambda each: each[:4]) if known and all(known) else None

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the column names, the cells, and their labels and order, whatever file format they came in."""
        digest = hashlib.sha256(json.dumps(list(self.frame.columns)).encode())
        for name, column in self.frame.items():
            cells = column.astype("float64") if pd.api.types.is_numeric_dtype(column) else column.astype("str")
            digest.update(pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes())
            if labels := self.value_labels.get(name):
                digest.update(json.dumps(sorted((label_of(value), text) for value, text in labels.items())).encode())
            if getattr(column.dtype, "ordered", False):
                digest.update(json.dumps(list(map(label_of, column.cat.categories))).encode())
            if name in self.ordinal:
                digest.update(b"ordinal")
        return digest.hexdigest()

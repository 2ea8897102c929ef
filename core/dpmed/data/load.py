"""The analysis table for a path, a DataFrame or a table already read."""

import os
from pathlib import Path

import pandas as pd

from dpmed.data.table import Table
from dpmed.spec.source import Source

Data = str | os.PathLike[str] | pd.DataFrame | Table


def load_table(data: Data, source: Source) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        return Table(data.set_axis(pd.RangeIndex(1, len(data) + 1)).rename(columns=str))
    frame = pd.read_csv(Path(data), keep_default_na=False, na_values=["", "NA", "."])
    return Table(frame.set_axis(pd.RangeIndex(2, len(frame) + 2)), Path(data).name)

"""A small invented trial, and ways of saving and reading it."""

import json

import numpy as np
import pandas as pd
import pytest

from dpmed import InputError
from dpmed.data.load import load_table
from dpmed.spec.source import Source

CLEAN = pd.DataFrame(
    {
        "id": ["001", "01", "003", "004", "005", "006"],
        "arm": ["Placebo", "Drug"] * 3,
        "days": [12.5, np.nan, 0, 1400.25, -3, 0.1 + 0.2],
        "y": [1.0, 0, 1, 1, 0, 0],
        "site": ["Zürich", "Genève", "Zürich", "Genève, Süd", "Zürich", "Zürich"],
    }
)


def read(data, **options):
    return load_table(data, Source.checked(options))


def refusal(data, **options):
    with pytest.raises(InputError) as caught:
        read(data, **options)
    return caught.value


def assert_clean(table, expected=CLEAN):
    pd.testing.assert_frame_equal(table.frame.reset_index(drop=True), expected, check_exact=True)


def dataset_json(frame=CLEAN):
    """The metadata and the rows."""
    kinds = {"f": "double", "i": "integer"}
    columns = [
        {
            "itemOID": f"IT.{name}",
            "name": name,
            "label": f"The {name}",
            "dataType": kinds.get(cells.dtype.kind, "string"),
        }
        for name, cells in frame.items()
    ]
    about = {"datasetJSONVersion": "1.1.0", "records": len(frame), "name": "ADSL", "columns": columns}
    return about, frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def ndjson(about, rows):
    return "".join(json.dumps(line) + "\n" for line in (about, *rows)).encode()

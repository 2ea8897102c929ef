"""Seconds to read each format, and to build a trial from ADaM, at 1,000 and 1,000,000 rows.

    python benchmarks/reading.py [ROWS ...] [--formats csv xlsx ...] [--repeats 3]

The files are invented, with ten columns like those of an ADaM data set. Each figure is the fastest of the repeats.
"""

import argparse
import gzip
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyreadstat
import rdata

from dpmed.data.build.assemble import build_table
from dpmed.data.load import load_table
from dpmed.data.write import write_table
from dpmed.spec.recipe import Recipe
from dpmed.spec.source import Source

WEEKS = (0, 4, 8, 16, 24)
PARAMETERS = ("WEIGHT", "PULSE")
_WEIGHT = {"parameter": "WEIGHT", "change": "percent_change"}
_LOST_5 = {"direction": "at_most", "threshold": -5}
RECIPE = Recipe.checked(
    {
        "population": [{"column": "ITTFL", "values": "Y"}],
        "measures": [
            _WEIGHT | {"name": "early", "role": "mediator", "visits": ["Week 4", "Week 8"], "combine": "mean"},
            _WEIGHT | {"name": "responder", "role": "outcome", "visits": "Week 24", "responder": _LOST_5},
        ],
    }
)


def records(rows: int) -> pd.DataFrame:
    rng, each = np.random.default_rng(1), len(WEEKS) * len(PARAMETERS)
    person, week = np.arange(rows) // each, np.resize(WEEKS, rows)
    base = rng.normal(85, 12, rows // each + 1).round(1)[person]
    return pd.DataFrame(
        {
            "USUBJID": [f"01-{number:07}" for number in person],
            "TRT01P": np.array(["Placebo", "Drug"])[person % 2],
            "ITTFL": np.where(person % 50, "Y", "N"),
            "PARAMCD": np.resize(np.repeat(PARAMETERS, len(WEEKS)), rows),
            "AVISIT": [f"Week {number}" for number in week],
            "ADY": 7.0 * week + rng.integers(0, 3, rows),
            "AVAL": (base - rng.normal(0.2 * week, 2)).round(1),
            "BASE": base,
            "WEIGHTING": rng.random(rows),
            "ANL01FL": "Y",
        }
    )


def write_dataset_json(frame: pd.DataFrame, path: Path) -> None:
    columns = [{"name": name, "dataType": "double" if frame[name].dtype.kind == "f" else "string"} for name in frame]
    about, rows = {"records": len(frame), "columns": columns}, frame.to_numpy().tolist()
    lines = [about | {"rows": rows}] if path.suffix == ".json" else [about, *rows]
    contents = "\n".join(map(json.dumps, lines)).encode()
    path.write_bytes(gzip.compress(contents, 1) if path.suffix == ".dsjc" else contents)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "txt": lambda frame, path: frame.replace("Drug", "Médicament").to_csv(
        path, index=False, sep=";", decimal=",", encoding="cp1252"
    ),
    "xlsx": lambda frame, path: write_table(load_table(frame, Source()), path),
    "xpt": pyreadstat.write_xport,
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "rds": lambda frame, path: rdata.write_rds(
        path, frame.astype(dict.fromkeys(frame.select_dtypes("str"), "category"))
    ),
    "parquet": lambda frame, path: frame.to_parquet(path),
    **dict.fromkeys(["json", "ndjson", "dsjc"], write_dataset_json),
}


def fastest(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[1_000, 1_000_000])
    parser.add_argument("--formats", nargs="*", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for rows in arguments.rows:
        frame = records(rows)
        for extension in arguments.formats:
            with TemporaryDirectory() as folder:
                WRITERS[extension](frame, path := Path(folder, f"advs.{extension}"))
                seconds = fastest(partial(load_table, path, Source()), arguments.repeats)
                print(f"{rows:>9,} rows  {extension:8}{seconds:8.3f} s {path.stat().st_size / 1e6:7.1f} MB", flush=True)
        long = load_table(frame, Source())
        subjects = load_table(frame.iloc[:, :3].drop_duplicates(), Source())
        seconds = fastest(partial(build_table, subjects, RECIPE, [long, long]), arguments.repeats)
        print(f"{rows:>9,} rows  {'build':8}{seconds:8.3f} s", flush=True)


if __name__ == "__main__":
    main()

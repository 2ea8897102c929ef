"""Rebuilds the tables of features and of growth in docs/performance.md.

    xvfb-run python -m benchmarks.features [reading] [analysis] [growth] [--interfaces api command window]

It needs Linux, and nothing else running.
"""

import json
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.features.files import WRITERS, write_files
from benchmarks.features.trials import Size, write_trial
from benchmarks.pages import MEASURED, write_data, write_tables
from dpmed.analysis.compile import compile_kernels

TITLES = {"api": "Python", "command": "command", "window": "window"}
INTERFACES = tuple(TITLES)
ROWS = (100, 100_000, 1_000_000)
SIZES = (Size(100, 2, 0), Size(1000, 400, 0), Size(1_000_000, 256, 0), Size(1000, 40, 5), Size(10_000, 256, 50))
GROWTH = [
    Size(10**power, 256, covariates) for covariates, most in ((0, 6), (5, 6), (50, 5)) for power in range(2, most + 1)
]
# The inputs that the page shows. The data files have them all.
SHOWN = {
    "reading": {"Small": "100 rows", "Large": "1,000,000 rows"},
    "analysis": {"Small": "1,000 × 40 × 5", "Large": "1,000,000 × 256 × 0"},
}
READING = ["start-up", *(f"read {extension}" for extension in WRITERS), "build from ADaM"]
ANALYSIS = [
    "start-up",
    "analyze",
    "new sensitivity values",
    "sensitivity grid and tipping points",
    "Assumption 5",
    *(f"check: {name}" for name in ("convergence", "overlap", "fit", "priors", "other models")),
    *(f"export {extension}" for extension in ("docx", "pdf", "html", "xlsx", "csv", "rtf", "zip")),
    "save",
    "open",
]


def measure(write: Callable[..., dict], inputs: dict, features: list[str], interfaces: Iterable[str]) -> pd.DataFrame:
    """`inputs` holds the argument of `write` for each column's title. Each interface gets a new process for each."""
    rows = []
    for title, argument in inputs.items():
        with TemporaryDirectory() as folder:
            job = write(argument, Path(folder)) | {"features": features, "folder": folder}
            (path := Path(folder, "job.json")).write_text(json.dumps(job, default=str))
            for interface in interfaces:
                command = [sys.executable, "-m", f"benchmarks.features.{interface}", path]
                for line in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines():
                    print(title, interface, line.decode(), flush=True)
                    rows.append({"input": title, "interface": interface} | json.loads(line))
    return pd.DataFrame(rows)


def seconds_text(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 20 else 0}f}"


def by_interface(costs: pd.DataFrame, inputs: dict[str, str]) -> pd.DataFrame:
    """Seconds, with a row for each feature and a column for each interface on these inputs, by their short names."""
    seconds = costs.pivot_table("seconds", "feature", ["input", "interface"], sort=False).map(seconds_text, "ignore")
    columns = {f"{name}: {title}": seconds[own, each] for name, own in inputs.items() for each, title in TITLES.items()}
    return pd.DataFrame(columns).reindex(costs.feature.unique()).rename_axis("Feature").reset_index()


def growth_table(costs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Covariates": size.covariates,
            "People": f"{size.people:,}",
            "Seconds": seconds_text(row.seconds),
            "Peak MB": f"{row.peak_mb:,.0f}",
        }
        for size, row in zip(GROWTH, costs.itertuples(), strict=True)
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["reading", "analysis", "growth"])
    parser.add_argument("--interfaces", nargs="*", choices=INTERFACES, default=INTERFACES, help="keep the others' last")
    options = parser.parse_args()
    compile_kernels()
    others = set(INTERFACES) - set(options.interfaces)
    parts = {
        "reading": (write_files, {f"{rows:,} rows": rows for rows in ROWS}, READING),
        "analysis": (write_trial, {"{:,} × {} × {}".format(*size): size for size in SIZES}, ANALYSIS),
    }
    for part in options.parts:
        if part == "growth":
            # A small trial is analysed first, so that loading the libraries hides no growth.
            costs = measure(write_trial, {size: size for size in GROWTH}, ["rehearse", "analyze"], ["api"])
            write_tables("performance.md", {part: growth_table(costs[costs.feature == "analyze"])})
            continue
        costs = measure(*parts[part], options.interfaces)
        if others:
            costs = pd.concat([pd.read_csv(MEASURED / f"{part}.csv").query("interface in @others"), costs])
        write_data({part: costs})
        write_tables("performance.md", {part: by_interface(costs, SHOWN[part])})


if __name__ == "__main__":
    main()

"""Seconds to write the full report of a 1,000-person trial in each format. The target is under 5.

Each figure is from a new process that has just sampled, so it includes the comparison fits and the loading of the
libraries that draw and write. The sampler is compiled beforehand.

    python benchmarks/reports.py [--repeats 3]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import dpmed
from dpmed.example import EXAMPLE_SPEC, simulate_trial

PEOPLE = 1000
FORMATS = ("docx", "pdf", "html", "xlsx", "zip")
ANALYSES: dict[str, dict[str, Any]] = {
    "Dirichlet process": {},
    "regression, 3 covariates": {"covariates": ("age", "sex", "baseline_bmi")},
}


def seconds_to_export(analysis: str, kind: str) -> float:
    result = dpmed.analyze(simulate_trial(PEOPLE), **dict(EXAMPLE_SPEC) | ANALYSES[analysis] | {"seed": 1})
    with TemporaryDirectory() as folder:
        began = perf_counter()
        result.export(Path(folder, f"report.{kind}"))
        return perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        pool.submit(seconds_to_export, "Dirichlet process", "pdf").result()
        print(f"| Median of {repeats}, in seconds | {' | '.join(FORMATS)} |\n|---|{'---|' * len(FORMATS)}")
        for analysis in ANALYSES:
            times = (
                [pool.submit(seconds_to_export, analysis, kind).result() for _ in range(repeats)] for kind in FORMATS
            )
            print(f"| {analysis} | {' | '.join(f'{median(each):.1f}' for each in times)} |")


if __name__ == "__main__":
    main()

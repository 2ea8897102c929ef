"""Rebuilds the tables of the newer designs in docs/performance.md. Each peer is timed in the same run.

    python -m benchmarks.designs.speed RSCRIPT

It needs Linux, R's survival, mediation and lme4, and nothing else running.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from statistics import median
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

import dpmed
from benchmarks import peers
from benchmarks.costs import measuring
from benchmarks.designs import DESIGNS, GIVEN_CLUSTERS, GIVEN_ENDPOINTS, simulate
from benchmarks.pages import markdown, write_tables

PEOPLE, REPEATS, COVARIATES = 1000, 7, [f"x{number}" for number in range(1, 11)]


def seconds_to_converge(trial: pd.DataFrame, settings: dict[str, Any], seed: int) -> float:
    """Of CPU, on all threads."""
    began = process_time()
    result = dpmed.analyze(trial, seed=seed, **settings)
    result.effects()
    assert result.converged
    return process_time() - began


def peer_seconds(rscript: str, trial: pd.DataFrame, settings: dict[str, Any]) -> float | None:
    """Grades have no timed peer. Cox's model takes a competing event as censoring."""
    if "time" in settings:
        arguments = "z", "m", "time", "y", settings["horizon"], "x1", "x2"
        return peers.seconds_of(rscript, "survival_baseline.R", trial.assign(y=1 * (trial.y == 1)), *arguments)
    if "cluster" in settings:
        return peers.seconds_of(rscript, "cluster_baseline.R", trial, "z", "m", "y", "clinic", "x1", "x2")
    if settings["outcome_type"] == "count":
        return peers.seconds_of(rscript, "count_baseline.R", trial, "z", "m", "y", "negbin", "x1", "x2")
    return None


def peers_table(rscript: str) -> pd.DataFrame:
    rows = []
    for name, design in (GIVEN_ENDPOINTS | GIVEN_CLUSTERS).items():
        trials = [simulate(name, 1000 + replicate, PEOPLE) for replicate in range(REPEATS + 1)]
        _, *times = (seconds_to_converge(trial, design.settings, seed) for seed, trial in enumerate(trials))
        theirs, ours = peer_seconds(rscript, trials[0], design.settings), median(times)
        rows.append([f"`{name}`", theirs and f"{theirs:.2f}", f"{ours:.3f}", theirs and f"{theirs / ours:.0f}"])
    return pd.DataFrame(rows, columns=["Design", "R, s", "dpmed, s", "Times as fast"])


def _with_ten_covariates(name: str, people: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    noise = np.random.default_rng(0).standard_normal((8, people))
    trial = simulate(name, 0, people).assign(**dict(zip(COVARIATES[2:], noise, strict=True)))
    return trial, DESIGNS[name].settings | {"covariates": COVARIATES}


def _in_clusters_of_ten(name: str, people: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    design = replace(DESIGNS[name], clusters=people // 10)
    return design.trial(np.random.default_rng(0), people), design.settings


def _in_imputations_of_a_thousand(name: str, people: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A fifth of the mediators differ between the sets."""
    trial, rng = simulate(name, 0, PEOPLE), np.random.default_rng(0)
    sets = (
        trial.assign(m=trial.m + (trial.index % 5 == 0) * rng.normal(0, 0.5, PEOPLE), imputed=number + 1)
        for number in range(people // PEOPLE)
    )
    return pd.concat(sets, ignore_index=True), DESIGNS[name].settings | {"imputation": "imputed"}


def _cost(make: Callable[[str, int], tuple], name: str, rows: int) -> tuple[str, str]:
    seconds_to_converge(*make(name, 2 * PEOPLE), seed=0)
    trial, settings = make(name, rows)
    with measuring() as cost:
        seconds = seconds_to_converge(trial, settings, seed=1)
    return f"{seconds:.1f}", f"{cost.peak_mb:,.0f}"


def growth_table() -> pd.DataFrame:
    """Each in a new process, so that its peak memory is its own."""
    jobs = {
        "Competing events, 10 covariates": (_with_ten_covariates, "competing"),
        "A count, 10 covariates": (_with_ten_covariates, "attacks"),
        "Grades, 10 covariates": (_with_ten_covariates, "grades"),
        "Clusters of ten": (_in_clusters_of_ten, "spillover"),
        "Imputations of 1,000 people with grades": (_in_imputations_of_a_thousand, "grades"),
    }
    sizes, rows = (2000, 50_000), []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for title, job in jobs.items():
            rows.append([title, *(each for size in sizes for each in pool.submit(_cost, *job, size).result())])
    return pd.DataFrame(rows, columns=["Trial", *(f"{size:,} rows, {unit}" for size in sizes for unit in ("s", "MB"))])


if __name__ == "__main__":
    tables = {"designs": peers_table(sys.argv[1]), "growth of designs": growth_table()}
    print(*map(markdown, tables.values()), sep="\n\n")
    write_tables("performance.md", tables)

"""Rebuilds the tables beside JAGS and R mediation in docs/performance.md. Each peer is timed in the same run.

    python -m benchmarks.against_peers [--jags] [--mediation RSCRIPT TRIALS_FOLDER]

JAGS needs R's rjags and posterior, in the Rscript on the PATH. Neither side's time includes starting up or compiling.
"""

from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.pages import markdown, write_tables
from benchmarks.public_trials import TRIALS, analyze_trial, read_trial
from benchmarks.validation.agreement import JAGS_SETTINGS, jags_trial
from dpmed import Spec
from dpmed.analysis.plan import make_plan
from dpmed.checks.convergence import bulk_ess
from dpmed.data.table import Table
from dpmed.estimands.natural import contrast_draws
from dpmed.models.driver import Chains

REPEATS = 15
DRAWS = 2500


def effective_draws_a_second(trial: pd.DataFrame, preset: str, seed: int) -> float:
    """Of the NIE, with all threads, the warm-up and the computing of the NIE counted."""
    plan = make_plan(Table(trial), Spec.checked(JAGS_SETTINGS | {"preset": preset, "seed": seed}))
    began = process_time()
    chains = Chains(plan.model, plan.comparisons[0].trials, plan.spec, stream=0)
    for _ in chains.advance_to(DRAWS):
        pass
    nie, seconds = contrast_draws(chains.store.means())["nie"], process_time() - began
    return bulk_ess(nie[np.newaxis])[0] / seconds


def jags_table() -> pd.DataFrame:
    jags = peers.jags(trial := jags_trial("diary"))
    jags_rate = jags["ess"] / jags["cpu_seconds"]
    rows = [["JAGS", f"{jags_rate:.2f}", "", ""]]
    for preset in ("published", "default"):
        _, *rates = (effective_draws_a_second(trial, preset, seed) for seed in range(REPEATS + 1))
        spread = f"{min(rates):,.0f} to {max(rates):,.0f}"
        rows.append([f"`{preset}`", f"{median(rates):,.0f}", spread, f"{median(rates) / jags_rate:,.0f}"])
    return pd.DataFrame(rows, columns=["Sampler", "Effective draws a CPU second", "Range", "Times JAGS"])


def seconds_to_converge(frame: pd.DataFrame, seed: int) -> float:
    began = perf_counter()
    result = analyze_trial(frame, seed)
    result.effects()
    assert result.converged
    return perf_counter() - began


def mediation_table(rscript: str, folder: str) -> pd.DataFrame:
    rows = []
    for name, trial in TRIALS.items():
        theirs = peers.mediation(rscript, frame := read_trial(Path(folder), name))["seconds"]
        _, *times = (seconds_to_converge(frame, seed) for seed in range(REPEATS + 1))
        rows.append([trial.title, f"{theirs:.2f}", f"{median(times):.3f}", f"{theirs / median(times):.0f}"])
    return pd.DataFrame(rows, columns=["Trial", "R, s", "dpmed, s", "Times as fast"])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--jags", action="store_true")
    parser.add_argument("--mediation", nargs=2, metavar=("RSCRIPT", "TRIALS_FOLDER"))
    options = parser.parse_args()
    tables = {"jags": jags_table()} if options.jags else {}
    tables |= {"mediation": mediation_table(*options.mediation)} if options.mediation else {}
    print(*map(markdown, tables.values()), sep="\n\n")
    write_tables("performance.md", tables)


if __name__ == "__main__":
    main()

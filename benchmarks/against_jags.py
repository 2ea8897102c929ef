"""Effective draws of the NIE per CPU second: the published preset beside the same model in JAGS.

    python -m benchmarks.against_jags ../shared/validation/jags_baseline.R

Needs JAGS and R's rjags and posterior. All threads, the warm-up and the computing of the NIE are counted, and
compiling is not.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd

from benchmarks.scenarios import DAYS, simulate
from dpmed import Spec
from dpmed.analysis.plan import make_plan
from dpmed.checks.convergence import bulk_ess, mcse
from dpmed.data.table import Table
from dpmed.effects.estimands import contrast_draws
from dpmed.models.driver import Chains

REPEATS = 15


def sample(trial: pd.DataFrame, preset: str, seed: int) -> tuple[np.ndarray, float]:
    """The NIE as [chain, draw], and the CPU seconds that it took."""
    roles = {"treatment": "z", "mediator": "m", "outcome": "y", "bounds": (0, DAYS)}
    plan = make_plan(Table(trial), Spec.checked(roles | {"preset": preset, "seed": seed}))
    began = process_time()
    chains = Chains(plan.model, plan.comparisons[0].trial, plan.spec, stream=0)
    for _ in chains.advance_to(2500):
        pass
    nie = contrast_draws(chains.means())["nie"]
    return nie, process_time() - began


def main(baseline: str) -> None:
    trial = simulate("diary", 200, 0)
    with TemporaryDirectory() as folder:
        trial.to_csv(path := Path(folder) / "diary.csv", index=False)
        command = ["Rscript", baseline, str(path), str(DAYS), "2", "300", "1000"]
        jags = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    jags_rate = jags["ess"] / jags["cpu_seconds"]
    print(f"JAGS: NIE {jags['nie_mean']} (MCSE {jags['nie_mcse']}), SD {jags['nie_sd']}; {jags_rate:.2f} a second")
    for preset in ("published", "default"):
        sample(trial, preset, seed=0)
        runs = [sample(trial, preset, seed) for seed in range(1, REPEATS + 1)]
        rates = [bulk_ess(nie[np.newaxis])[0] / seconds for nie, seconds in runs]
        pooled = np.concatenate([nie for nie, _ in runs])
        print(
            f"{preset}: NIE {pooled.mean():.5f} (MCSE {mcse(pooled[np.newaxis])[0]:.5f}), SD {pooled.std():.5f}; "
            f"{median(seconds for _, seconds in runs):.2f} CPU s a run; median {median(rates):,.0f} a second "
            f"({min(rates):,.0f} to {max(rates):,.0f}), {median(rates) / jags_rate:,.0f} times JAGS"
        )


if __name__ == "__main__":
    main(sys.argv[1])

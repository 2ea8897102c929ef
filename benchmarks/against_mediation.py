"""A converged default analysis beside R mediation's default, on public trials; then time and memory as n grows.

    python -m benchmarks.against_mediation RSCRIPT ../shared/validation/mediation_baseline.R ../shared/data/trials

Neither side's time includes starting up, compiling or reading the file. Needs R's mediation, and Linux.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import pandas as pd

import dpmed
from benchmarks.scenarios import simulate

REPEATS = 5
SIZES = (1_000, 10_000, 100_000)
# The arm, the mediator, the outcome and the covariates.
TRIALS = {
    "ctn0027": "treat dose_days_w1_4 retained_w21_24 age is_male heroin_at_baseline",
    "ctn0051": "treat opioid_days_w1_4 abstinent_w21_24 age is_male heroin_at_baseline",
    "licorice_gargle": "treat pacu30min_throatPain sore_4h preOp_gender preOp_age preOp_calcBMI",
    "opt": "treat V3.PD.avg Birthweight BL.PD.avg Age Clinic",
    "jobcorps": "assignment pworky2 earny4 female age black hispanic educ educmis everwkd mwearn",
    "polyps": "treat number3m number12m baseline age",
    "cdisc_pilot_wide": "TRT01P adas_chg_w8 cibic_not_worse_w24 adas_base AGE SEX",
}
CDISC_ARMS = {"Placebo": 0, "Xanomeline High Dose": 1}


def read_trial(folder: Path, name: str) -> pd.DataFrame:
    frame = pd.read_csv(folder / f"{name}.csv")[TRIALS[name].split()]
    if "TRT01P" in frame:
        frame = frame.assign(TRT01P=frame.TRT01P.map(CDISC_ARMS)).dropna(subset="TRT01P")
    return frame


def run_r(command: list[str], frame: pd.DataFrame) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "trial.csv", index=False)
        return json.loads(subprocess.run([*command, str(path), *frame.columns], capture_output=True, check=True).stdout)


def run_dpmed(frame: pd.DataFrame, seed: int) -> dict[str, Any]:
    arm, mediator, outcome, *covariates = frame.columns
    began = perf_counter()
    result = dpmed.analyze(frame, treatment=arm, mediator=mediator, outcome=outcome, covariates=covariates, seed=seed)
    nie = result.effects().loc["nie"]
    seconds, fit = perf_counter() - began, result.fits[0]
    assert fit.fit_to_report
    return {"seconds": seconds, "draws": fit.posterior.draws_per_chain, **nie[["mean", "lower", "upper"]]}


def main(rscript: str, baseline: str, folder: str) -> None:
    print("| Trial | R, s | dpmed, s | Times as fast | Draws a chain | NIE in R | NIE in dpmed |\n" + "|---" * 7 + "|")
    for name in TRIALS:
        frame = read_trial(Path(folder), name)
        peer = run_r([rscript, baseline], frame)
        run_dpmed(frame, seed=0)
        runs = [run_dpmed(frame, seed) for seed in range(1, REPEATS + 1)]
        ours = {key: median(run[key] for run in runs) for key in runs[0]}
        print(
            f"| {name} | {peer['seconds']:.2f} | {ours['seconds']:.3f} | {peer['seconds'] / ours['seconds']:.1f} "
            f"| {ours['draws']:,} | {peer['nie']:.3g} ({peer['nie_lower']:.3g}, {peer['nie_upper']:.3g}) "
            f"| {ours['mean']:.3g} ({ours['lower']:.3g}, {ours['upper']:.3g}) |"
        )
    print(
        "\n| People, with 20 covariates | Seconds | Draws a chain | Peak memory of the process, MB |\n"
        + "|---" * 4
        + "|"
    )
    for size in SIZES:
        run = run_dpmed(simulate("twenty_covariates", size, 0), seed=1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {size:,} | {run['seconds']:.2f} | {run['draws']:,} | {peak:,.0f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

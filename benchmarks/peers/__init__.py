"""Running the R scripts in this folder: JAGS, R mediation, BART, Cox's model and lavaan."""

import json
import subprocess
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.scenarios import DAYS, simulate

JAGS_CHAINS, JAGS_WARMUP, JAGS_DRAWS = 2, 300, 1000


def _run(rscript: str, script: str, frame: pd.DataFrame, *arguments: object) -> bytes:
    with TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "trial.csv"), index=False)
        command = [rscript, Path(__file__).parent / script, path, *arguments]
        return subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout


def jags(trial: pd.DataFrame) -> dict[str, float]:
    """The published preset's NIE, its effective draws and their CPU seconds."""
    return json.loads(_run("Rscript", "jags_baseline.R", trial, DAYS, JAGS_CHAINS, JAGS_WARMUP, JAGS_DRAWS))


def mediation(rscript: str, trial: pd.DataFrame) -> dict[str, float]:
    """R mediation at its defaults, timed. The columns are the arm, the mediator, the outcome and the covariates."""
    return json.loads(_run(rscript, "mediation_baseline.R", trial, *trial.columns))


def mediation_and_bart(rscript: str, scenario: str, n: int, replicates: int) -> pd.DataFrame:
    """Each peer's NIE and its interval in each replicate."""
    trials = pd.concat(simulate(scenario, n, replicate).assign(rep=replicate) for replicate in range(replicates))
    with TemporaryDirectory() as folder:
        _run(rscript, "accuracy_baseline.R", trials, path := Path(folder, "estimates.csv"))
        estimates = pd.read_csv(path)
    return estimates.rename(columns={"rep": "replicate", "peer": "method", "mean": "estimate"})


def usual_practice(rscript: str, trials: pd.DataFrame, peer: str, value: float = 0) -> pd.DataFrame:
    """The NIE and its interval in each replicate."""
    return pd.read_csv(BytesIO(_run(rscript, "usual_practice.R", trials, peer, value)))


def answer_of(rscript: str, script: str, trial: pd.DataFrame, *arguments: object) -> dict[str, float]:
    """What one of the timed scripts prints."""
    return json.loads(_run(rscript, script, trial, *arguments))


def seconds_of(rscript: str, script: str, trial: pd.DataFrame, *arguments: object) -> float:
    """Of CPU."""
    return answer_of(rscript, script, trial, *arguments)["seconds"]

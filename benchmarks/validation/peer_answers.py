"""The peers' answers, which are kept so that the study can be rebuilt without R."""

from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import baselines, peers
from benchmarks.designs import DESIGNS, simulate
from benchmarks.scenarios import COMPARED
from benchmarks.validation.agreement import JAGS_SCENARIOS, PUBLIC, jags_trial
from benchmarks.validation.cases import CASES, CLUSTERS, PLAIN, SEVERAL, STANDARD, TIMES, Case

ANSWERS = Path(peers.__file__).with_name("answers")
PEER_REPLICATES = 100
PEER_TITLES = {
    "mediation": "R mediation",
    "dbarts": "BART",
    "cox": "Cox",
    "negbin": "Negative binomial",
    "polr": "Proportional odds",
    "lavaan": "lavaan",
}
WITH_PEERS = [each for each in CASES if each.role == STANDARD and each.method == "regression"]


def _peer_of(case: Case) -> tuple[str, float]:
    """Its name in `usual_practice.R`, and the value that it takes."""
    if case.kind == PLAIN:
        return "linear", baselines.DESIGNS[case.design].confounding
    settings = DESIGNS[case.design].settings
    if case.kind == TIMES:
        return "cox", settings["horizon"]
    if case.kind in (CLUSTERS, SEVERAL):
        return "mixed" if case.kind == CLUSTERS else "lavaan", 0
    return "negbin" if settings["outcome_type"] == "count" else "polr", 0


def simulated_answers(rscript: str, case: Case, replicates: int = PEER_REPLICATES) -> pd.DataFrame:
    if case.design in COMPARED:
        found = peers.mediation_and_bart(rscript, case.design, case.n, replicates)
    else:
        trial = (
            partial(baselines.simulate, case.design, case.n) if case.kind == PLAIN else partial(simulate, case.design)
        )
        trials, (peer, value) = (
            pd.concat(trial(each).assign(replicate=each) for each in range(replicates)),
            _peer_of(case),
        )
        found = peers.usual_practice(rscript, trials, peer, value)
        found["method"] = peer if peer in PEER_TITLES else "mediation"
    return found.assign(design=case.design, n=case.n)


def renew_answers(pool: Executor, rscript: str, folder: Path | None) -> None:
    jags = pd.DataFrame(pool.map(peers.jags, map(jags_trial, JAGS_SCENARIOS)), index=JAGS_SCENARIOS)
    jags.drop(columns="cpu_seconds").to_csv(ANSWERS / "jags.csv", index_label="scenario")
    simulated = pd.concat(pool.map(partial(simulated_answers, rscript), WITH_PEERS))
    simulated.round(4).to_csv(ANSWERS / "simulated.csv", index=False)
    if folder:
        public = pd.DataFrame([each.peer_answer(rscript, folder) for each in PUBLIC.values()], index=list(PUBLIC))
        public[["n", "nie", "nie_lower", "nie_upper"]].to_csv(ANSWERS / "public.csv", index_label="trial")

"""dpmed's answers beside JAGS's on simulated trials, and beside usual practice's on public ones."""

from collections.abc import Callable, Sequence
from functools import partial
from math import hypot
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import dpmed
from benchmarks import peers
from benchmarks.public_trials import TRIALS, read_trial
from benchmarks.scenarios import DAYS, simulate

JAGS_SCENARIOS = ("diary", "strong", "threshold", "hump")
JAGS_PEOPLE = 200
JAGS_SETTINGS = {"treatment": "z", "mediator": "m", "outcome": "y", "preset": "published", "bounds": (0, DAYS)}


def jags_trial(scenario: str) -> pd.DataFrame:
    return simulate(scenario, JAGS_PEOPLE, 0)


def jags_table(answers: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for jags in answers.itertuples():
        ours = dpmed.analyze(jags_trial(jags.scenario), **JAGS_SETTINGS, draws=10_000, seed=1).effects().loc["nie"]
        rows.append(
            {
                "Trial": f"`{jags.scenario}`",
                "NIE in JAGS": f"{jags.nie_mean:.4f} ({jags.nie_mcse:.4f})",
                "NIE in dpmed": f"{ours['mean']:.4f} ({ours.mcse:.4f})",
                "Errors apart": f"{abs(jags.nie_mean - ours['mean']) / hypot(jags.nie_mcse, ours.mcse):.1f}",
                "SD in JAGS": f"{jags.nie_sd:.4f} ({jags.nie_sd / (2 * jags.ess) ** 0.5:.4f})",
                "SD in dpmed": f"{ours.sd:.4f} ({ours.sd / (2 * ours.ess) ** 0.5:.4f})",
            }
        )
    return pd.DataFrame(rows)


def _with_interval(estimate: float, lower: float, upper: float) -> str:
    decimals = 3 if upper - lower < 1 else 1
    return f"{estimate:.{decimals}f} ({lower:.{decimals}f}, {upper:.{decimals}f})"


class Pairing(NamedTuple):
    """A public trial's analysis, and the peer's script with its arguments."""

    title: str
    read: Callable[[Path], pd.DataFrame]
    settings: dict[str, Any]
    peer: str
    script: str
    arguments: Sequence[object]

    def peer_answer(self, rscript: str, folder: Path) -> dict[str, float]:
        frame = self.read(folder)
        return {"n": len(frame.dropna())} | peers.answer_of(rscript, self.script, frame, *self.arguments)


def _plain(name: str) -> Pairing:
    arm, mediator, outcome, *covariates = columns = TRIALS[name].columns.split()
    roles = {"treatment": arm, "mediator": mediator, "outcome": outcome, "covariates": covariates}
    read = partial(read_trial, name=name)
    return Pairing(TRIALS[name].title, read, roles, "R mediation", "mediation_baseline.R", columns)


def _whole(name: str) -> Callable[[Path], pd.DataFrame]:
    return lambda folder: pd.read_csv(folder / f"{name}.csv")


CTN = ["age", "heroin_at_baseline", "is_male"]  # lavaan cannot take the last, which is text
STAYED, DOSE, USE = _whole("ctn0027_landmark"), "dose_days_w1_4", "opioid_days_w1_4"
PUBLIC = {name: _plain(name) for name in TRIALS} | {
    "time": Pairing(
        "CTN-0027, risk of dropping out",
        STAYED,
        {"mediator": DOSE, "outcome": "dropout", "time": "days_after_d28", "mediator_time": 0, "horizon": 120}
        | {"covariates": CTN},
        "Cox",
        "survival_baseline.R",
        ["treat", DOSE, "days_after_d28", "dropout", 120, *CTN],
    ),
    "count": Pairing(
        "CTN-0027, days of opioid use",
        STAYED,
        {"mediator": USE, "outcome": "opioid_days_w5_24", "outcome_type": "count", "covariates": CTN},
        "R mediation, negative binomial",
        "count_baseline.R",
        ["treat", USE, "opioid_days_w5_24", "negbin", *CTN],
    ),
    "several": Pairing(
        "CTN-0027, two mediators",
        STAYED,
        {"mediator": [DOSE, USE], "outcome": "neg_urines_w13_24", "outcome_type": "numeric", "covariates": CTN[:2]},
        "lavaan",
        "lavaan_baseline.R",
        ["treat", f"{DOSE},{USE}", "neg_urines_w13_24", *CTN[:2]],
    ),
    "clusters": Pairing(
        "STAR, classes of 24 schools",
        _whole("star_24_schools"),
        {"mediator": "read_k", "outcome": "read_g1", "cluster": "class", "covariates": ["gender", "free_lunch"]},
        "R mediation, mixed",
        "cluster_baseline.R",
        ["treat", "read_k", "read_g1", "class", "gender", "free_lunch"],
    ),
}


def public_table(answers: pd.DataFrame, folder: Path) -> pd.DataFrame:
    rows = []
    for peer in answers.itertuples():
        frame = (pairing := PUBLIC[peer.trial]).read(folder)
        result = dpmed.analyze(frame, **{"treatment": "treat", "seed": 1} | pairing.settings)
        rows.append(
            {
                "Trial": pairing.title,
                "People (complete)": f"{len(frame):,} ({peer.n:,})",
                "dpmed": _with_interval(*result.effects().loc["nie", ["mean", "lower", "upper"]]),
                "The peer's": _with_interval(peer.nie, peer.nie_lower, peer.nie_upper),
                "Peer": pairing.peer,
            }
        )
    return pd.DataFrame(rows)

"""Fitting many replicates of a simulated trial, and scoring the estimates against the truth."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.scenarios import COMPARED, SCENARIOS, simulate, true_effects
from dpmed.analysis.plan import make_plan
from dpmed.checks.overlap import measure_overlap
from dpmed.data.load import load_table
from dpmed.effects.estimands import contrast_draws
from dpmed.models.driver import chain_maker, random_stream
from dpmed.models.posterior import arm_means
from dpmed.spec import Spec

SIZES = (200, 800)
WARMUP, DRAWS = 100, 600
PEER_REPLICATES = 100
METHODS = {"regression": {"model": "regression"}, "dp": {"model": "dp"}, "published": {"preset": "published"}}

truth_of = cache(true_effects)


class Cell(NamedTuple):
    method: str
    scenario: str
    n: int


def applies(method: str, name: str) -> bool:
    """The published preset is run only on the compared scenarios, whose mediators are counts."""
    if method == "regression":
        return True
    return not (SCENARIOS[name].adjusted or SCENARIOS[name].noise) and (method == "dp" or name in COMPARED)


def fit_replicate(cell: Cell, replicate: int, **settings: object) -> dict[str, float]:
    """One short chain. Each effect's mean and 95% interval, and whether poor overlap would withhold them."""
    frame = simulate(cell.scenario, cell.n, replicate)
    roles = {"treatment": "z", "mediator": "m", "outcome": "y", "covariates": list(frame.columns[3:]), "seed": 0}
    spec = Spec.checked(roles | {"categorical": SCENARIOS[cell.scenario].categorical} | METHODS[cell.method] | settings)
    plan = make_plan(load_table(frame, spec), spec)
    trial = plan.comparisons[0].trial
    chain = chain_maker(plan.model, trial, spec)(random_stream(replicate, cell.n))
    chain.warm_up(WARMUP)
    draws = chain.sample(DRAWS)
    effects = contrast_draws(arm_means(draws.shares, draws.outcomes))
    row = {"withheld": float("nie" in measure_overlap(trial).withheld)}
    for effect in ("nie", "nde"):
        # These plotting positions leave 2.5% beyond each limit on average, however few the draws.
        lower, upper = np.quantile(effects[effect], [0.025, 0.975], method="weibull")
        row |= {effect: effects[effect].mean(), f"{effect}_lower": lower, f"{effect}_upper": upper}
    return row


def score(cell: Cell, replicates: range, **settings: object) -> dict[str, object]:
    """A withheld interval counts as a miss."""
    fits = pd.DataFrame([fit_replicate(cell, replicate, **settings) for replicate in replicates])
    truth = truth_of(cell.scenario)
    covered = {
        effect: ((fits[f"{effect}_lower"] <= value) & (value <= fits[f"{effect}_upper"]) & (fits.withheld == 0)).mean()
        for effect, value in truth.items()
    }
    errors = fits.nie - truth["nie"]
    return cell._asdict() | {
        "replicates": len(fits),
        "withheld": int(fits.withheld.sum()),
        "true_nie": truth["nie"],
        "bias": errors.mean(),
        "rmse": np.sqrt(np.square(errors).mean()),
        "peer_replicates_rmse": np.sqrt(np.square(errors[:PEER_REPLICATES]).mean()),
        "coverage": covered["nie"],
        "width": (fits.nie_upper - fits.nie_lower).mean(),
        "nde_coverage": covered["nde"],
    }

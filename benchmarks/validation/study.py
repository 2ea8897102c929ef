"""Fitting many replicates of a simulated trial."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from benchmarks import baselines, blind, scenarios
from benchmarks.scenarios import COMPARED, MOVING_APART
from dpmed.analysis.fit import Fit
from dpmed.analysis.plan import make_plan
from dpmed.data.load import load_table
from dpmed.errors import InputError
from dpmed.estimands.natural import USUAL_EFFECTS, contrast_draws
from dpmed.models.driver import random_stream
from dpmed.models.posterior import Posterior
from dpmed.spec import Spec

SIZES, REPLICATES = (200, 800), 400
OVERLAP_SIZES, OVERLAP_REPLICATES = (100, 400), 250
PEER_REPLICATES = 100
WARMUP, DRAWS = 100, 600
METHODS = {"regression": {"model": "regression"}, "dp": {"model": "dp"}, "published": {"preset": "published"}}


class Simulated(NamedTuple):
    trial: Callable[[int, int], pd.DataFrame]  # of a size and a replicate
    truth: Callable[[], dict[str, float]]
    sizes: tuple[int, ...]
    settings: dict[str, Any]
    suits_every_model: bool = False


def _scenario(name: str, scenario: scenarios.Scenario) -> Simulated:
    return Simulated(
        partial(scenarios.simulate, name),
        partial(scenarios.true_effects, name),
        OVERLAP_SIZES if name in MOVING_APART else SIZES,
        {"categorical": scenario.categorical, "outcome_type": "numeric" if scenario.noise else None},
        suits_every_model=not (scenario.adjusted or scenario.noise),
    )


def _blind_trial(name: str, n: int, replicate: int) -> pd.DataFrame:
    return blind.simulate(name, replicate)


SIMULATED = {name: _scenario(name, each) for name, each in scenarios.SCENARIOS.items()}
SIMULATED |= {
    name: Simulated(
        partial(baselines.simulate, name),
        partial(baselines.true_effects, name),
        (each.n,),
        {"confounding": each.confounding},
    )
    for name, each in baselines.DESIGNS.items()
}
SIMULATED |= {
    f"blind_{name}": Simulated(partial(_blind_trial, name), partial(blind.truth, name), (each.n,), each.settings)
    for name, each in blind.SCENARIOS.items()
}
BLIND = [name for name in SIMULATED if name.startswith("blind_")]


@cache
def truth_of(name: str) -> dict[str, float]:
    truth = SIMULATED[name].truth()
    return truth | {"total": truth["nie"] + truth["nde"]}


class Cell(NamedTuple):
    method: str
    scenario: str
    n: int

    @property
    def replicates(self) -> int:
        return OVERLAP_REPLICATES if self.scenario in MOVING_APART else REPLICATES


def cells_of(method: str) -> list[Cell]:
    """The published preset is run only on the compared scenarios, whose mediators are counts."""
    return [
        Cell(method, name, n)
        for name, each in SIMULATED.items()
        if method == "regression" or (each.suits_every_model and (method != "published" or name in COMPARED))
        for n in each.sizes
    ]


def _ancova(frame: pd.DataFrame) -> dict[str, float]:
    """The total effect by least squares on the arm and the numeric covariates, with its 95% interval's width."""
    known = frame.drop(columns="m").select_dtypes("number").dropna()
    design = np.column_stack([known.z, np.ones(len(known)), known.drop(columns=["z", "y"])])
    weights, degrees = np.linalg.pinv(design), len(known) - design.shape[1]
    error = np.sqrt(np.square(known.y - design @ (weights @ known.y)).sum() / degrees * np.square(weights[0]).sum())
    return {"ancova": weights[0] @ known.y, "ancova_width": 2 * stdtrit(degrees, 0.975) * error}


def short_fit(frame: pd.DataFrame, settings: dict[str, Any], replicate: int) -> Fit:
    """By one short chain."""
    spec = Spec.checked(settings | {"seed": 0})
    plan = make_plan(load_table(frame, spec), spec)
    sampler = plan.model.sampler(plan.comparisons[0].trial, spec, lambda: None)
    chain = sampler.chain(random_stream(replicate, len(frame)))
    chain.warm_up(WARMUP)
    return Fit(plan.comparisons[0], spec, sampler.completed(Posterior(**chain.sample(DRAWS)._asdict(), chains=1)))


def fit_replicate(cell: Cell, replicate: int) -> dict[str, float]:
    """Each effect's mean and 95% interval, and whether poor overlap would withhold them."""
    frame = (simulated := SIMULATED[cell.scenario]).trial(cell.n, replicate)
    roles = {"treatment": "z", "mediator": "m", "outcome": "y", "covariates": list(frame.columns[3:])}
    try:
        fit = short_fit(frame, roles | simulated.settings | METHODS[cell.method], replicate)
    except InputError:
        return {"replicate": replicate, "withheld": True, "stopped": True}
    effects, overlap = contrast_draws(fit.worlds.means(fit.spec)), fit.overlap
    row = {
        "replicate": replicate,
        "unmatched": overlap.unmatched[0],
        "withheld": "nie" in overlap.withheld,
        "stopped": False,
    }
    for effect in USUAL_EFFECTS:
        # These plotting positions leave 2.5% beyond each limit on average, however few the draws.
        lower, upper = np.quantile(effects[effect], [0.025, 0.975], method="weibull")
        row |= {effect: effects[effect].mean(), f"{effect}_lower": lower, f"{effect}_upper": upper}
    return row | _ancova(frame)


def fit_cell(cell: Cell) -> pd.DataFrame:
    return pd.DataFrame(cell._asdict() | fit_replicate(cell, replicate) for replicate in range(cell.replicates))


def scored(estimates: pd.DataFrame) -> pd.DataFrame:
    """With each replicate's error and width, and whether its intervals hold the truth."""
    truth = pd.DataFrame(map(truth_of, estimates.scenario), index=estimates.index)
    holds = {
        f"{effect}_held": truth[effect].between(estimates[f"{effect}_lower"], estimates[f"{effect}_upper"])
        for effect in truth
    }
    width = estimates.nie_upper - estimates.nie_lower
    return estimates.assign(
        truth=truth.nie, true_total=truth.total, error=estimates.nie - truth.nie, width=width, **holds
    )

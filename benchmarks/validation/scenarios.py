"""Fitting simulated trials with one mediator and a binary or numeric outcome."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from benchmarks import baselines, blind, scenarios
from benchmarks.scenarios import MOVING_APART
from dpmed.analysis.fit import Fit
from dpmed.analysis.plan import make_plan
from dpmed.data.load import load_table
from dpmed.errors import InputError
from dpmed.estimands.natural import USUAL_EFFECTS, contrast_draws
from dpmed.models.driver import random_stream
from dpmed.models.posterior import Posterior
from dpmed.spec import Spec

SIZES, OVERLAP_SIZES = (200, 800), (100, 400)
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


@cache
def truth_of(name: str) -> dict[str, float]:
    truth = SIMULATED[name].truth()
    return truth | {"total": truth["nie"] + truth["nde"]}


def ancova(name: str, n: int, replicate: int) -> list[dict]:
    """The total effect by least squares on the arm and the numeric covariates."""
    known = SIMULATED[name].trial(n, replicate).drop(columns="m").select_dtypes("number").dropna()
    design = np.column_stack([known.z, np.ones(len(known)), known.drop(columns=["z", "y"])])
    weights, degrees = np.linalg.pinv(design), len(known) - design.shape[1]
    error = np.sqrt(np.square(known.y - design @ (weights @ known.y)).sum() / degrees * np.square(weights[0]).sum())
    estimate, reach = weights[0] @ known.y, stdtrit(degrees, 0.975) * error
    return [{"effect": "total", "estimate": estimate, "lower": estimate - reach, "upper": estimate + reach}]


def summarised(draws: np.ndarray) -> dict[str, float]:
    # These plotting positions leave 2.5% beyond each limit on average, however few the draws.
    lower, upper = np.quantile(draws, [0.025, 0.975], method="weibull")
    return {"estimate": draws.mean(), "lower": lower, "upper": upper}


def short_fit(frame: pd.DataFrame, settings: dict[str, Any], replicate: int) -> Fit:
    """By one short chain."""
    spec = Spec.checked(settings | {"seed": 0})
    plan = make_plan(load_table(frame, spec), spec)
    sampler = plan.model.sampler(plan.comparisons[0].trial, spec, lambda: None)
    chain = sampler.chain(random_stream(replicate, len(frame)))
    chain.warm_up(WARMUP)
    return Fit(plan.comparisons[0], spec, sampler.completed(Posterior(**chain.sample(DRAWS)._asdict(), chains=1)))


def fit_replicate(method: str, name: str, n: int, replicate: int) -> list[dict]:
    """A row for each effect, which is empty if it is refused or, unless overlap is what is studied, withheld."""
    frame = (simulated := SIMULATED[name]).trial(n, replicate)
    roles = {"treatment": "z", "mediator": "m", "outcome": "y", "covariates": list(frame.columns[3:])}
    try:
        fit = short_fit(frame, roles | simulated.settings | METHODS[method], replicate)
    except InputError:
        return [{"effect": effect} for effect in USUAL_EFFECTS]
    draws, withheld = contrast_draws(fit.worlds.means(fit.spec)), () if name in MOVING_APART else fit.overlap.withheld
    return [
        {"effect": effect, "unmatched": fit.overlap.unmatched[0]}
        | ({} if effect in withheld else summarised(draws[effect]))
        for effect in USUAL_EFFECTS
    ]

"""Rebuilds the table of sensitivity analysis's memory in docs/performance.md. The machine's load does not affect it.

python -m benchmarks.sensitivity_memory
"""

import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import dpmed
from benchmarks.pages import markdown, write_tables
from dpmed.analysis.fit import Fit

PEOPLE, DRAWS = 600, 2500
SHIFT = (0.3, -0.5)
ANALYSES: dict[str, dict[str, Any]] = {
    "Dirichlet process": {"outcome": "event"},
    "The same, at its shortest": {"outcome": "event", "draws": 500},
    "Regression": {"outcome": "event", "covariates": ["x"]},
    "Numeric outcome": {"outcome": "score", "covariates": ["x"]},
    "Two mediators": {"outcome": "event", "covariates": ["x"], "mediator": ["m", "second"]},
    "Time to an event": {"outcome": "event", "covariates": ["x"], "time": "time", "mediator_time": 0, "horizon": 1.0},
}


def tilt(result: dpmed.Result) -> dict[str, Any]:
    return {result.family.departure: 1.2}


FUNCTIONS: dict[str, Callable[[dpmed.Result], object]] = {
    "`effects` with c": lambda result: result.effects(confounding=0.3),
    "`effects` with χ or δ, ε and ρ": lambda result: result.effects(**tilt(result), epsilon=0.3, rho=(0.0, 0.7)),
    "`effects` with `missing_shift`": lambda result: result.effects(missing_shift=SHIFT),
    "`effects` with both": lambda result: result.effects(**tilt(result), missing_shift=SHIFT),
    "`sensitivity`": lambda result: result.sensitivity(missing_shift=SHIFT),
    "`tipping_points`": lambda result: result.tipping_points(missing_shift=SHIFT),
    "`missing_tipping_points`": lambda result: result.missing_tipping_points(),
    "`assumption5`": lambda result: result.assumption5(**tilt(result), missing_shift=SHIFT),
    "`effects` at another horizon, with χ": lambda result: result.effects(horizon=0.5, chi=1.2),
    "`censoring_tipping_points`": lambda result: result.censoring_tipping_points(),
    "`robustness`": lambda result: result.robustness(),
}


def simulated_trial() -> pd.DataFrame:
    """Its mediators fill the largest usual lattice, of 256 cells, and a tenth of its outcomes are missing."""
    rng, z = np.random.default_rng(0), np.arange(PEOPLE) % 2
    x, m, second = rng.normal([[0], [0.5], [0.3]] * np.array([0 * z, z, z]))
    score = 0.3 * z + 0.5 * m + 0.3 * second + 0.3 * x
    lost = np.where(rng.random(PEOPLE) < 0.1, np.nan, 0)
    outcomes = {
        "event": rng.binomial(1, expit(score)),
        "score": rng.normal(score),
        "time": rng.exponential(np.exp(-score)),
    }
    return pd.DataFrame(
        {"z": z, "x": x, "m": m, "second": second} | {name: each + lost for name, each in outcomes.items()}
    )


def analysed(settings: dict[str, Any]) -> dpmed.Result:
    trial = simulated_trial()
    trial = trial.dropna() if "time" in settings else trial.drop(columns="time")
    return dpmed.analyze(trial, **{"treatment": "z", "mediator": "m", "draws": DRAWS, "seed": 1} | settings)


def draw_bytes(result: dpmed.Result) -> int:
    draws = result.fit().sampled
    return sum(
        each.nbytes
        for each in (draws.means, draws.shares, draws.outcomes, *draws.traces.values(), *draws.arrays.values())
    )


def with_draws_alone(result: dpmed.Result) -> dpmed.Result:
    """Without what it has remembered of earlier settings."""
    fit = result.fit()
    return replace(result, fits=(Fit(fit.comparison, fit.spec, fit.sampled, convergence=fit.convergence),))


def peak_over_draws(result: dpmed.Result, *functions: Callable[[dpmed.Result], object]) -> float:
    fresh = with_draws_alone(result)
    tracemalloc.start()
    for function in functions:
        function(fresh)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1 + peak / draw_bytes(result)


def column(result: dpmed.Result) -> dict[str, str]:
    applicable = {}
    for name, function in FUNCTIONS.items():
        with suppress(dpmed.InputError):
            function(result)  # loads its kernels, which are no part of the measure
            applicable[name] = function
    ratios = {name: peak_over_draws(result, function) for name, function in applicable.items()}
    ratios["All, one after another"] = peak_over_draws(result, *applicable.values())
    return {"The draws, MB": f"{draw_bytes(result) / 1e6:.0f}"} | {
        name: f"{ratio:.2f}" for name, ratio in ratios.items()
    }


def main() -> None:
    table = pd.DataFrame({name: column(analysed(settings)) for name, settings in ANALYSES.items()})
    table = table.reindex(["The draws, MB", *FUNCTIONS, "All, one after another"]).rename_axis("Function").reset_index()
    print(markdown(table))
    write_tables("performance.md", {"sensitivity memory": table})


if __name__ == "__main__":
    main()

"""Simulating one trial and analysing it, with just enough draws to tell whether each interval holds zero."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from dpmed.analysis.plan import Plan
from dpmed.analysis.run import Run
from dpmed.errors import InputError
from dpmed.models.driver import random_stream
from dpmed.planning.simulator import Simulator
from dpmed.spec.planning import Effect

Purpose = Literal["power", "search", "assurance"]
WARMUP = 50
DRAWS = (200, 400, 800)  # the next is taken while a limit is too near zero to call
NEAR = 3.5  # over the root of the draws, in posterior SDs: about 1.3 Monte Carlo errors of a 95% limit
USUAL_LEVEL = 0.95


class Job(NamedTuple):
    scenario: str
    purpose: Purpose
    size: int
    number: int


Intervals = dict[str, tuple[float, float]]  # by effect, without those that are withheld
Replicate = Intervals | str  # or why the analysis was refused


def short_analysis(plan: Plan) -> Intervals:
    """One chain. Its quantiles are unbiased, since the usual ones of so few draws would be too narrow."""
    run, level = Run(plan, threads=1), plan.spec.level
    for draws in DRAWS:
        for _ in run.steps(round(draws * max((1 - USUAL_LEVEL) / (1 - level), 1))):
            pass
        result = run.result()
        assert result is not None
        table = result.fits[0].draws()
        found = {name: table[name].to_numpy() for name in get_args(Effect) if name in table}
        found = {name: values for name, values in found.items() if not np.isnan(values[0])}
        values = np.array(list(found.values()))
        limits = np.quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=1, method="median_unbiased")
        if (abs(limits) >= NEAR / draws**0.5 * values.std(axis=1)).all():
            break
    return {name: (float(lower), float(upper)) for name, lower, upper in zip(found, *limits, strict=True)}


def replicate(simulator: Simulator, seed: int, job: Job) -> Replicate:
    """Its random numbers do not depend on the scenario, so that scenarios differ by less than chance."""
    rng, effects = random_stream(seed, get_args(Purpose).index(job.purpose), job.size, job.number), None
    sampling = {"chains": 1, "warmup": WARMUP, "seed": int(rng.integers(2**62))}
    if job.purpose == "assurance" and simulator.pilot:
        effects = simulator.population.matching(simulator.pilot.draws[rng.integers(len(simulator.pilot.draws))])
    try:
        return short_analysis(simulator.plan(simulator.trial(job.size, rng, effects), **sampling))
    except InputError as refusal:
        return refusal.text

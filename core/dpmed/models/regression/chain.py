"""The regression model as a chain that the driver can run."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.posterior import Chain, Draws
from dpmed.models.regression.design import Design, People, lay_out
from dpmed.models.regression.state import scratch_for, starting_state
from dpmed.models.regression.sweep import TRACES, run_sweeps
from dpmed.models.regression.terms import CURVE_BLOCK, Terms
from dpmed.spec import Spec


class RegressionChain:
    def __init__(self, design: Design, terms: Terms, people: People, cells: int, rng: np.random.Generator) -> None:
        self.design, self.terms, self._cells, self._rng = design, terms, cells, rng
        self.state, self.people = starting_state(rng, design, terms, people)
        self._scratch = scratch_for(self.state, people, cells)

    def warm_up(self, sweeps: int) -> None:
        self._run(sweeps, kept=0)

    def sample(self, sweeps: int) -> Draws:
        return self._run(sweeps, kept=sweeps)

    def _run(self, sweeps: int, kept: int) -> Draws:
        shares = np.empty((kept, 2, self._cells), np.float32)
        outcomes = np.empty((kept, 2, 2, self._cells), np.float32)
        traces = np.empty((kept, len(TRACES)), np.float32)
        model = self.design, self.terms, self.people, self.state, self._scratch
        run_sweeps(self._rng, *model, sweeps, shares, outcomes, traces)
        has_curve = self.terms.block_edges[CURVE_BLOCK] < self.terms.block_edges[CURVE_BLOCK + 1]
        return Draws(shares, outcomes, dict(zip(TRACES if has_curve else TRACES[:-1], traces.T, strict=False)))


def chain_maker(trial: Trial, spec: Spec) -> Callable[[np.random.Generator], Chain]:
    """Does once the work that all chains share."""
    return partial(RegressionChain, *lay_out(trial, spec), len(trial.lattice))

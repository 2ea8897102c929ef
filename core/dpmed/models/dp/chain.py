"""The Dirichlet-process model as a chain that the driver can run."""

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.dp.kernels import KernelTable, kernel_probabilities, kernel_table
from dpmed.models.dp.state import GROUPS, Counts, Schedule, count_people, make_schedule, starting_state, turns_needed
from dpmed.models.dp.sweep import run_sweeps
from dpmed.models.posterior import Draws, Posterior, arm_means
from dpmed.spec import Spec
from dpmed.spec.dp_priors import DpPrior

GROUP_NAMES = ("control, no event", "control, event", "active, no event", "active, event")
OCCUPIED_TRACE = "Occupied atoms"


def concentration_traces(prior: DpPrior) -> dict[str, int]:
    """The name of each K's trace, and a group that has that K."""
    if prior.shared_base:
        return {"K (control)": 0, "K (active)": 2}
    return {f"K ({name})": group for group, name in enumerate(GROUP_NAMES)}


class DpChain:
    def __init__(
        self, counts: Counts, schedule: Schedule, table: KernelTable, prior: DpPrior, rng: np.random.Generator
    ) -> None:
        self._counts, self._schedule, self._table, self._prior, self._rng = counts, schedule, table, prior, rng
        self._state = starting_state(rng, counts, schedule, table.by_location, prior)

    def warm_up(self, sweeps: int) -> None:
        self._run(sweeps, kept=1)

    def sample(self, sweeps: int) -> Draws:
        return self._run(sweeps, kept=sweeps)

    def _run(self, sweeps: int, kept: int) -> Draws:
        cells = len(self._table.log_by_cell)
        shares, outcomes = np.empty((kept, 2, cells), np.float32), np.empty((kept, 2, 1, cells), np.float32)
        concentrations, occupied = np.empty((2, kept, GROUPS), np.int16)
        outputs = shares, outcomes, concentrations, occupied
        run_sweeps(self._rng, self._state, self._counts, self._schedule.kernel, self._table, sweeps, *outputs)
        traces = {name: concentrations[:, group] for name, group in concentration_traces(self._prior).items()}
        traces[OCCUPIED_TRACE] = occupied.sum(axis=1)
        return Draws(arm_means(shares, outcomes), shares, outcomes, traces, {})


class DpSampler:
    """Does once the work that all chains share."""

    knots: np.ndarray | None = None

    def __init__(self, trial: Trial, spec: Spec) -> None:
        self._prior = spec.dp_prior()
        self._counts = count_people(trial.arm, trial.cell, trial.outcome.values, len(trial.lattice))
        self._table = kernel_table(kernel_probabilities(self._prior.kernel, trial.lattice))
        self._schedule = make_schedule(self._counts, self._table.by_location, turns_needed(self._counts))

    def chain(self, rng: np.random.Generator) -> DpChain:
        return DpChain(self._counts, self._schedule, self._table, self._prior, rng)

    def completed(self, posterior: Posterior) -> Posterior:
        return posterior

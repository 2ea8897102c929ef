"""Driving `Run.steps` on a worker thread, and what the window is told on the way."""

from __future__ import annotations

from dataclasses import dataclass, replace
from threading import Event, Thread
from time import perf_counter
from typing import TYPE_CHECKING

from dpmed.spec import NO_REFIT, Spec
from dpmed.spec.sensitivity import SUMMARY_SETTINGS
from dpmed_gui.workers import checkpoint, report_progress
from dpmed_gui.workspace.outcome import horizon_problem
from dpmed_gui.workspace.settings import defaults_of
from dpmed_gui.workspace.words import worded_plan

if TYPE_CHECKING:
    import numpy as np

    from dpmed.analysis.fitted import Fitted
    from dpmed.analysis.plan import Plan
    from dpmed.analysis.run import Run
    from dpmed.checks.convergence import Convergence
    from dpmed.data.comparisons import Comparison
    from dpmed.data.table import Table
    from dpmed.models.driver import Chains
    from dpmed.outcomes import Family

SECONDS_BETWEEN_SNAPSHOTS = 0.12
SHARE_OF_TIME_ON_DIAGNOSTICS = 0.1
MOST_POINTS = 300
FEWEST_DRAWS_TO_JUDGE = 20


@dataclass(frozen=True, eq=False)
class Snapshot:
    comparison: Comparison
    family: Family  # which speaks of the mean that is traced
    draws: int
    traces: dict[str, np.ndarray]  # each [chain, point], thinned
    convergence: Convergence | None
    fraction: float = 1.0
    seconds_left: float = 0.0


def check_inputs(table: Table, spec: Spec) -> Plan:
    """The sensitivity settings and the user's words are laid over the result afterwards, so they are left out."""
    from dpmed.analysis.plan import make_plan

    return make_plan(table, spec.replace(**defaults_of(*NO_REFIT)))


def plan_to_run(table: Table, spec: Spec) -> Plan:
    """Its traces are of the mean that was chosen. A horizon is part of the question, so a wrong one is refused."""
    from dpmed.sensitivity.departures import inapplicable_settings

    plan = check_inputs(table, spec)
    if problem := horizon_problem(spec.horizon, plan):
        raise problem
    others = inapplicable_settings(spec, [each.trial for each in plan.comparisons])
    chosen = {name: getattr(spec, name) for name in SUMMARY_SETTINGS if name not in others}
    return worded_plan(replace(plan, spec=plan.spec.replace(**chosen)), spec)


def thinned(traces: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: trace[:, :: -(-trace.shape[1] // MOST_POINTS)].copy() for name, trace in traces.items()}


class LiveDiagnostics:
    """R-hat and ESS so far, found on a thread of their own, since on a long run they would delay Stop."""

    def __init__(self, chains: Chains) -> None:
        self.chains, self._due = chains, 0.0
        self._latest: Convergence | None = None

    def latest(self) -> Convergence | None:
        if self.chains.draws >= FEWEST_DRAWS_TO_JUDGE and perf_counter() >= self._due:
            self._due = float("inf")
            Thread(target=self._assess, args=(self.chains.store.means(),), daemon=True).start()
        return self._latest

    def _assess(self, means: np.ndarray) -> None:
        from dpmed.checks.convergence import assess

        began = perf_counter()
        self._latest = assess(means, self.chains.sets)
        self._due = began + (perf_counter() - began) / SHARE_OF_TIME_ON_DIAGNOSTICS


def sample(run: Run, draws: int | None, stop: Event) -> Fitted | None:
    """Sample until the run ends or `stop` is set, and give what was drawn."""
    next_snapshot, live = 0.0, None
    for step in run.steps(draws):
        checkpoint()
        if stop.is_set():
            break
        if perf_counter() < next_snapshot:
            continue
        if live is None or live.chains is not step.chains:
            live = LiveDiagnostics(step.chains)
        so_far = step.draws, thinned(step.traces()), live.latest()
        report_progress(Snapshot(step.comparison, step.family, *so_far, step.fraction, step.seconds_left))
        next_snapshot = perf_counter() + SECONDS_BETWEEN_SNAPSHOTS
    return warmed(run.result())


def warmed(result: Fitted | None) -> Fitted | None:
    """With the memos filled that the UI thread reads, since on a large trial each would stall it."""
    for fit in result.fits if result else ():
        _ = fit.warnings, fit.posterior.means, fit.trial.outcome_sd
    return result

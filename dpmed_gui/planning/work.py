"""What the planner works out off the UI thread."""

from contextlib import closing
from dataclasses import replace
from threading import Event
from time import monotonic
from typing import NamedTuple

from dpmed.planning.findings import TrialPlan
from dpmed.planning.simulator import simulators_of
from dpmed.planning.study import Study
from dpmed.report.document import Table
from dpmed.report.figures.model import Figure
from dpmed.report.planning.power import cautions, power_by_size, power_curves
from dpmed.report.planning.sample_size import answers
from dpmed.report.planning.terms import implied_effects
from dpmed.spec.planning import Protocol
from dpmed_gui.workers import checkpoint, report_progress
from dpmed_gui.workers.kernel_cache import wait_for_kernels

SECONDS_BETWEEN_VIEWS = 0.3
FIGURE_HEIGHT = 5.4


class View(NamedTuple):
    """Of a plan's findings."""

    answer: str
    cautions: list[str]
    figure: Figure
    table: Table


def view_of(plan: TrialPlan) -> View | None:
    if not plan.simulated:
        return None
    return View(
        "\n".join(answers(plan, briefly=True)),
        cautions(plan),
        replace(power_curves(plan), height=FIGURE_HEIGHT),
        power_by_size(plan),
    )


def implied_by(protocol: Protocol) -> Table:
    """Refuses terms that cannot be simulated."""
    return implied_effects({name: each.population for name, each in simulators_of(protocol).items()})


def simulate(protocol: Protocol, stop: Event) -> tuple[TrialPlan, View | None]:
    """Reports the fraction done, the trials so far, and their view."""
    study, shown = Study(protocol), monotonic()
    plans = [simulator.specimen()[1] for simulator in study.simulators.values()]
    if all(wait_for_kernels(plan.model.name, stop, plan) for plan in plans):
        with closing(study.steps()) as steps:
            for _ in steps:
                checkpoint()
                if stop.is_set():
                    break
                if monotonic() - shown > SECONDS_BETWEEN_VIEWS:
                    report_progress(study.fraction, study.trials, view_of(study.plan()))
                    shown = monotonic()
    return (found := study.plan()), view_of(found)

"""The project's plan as it is edited and simulated. Findings never stay beside terms that did not give them."""

from functools import partial
from threading import Event
from typing import Any

from PySide6.QtCore import QObject, Signal

from dpmed.errors import InputError
from dpmed.planning.findings import TrialPlan
from dpmed.report.document import Table
from dpmed.spec.planning import CLUSTER_TERMS, FAMILY_TERMS, MAIN, Naming, Protocol, Scenario
from dpmed_gui.planning.work import View, implied_by, simulate, view_of
from dpmed_gui.workers import Task
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.analysis import MOST_UNDO

STATED_BY_KIND = ("effect_on_outcome", "direct_effect", "spillover")  # a slope would otherwise become an odds ratio


def _cleared_by(term: str, value: Any, before: Scenario) -> tuple[str, ...]:
    """The terms that lose their meaning."""
    if term == "outcome_type" and value != before.kind:
        return *FAMILY_TERMS, *STATED_BY_KIND
    if term == "mediator_share" and (value is None) != (before.mediator_share is None):
        return ("mediator_sd",)
    if term == "clustering" and value != "randomised":
        return ("spillover",)
    return CLUSTER_TERMS if term == "cluster_size" and value is None else ()


class Planner(QObject):
    terms_changed = Signal()  # or the scenario on show
    checked = Signal()  # `implied`, or `problem`
    view_changed = Signal()
    run_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.scenario = workspace, MAIN
        self.plan = TrialPlan(protocol=Protocol())
        self.implied: Table | None = None
        self.view: View | None = None
        self.mistyped: dict[str, InputError] = {}
        self.running, self.fraction, self.trials = False, 0.0, 0
        self.earlier: list[TrialPlan] = []
        self.later: list[TrialPlan] = []
        self._refusal: InputError | None = None
        self._checking, self._viewing, self._simulating, self._stop = Task(self), Task(self), Task(self), Event()
        self._simulating.crashed.connect(self.abandon)
        workspace.trial_plan_opened.connect(self._opened)
        self._opened()

    @property
    def protocol(self) -> Protocol:
        return self.plan.protocol

    @property
    def problem(self) -> InputError | None:
        return next(iter(self.mistyped.values()), self._refusal)

    @property
    def can_undo(self) -> bool:
        return bool(self.mistyped or self.earlier)

    @property
    def terms(self) -> Scenario:
        """Of the scenario on show."""
        return self.protocol.scenario(self.scenario)

    def _opened(self) -> None:
        self.abandon()
        self.earlier, self.later = [], []
        self.mistyped.clear()
        self._show(self.workspace.trial_plan or TrialPlan(protocol=Protocol()), afresh=True)

    def _show(self, plan: TrialPlan, afresh: bool = False) -> None:
        before, self.plan = self.plan, plan
        self.scenario = self.scenario if self.scenario in plan.protocol.scenarios else MAIN
        if afresh or not plan.protocol.same_numbers(before.protocol):
            self.abandon()
            self._viewing.cancel()
            self._set_view(None)
            self._checked(None, None)
            self._checking.start(
                partial(implied_by, plan.protocol), partial(self._checked, problem=None), partial(self._checked, None)
            )
        if not self.running:
            self._viewing.start(partial(view_of, plan), self._set_view)
        self.terms_changed.emit()

    def _checked(self, implied: Table | None, problem: InputError | None) -> None:
        self.implied, self._refusal = implied, problem
        self.checked.emit()

    def _set_view(self, view: View | None) -> None:
        self.view = view
        self.view_changed.emit()

    def _keep(self, plan: TrialPlan) -> None:
        self.earlier, self.later = [*self.earlier[-MOST_UNDO:], self.plan], []
        self._show(plan)
        self.workspace.set_trial_plan(plan)

    def set_protocol(self, protocol: Protocol) -> None:
        """Undoably."""
        if protocol != self.protocol:
            same = protocol.same_numbers(self.protocol)
            self._keep(self.plan.model_copy(update={"protocol": protocol}) if same else TrialPlan(protocol=protocol))

    def edit(self, term: str, value: Any) -> None:
        """A term of the trial changes in the scenario on show. None is its default. Raises InputError if not valid."""
        protocol, cleared = self.protocol, _cleared_by(term, value, self.terms)
        changes = {name: Protocol.model_fields[name].default for name in (term, *cleared)}
        changes |= {} if value is None else {term: value}
        if self.scenario == MAIN or term not in Scenario.model_fields:
            others = {name: _without(own, cleared) for name, own in protocol.scenarios.items()}
            changed = protocol.replace(**changes, scenarios=others)
        else:
            own = self.terms.replace(**changes)
            differences = {name: each for name, each in own if each != getattr(protocol, name)}
            changed = protocol.replace(scenarios=protocol.scenarios | {self.scenario: differences})
        for name in changes:
            self.mistyped.pop(name, None)
        self.set_protocol(changed)
        self.checked.emit()

    def set_mistyped(self, term: str, problem: InputError) -> None:
        self.mistyped[term] = InputError(problem.text, field=term, fix=problem.fix)
        self.checked.emit()

    def show_scenario(self, name: str) -> None:
        self.scenario = name
        self._forget_mistyped()

    def _forget_mistyped(self) -> None:
        self.mistyped.clear()
        self.terms_changed.emit()
        self.checked.emit()

    def _step(self, source: list[TrialPlan], target: list[TrialPlan]) -> None:
        if source and not self.mistyped:
            self.abandon()
            target.append(self.plan)
            self._show(source.pop())
            self.workspace.set_trial_plan(self.plan)
        self._forget_mistyped()

    def undo(self) -> None:
        self._step(self.earlier, self.later)

    def redo(self) -> None:
        self._step(self.later, self.earlier)

    def start(self) -> None:
        if self.running or self.mistyped:
            return
        self._stop = Event()
        self.running, self.fraction, self.trials = True, 0.0, 0
        self._viewing.cancel()
        work = partial(simulate, self.protocol, self._stop)
        self._simulating.start(work, lambda made: self._simulated(*made), self._refused, self._progressed)
        self.run_changed.emit()

    def stop(self) -> None:
        """The trials so far are kept, and marked as incomplete."""
        self._stop.set()

    def abandon(self) -> None:
        self._simulating.cancel()
        self.running = False
        self.run_changed.emit()

    def _progressed(self, fraction: float, trials: int, view: View | None) -> None:
        self.fraction, self.trials = fraction, trials
        self._set_view(view)
        self.run_changed.emit()

    def _simulated(self, found: TrialPlan, view: View | None) -> None:
        self.abandon()
        if view is None or (self.plan.complete and not found.complete):
            self.workspace.message.emit("Stopped. The earlier result stays." if self.plan.simulated else "Stopped.")
            self._show(self.plan)
            return
        # The seed is now known, and names may have been edited meanwhile.
        protocol = found.protocol.replace(**self.protocol.model_dump(include=set(Naming.model_fields)))
        self.plan = self.plan.model_copy(update={"protocol": protocol})
        self._keep(found.model_copy(update={"protocol": protocol}))
        self._set_view(view)

    def _refused(self, problem: InputError) -> None:
        self.abandon()
        self._checked(self.implied, problem)
        self.workspace.message.emit(f"Not simulated. {problem}")


def _without(changes: dict[str, Any], terms: tuple[str, ...]) -> dict[str, Any]:
    return {term: value for term, value in changes.items() if term not in terms}

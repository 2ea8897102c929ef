"""The steps, and how each stands."""

from importlib import import_module
from typing import Literal, NamedTuple

from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.outcome import stated_family
from dpmed_gui.workspace.settings import is_unanswered, step_of

Status = Literal["waiting", "ready", "running", "done", "out of date", "needs attention", "problem"]


class Step(NamedTuple):
    module: str
    panel: str
    subtitle: str = ""  # for a title that means nothing to a newcomer

    def panel_class(self) -> type:
        return getattr(import_module(f"dpmed_gui.panels.{self.module}"), self.panel)


STEPS = {
    "Data": Step("data", "DataPanel"),
    "Model": Step("model", "ModelPanel"),
    "Run": Step("run", "RunPanel"),
    "Effects": Step("effects", "EffectsPanel"),
    "Sensitivity": Step("sensitivity", "SensitivityPanel"),
    "Assumption 5": Step("assumption5", "Assumption5Panel", "who gains, who loses"),
    "Checks": Step("checks", "ChecksPanel"),
    "Report": Step("report", "ReportPanel"),
}
STATUS_ICONS: dict[Status, tuple[str, str]] = {
    "waiting": ("circle-outline", "faint"),
    "ready": ("arrow-right-circle-outline", "accent"),
    "running": ("progress-clock", "accent"),
    "done": ("check-circle", "good"),
    "out of date": ("history", "warning"),
    "needs attention": ("alert", "warning"),
    "problem": ("alert-octagon", "problem"),
}


def _assumption5_applies(workspace: Workspace) -> bool:
    """While the roles are unsettled, it is taken to apply unless they already rule it out."""
    result, spec = workspace.result, workspace.spec
    if plan := result.plan if result else workspace.plan:
        family = result.family if result else plan.family
        return not family.assumption5_obstacle and any(each.trial.has_one_scale for each in plan.comparisons)
    stated = stated_family(spec) if workspace.table else None
    return not (stated and stated.assumption5_obstacle) and not (spec.mediator[1:] and spec.paths != "separate")


def offered_steps(workspace: Workspace) -> list[str]:
    """Those that apply, and one that holds a setting at fault."""
    at_fault = workspace.problem and step_of(workspace.problem)
    return [step for step in STEPS if step != "Assumption 5" or step == at_fault or _assumption5_applies(workspace)]


def statuses(workspace: Workspace) -> dict[str, Status]:
    result, problem = workspace.result, workspace.problem
    found: dict[str, Status] = dict.fromkeys(STEPS, "waiting")
    if result:
        unfit = not (result.complete and result.converged)
        found = dict.fromkeys(STEPS, "out of date" if result.out_of_date else "needs attention" if unfit else "done")
        if not result.out_of_date:
            checks: dict[str | None, Status] = {None: "ready", "pass": "done", "warn": "needs attention"}
            found["Checks"] = "problem" if unfit else checks.get(workspace.worst_check, "problem")
            if not unfit:
                found["Report"] = "done" if workspace.current.exported == result.spec else "ready"
    elif workspace.plan and not problem:
        found["Run"] = "ready"
    found["Data"] = "done" if workspace.table else "ready"
    found["Model"] = "done" if workspace.plan else "waiting"
    if problem:
        found[step_of(problem)] = "ready" if is_unanswered(problem, workspace.spec) else "problem"
    if workspace.runner.running:
        found["Run"] = "running"
    return found

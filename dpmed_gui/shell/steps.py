"""The steps, and how each stands."""

from importlib import import_module
from typing import Literal, NamedTuple

from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import step_of

Status = Literal["waiting", "ready", "running", "done", "out of date", "needs attention", "problem", "does not apply"]


class Step(NamedTuple):
    module: str
    panel: str

    def panel_class(self) -> type:
        return getattr(import_module(f"dpmed_gui.panels.{self.module}"), self.panel)


STEPS = {
    "Data": Step("data", "DataPanel"),
    "Model": Step("model", "ModelPanel"),
    "Run": Step("run", "RunPanel"),
    "Effects": Step("effects", "EffectsPanel"),
    "Sensitivity": Step("sensitivity", "SensitivityPanel"),
    "Assumption 5": Step("assumption5", "Assumption5Panel"),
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
    "does not apply": ("minus-circle-outline", "faint"),
}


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
    # Until there is a result, a family with several means may yet be given one to which it applies.
    planned = workspace.plan.family if workspace.plan and not workspace.plan.family.has_curves else None
    family, plan = (result.family, result.plan) if result else (planned, workspace.plan)
    if (family and family.assumption5_obstacle) or (
        plan and not any(each.trial.has_one_scale for each in plan.comparisons)
    ):
        found["Assumption 5"] = "does not apply"
    if problem:
        found[step_of(problem)] = "problem"
    if workspace.runner.running:
        found["Run"] = "running"
    return found

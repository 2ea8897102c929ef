"""A trial's plan as a project, and following the plan that one holds."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dpmed.errors import InputError
from dpmed.planning.findings import TrialPlan
from dpmed.planning.following import following
from dpmed.project.contents import Project
from dpmed.project.reading import open_project
from dpmed.project.writing import save_project


def project_at(path: str | os.PathLike[str]) -> Project:
    """Empty if there is none yet."""
    return open_project(path) if Path(path).suffix.lower() == ".dpmed" and Path(path).is_file() else Project(())


def save_plan(plan: TrialPlan, path: str | os.PathLike[str]) -> None:
    """The analyses of a project that is already there, such as the pilot's, are kept."""
    save_project(replace(project_at(path), plan=plan), path)


def open_plan(path: str | os.PathLike[str]) -> TrialPlan:
    if (plan := open_project(path).plan) is None:
        raise InputError(f"{Path(path).name} holds no plan.", field="plan")
    return plan


def under_plan(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Where `plan` is a plan or its project, its settings stand in for those that are not given."""
    plan, given = settings.get("plan"), dict(settings)
    if isinstance(plan, os.PathLike) or (isinstance(plan, str) and not plan.startswith("{")):
        plan = open_plan(plan)
    if not isinstance(plan, TrialPlan):
        return given
    planned = following(plan)
    if given.get("outcome_type") not in (None, planned["outcome_type"]):
        planned = {
            name: value for name, value in planned.items() if name not in ("mediator_time", "horizon", "summary")
        }
    return planned | given | {"plan": planned["plan"]}

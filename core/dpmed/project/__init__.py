"""Saving and opening projects: named analyses, each with its data, its spec and perhaps its result; and a plan."""

import os

from dpmed.analysis.fitted import Fitted
from dpmed.errors import InputError
from dpmed.project.contents import Analysis, Project
from dpmed.project.reading import open_project, plan_in
from dpmed.project.writing import save_project
from dpmed.wording import quoted

__all__ = ["Analysis", "Project", "open_project", "save_project", "save_result"]


def save_result(result: Fitted, path: str | os.PathLike[str], source: str | None = None) -> None:
    """A trial's plan that is already in that file stays there."""
    analysis = Analysis("Analysis 1", result.spec, result.plan.table, source, result)
    save_project(Project((analysis,), plan=plan_in(path)), path)


def choose_analysis(project: Project, name: str | None) -> Analysis:
    """By default, the one that was on show when the project was saved."""
    names = [analysis.name for analysis in project.analyses]
    if not names:
        raise InputError("The project holds a plan, and no analysis.", fix="Open it with dpmed power or load_plan.")
    if name is not None and name not in names:
        raise InputError(f"The project has no analysis called “{name}”.", fix=f"It has {quoted(names)}.")
    return project.analyses[project.current if name is None else names.index(name)]

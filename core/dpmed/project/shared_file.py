"""A project's file, which another window or program may save while it is open here."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from dpmed.digest import digest_of
from dpmed.errors import InputError
from dpmed.project import Analysis, Project, open_project, save_project


class ChangedMeanwhile(InputError):
    """Saving would erase what someone else has saved."""


def _mark_of(analysis: Analysis) -> str:
    """The same for an analysis and its saved copy, and different once it is renamed, edited or run."""
    table, result = analysis.table, analysis.result
    run = result and (result.made, result.checksum, result.spec.model_dump_json(), result.complete)
    parts = analysis.name, analysis.spec.model_dump_json(), table and table.checksum, run
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _plan_mark(project: Project) -> str:
    return hashlib.sha256((project.plan.model_dump_json() if project.plan else "").encode()).hexdigest()


@dataclass
class SharedFile:
    """`digest` and `marks` are of what it held when last opened or saved here. Without them, saving replaces it."""

    path: Path
    digest: str | None = None
    marks: tuple[str, ...] = ()

    def _know(self, digest: str | None, project: Project) -> None:
        self.digest, self.marks = digest, (*map(_mark_of, project.analyses), _plan_mark(project))

    def open(self) -> Project:
        digest = digest_of(self.path)  # first, so that a save during the reading counts as a change
        self._know(digest, project := open_project(self.path))
        return project

    def save(self, project: Project) -> None:
        if self.digest and digest_of(self.path) not in (self.digest, None):
            raise ChangedMeanwhile(f"{self.path.name} has changed since this window opened or saved it.")
        save_project(project, self.path)
        self._know(digest_of(self.path), project)

    def others_work(self, own: Project) -> tuple[Project, "SharedFile"]:
        """What was added or changed elsewhere, and the file to save to once that has been taken in."""
        now, familiar = SharedFile(self.path), {*self.marks, *map(_mark_of, own.analyses)}
        taken, found = {analysis.name for analysis in own.analyses}, []
        for analysis in (theirs := now.open()).analyses:
            if _mark_of(analysis) not in familiar:
                taken.add(name := next(each for each in _names_for(analysis.name) if each not in taken))
                found.append(replace(analysis, name=name))
        plan = None if _plan_mark(theirs) in (*self.marks, _plan_mark(own)) else theirs.plan
        if plan and own.plan and _plan_mark(own) not in self.marks:
            raise InputError("The trial's plan has been changed both here and elsewhere, and a project holds one.")
        return Project(tuple(found), plan=plan), now


def _names_for(name: str) -> Iterator[str]:
    yield name
    yield f"{name} (saved elsewhere)"
    yield from (f"{name} (saved elsewhere, {number})" for number in count(2))

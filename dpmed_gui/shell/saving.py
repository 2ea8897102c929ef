"""Saving the project, and asking before anything that is unsaved is given up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from dpmed.errors import InputError
from dpmed_gui.shell.autosave import Autosave
from dpmed_gui.shell.copies import note_origin
from dpmed_gui.shell.opening import restored
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.numbers import finish_typing
from dpmed_gui.workers import Task
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.analysis import Analysis
from dpmed_gui.workspace.preferences import remember_file

if TYPE_CHECKING:
    from dpmed.planning.findings import TrialPlan
    from dpmed.project import Project
    from dpmed.project.shared_file import SharedFile

CHANGED_ELSEWHERE = (
    "Another window or program has saved it. “Keep both” adds its new and changed analyses to yours, and saves them "
    "all. “Save as” leaves it alone."
)


def _place(workspace: Workspace) -> int:
    """Of the analysis on show. A project may hold only a plan."""
    return workspace.analyses.index(workspace.current) if workspace.analyses else 0


def _snapshot(workspace: Workspace) -> Project:
    """The project as it stands now, so that the user may go on working while it is written."""
    from dpmed import project

    saved = tuple(
        project.Analysis(each.name, spec, table, str(source) if source else None, each.shown())
        for each in workspace.analyses
        for spec, table, source in [each.inputs]
    )
    return project.Project(saved, _place(workspace), workspace.trial_plan)


class Saving(QObject):
    changed = Signal()  # `unsaved`, or `project_path`

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self.file: SharedFile | None = None
        self._saved_revision = 0
        self._task, self._tell = Task(self, must_finish=True), partial(dialogs.tell_problem, window)
        self.autosave = Autosave(self, self._copy_writer)
        self.autosave.failed.connect(workspace.message)
        self._projects = 0  # opened or closed so far
        workspace.modified.connect(self._modified)
        workspace.trial_plan_opened.connect(self._count_project)

    @property
    def unsaved(self) -> bool:
        return self._workspace.has_work and self._workspace.revision != self._saved_revision

    @property
    def project_path(self) -> Path | None:
        return self.file.path if self.file else None

    def _copy_writer(self, copy: Path) -> Callable[[], None]:
        from dpmed.project import save_project

        project, file = _snapshot(self._workspace), self.file and replace(self.file)

        def write() -> None:
            save_project(project, copy)
            if file:  # second, since a note newer than its copy would let the copy be saved over newer work
                note_origin(copy, file)

        return write

    def _count_project(self) -> None:
        self._projects += 1

    def _modified(self) -> None:
        if self.unsaved:
            self.autosave.schedule()
        self.changed.emit()

    def mark_saved(self, revision: int) -> None:
        self._saved_revision = revision
        if not self.unsaved:
            self.autosave.discard()
        self.changed.emit()

    def after_asking(self, go_on: Callable[[], object]) -> None:
        """Go on at once if nothing would be lost, and otherwise once the work is saved or given up."""
        finish_typing()
        if not (self.unsaved or self._workspace.runner.running):
            go_on()
            return
        running = " The run that is under way will be given up." if self._workspace.runner.running else ""
        detail = f"Its settings and results will otherwise be lost.{running}"
        answer = dialogs.ask(self._window, "Save this project first?", detail, "Save", "Don't save", "Cancel")
        if answer == "Save":
            self.save(go_on)
        elif answer == "Don't save":
            go_on()

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self.project_path:
            self.save_to(self.project_path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        name = (self.project_path or self._workspace.path or Path("project")).stem
        if path := dialogs.choose_to_save(self._window, "Save the project", name, {"dpmed": "dpmed project"}):
            self.save_to(path, then)

    def save_to(self, path: Path, then: Callable[[], object] | None = None) -> None:
        from dpmed.project.shared_file import ChangedMeanwhile, SharedFile

        finish_typing()
        file = self.file if self.file and self.file.path.resolve() == path.resolve() else SharedFile(path.absolute())
        revision, analyses, projects = self._workspace.revision, list(self._workspace.analyses), self._projects

        def saved(_: None) -> None:
            remember_file(path)
            self._workspace.message.emit(f"Saved {path.name}.")
            if any(each in self._workspace.analyses for each in analyses) or projects == self._projects:
                self.file = file
                self.mark_saved(revision)
            if then and self.unsaved:  # a run has ended meanwhile
                self.after_asking(then)
            elif then:
                then()

        def failed(problem: InputError) -> None:
            if not (isinstance(problem, ChangedMeanwhile) and file is self.file):
                self._tell(problem)
                return
            answer = dialogs.ask(self._window, problem.text, CHANGED_ELSEWHERE, "Keep both", "Save as…", "Cancel")
            if answer == "Keep both":
                self._keep_both(file, then)
            elif answer == "Save as…":
                self.save_as(then)

        self._task.start(partial(file.save, _snapshot(self._workspace)), saved, failed)

    def _keep_both(self, file: SharedFile, then: Callable[[], object] | None) -> None:
        workspace, own = self._workspace, _snapshot(self._workspace)

        def read() -> tuple[list[Analysis], TrialPlan | None, SharedFile]:
            theirs, now = file.others_work(own)
            return [*map(restored, theirs.analyses)], theirs.plan, now

        def take_in(found: tuple[list[Analysis], TrialPlan | None, SharedFile]) -> None:
            if file is self.file:
                theirs, plan, self.file = found
                workspace.set_analyses([*workspace.analyses, *theirs], _place(workspace))
                if plan:
                    workspace.set_trial_plan(plan, opened=True)
                self.save(then)

        def unreadable(problem: InputError) -> None:
            dialogs.tell(
                self._window, problem.text, "Nothing was saved. Use Save as, to keep your work in another file."
            )

        self._task.start(read, take_in, unreadable)

    def save_spec(self) -> None:
        """The settings alone, which `dpmed rerun` repeats."""
        from dpmed.project.spec_file import save_spec

        finish_typing()
        spec, data = self._workspace.to_repeat()
        if path := dialogs.choose_to_save(self._window, "Save the settings", f"{data.stem} spec", {"json": "Spec"}):
            said = f"Saved {path.name}. The command dpmed rerun repeats it."
            self._task.start(
                lambda: save_spec(spec, data, path), lambda _: self._workspace.message.emit(said), self._tell
            )

"""Opening, reloading and closing. Nothing is discarded unasked, or before its successor has been read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QWidget

from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed.spec.source import Source
from dpmed_gui.shell import opening
from dpmed_gui.shell.copies import is_orphan, remove_copy
from dpmed_gui.shell.opening import PROJECT_SUFFIX, Opened
from dpmed_gui.shell.saving import Saving
from dpmed_gui.widgets import dialogs
from dpmed_gui.workers import Task
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.preferences import remember_file

if TYPE_CHECKING:
    from dpmed.example import ExampleName

PAINTING_MS = 30  # for the Data step, before the builder is made
ANY_FILES = (
    f"Data and projects (*{PROJECT_SUFFIX} {dialogs.DATA_PATTERNS});;Projects (*{PROJECT_SUFFIX});;All files (*)"
)


class Files(QObject):
    activity = Signal(str)  # what is being read; empty once it has been
    replacing = Signal()  # all the analyses, and `opened` follows
    opened = Signal()

    def __init__(self, window: QWidget, workspace: Workspace, saving: Saving) -> None:
        super().__init__(window)
        self._window, self._workspace, self.saving = window, workspace, saving
        self._reading, self._tell = Task(self), partial(dialogs.tell_problem, window)
        self._arrive: Callable[[Opened], None] = self._show  # for the data that were last asked for
        self.opened.connect(lambda: QTimer.singleShot(PAINTING_MS, self, self._build_if_adam))
        self._reading.crashed.connect(partial(self.activity.emit, ""))

    def choose_and_open(self) -> None:
        if path := dialogs.choose_to_open(self._window, "Open a data file or project", ANY_FILES):
            self.open(path)

    def open_for_plan(self) -> None:
        """The trial's data join the project of its plan."""
        if path := dialogs.choose_to_open(self._window, "Open the trial's data", dialogs.DATA_FILES):
            self.open(path, for_plan=True)

    def open(self, path: Path, for_plan: bool = False) -> None:
        path, is_project = path.absolute(), path.suffix.lower() == PROJECT_SUFFIX
        self._arrive = self._join_plan if for_plan and not is_project else self._show

        def show(opened: Opened) -> None:
            remember_file(path)
            self._arrive(opened)

        if is_project:
            self._read(path.name, lambda: opening.read_project(path), show)
        else:
            self._read(path.name, lambda: opening.read_data(path), show, partial(self._unreadable, path, True))

    def _build_if_adam(self) -> None:
        """No one set of an ADaM study holds the arm, the mediator and the outcome, so the builder opens at once."""
        workspace = self._workspace
        if workspace.path and not (workspace.spec.build or self.saving.file or workspace.result):
            from dpmed_gui.importing.file_menu import is_in_adam_study

            if is_in_adam_study(workspace.path):
                self.build()

    def open_example(self, name: "ExampleName" = "weight") -> None:
        self._read("the example", lambda: opening.read_example(name), self._show)

    def recover(self, orphan: Path) -> None:
        self._read("the unsaved work", lambda: opening.read_orphan(orphan), partial(self._show, orphan=orphan))

    def discard_orphan(self, orphan: Path) -> None:
        question = "Discard the unsaved work?", "It cannot be recovered afterwards."
        if dialogs.ask(self._window, *question, "Discard", "Cancel") == "Discard" and is_orphan(orphan):
            remove_copy(orphan)

    def close_project(self) -> None:
        self._reading.cancel()
        self.activity.emit("")
        self._show(Opened([]))

    def stop(self) -> None:
        """The window is closing, and its work has been saved or given up."""
        self._reading.cancel()
        self.saving.mark_saved(self._workspace.revision)

    def _show(self, opened: Opened, orphan: Path | None = None) -> None:
        def show() -> None:
            self.replacing.emit()
            self.saving.file = opened.file
            self._workspace.set_trial_plan(opened.plan, opened=True)
            self._workspace.set_analyses(opened.analyses, opened.current)
            if orphan:
                self.saving.autosave.adopt(orphan)
            else:
                self.saving.mark_saved(self._workspace.revision)
            self.opened.emit()

        self.saving.after_asking(show)

    def _join_plan(self, opened: Opened) -> None:
        workspace, (analysis,) = self._workspace, opened.analyses
        analysis.name = workspace.unused_name(1)
        workspace.set_analyses([*workspace.analyses, analysis], -1)
        self.opened.emit()
        self.follow_plan()

    def follow_plan(self) -> None:
        """Give the analysis on show the plan's settings, undoably."""
        from dpmed.planning.following import following

        workspace, analysis, plan = self._workspace, self._workspace.current, self._workspace.trial_plan

        def follow(settings: dict[str, Any]) -> None:
            if workspace.current is analysis:
                workspace.edit(**settings)
                workspace.message.emit(f"{analysis.name} follows the plan. Its report will list any departure from it.")

        if plan:
            self._read("the plan", partial(following, plan), follow)

    def _read(
        self,
        name: str,
        work: Callable[[], Any],
        done: Callable[[Any], object],
        failed: Callable[[InputError], object] | None = None,
    ) -> None:
        def ending(callback: Callable[[Any], object], value: object) -> None:
            self.activity.emit("")
            callback(value)

        self.activity.emit(f"Opening {name}…")

        def progress(fraction: float, doing: str) -> None:
            self.activity.emit(f"{doing or f'Opening {name}'}… {fraction:.0%}")

        self._reading.start(work, partial(ending, done), partial(ending, failed or self._tell), progress)

    def _unreadable(self, path: Path, as_new: bool, problem: InputError) -> None:
        if problem.field in Source.model_fields:
            self.show_import(path, as_new)
        else:
            self._tell(problem)

    def reload(self) -> None:
        if self._workspace.path:
            self._replace_with(self._workspace.path)

    def replace_data(self) -> None:
        """Corrected data for the same analysis."""
        if path := dialogs.choose_to_open(self._window, "Replace the data, keeping the settings", dialogs.DATA_FILES):
            self._replace_with(path)

    def _replace_with(self, path: Path) -> None:
        work = partial(opening.read_table, path, self._workspace.spec)
        self._give_current(path, work, {}, partial(self._unreadable, path, False))

    def _give_current(
        self,
        path: Path,
        work: Callable[[], Any],
        changes: dict[str, Any],
        failed: Callable[[InputError], object] | None = None,
    ) -> None:
        """The table is for the analysis on show now, and for no other that may be by the time it is read."""
        workspace, analysis = self._workspace, self._workspace.current

        def give(table: Any) -> None:
            if workspace.current is analysis:
                workspace.set_data(table, path, changes)
                workspace.message.emit(f"Read {path.name}.")
            else:
                workspace.message.emit(f"{path.name} was not used, since another analysis is on show.")

        self._read(path.name, work, give, failed)

    def import_options(self) -> None:
        if self._workspace.path:
            self.show_import(self._workspace.path, as_new=False)

    def show_import(self, path: Path, as_new: bool) -> None:
        from dpmed_gui.importing import ImportDialog

        self._show_dialog(ImportDialog(path, Spec() if as_new else self._workspace.spec, self._window), as_new)

    def build(self) -> None:
        from dpmed_gui.importing import BuildDialog

        if self._workspace.path:
            self._show_dialog(BuildDialog(self._workspace.path, self._workspace.spec, self._window), as_new=False)

    def _show_dialog(self, dialog: Any, as_new: bool) -> None:
        def accept() -> None:
            table, source, changes = dialog.table, Path(dialog.path), dialog.changes
            if as_new:
                remember_file(source)
                self._read(source.name, lambda: opening.first_analysis(table, source, changes), self._arrive)
            else:
                self._give_current(source, lambda: opening.checksummed(opening.as_example(table, source)), changes)

        dialog.accepted.connect(accept)
        dialog.finished.connect(dialog.deleteLater)
        QTimer.singleShot(0, dialog, dialog.open)  # making and showing it in one turn would be felt

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """macOS hands over a double-clicked file as an event."""
        if isinstance(event, QFileOpenEvent):
            self.open(Path(event.file()))
        return False

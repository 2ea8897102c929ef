"""Opening, saving and closing. Nothing is discarded unasked, or before its successor has been read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QWidget

from dpmed.data.read.formats import EXTENSIONS
from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed.spec.source import Source
from dpmed_gui.preferences import remember_file
from dpmed_gui.shell import opening
from dpmed_gui.shell.autosave import Autosave
from dpmed_gui.shell.opening import PROJECT_SUFFIX, Opened
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.editors import finish_typing
from dpmed_gui.workers import Task
from dpmed_gui.workspace import Workspace

DATA_PATTERNS = " ".join(f"*{extension}" for extension in EXTENSIONS)
DATA_FILES = f"Data ({DATA_PATTERNS});;All files (*)"
ANY_FILES = f"Data and projects (*{PROJECT_SUFFIX} {DATA_PATTERNS});;Projects (*{PROJECT_SUFFIX});;All files (*)"


class Files(QObject):
    activity = Signal(str)  # what is being read; empty once it has been
    opened = Signal()
    saved_state_changed = Signal()

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self.project_path: Path | None = None
        self._saved_revision = 0
        self._reading, self._saving = Task(self), Task(self, must_finish=True)
        self._saving_spec = Task(self, must_finish=True)
        self._reading.crashed.connect(partial(self.activity.emit, ""))
        self.autosave = Autosave(self, partial(opening.project_writer, workspace))
        self.autosave.failed.connect(workspace.message)
        workspace.modified.connect(self._modified)

    @property
    def unsaved(self) -> bool:
        return bool(self._workspace.analyses) and self._workspace.revision != self._saved_revision

    def _modified(self) -> None:
        if self.unsaved:
            self.autosave.schedule()
        self.saved_state_changed.emit()

    def _mark_saved(self, revision: int) -> None:
        self._saved_revision = revision
        if not self.unsaved:
            self.autosave.discard()
        self.saved_state_changed.emit()

    def after_asking(self, go_on: Callable[[], object]) -> None:
        """Go on at once if nothing would be lost, and otherwise once the work is saved or given up."""
        finish_typing()
        if not (self.unsaved or self._workspace.running):
            go_on()
            return
        running = " The run that is under way will be given up." if self._workspace.running else ""
        detail = f"Its settings and results will otherwise be lost.{running}"
        answer = dialogs.ask(self._window, "Save this project first?", detail, "Save", "Don't save", "Cancel")
        if answer == "Save":
            self.save(go_on)
        elif answer == "Don't save":
            go_on()

    def choose_and_open(self) -> None:
        if path := dialogs.choose_to_open(self._window, "Open a data file or project", ANY_FILES):
            self.open(path)

    def open(self, path: Path) -> None:
        path = path.absolute()

        def show(opened: Opened) -> None:
            remember_file(path)
            self._show(opened, path if is_project else None)

        if is_project := path.suffix.lower() == PROJECT_SUFFIX:
            self._read(path.name, lambda: opening.read_project(path), show)
        else:
            self._read(path.name, lambda: opening.read_data(path), show, partial(self._unreadable, path, True))

    def open_example(self) -> None:
        self._read("the example", opening.read_example, self._show)

    def recover(self, orphan: Path) -> None:
        self._read("the unsaved work", lambda: opening.read_project(orphan), partial(self._show, orphan=orphan))

    def discard_orphan(self, orphan: Path) -> None:
        question = "Discard the unsaved work?", "It cannot be recovered afterwards."
        if dialogs.ask(self._window, *question, "Discard", "Cancel") == "Discard":
            orphan.unlink(missing_ok=True)

    def close_project(self) -> None:
        self._reading.cancel()
        self.activity.emit("")
        self._show(Opened([]))

    def stop(self) -> None:
        """The window is closing, and its work has been saved or given up."""
        self._reading.cancel()
        self._mark_saved(self._workspace.revision)

    def _show(self, opened: Opened, path: Path | None = None, orphan: Path | None = None) -> None:
        def show() -> None:
            self.project_path = path
            self._workspace.set_analyses(*opened)
            if orphan:
                self.autosave.adopt(orphan)
            else:
                self._mark_saved(self._workspace.revision)
            self.opened.emit()

        self.after_asking(show)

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

    def _tell(self, problem: InputError) -> None:
        dialogs.tell(self._window, problem.text, problem.fix or "")

    def _unreadable(self, path: Path, as_new: bool, problem: InputError) -> None:
        if problem.field in Source.model_fields:
            self._import("ImportDialog", path, as_new)
        else:
            self._tell(problem)

    def reload(self) -> None:
        if self._workspace.path:
            self._replace_with(self._workspace.path)

    def replace_data(self) -> None:
        """Corrected data for the same analysis."""
        if path := dialogs.choose_to_open(self._window, "Replace the data, keeping the settings", DATA_FILES):
            self._replace_with(path)

    def _replace_with(self, path: Path) -> None:
        analysis, spec = self._workspace.current, self._workspace.spec

        def replace(table: Any) -> None:
            if self._workspace.current is analysis:
                self._workspace.set_data(table, path)
                self._workspace.message.emit(f"Read {path.name}.")

        self._read(path.name, lambda: opening.read_table(path, spec), replace, partial(self._unreadable, path, False))

    def import_options(self) -> None:
        if self._workspace.path:
            self._import("ImportDialog", self._workspace.path, as_new=False)

    def build(self) -> None:
        if self._workspace.path:
            self._import("BuildDialog", self._workspace.path, as_new=False)

    def _import(self, dialog_name: str, path: Path, as_new: bool) -> None:
        from dpmed_gui import importing

        dialog = getattr(importing, dialog_name)(path, Spec() if as_new else self._workspace.spec, self._window)

        def accept() -> None:
            table, source, changes = dialog.table, Path(dialog.path), dialog.changes
            if as_new:
                remember_file(source)
                self._read(source.name, lambda: opening.first_analysis(table, source, changes), self._show)
            else:
                keep = partial(self._workspace.set_data, path=source, changes=changes)
                self._read(source.name, lambda: opening.checksummed(opening.as_example(table, source)), keep)

        dialog.accepted.connect(accept)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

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
        finish_typing()
        revision, analyses = self._workspace.revision, list(self._workspace.analyses)

        def saved(_: None) -> None:
            remember_file(path)
            self._workspace.message.emit(f"Saved {path.name}.")
            if any(analysis in self._workspace.analyses for analysis in analyses):
                self.project_path = path
                self._mark_saved(revision)
            if then and self.unsaved:  # a run has ended meanwhile
                self.after_asking(then)
            elif then:
                then()

        self._saving.start(opening.project_writer(self._workspace, path), saved, self._tell, replace=False)

    def save_spec(self) -> None:
        """The settings alone, which `dpmed rerun` repeats."""
        from dpmed.project.spec_file import save_spec

        spec, data = self._workspace.to_repeat()
        if path := dialogs.choose_to_save(self._window, "Save the settings", f"{data.stem} spec", {"json": "Spec"}):
            said = f"Saved {path.name}. The command dpmed rerun repeats it."
            self._saving_spec.start(
                lambda: save_spec(spec, data, path),
                lambda _: self._workspace.message.emit(said),
                self._tell,
                replace=False,
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """macOS hands over a double-clicked file as an event."""
        if isinstance(event, QFileOpenEvent):
            self.open(Path(event.file()))
        return False

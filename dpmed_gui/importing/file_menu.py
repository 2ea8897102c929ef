"""Choosing one of the study's files, which is then read off the UI thread."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dpmed.data.read.files import read_file
from dpmed.data.read.formats import EXTENSIONS
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec.reading import Reading
from dpmed.spec.source import Source
from dpmed_gui.importing.choices import looked_over
from dpmed_gui.importing.import_dialog import ImportDialog
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.basics import tool_button
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.layouts import row
from dpmed_gui.workers import Task
from dpmed_gui.workers.large_files import read_aside

File = tuple[Path, Reading]
MOST_FILES = 300
PAPERWORK = re.compile(r"(licen[cs]e|readme|copying|notice|changelog)\b.*\.txt", re.IGNORECASE)
ADAM_NAME = re.compile(r"ad[a-z0-9]{1,6}", re.IGNORECASE)


def files_beside(path: Path) -> list[Path]:
    with suppress(OSError):
        found = (each for each in path.parent.iterdir() if each.suffix.lower() in EXTENSIONS)
        found = (each for each in found if not PAPERWORK.fullmatch(each.name))
        return sorted(each for each in found if not each.name.startswith(("~$", ".")))[:MOST_FILES]
    return []


def subject_level_beside(path: Path) -> Path:
    """ADSL, if the file is another ADaM set in the same folder."""
    found = [each for each in files_beside(path) if each.stem.lower() == "adsl" and path.stem.lower().startswith("ad")]
    return path if path in found else max(found, key=lambda each: each.suffix == path.suffix, default=path)


def is_in_adam_study(path: Path) -> bool:
    """Whether it is an ADaM set in a folder that holds both ADSL and another."""
    if not ADAM_NAME.fullmatch(path.stem):
        return False
    sets = {each.stem.lower() for each in files_beside(path) if ADAM_NAME.fullmatch(each.stem)}
    return "adsl" in sets and len(sets) > 1


def _read(path: Path, options: Reading) -> Table:
    """Called by work."""
    return looked_over(read_aside(read_file, path, options, [path]))


class FileMenu(QWidget):
    chosen = Signal(Path, object)  # by the user; the options are None unless they were set too
    ended = Signal()  # with a table or a problem
    progressed = Signal(float, str)

    def __init__(self, name: str, tables: dict[File, Table]) -> None:
        """`tables` is shared, so that no file is read twice."""
        super().__init__()
        self._tables, self._task = tables, Task(self)
        self.file: File | None = None
        self.table: Table | None = None
        self.problem: InputError | None = None
        self.menu = Combo(name, prompt="Choose a file…")
        self.menu.edited.connect(lambda: self.chosen.emit(self.menu.value(), None))
        self._options = tool_button("Sheet and other reading options", "tune-variant", self._set_options)
        browse = tool_button("Choose a file in another folder", "folder-open-outline", self._browse)
        self.setLayout(row(self.menu, browse, self._options, gap=2, stretches=(1,)))

    @property
    def busy(self) -> bool:
        return self.file is not None and self.table is None and self.problem is None

    def show_file(self, file: File | None, beside: Path) -> None:
        self.file, self.table, self.problem = file, file and self._tables.get(file), None
        paths = [*files_beside(beside), *([file[0]] if file else [])]
        self.menu.set_options(
            {path: path.name if path.parent == beside.parent else str(path) for path in paths}, file and file[0]
        )
        self._options.setEnabled(file is not None)
        if file and self.table is None:
            self._task.start(partial(_read, *file), self._take, self._failed, self.progressed.emit)
        else:
            self._task.cancel()
            self.ended.emit()

    def _take(self, table: Table) -> None:
        assert self.file
        self.table = self._tables.setdefault(self.file, table)
        self.ended.emit()

    def _failed(self, problem: InputError) -> None:
        self.problem = problem
        self.ended.emit()

    def _browse(self) -> None:
        if path := dialogs.choose_to_open(self, "Choose a table", dialogs.DATA_FILES):
            self.chosen.emit(path, None)

    def _set_options(self) -> None:
        assert self.file
        path, options = self.file
        dialog = ImportDialog(path, Source(**dict(options)), self)
        dialog.accepted.connect(lambda: self.chosen.emit(path, Reading(**dialog.changes)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

"""The import preview: what was assumed about a file, and the controls to change it."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QSpinBox, QTabWidget, QWidget

from dpmed.data.build.overview import column_summary
from dpmed.data.load import load_table, source_files
from dpmed.data.read.encodings import encoding_title, every_encoding, guessed_text_warning
from dpmed.data.read.formats import EXTENSIONS, format_named
from dpmed.data.read.guards import MOST_ROWS
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec.reading import SEPARATORS, Reading
from dpmed.spec.source import Source
from dpmed.wording import counted
from dpmed_gui.importing.base import TableDialog
from dpmed_gui.importing.forms import form, text_box
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.basics import Label, plain_tip, restyle, tool_button
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.frame_view import FrameView
from dpmed_gui.widgets.layouts import boxed, column, row, scrolling
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.workers import Task
from dpmed_gui.workers.large_files import list_sheets, read_aside

TYPING_PAUSE_MS = 350
_CHOICES: dict[str, dict[Any, str]] = {
    "sheet": {},
    "separator": {mark: name.capitalize() for name, mark in SEPARATORS.items()},
    "decimal": {".": "Point, as in 1.5", ",": "Comma, as in 1,5"},
    "encoding": every_encoding(),
    "catalogue": {},
}
_TITLES = {
    "sheet": "Sheet",
    "header_row": "Header row",
    "header_rows": "Rows of names",
    "last_row": "Last row",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "catalogue": "Catalogue",
    "missing_codes": "Missing codes",
}
_BEFORE_FIRST_ROW = {
    "header_row": -1,
    "header_rows": 0,
    "last_row": 0,
}  # the value that means automatic


class ImportDialog(TableDialog):
    def __init__(self, path: Path, spec: Source, parent: QWidget | None = None) -> None:
        super().__init__(f"Import {Path(path).name}", path, "Use these data", parent)
        self._spec, self._choices = spec, dict(_CHOICES)
        self._assumed: dict[str, Any] = {}
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._read)
        self.finished.connect(self._pause.stop)
        self.menus = {name: self._menu(name) for name in _CHOICES}
        self.row_boxes = {name: self._row_box(name, lowest) for name, lowest in _BEFORE_FIRST_ROW.items()}
        self.codes = text_box("Missing codes", "Automatic, or such as -99; NA")
        self.codes.setText("; ".join(spec.missing_codes or ()))
        self.keep_na = QCheckBox("NA among text is a value, such as an arm")
        self.keep_na.setChecked(spec.missing_codes == ())
        self.keep_na.clicked.connect(self._read)
        self.codes.textEdited.connect(self._edited)
        self._controls: dict[str, QWidget] = {**self.menus, **self.row_boxes, "missing_codes": self.codes}
        for name, control in self._controls.items():
            control.setToolTip(plain_tip(Source.model_fields[name].description or ""))
        browse = tool_button("Choose a catalogue", "folder-open-outline", self._choose_catalogue)
        fields = self._controls | {"catalogue": boxed(row(self.menus["catalogue"], browse, stretches=(1,)))}
        options = form({title: fields[name] for name, title in _TITLES.items()})
        applying = format_named(self.path).options if self.path.suffix.lower() in EXTENSIONS else ()
        self.assumed = Label()
        cards = Card("How it is read", options, self.keep_na), Card("What was assumed", self.assumed)
        controls = scrolling(boxed(column(*cards, None)))
        controls.setFixedWidth(390)
        self.keep_na.setVisible("decimal" in applying)
        for position, name in enumerate(_TITLES):
            options.setRowVisible(position, name in (*applying, "missing_codes"))

        self.preview, self.summary, tabs = FrameView("Preview"), FrameView("Columns"), QTabWidget()
        self.summary.horizontalHeader().setStretchLastSection(True)
        tabs.addTab(self.preview, "Data")
        tabs.addTab(self.summary, "Columns")
        self.lay_out(controls, tabs)
        if "sheet" in applying:
            listing = partial(read_aside, list_sheets, self.path, Reading(), [self.path])
            Task(self).start(listing, self._offer_sheets, lambda _: None)  # reading reports it
        self._read()

    def _menu(self, name: str) -> Combo:
        menu = Combo(_TITLES[name])
        menu.set_options({None: "Automatic", **_CHOICES[name]}, getattr(self._spec, name))
        menu.edited.connect(self._read)
        return menu

    def _row_box(self, name: str, lowest: int) -> QSpinBox:
        box = QSpinBox(minimum=lowest, maximum=2 * MOST_ROWS)
        box.setSpecialValueText("Automatic")
        box.setAccessibleName(_TITLES[name])
        box.setValue(lowest if (value := getattr(self._spec, name)) is None else value)
        box.valueChanged.connect(self._edited)
        return box

    def _offer_sheets(self, sheets: list[str]) -> None:
        self._choices["sheet"] = {sheet: sheet for sheet in sheets}
        self._show_assumed(self._assumed)

    def _choose_catalogue(self) -> None:
        if path := dialogs.choose_to_open(self, "Choose the catalogue", "SAS catalogues (*.sas7bcat)"):
            self.menus["catalogue"].set_options(
                {None: "Automatic"}, path.name if path.parent == self.path.parent else str(path)
            )
            self._read()

    def _edited(self) -> None:
        self.task.cancel()
        self.offer(None)
        self._pause.start()

    def _read(self) -> None:
        codes = tuple(filter(None, map(str.strip, self.codes.text().replace(", ", ";").split(";"))))
        self.keep_na.setEnabled(not codes)  # once there is a list, it alone decides
        self.changes = {
            **{name: menu.value() for name, menu in self.menus.items()},
            **{name: None if box.value() == box.minimum() else box.value() for name, box in self.row_boxes.items()},
            "missing_codes": codes or (() if self.keep_na.isChecked() else None),
        }
        path, spec, changes = self.path, self._spec, self.changes

        def work() -> tuple[Table, pd.DataFrame, str | None]:
            source = spec.replace(**changes)
            table = read_aside(load_table, path, source, source_files(path, source))
            return table, column_summary(table), guessed_text_warning(table, table.frame.columns)

        self.work_out(work, lambda found: self._show(*found))

    def _show(self, table: Table, summary: pd.DataFrame, guessed: str | None) -> None:
        rows, columns = table.frame.shape
        self.offer(table, f"{counted(rows, 'row')} and {counted(columns, 'column')}")
        self.notice.say("\n".join(filter(None, [*table.warnings, guessed])), "warning")
        self.assumed.setText("\n\n".join(table.steps) or "Nothing: the file states its own names and types.")
        self.preview.set_frame(table.frame, table)
        self.summary.set_frame(summary if table.labels else summary.drop(columns="Label"))
        self._mark(None)
        self._show_assumed({name: value for name, value in table.assumed.items() if self.changes[name] is None})

    def _show_assumed(self, assumed: dict[str, Any]) -> None:
        def automatic(name: str) -> str:
            if (value := assumed.get(name)) is None:
                return "Automatic"
            title = encoding_title(value) if name == "encoding" else self._choices.get(name, {}).get(value, value)
            return f"Automatic: {title}"

        self._assumed = assumed
        for name, menu in self.menus.items():
            menu.set_options({None: automatic(name), **self._choices[name]}, menu.value())
        for name, box in self.row_boxes.items():
            box.setSpecialValueText(automatic(name))

    def show_problem(self, problem: InputError) -> None:
        super().show_problem(problem)
        self.assumed.setText("The file could not be read with these options.")
        self.preview.set_frame(None)
        self.summary.set_frame(None)
        self._show_assumed({})
        self._mark(problem.field)

    def _mark(self, field: str | None) -> None:
        for name, control in self._controls.items():
            restyle(control, "invalid", name == field)

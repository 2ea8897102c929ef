"""Every column of the table, to search, select and drag to a role."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from dpmed.data.table import Table
from dpmed.spec import Spec
from dpmed_gui.widgets.basics import Label, button
from dpmed_gui.widgets.columns import ENTER_KEYS, Column, ColumnList, Columns
from dpmed_gui.widgets.layouts import add
from dpmed_gui.widgets.search import narrow, search_box
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.widgets.theme import GAP

_HOLDS = {"f": "numbers", "i": "numbers", "u": "numbers", "b": "categories", "M": "dates"}


def described(table: Table, spec: Spec) -> Columns:
    """By their stored types alone, so that no cell is read."""
    columns = {}
    for name, dtype in zip(table.frame.columns.tolist(), table.frame.dtypes.tolist(), strict=True):
        label = spec.labels.get(name) or table.label(name)
        about = ", ".join(filter(None, [label * (label != name), spec.units.get(name)]))
        has_levels = name in table.value_labels or hasattr(dtype, "categories")
        holds = "categories" if has_levels else _HOLDS.get(dtype.kind, "text")
        columns[name] = Column(f"{name} ({about})" if about else name, holds)
    return columns


class ColumnBrowser(Card):
    def __init__(self) -> None:
        super().__init__()
        self._texts: list[str] = []
        self._columns: Columns = {}
        self.search, self.list = search_box("Search the columns", "Search names and labels"), ColumnList("Columns")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._narrow)
        self.use_button = button("Use as…", self._ask_for_menu)
        self.use_button.setToolTip("Give the selected columns a role (Enter). Ctrl or Shift selects several.")
        self.list.itemSelectionChanged.connect(self._enable)
        self.body.setContentsMargins(GAP, GAP + 2, GAP, GAP)
        add(self.body, Label(" Columns", "strong"), self.search)
        add(self.body, self.list, stretch=1)
        add(self.body, self.use_button)
        for each in (self.search, self.list):
            each.installEventFilter(self)
        self._enable()

    def offer(self, columns: Columns) -> None:
        if columns is not self._columns:
            if list(columns) != list(self._columns):
                self.search.clear()
            self._columns, self._texts = columns, [each.text for each in columns.values()]
            self.list.show_columns(columns, columns)

    def select(self, names: Iterable[str]) -> None:
        """Even those that the search leaves out."""
        names = [name for name in names if name in self._columns]
        if any(self.list.isRowHidden(self.list.names.index(name)) for name in names):
            self.search.clear()
        self.list.select(names)

    def be_ready_for_next(self) -> None:
        """After a column has been found and used, typing starts another search."""
        if self.search.text():
            self.search.setFocus()
            self.search.selectAll()

    def _narrow(self, query: str) -> None:
        narrow(self.list, self._texts, query)

    def _enable(self) -> None:
        self.use_button.setEnabled(bool(self.list.selected))

    def _ask_for_menu(self) -> None:
        self.list.menu_wanted.emit(self.use_button.mapToGlobal(self.use_button.rect().topRight()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The box and the list share their keys, so neither has to be clicked first."""
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if watched is self.search and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, *ENTER_KEYS):
            self.list.keyPressEvent(event)
            return True
        is_command = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if watched is self.list and event.text().strip() and event.text().isprintable() and not is_command:
            self.search.setFocus()
            self.search.selectAll()
            QApplication.sendEvent(self.search, event)
            return True
        return False

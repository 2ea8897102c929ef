"""Lists of names to tick, or to put in order."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from dpmed_gui.widgets.basics import button, show_if, tool_button
from dpmed_gui.widgets.layouts import column, row
from dpmed_gui.widgets.search import SEARCH_FROM, narrow, search_box
from dpmed_gui.widgets.theme import SMALL


class Ticks(QWidget):
    """Some of a list of names, in the order in which they were ticked."""

    edited = Signal()

    def __init__(self, name: str, rows: int = 6) -> None:
        super().__init__()
        self._names: list[str] = []
        self._texts: list[str] = []
        self._ticked: tuple[str, ...] = ()
        self._rows = rows
        self.filter = search_box(f"Find among {name}", "Search")
        self.filter.textChanged.connect(self._narrow)
        self.list = _TickList(uniformItemSizes=True)
        self.list.setAccessibleName(name)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.toggled.connect(self._toggle)
        self.setLayout(column(self.filter, self.list, gap=SMALL))
        self.setFocusProxy(self.list)

    def set_options(self, names: Iterable[str], value: tuple[str, ...], shown_as: Callable[[str], str] = str) -> None:
        names = list(dict.fromkeys([*names, *value]))
        texts = [shown_as(name) for name in names]
        if (names, texts) != (self._names, self._texts):
            self._names, self._texts, self._ticked = names, texts, tuple(names)
            self.list.clear()
            self.list.addItems(texts)
            for place in range(len(names)):
                self.list.item(place).setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            self.filter.clear()
            show_if(self.filter, len(names) >= SEARCH_FROM)
            self.set_value(value)
            shown = min(max(len(names), 1), self._rows) + 0.5 * (len(names) > self._rows)
            self.list.setFixedHeight(round(shown * max(self.list.sizeHintForRow(0), 22)) + 4)
        self.set_value(value)

    def value(self) -> tuple[str, ...]:
        return self._ticked

    def set_value(self, value: tuple[str, ...]) -> None:
        touched, self._ticked = {*self._ticked, *value}, value
        for place, name in enumerate(self._names):
            if name in touched:
                self.list.item(place).setCheckState(Qt.CheckState.Checked if name in value else Qt.CheckState.Unchecked)

    def _toggle(self, place: int) -> None:
        name, ticked = self._names[place], self._ticked
        self.set_value(tuple(each for each in ticked if each != name) if name in ticked else (*ticked, name))
        self.edited.emit()

    def _narrow(self, text: str) -> None:
        narrow(self.list, self._texts, text)


class _TickList(QListWidget):
    """The whole row is the tick box."""

    toggled = Signal(int)

    def __init__(self, **properties: Any) -> None:
        super().__init__(**properties)
        self.itemClicked.connect(self._clicked)

    def _clicked(self, item: QListWidgetItem) -> None:
        self.toggled.emit(self.row(item))

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentRow() >= 0:
            self.toggled.emit(self.currentRow())
        else:
            super().keyPressEvent(event)


class Order(QWidget):
    """Names from first to last, moved by dragging, with the buttons, or with Alt and an arrow key."""

    edited = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.list = QListWidget()
        self.list.setAccessibleName(name)
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list.setFixedHeight(110)
        self.list.model().rowsMoved.connect(self.edited, Qt.ConnectionType.QueuedConnection)
        self._buttons = column(None, gap=0)
        self._command("Move up", "arrow-up", "Alt+Up", lambda: self._move(-1))
        self._command("Move down", "arrow-down", "Alt+Down", lambda: self._move(1))
        self.accept = button("Use this order", self.edited.emit)
        self.setLayout(column(row(self.list, self._buttons, gap=2), row(self.accept, None), gap=SMALL))
        self.setFocusProxy(self.list)

    def _command(self, name: str, icon: str, keys: str, act: Callable[[], None]) -> None:
        made, sequence = tool_button(name, icon, act), QKeySequence(keys)
        made.setToolTip(f"{name} ({sequence.toString(QKeySequence.SequenceFormat.NativeText)})")
        self._buttons.insertWidget(self._buttons.count() - 1, made)
        QShortcut(sequence, self.list, act, context=Qt.ShortcutContext.WidgetShortcut)

    def _move(self, by: int) -> None:
        place = self.list.currentRow()
        if place >= 0 and 0 <= place + by < self.list.count():
            names = list(self.value())
            names.insert(place + by, names.pop(place))
            self.set_value(tuple(names))
            self.list.setCurrentRow(place + by)
            self.edited.emit()

    def set_options(self, names: Iterable[str], value: tuple[str, ...]) -> None:
        if (ordered := tuple(dict.fromkeys([*value, *names]))) != self.value():
            self.list.clear()
            self.list.addItems(ordered)
        self.accept.setVisible(ordered != value)

    def value(self) -> tuple[str, ...]:
        return tuple(self.list.item(place).text() for place in range(self.list.count()))

    def set_value(self, value: tuple[str, ...]) -> None:
        self.set_options(self.value(), value)

"""Controls that hold a table's columns, show their types, and let them be dragged out."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListWidget,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStyleOptionViewItem,
)

from dpmed_gui.widgets.basics import plain_tip, restyle
from dpmed_gui.widgets.combos import ListOnlyCombo
from dpmed_gui.widgets.dragging import Dragged, Press, drag_columns
from dpmed_gui.widgets.theme import GAP, PAD, icon, theme

TYPE_ICONS = {"numbers": "pound", "text": "format-letter-case", "categories": "shape-outline", "dates": "calendar"}
ROW_HEIGHT, ICON_WIDTH, MOST_ROWS = 24, 24, 8
REMOVING_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
MIDDLE = Qt.AlignmentFlag.AlignVCenter


class Column(NamedTuple):
    text: str  # its name and label
    holds: str = "text"  # one of TYPE_ICONS


Columns = Mapping[str, Column]


class ColumnCombo(ListOnlyCombo):
    """One column or none. Its list opens on release, since a press may begin a drag."""

    def __init__(self, name: str, role: str) -> None:
        self._role, self._press = role, Press()
        self._columns: Columns = {}
        super().__init__(name, prompt="Drop a column, or choose")

    def offer(self, columns: Columns) -> None:
        if columns is not self._columns:
            self._columns = columns
            self.set_options({None: "None"} | {name: each.text for name, each in columns.items()}, self.value())

    def set_value(self, value: Any) -> None:
        super().set_value(value)
        if value is None:
            self.setCurrentIndex(-1)
        self.setToolTip(plain_tip(self.currentText()))
        restyle(self, "empty", value is None)

    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        super().initStyleOption(option)
        if column := self._columns.get(self.value()):
            option.currentIcon = icon(TYPE_ICONS[column.holds])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press.begin(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.value() is not None and self._press.became_drag(event):
            drag_columns(self, Dragged((self.value(),), self._role))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press.at is not None:
            self._press.at = None
            self.showPopup()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in REMOVING_KEYS:
            self.setCurrentIndex(-1)
            self.edited.emit()
        else:
            super().keyPressEvent(event)


class _Rows(QStyledItemDelegate):
    """The type's icon, the name, and at the right a note and any button that removes the row."""

    def __init__(self, view: "ColumnList") -> None:
        super().__init__(view)
        self._view = view

    def initStyleOption(self, option: QStyleOptionViewItem, index: Any) -> None:
        super().initStyleOption(option, index)
        option.features |= QStyleOptionViewItem.ViewItemFeature.HasDecoration
        option.decorationSize = QSize(16, 16)
        option.icon = icon(TYPE_ICONS[self._view.column(index.row()).holds])
        room = self._view.note_area(index.row(), option.rect).left() - option.rect.left() - ICON_WIDTH - GAP
        option.text = option.fontMetrics.elidedText(option.text, Qt.TextElideMode.ElideRight, room)

    def sizeHint(self, option: QStyleOptionViewItem, index: Any) -> QSize:
        return QSize(ICON_WIDTH, self._view.row_height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Any) -> None:
        super().paint(painter, option, index)
        area = self._view.note_area(index.row(), option.rect)
        painter.setPen(QColor(theme.colours.accent))
        painter.drawText(area, MIDDLE, self._view.notes.get(self._view.names[index.row()], ""))
        if self._view.role:
            icon("close").paint(painter, QRect(area.right() + 4, area.center().y() - 7, 16, 16))


class ColumnList(QListWidget):
    menu_wanted = Signal(QPoint)  # for those selected, at this place on the screen

    def __init__(self, name: str, role: str = "") -> None:
        super().__init__()
        self.setUniformItemSizes(True)
        self.role, self._press = role, Press()
        self.names: tuple[str, ...] = ()
        self.notes: Mapping[str, str] = {}
        self._columns: Columns = {}
        self.setAccessibleName(name)
        self.setItemDelegate(_Rows(self))
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setDragEnabled(True)

    @property
    def row_height(self) -> int:
        return max(ROW_HEIGHT, self.fontMetrics().height() + GAP)

    def column(self, row: int) -> Column:
        return self._columns.get(self.names[row]) or Column(self.names[row])

    def note_area(self, row: int, line: QRect) -> QRect:
        note = self.notes.get(self.names[row])
        width = self.fontMetrics().horizontalAdvance(note) + GAP if note else 0
        return QRect(line.right() - ICON_WIDTH * bool(self.role) - width, line.top(), width, line.height())

    def show_columns(self, names: Iterable[str], columns: Columns) -> None:
        if (names := tuple(names)) == self.names and columns is self._columns:
            return
        self._columns = columns
        if names == self.names:
            for row in range(len(names)):
                self.item(row).setText(self.column(row).text)
            return
        selected = self.selected
        self.clear()
        self.names = names
        self.addItems([self.column(row).text for row in range(len(names))])
        self.select(selected)

    def set_notes(self, notes: Mapping[str, str]) -> None:
        self.notes = notes
        self.viewport().update()

    @property
    def selected(self) -> tuple[str, ...]:
        """Of those that a search has left."""
        return tuple(self.names[row] for row in sorted(index.row() for index in self.selectedIndexes()))

    def select(self, names: Iterable[str]) -> None:
        self.clearSelection()
        for name in names:
            if name in self.names:
                self.setCurrentRow(self.names.index(name), self.selectionModel().SelectionFlag.Select)

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag_columns(self, Dragged(self.selected, self.role))

    def ask_for_menu(self) -> None:
        if self.selected:
            self.menu_wanted.emit(self.viewport().mapToGlobal(self.visualRect(self.currentIndex()).bottomLeft()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.selected:
            self.menu_wanted.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.ask_for_menu()
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: Any) -> bool:
        if event.type() == event.Type.ToolTip and (item := self.itemFromIndex(self.indexAt(event.pos()))):
            item.setToolTip(plain_tip(f"{item.text()}\nHolds {self.column(self.row(item)).holds}"))
        return super().viewportEvent(event)


class ChosenColumns(ColumnList):
    """The columns of a role that takes several. Delete removes them, and Alt with an arrow key moves one."""

    edited = Signal()
    more_wanted = Signal()  # by a click on no row

    def __init__(self, name: str, role: str) -> None:
        super().__init__(name, role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

    def offer(self, columns: Columns) -> None:
        self.show_columns(self.names, columns)

    def value(self) -> tuple[str, ...]:
        return self.names

    def set_value(self, value: tuple[str, ...]) -> None:
        self.show_columns(value, self._columns)
        self.setMinimumHeight((min(max(len(value), 1), MOST_ROWS) + 1) * self.row_height)
        restyle(self, "empty", not value)

    def name_below(self, place: QPoint) -> str | None:
        """That before which a drop here would go."""
        row = self.indexAt(place + QPoint(0, self.row_height // 2)).row() if place.y() >= 0 else -1
        return self.names[row] if row >= 0 else None

    def _edit(self, names: Iterable[str]) -> None:
        self.set_value(tuple(names))
        self.edited.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._press.at = self._press.at, None
        super().mouseReleaseEvent(event)
        if pressed is None or (index := self.indexAt(place := event.position().toPoint())) != self.indexAt(pressed):
            return
        if not index.isValid():
            self.more_wanted.emit()
        elif (area := self.note_area(index.row(), self.visualRect(index))).contains(place):
            self.menu_wanted.emit(self.viewport().mapToGlobal(area.bottomLeft()))
        elif min(place.x(), pressed.x()) > area.right():
            self._edit(name for name in self.names if name != self.names[index.row()])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press.begin(event)
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
        if event.key() in REMOVING_KEYS:
            self._edit(name for name in self.names if name not in self.selected)
        elif event.key() in steps and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            names, row = list(self.names), self.currentRow()
            if row >= 0 and 0 <= (place := row + steps[event.key()]) < len(names):
                names.insert(place, names.pop(row))
                self._edit(names)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.names:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colours.muted))
                area = self.viewport().rect().adjusted(PAD, 0, -PAD, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Drop columns here, or click to choose")

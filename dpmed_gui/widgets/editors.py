"""Controls that hold a value. `edited` is emitted for the user's changes alone, never for `set_value`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from dpmed.errors import InputError
from dpmed.spec import label_of
from dpmed_gui.theme import SMALL
from dpmed_gui.widgets.basics import Label, button, column, row, show_if, tool_button

Options = Sequence[tuple[str, Any]]
FILTER_FROM = 15


def finish_typing() -> None:
    """A shortcut does not move the focus, so a value that is half typed would otherwise be passed over."""
    if isinstance(focus := QApplication.focusWidget(), QLineEdit) and focus.isModified():
        focus.editingFinished.emit()


def parse_number(text: str) -> float | int:
    for kind in (int, float):
        try:
            return kind(text.replace("−", "-"))
        except ValueError:
            continue
    fix = "Use a point for decimals, and no commas." if "," in text else None
    raise InputError(f"“{text}” is not a number.", fix=fix)


class Combo(QComboBox):
    """Options are (text, value)."""

    edited = Signal()

    def __init__(self, name: str, options: Options = (), *, fit_options: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(18)
        self.setPlaceholderText("Choose…")
        if fit_options:
            self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        else:
            self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self.setMinimumContentsLength(6)
        self._offered: list[tuple[str, Any]] = []
        self._values: list[Any] = []
        self.set_options(options, options[0][1] if options else None)
        self.activated.connect(self.edited)

    def set_options(self, options: Options, value: Any) -> None:
        if list(options) != self._offered:
            self._offered, self._values = list(options), [each for _, each in options]
            self.clear()
            self.addItems([text for text, _ in options])
        self.set_value(value)

    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def set_value(self, value: Any) -> None:
        """A value that is not on offer, as from a script or from data since replaced, is shown all the same."""
        if value not in self._values and value is not None:
            self._values.append(value)
            self.addItem(label_of(value))
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def showPopup(self) -> None:
        longest = max((text for text, _ in self._offered), key=len, default="")
        self.view().setMinimumWidth(min(self.fontMetrics().horizontalAdvance(longest) + 40, 560))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        """A long choice ends in an ellipsis, where Qt would cut it through a letter."""
        self.initStyleOption(option := QStyleOptionComboBox())
        box = QStyle.ComplexControl.CC_ComboBox
        room = self.style().subControlRect(box, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        option.currentText = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, room)
        if option.currentText == self.currentText():
            super().paintEvent(event)
            return
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the page must not change a setting


class Numbers(QWidget):
    """One number, or several that make a tuple. Left blank, the value is None."""

    edited = Signal()

    def __init__(self, name: str, parts: Sequence[str] = ("",), blank: str = "") -> None:
        super().__init__()
        self.boxes = [QLineEdit() for _ in parts]
        layout = row(gap=SMALL + 2)
        for box, part in zip(self.boxes, parts, strict=True):
            box.setAccessibleName(f"{name} {part}".strip())
            box.setPlaceholderText(blank)
            box.setMinimumWidth(36)
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.editingFinished.connect(self._finished)
            if part:
                layout.addWidget(Label(part, "muted", wrap=False))
            layout.addWidget(box, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.boxes[0])

    def _finished(self) -> None:
        if any(box.isModified() for box in self.boxes):
            for box in self.boxes:
                box.setModified(False)
            self.edited.emit()

    def value(self) -> Any:
        if not any(texts := [box.text().strip() for box in self.boxes]):
            return None
        if not all(texts):
            raise InputError(f"This needs {len(texts)} numbers.", fix="Fill in the rest, or clear them all.")
        numbers = tuple(map(parse_number, texts))
        return numbers if len(numbers) > 1 else numbers[0]

    def set_value(self, value: Any) -> None:
        numbers = value if isinstance(value, tuple) else [value] * len(self.boxes)
        for box, number in zip(self.boxes, numbers, strict=True):
            if not (box.hasFocus() and box.isModified()):
                box.setText("" if number is None else str(number) if isinstance(number, int) else label_of(number))
                box.setCursorPosition(0)


class Ticks(QWidget):
    """Some of a list of names, in the order in which they were ticked."""

    edited = Signal()

    def __init__(self, name: str, rows: int = 6) -> None:
        super().__init__()
        self._names: list[str] = []
        self._texts: list[str] = []
        self._ticked: tuple[str, ...] = ()
        self._rows = rows
        self.filter = QLineEdit(placeholderText="Find a column")
        self.filter.setAccessibleName(f"Find among {name}")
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
            show_if(self.filter, len(names) >= FILTER_FROM)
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
        for place, shown in enumerate(self._texts):
            self.list.setRowHidden(place, text.casefold() not in shown.casefold())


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
    """Names from first to last, moved by dragging or with the buttons."""

    edited = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.list = QListWidget()
        self.list.setAccessibleName(name)
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list.setFixedHeight(110)
        self.list.model().rowsMoved.connect(self.edited, Qt.ConnectionType.QueuedConnection)
        up = tool_button("Move up", "arrow-up", lambda: self._move(-1))
        down = tool_button("Move down", "arrow-down", lambda: self._move(1))
        self.accept = button("Use this order", self.edited.emit)
        self.setLayout(column(row(self.list, column(up, down, None, gap=0), gap=2), row(self.accept, None), gap=SMALL))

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

"""The menus from which reading options and recipes are chosen. Only the user's own choices emit `chosen`."""

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QStyledItemDelegate, QWidget

from dpmed.data.columns import levels_of
from dpmed.data.table import Table
from dpmed.wording import listed
from dpmed_gui.theme import GAP
from dpmed_gui.widgets.basics import Label

MOST_CHOICES = 5000
WIDEST_LIST = 620
_MOVING_KEYS = {getattr(Qt.Key, f"Key_{name}") for name in ("Up", "Down", "PageUp", "PageDown", "Home", "End")}
CHECK = Qt.ItemDataRole.CheckStateRole


class Menu(QComboBox):
    chosen = Signal()

    def __init__(self, name: str, choices: Mapping[Any, str] | None = None, prompt: str = "Choose…") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(prompt)
        self.setMaxVisibleItems(18)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(7)
        self.values: list[Any] = []
        self.activated.connect(self._activated)
        if choices:
            self.offer(choices, next(iter(choices)))

    def offer(self, choices: Mapping[Any, str], value: Any = None) -> None:
        """A value that is not among the choices is added, so that a saved recipe is never changed unseen."""
        choices = {**choices, **({} if value is None or value in choices else {value: str(value)})}
        self.clear()
        self.values = list(choices)
        self.addItems(list(choices.values()))
        self.set_value(value)

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex(self.values.index(value) if value in self.values else -1)

    @property
    def value(self) -> Any:
        return self.values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def _activated(self, index: int) -> None:
        self.chosen.emit()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, WIDEST_LIST))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the form must not change a choice


class TickMenu(Menu):
    """Each click ticks or unticks one choice."""

    def offer_several(self, choices: Iterable[str], ticked: tuple[str, ...] = ()) -> None:
        self.offer({choice: choice for choice in (*choices, *ticked)})
        self._tick(ticked)

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(value for index, value in enumerate(self.values) if self.itemData(index, CHECK))

    def _tick(self, ticked: Iterable[str]) -> None:
        ticked = set(ticked)
        for index, value in enumerate(self.values):
            self.setItemData(
                index, (Qt.CheckState.Checked if value in ticked else Qt.CheckState.Unchecked).value, CHECK
            )
        self.setCurrentIndex(-1)
        self.setPlaceholderText(listed(self.ticked, 4) or "Choose…")
        self.setAccessibleDescription(self.placeholderText())
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys open the list, where a plain menu would change its choice."""
        if event.key() in _MOVING_KEYS or (event.text().isprintable() and event.text()):
            self.showPopup()
        else:
            super().keyPressEvent(event)

    def _activated(self, index: int) -> None:
        self._tick({*self.ticked} ^ {self.values[index]})
        self.chosen.emit()


def text_box(name: str, prompt: str = "") -> QLineEdit:
    box = QLineEdit()
    box.setAccessibleName(name)
    box.setPlaceholderText(prompt)
    return box


def form(rows: Mapping[str, QWidget]) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(GAP)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in rows.items():
        label = Label(title, wrap=False)
        label.setMinimumHeight(field.sizeHint().height())  # so that the two share a baseline
        layout.addRow(label, field)
    return layout


def columns_of(table: Table) -> dict[Any, str]:
    return {name: table.name_and_label(name) for name in table.frame.columns}


def has_few_values(table: Table, column: str | None) -> bool:
    return column in table.frame and table.frame[column].nunique() <= MOST_CHOICES


def values_of(table: Table, column: str | None) -> tuple[str, ...]:
    return levels_of(table, column).names if column and has_few_values(table, column) else ()

"""Drop-down lists. A long one is narrowed by typing."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
)

from dpmed.spec import label_of
from dpmed.wording import listed
from dpmed_gui.widgets.search import SEARCH_FROM, narrow, search_box

Options = Mapping[Any, str]  # each value's text
WIDEST_LIST = 620
CHECK = Qt.ItemDataRole.CheckStateRole
_MOVING_KEYS = {getattr(Qt.Key, f"Key_{name}") for name in ("Up", "Down", "PageUp", "PageDown", "Home", "End")}


class _Search(QObject):
    """A box above a combo's open list. The list keeps the focus, and what is typed there is handed on."""

    def __init__(self, combo: QComboBox) -> None:
        super().__init__(combo)
        self._combo, self._view = combo, cast(QListView, combo.view())
        self.box = search_box(f"Find among {combo.accessibleName()}", "Type to search")
        self.box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.box.textChanged.connect(self._narrow)
        self.box.setParent(self._view)
        self._view.installEventFilter(self)

    def begin(self, wanted: bool) -> None:
        self.box.clear()
        self.box.setVisible(wanted)
        self._view.setViewportMargins(0, self.box.sizeHint().height() * wanted, 0, 0)

    def _narrow(self, query: str) -> None:
        narrow(self._view, [self._combo.itemText(row) for row in range(self._combo.count())], query)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self.box.setGeometry(0, 0, self._view.width(), self.box.sizeHint().height())
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress or self.box.isHidden():
            return False
        if typed := event.key() == Qt.Key.Key_Backspace or bool(event.text() and event.text().isprintable()):
            QLineEdit.keyPressEvent(self.box, event)
        return typed


class _FirstClick(QObject):
    """A user who was about to click a combo open must not thereby close a list that opened by itself."""

    def __init__(self, combo: QComboBox) -> None:
        super().__init__(combo)
        self._combo = combo
        combo.view().window().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.Hide):
            watched.removeEventFilter(self)
            self.deleteLater()
            combo, place = self._combo, event.globalPosition().toPoint() if isinstance(event, QMouseEvent) else None
            if place is not None and combo.rect().contains(combo.mapFromGlobal(place)):
                QTimer.singleShot(0, combo, combo.showPopup)  # Qt closes it even if the press is filtered out
        return False


class Combo(QComboBox):
    edited = Signal()

    def __init__(
        self, name: str, options: Options | None = None, *, prompt: str = "Choose…", fit_options: bool = False
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(18)
        self.setPlaceholderText(prompt)
        self.setItemDelegate(QStyledItemDelegate(self))  # the usual one draws no tick boxes
        if fit_options:
            self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        else:
            self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self.setMinimumContentsLength(6)
        self.search: _Search | None = None  # made when a long list is first opened
        self._options: Options = {}
        self._listed: list[tuple[Any, str]] = []
        self.set_options(options or {}, next(iter(options or ()), None))
        self.activated.connect(self._activated)

    @property
    def values(self) -> list[Any]:
        return [value for value, _ in self._listed]

    def set_options(self, options: Options, value: Any) -> None:
        self._options = options
        self.set_value(value)

    def value(self) -> Any:
        return self._listed[self.currentIndex()][0] if self.currentIndex() >= 0 else None

    def set_value(self, value: Any) -> None:
        """A value that is not on offer, as from a script or from data since replaced, is shown all the same."""
        unknown = [] if value is None or value in self._options else [(value, label_of(value))]
        if (entries := [*self._options.items(), *unknown]) != self._listed:
            self._listed = entries
            self.clear()
            self.addItems([text for _, text in entries])
        self.setCurrentIndex(self.values.index(value) if value in self.values else -1)

    def _activated(self, index: int) -> None:
        self.edited.emit()

    def showPopup(self) -> None:
        longest = max((text for _, text in self._listed), key=len, default="")
        self.view().setMinimumWidth(min(self.fontMetrics().horizontalAdvance(longest) + 60, WIDEST_LIST))
        if is_long := self.count() >= SEARCH_FROM:
            self.search = self.search or _Search(self)
        if self.search:
            self.search.begin(is_long)
        super().showPopup()

    def open_unasked(self) -> None:
        self.setFocus()
        self.showPopup()
        _FirstClick(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        """A long choice ends in an ellipsis, where Qt would cut it through a letter."""
        self.initStyleOption(option := QStyleOptionComboBox())
        box = QStyle.ComplexControl.CC_ComboBox
        room = self.style().subControlRect(box, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        room -= 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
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


class ListOnlyCombo(Combo):
    """Keys open the list, where a plain menu would change its choice."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _MOVING_KEYS or (event.text().isprintable() and event.text()):
            self.showPopup()
            if self.search and not self.search.box.isHidden():
                self.search.box.setText(event.text().strip())
            else:
                self.view().keyboardSearch(event.text().strip())
        else:
            super().keyPressEvent(event)


class TickCombo(ListOnlyCombo):
    """Each click ticks or unticks one choice."""

    def offer_several(self, choices: Iterable[str], ticked: tuple[str, ...] = ()) -> None:
        self.set_options({choice: choice for choice in (*choices, *ticked)}, None)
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

    def _activated(self, index: int) -> None:
        self._tick({*self.ticked} ^ {self.values[index]})
        self.edited.emit()

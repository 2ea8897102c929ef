"""Dragging the names of columns from one widget to another."""

import json
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, Qt
from PySide6.QtGui import QDrag, QDropEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QWidget

from dpmed.wording import listed
from dpmed_gui.widgets.basics import Label, restyle
from dpmed_gui.widgets.theme import SMALL

MIME_TYPE = "application/x-dpmed-columns"


class Dragged(NamedTuple):
    names: tuple[str, ...]
    source: str = ""  # the role that they leave, if any


class Press:
    """Tells a drag from a click."""

    def __init__(self) -> None:
        self.at: QPoint | None = None

    def begin(self, event: QMouseEvent) -> None:
        self.at = event.position().toPoint() if event.button() == Qt.MouseButton.LeftButton else None

    def became_drag(self, event: QMouseEvent) -> bool:
        """True once for each press."""
        if self.at is None or not event.buttons() & Qt.MouseButton.LeftButton:
            return False
        if (event.position().toPoint() - self.at).manhattanLength() < QApplication.startDragDistance():
            return False
        self.at = None
        return True


def drag_columns(widget: QWidget, dragged: Dragged) -> None:
    if not dragged.names:
        return
    contents, drag, tag = QMimeData(), QDrag(widget), Label(listed(dragged.names, 3), "strong", wrap=False)
    contents.setData(MIME_TYPE, json.dumps(dragged).encode())
    tag.setMargin(SMALL)
    drag.setMimeData(contents)
    drag.setPixmap(tag.grab())
    drag.setHotSpot(QPoint(-12, 0))
    drag.exec(Qt.DropAction.MoveAction)


def _dragged_in(event: QDropEvent) -> Dragged | None:
    if not event.mimeData().hasFormat(MIME_TYPE):
        return None
    names, source = json.loads(bytes(event.mimeData().data(MIME_TYPE).data()))
    return Dragged(tuple(names), source)


class DropZone(QObject):
    """Lets `area` take columns, and lights up `lit` meanwhile. Whatever else is dragged goes on to the window."""

    def __init__(
        self,
        area: QWidget,
        lit: QWidget,
        takes: Callable[[Dragged], bool],
        dropped: Callable[[Dragged, QPoint], object],
    ) -> None:
        """`dropped` is also given the place, in `lit`."""
        super().__init__(area)
        self._area, self._lit, self._takes, self._dropped = area, lit, takes, dropped
        area.setAcceptDrops(True)
        area.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.DragLeave, QEvent.Type.Drop):
            restyle(self._lit, "drop", "")
        if not isinstance(event, QDropEvent) or not (dragged := _dragged_in(event)) or not self._takes(dragged):
            return False
        event.setDropAction(Qt.DropAction.MoveAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            self._dropped(dragged, self._lit.mapFrom(self._area, event.position().toPoint()))
        else:
            restyle(self._lit, "drop", "ready")
        return True

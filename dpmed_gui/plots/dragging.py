"""A figure along whose x axis a value is dragged."""

from math import ceil, floor, log10

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent

from dpmed_gui.plots.canvas import Canvas
from dpmed_gui.widgets.numbers import finish_typing

FEWEST_STEPS = 100


def snapped(value: float, low: float, high: float) -> float:
    """The nearest round value from `low` to `high`, which are positive. If there is none, `low`."""
    power = 10.0 ** floor(log10(high / FEWEST_STEPS))
    step = next((size * power for size in (5, 2) if size * power <= high / FEWEST_STEPS), power)
    steps = min(max(round(value / step), ceil(low / step - 1e-9)), floor(high / step + 1e-9))
    return min(max(float(f"{steps * step:.12g}"), low), high)


class DraggableCanvas(Canvas):
    """The whole plot is the handle, so a click moves the value there."""

    dragged = Signal(float)
    released = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.reach = (1.0, 1.0)
        self._held: float | None = None
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)

    def _drag_to(self, event: QMouseEvent) -> None:
        if (value := snapped(self.x_at(event.position().x()), *self.reach)) != self._held:
            self._held = value
            self.dragged.emit(value)

    def _let_go(self) -> None:
        value, self._held = self._held, None
        if value is not None:
            self.released.emit(value)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.plot_area().contains(event.position()):
            finish_typing()
            self._drag_to(event)
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is not None:
            self._drag_to(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._let_go()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._let_go()  # as when a shortcut changes the step

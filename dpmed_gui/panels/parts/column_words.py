"""A small form, opened at a column, for its label and its unit or its arms' labels."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from dpmed_gui.importing.forms import form
from dpmed_gui.panels.parts.words import HELP, arm_box, label_box, unit_box
from dpmed_gui.widgets.basics import Label, button
from dpmed_gui.widgets.columns import ENTER_KEYS
from dpmed_gui.widgets.layouts import add, row
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.workspace import Workspace

WIDTH_IN_LINES = 26


class ColumnWords(Card):
    def __init__(self, parent: QWidget, workspace: Workspace, name: str, arms: Sequence[str], has_unit: bool) -> None:
        super().__init__(name)
        self.setParent(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.boxes = {"Label": label_box(workspace, name)} | {f"Arm {arm}": arm_box(workspace, arm) for arm in arms}
        if has_unit:
            self.boxes["Unit"] = unit_box(workspace, name)
        done = row(Label(HELP, "hint"), button("Done", self.close, kind="primary"), stretches=(1,))
        add(self.body, form(self.boxes), done)
        self.setMinimumWidth(WIDTH_IN_LINES * self.fontMetrics().height())

    def open_at(self, place: QPoint) -> None:
        self.resize(width := self.minimumWidth(), self.heightForWidth(width))
        room = self.screen().availableGeometry()
        self.move(min(place.x(), room.right() - self.width()), min(place.y(), room.bottom() - self.height()))
        self.show()
        self.boxes["Label"].setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.close()
        else:
            super().keyPressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        """A click elsewhere closes it, and keeps what was typed."""
        for box in self.boxes.values():
            if box.isModified():
                box.editingFinished.emit()

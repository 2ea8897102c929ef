"""A box in which a line of the user's own words is typed."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QSizePolicy


class TextBox(QLineEdit):
    """Left blank, the value is None."""

    edited = Signal()

    def __init__(self, name: str, blank: str = "", longest: int = 32_767) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(blank)
        self.setMaxLength(longest)
        self.setAcceptDrops(False)  # a dropped file is for the window
        self.setMinimumWidth(36)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.editingFinished.connect(self._finished)

    def _finished(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.edited.emit()

    def value(self) -> str | None:
        return " ".join(self.text().split()) or None

    def set_value(self, text: str | None) -> None:
        if not (self.hasFocus() and self.isModified()) and self.text() != (text or ""):
            self.setText(text or "")
            self.setCursorPosition(0)

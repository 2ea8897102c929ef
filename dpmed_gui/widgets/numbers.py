"""Boxes in which numbers are typed."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QSizePolicy,
    QWidget,
)

from dpmed.errors import InputError
from dpmed.spec import label_of
from dpmed_gui.widgets.basics import Label
from dpmed_gui.widgets.layouts import row
from dpmed_gui.widgets.theme import SMALL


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
            box.setAcceptDrops(False)  # a dropped file is for the window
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

    def value(self, placeholders_count: bool = False) -> Any:
        if not any(texts := [box.text().strip() for box in self.boxes]):
            return None
        if placeholders_count:
            texts = [text or box.placeholderText() for text, box in zip(texts, self.boxes, strict=True)]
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

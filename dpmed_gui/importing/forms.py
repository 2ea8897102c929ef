"""The forms of the two dialogs."""

from collections.abc import Mapping

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from dpmed_gui.widgets.basics import Label
from dpmed_gui.widgets.theme import GAP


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
        label.setMinimumHeight(field.sizeHint().height() if title else 0)  # so that the two share a baseline
        layout.addRow(label, field)
    return layout

"""Conditions on a table's rows, each a column, a test and its values."""

import re

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dpmed.data.build.conditions import WORDS
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec.recipe import Condition
from dpmed_gui.importing.choices import columns_of, values_of
from dpmed_gui.importing.forms import text_box
from dpmed_gui.widgets.basics import button, tool_button
from dpmed_gui.widgets.combos import Combo, TickCombo
from dpmed_gui.widgets.layouts import column, row
from dpmed_gui.widgets.theme import PAD, SMALL


class Unfinished(InputError):
    """A choice that is still to be made, which is no fault."""


class ConditionRow(QWidget):
    changed = Signal()

    def __init__(self, table: Table, condition: Condition | None) -> None:
        super().__init__()
        self._table = table
        self.column, self.test = Combo("Column", prompt="Column…"), Combo("Test", WORDS)
        self.values, self.number = TickCombo("Values"), text_box("Number", "Number")
        self.remove_button = tool_button("Remove this condition", "close")
        subject = row(self.column, self.test, self.remove_button, gap=SMALL, stretches=(5, 2))
        self.setLayout(column(subject, self.values, self.number, gap=SMALL))
        self.column.set_options(columns_of(table), condition and condition.column)
        self.test.set_value(condition.test if condition else "is")
        values = condition.values if condition else ()
        self._offer_values(values if self._takes_values else ())
        self.number.setText("" if self._takes_values else "".join(values))
        self.column.edited.connect(self._offer_values)
        for signal in (self.column.edited, self.test.edited, self.values.edited, self.number.textEdited):
            signal.connect(self._edited)
        self._arrange()

    @property
    def _takes_values(self) -> bool:
        return self.test.value() in ("is", "is_not")

    def _offer_values(self, ticked: tuple[str, ...] = ()) -> None:
        self.values.offer_several(values_of(self._table, self.column.value()), ticked)

    def _arrange(self) -> None:
        self.values.setVisible(self._takes_values)
        self.number.setVisible(not self._takes_values and "blank" not in self.test.value())

    def _edited(self) -> None:
        self._arrange()
        self.changed.emit()

    def condition(self) -> Condition:
        typed = () if self.number.isHidden() or not self.number.text() else (typed_number(self.number.text()),)
        values = self.values.ticked if self._takes_values else typed
        if self.column.value() is None or not (values or "blank" in self.test.value()):
            raise Unfinished("Finish the condition, or remove it.")
        return Condition(column=self.column.value(), test=self.test.value(), values=values)


def typed_number(text: str) -> str:
    return text.strip().replace("−", "-")


def number_in(text: str, what: str, examples: str) -> float:
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", text := typed_number(text)):
        raise InputError(f"{what} “{text}” is not a number.", fix=f"Write it like {examples}.")
    return float(text)


class ConditionList(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[ConditionRow] = []
        self._table: Table | None = None
        self._list = column(gap=PAD)
        self.add_button = button("Add a condition", self.add, "plus", "link")
        self.setLayout(column(self._list, row(self.add_button, None), gap=SMALL))

    def show_conditions(self, table: Table, conditions: tuple[Condition, ...]) -> None:
        self._table = table
        for each in list(self.rows):
            self._drop(each)
        for condition in conditions:
            self._add(condition)

    def conditions(self) -> tuple[Condition, ...]:
        return tuple(each.condition() for each in self.rows)

    def _add(self, condition: Condition | None) -> None:
        assert self._table
        added = ConditionRow(self._table, condition)
        added.changed.connect(self.changed)
        added.remove_button.clicked.connect(lambda: self._drop(added))
        added.remove_button.clicked.connect(self.changed)
        self.rows.append(added)
        self._list.addWidget(added)

    def add(self, condition: Condition | None = None) -> None:
        if self._table:
            self._add(condition)
            self.changed.emit()

    def _drop(self, each: ConditionRow) -> None:
        self.rows.remove(each)
        each.hide()
        each.deleteLater()

"""The top of the builder: the subject-level table, the arms and the population."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal

from dpmed.data.identifiers import arm_column, id_column
from dpmed.data.stops.weights import counts_column
from dpmed.data.table import Table
from dpmed.spec import Spec
from dpmed.spec.recipe import Condition
from dpmed_gui.importing.choices import columns_of, control_of, population_flags, usual_population, values_of
from dpmed_gui.importing.condition_list import ConditionList
from dpmed_gui.importing.file_menu import File, FileMenu
from dpmed_gui.importing.forms import form
from dpmed_gui.widgets.basics import Label
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.layouts import add, row
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.widgets.theme import PAD


class PeoplePage(Card):
    changed = Signal()

    def __init__(self, spec: Spec, tables: dict[File, Table]) -> None:
        super().__init__("People")
        self._saved = spec
        self._path: Path | None = None
        self.file = FileMenu("Subject-level table", tables)
        self.id, self.arm, self.control = Combo("Person's ID"), Combo("Arm"), Combo("Control arm")
        self.population, self.conditions = Combo("Population"), ConditionList()
        self.counts = Combo("People in each row")
        who = form({"Table": self.file, "Person's ID": self.id, "People in a row": self.counts})
        arms = form({"Arm": self.arm, "Control arm": self.control, "Population": self.population})
        self.title.setWordWrap(False)
        self.header.setStretch(0, 0)
        add(self.header, Label("  One row for each, as in ADSL. Its columns can be covariates too.", "hint"), stretch=1)
        add(self.body, row(who, arms, gap=2 * PAD, stretches=(1, 1)), self.conditions)
        self.file.ended.connect(self._fill)
        self.arm.edited.connect(self._offer_arms)
        for menu in (self.id, self.arm, self.control, self.counts, self.population):
            menu.edited.connect(self.changed)
        self.conditions.changed.connect(self.changed)

    def _fill(self) -> None:
        if (table := self.file.table) and self.file.file:
            # The same file, read with other options, keeps its choices.
            spec = self._saved if self._path in (None, self.file.file[0]) else Spec()
            self._path = self.file.file[0]
            columns = columns_of(table)
            self.id.set_options({None: "None", **columns}, (spec.build and spec.build.id) or id_column(columns))
            numbers = {name: f"Counted in {columns[name]}" for name in columns if table.frame[name].dtype.kind in "fiu"}
            self.counts.set_options(
                {None: "One", **numbers}, spec.build.counts if spec.build else counts_column(table, spec)
            )
            self.arm.set_options(columns, spec.treatment if spec.treatment in columns else arm_column(columns))
            self._offer_arms(spec.control if spec.treatment == self.arm.value() else None)
            flags = {Condition(column=flag, values=("Y",)): columns[flag] for flag in population_flags(table)}
            conditions = spec.build.population if spec.build else usual_population(table)
            flag = conditions[0] if conditions and conditions[0] in flags else None
            self.population.set_options({None: "Everyone", **flags}, flag)
            self.conditions.show_conditions(table, conditions[flag is not None :])
        self.changed.emit()

    def _offer_arms(self, control: str | None = None) -> None:
        assert self.file.table
        arms = values_of(self.file.table, self.arm.value())
        usual = control_of(self.file.table, self.arm.value())
        self.control.set_options({arm: arm for arm in arms}, control or usual)

    def recipe_fields(self) -> dict[str, Any]:
        flag = (self.population.value(),) if self.population.value() else ()
        counts = self.counts.value()
        self.id.setEnabled(counts is None)
        person = None if counts else self.id.value()
        fields = {"id": person, "counts": counts, "population": (*flag, *self.conditions.conditions())}
        self._saved = Spec.checked({"treatment": self.arm.value(), "control": self.control.value(), "build": fields})
        return fields

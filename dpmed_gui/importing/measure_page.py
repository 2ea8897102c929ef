"""A page of the builder for one new column: its records, and what is derived from them."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel, QSpinBox, QWidget

from dpmed.data.build import adam
from dpmed.data.build.conditions import WORDS
from dpmed.data.identifiers import id_column
from dpmed.data.table import Table
from dpmed.spec import label_of
from dpmed.spec.reading import Reading
from dpmed.spec.recipe import Condition, Measure
from dpmed_gui.importing.choices import columns_of, is_long, parameters_of, visits_of
from dpmed_gui.importing.condition_list import ConditionList, Unfinished, number_in
from dpmed_gui.importing.file_menu import File, FileMenu
from dpmed_gui.importing.follow_up_fields import FollowUpFields
from dpmed_gui.importing.forms import form, text_box
from dpmed_gui.importing.mediator_time import MediatorTime
from dpmed_gui.widgets.basics import button
from dpmed_gui.widgets.combos import Combo, TickCombo
from dpmed_gui.widgets.layouts import boxed, column, row
from dpmed_gui.widgets.surfaces import Fold
from dpmed_gui.widgets.theme import GAP, PAD, SMALL

_UNNAMED = " "
_COMBINE = {None: "One visit", "each": "Each of", "mean": "Mean over", "sum": "Sum over"}
_CHANGE = {None: "As it is", "change": "Change from", "percent_change": "Percent change from"}
_RESPONDER = {None: "No threshold"} | {
    direction: f"{WORDS[direction].removeprefix('is ').capitalize()} ({sign})"
    for direction, sign in (("at_most", "≤"), ("below", "<"), ("at_least", "≥"), ("above", ">"))
}


class MeasurePage(QWidget):
    changed = Signal()

    def __init__(self, role: str | None, tables: dict[File, Table], saved: Measure | str | None = None) -> None:
        """`saved` is a measure to show, or a column of the subject-level table that serves as it is."""
        super().__init__()
        saved = Measure(name=_UNNAMED, value=saved) if isinstance(saved, str) else saved
        self.role, self._saved = role, saved
        self.noun = "auxiliary columns" if role == "auxiliary" else role or "column"
        self._source: dict[str, Any] = {"file": saved.file, "options": saved.options} if saved else {}
        self._main: File | None = None
        self.usual_value: str | None = None  # offered first, if the table has such a column
        self._just_chosen = False  # the file, by the user
        self.file = FileMenu("Table", tables)
        self.id, self.parameter_column, self.visit_column = map(
            Combo, ("ID column", "Parameter column", "Visit column")
        )
        self.parameter, self.value_column, self.baseline = map(Combo, ("Parameter", "Value", "Baseline"))
        ways = {way: text for way, text in _COMBINE.items() if (way, role) != ("each", "outcome")}
        self.combine, self.visit, self.visits = Combo("Over visits", ways), Combo("Visit"), TickCombo("Visits")
        self.fewest = QSpinBox(prefix="At least ", suffix=" of the visits")
        self.fewest.setSpecialValueText("All of the visits")
        self.fewest.setAccessibleName("Visits that a mean needs")
        self.change, self.direction = Combo("Derive", _CHANGE), Combo("Responder", _RESPONDER)
        self.threshold, self.name = text_box("Threshold", "Threshold"), text_box("Name")
        self.flagged = QCheckBox(f"Only records flagged for analysis ({adam.ANALYSIS_FLAG} = Y)")
        self.derived = QCheckBox(f"Include carried-forward records ({adam.DERIVATION_TYPE})")
        self.conditions, self.follow_up, self.mediator_time = ConditionList(), FollowUpFields(), MediatorTime()
        visits = boxed(row(self.combine, self.visit, self.visits, stretches=(2, 2, 5)))
        self._rows: dict[str, QWidget] = {
            "Table": self.file,
            "Parameter": self.parameter,
            "Outcome": self.follow_up.kind,
            "Visit": visits,
            "Needs": self.fewest,
            "Value": self.value_column,
            **self.follow_up.rows,
            "Mediator at": self.mediator_time.box,
            "": self.mediator_time.hint,
            "Derive": boxed(row(self.change, self.baseline, stretches=(1, 1))),
            "Responder": boxed(row(self.direction, self.threshold, stretches=(1, 1))),
            "Name": self.name,
        }
        self._form = form(self._rows)
        keys = {"Person's ID": self.id, "Parameter": self.parameter_column, "Visit": self.visit_column}
        self.keys = Fold("Columns that identify a record", form(keys))
        self.baseline_button = button("Adjust for its value at baseline", icon="plus", kind="link")
        self.baseline_button.hide()
        self._more = boxed(
            column(self.flagged, self.derived, row(self.baseline_button, None), self.conditions, self.keys, gap=SMALL)
        )
        self.setLayout(column(self._form, self._more, None, gap=GAP, margin=PAD))

        self.file.menu.edited.connect(self._await_file)
        self.file.chosen.connect(self._choose_file)
        self.file.ended.connect(self._fill)
        self.parameter_column.edited.connect(self._offer_parameters)
        self.visit_column.edited.connect(self._offer_visits)
        menus = (menu.edited for menu in self.findChildren(Combo) if menu is not self.file.menu)
        typing = (
            self.threshold.textEdited,
            self.name.textEdited,
            self.fewest.valueChanged,
            self.mediator_time.box.textEdited,
        )
        for signal in (*menus, *typing, self.flagged.clicked, self.derived.clicked, self.conditions.changed):
            signal.connect(self._edited)
        self.parameter.edited.connect(self._lead_on)
        self.direction.edited.connect(self.threshold.setFocus)
        self._arrange()

    def _await_file(self) -> None:
        self._just_chosen = self.file.busy
        self._lead_on()

    def _lead_on(self) -> None:
        """The list of the next choice that has no default opens by itself, unless the user has gone elsewhere."""
        menu = next((each for each in (self.parameter, self.visit) if each.isVisible() and each.value() is None), None)
        if menu and self.focusWidget() in (self.file.menu, self.parameter):
            QTimer.singleShot(0, menu, partial(self._open_list, menu, self.focusWidget()))

    def _open_list(self, menu: Combo, after: QWidget) -> None:
        if after.hasFocus() and not QApplication.activePopupWidget():
            menu.open_unasked()

    def at_baseline(self) -> Measure | None:
        """The same records at the baseline visit. Not BASE, which those who missed a later visit would lack."""
        saved, table = self._saved, self.file.table
        visits = tuple(visit for visit in self.visit.values if visit.casefold() == "baseline")
        if not (visits and table and saved and saved.visits and self.role in ("mediator", "outcome")):
            return None
        records = ("file", "options", "id", "parameter", "parameter_column", "visit_column", "where", "flagged_only")
        fields = {name: getattr(saved, name) for name in records}
        if flag := adam.named(table, adam.BASELINE_FLAG):  # such records often have no analysis flag
            fields |= {"where": (*saved.where, Condition(column=flag, values=("Y",))), "flagged_only": False}
        value = adam.named(table, "AVAL") if saved.value.upper() in ("CHG", "PCHG") else saved.value
        return Measure(name=_UNNAMED, visits=visits, value=value, **fields) if value else None

    def at_other_visits(self) -> Measure | None:
        """What a page starts with that takes the same records at visits yet to be chosen."""
        if not (self._saved and self._saved.visits):
            return None
        cleared = {"name": _UNNAMED, "visits": (), "combine": "each", "fewest_visits": None}
        return self._saved.model_copy(update=cleared)

    def set_main(self, main: File, file: Path | None = None) -> None:
        """The subject-level file, from which this one is found; and a file to start with."""
        if self._main and self.file.file and self._source.get("file"):
            file = self.file.file[0]
        elif not self._source and main[0].stem.lower() != "adsl":
            file = main[0]
        self._main = main
        if file:
            self._choose_file(file, self._source.get("options"))
        else:
            self._open()

    def _choose_file(self, path: Path, options: Reading | None) -> None:
        assert self._main
        named = path.name if path.parent == self._main[0].parent else str(path)
        if self.file.file and path != self.file.file[0]:
            self._saved = None  # only the same file, read with other options, keeps its choices
        self._source = {"file": None if path == self._main[0] else named, "options": options}
        self._open()

    def _open(self) -> None:
        assert self._main
        file = (Measure(name=_UNNAMED, **self._source).source(*self._main) or self._main) if self._source else None
        if self.file.menu.count() and file and file == self.file.file:
            return
        self.file.show_file(file, self._main[0])
        self._edited()

    def _fill(self) -> None:
        if table := self.file.table:
            self._show(table, self._saved or Measure(name=_UNNAMED), self._saved is not None)
        self._edited()
        if self._just_chosen and self.file.table:
            self._just_chosen = False
            self._lead_on()

    def _show(self, table: Table, measure: Measure, is_saved: bool) -> None:
        columns, usual = columns_of(table), adam.usual_columns(table)
        is_adtte = not is_saved and self.role == "outcome" and bool(adam.named(table, adam.CENSORING_FLAG))
        self.follow_up.fill(table, measure.time_to_event, is_adtte)
        if is_saved:
            usual["value"] = measure.value
            usual["parameter_column"] = None if measure.parameter is None else measure.parameter_column
            usual["visit_column"] = measure.visit_column if measure.visits or measure.combine else None
        elif not (is_long(table) or is_adtte):
            usual["parameter_column"] = usual["visit_column"] = None
            usual["value"] = self.usual_value if self.usual_value in columns else None
        self.id.set_options({None: "As in the subject-level table", **columns}, measure.id)
        for name in ("parameter_column", "visit_column"):
            getattr(self, name).set_options({None: "None", **columns}, usual[name])
        likeliest = filter(None, (adam.named(table, name) for name in adam.VALUE_COLUMNS))
        self.value_column.set_options({name: columns[name] for name in likeliest} | columns, usual["value"])
        self._offer_parameters(measure.parameter)
        self._offer_visits(measure)
        self.combine.set_value(measure.combine if is_saved or self.role != "auxiliary" else "each")
        self.fewest.setValue(measure.fewest_visits or 0)
        self.change.set_value(measure.change)
        self.direction.set_value(measure.responder and measure.responder.direction)
        self.threshold.setText(label_of(measure.responder.threshold) if measure.responder else "")
        self.name.setText("" if measure.name == self._usual_name() else measure.name.strip())
        self.flagged.setChecked(measure.flagged_only)
        self.derived.setChecked(measure.derived_records)
        self.conditions.show_conditions(table, measure.where)
        self.keys.toggle.setChecked(is_long(table) and not (is_saved or is_adtte) and usual["visit_column"] is None)

    def _offer_parameters(self, chosen: str | None = None) -> None:
        table, key = self.file.table, self.parameter_column.value()
        known = parameters_of(table, key) if table else {}
        choices = {code: code if code == name else f"{code} · {name}" for code, name in known.items()}
        self.parameter.set_options(choices, next(iter(known)) if len(known) == 1 and chosen is None else chosen)

    def _offer_visits(self, measure: Measure | None = None) -> None:
        table, key = self.file.table, self.visit_column.value()
        assert table
        visits = visits_of(table, key)
        chosen = measure.visits if measure else ()
        self.visit.set_options({visit: visit for visit in visits}, chosen[0] if chosen else None)
        self.visits.offer_several(visits, chosen)
        baselines: dict[Any, str] = {("baseline_visit", visit): f"Visit {visit}" for visit in visits}
        baselines |= {("baseline_column", name): text for name, text in columns_of(table).items()}
        baseline = ("baseline_column", adam.usual_columns(table)["baseline_column"])
        if measure and measure.change:
            field = "baseline_column" if measure.baseline_visit is None else "baseline_visit"
            baseline = (field, getattr(measure, field))
            baselines.setdefault(baseline, str(baseline[1]))
        self.baseline.set_options(baselines, baseline if baseline[1] else None)

    def _arrange(self) -> None:
        table, kind = self.file.table, self.follow_up.kind.value()
        has_visits = self.visit_column.value() is not None and not kind
        shown = {"Parameter": self.parameter_column.value() is not None, "Visit": has_visits}
        shown["Needs"] = has_visits and self.combine.value() == "mean"
        shown |= {
            "Outcome": self.role == "outcome",
            "Value": kind != "dates",
            "Mediator at": bool(kind),
            "": bool(kind),
        }
        shown |= {"Derive": not kind, "Responder": not kind, **self.follow_up.arrange()}
        if isinstance(title_of_value := self._form.labelForField(self.value_column), QLabel):
            title_of_value.setText("Time" if kind else "Value")
        for title, field in self._rows.items():
            self._form.setRowVisible(field, title == "Table" or (table is not None and shown.get(title, True)))
        self._more.setVisible(table is not None)
        self.visit.setVisible(self.combine.value() is None)
        self.visits.setVisible(self.combine.value() is not None)
        self.baseline.setEnabled(self.change.value() is not None)
        self.threshold.setEnabled(self.direction.value() is not None)
        self.flagged.setVisible(bool(table and adam.named(table, adam.ANALYSIS_FLAG)))
        self.derived.setVisible(bool(table and adam.named(table, adam.DERIVATION_TYPE)))
        self.name.setPlaceholderText(self._usual_name())

    def _edited(self) -> None:
        self._arrange()
        self.changed.emit()

    def _usual_name(self) -> str:
        if self.follow_up.kind.value():
            return re.sub(r"\s+", "", self.parameter.value() or "follow_up")
        value, visit = self.value_column.value() or "", self.visit.value() if self.visit_column.value() else None
        parts = [self.parameter.value(), None if self.parameter.value() and value.upper() == "AVAL" else value]
        when = {None: visit, "each": None}.get(self.combine.value(), self.combine.value())
        parts += [{"change": "chg", "percent_change": "pchg"}.get(self.change.value()), when]
        parts += ["resp" if self.direction.value() else None]
        return re.sub(r"\s+", "", "_".join(filter(None, parts)))

    def _needed(self, value: Any, what: str) -> Any:
        if value is None or value in ((), ""):
            raise Unfinished(f"Choose the {what} of the {self.noun}.")
        return value

    def _responder(self) -> dict[str, Any] | None:
        if self.direction.value() is None:
            return None
        text = self._needed(self.threshold.text().strip(), "threshold")
        return {"direction": self.direction.value(), "threshold": number_in(text, "The threshold", "-5 or 0.25")}

    def _value_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if self.visit_column.value() is not None:
            several = self.combine.value() is not None
            visits = self._needed(self.visits.ticked if several else self.visit.value(), "visit" + "s" * several)
            fields |= {"visit_column": self.visit_column.value(), "visits": visits, "combine": self.combine.value()}
            fields["fewest_visits"] = (self.combine.value() == "mean" and self.fewest.value()) or None
        value = self._needed(self.value_column.value(), "value")
        if self.change.value():
            fields |= dict([("change", self.change.value()), self._needed(self.baseline.value(), "baseline")])
        return fields | {"value": value, "responder": self._responder()}

    def _time_fields(self) -> dict[str, Any]:
        has_dates = self.follow_up.kind.value() == "dates"
        value = Measure.model_fields["value"].default if has_dates else self._needed(self.value_column.value(), "time")
        return {"value": value, "time_to_event": self.follow_up.chosen()}

    def measure(self, person: str | None) -> Measure | str:
        """The measure, or the name of a column of the subject-level table that serves as it is."""
        table = self._needed(self.file.table, "table")
        fields: dict[str, Any] = {}
        if self.parameter_column.value() is not None:
            parameter = self._needed(self.parameter.value(), "parameter")
            fields |= {"parameter_column": self.parameter_column.value(), "parameter": parameter}
        fields |= self._time_fields() if self.follow_up.kind.value() else self._value_fields()
        fields["where"], value = self.conditions.conditions(), fields.pop("value")
        if self.file.file == self._main and not any(fields.values()) and not self.name.text().strip():
            self._saved = Measure(name=_UNNAMED, value=value)
            return value
        own_id = self.id.value() or (None if person and adam.named(table, person) else id_column(table.frame.columns))
        fields |= {"name": self.name.text().strip() or self._usual_name(), "role": self.role, "id": own_id}
        fields |= {"flagged_only": self.flagged.isChecked(), "derived_records": self.derived.isChecked()}
        self._saved = Measure.checked({**self._source, **fields, "value": value})
        return self._saved

"""The builder's menus for a time to an event: its dates, its status and any competing events."""

from typing import Any

from PySide6.QtWidgets import QWidget

from dpmed.data.build import adam
from dpmed.data.table import Table
from dpmed.spec.recipe import TimeToEvent
from dpmed_gui.importing.choices import columns_of, dates_of, values_of
from dpmed_gui.importing.condition_list import Unfinished
from dpmed_gui.widgets.combos import Combo, TickCombo
from dpmed_gui.widgets.layouts import boxed, row

_KINDS = {None: "A value", "time": "A time to an event", "dates": "A time to an event, between two dates"}
_FIRST_DAYS = {1: "End − start + 1, as in ADaM", 0: "End − start"}


class FollowUpFields:
    def __init__(self) -> None:
        self._table: Table | None = None
        self.kind, self.first_day = Combo("Kind of outcome", _KINDS), Combo("Days", _FIRST_DAYS)
        self.start, self.end = Combo("Start date"), Combo("End date")
        self.status, self.events = Combo("Status"), TickCombo("Values that are events")
        self.reason, self.competing = Combo("Column that names competing events"), TickCombo("Competing events")
        self.rows: dict[str, QWidget] = {
            "Start": self.start,
            "End": self.end,
            "Days": self.first_day,
            "Status": self.status,
            "Event": self.events,
            "Competing": boxed(row(self.reason, self.competing, stretches=(1, 1))),
        }
        self.status.edited.connect(self._offer_events)
        self.reason.edited.connect(self._offer_competing)

    def fill(self, table: Table, saved: TimeToEvent | None, is_usual: bool) -> None:
        """`is_usual` says that the outcome is a time to an event, although nothing was saved."""
        self._table, flag = table, adam.named(table, adam.CENSORING_FLAG)
        rule = saved or TimeToEvent()
        self.kind.set_value("dates" if rule.start else "time" if saved or is_usual else None)
        columns, dates = columns_of(table), dates_of(table)
        for menu, chosen in ((self.start, rule.start), (self.end, rule.end)):
            menu.set_options({name: columns[name] for name in dates} or columns, chosen)
        self.first_day.set_value(rule.first_day)
        self.status.set_options(columns, saved.status if saved else flag)
        likeliest = {name: columns[name] for name in filter(None, [adam.named(table, "EVNTDESC")])}
        reason = (rule.reason or rule.status) if rule.competing else None
        self.reason.set_options({None: "None", **likeliest, **columns}, reason)
        self._offer_events(rule.events)
        self._offer_competing(rule.competing)

    def _values(self, column: str | None) -> tuple[str, ...]:
        return values_of(self._table, column) if self._table else ()

    def _offer_events(self, ticked: tuple[str, ...] = ()) -> None:
        self.events.offer_several(self._values(self.status.value()), ticked or ("0",) * self._is_adam_flag)

    def _offer_competing(self, ticked: tuple[str, ...] = ()) -> None:
        self.competing.offer_several(self._values(self.reason.value()), ticked)

    @property
    def _is_adam_flag(self) -> bool:
        return (self.status.value() or "").upper() == adam.CENSORING_FLAG

    def arrange(self) -> dict[str, bool]:
        """Which of its rows apply."""
        self.competing.setVisible(self.reason.value() is not None)
        kind = self.kind.value()
        return {title: kind == "dates" if title in ("Start", "End", "Days") else bool(kind) for title in self.rows}

    def chosen(self) -> dict[str, Any]:
        needed = {"status": ("status", self.status.value()), "events": ("event", self.events.ticked)}
        if self.kind.value() == "dates":
            needed = {"start": ("start date", self.start.value()), "end": ("end date", self.end.value()), **needed}
        if self.reason.value():
            needed["competing"] = ("competing events", self.competing.ticked)
        for what, value in needed.values():
            if not value:
                raise Unfinished(f"Choose the {what} of the outcome.")
        fields = {field: value for field, (_, value) in needed.items()}
        if self._is_adam_flag and fields["events"] == ("0",):
            del fields["events"]
        fields["reason"] = None if self.reason.value() == self.status.value() else self.reason.value()
        return fields | ({"first_day": self.first_day.value()} if self.kind.value() == "dates" else {})

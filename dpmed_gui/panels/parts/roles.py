"""Choosing which column plays which part. Only the roles that the outcome and the design need are on show."""

from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QMenu, QWidget

from dpmed.data.comparisons import MOST_ARMS
from dpmed.outcomes import Family
from dpmed_gui.panels.parts.arms import PoolMenu, arms_after_pooling
from dpmed_gui.panels.parts.column_words import ColumnWords
from dpmed_gui.panels.parts.design import DesignMenu
from dpmed_gui.panels.parts.mediator_types import MediatorTypes
from dpmed_gui.panels.parts.mediators import Additions, PathsField
from dpmed_gui.panels.parts.role_changes import (
    COLUMN_ROLES,
    NOTHING_FOUND,
    SUGGESTIONS,
    Names,
    assigned,
    column_of,
    columns_in,
    look_up,
    without,
)
from dpmed_gui.panels.parts.role_field import RoleField
from dpmed_gui.panels.parts.roles_on_show import applying, show_implied
from dpmed_gui.panels.parts.suggested import SuggestedRoles
from dpmed_gui.widgets.basics import Label, button, show_if, tool_button
from dpmed_gui.widgets.columns import ChosenColumns, ColumnCombo, Columns
from dpmed_gui.widgets.combos import Combo, ListOnlyCombo
from dpmed_gui.widgets.dragging import Dragged, DropZone
from dpmed_gui.widgets.focus import reveal
from dpmed_gui.widgets.layouts import add, boxed, column, row
from dpmed_gui.widgets.lists import Order, Ticks
from dpmed_gui.widgets.numbers import Numbers
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.widgets.theme import GAP, PAD
from dpmed_gui.workers import Task
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.outcome import has_event, stated_family
from dpmed_gui.workspace.settings import DEPENDENT, DESIGN_ROLES, defaults_of

KIND, MEASURED = "Kind of outcome", "Mediator's time"
RARE = ("subgroup", "moderator", "auxiliary", "bounds")
WORDED = ("treatment", "mediator", "outcome", "time", "exposure", "subgroup", "moderator")


class Roles(Card):
    chosen = Signal(str)  # a column that the user has just given a role

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.fields = workspace, dict[str, RoleField]()
        self._looking_up, self._to_suggest = Task(self), set[str]()
        self._looked_up: tuple[object, ...] = ()
        self._found: dict[str, Any] = NOTHING_FOUND
        self._columns: Columns = {}
        self._asked_for: set[str] = set()
        self._as_read: tuple[object, Family | None] = (None, None)  # an outcome, and its kind when it was last planned
        self.design, self.mediator_types = DesignMenu(workspace), MediatorTypes(workspace)
        self.additions = Additions(workspace)
        self.additions.closed.connect(lambda: self.go_to("mediator"))
        self.adders: dict[str, Combo] = {}
        self._make_column_fields()
        self._make_other_fields()
        self.suggested = SuggestedRoles(self, workspace, self.fields)
        self.add_buttons = {name: self.additions.menu_button() for name in ("mediator", "mediators")}
        for name, made in self.add_buttons.items():
            self.fields[name].add_control(made)
        self.word_buttons = {
            name: tool_button(
                f"Your words for the {COLUMN_ROLES[name].mark}", "pencil-outline", partial(self._word, name)
            )
            for name in WORDED
        }
        for name, pencil in self.word_buttons.items():
            self.fields[name].add_control(pencil)
        self.more_menu = QMenu(self)
        self._offers = {
            name: self.more_menu.addAction(self.fields[name].title.text(), partial(self.go_to, name)) for name in RARE
        }
        self.more = button("Subgroups, moderator and more", self._open_more, "plus", "link")
        self._lay_out()
        workspace.spec_changed.connect(self._refresh)
        workspace.plan_changed.connect(self._show_what_applies)
        workspace.data_changed.connect(self._asked_for.clear)
        self._refresh()

    def _make_column_fields(self) -> None:
        for name, role in COLUMN_ROLES.items():
            if role.several:
                self._list_field("mediators" if name == "mediator" else name, name)
            if not role.several or name == "mediator":
                how = {"read": partial(column_of, name), "write": partial(self._write_column, name)}
                self._field(name, role.title, ColumnCombo(role.title, name), role.hint, **how)
        for field in self.fields.values():
            DropZone(field, field.editor, partial(self.takes, field.name), partial(self._drop, field))
            field.editor.edited.connect(partial(self._announce, field.editor))

    def _list_field(self, key: str, name: str) -> None:
        role = COLUMN_ROLES[name]
        title, hint = ("Mediators", "drag them into order") if key == "mediators" else (role.title, role.hint)
        editor = ChosenColumns(title, name)
        field = self.fields[key] = RoleField(
            self.workspace, name, title, editor, hint, write=partial(self._changes, name)
        )
        field.give_room_to_editor()
        if key != "mediators":
            adder = self.adders[name] = ListOnlyCombo(f"Add to {title}", prompt="Add…")
            adder.setProperty("kind", "link")
            adder.setFixedWidth(self.fontMetrics().horizontalAdvance("Add…") + 40)
            adder.edited.connect(partial(self._add_chosen, name))
            editor.more_wanted.connect(adder.showPopup)
            field.add_control(adder)

    def _make_other_fields(self) -> None:
        field, pool = self._field, PoolMenu(self.workspace)
        field("control", "Control", Combo("Control"), write=self._write_control)
        field("pool", "Pooled arms", pool, "taken as one arm", read=lambda _: None, write=pool.changes)
        self.fields["paths"] = PathsField(self.workspace)
        field("mediator_order", "", Order("Order of the mediator"))
        field(
            "outcome_type", KIND, Combo(KIND),
            read=lambda spec: getattr(stated_family(spec), "name", None), write=self._write_kind,
        )  # fmt: skip
        field("event", "Event", Combo("Event"), write=self._write_event)
        field("better", "Which is better?", Combo("Which is better"), "for the probability of benefit")
        field("mediator_time", MEASURED, Numbers(MEASURED, blank="in Time's units"))
        field("competing", "Competing events", Ticks("Competing events", 4), "those left clear are censored")
        field("outcome_order", "Its grades, lowest first", Order("Order of the grades"), "drag them into order")
        field("as_is", "Taken as they are", Ticks("Columns taken as they are", 3), "reports say so")
        field("active", "Only these active arms", Ticks("Active arms", 4), "all, if none is ticked")
        field("bounds", "Mediator's bounds", Numbers("Bounds", ("from", "to"), "as seen"))

    def _lay_out(self) -> None:
        def pair(*names: str) -> QWidget:
            for field in self._named(*names):
                field.setMinimumWidth(1)  # so that its share alone sets its width
            return boxed(row(*self._named(*names), stretches=(1, 1) if "control" in names else (3, 2)))

        title = Label("Design", "strong")
        title.setFixedHeight(self.fields["outcome_type"].title.height())
        self._times = pair("time", "mediator_time")
        self.body.setSpacing(GAP)
        self.body.setContentsMargins(PAD, GAP - 2, PAD, GAP)
        add(
            self.body,
            row(self.fields["outcome_type"], boxed(column(title, self.design, None, gap=1)), stretches=(1, 1)),
            *self._named(*DESIGN_ROLES),
            pair("treatment", "control"),
            *self._named("pool", "active", "mediator", "mediators"),
            self.additions,
            self.fields["paths"],
            self.mediator_types,
            *self._named("mediator_order", "bounds"),
            pair("outcome", "event"),
            self._times,
            *self._named("competing", "exposure", "outcome_order", "better"),
        )
        add(self.body, self.fields["covariates"], stretch=1)
        add(self.body, *self._named("subgroup", "moderator", "auxiliary", "as_is"), row(self.more, None))

    def _field(self, name: str, title: str, editor: Any, hint: str = "", **how: Any) -> None:
        self.fields[name] = RoleField(self.workspace, name, title, editor, hint, **how)

    def _named(self, *names: str) -> list[RoleField]:
        return [self.fields[name] for name in names]

    def field_of(self, setting: str) -> RoleField:
        return self.fields["mediators" if setting == "mediator" and self.workspace.spec.mediator[1:] else setting]

    def go_to(self, setting: str) -> None:
        self._asked_for.add(setting)
        self._show_what_applies(setting)
        reveal(field := self.field_of(setting))
        field.editor.setFocus()

    def _open_more(self) -> None:
        self.more_menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def takes(self, role: str, dragged: Dragged) -> bool:
        return all(name in self._columns for name in dragged.names) and (
            COLUMN_ROLES[role].several or not dragged.names[1:]
        )

    def give(self, role: str, dragged: Dragged, keep: bool = False, before: str | None = None) -> None:
        """They join a list, and replace a single column unless it is to be kept."""
        held = columns_in(role, self.workspace.spec)
        is_list = keep or isinstance(self.field_of(role).editor, ChosenColumns)
        others = [name for name in held if is_list and name not in dragged.names]
        place = sum(name in others for name in held[: held.index(before)]) if before in held else len(others)
        self.workspace.edit(**self._changes(role, (*others[:place], *dragged.names, *others[place:]), dragged.source))
        self.suggested.confirm(role)
        self.chosen.emit(dragged.names[-1])

    def release(self, dragged: Dragged) -> None:
        """From their source, or else from every role."""
        spec = self.workspace.spec
        self.workspace.edit(
            **self._in_order(without(spec, dragged.names, [dragged.source] if dragged.source else COLUMN_ROLES))
        )

    def _drop(self, field: RoleField, dragged: Dragged, place: QPoint) -> None:
        self.give(
            field.name, dragged, before=field.editor.name_below(place) if field is self.fields["mediators"] else None
        )

    def _add_chosen(self, role: str) -> None:
        name = self.adders[role].value()
        self.adders[role].set_value(None)
        self.give(role, Dragged((name,)))

    def _announce(self, editor: QWidget) -> None:
        if isinstance(editor, ColumnCombo) and editor.value():
            self.chosen.emit(editor.value())

    def _word(self, role: str) -> None:
        editor = self.fields[role].editor
        self.edit_words(editor.value(), editor.mapToGlobal(editor.rect().bottomLeft()))

    def edit_words(self, name: str, place: QPoint) -> None:
        spec = self.workspace.spec
        arms = self._arms()[:MOST_ARMS] if name == spec.treatment else []
        is_amount = name in self._columns and self._columns[name].holds == "numbers" and not arms
        ColumnWords(self, self.workspace, name, arms, is_amount or name in spec.units).open_at(place)

    def _arms(self) -> list[str]:
        return arms_after_pooling(self._found["control"], self.workspace.spec)

    def _changes(self, role: str, names: Names, source: str = "") -> dict[str, Any]:
        changes = self._in_order(assigned(self.workspace.spec, role, names, source))
        if role in changes:
            self._to_suggest |= {field for field, (owner, _) in SUGGESTIONS.items() if owner == role}
            if role == "outcome" and "time" in self.suggested.unconfirmed():  # it was guessed for the old outcome
                changes |= defaults_of("time", *DEPENDENT["time"])
        return changes

    def _in_order(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The order of a mediator's levels goes with it."""
        goes = "mediator" in changes and self._found.get("to_order") not in (None, *changes["mediator"])
        return changes | defaults_of(*["mediator_order"] * goes)

    def _write_column(self, role: str, chosen: str | None) -> dict[str, Any]:
        return self._changes(role, (chosen,) if chosen else ())

    def _write_kind(self, chosen: str | None) -> dict[str, Any]:
        self._to_suggest.add("event")
        return {"outcome_type": chosen}

    def _write_control(self, chosen: str) -> dict[str, Any]:
        return {"control": chosen, "active": tuple(arm for arm in self.workspace.spec.active if arm != chosen)}

    def _write_event(self, chosen: str) -> dict[str, Any]:
        return {"event": chosen, "competing": tuple(each for each in self.workspace.spec.competing if each != chosen)}

    def offer(self, columns: Columns) -> None:
        self._columns = columns
        self._offer_columns()

    def _offer_columns(self) -> None:
        """Only where they can be seen, since a table may have thousands."""
        for field in self.fields.values():
            if field.name in COLUMN_ROLES and not field.isHidden():
                field.editor.offer(self._columns)
                if adder := self.adders.get(field.name):
                    adder.set_options({name: each.text for name, each in self._columns.items()}, None)

    def _refresh(self) -> None:
        spec, table = self.workspace.spec, self.workspace.table
        if table is None:
            return
        unordered = set(spec.mediator) & set(spec.categorical)
        key = table, spec.treatment, spec.outcome, spec.outcome_type, spec.mediator, unordered, {*spec.mediator_order}
        if key != self._looked_up:
            self._looked_up = key
            self._looking_up.start(lambda: look_up(table, spec), self._take_levels)
        offered = {
            "control": {arm: arm for arm in self._arms()},
            "event": {level: level for level in self._found["event"]},
            "mediator_order": self._found["mediator_order"],
            "active": [arm for arm in self._arms() if arm != spec.control],
            "as_is": (),
        }
        for name, options in offered.items():
            self.fields[name].editor.set_options(options, getattr(spec, name))
        self.fields["pool"].editor.offer(self._found["control"][:MOST_ARMS])
        self.mediator_types.offer(self._found["with_levels"], to_order := self._found.get("to_order"))
        whose = f"The levels of {to_order}" if to_order and spec.mediator[1:] else "Its levels"
        self.fields["mediator_order"].title.setText(f"{whose}, lowest first")
        for name, pencil in self.word_buttons.items():
            pencil.setEnabled(bool(getattr(spec, name)))
        self._show_what_applies()

    def _take_levels(self, found: dict[str, Any]) -> None:
        wanted, self._to_suggest, self._found = self._to_suggest, set(), found
        if (family := stated_family(self.workspace.spec)) and not has_event(family):
            wanted.discard("event")
        open_fields = [name for name in wanted if getattr(self.workspace.spec, name) is None]
        if suggested := {name: found["suggested"][name] for name in open_fields if found["suggested"][name]}:
            self.workspace.amend(**suggested)
        self.suggested.set_suggested(found["suggested"])
        self._refresh()

    def _family(self) -> Family | None:
        """A problem elsewhere does not make the outcome's kind unknown again."""
        workspace, plan = self.workspace, self.workspace.plan
        if plan and not stated_family(plan.spec):
            self._as_read = (plan.spec.outcome, plan.family)
        return stated_family(workspace.spec) or (
            self._as_read[1] if self._as_read[0] == workspace.spec.outcome else None
        )

    def _show_what_applies(self, asked_for: str = "") -> None:
        """A field is also shown while it holds a value. One at fault waits to be asked for, so that none jumps."""
        workspace, spec, family = self.workspace, self.workspace.spec, self._family()
        applies = applying(spec, self._found, family) | {name: name in self._asked_for for name in RARE}
        applies["active"] = len(self._arms()) > 2
        several = len(spec.mediator) > 1
        for name, wanted in (("mediator", not several), ("mediators", several), ("paths", several)):
            self.fields[name].setVisible(wanted)
        for name, wanted in applies.items():
            in_use = getattr(spec, name) not in (None, (), {}) or name in workspace.mistyped
            being_mended = name == asked_for or (name in self._asked_for and workspace.problem_with(name))
            self.fields[name].setVisible(bool(wanted or in_use or being_mended))
        show_if(self._times, not all(each.isHidden() for each in self._named("time", "mediator_time")))
        self._offers["bounds"].setVisible(not several)
        self.fields["mediator_time"].editor.setToolTip(f"When {'the last was ' * several}measured, in Time's units.")
        self.fields["outcome"].title.setText("Outcome status" if applies["time"] else "Outcome")
        self._offer_columns()
        show_implied(self.fields, workspace, self._found, family)

"""Choosing which column plays which part."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from dpmed.outcomes import FAMILIES
from dpmed_gui.panels.parts.column_types import CovariateTypes, MediatorTypes
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.panels.parts.mediators import Additions, PathsField
from dpmed_gui.panels.parts.role_changes import (
    AUXILIARY,
    AUXILIARY_HELP,
    COLUMN_ROLES,
    NOTHING_FOUND,
    SUGGESTIONS,
    column_of,
    free_columns,
    look_up,
    with_column,
    with_list,
    with_mediators,
)
from dpmed_gui.panels.parts.suggested import SuggestedRoles
from dpmed_gui.widgets.basics import show_if
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.focus import reveal
from dpmed_gui.widgets.layouts import add, boxed, column, row
from dpmed_gui.widgets.lists import Order, Shortlist, Ticks
from dpmed_gui.widgets.numbers import Numbers
from dpmed_gui.widgets.surfaces import Card, Fold, Notice
from dpmed_gui.widgets.theme import GAP, SMALL
from dpmed_gui.workers import Task
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.outcome import has_event, stated_family
from dpmed_gui.workspace.settings import DEPENDENT, DESIGN_ROLES, defaults_of, step_of

KINDS = {
    "binary": "Binary",
    "numeric": "Numeric",
    "time_to_event": "Time to an event",
    "count": "Count",
    "ordinal": "Ordered grades",
}
KIND, MEASURED = "Kind of outcome", "Mediator's time"
ORDER_HELP = "Drag them, or use the arrows."


class Roles(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.fields = workspace, dict[str, Field]()
        self._looking_up, self._to_suggest = Task(self), set[str]()
        self._looked_up: tuple[object, ...] = ()
        self._found: dict[str, Any] = NOTHING_FOUND
        self.other_problem = Notice()
        self.types, self.mediator_types = CovariateTypes(workspace), MediatorTypes(workspace)
        self.additions = Additions(workspace)
        self.additions.closed.connect(lambda: self.go_to("mediator"))
        self._make_fields()
        self.suggested = SuggestedRoles(workspace, self.fields)
        self.add_buttons = {name: self.additions.menu_button() for name in ("mediator", "mediators")}
        for name, made in self.add_buttons.items():
            self.fields[name].heading.addWidget(made)
        more = self._named("subgroup", "moderator", "active", "auxiliary", "bounds")
        self.more = Fold("Subgroups, moderator and more", *more)
        self.design = Fold("Clusters, weights and imputations", *self._named(*DESIGN_ROLES))
        self._times = boxed(row(*self._named("time", "mediator_time"), stretches=(3, 2)))
        card = Card("", self.suggested, self.other_problem)
        card.body.setSpacing(GAP + SMALL)
        add(
            card.body,
            row(*self._named("treatment", "control"), stretches=(1, 1)),
            *self._named("mediator", "mediators"),
            self.additions,
            self.fields["paths"],
            self.mediator_types,
            *self._named("mediator_order", "outcome_type"),
            row(*self._named("outcome", "event"), stretches=(3, 2)),
            self._times,
            *self._named("competing", "exposure", "outcome_order", "covariates"),
            self.types,
            self.fields["as_is"],
            column(self.more, self.design, gap=SMALL),
        )
        self.setLayout(column(card))
        workspace.spec_changed.connect(self._refresh)
        workspace.plan_changed.connect(self._show_what_applies)
        self._refresh()

    def _make_fields(self) -> None:
        workspace, field = self.workspace, self._field
        for name, role in COLUMN_ROLES.items():
            how = {"read": partial(column_of, name), "write": partial(self._write_column, name)}
            field(name, role.title, Combo(role.title), role.help, **how)
        field("control", "Control", Combo("Control"), "The arm to compare against.", write=self._write_control)
        self.fields["mediators"] = Field(
            workspace, "mediator", "Mediators", Shortlist("Mediators"), ORDER_HELP, write=self._write_mediators
        )
        self.fields["paths"] = PathsField(workspace)
        field("mediator_order", "", Order("Order of the mediator"), ORDER_HELP)
        field(
            "outcome_type", KIND, Combo(KIND), "",
            read=lambda spec: getattr(stated_family(spec), "name", None), write=self._write_kind,
        )  # fmt: skip
        field("event", "Event", Combo("Event"), "The value that counts.", write=self._write_event)
        field("mediator_time", MEASURED, Numbers(MEASURED), "When measured, in Time's units.")
        field("competing", "Competing events", Ticks("Competing events", 4), "Those left clear are censored.")
        field("outcome_order", "Its grades, lowest first", Order("Order of the grades"), ORDER_HELP)
        field("covariates", "Covariates", Ticks("Covariates", 5), write=partial(self._write_list, "covariates"))
        field("auxiliary", AUXILIARY, Ticks(AUXILIARY, 4), AUXILIARY_HELP, write=partial(self._write_list, "auxiliary"))
        field("as_is", "Taken as they are", Ticks("Columns taken as they are", 3), "Reports say so.")
        field("active", "Only these active arms", Ticks("Active arms", 4))
        field("bounds", "Mediator's bounds", Numbers("Bounds", ("from", "to"), "as seen"))

    def go_to(self, setting: str) -> None:
        self._show_what_applies(setting)
        setting = "mediators" if setting == "mediator" and self.workspace.spec.mediator[1:] else setting
        reveal(self.fields[setting])
        self.fields[setting].editor.setFocus()

    def _field(self, name: str, title: str, editor: Any, help_text: str | None = None, **how: Any) -> None:
        self.fields[name] = Field(self.workspace, name, title, editor, help_text, **how)

    def _named(self, *names: str) -> list[Field]:
        return [self.fields[name] for name in names]

    def _write_column(self, role: str, chosen: str | None) -> dict[str, Any]:
        if changes := with_column(self.workspace.spec, role, chosen):
            self._to_suggest |= {field for field, (owner, _) in SUGGESTIONS.items() if owner == role}
            if role == "outcome" and "time" in self.suggested.unconfirmed():  # it was guessed for the old outcome
                changes |= defaults_of("time", *DEPENDENT["time"])
        return changes

    def _write_list(self, role: str, chosen: tuple[str, ...]) -> dict[str, Any]:
        return with_list(self.workspace.spec, role, chosen)

    def _write_mediators(self, chosen: tuple[str, ...]) -> dict[str, Any]:
        order_goes = self._found.get("to_order") not in (None, *chosen)
        return with_mediators(self.workspace.spec, chosen) | defaults_of(*["mediator_order"] * order_goes)

    def _write_kind(self, chosen: str | None) -> dict[str, Any]:
        self._to_suggest.add("event")
        return {"outcome_type": chosen}

    def _write_control(self, chosen: str) -> dict[str, Any]:
        return {"control": chosen, "active": tuple(arm for arm in self.workspace.spec.active if arm != chosen)}

    def _write_event(self, chosen: str) -> dict[str, Any]:
        return {"event": chosen, "competing": tuple(each for each in self.workspace.spec.competing if each != chosen)}

    def _refresh(self) -> None:
        spec, table = self.workspace.spec, self.workspace.table
        if table is None:
            return
        unordered = set(spec.mediator) & set(spec.categorical)
        key = table, spec.treatment, spec.outcome, spec.outcome_type, spec.mediator, unordered, {*spec.mediator_order}
        if key != self._looked_up:
            self._looked_up = key
            self._looking_up.start(lambda: look_up(table, spec), self._take_levels)
        columns = {name: table.name_and_label(name) for name in table.frame.columns}
        free = dict.fromkeys(free_columns(table, spec))
        for name, role in COLUMN_ROLES.items():
            own = column_of(name, spec)
            spare = {None: "None", **{each: columns[each] for each in columns if each == own or each in free}}
            self.fields[name].editor.set_options(spare if role.optional else columns, own)
        options = {name: {level: level for level in self._found[name]} for name in SUGGESTIONS}
        others = {
            "mediator_order": self._found["mediator_order"],
            "active": [arm for arm in self._found["control"] if arm != spec.control],
            "as_is": (),
        }
        for name, offered in (options | others).items():
            self.fields[name].editor.set_options(offered, getattr(spec, name))
        for name in ("covariates", "auxiliary"):
            ticked = getattr(spec, name)
            offered = [each for each in columns if each in free or each in ticked]
            self.fields[name].editor.set_options(offered, ticked, table.name_and_label)
        self.mediator_types.offer(self._found["with_levels"], to_order := self._found.get("to_order"))
        whose = f"The levels of {to_order}" if to_order and spec.mediator[1:] else "Its levels"
        self.fields["mediator_order"].title.setText(f"{whose}, lowest first")
        if spec.subgroup or spec.moderator or spec.active or spec.auxiliary:
            self.more.toggle.setChecked(True)
        if any(getattr(spec, role) for role in DESIGN_ROLES):
            self.design.toggle.setChecked(True)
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

    def _show_what_applies(self, asked_for: str = "") -> None:
        """A field is also shown while it holds a value or is at fault, so that it can be put right."""
        workspace, found = self.workspace, self._found
        spec, plan, problem, stated = workspace.spec, workspace.plan, workspace.problem, stated_family(workspace.spec)
        family = stated or (plan.family if plan else None)
        applies = {role: bool(family and role in family.roles) for each in FAMILIES.values() for role in each.roles}
        applies["competing"] &= len(found["event"]) > 1
        applies["outcome_order"] &= len(found["outcome_order"]) > 1
        applies |= {
            "event": has_event(stated) if stated else len(found["event"]) == 2,
            "mediator_order": len(found["mediator_order"]) > 1,
            "active": len(found["control"]) > 2,
            "auxiliary": found["has_blanks"] or applies["time"],
            "bounds": not (several := len(spec.mediator) > 1),
        }
        for name, wanted in (("mediator", not several), ("mediators", several), ("paths", several)):
            self.fields[name].setVisible(wanted)
        self.fields["mediator_time"].help.say(f"When {'the last was ' * several}measured, in Time's units.")
        for name, wanted in applies.items():
            needed = getattr(spec, name) not in (None, ()) or workspace.problem_with(name) or name == asked_for
            self.fields[name].setVisible(bool(wanted or needed))
        show_if(self._times, not all(each.isHidden() for each in self._named("time", "mediator_time")))
        self.fields["as_is"].setVisible(bool(spec.as_is))
        self.fields["outcome"].title.setText("Status" if applies["time"] else "Outcome")
        self.fields["outcome"].help.say("How follow-up ended." * applies["time"])
        self._show_implied()
        placed = problem and (problem.field in (*self.fields, "categorical", "numeric") or problem.offers)
        self.other_problem.show_problem(problem if problem and not placed and step_of(problem) == "Data" else None)

    def _show_implied(self) -> None:
        """What needed no choice, such as the event of a 0/1 column or the order of a factor, is shown as it is used."""
        spec, plan, stated = self.workspace.spec, self.workspace.plan, stated_family(self.workspace.spec)
        trial = plan.comparisons[0].trial if plan else None
        self.fields["control"].editor.setPlaceholderText(trial.arm_names[0] if trial else "Choose…")
        event = trial.family.event(trial.outcome) if trial else None
        self.fields["event"].editor.setPlaceholderText(event or "Choose…")
        others = [status for status in self._found["event"] if status != (spec.event or event)]
        self.fields["competing"].editor.set_options(others, spec.competing)
        seen = f": {KINDS[trial.family.name].lower()}" if trial and not stated else ""
        kinds = {None: f"As the data show{seen}"} | KINDS
        self.fields["outcome_type"].editor.set_options(kinds, stated.name if stated else None)
        ordered = trial and "outcome_order" in trial.family.roles and trial.outcome.name == spec.outcome
        grades = trial.outcome.levels if trial and ordered else self._found["outcome_order"]
        self.fields["outcome_order"].editor.set_options(grades, spec.outcome_order)

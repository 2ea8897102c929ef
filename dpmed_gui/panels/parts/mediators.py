"""Several mediators: adding them under the names that they go by, their order, and what that order claims."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton

from dpmed.report.path_sentences import order_claim
from dpmed.spec import Spec
from dpmed_gui.panels.parts.role_changes import (
    AUXILIARY,
    AUXILIARY_HELP,
    Names,
    free_columns,
    with_list,
    with_mediators,
)
from dpmed_gui.panels.parts.role_field import RoleField
from dpmed_gui.widgets.basics import Label, button
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.focus import reveal
from dpmed_gui.widgets.layouts import add, row
from dpmed_gui.widgets.lists import Ticks
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.widgets.theme import GAP
from dpmed_gui.workspace import Workspace

PATHS = {"parallel": "In parallel", "ordered": "In order (serial)", "separate": "One at a time"}


def in_visit_order(names: Sequence[str]) -> Names:
    """Those that differ only in their numbers, as w2 and w12 do, change places with one another."""
    stems = [re.sub(r"\d+", "#", name) for name in names]
    ranked = sorted(zip(stems, names, strict=True), key=lambda each: [*map(int, re.findall(r"\d+", each[1]))])
    visits = {stem: iter([name for own, name in ranked if own == stem]) for stem in stems}
    return tuple(next(visits[stem]) for stem in stems)


def _beside(spec: Spec, names: Names) -> dict[str, Any]:
    return with_mediators(spec, (*spec.mediator, *names))


def _as_visits(spec: Spec, names: Names) -> dict[str, Any]:
    return with_mediators(spec, in_visit_order((*spec.mediator, *names))) | {"paths": "ordered"}


def _as_confounders(spec: Spec, names: Names) -> dict[str, Any]:
    """They come earlier, so the mediator's time stands."""
    return with_mediators(spec, (*names, *spec.mediator)) | {"paths": "ordered", "mediator_time": spec.mediator_time}


def _as_auxiliary(spec: Spec, names: Names) -> dict[str, Any]:
    return with_list(spec, "auxiliary", (*spec.auxiliary, *names))


class Addition(NamedTuple):
    help: str
    changes: Callable[[Spec, Names], dict[str, Any]]


ADDITIONS = {
    "Further mediators": Addition("Each gets its own indirect effect, beside the joint one.", _beside),
    "The mediator at several visits": Addition(
        "Tick its other visits after randomisation; the baseline is a covariate. They become mediators in order, so "
        "check that the earliest is first.",
        _as_visits,
    ),
    "A confounder that the treatment affects": Addition(
        "It cannot be a covariate, since adjusting for it would hide part of the effect. It becomes an earlier "
        "mediator, in order.",
        _as_confounders,
    ),
    AUXILIARY: Addition(AUXILIARY_HELP, _as_auxiliary),
}


class Additions(Card):
    """It is out of sight until one is chosen from the menu of a `menu_button`."""

    closed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.menu = QMenu(self)
        for title in ADDITIONS:
            self.menu.addAction(f"{title}…", partial(self._open, title))
        self.columns, self._help = Ticks("Columns to add", 5), Label(kind="hint")
        self.columns.edited.connect(self._offer)
        self.add_button = button("Add", self._add, kind="primary")
        self.title.setProperty("kind", "strong")
        self.body.setContentsMargins(GAP, GAP, GAP, GAP)
        add(self.body, self.columns, self._help, row(self.add_button, button("Cancel", self._close), None))
        workspace.spec_changed.connect(self._offer)
        workspace.data_changed.connect(self.hide)
        self.hide()

    def menu_button(self) -> QPushButton:
        made = button("Add", lambda: self.menu.popup(made.mapToGlobal(made.rect().bottomLeft())), "plus", "link")
        made.setToolTip("Add mediators, visits, a confounder that the treatment affects, or auxiliary variables")
        made.setAccessibleName(made.toolTip())
        return made

    def _open(self, title: str) -> None:
        self.set_title(title)
        self._help.say(ADDITIONS[title].help)
        self.columns.set_value(())
        self.show()
        self._offer()
        reveal(self)
        self.columns.setFocus()

    def _offer(self) -> None:
        if not self.isHidden() and (table := self._workspace.table):
            free = free_columns(table, self._workspace.spec)
            ticked = tuple(name for name in self.columns.value() if name in free)
            self.columns.set_options(free, ticked, table.name_and_label)
            self.add_button.setEnabled(bool(ticked))

    def _add(self) -> None:
        self._workspace.edit(**ADDITIONS[self.title.text()].changes(self._workspace.spec, self.columns.value()))
        self._close()

    def _close(self) -> None:
        self.hide()
        self.closed.emit()


class PathsField(RoleField):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "paths", "Analyse them", Combo("How the mediators are analysed", PATHS))

    def show_value(self) -> None:
        super().show_value()
        spec, table = self.workspace.spec, self.workspace.table
        if table and spec.mediator[1:]:
            self.help.say(order_claim([table.label(name) for name in spec.mediator], spec.paths))
            self.editor.setAccessibleDescription(self.help.text())

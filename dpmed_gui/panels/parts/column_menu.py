"""What can be done with some columns: all that dragging does, by a click or a key, and their type and words."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from dpmed_gui.panels.parts.role_changes import COLUMN_ROLES, columns_in, with_type
from dpmed_gui.panels.parts.roles import Roles
from dpmed_gui.widgets.dragging import Dragged
from dpmed_gui.workspace.settings import TYPES

TYPE_TITLES = {None: "Type as the data show", "numeric": "Numeric: an amount", "categorical": "Categorical: codes"}


def open_column_menu(roles: Roles, dragged: Dragged, place: QPoint) -> None:
    names, spec, menu = dragged.names, roles.workspace.spec, QMenu(roles)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if set(names) <= set(spec.covariates):
        for kind, title in TYPE_TITLES.items():
            action = menu.addAction(title, partial(_state, roles, dragged, kind))
            action.setCheckable(True)
            action.setChecked(all(kind == next((t for t in TYPES if name in getattr(spec, t)), None) for name in names))
        menu.addSeparator()
    open_roles = [
        role for role in COLUMN_ROLES if roles.takes(role, dragged) and not set(names) <= set(columns_in(role, spec))
    ]
    on_show = [role for role in open_roles if not roles.field_of(role).isHidden()]
    for role in on_show:
        menu.addAction(f"Use as {roles.field_of(role).title.text()}", partial(roles.give, role, dragged))
    if "mediator" in open_roles and len(spec.mediator) == 1:
        menu.addAction("Add as a further mediator", partial(roles.give, "mediator", dragged, keep=True))
    if rare := [role for role in open_roles if role not in on_show and role not in ("time", "exposure")]:
        others = menu.addMenu("Other roles")
        for role in rare:
            others.addAction(COLUMN_ROLES[role].title, partial(roles.give, role, dragged))
    menu.addSeparator()
    if not names[1:]:
        menu.addAction("Label and unit…", partial(roles.edit_words, names[0], place))
    if set(names) & set(spec.columns):
        menu.addAction("Remove from the analysis", partial(roles.release, Dragged(names)))
    menu.popup(place)
    menu.setActiveAction(menu.actions()[0])


def _state(roles: Roles, dragged: Dragged, kind: str | None) -> None:
    roles.workspace.edit(**with_type(roles.workspace.spec, dragged.names, kind))

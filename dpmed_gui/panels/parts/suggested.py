"""Marking the roles that were guessed from names, until the user has confirmed them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from dpmed.example import example_at
from dpmed_gui.panels.parts.role_field import RoleField
from dpmed_gui.workspace import Workspace

ROLES = ("treatment", "control", "mediator", "outcome", "event", "time")


class SuggestedRoles(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, workspace: Workspace, fields: Mapping[str, RoleField]) -> None:
        super().__init__(parent)
        self._workspace, self._fields = workspace, fields
        self._suggested: Mapping[str, Any] = {}
        self._confirmed: set[tuple[object, ...]] = set()
        for role in ROLES:
            fields[role].editor.edited.connect(partial(self.confirm, role))
        workspace.spec_changed.connect(self._refresh)

    def set_suggested(self, suggested: Mapping[str, Any]) -> None:
        self._suggested = suggested
        self._refresh()

    def _choice(self, role: str) -> tuple[object, ...]:
        return self._workspace.path, role, getattr(self._workspace.spec, role)

    def unconfirmed(self) -> list[str]:
        """Nothing was guessed in an example, in the builder, or in a saved result."""
        workspace, analysis = self._workspace, self._workspace.current
        if example_at(workspace.path) or workspace.spec.build or (analysis.fitted and not analysis.run):
            return []
        guessed = (role for role, value in self._suggested.items() if value and getattr(workspace.spec, role) == value)
        return [role for role in guessed if self._choice(role) not in self._confirmed]

    def confirm(self, *roles: str) -> None:
        self._confirmed.update(map(self._choice, roles))
        self._refresh()

    def _refresh(self) -> None:
        roles = self.unconfirmed()
        for role in ROLES:
            self._fields[role].mark_suggested(role in roles)
        self.changed.emit()

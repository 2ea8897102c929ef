"""Marking the roles that were guessed from names, until the user has confirmed them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from dpmed.example import example_at
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.widgets.basics import Label, show_if
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.workspace import Workspace

ROLES = ("treatment", "control", "mediator", "outcome", "event", "time")


class SuggestedRoles(Notice):
    def __init__(self, workspace: Workspace, fields: Mapping[str, Field]) -> None:
        super().__init__()
        self._workspace = workspace
        self._suggested: Mapping[str, Any] = {}
        self._confirmed: set[tuple[object, ...]] = set()
        self.marks = {role: Label("suggested", "hint", wrap=False) for role in ROLES}
        for role, mark in self.marks.items():
            fields[role].heading.addWidget(mark)
            fields[role].editor.edited.connect(partial(self._confirm, role))
        workspace.spec_changed.connect(self._refresh)
        self._refresh()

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

    def _confirm(self, *roles: str) -> None:
        self._confirmed.update(map(self._choice, roles))
        self._refresh()

    def _refresh(self) -> None:
        roles = self.unconfirmed()
        for role, mark in self.marks.items():
            show_if(mark, role in roles)
        text = "Check the roles that are suggested by names." if roles else ""
        self.say(text, "warning", ("Confirm", partial(self._confirm, *roles)))

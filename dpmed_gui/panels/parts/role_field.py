"""A field of the Data step. It keeps its size whatever is wrong with it, since `Status` says that."""

from typing import Any, cast

from PySide6.QtWidgets import QBoxLayout, QWidget

from dpmed_gui.panels.parts.fields import Field, help_of
from dpmed_gui.widgets.basics import OneLine, plain_tip, restyle
from dpmed_gui.widgets.theme import GAP, SMALL
from dpmed_gui.workspace import Workspace

SUGGESTED = "suggested"


class RoleField(Field):
    def __init__(self, workspace: Workspace, name: str, title: str, editor: Any, hint: str = "", **how: Any) -> None:
        super().__init__(workspace, name, title, editor, "", **how)
        self._hint, self.hint = hint, OneLine(hint)
        self.hint.setProperty("kind", "hint")
        self.title.setWordWrap(False)
        self.title.setMinimumWidth(0)
        self.title.setToolTip(plain_tip(help_of(name)))
        self._height = self.fontMetrics().height() + GAP
        self.title.setFixedHeight(self._height)
        self.heading.setStretch(0, 0)
        self.heading.setSpacing(SMALL + 2)
        self.heading.addWidget(self.hint, 1)
        editor.setAccessibleDescription(hint)
        self._column = cast(QBoxLayout, self.layout())
        self._column.setSpacing(1)

    def give_room_to_editor(self) -> None:
        self._column.setStretch(self._column.count() - 1, 0)
        self._column.setStretchFactor(self.editor, 1)

    def add_control(self, control: QWidget) -> None:
        """At the right of the title."""
        control.setFixedHeight(self._height)
        self.heading.addWidget(control)

    @property
    def is_suggested(self) -> bool:
        return self.hint.whole == SUGGESTED

    def mark_suggested(self, suggested: bool) -> None:
        self.hint.say(SUGGESTED if suggested else self._hint)
        restyle(self.hint, "kind", SUGGESTED if suggested else "hint")

    def _say_problem(self, text: str) -> None:
        pass

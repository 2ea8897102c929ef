"""A setting of the spec on a form: its name, its control, its line of help, and its problem with the fix."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed_gui.widgets.basics import Label, restyle
from dpmed_gui.widgets.focus import reveal
from dpmed_gui.widgets.layouts import column, row
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import defaults_of


def help_of(name: str) -> str:
    Spec.model_rebuild()
    return Spec.model_fields[name].description or ""


class Field(QWidget):
    """`editor` has `value`, `set_value` and `edited`. A blank one stands for the setting's default."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        title: str,
        editor: Any,
        help_text: str | None = None,
        *,
        read: Callable[[Spec], Any] | None = None,
        write: Callable[[Any], Mapping[str, Any]] | None = None,
        inline: bool = False,
    ) -> None:
        """`read` and `write` are for a control whose value is not simply the setting's."""
        super().__init__()
        self.workspace, self.name, self.editor = workspace, name, editor
        self._read = read or (lambda spec: getattr(spec, name))
        self._write = write or (lambda value: defaults_of(name) if value is None else {name: value})
        self.title, self.help, self.problem = Label(title, "strong"), Label(kind="hint"), Label(kind="problem")
        if inline:
            self.title.setWordWrap(False)
            self.heading = row(self.title, editor, self.help, None, stretches=(0, 0, 100))
            self.setLayout(column(self.heading, self.problem, None, gap=3))
        else:
            self.heading = row(self.title, stretches=(1,))
            self.setLayout(column(self.heading, editor, self.problem, self.help, None, gap=3))
        self.help.say(help_of(name) if help_text is None else help_text)
        self.problem.say("")
        editor.setAccessibleDescription(self.help.text())
        editor.edited.connect(self._commit)
        workspace.spec_changed.connect(self.show_value)
        workspace.plan_changed.connect(self._show_problem)
        self.show_value()
        self._show_problem()

    def _commit(self) -> None:
        try:
            self.workspace.edit(**self._write(self.editor.value()))
        except InputError as problem:
            # The spec knows a setting only by its name in scripts.
            text = re.sub(rf"^{self.name}\S*(?= cannot be)", lambda _: f"“{self.title.text()}”", problem.text)
            self.workspace.set_mistyped(self.name, InputError(text, fix=problem.fix))
        else:
            self.workspace.set_mistyped(self.name, None)
            self.show_value()

    def show_value(self) -> None:
        if self.name not in self.workspace.mistyped:
            self.editor.set_value(self._read(self.workspace.spec))

    def _show_problem(self) -> None:
        problem = self.workspace.problem_with(self.name)
        for box in getattr(self.editor, "boxes", [self.editor]):
            restyle(box, "invalid", bool(problem))
        self._say_problem(str(problem) if problem and not problem.offers else "")  # a stop is shown with its buttons

    def _say_problem(self, text: str) -> None:
        if text != self.problem.text():
            self.problem.say(text)
            if text:
                reveal(self.problem)

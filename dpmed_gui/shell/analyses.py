"""Keeping several named analyses, and copying one as a script."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.numbers import finish_typing
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.analysis import Analysis


class Analyses(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace

    def _taken(self) -> set[str]:
        return {analysis.name for analysis in self._workspace.analyses}

    def add(self) -> None:
        """It starts with the data and the settings of the one on show."""
        workspace = self._workspace
        name = workspace.unused_name(2)
        workspace.set_analyses([*workspace.analyses, Analysis(name, workspace.current.inputs)], -1)
        workspace.message.emit(f"{name} starts with the same data and settings.")
        workspace.step_wanted.emit("Data")

    def rename(self) -> None:
        workspace = self._workspace
        name = dialogs.ask_text(self._window, "Name of this analysis", workspace.current.name)
        if name in self._taken() - {workspace.current.name}:
            dialogs.tell(self._window, f"There is already an analysis called “{name}”.")
        elif name:
            workspace.current.name = name
            workspace.set_analyses(workspace.analyses, workspace.analyses.index(workspace.current))

    def delete(self) -> None:
        workspace = self._workspace
        question = f"Delete “{workspace.current.name}”?", "Its settings and its result will be lost."
        if dialogs.ask(self._window, *question, "Delete", "Cancel") == "Delete":
            workspace.set_analyses([each for each in workspace.analyses if each is not workspace.current])

    def compare(self) -> None:
        from dpmed_gui.shell.compare import CompareDialog

        CompareDialog(self._workspace, self._window).open()

    def copy_script(self, as_python: bool) -> None:
        from dpmed.report.scripts import command_line, python_script

        workspace = self._workspace
        finish_typing()
        QApplication.clipboard().setText((python_script if as_python else command_line)(*workspace.to_repeat()))
        stale = workspace.result is not None and workspace.result.out_of_date
        what = "the result on show, which is out of date" if stale else "this analysis"
        workspace.message.emit(f"Copied {'a Python script' if as_python else 'a command'} for {what}.")

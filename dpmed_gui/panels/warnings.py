"""What must be said wherever a result's numbers are, with the way to put it right."""

from functools import partial

from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.basics import Notice, button
from dpmed_gui.workspace import Workspace

MOST_SHOWN = 3


class WarningBar(Notice):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._all = button("", self._show_all, kind="link")
        self.line.insertWidget(2, self._all)
        workspace.result_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        result = self._workspace.result
        warnings, action = result.warnings if result else [], None
        if result and result.out_of_date:
            action = "Run again", partial(self._workspace.command_wanted.emit, "Run")
        elif result and not (result.complete and result.converged):
            action = "Continue sampling", self._workspace.continue_run
        self._all.setText(f"Show all {len(warnings)}")
        self._all.setVisible(len(warnings) > MOST_SHOWN)
        self.say("\n".join(warnings[:MOST_SHOWN]), "warning", action)

    def _show_all(self) -> None:
        if result := self._workspace.result:
            dialogs.tell(self.window(), "Warnings about this result", "\n".join(result.warnings))

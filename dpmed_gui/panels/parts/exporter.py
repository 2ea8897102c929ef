"""Writing a report of the result on show, with a notice of how that is going."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from dpmed.analysis.fitted import Fitted
from dpmed.data.write import refuse_overwriting
from dpmed.report.choices import REPORT_FORMATS, format_of
from dpmed.report.export import export_result
from dpmed_gui.panels.parts.verdicts import worst_status
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.numbers import finish_typing
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.workers import Task, report_progress
from dpmed_gui.workers.kernel_cache import wait_for_kernels
from dpmed_gui.workspace import Workspace

WITH_SUMMARY = ("docx", "pdf", "html")
CAUTIONED = " Not every check passed: the report says so, and Checks has the details."
FILE_NAMES = {"zip": "QC bundle", "csv": "effects"}


class Exporter(Notice):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.task = workspace, Task(self, must_finish=True)
        self.task.crashed.connect(partial(self.say, ""))
        workspace.result_changed.connect(self._forget)

    def _forget(self) -> None:
        """What was exported is no longer what is on show."""
        if not self.task.busy:
            self.say("")

    def export(self, kind: str, style: str, sections: list[str] | None = None) -> None:
        workspace = self._workspace
        finish_typing()
        name = f"{workspace.current.name} {FILE_NAMES.get(kind, f'{style} report')}"
        path = dialogs.choose_to_save(self.window(), "Export", name, {kind: REPORT_FORMATS[kind]})
        # Read only now, since a run may have ended while the dialog was open.
        if path is None or (result := workspace.result) is None:
            return
        sources = workspace.data_files

        def write() -> str | None:
            format_of(path, {kind: ""}, f"The {REPORT_FORMATS[kind]}")
            refuse_overwriting(path, sources)
            wait_for_kernels("all", plan=result.plan)
            export_result(result, path, sections, report_progress, style=style)
            # The summary has made the checks, which the user may not have opened.
            return worst_status(result) if kind in WITH_SUMMARY and "summary" in (sections or ["summary"]) else None

        self._show_progress(0, "Preparing")
        self.task.start(write, partial(self._exported, result, path), self.show_problem, self._show_progress)

    def _show_progress(self, fraction: float, doing: str) -> None:
        self.say(f"{doing}… {fraction:.0%}", "info", ("Cancel", self._cancel))

    def _cancel(self) -> None:
        self.task.cancel()
        self.say("The export was cancelled.")

    def _exported(self, result: Fitted, path: Path, worst_check: str | None) -> None:
        self._workspace.mark_exported(result)
        if worst_check and result is self._workspace.result:
            self._workspace.set_worst_check(worst_check)
        self._workspace.message.emit(f"Exported {path.name}.")
        opening, passed = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path)), worst_check in (None, "pass")
        self.say(f"Exported {path.name}.{CAUTIONED * (not passed)}", "good" if passed else "warning", ("Open", opening))

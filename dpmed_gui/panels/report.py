"""The Report step: choose the sections, preview them and export."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QHideEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.data.write import refuse_overwriting
from dpmed.report import export
from dpmed.report.choices import REPORT_FORMATS, SECTIONED_FORMATS, SECTIONS, format_of
from dpmed.report.contents import sections_for
from dpmed.wording import counted
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.panels.parts.words import TitleCard, WordsCard
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.basics import Label, ProgressBar, button
from dpmed_gui.widgets.layouts import add, boxed, column, row, scrolling
from dpmed_gui.widgets.pages_view import PagesView
from dpmed_gui.widgets.surfaces import Card, Notice
from dpmed_gui.widgets.theme import GAP, PAD, SMALL
from dpmed_gui.workers import Task, report_progress
from dpmed_gui.workers.kernel_cache import wait_for_kernels
from dpmed_gui.workspace import Workspace

BUTTONS = {
    "docx": ("Word…", "file-word-outline"),
    "pdf": ("PDF…", "file-pdf-box"),
    "html": ("HTML…", "web"),
    "xlsx": ("Excel…", "file-excel-outline"),
    "csv": ("CSV…", "file-delimited-outline"),
    "zip": ("QC bundle…", "folder-zip-outline"),
}
BUNDLE_HELP = "The QC bundle lets a second programmer check the result. It holds participant data; a report does not."
SIDE_WIDTH = 290
PAUSE_MS = 300  # so that several clicks make one preview


class ReportPanel(ResultPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Report", "For a paper, a study report or a second programmer.")
        self._previewing, self._exporting = Task(self), Task(self, must_finish=True)
        self._previewed: tuple[Fitted, list[str]] | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._start_preview)
        self.boxes = {name: QCheckBox(title) for name, title in SECTIONS.items()}
        for box in self.boxes.values():
            box.setChecked(True)
            box.toggled.connect(self._choice_changed)
        self.buttons = {
            kind: button(text, partial(self.export, kind), icon, "primary" if kind == "docx" else "")
            for kind, (text, icon) in BUTTONS.items()
        }
        grid = QGridLayout()
        grid.setSpacing(GAP)
        for at, (kind, made) in enumerate(self.buttons.items()):
            made.setToolTip(REPORT_FORMATS[kind])
            grid.addWidget(made, *divmod(at, 2))
        self.title_card, self.words = TitleCard(workspace), WordsCard(workspace)
        cards = (
            Card("Export", grid, Label(BUNDLE_HELP, "hint")),
            self.title_card,
            self.words,
            Card("Sections", column(*self.boxes.values(), gap=SMALL)),
        )
        side = scrolling(boxed(column(*cards, None, gap=PAD)))
        side.setFixedWidth(SIDE_WIDTH)

        self.notice, self.pages = Notice(), PagesView()
        self.doing, self.bar = Label(kind="muted"), ProgressBar()
        self.cancel_button = button("Cancel", self._cancel_export, kind="link")
        status = row(self.doing, self.bar, self.cancel_button, stretches=(2, 1))
        add(
            self.body,
            row(side, column(self.notice, self.pages, status, stretches=(0, 1)), gap=PAD, stretches=(0, 1)),
            stretch=1,
        )
        for task in (self._previewing, self._exporting):
            task.busy_changed.connect(self._show_state)
        self._exporting.busy_changed.connect(self._resume_preview)
        workspace.result_changed.connect(lambda: self.notice.say(""))
        self._show_state()

    def sections(self) -> list[str]:
        offered = sections_for(self.workspace.result) if self.workspace.result else []
        return [name for name in offered if self.boxes[name].isChecked()]

    def prepare(self, result: Fitted, fit: Fit) -> None:
        self.fit_chooser.hide()
        for name, box in self.boxes.items():
            box.setVisible(name in sections_for(result))
        self._start_preview()

    def _choice_changed(self) -> None:
        self.pages.fade()
        self._pause.start()
        self._show_state()

    def _show_state(self) -> None:
        exporting, sections = self._exporting.busy, self.sections()
        for kind, made in self.buttons.items():
            made.setEnabled(not exporting and (bool(sections) or kind not in SECTIONED_FORMATS))
        self.cancel_button.setVisible(exporting)
        self.bar.setVisible(exporting or self._previewing.busy)
        if not (exporting or self._previewing.busy):
            self.bar.setValue(0)
            pages = f"Preview of the PDF: {counted(len(self.pages.pages), 'page')}."
            self.doing.setText(pages if sections else "Choose at least one section.")

    def _show_progress(self, fraction: float, doing: str) -> None:
        self.bar.set_fraction(fraction)
        self.doing.setText(f"{doing}…")

    def _start(self, task: Task, work: Callable[[], object], done: Callable[..., None]) -> None:
        plan = self.workspace.result.plan if self.workspace.result else None

        def once_compiled() -> object:
            wait_for_kernels("all", plan=plan)
            return work()

        self._show_progress(0, "Preparing")
        task.start(once_compiled, done, self.notice.show_problem, self._show_progress)

    def _start_preview(self) -> None:
        self._pause.stop()
        result, sections = self.workspace.result, self.sections()
        if result is None or not sections:
            self._previewing.cancel()
            self._show_pages([], None)
        elif (result, sections) == self._previewed:
            self._previewing.cancel()
            self._show_pages(list(self.pages.pages), self._previewed)
        elif self.isVisible() and not self._exporting.busy:
            self.pages.fade()
            work = partial(export.report_pages, result, sections, self.pages.pixels_per_inch, report_progress)
            self._start(self._previewing, work, lambda pages: self._show_pages(pages, (result, sections)))
        else:
            self.pages.fade()

    def _show_pages(self, pages: list[bytes], of: tuple[Fitted, list[str]] | None) -> None:
        self._previewed = of
        self.pages.show_pages(pages)
        self._show_state()

    def export(self, kind: str) -> None:
        workspace = self.workspace
        name = f"{workspace.current.name} {'QC bundle' if kind == 'zip' else 'report'}"
        path = dialogs.choose_to_save(self.window(), "Export", name, {kind: REPORT_FORMATS[kind]})
        # Read only now, since a run may have ended while the dialog was open.
        if path is None or (result := workspace.result) is None:
            return
        sections = self.sections() if kind in SECTIONED_FORMATS else None
        sources = workspace.data_files

        def write() -> None:
            format_of(path, {kind: ""}, f"The {REPORT_FORMATS[kind]}")
            refuse_overwriting(path, sources)
            export.export_result(result, path, sections, report_progress)

        self.notice.say("")
        self._previewing.cancel()
        self._start(self._exporting, write, lambda _: self._exported(result, path))

    def _exported(self, result: Fitted, path: Path) -> None:
        self.workspace.mark_exported(result)
        self.workspace.message.emit(f"Exported {path.name}.")
        opening = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
        self.notice.say(f"Exported {path.name}.", "good", ("Open", opening))

    def _cancel_export(self) -> None:
        self._exporting.cancel()
        self.notice.say("The export was cancelled.")

    def _resume_preview(self, exporting: bool) -> None:
        if not exporting:
            self._pause.start()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            self._previewing.cancel()

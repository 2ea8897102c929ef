"""The Report step: choose a brief or a full report, preview it and export it."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QGridLayout, QRadioButton

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report.choices import REPORT_FORMATS, SECTIONED_FORMATS, SECTIONS, STYLES
from dpmed.report.contents import sections_for
from dpmed.report.contents.brief import methods_paragraph
from dpmed.report.export import report_pages
from dpmed.wording import counted
from dpmed_gui.panels.parts.exporter import Exporter
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.panels.parts.words import TitleCard, WordsCard
from dpmed_gui.widgets.basics import Label, ProgressBar, button
from dpmed_gui.widgets.layouts import add, column, row
from dpmed_gui.widgets.numbers import finish_typing
from dpmed_gui.widgets.pages_view import PagesView
from dpmed_gui.widgets.surfaces import Card, Fold, Notice
from dpmed_gui.widgets.theme import GAP, SMALL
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
SIDE_LINES = 22
PAUSE_MS = 300  # so that several clicks make one preview

Choice = tuple[str, list[str] | None]  # the style and, for a full report, its sections


class ReportPanel(ResultPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Report", "For a paper, a study report or a second programmer.")
        self._previewing, self._copying, self.exporter = Task(self), Task(self), Exporter(workspace)
        self._previewed: tuple[Fitted, Choice] | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._start_preview)
        self.styles = {name: QRadioButton(title) for name, title in STYLES.items()}
        self.boxes = {name: QCheckBox(title) for name, title in SECTIONS.items()}
        for choice in (self.styles["brief"], *self.boxes.values()):
            choice.setChecked(True)
        for choice in (*self.styles.values(), *self.boxes.values()):
            choice.toggled.connect(self._choice_changed)
        self.sections = Fold("Sections", column(*self.boxes.values(), gap=SMALL))
        self.buttons = {
            kind: button(text, partial(self.export, kind), icon, "primary" if kind == "docx" else "")
            for kind, (text, icon) in BUTTONS.items()
        }
        grid = QGridLayout()
        grid.setSpacing(GAP)
        for at, (kind, made) in enumerate(self.buttons.items()):
            made.setToolTip(REPORT_FORMATS[kind])
            grid.addWidget(made, *divmod(at, 2))
        self.methods_button = button("Copy the methods paragraph", self._copy_methods, "content-copy")
        choices = Card("", *self.styles.values(), self.sections, grid, self.methods_button, Label(BUNDLE_HELP, "hint"))
        self.title_card, self.words = TitleCard(workspace), WordsCard(workspace)
        self.add_side_column(SIDE_LINES, choices, self.title_card, self.words)

        self.problem, self.pages = Notice(), PagesView()
        self.doing, self.bar = Label(kind="muted"), ProgressBar()
        status = row(self.doing, self.bar, stretches=(2, 1))
        add(self.body, column(self.exporter, self.problem, self.pages, status, stretches=(0, 0, 1)), stretch=1)
        self._previewing.busy_changed.connect(self._show_state)
        self.exporter.task.busy_changed.connect(self._give_way)
        self._show_state()

    def choice(self) -> Choice:
        if self.styles["brief"].isChecked():
            return "brief", None
        offered = sections_for(self.workspace.result) if self.workspace.result else []
        return "full", [name for name in offered if self.boxes[name].isChecked()]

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
        style, sections = self.choice()
        self.sections.setEnabled(style == "full")
        for kind, made in self.buttons.items():
            made.setEnabled(not self.exporter.task.busy and (sections != [] or kind not in SECTIONED_FORMATS))
        self.bar.setVisible(self._previewing.busy)
        if not self._previewing.busy:
            pages = f"Preview of the PDF: {counted(len(self.pages.pages), 'page')}." * bool(self.pages.pages)
            self.doing.setText("Choose at least one section." if sections == [] else pages)

    def _show_progress(self, fraction: float, doing: str) -> None:
        self.bar.set_fraction(fraction)
        self.doing.setText(f"{doing}…")

    def _start_preview(self) -> None:
        self._pause.stop()
        result, (style, sections) = self.workspace.result, self.choice()
        if result is None or sections == []:
            self._previewing.cancel()
            self._show_pages([], None)
        elif (wanted := (result, (style, sections))) == self._previewed:
            self._previewing.cancel()
            self._show_pages(list(self.pages.pages), wanted)
        elif self.isVisible() and not self.exporter.task.busy:
            self.pages.fade()
            resolution = self.pages.pixels_per_inch

            def work() -> list[bytes]:
                wait_for_kernels("all", plan=result.plan)
                return report_pages(result, sections, resolution, report_progress, style)

            self._show_progress(0, "Preparing")
            self._previewing.start(
                work, partial(self._show_pages, of=wanted), self.problem.show_problem, self._show_progress
            )
        else:
            self.pages.fade()

    def _show_pages(self, pages: list[bytes], of: tuple[Fitted, Choice] | None) -> None:
        self._previewed = of
        self.problem.say("")
        self.pages.show_pages(pages)
        self._show_state()

    def export(self, kind: str) -> None:
        self.exporter.export(kind, *(self.choice() if kind in SECTIONED_FORMATS else ("full", None)))

    def _give_way(self, exporting: bool) -> None:
        """The preview waits for an export."""
        if exporting:
            self._previewing.cancel()
        else:
            self._pause.start()
        self._show_state()

    def _copy_methods(self) -> None:
        def copy(text: str) -> None:
            QApplication.clipboard().setText(text)
            self.workspace.message.emit(f"Copied the methods paragraph, of {counted(len(text.split()), 'word')}.")

        finish_typing()
        if result := self.workspace.result:
            self._copying.start(lambda: methods_paragraph(result), copy, self.problem.show_problem)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            self._previewing.cancel()

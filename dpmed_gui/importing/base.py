"""What the two dialogs share: a result that is worked out off the UI thread, and can be accepted only when current."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed_gui.widgets.basics import Label, ProgressBar, button
from dpmed_gui.widgets.layouts import column, row
from dpmed_gui.widgets.offer_notice import OfferNotice
from dpmed_gui.widgets.theme import PAD
from dpmed_gui.workers import Task

SIZE = QSize(1240, 740)
SCREEN_MARGIN = QSize(40, 50)


class TableDialog(QDialog):
    def __init__(self, title: str, path: Path, accept_text: str, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.path = Path(path).absolute()
        self.table: Table | None = None
        self.changes: dict[str, Any] = {}
        self.task = Task(self)
        self.notice = OfferNotice()
        self._status, self._bar = Label(kind="muted"), ProgressBar()
        self._bar.setFixedWidth(160)
        self.accept_button = button(accept_text, self.accept, kind="primary")
        self.footer = row(self._bar, self._status, button("Cancel", self.reject), self.accept_button, stretches=(0, 1))
        self.finished.connect(self._cancel_work)
        self.resize(SIZE.boundedTo(self.screen().availableSize() - SCREEN_MARGIN))

    def lay_out(self, controls: QWidget, results: QWidget) -> None:
        right = column(self.notice, results, stretches=(0, 1))
        self.setLayout(
            column(row(controls, right, gap=PAD, stretches=(0, 1)), self.footer, gap=PAD, margin=PAD, stretches=(1,))
        )

    def work_out(self, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        self.offer(None)
        self.show_progress(0, "Working…")
        self.task.start(work, done, self.show_problem, self.show_progress)

    def offer(self, table: Table | None, status: str = "") -> None:
        """The table that the controls now describe, if there is one."""
        self.table = table
        self.accept_button.setEnabled(table is not None)
        self._bar.hide()
        self._status.setText(status)

    def show_progress(self, fraction: float, text: str) -> None:
        self._bar.set_fraction(fraction)
        self._bar.show()
        self._status.setText(text)

    def show_problem(self, problem: InputError) -> None:
        self.task.cancel()
        self.offer(None)
        self.notice.show_problem(problem)

    def accept(self) -> None:
        if self.accept_button.isEnabled():
            super().accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # Enter ends an edit, not the dialog
            super().keyPressEvent(event)

    def _cancel_work(self) -> None:
        for task in self.findChildren(Task):
            if not task.must_finish:
                task.cancel()

"""Help > Check this installation. It runs `dpmed self-test` in another process, so the window stays live."""

import sys

from PySide6.QtCore import QProcess, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QFontDatabase
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QProgressBar, QWidget

from dpmed_gui.widgets.basics import button
from dpmed_gui.widgets.layouts import column, row
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.widgets.theme import MARGIN, PAD

ARGUMENTS = ["-P", "-m", "dpmed", "self-test"]
RECORD_LINE = "The record is in "


class SelfTestDialog(QDialog):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Check this installation")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.notice = Notice(
            "Checking both models, every kind of outcome, every file format and the window on simulated data. This "
            "can take several minutes, and a second window opens near the end. Your own work is not touched."
        )
        self._busy = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self.output = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.output.setAccessibleName("The record of the self-test")
        self.output.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._close = button("Stop", self.reject)
        parts = self.notice, self._busy, self.output, row(None, self._close)
        self.setLayout(column(*parts, gap=PAD, margin=MARGIN))
        self.resize(860, 600)

        self.process = QProcess(self)
        self.process.readyReadStandardOutput.connect(self._show_lines)
        self.process.finished.connect(self._end)
        self.process.errorOccurred.connect(self._end)
        self.finished.connect(self._stop)
        self.process.start(sys.executable, ARGUMENTS)

    def _show_lines(self) -> None:
        while self.process.canReadLine():
            self.output.appendPlainText(bytes(self.process.readLine().data()).decode(errors="replace").rstrip())

    def _end(self) -> None:
        last_line = self.output.document().lastBlock().text()
        if not last_line.startswith(RECORD_LINE):
            self.output.appendPlainText(bytes(self.process.readAllStandardError().data()).decode(errors="replace"))
            self.notice.say("The self-test could not finish. Install dpmed again.", "problem")
        else:
            record = QUrl.fromLocalFile(last_line.removeprefix(RECORD_LINE))
            opening = "Open the record", lambda: QDesktopServices.openUrl(record)
            if self.process.exitCode() == 0:
                self.notice.say(f"Every check passed. {last_line}", "good", opening)
            else:
                self.notice.say(f"A check failed, so do not rely on this copy. {last_line}", "problem", opening)
        self._busy.hide()
        self._close.setText("Close")

    def _stop(self) -> None:
        self.process.blockSignals(True)
        self.process.kill()
        self.process.waitForFinished()


def show_self_test(window: QWidget) -> None:
    SelfTestDialog(window).open()

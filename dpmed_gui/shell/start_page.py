"""What the window shows until there are data."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget

from dpmed_gui.shell.files import Files
from dpmed_gui.shell.recovery import RecoveryNotice
from dpmed_gui.widgets.basics import Label, button, plain_tip, without_mnemonic
from dpmed_gui.widgets.layouts import add, boxed, clear, column, row
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.widgets.theme import GAP, MARGIN, PAD, app_icon
from dpmed_gui.workspace.preferences import recent_files

WIDTH = 760
PURPOSE = (
    "How much of a treatment's effect runs through a mediator, and how far that rests on assumptions "
    "that the data cannot test."
)


class StartPage(QWidget):
    def __init__(self, files: Files, plan: Callable[[], object]) -> None:
        super().__init__()
        self._files = files
        logo = QLabel()
        logo.setPixmap(app_icon().pixmap(QSize(84, 84), self.devicePixelRatioF()))
        name = column(Label("dpmed", "huge"), Label(PURPOSE, "muted"), gap=0)
        self.open_button = button(" Open a data file or project…", files.choose_and_open, "folder-open-outline", "tile")
        self.example_button = button(" Try the simulated example", files.open_example, "flask-outline", "tile")
        self.survival_button = button(
            " Try a time to an event", partial(files.open_example, "heart_failure"), "chart-timeline-variant", "tile"
        )
        self.plan_button = button(" Plan a trial", plan, "chart-bell-curve-cumulative", "tile")
        planning = "Its size and power, by simulating the real analysis, and the text of its analysis plan."
        formats = (
            "CSV, Excel, SAS, SPSS, Stata, R or Parquet, with a row for each person, or any set of an ADaM study. "
            "Or drop the file here."
        )
        examples = [
            self._tile(self.example_button, "A weight-maintenance trial of 400 invented people, ready to run."),
            self._tile(self.survival_button, "A heart-failure trial of 1,000 invented people, with censoring."),
        ]
        self.notice, self.recovery = Notice(), RecoveryNotice(files, of_any_project=True)
        self._recent_title, self.recent = Label("Recent", "heading"), column(gap=0)
        content = boxed(
            column(
                row(logo, name, gap=PAD, stretches=(0, 1)),
                row(
                    self._tile(self.open_button, formats),
                    self._tile(self.plan_button, planning),
                    gap=MARGIN,
                    stretches=(1, 1),
                ),
                row(*examples, gap=MARGIN, stretches=(1, 1)),
                self.notice,
                self.recovery,
                column(self._recent_title, self.recent),
                gap=MARGIN + GAP,
            )
        )
        content.setFixedWidth(WIDTH)
        footer = Label("Everything runs on this computer. Your data never leave it.", "hint")
        footer.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(None, row(None, content, None), None, footer, margin=MARGIN, stretches=(2, 0, 3)))
        files.activity.connect(self.notice.say)

    @staticmethod
    def _tile(tile: QPushButton, help_text: str) -> QVBoxLayout:
        tile.setIconSize(QSize(28, 28))
        tile.setAccessibleDescription(help_text)
        return column(tile, Label(help_text, "hint"), None)

    def showEvent(self, event: QShowEvent) -> None:
        clear(self.recent)
        for path in recent_files():
            link = button(without_mnemonic(path.name), partial(self._files.open, path), "file-outline", "link")
            link.setToolTip(plain_tip(str(path)))
            folder = self.fontMetrics().elidedText(str(path.parent), Qt.TextElideMode.ElideMiddle, WIDTH // 2)
            add(self.recent, boxed(row(link, Label(folder, "hint", wrap=False), None)))
        self._recent_title.setVisible(self.recent.count() > 0)
        self.recovery.offer()

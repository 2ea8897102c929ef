"""The entries of the Help menu."""

from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from dpmed.version import __version__
from dpmed_gui.shell.errors import log_path
from dpmed_gui.shell.warm_up import import_panels
from dpmed_gui.widgets import dialogs
from dpmed_gui.workers import Task, wait_for_turn

if TYPE_CHECKING:
    from dpmed_gui.manual.window import ManualWindow

ABOUT = """\
Bayesian nonparametric mediation analysis of randomised trials, after Daniels, Roy, Kim, Hogan and Perri, \
Biometrics 68 (2012).

Free software under the MIT licence. It uses Qt through PySide6, under the LGPL, and never uses the network."""


class Manual(QObject):
    """The manual is read, and its window made, when it is first wanted."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._parent, self._reading = parent, Task(self)
        self.window: ManualWindow | None = None

    def open_at(self, page: str, heading: str = "") -> None:
        def show(_: object) -> None:
            from dpmed_gui.manual.window import ManualWindow

            if self.window:
                self.window.open_at(page, heading)
            else:
                self.window = ManualWindow(self._parent)
                self.open_at(page, heading)  # in a turn of its own

        self._reading.start(_read_manual, show)


def _read_manual() -> None:
    """Called by work."""
    import_panels()
    import_module("dpmed_gui.manual.window").read_manual()
    wait_for_turn()


def show_about(window: QWidget) -> None:
    dialogs.tell(window, f"dpmed {__version__}", ABOUT, problem=False)


def show_log(window: QWidget) -> None:
    if not log_path().exists():
        dialogs.tell(window, "No errors have been logged.", problem=False)
    elif not QDesktopServices.openUrl(QUrl.fromLocalFile(log_path())):
        dialogs.tell(window, f"The log is in {log_path()}.", problem=False)

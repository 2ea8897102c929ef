"""The entries of the Help menu."""

from collections.abc import Mapping

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QWidget

from dpmed.version import __version__
from dpmed_gui.shell.errors import log_path
from dpmed_gui.widgets import dialogs

GUIDE = """\
1. Data: open a file with a row for each person, and check the arm, mediator and outcome. Tick the baseline \
covariates that may affect both the mediator and the outcome. Add, beside Mediator, takes further mediators, \
several visits, a confounder that the treatment affects, and auxiliary variables for dropout.

2. Run ({Run}). The model is chosen for you, and sampling goes on until it has converged.

3. Effects: the indirect effect runs through the mediator, and the direct effect is the rest. Further tabs give the \
effects along a moderator, and the controlled direct effect.

4. Sensitivity: randomisation does not protect the link from mediator to outcome. Drag the sliders to see how much \
hidden confounding would change your conclusion.

5. Checks: each has a verdict and, if it fails, what to do next.

6. Report ({Export a report}): Word, PDF, HTML, Excel or CSV. Any table copies into Word or Excel with {Copy}."""

ABOUT = """\
Bayesian nonparametric mediation analysis of randomised trials, after Daniels, Roy, Kim, Hogan and Perri, \
Biometrics 68 (2012).

Free software under the MIT licence. It uses Qt through PySide6, under the LGPL, and never uses the network."""


def show_guide(window: QWidget, actions: Mapping[str, QAction]) -> None:
    """Keys are named as the menus name them, which on a Mac is with ⌘."""
    keys = {name: each.shortcut().toString(QKeySequence.SequenceFormat.NativeText) for name, each in actions.items()}
    dialogs.tell(window, "From a file to a report", GUIDE.format_map(keys), problem=False)


def show_about(window: QWidget) -> None:
    dialogs.tell(window, f"dpmed {__version__}", ABOUT, problem=False)


def show_log(window: QWidget) -> None:
    if not log_path().exists():
        dialogs.tell(window, "No errors have been logged.", problem=False)
    elif not QDesktopServices.openUrl(QUrl.fromLocalFile(log_path())):
        dialogs.tell(window, f"The log is in {log_path()}.", problem=False)

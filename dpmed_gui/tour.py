"""The self-test's visit to the window: open a project as a double click does, and draw its steps and the manual."""

import sys
import threading
import traceback
from pathlib import Path
from time import sleep
from typing import NoReturn

from dpmed_gui import workers
from dpmed_gui.app import launch, leave
from dpmed_gui.shell.steps import offered_steps

QUIET_TURNS = 20  # some work starts from a timer


def _fail(error: BaseException | None) -> NoReturn:
    traceback.print_exception(error)
    leave(1)


def main(project: Path) -> NoReturn:
    app, window = launch(project)
    sys.excepthook = lambda _kind, error, _trace: _fail(error)
    threading.excepthook = lambda raised: _fail(raised.exc_value)

    def settle() -> None:
        quiet = 0
        while quiet < QUIET_TURNS:
            app.processEvents()
            quiet = quiet + 1 if workers.idle() else 0
            sleep(0.01)

    window.setEnabled(False)  # so that a stray click cannot disturb the test
    settle()
    if window.workspace.result is None:
        raise RuntimeError("The project's result was not shown.")
    for step in (steps := offered_steps(window.workspace)):
        window.show_step(step)
        settle()
        if not window.panel(step).isVisible() or window.grab().isNull():
            raise RuntimeError(f"The {step} step was not drawn.")
    window.show_manual()
    settle()
    if not (window.manual.window and window.manual.window.browser.toPlainText()):
        raise RuntimeError("The manual was not shown.")
    print(f"Opened the project and drew all {len(steps)} steps, on Qt's {app.platformName()} platform.")
    leave(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

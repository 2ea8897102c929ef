import pytest
from PySide6.QtCore import QProcess

from dpmed_gui.shell import selftest
from dpmed_gui.shell.main_window import MainWindow

# The real command, with one quick check in the place of its own.
COMMAND = """
import sys
from dpmed import cli
from dpmed.selftest import checks
checks.all_checks = lambda _: {{"Planted": lambda: {check}}}
sys.argv[1:] = "self-test", "--record", {record!r}
cli.main()
"""


@pytest.fixture
def dialog_running(qtbot, monkeypatch):
    def start(code):
        monkeypatch.setattr(selftest, "ARGUMENTS", ["-c", code])
        qtbot.addWidget(window := MainWindow())
        window.menus.actions["Check this installation"].trigger()
        return window, window.findChild(selftest.SelfTestDialog)

    return start


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "shown", "verdict"),
    [("'\\u03c7 is fine'", "χ is fine", "Every check passed"), ("1 / 0", "FAIL  Planted", "A check failed")],
)
def test_the_help_menu_runs_it_and_gives_the_verdict(dialog_running, qtbot, tmp_path, check, shown, verdict):
    _window, dialog = dialog_running(COMMAND.format(check=check, record=str(tmp_path / "record.txt")))
    qtbot.waitUntil(lambda: dialog.notice.text().startswith(verdict), timeout=60_000)
    assert shown in dialog.output.toPlainText()
    assert "record.txt" in dialog.notice.text()


def test_a_test_that_ends_early_is_no_pass(dialog_running, qtbot):
    _window, dialog = dialog_running("import sys; print('a cause', file=sys.stderr)")
    qtbot.waitUntil(lambda: "could not finish" in dialog.notice.text(), timeout=60_000)
    assert "a cause" in dialog.output.toPlainText()


def test_stop_ends_the_process(dialog_running):
    _window, dialog = dialog_running("input()")
    assert dialog.process.waitForStarted()
    dialog.reject()
    assert dialog.process.state() == QProcess.ProcessState.NotRunning

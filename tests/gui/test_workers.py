import subprocess
import sys
from threading import Event

import pytest
from PySide6.QtCore import QThread

from dpmed.errors import InputError
from dpmed_gui.workers import Task, checkpoint, report_progress


def test_replaced_work_is_cancelled_and_never_heard_from(settle):
    task, heard = Task(), []

    def endless():
        while True:
            report_progress("old")

    task.start(endless, heard.append, progress=heard.append)
    task.start(lambda: "passed over", heard.append)
    task.start(lambda: {"new": (1,)}, heard.append)
    settle()
    assert (heard, task.busy) == ([{"new": (1,)}], False)


def test_work_that_is_followed_reports_first(settle):
    task, heard, go = Task(), [], Event()
    task.start(lambda: go.wait() and checkpoint() is None and "first", heard.append)
    task.start(lambda: "latest", heard.append, replace=False)
    go.set()
    settle()
    assert heard == ["first", "latest"]


def test_bad_input_goes_to_its_callback_and_a_bug_to_the_hook(qtbot, settle):
    task, heard = Task(), []

    def refuse():
        raise InputError("No.")

    task.start(refuse, failed=heard.append)
    settle()
    with qtbot.captureExceptions() as hooked:
        task.start(lambda: 1 / 0, failed=heard.append)
        settle()
    assert ([str(each) for each in heard], hooked[0][0]) == (["No."], ZeroDivisionError)


def test_the_window_comes_up_without_the_slow_libraries():
    script = (
        "import sys; from PySide6.QtWidgets import QApplication; app = QApplication([]);"
        "from dpmed_gui.shell.main_window import MainWindow; window = MainWindow(); window.show();"
        "print(*{'pandas', 'numba', 'scipy', 'pyqtgraph', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_no_request_to_write_is_passed_over(settle):
    task, heard, go = Task(must_finish=True), [], Event()
    for name in ("first", "second", "third"):
        task.start(lambda name=name: go.wait() and name, heard.append)
    go.set()
    settle()
    assert heard == ["first", "second", "third"]


def test_a_panic_is_not_taken_for_a_result(qtbot, settle):
    class Panic(BaseException):
        pass

    def panic():
        raise Panic

    task, heard = Task(), []
    with qtbot.captureExceptions() as hooked:
        task.start(panic, heard.append)
        settle()
    assert (heard, hooked[0][0]) == ([], Panic)


def test_work_has_a_deep_stack_and_reports_on_the_ui_thread(qapp, settle):
    task, heard = Task(), []

    def hear(stack_bytes):
        heard.append((stack_bytes >= 8 * 2**20, QThread.currentThread() is qapp.thread()))

    def work():
        report_progress(stack_bytes := QThread.currentThread().stackSize())
        return stack_bytes

    task.start(work, hear, progress=hear)
    settle()
    assert heard == [(True, True)] * 2


@pytest.mark.slow
def test_no_import_makes_a_qt_object():
    """The shell is imported before the application exists, and the panels on a worker's thread."""
    script = (
        "import gc; from PySide6.QtCore import QObject; from dpmed_gui.shell import main_window, warm_up;"
        "warm_up.import_panels(); print(*(each for each in gc.get_objects() if QObject in type(each).__mro__))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""

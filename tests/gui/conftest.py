"""The window's tests run offscreen, keep out of the real home folder, and fail if they leave a thread behind."""

import gc
import os
import threading
from types import SimpleNamespace

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEvent, Qt

from dpmed_gui import workers
from dpmed_gui.shell.main_window import MainWindow
from dpmed_gui.shell.steps import STEPS
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.theme import theme
from dpmed_gui.workspace import Workspace
from tests.gui.hand import Hand

PATIENCE_MS = 180_000  # the first run compiles


@pytest.fixture(autouse=True)
def _isolated(qapp, tmp_path, monkeypatch):
    monkeypatch.setenv("DPMED_STATE", str(tmp_path / "state"))
    theme.apply("light")
    before = set(threading.enumerate())
    gc.disable()  # as in the application, so that no worker thread frees a Qt object
    yield
    assert workers.shut_down(PATIENCE_MS), "a worker thread did not end"
    qapp.processEvents()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    qapp.clipboard().clear()  # a table left on the offscreen clipboard is freed after Python has ended, and crashes
    gc.enable()
    gc.collect(0)
    assert not [thread for thread in set(threading.enumerate()) - before if not thread.daemon]


@pytest.fixture
def settle(qtbot, qapp):
    """Waits until all background work has reported."""

    def quiet():
        qapp.processEvents()
        return workers.idle()

    return lambda: qtbot.waitUntil(lambda: quiet() and quiet(), timeout=PATIENCE_MS)


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture
def answers(monkeypatch):
    """Stands in for the dialogs: put replies and file names in `queue`, and read the messages in `told`."""
    script = SimpleNamespace(queue=[], asked=[], told=[])

    def reply(parent, question, *rest):
        script.asked.append(question)
        return script.queue.pop(0)

    for name in ("ask", "ask_text", "choose_to_open", "choose_to_save"):
        monkeypatch.setattr(dialogs, name, reply)
    monkeypatch.setattr(dialogs, "tell", lambda parent, text, detail="", **_: script.told.append(f"{text} {detail}"))
    return script


@pytest.fixture
def new_window(qtbot, answers):
    made = []

    def make():
        made.append(window := MainWindow())
        window.resize(1280, 720)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    yield make
    assert workers.shut_down(PATIENCE_MS)
    for window in made:
        window.hide()
        window.deleteLater()


@pytest.fixture
def window(new_window):
    return new_window()


@pytest.fixture
def example(window, settle):
    """The window with the example open."""
    window.files.open_example()
    settle()
    window.workspace.edit(seed=1)
    return window


@pytest.fixture
def fitted(example, settle):
    """The window showing the example's effects."""
    example.run()
    settle()
    return example


@pytest.fixture
def hand(settle, answers):
    return Hand(settle, answers)


@pytest.fixture
def user(qtbot):
    """Real clicks and keys."""

    def click(widget, at=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or widget.rect().center())

    def pick(view, row):
        index = view.model().index(row, 0)
        view.scrollTo(index)
        click(view.viewport(), view.visualRect(index).center())

    def choose(combo, text):
        click(combo)
        combo.view().setCurrentIndex(combo.model().index(combo.findText(text), 0))
        qtbot.keyClick(combo.view(), Qt.Key.Key_Return)
        assert combo.currentText() == text

    def write(box, text, enter=True):
        box.window().activateWindow()
        qtbot.waitUntil(box.window().isActiveWindow)
        box.setFocus()
        box.selectAll()
        qtbot.keyClick(box, Qt.Key.Key_Delete)
        qtbot.keyClicks(box, text)
        if enter:
            qtbot.keyClick(box, Qt.Key.Key_Return)

    def go(window, step):
        pick(window.side_bar.steps, list(STEPS).index(step))
        return window.panel(step)

    return SimpleNamespace(click=click, pick=pick, choose=choose, write=write, go=go)

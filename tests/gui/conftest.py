"""The window's tests run offscreen, keep out of the real home folder, and fail if they leave a thread behind."""

import gc
import os
import threading

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEvent

from dpmed_gui import workers
from dpmed_gui.theme import theme
from dpmed_gui.workspace import Workspace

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

"""Saving, recovering, and several analyses."""

import subprocess
import sys

import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication

from dpmed_gui.shell.errors import ErrorReporter, log_path
from dpmed_gui.workspace.preferences import recent_files, state_folder

CRASH = """
import os
from PySide6.QtWidgets import QApplication
from dpmed_gui import workers
from dpmed_gui.shell.main_window import MainWindow
app = QApplication([])
window = MainWindow()
window.files.open_example()
while not workers.idle():
    app.processEvents()
window.workspace.edit(seed=77)
while not window.saving.autosave.path.exists():
    app.processEvents()
os._exit(1)
"""


def _copies():
    return list((state_folder() / "recovery").glob("*.dpmed"))


@pytest.mark.slow
def test_a_project_reopens_to_the_same_analyses_and_numbers(fitted, new_window, answers, settle, tmp_path):
    actions, workspace = fitted.menus.actions, fitted.workspace
    workspace.edit(chi=1.3)
    effects = workspace.result.effects()
    answers.queue += ["Adjusted & more", tmp_path / "trial.dpmed"]
    actions["New analysis"].trigger()
    actions["Rename"].trigger()
    workspace.edit(covariates=("age",), draws=50)
    fitted.run()
    settle()
    workspace.edit(covariates=("age", "sex"))
    actions["Save"].trigger()
    settle()
    assert not fitted.isWindowModified()
    assert recent_files() == [tmp_path / "trial.dpmed"]

    again = new_window()
    again.files.open(tmp_path / "trial.dpmed")
    settle()
    assert (again.workspace.current.name, again.workspace.result.out_of_date) == ("Adjusted & more", True)
    again.workspace.set_analyses(again.workspace.analyses, 0)
    pd.testing.assert_frame_equal(again.workspace.result.effects(), effects)
    again.menus.actions["Compare analyses"].trigger()
    settle()
    dialog = QApplication.activeModalWidget()
    assert [row[0] for row in dialog.table.value.texts] == ["Analysis 1", "Adjusted & more"]
    assert "Adjusted & more: Out of date" in dialog.warnings.text()
    dialog.close()


def test_a_failed_save_keeps_the_window_open(fitted, answers, settle, tmp_path):
    answers.queue += ["Save", tmp_path / "no such folder" / "trial.dpmed"]
    fitted.close()
    settle()
    assert "could not be written" in answers.told[0]
    assert fitted.isVisible()
    assert fitted.saving.unsaved


def test_saving_on_the_way_out_writes_and_then_closes(fitted, answers, qtbot, tmp_path):
    answers.queue += ["Save", tmp_path / "trial.dpmed"]
    fitted.close()
    qtbot.waitUntil(fitted.isHidden, timeout=60_000)
    assert (tmp_path / "trial.dpmed").exists()
    assert _copies() == []


def test_a_damaged_project_is_refused_and_costs_no_work(fitted, answers, settle, tmp_path):
    (tmp_path / "bad.dpmed").write_bytes(b"PK not really")
    fitted.files.open(tmp_path / "bad.dpmed")
    settle()
    assert "damaged" in answers.told[0]
    assert (answers.asked, fitted.workspace.result is None) == ([], False)


@pytest.mark.slow
def test_work_is_recovered_after_a_crash(new_window, user, settle):
    assert subprocess.run([sys.executable, "-c", CRASH], timeout=120).returncode == 1
    window = new_window()
    user.click(window.start_page.recovery.action_button)
    settle()
    assert (window.workspace.spec.seed, window.saving.unsaved) == (77, True)
    assert _copies() == [window.saving.autosave.path]


def test_the_autosave_of_an_open_window_is_not_offered_and_goes_once_saved(fitted, new_window, settle, tmp_path):
    fitted.saving.autosave.save_now()
    settle()
    assert len(_copies()) == 1
    assert not new_window().start_page.recovery.isVisible()
    fitted.saving.save_to(tmp_path / "trial.dpmed")
    settle()
    assert _copies() == []


def test_an_unexpected_error_is_shown_and_logged_without_its_message(window, answers, settle):
    cell = "participant " + "0042"
    try:
        try:
            raise KeyError(cell)
        except KeyError as cause:
            raise ValueError(cell) from cause
    except ValueError:
        ErrorReporter(window).report(*sys.exc_info())
    settle()
    log = log_path().read_text(encoding="utf-8")
    assert "unexpected error" in answers.told[0]
    assert all(word in log for word in ("ValueError", "KeyError", "test_projects.py"))
    assert "0042" not in log + answers.told[0]

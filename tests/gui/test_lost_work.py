"""Two windows on one project, crashes, and sources that changed while a project was closed."""

import os
import subprocess
import sys

import pytest

from dpmed.atomic import DRAFTS, atomic_write
from dpmed.project import open_project, save_result
from dpmed_gui.workspace.preferences import state_folder
from tests.trials import analyze, trial_t

# After as many whole autosaves as it is told, it is killed in the middle of the next.
CRASH = """
import os, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from dpmed_gui import workers
from dpmed_gui.shell.main_window import MainWindow

def settle():
    while not workers.idle():
        app.processEvents()

app = QApplication([])
window = MainWindow()
window.files.open(Path(sys.argv[1]))
settle()
window.workspace.edit(chi=1.7)
for _ in range(int(sys.argv[2])):
    window.saving.autosave.save_now()
    settle()
os.fsync = lambda _: os._exit(1)
window.saving.autosave.save_now()
settle()
"""


@pytest.fixture
def project(tmp_path):
    trial_t().to_csv(source := tmp_path / "t.csv", index=False)
    save_result(analyze(source, draws=20), tmp_path / "trial.dpmed", str(source))
    return tmp_path / "trial.dpmed"


@pytest.fixture
def opened(new_window, settle):
    def open_in_a_new_window(path):
        window = new_window()
        window.files.open(path)
        settle()
        return window

    return open_in_a_new_window


@pytest.fixture
def save(answers, settle):
    def save(window, *replies):
        answers.queue += replies
        window.menus.actions["Save"].trigger()
        settle()
        assert answers.queue == []

    return save


@pytest.fixture
def rivals(opened, project, save):
    """Two windows that have each added an analysis. The first has saved."""
    windows = opened(project), opened(project)
    for window, chi in zip(windows, (1.1, 1.2), strict=True):
        window.menus.actions["New analysis"].trigger()
        window.workspace.edit(chi=chi)
    save(windows[0])
    return windows


def held(path):
    return {analysis.name: analysis.spec.chi for analysis in open_project(path).analyses}


def crash(project, whole_autosaves=1):
    assert subprocess.run([sys.executable, "-c", CRASH, project, str(whole_autosaves)], timeout=120).returncode == 1


def left_behind():
    return sorted(path.suffix for path in (state_folder() / "recovery").iterdir())


def test_the_second_save_keeps_the_analyses_of_both_windows(rivals, project, save):
    first, second = rivals
    save(second, "Keep both")
    assert held(project) == {"Analysis 1": 1, "Analysis 2": 1.2, "Analysis 2 (saved elsewhere)": 1.1}
    assert (second.workspace.current.name, second.saving.unsaved) == ("Analysis 2", False)
    first.workspace.edit(chi=1.3)
    save(first, "Keep both")
    assert sorted(held(project).values()) == [1, 1.1, 1.2, 1.3]
    assert open_project(project).analyses[0].result


def test_the_second_window_may_save_elsewhere_or_not_at_all(rivals, project, save, answers, settle):
    second, firsts = rivals[1], project.read_bytes()
    answers.queue += ["Save", "Cancel"]
    second.close()
    settle()
    assert (second.isVisible(), second.saving.unsaved) == (True, True)
    save(second, "Save as…", project, "Save as…", other := project.with_name("other.dpmed"))
    assert (project.read_bytes(), held(other)["Analysis 2"], second.saving.project_path) == (firsts, 1.2, other)


def test_a_file_that_no_longer_opens_is_not_saved_over(rivals, project, save, answers):
    project.write_bytes(b"from a later version")
    save(rivals[1], "Keep both")
    assert "Save as" in answers.told[0]
    assert (project.read_bytes(), rivals[1].saving.unsaved) == (b"from a later version", True)


def test_its_own_saves_a_touch_and_a_deletion_raise_no_question(opened, project, save, answers):
    window = opened(project)
    os.utime(project, (0, 0))
    window.workspace.edit(chi=1.1)
    window.saving.save()
    window.workspace.edit(chi=1.2)
    save(window)
    project.unlink()
    save(window)
    assert (answers.asked, answers.told, held(project)) == ([], [], {"Analysis 1": 1.2})


@pytest.mark.slow
def test_a_project_opened_after_a_crash_offers_its_unsaved_work(project, opened, user, settle, save):
    crash(project)
    project.with_name("other.dpmed").write_bytes(project.read_bytes())
    assert not opened(project.with_name("other.dpmed")).recovery.isVisible()
    window = opened(project)
    assert "Unsaved work on trial.dpmed" in window.recovery.text()
    user.click(window.recovery.action_button)
    settle()
    assert (window.saving.unsaved, window.recovery.isVisible()) == (True, False)
    save(window)
    assert (held(project), left_behind()) == ({"Analysis 1": 1.7}, [])


@pytest.mark.slow
def test_recovered_work_does_not_erase_what_was_saved_since(project, opened, user, settle, save):
    crash(project)
    window = opened(project)
    window.workspace.edit(chi=1.1)
    save(window)
    user.click(window.recovery.action_button)
    settle()
    save(window, "Keep both")
    assert held(project) == {"Analysis 1": 1.7, "Analysis 1 (saved elsewhere)": 1.1}


@pytest.mark.slow
def test_discarding_removes_the_draft_of_a_killed_autosave(project, window, answers):
    crash(project)
    assert ".dpmed-draft" in left_behind()
    answers.queue.append("Discard")
    window.files.discard_orphan(*window.saving.autosave.orphans())
    assert left_behind() == []


@pytest.mark.slow
def test_a_draft_with_no_copy_goes_at_the_next_start_but_a_living_windows_stays(project, opened, new_window, settle):
    living = opened(project)
    living.saving.autosave.save_now()
    settle()
    folder = living.saving.autosave.path.parent
    with atomic_write(living.saving.autosave.path):
        own = set(folder.glob(DRAFTS))
        crash(project, whole_autosaves=0)
        assert set(folder.glob(DRAFTS)) > own
        new_window()
        assert set(folder.glob(DRAFTS)) == own


def test_a_reopened_project_says_what_became_of_its_source(project, opened, user, settle):
    assert not opened(project).watcher.isVisible()
    trial_t((10, 49)).to_csv(source := project.with_name("t.csv"), index=False)
    window = opened(project)
    assert "t.csv has changed" in window.watcher.text()
    user.click(window.watcher.action_button)
    settle()
    assert (window.watcher.isVisible(), window.workspace.result.out_of_date) == (False, True)
    source.unlink()
    assert "t.csv is no longer there" in opened(project).watcher.text()

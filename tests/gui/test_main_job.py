"""From a file to an exported table, as a user would."""

import json
import shlex
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLineEdit

import dpmed
from dpmed.analysis.fitted import OUT_OF_DATE
from dpmed.data.load import load_table
from dpmed_gui.shell.steps import statuses
from dpmed_gui.workers.large_files import read_in_child

CELLS = [("A", 0, 60, 12), ("A", 1, 40, 20), ("B", 0, 30, 9), ("B", 1, 70, 49)]


@pytest.fixture
def trial_file(tmp_path):
    """Its names suggest no roles. The plug-in indirect effect is 0.12."""
    rows = [(arm, m, "up" if i < events else "down") for arm, m, people, events in CELLS for i in range(people)]
    frame = pd.DataFrame(rows, columns=["first", "second", "<b>third</b>"])
    frame.assign(site=frame.index % 4).to_csv(tmp_path / "trial.csv", index=False)
    return tmp_path / "trial.csv"


@pytest.fixture
def with_roles(window, answers, user, settle, trial_file):
    answers.queue.append(trial_file)
    user.click(window.start_page.open_button)
    settle()
    fields = window.panel("Data").roles.fields
    for name, text in {
        "treatment": "first", "control": "A", "mediator": "second", "outcome": "<b>third</b>", "event": "up",
    }.items():  # fmt: skip
        assert fields[name].editor.property("invalid") or name == "control"
        user.choose(fields[name].editor, text)
        settle()
    return window


def test_from_a_file_to_exported_tables(with_roles, answers, user, settle, trial_file, tmp_path):
    window = with_roles
    assert statuses(window.workspace)["Run"] == "ready"
    user.click(window.side_bar.run_button)
    settle()
    assert window.step == "Effects"
    effects = window.panel("Effects")
    assert "“<b>third</b> = up”" in effects.answer.label.text()
    assert effects.answer.label.textFormat() == Qt.TextFormat.PlainText

    answers.queue += [tmp_path / "effects.csv", tmp_path / "forest.svg", tmp_path / "variances.xlsx"]
    user.click(effects.table.export_button)
    user.click(effects.forest.export_button)
    user.go(window, "Assumption 5").tabs.choose("Variance and bounds")
    variances = window.panel("Assumption 5").table
    settle()
    user.click(variances.export_button)
    settle()

    exported = pd.read_csv(tmp_path / "effects.csv").set_index("Effect")
    nie = exported.loc["Indirect effect (NIE)", "Risk difference (percentage points)"] / 100
    same = dpmed.analyze(
        trial_file, treatment="first", control="A", mediator="second", outcome="<b>third</b>", event="up",
        seed=window.workspace.result.spec.seed,
    )  # fmt: skip
    assert nie == pytest.approx(same.effects().loc["nie", "mean"], abs=1e-14)
    assert nie == pytest.approx(0.12, abs=0.02)
    assert "Indirect effect" in (tmp_path / "forest.svg").read_text(encoding="utf-8")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "variances.xlsx").active.values for cell in row]
    assert pytest.approx(same.assumption5().loc["difference", "mean"]) in cells


def test_a_covariate_named_like_a_site_is_asked_about(with_roles, user, hand, settle):
    panel = with_roles.panel("Data")
    hand.choose(panel.roles.adders["covariates"], "site")
    assert "categorical or numeric" in panel.stop.text()
    user.click(with_roles.side_bar.run_button)
    settle()
    assert (with_roles.step, with_roles.workspace.result) == ("Data", None)
    user.click(next(each for each in panel.stop.buttons if each.text().endswith("categorical")))
    model = user.go(with_roles, "Model")
    settle()
    assert "regression model is used, because there are covariates" in model.why.text()
    assert model.priors["regression"].isVisible()
    assert ["Randomised", "100", "100"] in model.flow.value.texts


def test_an_export_never_replaces_the_data(with_roles, answers, user, settle, trial_file):
    before = trial_file.read_bytes()
    with_roles.run()
    settle()
    answers.queue.append(trial_file)
    user.click(with_roles.panel("Effects").table.export_button)
    settle()
    assert trial_file.read_bytes() == before
    assert "never changed" in answers.told[0]


def test_a_changed_cell_puts_the_result_out_of_date_in_exports_too(
    with_roles, answers, user, qtbot, settle, trial_file
):
    with_roles.run()
    settle()
    trial_file.write_text(trial_file.read_text().replace("A,0,up", "A,0,down", 1))
    qtbot.waitUntil(with_roles.watcher.isVisible)
    user.click(with_roles.watcher.action_button)
    settle()
    effects = with_roles.panel("Effects")
    assert OUT_OF_DATE in effects.warnings.text()
    assert statuses(with_roles.workspace)["Effects"] == "out of date"
    answers.queue.append(stale := trial_file.with_name("stale.csv"))
    user.click(effects.table.export_button)
    settle()
    assert OUT_OF_DATE in stale.read_text(encoding="utf-8")
    with_roles.menus.actions["Undo"].trigger()
    assert not effects.warnings.isVisible()


@pytest.mark.slow
def test_scripts_and_the_saved_spec_repeat_what_is_on_show(example, answers, settle, tmp_path):
    example.workspace.edit(seed=None)
    example.run()
    settle()
    example.workspace.edit(chi=1.3, rho=(0.0, 0.7), scale="odds_ratio")
    shown = example.workspace.result.effects().loc["nie", "mean"]
    assert shown != example.workspace.current.fitted.effects().loc["nie", "mean"]

    example.menus.actions["Copy as Python"].trigger()
    exec(QApplication.clipboard().text(), names := {})
    assert names["result"].effects().loc["nie", "mean"] == shown

    example.menus.actions["Copy as command"].trigger()
    answers.queue.append(tmp_path / "spec.json")
    example.menus.actions["Save the settings as a spec"].trigger()
    settle()
    for words in (shlex.split(QApplication.clipboard().text())[1:], ["rerun", str(tmp_path / "spec.json")]):
        printed = subprocess.run([sys.executable, "-m", "dpmed", *words, "--json"], capture_output=True, check=True)
        assert json.loads(printed.stdout)["effects"]["nie"]["mean"] == shown


def test_a_table_copies_as_a_table(fitted, qtbot, settle):
    fitted.panel("Effects").table.view.setFocus()
    qtbot.keyClick(fitted.panel("Effects").table.view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    settle()
    copied = QApplication.clipboard().mimeData()
    assert "<table" in copied.html()
    assert "Indirect effect (NIE)\t" in copied.text()


def test_a_large_file_is_read_by_a_child_process_to_the_same_table(trial_file):
    steps = []
    table = read_in_child(load_table, trial_file, dpmed.Spec(), lambda fraction, text: steps.append(fraction))
    pd.testing.assert_frame_equal(table.frame, load_table(trial_file, dpmed.Spec()).frame)
    assert steps
    with pytest.raises(dpmed.InputError, match="There is no file"):
        read_in_child(load_table, trial_file.with_name("absent.csv"), dpmed.Spec(), print)


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # PySide 6.9 has only this constructor
def test_a_file_dropped_on_any_control_opens_and_is_never_moved(fitted, answers, settle, trial_file):
    panel = fitted.panel("Data")
    fitted.show_step("Data")
    target = panel.roles.fields["covariates"].editor.viewport()  # which takes columns, and passes a file on
    assert not [each for each in fitted.findChildren(QLineEdit) if each.acceptDrops() and each.window() is fitted]
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(trial_file)])
    how = (
        Qt.DropAction.CopyAction | Qt.DropAction.MoveAction,
        dropped,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.ShiftModifier,
    )
    answers.queue.append("Don't save")
    for event in (QDragEnterEvent(QPoint(9, 9), *how), QDropEvent(QPointF(9, 9), *how)):
        assert event.proposedAction() == Qt.DropAction.MoveAction
        QApplication.sendEvent(target, event)
        assert (event.isAccepted(), event.dropAction()) == (True, Qt.DropAction.CopyAction)
    settle()
    assert fitted.panel("Data").view.model().rowCount() == 200


def test_an_ambiguous_file_leads_to_the_import_dialog(window, settle, tmp_path):
    (tmp_path / "weights.csv").write_text("arm\tweight\n" + "A\t1,250\nB\t2,500\n" * 5)
    window.files.open(tmp_path / "weights.csv")
    settle()
    assert type(QApplication.activeModalWidget()).__name__ == "ImportDialog"
    QApplication.activeModalWidget().reject()

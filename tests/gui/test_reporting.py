import zipfile
from functools import partial

import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QApplication

from dpmed.analysis import diagnosis
from dpmed.data.load import load_table
from dpmed.report.contents.brief import methods_paragraph
from dpmed_gui.panels.report import ReportPanel
from dpmed_gui.shell.steps import statuses
from dpmed_gui.widgets import dialogs
from tests.report.readers import text_of
from tests.trials import ROLES, trial_t


@pytest.fixture
def panel(qtbot, workspace, settle, tmp_path):
    trial_t().to_csv(path := tmp_path / "trial.csv", index=False)
    workspace.set_data(load_table(path, workspace.spec), path, ROLES | {"seed": 1})
    workspace.runner.start()
    settle()
    made = ReportPanel(workspace)
    qtbot.addWidget(made)
    made.styles["full"].setChecked(True)
    for name, box in made.boxes.items():
        box.setChecked(name == "effects")
    made.show()
    settle()
    return made


@pytest.fixture
def export(qtbot, panel, monkeypatch):
    def click(kind, path):
        monkeypatch.setattr(dialogs, "choose_to_save", lambda *_: path)
        qtbot.mouseClick(panel.buttons[kind], Qt.MouseButton.LeftButton)

    return click


@pytest.mark.slow
def test_the_preview_follows_the_sections_and_the_result(qtbot, panel, workspace, settle):
    first = panel.pages.pages
    assert first[0].startswith(b"\x89PNG")
    panel.boxes["methods"].click()
    qtbot.waitUntil(lambda: len(panel.pages.pages) > len(first), timeout=60_000)
    before = panel.pages.pages
    workspace.edit(chi=1.5)
    settle()
    assert panel.pages.pages[0] != before[0]


def test_a_click_exports_the_chosen_sections_of_the_result_on_show(panel, workspace, export, settle, tmp_path):
    workspace.edit(chi=1.5, seed=2)
    export("docx", path := tmp_path / "report.docx")
    assert not panel.buttons["pdf"].isEnabled()
    settle()
    text = text_of(path)
    assert "χ = 1.5" in text
    assert "Out of date" in text
    assert "Sampling and convergence" not in text
    assert panel.exporter.text() == "Exported report.docx."


def test_the_bundle_needs_no_section(panel, export, settle, tmp_path):
    panel.boxes["effects"].click()
    assert not panel.buttons["docx"].isEnabled()
    export("zip", path := tmp_path / "qc.zip")
    settle()
    assert "check.R" in zipfile.ZipFile(path).namelist()


@pytest.mark.parametrize(
    ("kind", "name", "said"),
    [
        ("csv", "trial.csv", "source of the data"),
        ("pdf", "absent/a.pdf", "could not be written"),
        ("csv", "a.zip", ".csv"),
    ],
)
def test_a_refusal_is_shown_and_nothing_is_lost(panel, export, settle, tmp_path, kind, name, said):
    before = (tmp_path / "trial.csv").read_bytes()
    export(kind, tmp_path / name)
    settle()
    assert said in panel.exporter.text()
    assert (tmp_path / "trial.csv").read_bytes() == before
    assert panel.buttons[kind].isEnabled()


def test_a_cancelled_export_writes_nothing(panel, export, settle, tmp_path):
    panel.boxes["checks"].click()
    export("docx", path := tmp_path / "report.docx")
    panel.exporter.action_button.click()
    settle()
    assert not path.exists()
    assert panel.buttons["docx"].isEnabled()


@pytest.mark.slow
def test_the_step_is_done_while_the_exported_result_is_on_show(workspace, export, settle, tmp_path):
    def status():
        settle()
        return statuses(workspace)["Report"]

    export("csv", tmp_path / "absent" / "a.csv")
    assert status() == "ready"
    export("csv", tmp_path / "a.csv")
    assert status() == "done"
    workspace.edit(chi=1.5)
    assert status() == "ready"
    workspace.undo()
    assert status() == "done"
    workspace.runner.start()
    assert status() == "ready"


@pytest.mark.slow
def test_one_click_on_the_result_writes_the_brief_report(fitted, user, answers, settle, tmp_path):
    fitted.workspace.edit(title="Our trial")
    answers.queue.append(path := tmp_path / "brief.docx")
    body = fitted.panel("Effects").content.geometry()
    user.click(fitted.panel("Effects").report_button)
    settle()
    assert fitted.panel("Effects").content.geometry() == body
    text, methods = text_of(path), methods_paragraph(fitted.workspace.result)
    assert ("Our trial" in text, methods in text, "Reporting guidelines" in text) == (True, True, False)
    assert fitted.panel("Effects").exporter.action_button.text() == "Open"

    report = user.go(fitted, "Report")
    user.click(report.methods_button)
    settle()
    assert QApplication.clipboard().text() == methods
    assert 1 <= len(report.pages.pages) <= 4
    assert not report.sections.isEnabled()
    place = report.buttons["docx"].pos()
    report.styles["full"].setChecked(True)
    QApplication.processEvents()
    assert report.buttons["docx"].pos() == place


@pytest.mark.parametrize(("locale", "paper"), [("en_US", "letter"), ("fr_CA", "letter"), ("en_GB", "a4")])
def test_the_paper_is_that_of_the_locale(window, settle, request, locale, paper):
    request.addfinalizer(partial(QLocale.setDefault, QLocale()))
    QLocale.setDefault(QLocale(locale))
    window.files.open_example()
    settle()
    assert window.workspace.spec.paper == paper


def test_a_report_with_a_caution_says_so_although_the_checks_were_not_opened(
    panel, workspace, export, settle, tmp_path, monkeypatch
):
    monkeypatch.setattr(diagnosis, "prior_verdict", lambda *_: diagnosis.Verdict("warn", "The priors matter."))
    panel.boxes["summary"].setChecked(True)
    assert workspace.worst_check is None
    export("html", tmp_path / "report.html")
    settle()
    assert "Not every check passed" in panel.exporter.text()
    assert workspace.worst_check == "warn"

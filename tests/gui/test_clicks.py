"""From the start page to a Word file in few clicks, as `Hand` counts them."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication

from dpmed_gui.importing import base
from tests.gui.hand import CTRL, row_of
from tests.report.readers import text_of

PEOPLE = 120


@pytest.fixture
def started(window, hand, monkeypatch):
    monkeypatch.setattr(base, "SCREEN_MARGIN", QSize(-999, -999))  # the offscreen screen is only 800 wide
    window.resize(1280, 800)
    return lambda path: hand.file_dialog(window.start_page.open_button, path)


@pytest.fixture
def report(window, hand, settle, tmp_path):
    def run_and_write():
        window.workspace.edit(seed=1, draws=50, chains=2)
        settle()
        hand.click(window.side_bar.run_button)
        hand.file_dialog(window.panel("Effects").report_button, tmp_path / "report.docx")
        return text_of(tmp_path / "report.docx")

    return run_and_write


@pytest.fixture
def study(tmp_path):
    rng, ids = np.random.default_rng(0), [f"S-{number}" for number in range(PEOPLE)]
    people = {"USUBJID": ids, "TRT01P": np.resize(["Placebo", "Drug"], PEOPLE), "ITTFL": "Y"}
    people |= {"AGE": rng.integers(40, 80, PEOPLE), "SEX": rng.choice(["F", "M"], PEOPLE)}
    start = rng.normal(25, 5, PEOPLE).round()

    def records(code, visit, values, **more):
        return pd.DataFrame({"USUBJID": ids, "PARAMCD": code, "AVISIT": visit, "AVAL": values, **more})

    scores = [records(code, "Baseline", start, CHG=None, ABLFL="Y") for code in ("ITEM", "TOTAL")]
    for code, visit in ((code, visit) for code in ("ITEM", "TOTAL") for visit in ("Week 8", "Week 24")):
        change = rng.normal(0, 3, PEOPLE).round()
        scores.append(records(code, visit, start + change, CHG=change, ANL01FL="Y")[5:])
    days = rng.integers(20, 400, PEOPLE)
    sets = {
        "adsl": pd.DataFrame(people),
        "adqs": pd.concat(scores),
        "adcgi": pd.concat(records("CGI", visit, rng.integers(1, 8, PEOPLE)) for visit in ("Week 8", "Week 24")),
        "adtte": records("OS", None, days, AVALU="DAYS", CNSR=rng.integers(0, 2, PEOPLE)).drop(columns="AVISIT"),
    }
    for name, frame in sets.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path / "adsl.csv", start


@pytest.mark.slow
def test_a_wide_trial_takes_at_most_15(window, hand, started, report, tmp_path):
    """Only the arm is suggested, its control is not, and each other column has to be searched for among 173."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(PEOPLE, 172)).round(2), columns=[f"q{number:03}" for number in range(172)])
    frame.assign(arm=np.resize(["Blue", "Red"], PEOPLE)).to_csv(path := tmp_path / "trial.csv", index=False)
    started(path)
    panel = window.panel("Data")
    hand.choose(panel.roles.fields["control"].editor, "Red")
    hand.click(panel.browser.search)
    roles = {"q090": "mediator", "q150": "outcome", "q040": "covariates", "q070": "covariates", "q120": "covariates"}
    for name, role in roles.items():
        hand.type(name)
        hand.drag(row_of(panel.browser.list, name), panel.roles.fields[role].editor)
    assert "q090" in report()
    spec = window.workspace.result.spec
    assert (spec.control, spec.columns) == ("Red", ("arm", *roles))
    assert hand.clicks <= 15


@pytest.mark.slow
@pytest.mark.parametrize("is_timed", [False, True])
def test_an_adam_study_takes_at_most_25(window, hand, started, report, study, qtbot, settle, is_timed):
    path, baseline = study
    started(path)
    qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None)
    settle()
    dialog = QApplication.activeModalWidget()
    mediator, outcome = dialog.pages
    choices = {mediator.file.menu: "adqs", mediator.parameter: "TOTAL", mediator.visit: "Week 8"}
    choices |= {mediator.value_column: "CHG", outcome.file.menu: "adtte" if is_timed else "adcgi"}
    choices |= {} if is_timed else {outcome.visit: "Week 24", outcome.direction: "At most"}
    for menu, text in choices.items():
        hand.choose(menu, text)
    if not is_timed:
        hand.type("4")
    hand.click(mediator.baseline_button)
    assert not mediator.baseline_button.isVisible()
    hand.click(dialog.accept_button)
    panel = window.panel("Data")
    hand.click(row_of(panel.browser.list, "AGE"))
    hand.drag(row_of(panel.browser.list, "SEX"), panel.roles.fields["covariates"].editor, CTRL)
    assert "Placebo" in report()
    spec, frame = window.workspace.result.spec, window.workspace.table.frame
    assert (spec.mediator, spec.covariates) == (("TOTAL_CHG_Week8",), ("TOTAL_Baseline", "AGE", "SEX"))
    assert (spec.outcome, spec.mediator_time) == (("OS_status", 56) if is_timed else ("CGI_Week24_resp", None))
    assert frame["TOTAL_Baseline"].tolist() == baseline.tolist()  # also of those who missed week 8
    assert hand.clicks <= 25

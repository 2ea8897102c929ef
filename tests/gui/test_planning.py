"""Planning a trial in the window."""

import numpy as np
import pytest

import dpmed
from dpmed.planning.simulator import Simulator
from tests.report.readers import text_of

TERMS = {"effect_on_mediator": "0.5", "effect_on_outcome": "0.3", "sizes": "40, 80", "replicates": "5", "seed": "1"}


@pytest.fixture(autouse=True)
def _one_core(monkeypatch):
    monkeypatch.setattr("dpmed.planning.workers.usable_cores", lambda: 1)


@pytest.fixture
def page(window, user, settle):
    user.click(window.start_page.plan_button)
    settle()
    return window.plan_page


@pytest.fixture
def fill(page, user, settle):
    def write(**texts):
        for name, text in texts.items():
            page.form.go_to(name)
            editor = page.form.terms[name].editor
            user.write(getattr(editor, "boxes", [editor])[0], text)
        settle()

    return write


@pytest.mark.slow
def test_a_trial_is_planned_written_out_saved_and_then_analysed(window, page, fill, user, settle, answers, tmp_path):
    assert not window.saving.unsaved
    fill(**TERMS)
    assert page.implied.value.texts[-1] == ["Indirect effect (NIE)", "0.150", "0.14"]
    answers.queue.append("Weaker")
    user.click(page.scenarios.add_button)
    fill(effect_on_outcome="0.2")
    user.click(page.run_button)
    settle()
    fill(title="Our trial")
    assert [layer.label for layer in page.curves.value.legend] == ["Main", "Weaker"]
    answers.queue += [tmp_path / "plan.docx", project := tmp_path / "plan.dpmed"]
    user.click(page.word_button)
    window.menus.actions["Save"].trigger()
    settle()
    assert "Our trial" in text_of(tmp_path / "plan.docx")
    terms = {"effect_on_mediator": 0.5, "effect_on_outcome": 0.3, "scenarios": {"Weaker": {"effect_on_outcome": 0.2}}}
    assert dpmed.load_plan(project).power().equals(dpmed.power(**terms, sizes=[40, 80], replicates=5, seed=1))

    shown = page.table.value.texts
    window.files.close_project()
    assert window.start_page.isVisible()
    window.files.open(project)
    settle()
    assert (page.isVisible(), page.table.value.texts, window.saving.unsaved) == (True, shown, False)

    Simulator(page.planner.protocol).trial(80, np.random.default_rng(0)).to_csv(tmp_path / "trial.csv", index=False)
    answers.queue.append(tmp_path / "trial.csv")
    user.click(page.data_button)
    settle()
    window.workspace.edit(treatment="arm", mediator="mediator", outcome="outcome", missing="complete_cases")
    window.run()
    settle()
    window.saving.save()
    settle()
    assert dpmed.load(project).departures().loc["The setting missing", "verdict"] == "Departs"
    assert dpmed.load_plan(project).protocol.title == "Our trial"


def test_stop_keeps_what_is_done_and_an_edit_takes_it_off_show_until_undone(window, page, fill, user, settle, qtbot):
    fill(**TERMS | {"replicates": "100000"})
    user.click(page.run_button)
    qtbot.waitUntil(page.curves.isVisible, timeout=180_000)
    assert not page.word_button.isEnabled()
    user.click(page.run_button)
    settle()
    stopped = window.workspace.trial_plan
    assert (stopped.simulated, stopped.complete, page.word_button.isEnabled()) == (True, False, True)
    assert "stopped" in page.caution.text()
    fill(dropout="0.2")
    assert not any([page.curves.isVisible(), page.word_button.isEnabled(), window.workspace.trial_plan.findings])
    window.menus.actions["Undo"].trigger()
    settle()
    assert window.workspace.trial_plan == stopped
    assert page.curves.isVisible()


def test_wrong_terms_are_explained_and_hold_up_the_run(page, fill, user, settle):
    fill(**TERMS, dropout="20")
    assert "“Share who drop out” cannot be 20" in page.form.terms["dropout"].problem.text()
    user.click(page.run_button)
    assert not page.planner.running
    fill(dropout="", cluster_size="4", icc="0.01", mediator_icc="0.5")
    assert "Through the mediator alone" in page.notice.text()
    user.click(page.notice.action_button)
    settle()
    assert (page.planner.problem, page.planner.protocol.icc) == (None, 0.042)
    page.form.go_to("outcome_type")
    user.choose(page.form.terms["outcome_type"].editor, "Binary")
    assert page.planner.protocol.effect_on_outcome is None
    assert page.form.terms["control_risk"].isVisible()
    assert not page.form.terms["outcome_sd"].isVisible()


def test_a_result_serves_as_a_pilot_and_its_analysis_is_left_alone(fitted, settle, user):
    fitted.menus.actions["Plan a trial from this result"].trigger()
    settle()
    page = fitted.plan_page
    indirect = fitted.workspace.result.effects().loc["nie"]
    assert abs(page.implied.value.rows[-1].cells[1].value - indirect["mean"]) < 0.15 * indirect["sd"]
    assert not fitted.menus.actions["New analysis"].isEnabled()
    page.planner.edit("sizes", [60])
    page.planner.edit("replicates", 3)
    settle()
    fitted.menus.actions["Run"].trigger()
    settle()
    assert "Assurance, %" in page.table.value.header
    user.click(page.back_button)
    assert fitted.side_bar.isVisible()
    assert not fitted.workspace.result.out_of_date

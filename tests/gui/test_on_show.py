"""What is on show belongs to the settings on show, and fits the screen."""

from threading import Event

import pytest

from dpmed.analysis import diagnosis


def test_numbers_fade_until_they_are_those_of_the_new_settings(fitted, qtbot, settle, monkeypatch):
    table, go = fitted.panel("Effects").table, Event()
    before, compute = table.value.texts, table.compute
    monkeypatch.setattr(table, "compute", lambda *of: go.wait(60) and compute(*of))
    fitted.workspace.edit(chi=2)
    qtbot.waitUntil(table.veil.isVisible)
    assert table.value.texts == before
    go.set()
    settle()
    assert table.value.texts != before
    assert not table.veil.isVisible()


def test_the_verdicts_follow_the_interval_level(fitted, user, settle, monkeypatch):
    def verdicts(plan, fit, progress):
        return {"other_models": diagnosis.Verdict("pass", f"At {fit.spec.level}.")}

    monkeypatch.setattr(diagnosis, "verdicts", verdicts)
    notice = user.go(fitted, "Checks").notices["other_models"]
    for level in (0.95, 0.8):
        fitted.workspace.edit(level=level)
        settle()
        assert notice.text() == f"Passed. At {level}."


def test_the_side_bar_names_a_subgroup_only_if_there_is_one(example):
    line = example.side_bar.roles["Subgroups"]
    assert not line.isVisible()
    example.workspace.edit(subgroup="sex")
    assert (line.isVisible(), line.whole) == (True, "Sex")


def test_assumption_5_fits_a_small_screen(fitted, user, settle):
    panel = user.go(fitted, "Assumption 5")
    for tab in panel.tabs.titles:
        panel.tabs.choose(tab)
        settle()
        assert panel.area.verticalScrollBar().maximum() == 0


@pytest.mark.slow
def test_a_new_result_opens_at_its_top(fitted, settle):
    bar = fitted.panel("Effects").area.verticalScrollBar()
    bar.setValue(100)
    fitted.workspace.edit(level=0.9)
    settle()
    assert bar.value() == 100
    fitted.workspace.edit(seed=2)
    fitted.run()
    settle()
    assert (fitted.step, bar.value()) == ("Effects", 0)


def test_a_step_that_does_not_apply_is_not_announced(example, user, settle):
    def announced():
        settle()
        return not example.side_bar.steps.isRowHidden(5), example.menus.actions["6 Assumption 5"].isVisible()

    user.go(example, "Assumption 5")
    assert announced() == (True, True)
    example.workspace.edit(outcome="baseline_bmi", event=None)
    assert announced() == (False, False)
    assert example.step == "Effects"
    assert "Assumption 5" not in user.go(example, "Model").why.text()
    example.workspace.undo()
    assert announced() == (True, True)

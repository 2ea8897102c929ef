"""Times to an event, counts and grades: their roles, and the mean that is compared in every step."""

import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt

from dpmed.analysis.diagnosis import CHECK_TITLES
from dpmed.data.table import Table
from dpmed.example import heart_failure
from dpmed.report import sentences
from dpmed_gui.panels.parts.outputs import Output
from dpmed_gui.plots.dragging import snapped
from dpmed_gui.shell.compare import comparison_table
from dpmed_gui.shell.steps import STEPS, offered_steps, statuses
from dpmed_gui.workers import kernel_cache

LEFT = Qt.MouseButton.LeftButton
GRADES = ("Mild", "Moderate", "Severe")
QUICKLY = {"seed": 1, "draws": 50, "chains": 2}


@pytest.fixture
def trial(window, settle):
    """The window with a table that has every kind of outcome, and with only the arm and the mediator chosen."""
    rng, arm = np.random.default_rng(0), np.arange(300) % 2
    frame = pd.DataFrame({"arm": arm, "m": rng.normal(arm).round(2), "days": rng.integers(1, 400, 300) * 1.0})
    frame["status"] = rng.choice(["Relapse", "Died", "Censored"], 300, p=[0.6, 0.1, 0.3])
    frame["grade"] = pd.Series(rng.choice(GRADES, 300)).where(rng.random(300) < 0.9)
    frame["visits"] = rng.poisson(frame["days"] / 100) * 1.0
    window.workspace.set_data(Table(frame), changes={"treatment": "arm", "mediator": "m"} | QUICKLY)
    settle()
    return window


@pytest.fixture
def timed(window, settle):
    """The window showing the effects of the time-to-event example."""
    window.start_page.survival_button.click()
    settle()
    window.workspace.edit(**QUICKLY)
    window.run()
    settle()
    return window


def _shown(fields):
    return {name for name, field in fields.items() if field.isVisible()} - {"treatment", "control", "mediator"}


def test_each_kind_shows_its_own_roles_and_clears_the_others(trial, user, settle):
    workspace, panel = trial.workspace, trial.panel("Data")
    fields, always = panel.roles.fields, {"outcome_type", "outcome", "better", "covariates"}
    user.choose(fields["outcome_type"].editor, "Time to an event")
    user.choose(fields["outcome"].editor, "status")
    settle()
    assert _shown(fields) == always | {"event", "competing", "time", "mediator_time"}
    user.choose(fields["event"].editor, "Relapse")
    user.pick(fields["competing"].editor.list, 1)
    settle()
    assert panel.stop.buttons[0].text().startswith("Analyse the time to the event")
    user.choose(fields["time"].editor, "days")
    settle()
    user.click(panel.stop.buttons[0])
    assert trial.focusWidget() is fields["mediator_time"].editor.boxes[0]
    user.write(box := fields["mediator_time"].editor.boxes[0], "900")
    settle()
    assert "No one is followed past" in panel.status.text()
    user.write(box, "30")
    settle()
    assert (workspace.problem, workspace.spec.competing) == (None, ("Died",))
    assert trial.side_bar.roles["Outcome"].whole == "Time to status = Relapse"

    before = workspace.spec
    user.write(box, "soon")
    user.choose(fields["outcome_type"].editor, "Count")
    user.choose(fields["outcome"].editor, "visits")
    user.choose(fields["exposure"].editor, "days")
    settle()
    assert (_shown(fields), workspace.problem) == (always | {"exposure"}, None)
    for _ in range(3):
        workspace.undo()
    assert workspace.spec == before
    user.choose(fields["mediator"].editor, "visits")
    assert workspace.spec.mediator_time is None


def test_grades_are_put_in_order_and_a_threshold_drops_what_was_in_points(trial, user, settle):
    workspace, data = trial.workspace, trial.panel("Data")
    user.choose(data.roles.fields["outcome"].editor, "grade")
    settle()
    user.click(data.stop.buttons[0])
    settle()
    user.click(data.roles.fields["outcome_order"].editor.accept)
    assert (workspace.spec.outcome_type, workspace.spec.outcome_order) == ("ordinal", GRADES)
    settle()
    trial.run()
    settle()
    workspace.edit(delta=0.2, missing_shift=(0, 1))
    effects = trial.panel("Effects")
    user.choose(effects.summary.choice, "The chance of Severe or above")
    settle()
    assert (workspace.spec.delta, workspace.spec.missing_shift, workspace.result.out_of_date) == (0, (0, 0), False)
    assert "δ and the shift" in trial.statusBar().currentMessage()
    assert effects.answer.label.text().startswith(
        sentences.answer(workspace.current.fitted.fit().summarised(threshold="Severe"))
    )
    assert (effects.grades.isVisible(), effects.curves.isVisible(), effects.scale.count()) == (True, False, 3)
    workspace.edit(missing_shift=(0, 1))
    workspace.edit(threshold="Fatal")  # as when the data are replaced
    assert workspace.result.spec.missing_shift == (0, 0)
    assert "without the threshold" in effects.summary.ignored.text()


def test_the_horizon_is_rough_while_it_is_dragged_and_is_undone_in_one_step(timed, qtbot, settle):
    workspace, panel = timed.workspace, timed.panel("Effects")
    canvas, before = panel.through_time.canvas, workspace.spec
    view, middle = canvas.viewport(), canvas.plot_area().center().toPoint()
    qtbot.mousePress(view, LEFT, pos=middle)
    for x in (-500, 5000):
        qtbot.mouseMove(view, QPoint(x, middle.y()))
        settle()
        horizon = panel.summary.horizon.editor.value()
        assert re.search(rf"by day {horizon}\b", panel.answer.label.text())
        assert canvas.reach[0] <= horizon <= canvas.reach[1]
    assert (workspace.spec, panel.table.export_button.isEnabled()) == (before, False)
    qtbot.mouseMove(view, middle)
    qtbot.mouseRelease(view, LEFT, pos=middle)
    settle()
    assert (
        workspace.spec.horizon == 5 * round(canvas.x_at(middle.x()) / 5) == pytest.approx(canvas.reach[1] / 2, abs=15)
    )
    exact = workspace.current.fitted.fit().summarised(horizon=workspace.spec.horizon)
    assert panel.answer.label.text() == sentences.answer_with_parts(exact)
    assert (workspace.result.out_of_date, panel.table.export_button.isEnabled()) == (False, True)
    workspace.undo()
    assert (workspace.spec, panel.summary.horizon.editor.value()) == (before, workspace.plan.family.usual_horizon)


@pytest.mark.parametrize(
    ("value", "low", "high", "expected"),
    [(83.7, 29, 168, 84), (0, 92, 897, 95), (999, 92, 897, 895), (1.234, 0.3, 5.2, 1.25), (0, 101.2, 101.4, 101.2)],
)
def test_a_dragged_value_is_round_and_allowed(value, low, high, expected):
    assert snapped(value, low, high) == expected


def test_a_horizon_that_the_data_do_not_allow_is_shown_on_its_field(timed, user, settle):
    workspace, field = timed.workspace, timed.panel("Effects").summary.horizon
    user.write(field.editor.boxes[0], "5000")
    assert ("past the end of follow-up" in field.problem.text(), workspace.spec.horizon) == (True, None)
    user.write(field.editor.boxes[0], "800")
    timed.menus.actions["New analysis"].trigger()
    frame = heart_failure.simulate_trial()
    workspace.set_data(Table(frame.assign(days=frame["days"].clip(upper=600))))
    timed.run()
    settle()
    assert (timed.step, workspace.result, statuses(workspace)["Effects"]) == ("Effects", None, "problem")
    assert (field.isVisible(), "The horizon, 800, is past" in field.problem.text()) == (True, True)
    user.write(field.editor.boxes[0], "500")
    timed.run()
    settle()
    assert (workspace.problem, workspace.result.family.horizon) == (None, 500)


def test_the_restricted_mean_drops_the_settings_of_a_risk_and_is_saved(timed, user, settle, tmp_path):
    workspace, panel = timed.workspace, timed.panel("Effects")
    workspace.edit(scale="hazard_ratio", chi=1.2, horizon=365)
    user.choose(panel.summary.choice, "The restricted mean time")
    assert (workspace.spec.scale, workspace.spec.chi, panel.scale.values) == (
        "difference",
        1,
        ["difference", "rmst_ratio"],
    )
    assert "Assumption 5" not in offered_steps(workspace)
    assert "up to day 365" in str(comparison_table({"Only": workspace.result}).texts)
    effects = workspace.result.effects()
    timed.saving.save_to(tmp_path / "saved.dpmed")
    settle()
    timed.files.open(tmp_path / "saved.dpmed")
    settle()
    assert workspace.result.effects().equals(effects)
    assert (panel.summary.choice.currentText(), workspace.result.out_of_date) == ("The restricted mean time", False)
    workspace.edit(summary=None)
    assert workspace.result.family.horizon == 365


@pytest.mark.slow
def test_no_step_keeps_the_numbers_of_another_horizon(timed, user, settle):
    def texts():
        found = {}
        for step in ("Run", "Sensitivity", "Assumption 5", "Checks"):
            panel = user.go(timed, step)
            settle()
            found[step] = [
                getattr(each.value, "note", each.value) for each in panel.findChildren(Output) if each.isVisible()
            ]
        return found | {"Checks": panel.verdicts}

    before, checks = texts(), timed.panel("Checks")
    offered = [name for place, name in enumerate(CHECK_TITLES) if checks.tabs.bar.isTabVisible(place)]
    assert sorted(offered) == sorted(checks.verdicts)
    timed.show_step("Effects")
    timed.workspace.edit(horizon=200)
    assert timed.workspace.worst_check is None
    after = texts()
    assert checks.compared.text() == "Risk of Admission by day 200"
    assert [step for step in before if after[step] == before[step]] == []
    assert after["Checks"]["prior"] != before["Checks"]["prior"]
    assert timed.workspace.worst_check is not None


@pytest.mark.slow
@pytest.mark.parametrize(
    "roles",
    [
        {"outcome": "visits", "exposure": "days"},
        {"outcome": "grade", "outcome_order": GRADES},
        {"outcome": "grade", "outcome_order": GRADES, "threshold": "Severe"},
        {"outcome": "status", "event": "Relapse", "competing": "Died", "time": "days", "mediator_time": 30},
        {"outcome": "status", "event": "Relapse", "time": "days", "mediator_time": 30, "summary": "rmst"},
    ],
    ids=["rate", "score", "threshold", "risk", "rmst"],
)
def test_every_view_of_every_mean_is_drawn_on_a_small_screen(trial, settle, roles):
    trial.workspace.edit(**roles)
    trial.run()
    settle()
    for step in list(STEPS)[:-1]:
        trial.show_step(step)
        tabs = getattr(panel := trial.panel(step), "tabs", None)
        for place, title in enumerate(tabs.titles if tabs else [None]):
            if tabs and tabs.bar.isTabVisible(place):
                tabs.choose(title)
            settle()
            outputs = [each for each in panel.findChildren(Output) if each.isVisible()]
            assert not [each.value for each in outputs if each.value is None or isinstance(each.value, Exception)]
            if step == "Effects":
                assert panel.table.view.horizontalScrollBar().maximum() == 0
            assert (trial.width(), panel.area.horizontalScrollBar().maximum()) == (1280, 0)


def test_a_familys_kernel_is_compiled_aside_only_once_it_is_chosen(trial, user, settle, monkeypatch):
    class Filler:
        def __init__(self, _function, family=None):
            self.family, self.steps_done, self.stop = family, 0, lambda: stopped.append(family)

    def compiling():
        settle()
        return [each.family for each in kernel_cache._fillers.values()][1:]

    stopped, kind = [], trial.panel("Data").roles.fields["outcome_type"].editor
    monkeypatch.setattr(kernel_cache, "_Filler", Filler)
    monkeypatch.setattr(kernel_cache, "_awaited", set())
    monkeypatch.setattr(kernel_cache, "_fillers", {kernel_cache.USUAL: Filler("")})
    for text, expected in (("Numeric", []), ("Count", ["count"]), ("Ordered grades", ["ordinal"])):
        user.choose(kind, text)
        assert compiling() == expected
    assert stopped == ["count"]
    # A binary outcome with clusters shares the kernel of the grades.
    for kind, role, expected in (("binary", "cluster", ["ordinal"]), ("numeric", "weights", ["numeric"])):
        trial.workspace.edit(**{"outcome_type": kind, "cluster": None, role: "days"})
        assert compiling() == expected


def test_censoring_is_counted_beside_the_answer_and_has_its_tipping_points(timed, user, settle):
    assert "Follow-up ended before" in timed.panel("Effects").missing.label.text()
    panel = user.go(timed, "Sensitivity")
    panel.tabs.choose("Censoring")
    settle()
    shown = [getattr(each.value, "name", "") for each in panel.findChildren(Output) if each.isVisible()]
    assert "censoring_tipping_points" in shown

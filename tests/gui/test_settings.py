"""Fields, sliders, undo, and the keyboard."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from dpmed.data.table import Table
from dpmed.report import figures
from dpmed_gui.shell.steps import STEPS, offered_steps, statuses
from dpmed_gui.widgets.theme import theme
from tests.trials import trial_t

LEFT = Qt.MouseButton.LeftButton


def test_a_refused_value_shows_beside_its_field_and_blocks_the_run(example, user, settle):
    field = user.go(example, "Model").priors["dp"].fields["k_range"]
    user.write(field.editor.boxes[0], "30")
    assert "30 to 20 is empty" in field.problem.text()
    assert statuses(example.workspace)["Model"] == "problem"
    example.run()
    settle()
    assert (example.step, example.workspace.result) == ("Model", None)
    user.write(field.editor.boxes[1], "40")
    assert not field.problem.isVisible()
    assert example.workspace.spec.k_range == (30, 40)


def test_a_value_still_being_typed_is_the_one_that_runs(example, user, settle):
    panel = user.go(example, "Run")
    user.click(panel.fold.toggle)
    user.write(panel.fields["seed"].editor.boxes[0], "9007199254740993", enter=False)
    example.menus.actions["Run"].trigger()
    settle()
    assert example.workspace.result.spec.seed == 9007199254740993


def test_the_prior_plot_follows_the_priors(example, user, settle):
    panel = user.go(example, "Model")
    settle()
    before = panel.picture.value.panels[0].layers[0].upper
    user.choose(panel.priors["dp"].fields["preset"].editor, "As published in 2012")
    settle()
    assert len(panel.picture.value.panels[0].layers[0].upper) > len(before)


def test_undo_and_redo_a_role_with_what_hung_on_it(example, user, settle):
    workspace, fields = example.workspace, example.panel("Data").roles.fields
    before = workspace.spec
    user.choose(fields["outcome"].editor, "baseline_bmi (Baseline BMI)")
    settle()
    assert (workspace.spec.event, fields["event"].isVisible(), workspace.plan.family.name) == (None, False, "numeric")
    example.menus.actions["Undo"].trigger()
    settle()
    assert (workspace.spec, fields["event"].editor.currentText()) == (before, "Yes")
    example.menus.actions["Redo"].trigger()
    assert fields["outcome"].editor.currentText() == "baseline_bmi (Baseline BMI)"


@pytest.mark.slow
def test_a_dragged_slider_is_rough_until_it_is_let_go(fitted, user, qtbot, settle):
    panel, workspace = user.go(fitted, "Sensitivity"), fitted.workspace
    settle()
    at_rest, track = panel.forest.value.panels[0].right, panel.sliders["chi"].slider.tracks[0]
    there = track.rect().center() + QPoint(track.width() // 4, 0)
    qtbot.mousePress(track, LEFT, pos=track.rect().center())
    qtbot.mouseMove(track, there)
    settle()
    assert panel.forest.value.panels[0].right != at_rest
    assert (workspace.spec.chi, panel.forest.export_button.isEnabled()) == (1, False)
    qtbot.mouseRelease(track, LEFT, pos=there)
    settle()
    assert workspace.spec.chi > 1.5
    assert not workspace.result.out_of_date
    exact = figures.forest(workspace.current.fitted.fit(), chi=workspace.spec.chi)
    assert (panel.forest.value.panels[0].right, panel.forest.export_button.isEnabled()) == (exact.panels[0].right, True)
    assert "Hidden confounding is assumed" in user.go(fitted, "Effects").assumed.text()


def test_a_range_and_its_reset(fitted, user, settle):
    panel = user.go(fitted, "Sensitivity")
    settle()
    user.click(box := panel.sliders["epsilon"].slider.as_range, QPoint(6, box.height() // 2))
    assert isinstance(fitted.workspace.result.spec.epsilon, tuple)
    user.click(panel.reset_button)
    assert fitted.workspace.result.spec.epsilon is None


def test_chi_does_not_follow_into_an_analysis_of_a_numeric_outcome(fitted, user, settle):
    fitted.workspace.edit(chi=2, scale="risk_ratio", outcome="baseline_bmi", event=None, draws=50)
    fitted.run()
    panel = user.go(fitted, "Sensitivity")
    settle()
    assert (fitted.workspace.spec.chi, fitted.workspace.result.spec.scale) == (1, "difference")
    assert (panel.sliders["delta"].isVisible(), panel.sliders["chi"].isVisible()) == (True, False)
    assert "Assumption 5" not in offered_steps(fitted.workspace)


def test_every_check_has_a_verdict_and_a_failure_says_what_to_do(example, user, settle):
    example.workspace.edit(draws=20)
    example.run()
    settle()
    panel = user.go(example, "Checks")
    settle()
    assert len(panel.verdicts) == 6
    assert "What to do: Continue sampling" in panel.notices["convergence"].text()
    assert example.workspace.current.worst_check == "fail"


@pytest.mark.slow
def test_every_control_has_a_name_and_every_step_fits_a_small_screen(fitted, settle):
    theme.apply("dark")
    for step in STEPS:
        fitted.show_step(step)
        settle()
        assert (fitted.width(), fitted.height()) == (1280, 720)
        assert fitted.panel(step).area.horizontalScrollBar().maximum() == 0
        for widget in fitted.panel(step).findChildren(QWidget):
            if widget.isVisible() and not widget.focusProxy() and widget.focusPolicy() == Qt.FocusPolicy.StrongFocus:
                assert widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()), widget


def test_tab_goes_through_the_roles_in_order(example, qtbot, settle):
    settle()
    example.panel("Data").roles.fields["treatment"].editor.setFocus()
    visited = []
    for _ in range(12):
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        visited.append(QApplication.focusWidget().accessibleName())
    boxes = [name for name in visited if not name.startswith(("Add mediators", "Your words", "Bounds"))]
    assert boxes == ["Control", "Mediator", "Outcome", "Event", "Which is better", "Add to Covariates", "Covariates"]
    qtbot.keyClick(adder := example.panel("Data").roles.adders["covariates"], "a")
    qtbot.keyClicks(adder.view(), "ge")
    qtbot.keyClick(adder.view(), Qt.Key.Key_Return)
    assert example.workspace.spec.covariates == ("age",)


def test_labels_are_shown_in_the_pickers_and_the_table(window, settle):
    table = Table(trial_t().assign(age=range(200)), labels={"age": "Years"}, value_labels={"arm": {0.0: "Placebo"}})
    window.workspace.set_data(table)
    settle()
    panel = window.panel("Data")
    assert panel.roles.fields["mediator"].editor.findText("age (Years)") == 4
    assert panel.browser.list.item(3).text() == "age (Years)"
    assert panel.view.frame_model.block(0, 0)[0] == "0 (Placebo)"


def test_a_refused_value_is_named_as_on_screen(fitted, user, settle):
    panel = user.go(fitted, "Assumption 5")
    panel.tabs.choose("Who gains and who loses")
    user.write(panel.group_size.editor.boxes[0], "0")
    assert panel.group_size.problem.text().startswith("“People in a new group” cannot be 0.")
    user.write(panel.group_size.editor.boxes[0], "50")
    settle()
    assert (fitted.workspace.problem, fitted.workspace.result.spec.group_size) == (None, 50)


def test_a_subgroups_sentences_name_it(example, user, settle):
    example.workspace.edit(subgroup="sex", draws=50)
    example.run()
    settle()
    effects = user.go(example, "Effects")
    settle()
    assert effects.answer.label.text().startswith("Compared with")
    user.choose(effects.fit_chooser, "Sex = Male")
    settle()
    assert effects.answer.label.text().startswith("Subgroup Sex = Male.")
    sentence = user.go(example, "Assumption 5").sentence
    settle()
    assert sentence.label.text().startswith("Sex = Male.")


def test_the_correlation_leads_and_only_one_account_of_confounding_holds(fitted, user, settle):
    panel, workspace = user.go(fitted, "Sensitivity"), fitted.workspace
    settle()
    assert (panel.hidden_curve.isVisible(), "a hidden cause" in panel.robustness.label.text()) == (True, True)
    for name, value, expected in (("chi", "1.3", (1.3, 0)), ("confounding", "0.2", (1, 0.2))):
        user.write(panel.sliders[name].slider.boxes[0], value)
        settle()
        assert (workspace.spec.chi, workspace.spec.confounding) == expected
        assert panel.hidden_curve.isVisible() == (name == "confounding")
    assert (
        panel.forest.value.panels[0].right
        == figures.forest(workspace.current.fitted.fit(), confounding=0.2).panels[0].right
    )


def test_both_models_are_offered_where_both_apply(example, user, settle):
    panel = user.go(example, "Model")
    settle()
    assert (panel.both.isVisible(), panel.both.buttons["dp"].isChecked()) == (True, True)
    panel.both.buttons["regression"].click()
    settle()
    assert example.workspace.plan.model.name == "regression"
    example.workspace.edit(covariates=["age"])
    settle()
    assert not panel.both.isVisible()

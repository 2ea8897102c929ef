"""Giving columns their roles by dragging, clicking and typing, and what is on show meanwhile."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from dpmed.data.table import Table
from dpmed_gui.shell.steps import statuses
from tests.gui.hand import CTRL, LEFT, heading_of, row_of

USUAL = {"outcome_type", "treatment", "control", "mediator", "outcome", "event", "better", "covariates"}


@pytest.fixture
def panel(window, settle):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 20)).round(2), columns=[*"abcm", *(f"x{n}" for n in range(16))])
    frame = frame.assign(arm=np.resize(["Old", "New"], 120), dose=rng.choice(["Nil", "Low", "High"], 120))
    frame = frame.assign(y=rng.integers(0, 2, 120), w=rng.uniform(1, 2, 120))
    roles = {"treatment": "arm", "control": "Old", "mediator": "m", "outcome": "y"}
    window.resize(1280, 800)
    window.workspace.set_data(Table(frame, labels={"x12": "Pocket depth"}), changes=roles)
    settle()
    return window.panel("Data")


def _shown(panel):
    return {name for name, field in panel.roles.fields.items() if field.isVisible()}


def _box(panel, role):
    return panel.roles.fields[role].editor


def test_columns_are_dragged_in_between_roles_and_out_each_in_one_step_of_undo(panel, hand):
    workspace, listed, covariates = panel.workspace, panel.browser.list, _box(panel, "covariates")
    first = workspace.spec
    hand.click(heading_of(panel.view, "a"))
    hand.click(row_of(listed, "c"), CTRL)
    hand.drag(heading_of(panel.view, "a"), _box(panel, "outcome"))  # which takes only one
    assert workspace.spec == first
    hand.drag(heading_of(panel.view, "a"), covariates)
    assert workspace.spec.covariates == ("a", "c")
    hand.drag(row_of(covariates, "c"), _box(panel, "mediator"))
    assert (workspace.spec.mediator, workspace.spec.covariates) == (("c",), ("a",))
    hand.drag(_box(panel, "mediator"), _box(panel, "outcome"))
    assert (workspace.spec.mediator, workspace.spec.outcome) == ((), "c")
    assert "mediator's column" in panel.status.text()
    hand.drag(row_of(covariates, "a"), listed.viewport())
    assert workspace.spec.covariates == ()
    for _ in range(4):
        workspace.undo()
    assert workspace.spec == first


def test_the_keyboard_finds_a_column_by_its_label_gives_it_a_role_and_clears_it(panel, hand, qtbot):
    panel.browser.list.setFocus()
    qtbot.keyClick(panel.browser.list, "D")
    hand.type("epth pock")
    assert [name for row, name in enumerate(panel.browser.list.names) if not panel.browser.list.isRowHidden(row)] == [
        "x12"
    ]
    hand.press(Qt.Key.Key_Return)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        hand.press(key)
    assert panel.workspace.spec.mediator == ("x12",)
    qtbot.keyClick(_box(panel, "mediator"), Qt.Key.Key_Delete)
    assert panel.workspace.spec.mediator == ()


def test_a_role_s_own_list_is_searched_and_the_table_scrolls_to_the_choice(panel, hand):
    panel.view.setColumnWidth(0, panel.view.width())  # so that x12 is out of sight in any font
    heading, place = heading_of(panel.view, "x12")
    assert not heading.rect().contains(place)
    hand.click(box := _box(panel, "mediator"))
    hand.type("depthx")
    hand.press(Qt.Key.Key_Return)  # on no match
    assert panel.workspace.spec.mediator == ("m",)
    box.hidePopup()
    hand.click(box)
    hand.type("depth")
    assert [box.itemText(row) for row in range(box.count()) if not box.view().isRowHidden(row)] == [
        "x12 (Pocket depth)"
    ]
    hand.choose(box, "x12")
    assert panel.workspace.spec.mediator == ("x12",)
    assert heading.rect().contains(heading_of(panel.view, "x12")[1])


def test_a_covariate_is_added_typed_and_removed_by_clicks(panel, hand):
    hand.click(covariates := _box(panel, "covariates"))
    hand.choose(panel.roles.adders["covariates"], "w")
    note = covariates.note_area(0, covariates.visualItemRect(covariates.item(0)))
    hand.click((covariates.viewport(), note.center()))
    hand.choose_in_menu("Numeric: an amount")
    assert (panel.workspace.spec.covariates, panel.workspace.spec.numeric) == (("w",), ("w",))
    hand.click((covariates.viewport(), QPoint(note.right() + 12, note.center().y())))
    assert (panel.workspace.spec.covariates, panel.workspace.spec.numeric) == ((), ())


def test_a_design_shows_its_role_and_holds_up_the_run_until_it_has_a_column(panel, hand, window):
    workspace, design = panel.workspace, panel.roles.design
    assert _shown(panel) == USUAL
    hand.choose(design, "Sampling weights")
    hand.click(window.side_bar.run_button)
    assert (_shown(panel), workspace.result, workspace.problem.field) == (USUAL | {"weights"}, None, "weights")
    hand.choose(_box(panel, "weights"), "w")
    assert (workspace.spec.weights, workspace.problem) == ("w", None)
    hand.choose(design, "Individually")
    assert (_shown(panel), workspace.spec.weights) == (USUAL, None)
    workspace.undo()
    assert (design.ticked, _box(panel, "weights").value()) == (("Sampling weights",), "w")


def test_a_rare_role_is_on_show_when_it_is_asked_for_or_in_use(panel, hand):
    hand.click(panel.roles.more)
    hand.choose_in_menu("Numeric moderator")
    panel.workspace.edit(subgroup="dose", auxiliary="b", bounds=(-9, 9))
    assert _shown(panel) == USUAL | {"moderator", "subgroup", "auxiliary", "bounds"}


@pytest.mark.parametrize("size", [(1120, 620), (1280, 800), (1920, 1080)])
def test_no_field_moves_when_a_message_comes_or_goes(panel, window, settle, size):
    def places():
        settle()
        boxes = [panel.browser.list, *(_box(panel, name) for name in sorted(_shown(panel)))]
        return [(box.mapTo(window, QPoint()), box.size()) for box in boxes]

    window.resize(*size)
    workspace, before, said = panel.workspace, places(), {panel.status.text()}
    for fault in (
        {"control": None},
        {"mediator": ()},
        {"event": "Never " * 30},
        {"covariates": ["dose"], "numeric": ["dose"]},
    ):
        workspace.edit(**fault)
        assert places() == before
        assert panel.status.isVisible() != panel.stop.isVisible()
        said.add(panel.status.text() or panel.stop.text())
        workspace.undo()
    assert (places(), len(said)) == (before, 5)
    assert panel.area.horizontalScrollBar().maximum() == 0


def test_words_are_typed_at_the_role_or_the_column_and_go_with_what_they_speak_of(panel, hand, qtbot):
    workspace, plan = panel.workspace, panel.workspace.plan
    qtbot.mouseClick(panel.browser.list.viewport(), LEFT, pos=(place := row_of(panel.browser.list, "m")[1]))
    qtbot.mouseDClick(panel.browser.list.viewport(), LEFT, pos=place)
    hand.type("Sleep\th")
    hand.press(Qt.Key.Key_Return)
    hand.click(panel.roles.word_buttons["treatment"])
    hand.type("\tCoaching")
    QApplication.activePopupWidget().close()
    hand.choose(_box(panel, "better"), "Not having")
    spec = workspace.spec
    assert (spec.labels, spec.units, spec.arm_labels, spec.better) == (
        {"m": "Sleep"},
        {"m": "h"},
        {"New": "Coaching"},
        "lower",
    )
    assert (_box(panel, "mediator").currentText(), workspace.plan.coded) == ("m (Sleep, h)", plan.coded)
    for change in ({"event": "0"}, {"outcome": "a"}, {"outcome_type": "count"}, {"time": "w"}):
        workspace.edit(**change)
        assert (workspace.spec.better, workspace.spec.arm_labels) == (None, spec.arm_labels)
        workspace.undo()
    hand.choose(_box(panel, "treatment"), "dose")
    assert (workspace.spec.better, workspace.spec.arm_labels) == ("lower", {})


def test_three_arms_are_pooled_and_separated(panel, hand):
    workspace, pool = panel.workspace, _box(panel, "pool")
    hand.choose(_box(panel, "treatment"), "dose")
    hand.choose(_box(panel, "control"), "Low")
    assert "active" in _shown(panel)
    workspace.edit(arm_labels={"Low": "low dose"})
    hand.choose(pool, "Pool Low with Nil")
    assert workspace.plan.comparisons[0].trial.shown_arms[0] == "low dose or Nil"
    assert "active" not in _shown(panel)
    (comparison,) = workspace.plan.comparisons
    assert (workspace.spec.pool, workspace.spec.control) == ({"Low or Nil": ("Low", "Nil")}, "Low or Nil")
    assert comparison.trial.arm_sizes[0] == (workspace.table.frame["dose"] != "High").sum()
    hand.choose(pool, "Separate")
    assert (workspace.spec.pool, workspace.spec.control) == ({}, None)


def test_a_role_that_is_yet_to_be_given_is_asked_for_and_is_no_error(panel, settle):
    workspace = panel.workspace
    workspace.edit(time="w")
    settle()
    assert "mediator was measured" in panel.stop.text()
    assert (panel.stop.property("tone"), statuses(workspace)["Data"]) == ("info", "ready")
    workspace.edit(mediator_time=5)
    settle()
    assert statuses(workspace)["Data"] == "problem"


def test_the_model_step_shows_the_control_once_on_the_bins_of_all_arms(panel, window, user, settle):
    panel.workspace.edit(treatment="dose", control="Nil", model="regression")
    settle()
    picture = user.go(window, "Model").picture
    settle()
    assert [each.title for each in picture.value.panels] == ["Nil", "High", "Low"]
    assert len({each.x.limits for each in picture.value.panels}) == 1

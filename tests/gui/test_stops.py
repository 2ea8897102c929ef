"""A stop's buttons, and the marks on suggested roles."""

import pytest
from PySide6.QtWidgets import QApplication

from tests.data.test_design_stops import COUNTS
from tests.data.test_stops import CLUSTERED, ROW, TRIAL, saved


@pytest.fixture
def opened(window, settle, tmp_path):
    def open_frame(frame):
        window.files.open(saved(frame, tmp_path))
        settle()
        return window.panel("Data")

    return open_frame


def test_a_column_is_taken_as_it_is_by_a_click_and_can_be_taken_back(opened, window, user, settle):
    panel, workspace = opened(CLUSTERED.rename(columns={"unit": "R&D"})), window.workspace
    assert "20 groups" in panel.stop.text()
    assert panel.stop.buttons[-1].text() == "I have looked: “R&&D” is neither"
    user.click(panel.stop.buttons[-1])
    settle()
    assert (workspace.spec.as_is, workspace.problem, panel.stop.isVisible()) == (("R&D",), None, False)
    assert "chose to take “R&D” as it is" in panel.notes.text()
    user.pick(panel.roles.fields["as_is"].editor.list, 0)
    settle()
    assert (workspace.plan, panel.stop.isVisible()) == (None, True)


def test_an_offered_missing_code_reads_the_file_again(opened, window, user, settle):
    user.click(opened(TRIAL.assign(y=TRIAL.y.mask(ROW < 3, 999))).stop.buttons[0])
    settle()
    assert window.workspace.spec.missing_codes == ("999",)
    assert window.workspace.plan.comparisons[0].trial.complete.sum() == len(TRIAL) - 3


def test_the_builder_opens_from_a_stop(opened, user, settle):
    panel = opened(CLUSTERED.rename(columns={"unit": "id"}))
    assert not panel.warnings.isVisible()  # it would only repeat the stop
    user.click(panel.stop.buttons[0])
    settle()
    dialog = QApplication.activeModalWidget()
    assert type(dialog).__name__ == "BuildDialog"
    dialog.reject()


def test_an_order_is_asked_for_in_its_own_field(opened, window, user, settle):
    panel = opened(TRIAL.assign(pain=[("Mild", "Moderate", "Severe")[row % 3] for row in ROW]))
    user.choose(panel.roles.fields["mediator"].editor, "pain")
    settle()
    user.click(panel.stop.buttons[0])
    assert window.focusWidget() is panel.roles.fields["mediator_order"].editor.list


def test_suggested_roles_are_marked_until_they_are_chosen_or_confirmed(opened, user, settle):
    roles = (panel := opened(TRIAL)).roles

    def marked():
        return {role for role, field in roles.fields.items() if field.is_suggested}

    assert marked() == {"treatment", "control", "mediator", "outcome"}
    user.choose(roles.fields["mediator"].editor, "m")
    user.choose(roles.fields["outcome"].editor, "age")
    settle()
    assert marked() == {"treatment", "control"}
    user.click(panel.status.action_button)
    assert (marked(), panel.status.property("tone")) == (set(), "good")


@pytest.mark.parametrize("confirmed", [False, True])
def test_a_suggested_time_goes_with_its_outcome_unless_it_was_confirmed(opened, window, user, settle, confirmed):
    frame = TRIAL.rename(columns={"y": "score"}).assign(days_to_dropout=1 + ROW * 37 % 150, dropout=ROW // 2 % 2)
    roles = opened(frame.assign(smokes=ROW // 3 % 2)).roles
    assert roles.fields["time"].is_suggested
    if confirmed:
        user.choose(roles.fields["time"].editor, "days_to_dropout")
    user.choose(roles.fields["outcome"].editor, "smokes")
    settle()
    assert window.workspace.spec.time == ("days_to_dropout" if confirmed else None)


def test_the_examples_roles_are_no_suggestions(example, settle):
    settle()
    assert example.panel("Data").status.text().startswith("Ready to run.")


def test_the_cluster_is_chosen_by_a_click(opened, window, user, settle):
    user.click(opened(CLUSTERED).stop.buttons[0])
    settle()
    assert window.workspace.plan.comparisons[0].trial.clusters.name == "unit"


def test_a_table_of_counts_is_expanded_by_two_clicks(opened, window, user, settle):
    user.click(opened(COUNTS).stop.buttons[0])
    settle()
    user.click(QApplication.activeModalWidget().accept_button)
    settle()
    assert len(window.workspace.plan.comparisons[0].trial) == 200

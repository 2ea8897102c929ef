"""Several mediators, an unordered one, a moderator and fixed values, from their roles to the last step."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

import dpmed
from dpmed.outcomes.binary import Binary
from dpmed.report import tables
from dpmed_gui.panels.effects import CONTROLLED_TAB, MODERATOR_TAB
from dpmed_gui.panels.parts.mediators import in_visit_order
from dpmed_gui.panels.parts.outputs import Output
from dpmed_gui.shell.compare import comparison_table
from dpmed_gui.shell.steps import offered_steps
from dpmed_gui.widgets.dragging import Dragged
from dpmed_gui.workers import kernel_cache
from tests.gui.hand import row_of

PEOPLE = 300
ROLES = {"treatment": "arm", "mediator": "w2", "outcome": "y", "seed": 1, "draws": 40, "warmup": 40, "chains": 2}


@pytest.fixture
def trial_file(tmp_path):
    rng, arm = np.random.default_rng(0), np.arange(PEOPLE) % 2
    noise = rng.normal(size=(5, PEOPLE))
    frame = pd.DataFrame({"arm": arm, "w12": noise[0], "w2": 0.6 * arm + noise[1], "w4": noise[2]})
    frame["nausea"], frame["age"] = 1 * (1.5 * arm + noise[3] > 1), rng.integers(20, 70, PEOPLE)
    frame["travel"], frame["mode"] = rng.choice(["Bus", "Car", "Walk"], PEOPLE), rng.integers(1, 4, PEOPLE)
    frame["y"] = 1 * (frame["w2"] + noise[4] > 0.3)
    frame.round(2).to_csv(path := tmp_path / "trial.csv", index=False)
    return path


@pytest.fixture
def opened(window, settle, trial_file):
    def with_roles(**settings):
        window.files.open(trial_file)
        settle()
        window.workspace.edit(**ROLES | settings)
        settle()
        return window.panel("Data")

    return with_roles


@pytest.fixture
def ran(opened, window, settle):
    def with_roles(**settings):
        opened(**settings)
        window.run()
        settle()
        return window.panel("Effects")

    return with_roles


def _add(roles, user, kind, *names):
    user.click(next(each for each in roles.add_buttons.values() if each.isVisible()))
    additions = roles.additions
    action = next(each for each in additions.menu.actions() if kind in each.text())
    user.click(additions.menu, additions.menu.actionGeometry(action).center())
    for name in names:
        view = additions.columns.list
        user.pick(view, view.row(view.findItems(name, Qt.MatchFlag.MatchExactly)[0]))
    user.click(additions.add_button)


def _assert_all_drawn(panel):
    outputs = [each for each in panel.findChildren(Output) if each.isVisible()]
    assert outputs
    assert not [each.value for each in outputs if each.value is None or isinstance(each.value, Exception)]
    assert (panel.window().width(), panel.area.horizontalScrollBar().maximum()) == (1280, 0)


def test_visits_are_sorted_by_their_numbers_and_others_keep_their_places():
    assert in_visit_order(["w12", "pain", "w2", "d30", "w4"]) == ("w2", "pain", "w4", "d30", "w12")


def test_each_addition_gives_its_roles_in_one_step_of_undo(opened, window, user, settle):
    roles, workspace = opened(covariates=("nausea", "age"), bounds=(-9, 9), fixed_at=1).roles, window.workspace
    before = workspace.spec
    assert not any(roles.fields[name].isVisible() for name in ("mediators", "paths", "auxiliary"))
    for kind, names, expected in (
        ("Further", ["w12"], {"mediator": ("w2", "w12"), "paths": "parallel", "bounds": None, "fixed_at": ()}),
        ("visits", ["w12", "w4"], {"mediator": ("w2", "w4", "w12"), "paths": "ordered"}),
        ("confounder", ["nausea"], {"mediator": ("nausea", "w2"), "paths": "ordered", "covariates": ("age",)}),
        ("Auxiliary", ["w4"], {"mediator": ("w2",), "auxiliary": ("w4",)}),
    ):
        _add(roles, user, kind, *names)
        assert {name: getattr(workspace.spec, name) for name in expected} == expected
        assert roles.fields["auxiliary" if kind == "Auxiliary" else "paths"].isVisible()
        workspace.undo()
        settle()
        assert workspace.spec == before


def test_mediators_are_put_in_order_and_the_line_follows(opened, window, user, hand, qtbot, settle):
    roles, workspace = opened(mediator=("w2", "w4", "w12")).roles, window.workspace
    view, paths = roles.fields["mediators"].editor, roles.fields["paths"]
    parallel = paths.help.text()
    user.choose(paths.editor, "In order (serial)")
    hand.drag(row_of(view, "w12"), row_of(view, "w2"))
    assert workspace.spec.mediator == ("w12", "w2", "w4")
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    user.pick(view, 1)
    qtbot.keyClick(view, Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier)
    assert workspace.spec.mediator == ("w12", "w4", "w2")
    claim = paths.help.text()
    assert claim != parallel
    assert claim.index("w12") < claim.index("w4") < claim.index("w2")
    for place in (0, 0):
        user.pick(view, place)
        qtbot.keyClick(view, Qt.Key.Key_Delete)
    assert (workspace.spec.mediator, workspace.spec.paths) == (("w2",), "parallel")
    assert (roles.fields["mediator"].isVisible(), view.isVisible()) == (True, False)


def test_a_stop_makes_an_affected_covariate_the_first_mediator(opened, window, user, settle):
    panel, workspace = opened(covariates=("nausea",)), window.workspace
    user.click(panel.stop.buttons[0])
    settle()
    assert (workspace.problem, workspace.plan.comparisons[0].trial.ordered) == (None, True)
    assert panel.roles.fields["mediators"].editor.value() == ("nausea", "w2")


def test_a_nominal_mediator_stays_so_while_other_roles_change(opened, window, user, settle):
    roles, workspace = opened(mediator=("w2", "mode")).roles, window.workspace
    assert list(roles.mediator_types.combos) == ["mode"]
    user.choose(roles.mediator_types.combos["mode"], "Unordered")
    _add(roles, user, "Further", "w4")
    roles.give("covariates", Dragged(("age",)))
    settle()
    assert workspace.spec.covariates
    assert [each.name for each in workspace.plan.comparisons[0].trial.mediators if each.unordered] == ["mode"]


@pytest.mark.slow
def test_every_step_shows_several_mediators_and_a_moderator(ran, window, user, settle, trial_file, tmp_path):
    effects, workspace = ran(mediator=("w2", "travel"), moderator="age"), window.workspace
    script = dpmed.analyze(trial_file, **dict(workspace.result.spec))
    assert effects.paths.table.value.rows == tables.paths_table(script).rows
    assert "w2 and travel together" in comparison_table({"a": workspace.result}).rows[0].cells[1].text
    for step in ("Model", "Run", "Effects", "Sensitivity", "Checks"):
        tabs = getattr(panel := user.go(window, step), "tabs", None)
        for place in range(tabs.bar.count() if tabs else 1):
            if tabs and tabs.bar.isTabVisible(place):
                tabs.bar.setCurrentIndex(place)
            settle()
            _assert_all_drawn(panel)
    assert effects.moderation.table.value.rows == tables.moderation_table(script).rows

    sensitivity = user.go(window, "Sensitivity")
    user.choose(sensitivity.confounded.editor, "w2")
    user.write(sensitivity.sliders["confounding"].slider.boxes[0], "0.3")
    user.go(window, "Effects").tabs.choose(CONTROLLED_TAB)
    settle()
    user.choose(effects.controlled.values.lists[1].editor, "Walk")
    user.write(effects.controlled.values.sliders[0].slider.boxes[0], "0.5")
    settle()
    expected = tables.controlled_table(script, at={"w2": 0.5, "travel": "Walk"}, confounding=0.3, confounded="w2")
    assert effects.controlled.table.value.rows == expected.rows

    saved = workspace.spec
    window.saving.save_to(tmp_path / "trial.dpmed")
    settle()
    window.files.open(tmp_path / "trial.dpmed")
    settle()
    assert (workspace.spec, workspace.current.run) == (saved, None)
    assert effects.controlled.table.value.rows == expected.rows


def test_a_fixed_value_is_followed_flagged_and_never_given_to_another_mediator(ran, window, user, settle):
    effects, workspace = ran(mediator=("w2", "w4")), window.workspace
    assert not effects.tabs.bar.isTabVisible(effects.tabs.titles.index(MODERATOR_TAB))
    effects.tabs.choose(CONTROLLED_TAB)
    settle()
    view, field = effects.controlled, effects.controlled.values.sliders[0]
    usual, track = view.sentence.label.text(), field.slider.tracks[0]
    assert not view.flag.notice.isVisible()
    track.setSliderDown(True)
    track.setValue(track.maximum())
    settle()
    assert (workspace.spec.fixed_at, view.split.copy_button.isEnabled()) == ((), False)
    assert view.sentence.label.text() != usual
    assert view.flag.notice.isVisible()
    track.setSliderDown(False)
    settle()
    assert float(workspace.spec.fixed_at[0]) == workspace.table.frame["w2"].max()
    assert "rests on the model alone" in view.flag.notice.text()
    user.write(field.slider.boxes[0], "500")
    assert "cannot be fixed at 500" in field.problem.text()

    workspace.edit(mediator=("w4", "w2"), fixed_at=(1, -1))
    settle()
    assert (workspace.problem, view.sentence.label.text(), field.isEnabled()) == (None, usual, False)


def test_chi_and_assumption_5_are_one_click_away(ran, window, user, settle):
    ran(mediator=("w2", "w4"), chi=1.2)
    workspace, joint = window.workspace, window.workspace.current
    assert workspace.spec.chi == 1
    assert "Assumption 5" not in offered_steps(workspace)
    panel = user.go(window, "Sensitivity")
    assert "about one mediator" in panel.no_tilt.text()
    user.choose(panel.confounded.editor, "w4")
    user.click(panel.separately)
    settle()
    assert (workspace.spec.paths, workspace.spec.confounded, len(workspace.result.fits)) == ("separate", None, 2)
    assert (panel.sliders["chi"].isVisible(), panel.separately.isVisible(), joint.out_of_date) == (True, False, False)

    effects = user.go(window, "Effects")
    effects.tabs.choose(CONTROLLED_TAB)
    user.choose(effects.fit_chooser, "Through w4")
    settle()
    user.write(effects.controlled.values.sliders[1].slider.boxes[0], "1.5")
    settle()
    assert "“w4” at 1.5" in effects.controlled.sentence.label.text()
    assert workspace.spec.fixed_at[0] != "1.5"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"mediator": ("w2", "w4")}, {Binary.scored_by}),
        ({"moderator": "age"}, {Binary.scored_by}),
        ({"mediator": ("w2", "w4"), "paths": "separate"}, {kernel_cache.USUAL}),
        ({"mediator": ("w2", "travel"), "paths": "separate"}, {kernel_cache.USUAL, Binary.scored_by}),
    ],
)
def test_a_run_waits_for_the_kernels_that_it_will_call(opened, window, monkeypatch, settings, expected):
    opened(**settings)
    monkeypatch.setattr(kernel_cache, "_awaited", set())
    kernel_cache.wait_for_kernels("regression", plan=window.workspace.plan)
    assert kernel_cache._awaited == expected

"""Whatever is clicked, in whatever order, nothing raises and what is on show is what a script would give."""

import os
import random

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QListWidget, QMenu, QSlider, QTabBar

import dpmed
from dpmed.example import simulate_trial
from dpmed_gui.panels.parts.outputs import Output
from dpmed_gui.plots.dragging import DraggableCanvas
from dpmed_gui.shell.steps import STEPS
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.combos import Combo

pytestmark = pytest.mark.slow

ACTIONS = int(os.environ.get("DPMED_FUZZ_ACTIONS", 150))
SEED = int(os.environ.get("DPMED_FUZZ_SEED", 0))
TYPED = ["", "", "0", "1", "2", "0.5", "5", "30", "150", "-1", "abc", "1,5", "nan", "1e400"]
COMMANDS = [
    "Run",
    "Run",
    "Stop",
    "Continue sampling",
    "Undo",
    "Undo",
    "Redo",
    "New analysis",
    "Reload the data",
    "Save",
]
KINDS = {
    "binary": {},
    "time_to_event": {"outcome": "status", "event": "Relapse", "time": "days", "mediator_time": 20},
    "ordinal": {"outcome": "grade", "event": None, "outcome_order": ("mild", "moderate", "severe")},
    "count": {"outcome": "visits", "event": None, "exposure": "days"},
}
DESIGNS = {
    "simple": {},
    "clustered": {"cluster": "ward"},
    "weighted": {"cluster": "ward", "weights": "stands_for"},
    "imputed": {"imputation": "_Imputation_"},
}
ROLES = {
    "one": {},
    "parallel": {"mediator": ("days_monitored", "travel"), "categorical": ("travel",), "moderator": "baseline_bmi"},
    "ordered": {"mediator": ("meetings", "days_monitored"), "paths": "ordered", "auxiliary": ("visits",)},
}
CASES = [(kind, "simple", "one") for kind in ("binary", *KINDS)] + [("time_to_event", "simple", "ordered")]
CASES += [("binary", "weighted", "one"), ("time_to_event", "clustered", "one"), ("binary", "imputed", "one")]
CASES += [("binary", "simple", "parallel")]


def _with_design(frame, design, rng):
    if design == "imputed":
        filled = (pd.Series(rng.choice(["Yes", "No"], len(frame))) for _ in range(3))
        sets = (frame.fillna({"kept_weight_off": each}).assign(_Imputation_=at) for at, each in enumerate(filled, 1))
        return pd.concat(sets)
    if design == "simple":
        return frame
    wards = frame["arm"] + rng.integers(0, 6, len(frame)).astype(str)
    return frame.assign(ward=wards, stands_for=rng.uniform(1, 3, len(frame)).round(2))


@pytest.fixture
def trial_file(tmp_path, design):
    frame = simulate_trial(120, seed=3).drop(columns="participant")
    frame.loc[::7, "kept_weight_off"] = None
    frame.loc[::5, "arm"] = "Phone"
    rng = np.random.default_rng(0)
    frame["days"], frame["visits"] = rng.integers(1, 300, len(frame)), rng.poisson(3, len(frame))
    frame["status"] = rng.choice(["Relapse", "Died", "Censored"], len(frame), p=[0.6, 0.1, 0.3])
    frame["region"] = np.resize(["North", "South"], len(frame))
    frame["grade"] = rng.choice(KINDS["ordinal"]["outcome_order"], len(frame))
    frame["band"] = pd.cut(frame["days_monitored"], 3, labels=["low", "mid", "high"])
    frame["travel"], frame["meetings"] = np.resize(["Bus", "Car", "Walk"], len(frame)), np.arange(len(frame)) % 17
    _with_design(frame, design, rng).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def _use(control, rng, user):
    if isinstance(control, Combo) and control.count():
        control.setCurrentIndex(rng.randrange(control.count()))
        control.activated.emit(control.currentIndex())
    elif isinstance(control, QLineEdit):
        user.write(control, rng.choice(TYPED))
    elif isinstance(control, QSlider):
        control.setSliderDown(rng.random() < 0.5)
        control.setValue(rng.randint(0, control.maximum()))
        QApplication.processEvents()
        control.setSliderDown(False)
    elif isinstance(control, DraggableCanvas):
        first, last = (QPoint(rng.randrange(control.width()), control.height() // 3) for _ in range(2))
        QTest.mousePress(control.viewport(), Qt.MouseButton.LeftButton, pos=first)
        QTest.mouseMove(control.viewport(), last)
        QApplication.processEvents()
        QTest.mouseRelease(control.viewport(), Qt.MouseButton.LeftButton, pos=last)
    elif isinstance(control, QListWidget) and control.count():
        user.pick(control, rng.randrange(control.count()))
    elif isinstance(control, QTabBar):
        control.setCurrentIndex(rng.choice([tab for tab in range(control.count()) if control.isTabVisible(tab)]))
    elif isinstance(control, QAbstractButton):
        control.click()


@pytest.mark.parametrize(("seed", "kind", "design", "roles"), [(seed, *case) for seed, case in enumerate(CASES, SEED)])
def test_random_actions(window, user, qtbot, settle, monkeypatch, trial_file, tmp_path, seed, kind, design, roles):
    rng, workspace = random.Random(seed), window.workspace
    monkeypatch.setattr(dialogs, "choose_to_save", lambda _, title, name, kinds: tmp_path / f"out.{next(iter(kinds))}")
    window.files.open(trial_file)
    settle()
    sound = dict(workspace.spec) | {"control": "Newsletter", "event": "Yes", "draws": 30, "warmup": 10, "chains": 2}
    sound |= {"outcome_type": kind, "outcome": "kept_weight_off", "mediator": "days_monitored", "time": None}
    sound |= KINDS[kind] | DESIGNS[design] | ROLES[roles]
    for turn in range(ACTIONS):
        if turn % 50 == 0:  # random settings are mostly refused, so begin again from some that run
            while workspace.problem and workspace.can_undo:
                workspace.undo()
            workspace.edit(**sound | rng.choice([{}, {"covariates": ("age", "sex")}, {"subgroup": "region"}]))
            window.run()
            settle()
            assert workspace.result.family.name == kind
            assert not workspace.result.out_of_date
        if (chance := rng.random()) < 0.2:
            window.show_step(rng.choice(list(STEPS)[:-1]))
        elif chance < 0.35:
            window.menus.actions[rng.choice(COMMANDS)].trigger()
        else:
            kinds = (Combo, QLineEdit, QSlider, QListWidget, QTabBar, QAbstractButton, DraggableCanvas)
            controls = [each for kind in kinds for each in window.panel(window.step).findChildren(kind)]
            controls.remove(window.panel(window.step).help_button)  # whose window would take the keyboard
            if usable := [each for each in controls if each.isVisible() and each.isEnabled()]:
                _use(rng.choice(usable), rng, user)
        qtbot.wait(rng.choice([1, 1, 25]))
        if isinstance(menu := QApplication.activePopupWidget(), QMenu):
            menu.close()
            rng.choice(menu.actions()).trigger()
        while popup := QApplication.activePopupWidget():
            popup.close()
        if dialog := QApplication.activeModalWidget():
            dialog.reject()
    workspace.runner.stop()
    settle()

    shown = [each for each in window.findChildren(Output) if each.isVisible() and each.built_from]
    assert all(each.built_from == (workspace.result, workspace.fit) for each in shown)
    results = [analysis.shown() for analysis in workspace.analyses if analysis.fitted]
    assert results
    for result in (result for result in results if result.complete):
        np.testing.assert_array_equal(result.draws(), dpmed.analyze(trial_file, **dict(result.spec)).draws())

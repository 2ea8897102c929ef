"""Changing a figure before it is exported."""

import numpy as np
import pytest
from PIL import Image, ImageQt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QColorDialog

from dpmed.data.load import load_table
from dpmed.report.figures.model import Beyond
from dpmed.spec.figure_look import FigureLook
from dpmed_gui.panels.effects import EffectsPanel
from dpmed_gui.widgets.numbers import parse_number
from tests.trials import ROLES, trial_t


@pytest.fixture
def panel(qtbot, workspace, settle, tmp_path):
    trial_t().to_csv(path := tmp_path / "trial.csv", index=False)
    workspace.set_data(load_table(path, workspace.spec), path, ROLES | {"seed": 1, "draws": 40})
    workspace.runner.start()
    settle()
    qtbot.addWidget(made := EffectsPanel(workspace))
    made.show()
    settle()
    return made


@pytest.fixture
def customise(panel, user, settle):
    def opened(card):
        user.click(card.customise_button)
        settle()
        return QApplication.activeModalWidget()

    return opened


def test_a_look_is_previewed_exported_undone_and_reset(
    panel, customise, workspace, user, settle, answers, qtbot, tmp_path
):
    dialog, draws = customise(panel.forest), workspace.fit.sampled
    user.write(dialog.form.title, "Our <b>effects</b>", enter=False)
    for box, text in zip(dialog.form.ranges["x"].boxes, ("0", "20"), strict=True):
        user.write(box, text, enter=False)
    user.choose(dialog.form.preset, "One journal column")
    user.click(dialog.form.swatches["indirect"])
    picker = dialog.findChild(QColorDialog)
    picker.setCurrentColor(QColor("#ff00ff"))
    picker.accept()
    qtbot.waitUntil(lambda: dialog.measures.text().startswith("85 × ") and dialog._drawn is not None)
    preview = ImageQt.fromqpixmap(dialog.preview.pixmap()).convert("RGB")
    answers.queue.append(path := tmp_path / "forest.png")
    user.click(dialog.export_button)
    settle()

    with Image.open(path) as exported:
        assert 25.4 * exported.width / 600 == pytest.approx(85, abs=0.1)
        assert exported.height / exported.width == pytest.approx(preview.height / preview.width, abs=0.01)
        for picture in (preview, exported.convert("RGB")):
            assert (np.array(picture) == (255, 0, 255)).all(axis=2).any()
    assert panel.forest.value.title == "Our <b>effects</b>"
    assert any(isinstance(layer, Beyond) for layer in panel.forest.canvas.figure.panels[0].layers)
    assert workspace.fit.sampled is draws
    assert not workspace.result.out_of_date
    workspace.undo()
    assert not workspace.spec.figures
    workspace.redo()
    settle()

    dialog = customise(panel.forest)
    assert dialog.form.look() == workspace.spec.figures["forest"] != FigureLook()
    user.click(dialog.reset_button)
    user.click(dialog.apply_button)
    settle()
    assert not workspace.spec.figures


def test_a_look_that_cannot_be_drawn_is_refused_with_the_reason(panel, customise, workspace, user, settle):
    dialog = customise(panel.diagram)
    assert not dialog.form.labels
    for typed, reason in (("tall", "not a number"), ("30", "At this width it needs")):
        user.write(dialog.form.height_box.boxes[0], typed)
        settle()
        assert reason in dialog.problem.text()
        assert dialog.isVisible()
    dialog.reject()
    assert not workspace.spec.figures


def test_a_label_and_a_range_do_not_pass_to_another_scale(panel, customise, workspace, user, settle):
    dialog = customise(panel.forest)
    user.write(dialog.form.labels["x"], "Points gained")
    settle()
    assert panel.forest.canvas.figure.panels[0].x.label == "Points gained"
    workspace.edit(scale="risk_ratio")
    settle()
    assert panel.forest.canvas.figure.panels[0].x.label == "Risk ratio"
    dialog = customise(panel.forest)
    assert not dialog.form.labels["x"].text()
    user.write(dialog.form.title, "Effects")
    settle()
    assert workspace.spec.figures["forest"].x_label == "Points gained"


def test_one_limit_keeps_the_other_as_it_is_shown(panel, customise, workspace, user, settle):
    dialog = customise(panel.forest)
    assert "not in the brief report" in dialog.measures.text()
    low, high = dialog.form.ranges["x"].boxes
    shown = parse_number(low.placeholderText())
    user.write(high, "90")
    settle()
    assert workspace.spec.figures["forest"].x_range == (shown, 90)


def test_the_diagram_is_whole_at_every_width(panel, settle, qtbot):
    canvas = panel.diagram.canvas
    for width in (1100, 1300, 900, 1156):
        panel.resize(width, 700)
        for _ in range(2):
            panel.words_button.toggle()
            settle()
            qtbot.waitUntil(lambda: canvas.plot_area().bottom() <= canvas.viewport().height() + 1)
            assert canvas.viewport().size() == canvas.size()

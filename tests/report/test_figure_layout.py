"""Figures as they are printed: no text is tiny, cut off, or in the way of other text or of a line."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path
from matplotlib.text import Text

import dpmed
from benchmarks.designs.several import DESIGNS
from dpmed.report import figures
from dpmed.report.figures.model import Line
from dpmed.report.writers.drawing import TALLEST_ON_A_PAGE, canvas_of
from dpmed.spec.figure_look import WIDTHS, FigureLook
from tests.report.test_figures import layers

pytestmark = pytest.mark.slow

FEW_DRAWS = {"draws": 40, "chains": 2, "seed": 1}
VISIT = "Self-reported confidence in MANAGING symptoms at visit {} (WHO scale)"
ARMS = ["Usual care from the general practitioner", "Nurse-led self-management programme", "Web-based programme"]


def at_length(result, better="higher"):
    labels = {name: f"A long description of {name}, as the protocol words it" for name in result.spec.columns}
    arms = dict(zip(result.plan.coded.treatment.levels, ARMS, strict=False))
    units = {result.spec.mediator[0]: "minutes"}
    return result.with_settings(labels=labels, arm_labels=arms, units=units, better=better)


def designed(name):
    design = DESIGNS[name]
    return at_length(dpmed.analyze(design.trial(np.random.default_rng(1), 360), **design.settings | FEW_DRAWS))


@pytest.fixture(scope="module")
def ten():
    """In order, with one in far larger units."""
    rng, names = np.random.default_rng(1), [VISIT.format(visit) for visit in range(10)]
    frame = pd.DataFrame(rng.normal(size=(200, 10)).cumsum(axis=1) * ([1] * 9 + [1e4]), columns=names)
    frame["arm"], frame["age"] = np.resize(ARMS[:2], 200), rng.normal(size=200)
    frame["Quality of life twelve months after randomisation"] = frame[names[4]] + rng.normal(size=200)
    roles = {"treatment": "arm", "control": ARMS[0], "outcome": frame.columns[-1], "moderator": "age"}
    return dpmed.analyze(frame, mediator=names, paths="ordered", better="higher", **roles | FEW_DRAWS)


@pytest.fixture(scope="module", params=["binary", "several", "timed", "mode_and_amount", "three_visits", "ten"])
def result(request):
    if request.param in DESIGNS:
        return designed(request.param)
    found = request.getfixturevalue(request.param)
    return found if request.param == "ten" else at_length(found, "later" if request.param == "timed" else "lower")


def checked_texts(figure, width):
    """The drawn figure, and its texts with their boxes."""
    canvas = canvas_of(replace(figure, look=FigureLook(width=width)))
    canvas.set_dpi(300)
    renderer = FigureCanvasAgg(canvas).get_renderer()
    canvas.draw(renderer)
    texts = [text for each in (*canvas.legends, *canvas.axes) for text in each.texts]
    for axes in (each for each in canvas.axes if each.axison):
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.get_xticklabels(), *axes.get_yticklabels()]
    texts = [text for text in texts if isinstance(text, Text) and text.get_text()]
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in texts]
    assert min(text.get_fontsize() for text in texts) >= 6.99
    assert not [(one, other) for (one, a), (other, b) in combinations(boxes, 2) if a.overlaps(b)]
    assert not [text for text, box in boxes if not all(canvas.bbox.contains(*corner) for corner in (box.min, box.max))]
    return canvas, boxes


def crossed(axes, lines, boxes):
    paths = [Path(axes.transData.transform(line)) for line in lines]
    return [text for text, box in boxes if any(path.intersects_bbox(box, filled=False) for path in paths)]


@pytest.mark.parametrize("width", WIDTHS)
def test_no_text_of_the_diagram_meets_other_text_or_a_line(result, width):
    canvas, boxes = checked_texts(figures.diagram(result.fits[0]), width)
    (axes,) = canvas.axes
    lines = [each.get_xydata() for each in axes.lines] + [each.get_xy() for each in axes.patches]
    assert not crossed(axes, lines, boxes)
    assert width == "one_column" or canvas.get_figheight() <= TALLEST_ON_A_PAGE


@pytest.mark.parametrize("width", WIDTHS)
def test_no_text_of_a_forest_meets_other_text_or_the_zero_line(result, width):
    fit = result.fits[0]
    forests = figures.forest(result, subgroups=True), figures.paths_figure(fit), figures.controlled_figure(fit)
    for figure in (each for each in forests if each.panels):
        canvas, boxes = checked_texts(figure, width)
        (zero,) = layers(figure, Line)
        assert not zero.x.any()
        assert not crossed(canvas.axes[0], np.column_stack([zero.x, zero.y]).reshape(-1, 3, 2)[:, :2], boxes)


@pytest.mark.parametrize("width", WIDTHS)
def test_no_text_of_the_curves_meets_other_text(result, width):
    fit = result.fits[0]
    for figure in (figures.confounding_curves(result), *figures.outcome_figures(fit)):
        assert checked_texts(figure, width)[1]


def test_the_brief_reports_figures_are_compact_and_need_no_greek(numeric):
    fit = numeric.with_settings(delta=0.5).fit()
    for figure in (figures.diagram(fit), figures.confounding_curve(fit)):
        canvas, boxes = checked_texts(figure, "two_columns")
        said = " ".join([figure.title, figure.note, *(text for text, _ in boxes)])
        assert canvas.get_figheight() < 2.8
        assert not [letter for letter in said if "α" <= letter <= "ω"]

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from dpmed.report import figures
from dpmed.report.choices import FIGURES
from dpmed.report.figures.model import Band, Intervals, Line, Points
from dpmed.report.writers.drawing import draw
from tests.report.readers import pdf_pages
from tests.trials import analyze, trial_t


def built(name, result):
    return getattr(figures, name)(result if name in ("other_models", "confounding_curves") else result.fit())


def layers(figure, kind, panel=0):
    return [layer for layer in figure.panels[panel].layers if isinstance(layer, kind)]


def test_the_command_line_knows_every_figure():
    assert set(FIGURES) == set(figures.__all__) - {"outcome_figures"}


def test_describing_and_exporting_load_neither_matplotlib_nor_qt():
    code = "import sys, dpmed.report.export; sys.exit(bool({'matplotlib', 'PySide6', 'docx'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ["binary", "numeric", "apart"])
def test_every_figure_is_drawn_or_says_why_not(request, case):
    for name in FIGURES:
        figure = built(name, request.getfixturevalue(case))
        assert bool(figure.panels) != bool(figure.message), name
        assert not figure.panels or b"<svg" in draw(figure, "svg", 72), name


def test_the_forest_shows_ratios_on_a_log_axis(binary):
    figure = figures.forest(binary, scale="risk_ratio")
    (indirect,) = (layer for layer in layers(figure, Intervals) if layer.role == "indirect")
    expected = binary.effects(scale="risk_ratio").loc["nie", ["estimate", "lower", "upper"]]
    assert 10 ** np.concatenate([indirect.x, indirect.lower, indirect.upper]) == pytest.approx(list(expected))
    assert (0.0, "1") in [(round(at, 9), text) for at, text in figure.panels[0].x.ticks]


def test_the_curve_passes_through_the_effects_and_tips_where_its_band_meets_zero(binary):
    figure = figures.sensitivity_curve(binary.fit())
    (line,), (band,), (tips,) = (layers(figure, kind) for kind in (Line, Band, Points))
    assert line.y[3] == pytest.approx(100 * binary.effects(chi=10 ** line.x[3]).loc["nie", "estimate"])
    limits = np.array([np.interp(tips.x, band.x, limit) for limit in (band.lower, band.upper)])
    assert abs(limits).min(axis=0) == pytest.approx(0, abs=0.3)


def test_observed_points_are_the_groups_means():
    control, active = layers(figures.outcome_curve(analyze(trial_t(), draws=20).fit()), Points)
    assert [*control.y, *active.y] == pytest.approx([20, 50, 30, 70])


def test_withheld_effects_are_in_no_figure(apart):
    fit = apart.fit()
    assert [layer.role for layer in layers(figures.forest(fit), Intervals)] == ["total"]
    assert [layer.role for layer in layers(figures.densities(fit), Line)] == ["total"]
    assert [panel.title for panel in figures.traces(fit).panels] == ["Total effect"]
    assert {layer.role for layer in layers(figures.other_models(apart), Intervals)} == {"total"}
    for name in ("sensitivity_curve", "contour", "assumption5", "gains_and_losses"):
        assert "withheld" in built(name, apart).message


@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_pictures_are_a_journals_width_at_600_dpi(binary, tmp_path, kind):
    binary.export(path := tmp_path / f"forest.{kind}", figure="forest")
    with Image.open(path) as picture:
        assert picture.format == kind.upper()
        assert 25.4 * picture.width / 600 == pytest.approx(170, abs=0.1)


def test_a_figure_alone_says_that_it_is_unfit(several, tmp_path):
    several.export(path := tmp_path / "traces.pdf", figure="traces", active="2", mediator="other")
    assert "Unfit to report" in pdf_pages(path)[0]


def test_threads_draw_the_same_picture(binary):
    figure = figures.forest(binary)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: draw(figure, "png", 60), range(8)))) == 1

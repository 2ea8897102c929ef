"""The figures of a time to an event and of grades show the numbers of the tables."""

import numpy as np
import pytest

from dpmed.report import figures
from dpmed.report.figures import through_time
from dpmed.report.figures.model import Band, Bars, Line
from dpmed.report.writers.drawing import draw


def layers(figure, kind, role=None):
    return [each for each in figure.panels[0].layers if isinstance(each, kind) and role in (None, each.role)]


@pytest.mark.parametrize("confounding", [0, 0.4])
def test_event_curves_pass_through_the_risks_by_a_horizon(timed, confounding):
    figure = figures.event_curves(timed.fits[0], confounding=confounding)
    for role, mean in {"control": "r00", "extra": "r10", "active": "r11"}.items():
        (line,) = layers(figure, Line, role)
        expected = timed.fits[0].means(horizon=line.x[50], confounding=confounding).estimate[mean]
        assert line.y[50] == pytest.approx(100 * expected, abs=0.1)


def test_numbers_at_risk_are_those_still_followed(timed):
    trial = timed.fits[0].trial
    _, *rows = figures.event_curves(timed.fits[0]).panels[0].below
    for arm, row in enumerate(rows):
        followed = trial.follow_up.values[trial.arm == arm]
        assert [int(text) for _, text in row.cells] == [(followed >= time).sum() for time in range(0, 301, 50)]


def test_a_curve_that_ignores_chi_says_so(timed):
    figure = figures.event_curves(timed.fits[0], chi=1.5)
    assert layers(figure, Line, "extra")[0].label.endswith("(without the hidden risk ratio χ)")


@pytest.mark.parametrize("changes", [{}, {"chi": 1.5}, {"summary": "rmst", "confounding": 0.3}])
def test_effects_through_time_are_the_tables_at_each_horizon(timed, changes):
    fit = timed.fits[0].preview
    (band,) = layers(figures.effects_through_time(fit, **changes), Band, "indirect")
    row = fit.effects(horizon=band.x[9], **changes).loc["nie"]
    factor = 1 if "summary" in changes else 100
    assert (band.lower[9], band.upper[9]) == pytest.approx((factor * row.lower, factor * row.upper))


def test_a_new_horizon_recomputes_only_itself(timed, monkeypatch):
    figures.effects_through_time(timed.fits[0].preview)
    asked, find = [], through_time._effects_at
    monkeypatch.setattr(through_time, "_effects_at", lambda *given: asked.append(given[2]) or find(*given))
    figures.effects_through_time(timed.fits[0].summarised(horizon=77).preview)
    assert asked == [77]


def test_grade_bars_hold_the_chance_of_a_threshold(graded):
    settings = {"threshold": "Moderate", "confounding": 0.3}
    figure = figures.grade_bars(graded.fits[0], **settings)
    widths = np.array([each.right - each.left for each in layers(figure, Bars)])
    means = graded.fits[0].means(**settings).estimate[["r00", "r10", "r11"]].to_numpy()
    assert widths.sum(axis=0) == pytest.approx(100)
    assert widths[2:].sum(axis=0) == pytest.approx(100 * means, abs=0.01)
    assert layers(figure, Line)[0].x[::2] == pytest.approx(100 - 100 * means, abs=0.01)


def test_each_family_has_its_own_figures(binary, competing, graded):
    found = [figure for result in (binary, competing, graded) for figure in figures.outcome_figures(result.fits[0])]
    assert [figure.name for figure in found] == ["event_curves", "effects_through_time", "grade_bars"]
    assert b"Aalen" in draw(found[0], "svg", 72)

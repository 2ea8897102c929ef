"""Figures of several mediators, unordered ones, a moderator and fixed values."""

from itertools import combinations

import numpy as np
import pytest

import dpmed
from benchmarks.designs.several import DESIGNS
from dpmed.analysis.controlled import controlled
from dpmed.analysis.robustness import robustness
from dpmed.report import figures
from dpmed.report.choices import FIGURES
from dpmed.report.display import effect_display, link_display, mediator_display
from dpmed.report.figures.model import Band, Bars, Intervals, Line, Points, Text
from dpmed.report.figures.worlds import mean_curves
from dpmed.report.mediator_names import components
from tests.report.test_figures import layers

LIMITS = ["estimate", "lower", "upper"]
FEW_DRAWS = {"draws": 40, "chains": 2, "seed": 1}
OF_THE_COPULA = ("sensitivity_curve", "contour", "joint", "assumption5", "gains_and_losses")


def designed(name, **settings):
    design = DESIGNS[name]
    return dpmed.analyze(design.trial(np.random.default_rng(1), 360), **design.settings | FEW_DRAWS | settings)


@pytest.fixture(scope="module")
def mixed():
    """An unordered mediator and a numeric one, listed against the order of their names."""
    return designed("mode_and_amount", mediator=["m2", "m1"], moderator="x1", scale="standardised")


@pytest.fixture(scope="module")
def visits():
    return designed("three_visits")


@pytest.fixture(scope="module")
def auxiliary():
    return designed("auxiliary_visits", moderator="x1", scale="standardised")


@pytest.fixture(scope="module")
def grades():
    return designed("several_grades", threshold=2)


def words(figure):
    return " ".join(layer.text for layer in layers(figure, Text))


def plotted(figure):
    """A forest's [row, LIMITS], from the top."""
    rows = np.hstack([[each.y, each.x, each.lower, each.upper] for each in layers(figure, Intervals)]).T
    return rows[np.argsort(-rows[:, 0]), 1:]


def curve(figure, panel):
    (band,), line = layers(figure, Band, panel), layers(figure, Line, panel)[0]
    return band.x, np.column_stack([line.y, band.lower, band.upper])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ["mixed", "auxiliary", "grades"])
def test_every_figure_is_built_or_says_why_not(request, case):
    fit = request.getfixturevalue(case).fit()
    for name in set(FIGURES) - {"other_models", "confounding_curves"}:
        figure = getattr(figures, name)(fit)
        assert bool(figure.panels) != bool(figure.message), name
        assert name not in OF_THE_COPULA or fit.trial.has_one_scale or "one mediator" in figure.message


def test_each_link_stands_beside_its_own_level(mixed):
    texts, links, trial = layers(figures.diagram(mixed.fit()), Text), mixed.links(), mixed.fit().trial
    for level in ("bus", "car", "walk"):
        (height,) = (each.y for each in texts if each.text == level)
        own, rows = components(trial)[f"m1 = {level}"], links.loc[f"m1 = {level}"].iterrows()
        first, second = (link_display(trial, own, link, row).text(row) for link, row in rows)
        assert [each.text for each in sorted(texts, key=lambda each: each.x) if each.y == height] == [
            first,
            level,
            second,
        ]


def test_in_order_the_diagram_bears_the_direct_links(visits):
    def link_text(row):
        return mediator_display(components(visits.fit().trial)["m3"], row).text(row)

    said, links = words(figures.diagram(visits.fit())), visits.mediator_links()
    assert link_text(links.loc["m3", "z"]) in said
    assert link_text(visits.links().loc["m3", "treatment_to_mediator"]) not in said
    for earlier, later in combinations("123", 2):
        assert f"{earlier} → {later}:  {link_text(links.loc[f'm{later}', f'm{earlier}'])}" in said


def test_the_diagram_names_the_other_columns(auxiliary):
    said = words(figures.diagram(auxiliary.fit()))
    assert all(text in said for text in ("Adjusted for x1 and x2.", "moderator, x1.", "informed by a1 and a2."))


def test_the_mediators_effects_are_not_shown_as_parts_of_the_pure_one(mixed):
    usual, pure = (words(figures.diagram(mixed.fit(), *each)) for each in ([], [("total", "nde_total", "nie_pure")]))
    for name in ("m1", "m2"):
        own = effect_display(mixed.fit().trial, "standardised").text(mixed.paths().loc[name])
        assert f"{name} {own}" in usual
        assert own not in pure


def test_the_paths_are_in_the_users_order(mixed):
    figure = figures.paths_figure(mixed.fit())
    assert [text for _, text in figure.panels[0].y.ticks][:2] == ["m2", "m1"]
    expected = [*mixed.paths().loc[["m2", "m1", "dependence"], LIMITS].values, mixed.effects().loc["nie", LIMITS]]
    assert plotted(figure) == pytest.approx(np.array(expected, dtype=float))


def test_the_moderated_curves_are_the_tables(mixed):
    figure = figures.moderation_figure(mixed.fit())
    for panel, effect in enumerate(("total", "nde", "nie")):
        at, found = curve(figure, panel)
        assert found == pytest.approx(mixed.moderation(at).xs(effect, level="effect")[LIMITS].values)
    marked = layers(figure, Bars, 2)[0]
    assert marked.label == "Indirect effect clear of 0"
    assert np.column_stack([marked.left, marked.right]) == pytest.approx(
        mixed.moderation_regions()[["from", "to"]].values
    )
    inside = (np.greater_equal.outer(at, marked.left) & np.less_equal.outer(at, marked.right)).any(axis=1)
    assert inside.any()
    assert (found[inside, 1] * found[inside, 2] > 0).all()
    links = figures.moderated_links_figure(mixed.fit())
    panel = [each.title for each in links.panels].index("m1 = car → outcome")
    expected = mixed.moderated_links(at).xs(("m1 = car", "mediator_to_outcome"), level=(1, 2))
    assert curve(links, panel)[1] == pytest.approx(expected[LIMITS].values)


def test_the_split_is_flagged_only_beyond_an_arms_values(auxiliary):
    fit = auxiliary.fit()
    for at, flagged in ((0.3, 0), (np.nanmax(fit.trial.mediator.values), 2)):
        figure = figures.controlled_figure(fit, at)
        assert plotted(figure)[:4] == pytest.approx(controlled(fit, at)[LIMITS].values)
        assert sum("extrapolated" in text for _, text in figure.panels[0].y.ticks) == flagged


def test_the_controlled_curve_follows_the_other_mediators_and_the_settings(mixed):
    for level, c in (("bus", 0.0), ("bicycle", 0.0), ("bicycle", 0.3)):
        figure = figures.controlled_curve_figure(mixed.fit(), "m2", [0, level], confounding=c)
        at, found = curve(figure, 0)
        expected = controlled(mixed.fit(), [at[7], level], confounding=c).loc["cde", LIMITS]
        assert found[7] == pytest.approx(list(expected))


def test_each_mediator_is_confounded_in_turn(mixed):
    fit = mixed.fit()
    figure = figures.confounding_curve(fit, robustness(fit, diagnostics=False))
    at, joint = curve(figure, 0)
    assert joint[15] == pytest.approx(list(mixed.effects(confounding=at[15]).loc["nie", LIMITS]))
    for panel, name in enumerate(("m2", "m1"), 2):
        assert figure.panels[panel].title == f"Through {name}"
        expected = mixed.paths(confounding=at[15], confounded=name).loc[name, LIMITS]
        assert curve(figure, panel)[1][15] == pytest.approx(list(expected))


@pytest.mark.parametrize("confounded", [None, "m2"])
def test_whole_curves_are_confounded_as_the_effects_are(grades, confounded):
    fit, changes = grades.fit(), {"confounding": 0.5, "confounded": confounded}
    place = list(fit.sampled.knots).index(fit.trial.family.grade)
    expected = fit.means(**changes).at["r10", "mean"]
    assert mean_curves(fit, fit.settings(**changes))[place, 1, 0] == pytest.approx(expected, abs=1e-5)


def test_traces_include_each_path(mixed):
    assert [panel.title for panel in figures.traces(mixed.fit()).panels][3:] == ["Through m2", "Through m1"]


def test_nothing_joins_or_averages_unordered_levels(mixed):
    fit = mixed.fit().along_each[1]
    figure = figures.outcome_curve(fit)
    assert not layers(figure, Band)
    assert [list(each.x.round()) for each in layers(figure, Points)] == [[0, 1, 2, 3]] * 2
    for panel in figures.outcome_fit(fit).panels:
        named = " ".join(text for _, text in panel.x.ticks).replace(",", "").split()
        assert named == ["bicycle", "bus", "car", "walk"]

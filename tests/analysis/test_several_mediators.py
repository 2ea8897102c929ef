"""Mediators analysed together. A posterior SD is about 25 Monte Carlo errors."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dpmed
from benchmarks.designs import DESIGNS, simulate, truth
from dpmed.errors import InputError
from dpmed.models.regression.scored import donors
from tests.analysis.mediators import BRIEFLY, LINEAR, analyze, fitted, least_squares, linear_trial, sds_from

FAMILIES = ["parallel", "ordered", "side_effect", "several_counts", "several_grades", "several_times"]
NAMES = [*FAMILIES, "parallel_clusters", "ordered_clusters", "interacting", "mode_and_amount", "each_partly_lost"]
TOLERANCE = 3.5


def linear(frame=None, **settings):
    return dpmed.analyze(linear_trial() if frame is None else frame, **LINEAR | BRIEFLY | settings)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_effect_is_near_its_truth_and_the_parts_add_up(name):
    result = fitted(name, 2400)
    assert sds_from(pd.concat([result.effects(), result.paths()]), truth(name)) < TOLERANCE
    rows = list(result.paths().index)
    assert ("dependence" in rows) == (result.spec.paths == "parallel")
    for settings in ({}, {"confounding": (0.1, 0.3)}, {"confounding": -0.4, "confounded": "m2"}):
        draws = result.draws(**settings)
        assert np.allclose(draws[rows].sum(axis=1), draws.nie, atol=1e-12)
    for scale in (scale for scale in result.family.scales if scale.endswith("ratio")):
        draws = result.draws(scale=scale)
        assert np.allclose(draws[rows].prod(axis=1), draws.nie)


def test_linear_data_give_the_products_of_least_squares():
    frame = linear_trial()
    (b, b_errors), (d, _) = least_squares(frame, "y", "m1", "m2"), least_squares(frame, "m2", "m1")
    a, a_errors = (pd.Series({m: least_squares(frame, m)[part].z for m in ("m1", "m2")}) for part in (0, 1))
    parallel, ordered = linear(), linear(paths="ordered")
    assert sds_from(parallel.paths(), (a * b).dropna()) < 0.5
    assert sds_from(ordered.paths(), {"m1": a.m1 * (b.m1 + d.m1 * b.m2), "m2": d.z * b.m2}) < 0.5
    assert sds_from(parallel.links(), {(m, "treatment_to_mediator"): a[m] for m in a.index}) < 0.2
    assert sds_from(ordered.mediator_links(), {("m2", "z"): d.z, ("m2", "m1"): d.m1}) < 2
    errors = np.hypot(a * b_errors, b * a_errors).dropna()
    assert (parallel.paths().sd[errors.index] / errors).between(0.9, 1.25).all()
    assert parallel.path_differences().at[("m2", "m1"), "upper"] < 0


def test_one_at_a_time_an_inert_mediator_takes_its_neighbours_credit():
    separate, together = linear(paths="separate"), linear()
    assert separate.paths().at["m2", "lower"] > 0 > together.paths().at["m2", "lower"]
    assert list(separate.effects().index.names) == ["mediator", "effect"]


def test_the_order_of_parallel_mediators_changes_nothing():
    first, second = (analyze("mode_and_amount", mediator=order, draws=20) for order in (["m1", "m2"], ["m2", "m1"]))
    assert list(second.paths().index) == ["m2", "m1", "dependence"]
    settings = {"confounding": 0.2}
    pd.testing.assert_frame_equal(first.draws(**settings), second.draws(**settings), check_like=True, check_exact=True)


@pytest.mark.parametrize(("name", "widening"), [("parallel", 1.02), ("binary_beside_amount", 1.03)])
def test_what_is_simulated_neither_moves_nor_widens_a_path(name, widening, monkeypatch):
    """Other donors, with the same parameters in each draw, differ by the simulation's noise alone."""
    rows, usual, rng = ["m1", "m2"], donors._matched, np.random.default_rng(1)
    first = analyze(name).draws()[rows]
    monkeypatch.setattr(donors, "_matched", lambda _, *rest: usual(rng, *rest))
    noise = analyze(name).draws()[rows] - first
    assert (noise != 0).any(axis=None)
    assert (np.sqrt(1 + (noise**2).mean() / 2 / first.var()) < widening).all()


@pytest.mark.parametrize("name", ["later_relapse", "auxiliary_relapse", "binary_beside_amount"])
def test_a_binary_variable_under_a_curved_link_biases_nothing(name):
    """Its scatter depends on its mean, which only a large trial shows."""
    result = analyze(name, simulate(name, 0, 12_000), chains=1, draws=150)
    table = pd.concat([result.effects(), result.paths()])
    assert sds_from(table, {row: true for row, true in truth(name).items() if row in table.index}) < TOLERANCE


def test_the_links_between_mediators_are_those_within_sites():
    frame, rng = linear_trial(2400).assign(site=np.arange(2400) // 2 % 20), np.random.default_rng(0)
    apart = rng.normal(size=20)[frame.site]
    result = linear(frame.assign(m1=frame.m1 + apart, m2=frame.m2 - apart), cluster="site", paths="ordered")
    assert sds_from(result.mediator_links(), {("m2", "m1"): 0.5, ("m2", "z"): 0.4}) < TOLERANCE


def test_levels_are_named_among_the_links_of_separate_mediators():
    links = analyze("mode_and_amount", paths="separate", draws=10).links()
    assert list(links.index.unique("mediator")) == ["m1 = bicycle", "m1 = bus", "m1 = car", "m1 = walk", "m2"]


@pytest.mark.parametrize("paths", ["parallel", "ordered"])
def test_the_true_confounding_takes_a_hidden_cause_out_of_its_mediator(paths):
    result = linear(linear_trial(4000, hidden=0.4), paths=paths)
    assert result.paths().at["m2", "lower"] > 0.1
    assert sds_from(result.paths(confounding=0.4, confounded="m2"), {"m2": 0}) < TOLERANCE
    robustness = result.robustness()
    assert abs(robustness.at[("m2", "path"), "estimate"] - 0.4) < 0.06
    assert list(robustness.loc["m1"].index) == ["path", "nie", "nde", "x1", "x2"]
    alone = result.paths(confounding=0.4, confounded="m2").estimate - result.paths().estimate
    assert abs(alone.m1) < 1e-5 < abs(alone.m2)


def test_shifted_dropouts_move_the_path_of_the_mediator_that_they_follow():
    frame = linear_trial(4000)
    lost = (frame.z == 1) & (np.random.default_rng(0).random(len(frame)) < (0.3 + 0.1 * frame.m2).clip(0, 1))
    result = linear(frame.assign(y=frame.y.mask(lost)))
    moved = (result.draws(missing_shift=(0, 1)) - result.draws()).mean()
    assert moved.total == pytest.approx(lost[frame.z == 1].mean(), abs=0.02)
    assert list(moved[["m1", "m2", "dependence"]]) == pytest.approx([0, 0.1 * 0.7, 0], abs=0.02)


def test_unordered_levels_give_the_plug_in_effect_under_any_names():
    frame = simulate("travel_mode", 0, 2400)
    active = frame[frame.z == 1].groupby("m1").y.mean()
    shares = pd.crosstab(frame.m1, frame.z, normalize="columns")
    renamed = frame.assign(m1=frame.m1.map({"car": 1, "bus": 7, "bicycle": 3, "walk": 2}))
    for result in (analyze("travel_mode", own, covariates=[]) for own in (frame, renamed)):
        assert sds_from(result.effects(), {"nie": active @ (shares[1] - shares[0])}) < 0.7
        assert result.links().xs("treatment_to_mediator", level="effect").estimate.sum() == pytest.approx(0, abs=2e-3)
    with pytest.raises(InputError, match="in order"):
        result.effects(delta=1)


def test_auxiliary_visits_mend_dropout_and_are_idle_without_any():
    """Only the active arm loses people, so nothing cancels."""
    design, true = replace(DESIGNS["auxiliary_visits"], recorded=lambda rng, trial: trial), truth("auxiliary_visits")
    frame, true = design.trial(np.random.default_rng(0), 6000), {row: true[row] for row in ("total", "nie")}
    frame["y"] = frame.y.mask((frame.z == 1) & (frame.a2 + np.random.default_rng(1).normal(size=6000) < 0))
    assert sds_from(analyze("auxiliary_visits", frame).effects(), true) < TOLERANCE
    assert sds_from(analyze("auxiliary_visits", frame, auxiliary=[]).effects(), true) > TOLERANCE
    with_them, without = (analyze("auxiliary_visits", frame.dropna()[:200], auxiliary=own) for own in (["a1"], []))
    pd.testing.assert_frame_equal(with_them.effects(), without.effects())
    assert any("inform no missing value" in note for note in with_them.plan.notes)


def test_it_reopens_with_imputed_sets_subgroups_and_weights(tmp_path):
    frame, rng = linear_trial(240), np.random.default_rng(0)
    frame = frame.assign(
        w=rng.uniform(1, 2, 240), g=np.arange(240) // 2 % 2, kind=rng.choice(["bus", "car", "tram"], 240)
    )
    sets = pd.concat(frame.assign(set=each, m2=frame.m2 + (frame.index < 40) * rng.normal(size=240)) for each in (1, 2))
    roles = {"imputation": "set", "subgroup": "g", "weights": "w", "moderator": "x1", "paths": "ordered"}
    result = linear(sets, mediator=["m1", "kind", "m2"], draws=20, **roles)
    result.save(tmp_path / "several.dpmed")
    opened = dpmed.load(tmp_path / "several.dpmed")
    for name in ("paths", "links", "mediator_links", "controlled", "moderation", "robustness", "subgroups", "overlap"):
        pd.testing.assert_frame_equal(getattr(opened, name)(), table := getattr(result, name)(), check_exact=True)
        assert table.iloc[:, 0].notna().any()


def test_the_checks_run_along_each_mediator():
    result = analyze("mode_and_amount", simulate("mode_and_amount", 0, 200), draws=None)
    assert result.checks().loc[["convergence", "overlap", "fit"], "status"].eq("pass").all()
    models = result.other_models().xs("nie", level="effect")
    assert abs(models.estimate.conventional - models.estimate.regression) < 2 * models.sd.conventional
    assert {"m1", "m2"} < set(result.convergence().index)


def test_one_mediator_without_overlap_withholds_every_path():
    frame = linear_trial(200)
    result = linear(frame.assign(m2=frame.m2 + 20 * frame.z), draws=20)
    assert result.paths().flag.eq("withheld").all()
    assert result.draws().m1.isna().all()
    assert sum("“m2”" in warning for warning in result.warnings) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mediator": ["m1", "m2", "both"]}, "can be worked out from"),
        ({"mediator": [f"n{k}" for k in range(11)]}, "up to 10"),
        ({"delta": 0.5}, "about one mediator"),
        ({"confounded": "x1"}, "not one of the mediators"),
        ({"model": "dp"}, "needs a binary outcome"),
        ({"auxiliary": ["m2"]}, "chosen twice"),
    ],
)
def test_what_cannot_be_analysed_together_is_refused(settings, message):
    frame = linear_trial(100).assign(both=lambda own: own.m1 + own.m2)
    frame[[f"n{k}" for k in range(11)]] = np.random.default_rng(0).normal(size=(100, 11))
    with pytest.raises(InputError, match=message):
        linear(frame, **settings)


def test_a_format_1_spec_keeps_its_mediators_apart():
    assert dpmed.Spec.checked({"version": 1, "mediator": ["a", "b"]}).paths == "separate"
    assert dpmed.Spec.checked({"mediator": ["a", "b"]}).paths == "parallel"

"""Effects along a moderator, at fixed mediators, and in SDs. A posterior SD is about 25 Monte Carlo errors."""

import numpy as np
import pandas as pd
import pytest

import dpmed
from benchmarks.designs import DESIGNS, simulate, truth
from benchmarks.designs.several import Several
from dpmed.errors import InputError
from tests import trials
from tests.analysis.mediators import BRIEFLY, analyze, fitted, least_squares, sds_from

FAMILIES = ["ordered", "side_effect", "several_counts", "several_grades", "several_times", "ordered_clusters"]


@pytest.mark.parametrize("name", ["linear_moderator", "curved_moderator"])
def test_effects_follow_the_moderator(name):
    result, at = fitted(name, 2400), DESIGNS[name].at
    table = result.moderation(at=at)
    assert list(table.index) == [(value, effect) for value in at for effect in ("total", "nde", "nie")]
    assert (
        sds_from(table, {(value, effect): truth(name)[f"{effect} at {value}"] for value, effect in table.index}) < 3.5
    )
    everyone = result.moderation(at=result.fit().trial.moderator.values[:1000], diagnostics=False)
    assert sds_from(result.effects(), everyone.estimate.groupby("effect").mean()) < 0.5


def test_the_change_is_put_down_to_the_link_that_carries_it():
    result = fitted("curved_moderator", 2400)
    links = result.moderated_links(at=[-1, 1]).xs(("m1", "treatment_to_mediator"), level=("mediator", "effect"))
    assert sds_from(links, {-1: 0.083, 1: 1.017}) < 3.5
    change = result.moderation_change(at=[-1, 1])
    assert change.at["by_first_link", "lower"] > 0 > change.at["by_second_link", "lower"]
    assert change.estimate[["by_first_link", "by_second_link"]].sum() == pytest.approx(change.estimate.nie)


def test_the_indirect_effect_is_clear_of_zero_where_its_interval_is():
    result = fitted("linear_moderator")
    ((start, end, side),) = result.moderation_regions().to_numpy()
    limits = result.moderation(at=[start - 0.1, start + 0.1, end]).xs("nie", level="effect").lower
    assert side == 1
    assert list(limits > 0) == [False, True, True]


def test_the_true_confounding_is_taken_out_at_each_value():
    """The mediator is inert, and the treatment does not move it where x1 is −1."""
    rng, z = np.random.default_rng(0), np.arange(6000) % 2
    x1, x2, hidden, error = rng.standard_normal((4, 6000))
    frame = pd.DataFrame({"z": z, "x1": x1, "x2": x2, "m1": 0.5 * (1 + x1) * z + x2 + hidden})
    result = analyze("linear_moderator", frame.assign(y=0.2 * z + 0.4 * hidden + np.sqrt(0.84) * error))
    assert sds_from(result.moderation(at=1), {(1, "nie"): 0.4}) < 3.5
    assert sds_from(result.moderation(at=[-1, 1], confounding=0.4), {(-1, "nie"): 0, (1, "nie"): 0}) < 3.5
    assert sds_from(result.moderation_change(confounding=0.4), {"by_first_link": 0}) < 3.5
    moved = result.controlled(at=0, confounding=0.4).estimate.cde - result.controlled(at=0).estimate.cde
    assert moved == pytest.approx(0.4 * 0.5, abs=0.03)
    assert sds_from(result.controlled(at=0, confounding=0.4), {"cde": 0.2}) < 3.5
    with pytest.raises(InputError, match="says nothing"):
        result.controlled(delta=0.5)


@pytest.mark.parametrize("model", ["dp", "regression"])
def test_the_true_confounding_is_taken_out_of_a_controlled_risk(model):
    rng, arm = np.random.default_rng(0), np.arange(8000) % 2
    hidden, error = rng.standard_normal((2, 8000))
    frame = pd.DataFrame({"arm": arm, "m": (2 * (0.8 * arm + hidden)).round(), "y": 1 * (hidden + error > 0.5)})
    result = trials.analyze(frame, model=model, **BRIEFLY)
    assert result.controlled(at=1).at["cde", "upper"] < -0.1
    assert sds_from(result.controlled(at=1, confounding=0.5**0.5), {"cde": 0}) < 3.5


def test_dropouts_are_shifted_where_they_are():
    frame = simulate("linear_moderator", 0, 6000)
    chance = (0.3 + 0.1 * frame.x1).clip(0, 1) * frame.z
    result = analyze("linear_moderator", frame.assign(y=frame.y.mask(np.random.default_rng(0).random(6000) < chance)))
    shifted, plain = (result.moderation(at=[-1, 1], missing_shift=(0, each)).estimate for each in (1, 0))
    assert list((shifted - plain).xs("total", level="effect")) == pytest.approx([0.2, 0.4], abs=0.06)


def test_a_moderator_is_a_number_within_reach():
    result = fitted("linear_moderator")
    assert result.moderation(at=4.5).flag.notna().all()
    for call, message in [
        (lambda: result.moderation(at=[50]), "near its range"),
        (lambda: fitted("ordered", 2400).moderation(), "no moderator"),
        (lambda: trials.plan(trials.scored_trial(), moderator="sex"), "has categories"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_the_controlled_effect_is_near_its_truth_and_the_four_parts_add_up(name):
    result, fixed = fitted(name, 2400), {"m1": 1.0, "m2": 0.8}
    true = Several(**vars(DESIGNS[name]) | {"fixed": fixed}).truth(np.random.default_rng(0))["cde"]
    assert sds_from(result.controlled(at=fixed), {"cde": true}) < 3.5
    for settings in ({}, {"confounding": 0.3}):
        total = result.effects(**settings).at["total", "mean"]
        assert result.controlled(at=fixed, **settings)["mean"].sum() == pytest.approx(total)


@pytest.mark.parametrize("settings", [{}, {"weights": "x2"}], ids=["latent", "scored"])
def test_the_controlled_effect_is_that_of_least_squares(settings):
    frame = simulate("fixed_mediator", 0, 3000).assign(both=lambda own: own.z * own.m1)
    slopes, _ = least_squares(frame, "y", "m1", "both")
    result = analyze("fixed_mediator", frame.assign(x2=1.0), covariates=["x1"], **settings)
    for value in (-0.5, 0, 1.5):
        assert sds_from(result.controlled(at=value), {"cde": slopes.z + value * slopes.both}) < 1


@pytest.mark.parametrize("model", ["dp", "regression"])
def test_a_binary_mediator_gives_the_difference_in_its_cell(model):
    result = trials.analyze(pd.concat([trials.trial_t()] * 20), model=model, as_is=["m"], **BRIEFLY)
    assert sds_from(result.controlled(at=0), {"cde": 0.3 - 0.2}) < 0.5
    assert sds_from(result.controlled(at=1), {"cde": 0.7 - 0.5, "mediated_interaction": 0.03}) < 0.5
    assert result.controlled(at=1).at["cde", "sd"] == pytest.approx(np.sqrt(0.21 / 1400 + 0.25 / 800), rel=0.12)


def test_a_value_that_one_arm_never_has_is_flagged():
    result, frame = analyze("fixed_mediator", draws=None), simulate("fixed_mediator", 0)
    assert result.controlled(at=0.3).flag.isna().all()
    flags = result.controlled(at=frame.groupby("z").m1.max().mean()).flag
    assert list(flags) == ["extrapolated", "extrapolated", None, None]
    for at, message in [(99, "near its range"), ("high", "near its range"), ({"x1": 0}, "No value is given")]:
        with pytest.raises(InputError, match=message):
            result.controlled(at=at)


def test_standardised_effects_are_in_the_whole_trials_sd_within_arms():
    frame = simulate("curved_moderator", 0, 300).assign(y=lambda own: 10 * (own.m1 + own.x2 + np.cos(own.index)))
    result = analyze("curved_moderator", frame, subgroup="x2", draws=20)
    spread = np.sqrt(((frame.y - frame.groupby("z").y.transform("mean")) ** 2).sum() / (len(frame) - 2))
    for name in ("effects", "paths", "controlled", "moderation", "subgroups", "subgroup_differences"):
        raw, standardised = (getattr(result, name)(scale=each).estimate for each in ("difference", "standardised"))
        ratios = (raw / standardised).drop(
            "proportion_mediated", level=-1 if raw.index.nlevels > 1 else None, errors="ignore"
        )
        assert np.allclose(ratios, spread)
    with pytest.raises(dpmed.InputError, match="for a numeric outcome"):
        fitted("side_effect", 2400).effects(scale="standardised")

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
    assert sds_from(change, {"nie": change.estimate[["by_first_link", "by_second_link"]].sum()}) < 1


def test_the_indirect_effect_is_clear_of_zero_where_its_interval_is():
    result = fitted("linear_moderator")
    ((start, end, side),) = result.moderation_regions().to_numpy()
    limits = result.moderation(at=[start - 0.1, start + 0.1, end]).xs("nie", level="effect").lower
    assert side == 1
    assert list(limits > 0) == [False, True, True]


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

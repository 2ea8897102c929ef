"""Faults that users of other mediation tools have met."""

import numpy as np
import pandas as pd
import pytest

from dpmed.example import EXAMPLE_SPEC, example_table, heart_failure, simulate_trial, true_effects
from tests.trials import PLUG_IN_T, analyze, errors_apart, from_counts, trial_c, trial_t

# The prior shrinks a posterior mean a little from the plug-in value; this is a quarter of a posterior SD or less.
NEAR = 0.015


@pytest.fixture(scope="module")
def result():
    return analyze(trial_t())


def test_effects_land_near_the_plug_in_values(result):
    assert result.effects()["mean"].drop("proportion_mediated").to_dict() == pytest.approx(PLUG_IN_T, abs=NEAR)
    assert result.flow().loc["events"].tolist() == [32, 58]


def test_odds_ratios_take_no_rare_outcome_shortcut(result):
    ratios = result.effects(scale="odds_ratio")["estimate"]
    assert (ratios["nde"], ratios["nie"]) == pytest.approx((1.81, 1.62), abs=0.09)


@pytest.mark.parametrize("arms", [(1, 2), (-1, 1), ("Placebo", "Drug"), ("None", "NA"), (False, True), (1.0, 0.5)])
def test_the_coding_of_the_arms_changes_nothing(result, arms):
    recoded = analyze(trial_t().assign(arm=lambda t: [arms[z] for z in t.arm]), control=arms[0])
    pd.testing.assert_frame_equal(recoded.effects(), result.effects())


@pytest.mark.parametrize("column", ["y", "m"])
@pytest.mark.parametrize("codes", [(1, 2), ("N", "Y"), ("No", "Yes"), (False, True), ("low", "high")])
def test_the_coding_of_a_binary_column_changes_nothing(result, column, codes):
    frame = trial_t()
    frame[column] = [codes[value] for value in frame[column]]
    recoded = analyze(frame, event=codes[1] if column == "y" else None)
    pd.testing.assert_frame_equal(recoded.effects(chi=1.3), result.effects(chi=1.3))


def test_swapping_the_arms_mirrors_the_effects(result):
    own, swapped = result.effects(chi=1.3), analyze(trial_t(), control=1).effects(chi=1.3)
    swapped["estimate"] *= -1
    for row, mirror in {"total": "total", "nde": "nde_total", "nie": "nie_pure"}.items():
        assert errors_apart(swapped.loc[row], own.loc[mirror]) < 4


def test_a_proportion_of_an_uncertain_total_is_marked():
    effects = analyze(trial_t(active_events=(4, 28))).effects()
    assert effects["flag"].dropna().to_dict() == {"proportion_mediated": "not_interpretable"}
    assert effects.loc["proportion_mediated", "upper"] > 1


@pytest.mark.parametrize("model", ["dp", "regression"])
def test_blanks_do_not_narrow_the_analysis(model):
    frame = pd.concat([trial_t(), from_counts([(1, np.nan, 20, 0)])])
    result = analyze(frame, model=model)
    assert result.flow().loc["analysed"].sum() == 220
    effects = result.effects()["mean"]
    assert effects[["total", "nde", "nie"]].tolist() == pytest.approx([0.163, 0.060, 0.103], abs=NEAR)


def test_adjusting_for_the_confounder_removes_the_indirect_effect():
    assert analyze(trial_c()).effects().loc["nie", "mean"] == pytest.approx(0.114, abs=NEAR)
    adjusted = analyze(trial_c(), covariates="c")
    assert adjusted.model == "regression"
    assert "covariates" in adjusted.plan.why
    assert adjusted.effects().loc["nie", "mean"] == pytest.approx(0, abs=NEAR)


def test_column_names_never_act_as_code(result):
    names = {"arm": "=SUM(A1)", "m": "Weight (kg)", "y": "Réponse 日本"}
    renamed = analyze(trial_t().rename(columns=names), treatment="=SUM(A1)", mediator="Weight (kg)", outcome=names["y"])
    pd.testing.assert_frame_equal(renamed.effects(), result.effects())


@pytest.mark.slow
@pytest.mark.parametrize("model", ["dp", "regression"])
@pytest.mark.parametrize(
    "cells",
    [
        [(0, 0, 4, 1), (0, 1, 2, 1), (1, 0, 2, 1), (1, 1, 4, 3)],
        [(0, 0, 30, 0), (0, 1, 20, 0), (1, 0, 20, 5), (1, 1, 30, 15)],
    ],
    ids=["12 rows", "an arm with no events"],
)
def test_small_or_odd_data_give_a_result(cells, model):
    result = analyze(from_counts(cells), model=model)
    for scale in ("difference", "risk_ratio", "odds_ratio"):
        assert np.isfinite(result.effects(scale=scale)[["estimate", "lower", "upper"]]).all(axis=None)
    assert set(result.checks()["status"]) <= {"pass", "warn", "fail"}


@pytest.mark.slow
def test_arms_that_do_not_overlap_have_their_split_withheld():
    result = analyze(from_counts([(0, 0, 50, 10), (1, 0, 15, 5), (1, 1, 35, 25)]))
    effects = result.effects()
    assert set(effects.index[effects["flag"] == "withheld"]) == {"nde_total", "nie_pure"}
    assert effects.loc["nie_pure"].drop("flag").isna().all()
    assert result.draws()["r01"].isna().all()
    assert "70%" in result.warnings[0]
    apart = analyze(from_counts([(0, 0, 50, 10), (1, 1, 50, 25)]))
    assert apart.effects()["estimate"].dropna().index.tolist() == ["total"]
    for table in (apart.assumption5(), apart.assumption5_in_practice(), apart.sensitivity(chi=[1, 2])):
        assert table[["estimate", "lower", "upper"]].isna().all(axis=None)
    assert apart.other_models().xs("nie", level="effect")["estimate"].isna().all()


def test_the_example_is_labelled_and_its_generator_is_recovered():
    assert "Simulated" in example_table().name
    assert list(example_table().frame) == list(simulate_trial(10))
    roles = EXAMPLE_SPEC.model_dump(exclude_defaults=True)
    effects = analyze(simulate_trial(20_000), **roles, draws=300).effects()
    for name, truth in true_effects().items():
        assert abs(effects.loc[name, "mean"] - truth) < 4 * effects.loc[name, "sd"]


def test_the_time_to_event_example_is_its_generators_and_its_truth_is_recovered():
    assert example_table("heart_failure").frame["days"].tolist() == heart_failure.simulate_trial()["days"].tolist()
    roles = heart_failure.SPEC.model_dump(exclude_defaults=True)
    result = analyze(heart_failure.simulate_trial(10_000), **roles, draws=100)
    for horizon in (200, 700):
        effects = result.effects(horizon=horizon)
        for name, truth in heart_failure.true_effects(horizon).items():
            assert abs(effects.loc[name, "mean"] - truth) < 3 * effects.loc[name, "sd"]


@pytest.mark.slow
def test_a_very_large_trial_converges_early_on_its_plug_in_value():
    rng, arm = np.random.default_rng(0), np.arange(400_000) % 2
    mediator = np.floor(200 * rng.beta(2 + arm, 3))
    frame = pd.DataFrame({"arm": arm, "m": mediator, "y": rng.random(len(arm)) < 0.2 + 0.003 * mediator})
    result, treated_risks = analyze(frame), frame[frame.arm == 1].groupby("m").y.mean()
    plug_in = frame.y[frame.arm == 1].mean() - frame.m[frame.arm == 0].map(treated_risks).mean()
    nie = result.effects().loc["nie"]
    assert result.fit().posterior.draws_per_chain <= 1000
    assert abs(nie["mean"] - plug_in) < 0.5 * nie["sd"]  # smoothing may move it by a part of its SD

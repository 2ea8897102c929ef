"""Missing values, subgroups, several arms and mediators, and the sensitivity analyses, alone and together."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from dpmed import InputError
from dpmed.report.sensitivity_sentences import shift_claim
from tests.trials import analyze, errors_apart, from_counts, scored_trial, trial_t


def with_dropouts(scale=20):
    """Trial T, made larger, with half the active arm's high-mediator outcomes missing."""
    cells = [(0, 0, 60, 12), (0, 1, 40, 20), (1, 0, 30, 9), (1, 1, 35, 24.5)]
    seen = from_counts([(arm, m, people * scale, events * scale) for arm, m, people, events in cells])
    return pd.concat([seen, from_counts([(1, 1, 35 * scale, 0)]).assign(y=np.nan)], ignore_index=True)


@pytest.mark.parametrize("model", ["dp", "regression"])
@pytest.mark.parametrize(
    ("missing", "analysed", "r11"),
    [("at_random", 2000, 0.58), ("complete_cases", 1300, 33.5 / 65), ("no_event", 2000, 0.335)],
)
def test_each_choice_about_missing_values(model, missing, analysed, r11):
    result = analyze(with_dropouts(), model=model, missing=missing, draws=400)
    assert result.flow().loc[["randomised", "outcome_missing", "analysed"], "active"].tolist() == [2000, 700, analysed]
    row = result.means().loc["r11"]
    assert abs(row["mean"] - r11) < row["sd"] / 3


def test_a_shift_moves_only_the_missing_outcomes():
    result = analyze(with_dropouts(), draws=400)
    moved = result.means(missing_shift=(3, -1))["mean"] - result.means()["mean"]
    drop = 0.5 * (expit(logit(0.7) - 1) - 0.7)
    assert moved.tolist() == pytest.approx([0, 0.4 * drop, 0, 0.7 * drop], abs=0.002)


def test_a_numeric_shift_and_delta_are_in_outcome_units():
    frame = scored_trial()
    frame.loc[frame.index % 8 == 1, "amount"] = np.nan
    result = analyze(frame, outcome="amount", draws=300)
    plain = result.means()["mean"]
    assert (result.means(missing_shift=(0, 4))["mean"] - plain)["r11"] == pytest.approx(4 * 0.25, abs=0.05)
    once, twice = (result.means(delta=delta)["mean"] - plain for delta in (1, 2))
    assert 0 < once["r10"] < 1
    assert twice.tolist() == pytest.approx([0, 2 * once["r10"], -2 * once["r10"], 0], abs=1e-3)
    assert result.sensitivity()["delta"].nunique() == 7
    with pytest.raises(InputError, match="binary outcome"):
        result.assumption5()


def test_an_interval_ends_at_zero_at_its_tipping_point():
    result = analyze(trial_t())
    points = result.tipping_points()
    assert np.isnan(points.loc["nie", "below"])
    assert result.effects(chi=points.loc["nie", "above"]).loc["nie", "lower"] == pytest.approx(0, abs=5e-4)
    dropouts = analyze(with_dropouts(scale=2))
    shift = dropouts.missing_tipping_points().loc[("1", "total"), "below"]
    assert dropouts.effects(missing_shift=(0, shift)).loc["total", "lower"] == pytest.approx(0, abs=5e-4)


def test_a_shift_with_nothing_to_shift_is_not_claimed():
    fit = analyze(with_dropouts(scale=2), missing="complete_cases", missing_shift=(0, -3), draws=20).fit()
    assert "has none to shift" in shift_claim(fit.trial, fit.spec)


def test_the_grid_agrees_with_single_values():
    result = analyze(scored_trial(), draws=200)
    grid = result.sensitivity().query("effect == 'nie'")
    assert len(grid) == 7 * 3 * 3
    assert grid.query("chi == 1")["estimate"].nunique() == 1
    row = grid.iloc[-1]
    assert result.effects(chi=row.chi, epsilon=row.epsilon, rho=row.rho).loc["nie", "lower"] == row.lower


def test_each_arm_and_mediator_is_fitted_as_it_would_be_alone():
    frame, settings = scored_trial(360, arms=3), {"control": 0, "draws": 100}
    together = analyze(frame, mediator=["m", "other"], paths="separate", **settings)
    assert any("do not add up" in note for note in together.plan.notes)
    assert together.effects().index.names == ["active", "mediator", "effect"]
    alone = analyze(frame[frame.arm != 1], mediator="other", **settings)
    pd.testing.assert_frame_equal(together.effects().xs(("2", "other")), alone.effects())
    with pytest.raises(InputError, match="names 2 fits"):
        together.fit(active="2")


def test_subgroups_are_fitted_apart_and_their_difference_has_an_interval():
    frame = pd.concat([trial_t().assign(g="a"), trial_t(active_events=(15, 35)).assign(g="b")])
    result = analyze(frame, subgroup="g")
    levels, difference = result.subgroups(), result.subgroup_differences().loc["b", "a", "nie"]
    first, second = levels.loc["a", "nie"], levels.loc["b", "nie"]
    assert errors_apart(first, analyze(trial_t(), seed=5).effects().loc["nie"]) < 4
    assert abs(difference["mean"] - (second["mean"] - first["mean"])) < 4 * difference["mcse"]
    assert abs(difference["sd"] - np.hypot(first["sd"], second["sd"])) < 4 * difference["mcse"]
    assert len({(id(fit.trial.lattice), fit.trial.mediator_sd) for fit in result.fits}) == 1


def test_features_combine_on_the_same_people():
    frame = scored_trial(450, arms=3)
    frame.loc[::7, "m"], frame.loc[::10, "y"], frame.loc[::13, "age"] = np.nan, np.nan, np.nan
    result = analyze(frame, control=0, covariates=["age", "sex"], subgroup="sex", draws=100, warmup=50)
    for whole in result.whole_fits:
        assert len(whole.trial) == sum(len(level.trial) for level in result.levels_of(whole)) == 300
    tables = [result.sensitivity(chi=[1, 1.5]), result.subgroups(chi=(1, 2)), result.assumption5(missing_shift=(1, 1))]
    for table in [*tables, result.subgroup_differences(scale="odds_ratio", chi=1.2)]:
        assert table["estimate"].notna().all()


def test_a_lone_mediator_value_with_no_outcome_is_kept():
    frame = pd.concat([trial_t(), from_counts([(1, 900, 1, 0)]).assign(y=np.nan)])
    result = analyze(frame, kernel="poisson", base=(1, 1, 5000, 1, 1), draws=50)
    assert (result.fit().posterior.shares[:, 1, 800:].sum(axis=1) > 0).all()

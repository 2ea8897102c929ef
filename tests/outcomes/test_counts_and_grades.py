import numpy as np
import pandas as pd
import pytest

import dpmed
from benchmarks.designs import DESIGNS, simulate
from tests.outcomes.endpoints import analyze, fitted
from tests.trials import plan

ATTACKS, GRADES = simulate("attacks", 0), simulate("grades", 0)
WORDS = np.array(["none", "slight", "mild", "moderate", "marked", "severe", "dead"])


def test_rates_are_for_one_unit_of_exposure():
    by_month, by_year = analyze("attacks", ATTACKS.assign(years=16 * ATTACKS.years)), fitted("attacks")
    assert np.allclose(16 * by_month.draws().nie, by_year.draws().nie, rtol=1e-3, atol=1e-4)
    draws = by_year.draws(scale="rate_ratio")
    assert np.allclose(draws.nie, draws.r11 / draws.r10)


def test_without_covariates_or_exposure_each_arms_mean_is_its_own():
    """And its uncertainty that of a mean, although a Poisson's would be half as much."""
    frame, found = simulate("drinks", 0), analyze("drinks", covariates=[]).means().loc[["r00", "r11"]]
    assert (abs(found.estimate - frame.groupby("z").y.mean().to_numpy()) < found.sd / 5).all()
    assert np.allclose(found.sd, frame.groupby("z").y.sem(), rtol=0.1)


def test_no_exposure_means_no_outcome():
    unseen = ATTACKS.index < 5
    made = plan(
        ATTACKS.assign(y=ATTACKS.y.mask(unseen, 0), years=ATTACKS.years.mask(unseen, 0)), **DESIGNS["attacks"].settings
    )
    assert (made.coded.outcome.seen == ~unseen).all()
    assert any("5 people" in note for note in made.notes)


def test_missing_counts_are_shifted_on_the_log_scale():
    frame = ATTACKS.assign(y=ATTACKS.y.mask(np.arange(600) % 4 == 1))
    result = analyze("attacks", frame)
    ratio = result.means(missing_shift=(0, np.log(3))).estimate / result.means().estimate
    assert ratio["r00"] == 1
    assert ratio["r11"] == pytest.approx(0.5 + 0.5 * 3, rel=0.05)


def test_the_mean_score_is_the_sum_of_its_thresholds():
    result = fitted("grades")
    assert np.allclose(sum(result.draws(threshold=grade).nie for grade in range(1, 7)), result.draws().nie)
    assert result.with_settings(threshold=3).effects(summary="mean").equals(result.effects())


def test_each_arm_keeps_its_own_shares():
    result = analyze("grades", covariates=[])
    for grade in range(1, 7):
        found = result.means(threshold=grade).loc[["r00", "r11"]]
        assert (abs(found.estimate - (GRADES.y >= grade).groupby(GRADES.z).mean().to_numpy()) < found.sd / 3).all()


def test_words_in_order_and_an_ordered_factor_are_their_numbers():
    words, expected = GRADES.assign(y=WORDS[GRADES.y]), fitted("grades").effects(threshold=3)
    factor = words.assign(y=pd.Categorical(words.y, WORDS, ordered=True))
    assert analyze("grades", words, outcome_order=WORDS).effects(threshold="Moderate").equals(expected)
    assert analyze("grades", factor, outcome_type=None).effects(threshold="moderate").equals(expected)


def test_numbers_are_their_own_scores_and_an_empty_grade_keeps_its_place():
    settings = DESIGNS["grades"].settings
    assert plan(GRADES.assign(y=GRADES.y**2), **settings).family.scores == (0, 1, 4, 9, 16, 25, 36)
    result = analyze("grades", GRADES.assign(y=WORDS[GRADES.y.replace(2, 3)]), outcome_order=WORDS)
    assert result.family.scores == tuple(range(7))
    assert np.array_equal(result.draws(threshold="mild"), result.draws(threshold="moderate"))


def changed(frame, column, value):
    return frame.assign(**{column: frame[column].mask(frame.index == frame.y.idxmax(), value)})


@pytest.mark.parametrize(
    ("name", "frame", "settings", "field", "cause"),
    [
        ("attacks", changed(ATTACKS, "y", 1.5), {}, "outcome", "whole number"),
        ("attacks", changed(ATTACKS, "years", -0.3), {}, "exposure", "negative"),
        ("attacks", changed(ATTACKS, "years", 0), {}, "exposure", "0 beside a count"),
        ("attacks", changed(ATTACKS, "years", np.nan), {}, "exposure", "missing"),
        ("attacks", ATTACKS.assign(y=ATTACKS.y * ATTACKS.z), {}, "outcome", "0 for everyone in arm “0”"),
        ("attacks", ATTACKS, {"outcome_type": "numeric"}, "exposure", "is for a count"),
        ("attacks", ATTACKS, {"scale": "risk_ratio"}, "scale", "or a risk"),
        ("attacks", ATTACKS, {"horizon": 1}, "horizon", "time to an event"),
        ("grades", GRADES.assign(y=WORDS[GRADES.y]), {}, "outcome_order", "No order"),
        ("grades", GRADES.assign(y=WORDS[GRADES.y]), {"outcome_order": WORDS[1:]}, "outcome_order", "“none”"),
        ("grades", GRADES, {"threshold": 0}, "threshold", "Everyone"),
        ("grades", GRADES, {"threshold": 9}, "threshold", "no grade"),
        ("grades", GRADES, {"summary": "risk"}, "threshold", "needs a threshold"),
        ("grades", GRADES, {"chi": 2}, "chi", "or a risk"),
    ],
)
def test_bad_input_names_its_cause(name, frame, settings, field, cause):
    with pytest.raises(dpmed.InputError, match=cause) as refusal:
        plan(frame, **DESIGNS[name].settings | settings)
    assert refusal.value.field == field

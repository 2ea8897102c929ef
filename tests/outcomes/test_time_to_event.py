import numpy as np
import pandas as pd
import pytest
from scipy.stats import CensoredData, ecdf

import dpmed
from benchmarks.designs import DESIGNS, simulate
from dpmed.outcomes.time_to_event.incidence import Incidence
from tests.outcomes.endpoints import analyze, fitted
from tests.trials import plan

TRIAL, SETTINGS = simulate("early_events", 0), DESIGNS["early_events"].settings


def kaplan_meier(frame):
    return ecdf(CensoredData.right_censored(frame.time, frame.y == 0)).sf


def test_the_incidence_and_its_variance_are_those_of_kaplan_meier_and_greenwood():
    frame = TRIAL.assign(time=TRIAL.time.round(1))
    curve, own = kaplan_meier(frame), Incidence.of(frame.time.to_numpy(), frame.y.to_numpy())
    values, limits = own.pseudo_values(own.times <= 2), curve.confidence_interval()
    assert own.risk(2) == pytest.approx(1 - curve.evaluate(2)) == pytest.approx(values.mean())
    greenwood = (limits.high.evaluate(2) - limits.low.evaluate(2)) / 2 / 1.959964
    assert values.std() / np.sqrt(len(values)) == pytest.approx(greenwood)


def test_without_censoring_a_pseudo_value_is_the_persons_own_outcome():
    rng = np.random.default_rng(0)
    time, status = rng.integers(1, 9, 200) * 1.0, rng.integers(1, 3, 200)
    own = Incidence.of(time, status)
    assert np.allclose(own.pseudo_values(np.maximum(5 - own.times, 0)), (status == 1) * np.maximum(5 - time, 0))


@pytest.mark.parametrize("name", ["proportional", "heavy_ties"])
def test_each_arm_follows_kaplan_meier_at_any_horizon(name):
    """Within a third of a standard error, since the two share their noise."""
    frame, result = simulate(name, 0), analyze(name, covariates=[])
    for arm, row in enumerate(["r00", "r11"]):
        curve, grid = kaplan_meier(frame[frame.z == arm]), np.arange(0.0005, 2.7, 0.001)
        for horizon in (1, 1.3, 2, 3.9):
            found = result.means(horizon=horizon).loc[row]
            assert abs(found.estimate - (1 - curve.evaluate(horizon))) < found.sd / 3
        found = result.means(horizon=2.7, summary="rmst").loc[row]
        assert abs(found.estimate - curve.evaluate(grid).mean() * 2.7) < found.sd / 3


def test_curves_that_reach_one_at_a_tied_time_stay_risks():
    frame = simulate("heavy_ties", 0).assign(time=lambda trial: trial.time.clip(upper=3), y=1)
    result = analyze("heavy_ties", frame, draws=2000, chains=2)
    assert result.fit().posterior.arrays["curves"].max() <= 1
    for horizon in (1, 2, 3):
        found, observed = result.means(horizon=horizon).loc["r11"], (frame.time[frame.z == 1] <= horizon).mean()
        assert found.estimate == pytest.approx(observed, abs=0.02)
        assert found.sd < 0.04


def test_an_early_horizon_is_as_uncertain_as_its_few_events():
    frame = simulate("proportional", 0)
    horizon = np.sort(frame.time[(frame.z == 0) & (frame.y == 1)])[9]
    found = analyze("proportional", covariates=[]).means(horizon=horizon).loc["r00"]
    assert found.sd / found.estimate == pytest.approx(10**-0.5, rel=0.12)


def test_everyone_is_kept_and_an_early_event_is_all_direct():
    result = fitted("early_events")
    flow, curves = result.flow(), result.fit().posterior.arrays["curves"]
    assert flow.loc["analysed"].sum() == flow.loc[["events", "censored"]].to_numpy().sum() == len(TRIAL)
    assert flow.loc["left_before_mediator"].sum() == (TRIAL.time < 0.6).sum()
    assert np.allclose(curves[:, 0, :, 0], curves[:, 0, :, 1], atol=1e-5)


def test_a_mediator_recorded_for_someone_who_left_early_is_set_aside_and_disclosed():
    result = analyze("early_events", TRIAL.fillna({"m": 0.01}))
    assert result.effects().equals(fitted("early_events").effects())
    assert any(f"for {TRIAL.m.isna().sum()} people, who stay" in note for note in result.plan.notes)


def test_the_horizon_changes_no_draw():
    assert analyze("early_events", horizon=2).effects().equals(fitted("early_events").effects(horizon=2))


def test_the_hazard_ratio_is_that_of_the_cumulative_hazards():
    draws = fitted("early_events").draws(scale="hazard_ratio")
    assert np.allclose(draws.total, np.log1p(-draws.r11) / np.log1p(-draws.r00))
    assert np.allclose(draws.total, draws.nde * draws.nie)


def test_the_unit_of_time_changes_nothing():
    in_days = analyze("early_events", TRIAL.assign(time=TRIAL.time * 100), mediator_time=60, horizon=300)
    assert np.allclose(in_days.draws().nie, fitted("early_events").draws().nie, atol=1e-6)


def test_a_competing_event_lowers_the_risk_that_censoring_would_give():
    competing, censored = fitted("competing"), analyze("competing", competing=[])
    assert (censored.means().estimate > competing.means().estimate + 0.03).all()
    assert competing.flow().loc["competing_events"].sum() == (simulate("competing", 0).y == 2).sum()
    assert "Aalen–Johansen" in competing.checks().finding["kaplan_meier"]


@pytest.mark.slow
def test_the_check_notices_censoring_that_kaplan_meier_cannot_allow_for():
    frame = simulate("proportional", 0, 3000)
    leaves = (frame.x1 > 0) & (frame.time > 0.5) & (np.arange(3000) % 10 < 8)
    frame = frame.assign(time=frame.time.mask(leaves, 0.5), y=frame.y.mask(leaves, 0))
    assert fitted("early_events").checks().status["kaplan_meier"] == "pass"
    assert analyze("proportional", frame).checks().status["kaplan_meier"] == "warn"


def test_complete_cases_censor_those_who_lack_a_mediator_and_keep_early_events():
    frame = TRIAL.assign(m=TRIAL.m.mask(TRIAL.index % 3 == 0))
    trial = plan(frame, **SETTINGS, missing="complete_cases").comparisons[0].trial
    lacking = frame.m.isna() & (frame.time > 0.6)
    assert (trial.follow_up.values == frame.time.mask(lacking, 0.6)).all()
    assert (trial.outcome.values == frame.y.mask(lacking, 0)).all()


@pytest.mark.parametrize(("fifth", "horizon"), [(168, 160), (24, 24), (365, 350), (3.7, 3.5), (1231, 1200)])
def test_the_default_horizon_is_round_with_a_fifth_at_risk(fifth, horizon):
    times = np.repeat(np.arange(1, 101), 2) * fifth / 81
    frame = pd.DataFrame({"arm": np.arange(200) % 2, "m": np.arange(200) % 7, "y": np.arange(200) % 3 > 0, "t": times})
    assert plan(frame, time="t", mediator_time=0).family.horizon == horizon


def changed(column, value):
    return TRIAL.assign(**{column: TRIAL[column].mask(TRIAL.index == 3, value)})


@pytest.mark.parametrize(
    ("frame", "settings", "field", "cause"),
    [
        (changed("time", -0.2), {}, "time", "negative in row"),
        (changed("time", np.nan), {}, "time", "missing in row"),
        (changed("y", np.nan), {}, "outcome", "blank in row"),
        (TRIAL, {"horizon": 4.5}, "horizon", "past the end of follow-up"),
        (TRIAL, {"horizon": 0.5}, "horizon", "not before the horizon"),
        (TRIAL, {"mediator_time": None}, "mediator_time", "when|time at which"),
        (TRIAL, {"mediator_time": 28}, "mediator_time", "same units"),
        (TRIAL.assign(y=TRIAL.y * TRIAL.z), {}, "outcome", "Arm “0” has no events"),
        (TRIAL, {"competing": [1]}, "competing", "both the event"),
        (TRIAL.rename(columns={"y": "CNSR"}), {"outcome": "CNSR", "event": None}, "event", "which is the event"),
        (TRIAL, {"exposure": "x1", "covariates": []}, "time", "this is a count"),
        (TRIAL, {"threshold": 1}, "threshold", "ordered grades"),
        (TRIAL, {"summary": "rmst", "chi": 2}, "chi", "or a risk"),
        (TRIAL, {"summary": "rmst", "scale": "odds_ratio"}, "scale", "or a risk"),
        (TRIAL, {"model": "dp", "covariates": []}, "model", "a time to an event"),
    ],
)
def test_bad_input_names_its_cause(frame, settings, field, cause):
    with pytest.raises(dpmed.InputError, match=cause) as refusal:
        plan(frame, **SETTINGS | settings)
    assert refusal.value.field == field

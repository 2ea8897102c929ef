"""The stops of times to an event, counts and grades, and the roles that are offered for them."""

import numpy as np
import pandas as pd
import pytest

from dpmed.data.suggest import suggest_roles
from dpmed.data.table import Table
from tests.data.test_stops import PEOPLE, ROW, TRIAL, analysed, saved, stop, survival

DEATHS = survival("time", "died")
TIMED = {"time": "time", "outcome": "died", "mediator_time": 0}
RNG = np.random.default_rng(3)
COUNTS = TRIAL.assign(y=RNG.poisson(2, PEOPLE), years=RNG.uniform(0.2, 2, PEOPLE).round(2))
GRADES = TRIAL.assign(y=RNG.integers(1, 5, PEOPLE))


def flagged(name, event, censored, time="time"):
    frame = DEATHS.drop(columns="died").assign(**{name: np.where(DEATHS.died, event, censored)})
    return frame.rename(columns={"time": time})


@pytest.mark.parametrize(
    ("name", "event", "censored"),
    [
        ("CNSR", 0, 1),
        ("CNSR", 0, 1 + ROW % 2),
        ("censored", "No", "Yes"),
        ("died", 1, 0),
        ("alive", 0, 1),
        ("status", 2, 1),
        ("status", "Dead", "Censored"),
    ],
)
@pytest.mark.parametrize("chosen", ["time", "status"])
def test_one_offer_gives_the_time_to_the_event(name, event, censored, chosen):
    frame, given = flagged(name, event, censored), {"time": "time", "status": name}
    other = given["status" if chosen == "time" else "time"]
    wrong = {"outcome": given[chosen], "covariates": ("age", other), "outcome_type": "numeric"}
    offer = stop(frame, "time to an event", **wrong).offers[0]
    trial = analysed(frame, **wrong | offer.settings, mediator_time=0)
    assert (offer.asks, [each.name for each in trial.covariates]) == ("mediator_time", ["age"])
    np.testing.assert_array_equal([trial.outcome.values, trial.follow_up.values], [DEATHS.died, DEATHS.time])


@pytest.mark.parametrize(("name", "event", "censored"), [("censor", 1, 0), ("status", 1 + ROW % 2, 0)])
def test_a_doubtful_event_is_asked_for(name, event, censored):
    offer = stop(flagged(name, event, censored), "time to an event", outcome="time").offers[0]
    assert (offer.asks, offer.settings.get("event")) == ("event", None)


@pytest.mark.parametrize(("name", "jitter"), [("CNSR", 1), ("censored", 1), ("status", 0)])
def test_the_censored_are_not_taken_for_events(name, jitter):
    frame = flagged(name, 0, 1).assign(time=DEATHS.time + jitter * ROW / PEOPLE)
    error = stop(frame, "change places", **TIMED | {"outcome": name, "event": 1})
    assert error.offers[0].settings == ({"event": "0"} if jitter else {})


def test_a_column_called_censor_may_mark_the_events():
    assert analysed(flagged("censor", 1, 0), **TIMED | {"outcome": "censor", "event": 1}).outcome.values.sum() == sum(
        DEATHS.died
    )


def test_a_time_that_the_treatment_changes_stops_nothing():
    assert len(analysed(DEATHS.assign(time=DEATHS.time * (1 + DEATHS.arm)), **TIMED)) == PEOPLE


def test_follow_up_may_end_at_a_visit_that_looks_like_a_code():
    weeks = np.array([4, 8, 12, 24, 48, 96])[np.digitize(DEATHS.time, [30, 60, 120, 240, 365])]
    assert len(analysed(DEATHS.assign(time=weeks), **TIMED)) == PEOPLE


def test_a_few_events_with_their_exposure_are_no_status():
    frame = COUNTS.assign(events=COUNTS.y.clip(0, 3))
    assert len(analysed(frame, outcome="events", exposure="years")) == PEOPLE


@pytest.mark.parametrize("code", [999, -99])
@pytest.mark.parametrize(
    ("frame", "column", "roles"),
    [
        (DEATHS, "time", TIMED),
        (DEATHS, "died", TIMED | {"event": 1}),
        (COUNTS, "years", {"exposure": "years"}),
        (COUNTS.assign(y=COUNTS.y.clip(0, 2)), "y", {"outcome_type": "count"}),
        (GRADES, "y", {"outcome_type": "ordinal"}),
    ],
)
def test_a_missing_code_stops(frame, column, roles, code):
    stop(
        frame.assign(**{column: frame[column].mask(ROW < 3, code)}),
        f"“{column}” is ({code}|negative) in rows 1, 2 and 3",
        **roles,
    )


def test_a_status_that_is_named_is_no_missing_code():
    assert len(analysed(DEATHS.assign(died=DEATHS.died.mask(ROW < 9, 9)), **TIMED, event=1, competing=9)) == PEOPLE


def test_adtte_with_several_parameters_offers_the_builder():
    one = flagged("CNSR", 0, 1, "AVAL").assign(USUBJID=ROW)
    long = pd.concat([one.assign(PARAMCD="OS"), one.assign(PARAMCD="PFS")])
    error = stop(long, "differ in “PARAMCD”", time="AVAL", outcome="CNSR", event=0, mediator_time=0)
    assert error.offers[0].asks == "build"


@pytest.mark.parametrize("copy", [DEATHS.time, (DEATHS.time / 30.4).round(1), np.log1p(DEATHS.time), 1 - DEATHS.died])
def test_a_copy_of_the_time_or_the_status_is_no_covariate(copy):
    error = stop(DEATHS.assign(x=copy), "“x” is all but a copy", **TIMED, covariates=["age", "x"])
    assert error.offers[0].settings == {"covariates": ("age",)}


def test_a_covariate_that_only_foretells_the_status_is_no_copy():
    assert len(analysed(DEATHS.assign(x=DEATHS.died.mask(ROW < 30, 1)), **TIMED, covariates="x")) == PEOPLE


def test_the_day_of_entry_is_a_covariate_although_it_decides_the_censoring():
    entry, event = RNG.uniform(0, 700, PEOPLE), RNG.exponential(6000, PEOPLE)
    frame = TRIAL.assign(entry=entry, time=np.minimum(event, 1000 - entry), died=(event < 1000 - entry) * 1)
    assert len(analysed(frame, **TIMED, covariates="entry")) == PEOPLE


def test_a_mediator_that_all_early_leavers_lack_was_measured_later():
    frame = DEATHS.assign(m=DEATHS.m.mask((DEATHS.time < 28) | (ROW % 10 == 0)))
    assert stop(frame, "measured later", **TIMED).offers[0].asks == "mediator_time"
    assert len(analysed(frame, **TIMED | {"mediator_time": 28})) == PEOPLE


def test_a_built_time_leads_by_its_offers_to_the_mediators_visit(tmp_path):
    flagged("CNSR", 0, 1, "days").assign(USUBJID=ROW).to_csv(tmp_path / "adtte.csv", index=False)
    pd.DataFrame({"USUBJID": ROW, "AVISIT": "Week 4", "AVAL": TRIAL.m}).to_csv(tmp_path / "adlb.csv", index=False)
    time = {"name": "os", "file": "adtte.csv", "value": "days", "time_to_event": {}}
    recipe = {"measures": [{"name": "m", "file": "adlb.csv", "visits": "Week 4"}, time]}
    path, roles = saved(TRIAL[["arm"]].assign(USUBJID=ROW), tmp_path), {"build": recipe, "outcome": "os"}
    roles |= stop(path, "only the time", **roles).offers[0].settings
    stop(path, "given as 4, but “m” was measured by day 28", **roles, mediator_time=4)
    roles |= stop(path, "measured by day 28", **roles).offers[0].settings
    trial = analysed(path, **roles)
    assert (trial.family.mediator_time, trial.outcome.values.sum()) == (28, DEATHS.died.sum())
    stop(path, "cannot be a mediator", build=recipe, mediator="os", outcome="m")


@pytest.mark.parametrize(
    ("time", "name", "event"), [("AVAL", "CNSR", 0), ("days_to_relapse", "relapse", 1), ("days", "event", 1)]
)
def test_a_time_and_its_status_are_suggested_together(time, name, event):
    roles = suggest_roles(Table(flagged(name, event, 1 - event, time).rename(columns={"m": "crp"})))
    assert roles == {"treatment": "arm", "control": "0", "time": time, "outcome": name, "event": str(event)}


def test_a_time_or_a_flag_is_suggested_as_nothing_else():
    frame = TRIAL[["arm", "y"]].assign(days_to_death=DEATHS.time, dose_cnsr=1 - DEATHS.died)
    assert suggest_roles(Table(frame)) == {"treatment": "arm", "control": "0", "outcome": "y"}


def test_no_outcome_is_suggested_where_a_time_to_an_event_has_a_rival():
    frame = flagged("relapse", 1, 0, "days_to_relapse").drop(columns="m")
    frame = frame.assign(retained_w24=np.resize([0, 1, 1], len(frame)), days_absent=np.resize(range(9), len(frame)))
    assert suggest_roles(Table(frame)) == {"treatment": "arm", "control": "0"}

"""The stops allow for auxiliary columns, a moderator, several mediators and unordered ones."""

import numpy as np
import pytest

from dpmed import InputError, Spec
from dpmed.data.columns import levels_of
from dpmed.data.stops import check_data
from dpmed.data.table import Table
from tests.data.test_stops import PEOPLE, ROW, TRIAL, by_arm, trial
from tests.trials import ROLES

RNG = np.random.default_rng(3)
AMOUNT, CODES = RNG.normal(20, 3, PEOPLE).round(1), RNG.integers(1, 5, PEOPLE)
WAYS = dict(enumerate(["Bus", "Cycle", "Drive", "Walk"], 1))


def notes(frame, labels=None, **settings):
    table = Table(frame, value_labels=labels or {})
    return check_data(table, table, Spec.checked(ROLES | settings), levels_of(table, "arm"), 0)


def stop(frame, cause, labels=None, **settings):
    with pytest.raises(InputError, match=cause) as refusal:
        notes(frame, labels, **settings)
    return refusal.value


@pytest.mark.parametrize("role", ["auxiliary", "moderator"])
@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (np.where(ROW < 5, 999, AMOUNT), "“c” is 999.*an amount"),
        (np.where(ROW < 5, "#REF!", AMOUNT.astype(str)), "spreadsheet's error"),
        ([f"{each} mg" for each in AMOUNT], "text among its numbers"),
    ],
)
def test_faulty_cells_stop(role, cells, cause):
    assert notes(TRIAL.assign(c=cells)) == []
    assert stop(TRIAL.assign(c=cells), cause, **{role: "c"}).field in (role, "missing_codes")


@pytest.mark.parametrize(("role", "empty"), [("auxiliary", ()), ("moderator", None)])
def test_a_copy_of_the_time_can_be_left_out(role, empty):
    frame = TRIAL.assign(time=AMOUNT, c=AMOUNT / 7, y=CODES % 2)
    error = stop(frame, "copy of the follow-up time", time="time", mediator_time=0, **{role: "c"})
    assert (error.field, error.offers[0].settings) == (role, {role: empty})


def test_site_codes_as_a_moderator_are_offered_as_the_subgroup():
    frame = TRIAL.assign(site=CODES)
    subgroup, numeric = stop(frame, "The moderator “site”.*code", moderator="site").offers
    assert subgroup.settings == {"moderator": None, "subgroup": "site"}
    assert notes(frame, **{"moderator": "site", **numeric.settings}) == []


def test_a_moderator_that_the_treatment_changed_stops():
    frame, roles = (
        TRIAL.assign(c=AMOUNT + 3 * TRIAL.arm),
        {"moderator": "c", "covariates": "c", "mediator": ["m", "age"]},
    )
    error = stop(frame, "arms differ in “c”.*other mediators in the order", **roles)
    moved = {"moderator": None, "covariates": (), "mediator": ("c", "m", "age"), "paths": "ordered"}
    assert (error.field, error.offers[0].settings) == ("moderator", moved)
    assert notes(frame, **moved) == []


def test_a_confounder_keeps_its_levels_among_the_mediators():
    frame, labels = TRIAL.assign(c=by_arm(TRIAL, [1, 1, 1, 2, 3], [1, 2, 3, 3, 4])), {"c": WAYS}
    moved = stop(frame, "arms differ", labels, covariates="c").offers[0].settings
    assert (moved["categorical"], notes(frame, labels, **moved)) == (("c",), [])


@pytest.mark.parametrize("roles", [lambda name: {"auxiliary": name}, lambda name: {"mediator": ["m", name]}])
@pytest.mark.parametrize(
    ("name", "cells", "cause"),
    [
        ("pweight", AMOUNT, "sampling weight"),
        ("group", np.where(TRIAL.arm == 1, CODES, 0), "into 4 groups"),
        ("drugs", by_arm(TRIAL, list("abc"), list("def")), "keep to one arm"),
    ],
)
def test_what_stops_as_an_unused_column_does_not_once_it_follows_treatment(roles, name, cells, cause):
    frame = TRIAL.assign(**{name: cells})
    stop(frame, cause)
    assert notes(frame, **roles(name)) == []


@pytest.mark.parametrize("role", ["mediator", "auxiliary"])
@pytest.mark.parametrize(("name", "labels"), [("c", WAYS), ("mode", {}), ("travelMode", {}), ("type_of_care", {})])
def test_codes_for_unordered_levels_are_asked_about(role, name, labels):
    frame, labels = TRIAL.assign(**{name: CODES}), {name: labels}
    error = stop(frame, f"“{name}” (stand for|look like codes)", labels, **{role: name})
    assert (error.field, error.offers[0].settings) == (role, {"categorical": (name,)})
    assert notes(frame, labels, **{role: name, "categorical": name}) == []
    assert "taken as amounts" in notes(frame, labels, **{role: name, "as_is": name})[0]


@pytest.mark.parametrize("name", ["sessions", "type2_drugs", "days_by_mode", "n_type", "methods", "mode_satisfaction"])
def test_amounts_with_like_names_are_not(name):
    assert notes(TRIAL.assign(**{name: CODES}), mediator=name) == []


def test_a_kind_with_graded_labels_or_a_stated_order_is_not():
    frame = TRIAL.assign(mode=CODES)
    assert notes(frame, {"mode": dict(enumerate(["None", "Some", "Often", "Always"], 1))}, mediator="mode") == []
    assert notes(frame, mediator="mode", mediator_order=[2, 1, 3, 4]) == []
    graded = frame.assign(m=np.where(CODES > 2, "high", "low"))
    stop(graded, "look like codes", mediator=["m", "mode"], mediator_order=["low", "high"])


def test_a_missing_code_among_unordered_levels_stops():
    roles = {"mediator": "c", "categorical": "c"}
    error = stop(TRIAL.assign(c=np.where(ROW < 9, -99, CODES)), "-99.*a level of its own", **roles)
    assert error.offers[0].settings == {"missing_codes": ("-99",)}
    assert notes(TRIAL.assign(c=np.where(ROW < 9, 9, CODES)), **roles) == []


def test_ten_mediators_stop_a_sound_trial_no_more_often_than_one():
    """A covariate that runs evenly from 1 to 10 is the likeliest to be doubted: in at most 4% of trials."""
    stopped = 0
    for seed in range(100):
        rng = np.random.default_rng([1, seed])
        mediators = {f"m{k}": rng.normal(size=PEOPLE) for k in range(10)}
        try:
            notes(
                trial(seed=seed).assign(decile=ROW % 10 + 1, **mediators),
                mediator=mediators.keys(),
                covariates="decile",
            )
        except InputError:
            stopped += 1
    assert stopped <= 10  # three standard errors above 4; tested one by one, they would stop 20


def test_a_score_that_drives_a_skewed_mediator_is_not_taken_for_codes():
    for seed in range(200):
        rng = np.random.default_rng([2, seed])
        score = np.rint(4 + rng.gamma(5, 2.4, 500))
        frame = trial(500, seed).assign(score=score, m=rng.lognormal(0.08 * score))
        assert notes(frame, covariates="score") == []

"""Planning from a fitted result."""

import numpy as np
import pytest

import dpmed
from benchmarks.designs import DESIGNS, simulate
from dpmed.planning.pilot import protocol_from
from dpmed.planning.simulator import Simulator
from dpmed.report.planning.power import cautions


def fitted(name, people=None, **settings):
    return dpmed.analyze(simulate(name, 0, people), **DESIGNS[name].settings | settings, seed=1, threads=1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["attacks", "small_grades", "competing", "spillover"])
def test_the_terms_imply_the_pilots_effects_and_its_draws_their_spread(name):
    result = fitted(name)
    protocol, found = protocol_from({}, result), result.effects()
    population = Simulator(protocol).population
    # The terms are rounded to three digits, and a mean of products is not quite the product of means.
    for effect, implied in population.implied().items():
        assert abs(implied - found.loc[effect, "mean"]) < 0.15 * found.loc[effect, "sd"]
    matched = [population.matching(draw) for draw in protocol.pilot.draws[:: len(protocol.pilot.draws) // 40]]
    indirect = np.array([population.mean((1, 1, 1), each) - population.mean((1, 0, 0), each) for each in matched])
    sd, draws = found.loc["nie", "sd"], len(indirect)
    assert abs(indirect.mean() - found.loc["nie", "mean"]) < 4 * sd / draws**0.5
    assert abs(indirect.std() - sd) < 4 * sd / (2 * draws) ** 0.5


@pytest.mark.slow
def test_assurance_falls_short_of_power_and_nears_the_posterior_chance_of_the_sign():
    rng, arm = np.random.default_rng(0), np.arange(60) % 2
    errors = rng.standard_normal((2, 2, 30))
    errors = (errors - errors.mean(axis=2, keepdims=True)).transpose(0, 2, 1).reshape(2, 60)
    data = simulate("attacks", 0, 60).assign(z=arm, m=0.25 * arm + errors[0])
    roles = {"treatment": "z", "mediator": "m", "outcome": "y"}
    pilot = dpmed.analyze(data.assign(y=data["m"] + errors[1]), **roles, seed=1, threads=1)
    row = dpmed.power(pilot=pilot, sizes=[2000], replicates=60, seed=1, threads=1).iloc[0]
    moved = pilot.links().loc["treatment_to_mediator"]
    # With so strong a second link, the trial succeeds if the first is found.
    error = 2 * np.std(errors[0]) / 2000**0.5
    expected = np.mean(rng.normal(moved["mean"], np.hypot(moved["sd"], error), 100_000) > 1.96 * error)
    assert row["power"] > 0.9 > expected
    assert abs(row["assurance"] - expected) < 3.5 * (expected * (1 - expected) / 60) ** 0.5


def test_the_design_may_change_but_not_what_the_pilots_draws_are_of():
    result = fitted("competing")
    assert protocol_from({"dropout": 0.3, "allocation": 2}, result).dropout == 0.3
    with pytest.raises(dpmed.InputError, match="pilot's posterior") as refusal:
        dpmed.power(pilot=result, horizon=1.5)
    assert refusal.value.field == "horizon"
    with pytest.raises(dpmed.InputError, match="has not converged"):
        dpmed.power(pilot=fitted("attacks", draws=10))


def test_a_pilot_with_several_mediators_together_is_refused_and_one_of_separate_fits_is_taken():
    data = simulate("attacks", 0, 200)
    roles = {"treatment": "z", "mediator": ["m", "other"], "outcome": "y", "outcome_type": "numeric", "seed": 1}
    data["other"] = np.random.default_rng(0).normal(0, 7, 200)
    with pytest.raises(dpmed.InputError, match="several mediators together"):
        dpmed.power(pilot=dpmed.analyze(data, **roles, threads=1))
    separate = dpmed.analyze(data, **roles, paths="separate", threads=1)
    with pytest.raises(dpmed.InputError, match="Name one"):
        dpmed.power(pilot=separate)
    assert protocol_from({}, separate.fit(mediator="other")).mediator_sd == pytest.approx(data["other"].std(), rel=0.01)


def test_a_dropout_stated_after_a_complete_pilot_takes_the_mediator_too():
    trial = Simulator(protocol_from({"dropout": 0.3}, fitted("attacks"))).trial(400, np.random.default_rng(0))
    assert trial["outcome"].isna().any()
    assert trial["mediator"].isna().equals(trial["outcome"].isna())


def test_a_median_may_take_the_place_of_the_pilots_risk():
    protocol = protocol_from({"median_survival": 3}, fitted("competing"))
    assert Simulator(protocol).population.outcome.anchor == (3, 0.5)


def test_assurance_is_said_to_be_the_pilots_where_the_effects_are_not():
    scenarios = {"Weaker": {"effect_on_mediator": 0.01}, "Loss": {"dropout": 0.2}}
    plan = dpmed.plan_trial(pilot=fitted("attacks"), sizes=[100], replicates=1, scenarios=scenarios, seed=1, threads=1)
    (said,) = [each for each in cautions(plan) if "assurance" in each]
    assert "scenario “Weaker” are not the pilot's" in said

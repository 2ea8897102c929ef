"""The simulator gives what the protocol says, and impossible terms are refused with the reason."""

import numpy as np
import pytest

import dpmed
from benchmarks.planning.apart import DESIGNS, terms_of
from dpmed.data.clusters import intraclass_correlation
from dpmed.planning.simulator import Simulator
from dpmed.spec.planning import Protocol

PEOPLE = 200_000
ERRORS = 4  # Monte Carlo errors that are allowed
TIMED = {"mediator_time": 3, "follow_up": 18}
KINDS = {
    "numeric": {"effect_on_outcome": 2, "direct_effect": -1, "outcome_sd": 6},
    "binary": {"effect_on_outcome": 2, "direct_effect": 1.3, "control_risk": 0.2},
    "count": {"effect_on_outcome": 0.7, "control_rate": 1.5, "dispersion": 0.8, "follow_up": 2},
    "ordinal": {"effect_on_outcome": 2, "control_shares": (0.1, 0.5, 0.3, 0.1), "scores": (0, 1, 2, 5)},
    "time": {"effect_on_outcome": 0.6, "control_risk": 0.5, "early_risk": 0.2, "competing_risk": 0.15, **TIMED},
}


def simulator(**terms):
    return Simulator(Protocol.checked({"effect_on_mediator": 0.3} | terms))


def assert_mean(values, expected, clusters=None):
    if clusters is not None:
        values = values.groupby(clusters).mean()
    assert abs(values.mean() - expected) < ERRORS * values.std() / len(values) ** 0.5


def test_the_plain_form_has_its_arguments_as_coefficients_and_errors_of_sd_one():
    data = simulator(effect_on_mediator=0.5, effect_on_outcome=0.3, direct_effect=0.2).trial(
        PEOPLE, np.random.default_rng(0)
    )
    for column, on, expected in (("mediator", ["arm"], [0, 0.5]), ("outcome", ["arm", "mediator"], [0, 0.2, 0.3])):
        design = np.column_stack([np.ones(PEOPLE), data[on]])
        fitted, squares, *_ = np.linalg.lstsq(design, data[column])
        assert (abs(fitted - expected) < ERRORS * np.diag(np.linalg.inv(design.T @ design)) ** 0.5).all()
        assert squares[0] / PEOPLE == pytest.approx(1, abs=ERRORS * (2 / PEOPLE) ** 0.5)


@pytest.mark.slow
@pytest.mark.parametrize("mediator", [{"mediator_sd": 1.2}, {"mediator_share": 0.3}], ids=["normal", "binary"])
@pytest.mark.parametrize("kind", KINDS)
def test_trials_have_the_stated_means_and_correlations(kind, mediator):
    correlations = {"mediator_baseline_correlation": 0.4, "outcome_baseline_correlation": 0.25}
    clusters = {"cluster_size": 5, "icc": 0.12, "mediator_icc": 0.15, "spillover": 0.5 if kind == "numeric" else 1.1}
    made = simulator(**KINDS[kind], **mediator, **correlations, **clusters)
    data, means = made.trial(PEOPLE, np.random.default_rng(1)), made.population.means()
    data["y"] = 1.0 * (data["outcome"] == 1) if kind == "time" else data["outcome"] / (1 + (kind == "count"))
    assert means[0, 0] == pytest.approx({"numeric": 0, "binary": 0.2, "count": 1.5, "ordinal": 1.6, "time": 0.5}[kind])
    for arm, own in data.groupby("arm"):
        assert_mean(own["y"], means[arm, arm], own["cluster"])
    control = data[data["arm"] == 0]
    # A correlation's error is at most 1/√n for normal values, and under twice that for these skewed, clustered ones.
    tolerance, codes = 2 * ERRORS / len(control) ** 0.5, control["cluster"].to_numpy(int)
    for column, baseline, correlation, icc in (("y", "x2", 0.25, 0.12), ("mediator", "x1", 0.4, 0.15)):
        if column == "y" or kind != "time":  # early events take some mediators away
            assert control[column].corr(control[baseline]) == pytest.approx(correlation, abs=tolerance)
            found = intraclass_correlation(control[column].to_numpy(), codes, control["arm"].to_numpy())
            assert found == pytest.approx(icc, abs=tolerance)
    if kind == "numeric":
        assert_mean(control["y"] ** 2, 36, control["cluster"])
    if kind == "count":
        assert_mean((control["outcome"] - 3) ** 2, 3 + 0.8 * 9, control["cluster"])
    if kind == "time":
        assert_mean((control["y"] == 1) & (control["time"] <= 3), 0.2, control["cluster"])


@pytest.mark.parametrize("name", DESIGNS)
def test_implied_effects_are_those_of_a_generator_written_apart(name):
    design = DESIGNS[name]
    implied = dpmed.implied_effects(**terms_of(design, PEOPLE))["difference"]
    r00, r10, r11 = (design.world(*arms, PEOPLE).groupby("group")["y"].mean() for arms in ((0, 0), (1, 0), (1, 1)))
    assert_mean(r10 - r00, implied["nde"])
    assert_mean(r11 - r10, implied["nie"])


def test_the_median_the_restricted_mean_and_the_loss_to_follow_up():
    terms = {"effect_on_outcome": 0.5, "median_survival": 10, "summary": "rmst", **TIMED}
    made = simulator(**terms)
    data = made.trial(PEOPLE, np.random.default_rng(2))
    assert_mean(data.query("arm == 0")["time"] <= 10, 0.5)
    assert_mean(data.query("arm == 1")["time"], made.population.means()[1, 1])
    assert (data["mediator"].isna() == (data["time"] < 3)).all()
    rare = simulator(**terms | {"median_survival": 1e7, "dropout": 0.2}).trial(PEOPLE, np.random.default_rng(2))
    assert_mean(rare["time"] < 18, 0.2)


def test_allocation_dropout_and_each_arrangement_of_clusters():
    rng, terms = np.random.default_rng(3), {"effect_on_outcome": 0.3, "allocation": 2}
    data = simulator(**terms, dropout=0.3, missing_mediator=0.1).trial(9000, rng)
    assert data["arm"].sum() == 6000
    assert_mean(data["outcome"].isna(), 0.3)
    assert_mean(data["mediator"].isna(), 0.1)
    for clustering, arrangement in (("randomised", "randomised"), ("active_arm", "one_arm"), ("sites", "both_arms")):
        made = simulator(**terms, cluster_size=30, icc=0.05, cluster_cv=0.5, clustering=clustering)
        data = made.trial(18_000, rng)
        sizes = data["cluster"].value_counts()
        assert (data["arm"].sum(), sizes.mean()) == (12_000, 30)
        assert sizes.std() / 30 == pytest.approx(0.5, abs=ERRORS * 0.5 / len(sizes) ** 0.5)
        assert made.plan(data).comparisons[0].trial.clusters.arrangement == arrangement


BINARY, TIME = KINDS["binary"], {"effect_on_outcome": 0.7, "median_survival": 12, **TIMED}


@pytest.mark.parametrize(
    ("terms", "field", "reason"),
    [
        ({"effect_on_outcome": None}, "effect_on_outcome", "must be given"),
        ({"effect_on_outcome": 3, "outcome_sd": 2}, "outcome_sd", "mediator alone"),
        ({"effect_on_outcome": 1, "outcome_baseline_correlation": 0.8}, "outcome_baseline_correlation", "none for"),
        ({"effect_on_mediator": 8}, "effect_on_mediator", "parts the arms"),
        ({"mediator_share": 0.8}, "effect_on_mediator", "share of 1.1"),
        ({"mediator_share": 0.1, "mediator_baseline_correlation": 0.7}, "mediator_baseline_correlation", "at most"),
        (BINARY | {"direct_effect": 0}, "direct_effect", "No effect is 1"),
        (BINARY | {"mediator_sd": 40}, "effect_on_outcome", "too strong"),
        (BINARY | {"outcome_baseline_correlation": 0.9}, "outcome_baseline_correlation", "at most"),
        (BINARY | {"outcome_type": "numeric"}, "control_risk", "this is a numeric outcome"),
        ({"outcome_type": "binary"}, "control_risk", "needs the control arm's risk"),
        ({"control_shares": (0.3, 0.3, 0.3)}, "control_shares", "add up to 0.9"),
        (KINDS["ordinal"] | {"threshold": 0}, "threshold", "1, 2, 5"),
        (KINDS["count"] | {"dispersion": 0.01}, "dispersion", "by itself"),
        (TIME | {"control_risk": 0.4}, "median_survival", "one of the two"),
        (TIME | {"mediator_time": 90}, "mediator_time", "same units"),
        (TIME | {"follow_up": 730}, "follow_up", "same units"),
        (TIME | {"horizon": 30}, "horizon", "No one is followed"),
        (TIME | {"early_risk": 0.6}, "early_risk", "cannot go with"),
        (TIME | {"mediator_time": None}, "mediator_time", "is measured"),
        ({"icc": 0.1}, "icc", "is for clusters"),
        ({"cluster_size": 10}, "icc", "intraclass"),
        ({"cluster_size": 10, "icc": 0.01, "mediator_icc": 0.5}, "icc", "Through the mediator alone"),
        ({"cluster_size": 30, "icc": 0.01}, "sizes", "Use 180 or more"),
        ({"sizes": [30_000]}, "sizes", "20,000 or less"),
        ({"model": "dp"}, "model", "needs a binary outcome"),
        ({"effect_on_outcome": 0, "target": 0.8}, "effect_on_outcome", "no size has the power"),
        ({"powered_for": "nie_individual"}, "powered_for", "clusters are randomised"),
        ({"scenarios": {"Loss": {"dropout": 2}}}, "dropout", "In scenario “Loss”"),
        ({"scenarios": {"Main": {}}}, "scenarios", "other than"),
        ({"pilot": "trial.csv"}, "pilot", "fitted result"),
    ],
)
def test_impossible_terms_are_refused_with_the_reason(terms, field, reason):
    given = {"sizes": [100], "effect_on_mediator": 0.3, "effect_on_outcome": 0.5} | terms
    with pytest.raises(dpmed.InputError, match=reason) as refusal:
        dpmed.power(**given)
    assert refusal.value.field == field

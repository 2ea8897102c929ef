"""The checks allow for clusters and sampling weights."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.designs import DESIGNS, simulate, truth
from dpmed.analysis.diagnosis import fit_verdict, influence_verdict
from dpmed.checks.conventional import conventional_means
from dpmed.checks.influence import suspects
from dpmed.checks.kaplan_meier import agreement
from dpmed.checks.overlap import measure_overlap
from dpmed.checks.predictive import outcome_checks
from dpmed.estimands.natural import contrast_draws
from tests.trials import analyze, plan


def trial_of(name, replicate=0, frame=None):
    return plan(simulate(name, replicate) if frame is None else frame, **DESIGNS[name].settings).comparisons[0].trial


@cache
def fitted(name):
    return analyze(simulate(name, 0), **DESIGNS[name].settings, draws=100)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["spillover", "few_clusters", "crossover", "sites", "weighted", "weighted_cases"])
def test_the_conventional_fit_finds_the_true_effects_with_honest_errors(name):
    draws = [contrast_draws(conventional_means(trial_of(name, each), each)[0]) for each in range(40)]
    for effect in ("total", "nie"):
        estimates, errors = np.array([(each[effect].mean(), each[effect].std()) for each in draws]).T
        assert abs(estimates.mean() - truth(name)[effect]) < 3 * estimates.std() / np.sqrt(len(draws))
        assert 0.75 < np.sqrt(np.mean(errors**2)) / estimates.std() < 1.5


@pytest.mark.parametrize("name", ["confounded_clusters", "weighted"])
def test_predictive_bands_are_wider_than_for_independent_people_and_still_see_a_misfit(name):
    result = fitted(name)
    trial, posterior = result.fits[0].trial, result.fits[0].posterior
    own, plain = (
        outcome_checks(each, posterior, 0)[1] for each in (trial, replace(trial, clusters=None, weights=None))
    )
    assert (own.upper - own.lower).mean() > (plain.upper - plain.lower).mean()
    assert fit_verdict(result.plan, result.fits[0]).status == "pass"
    bent = replace(trial.outcome, values=trial.outcome.values + 3 * (abs(trial.mediator.values - 0.7) < 0.3))
    assert outcome_checks(replace(trial, outcome=bent), posterior, 0)[1].p_value < 0.005


def test_kaplan_meier_is_weighted():
    """Without covariates, since adjusting for them moves the total by their chance imbalance."""
    frame = simulate("weighted_times", 0, 8000)
    fit, unweighted = (
        analyze(each, **DESIGNS["weighted_times"].settings | {"covariates": []}, draws=100).fits[0]
        for each in (frame, frame.assign(weight=1))
    )
    found = agreement(fit.trial, fit.posterior)
    assert found.observed_total == pytest.approx(found.fitted_total, abs=0.01)
    assert abs(found.observed_total - agreement(unweighted.trial, unweighted.posterior).observed_total) > 0.03
    assert found.errors < 1.5


def test_a_whole_cluster_that_stands_apart_is_named():
    frame = simulate("spillover", 0)
    odd = frame.clinic == frame.clinic.value_counts().index[5]
    result = analyze(frame.assign(y=frame.y + 8 * odd), **DESIGNS["spillover"].settings, draws=100)
    verdict = influence_verdict(result.plan, result.fits[0])
    assert verdict.status == "warn"
    assert f"{odd.sum()} people in 1 whole cluster" in verdict.finding


def test_a_slip_stands_out_from_the_long_tail_of_counts():
    frame, sds = simulate("attacks", 0), {"total": 0.25, "nie": 0.12}
    slip = frame.assign(y=frame.y.mask(frame.index == 7, 300))
    assert suspects(trial_of("attacks", frame=slip), sds).tolist() == [7]


def test_a_mediator_of_six_clusters_is_seldom_withheld_by_chance_but_is_when_the_arms_are_apart():
    design = replace(DESIGNS["cluster_mediator"], clusters=6, on_mediator=0)
    frames = [design.trial(np.random.default_rng(seed), 120) for seed in range(60)]
    assert sum(measure_overlap(trial_of("cluster_mediator", frame=each)).poor for each in frames) <= 3
    apart = frames[0].assign(m=frames[0].m + 5 * frames[0].z)
    assert measure_overlap(trial_of("cluster_mediator", frame=apart)).withheld

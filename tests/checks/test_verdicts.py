"""Checks that raise an alarm when they should, and only then."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats

from dpmed.analysis import refits
from dpmed.analysis.diagnosis import fit_verdict, influence_verdict, other_models_verdict, overlap_verdict
from dpmed.checks.convergence import bulk_ess, rhat
from dpmed.checks.influence import suspects
from dpmed.checks.overlap import measure_overlap
from dpmed.data.trial import pooled_sd
from dpmed.report.contents import build_document
from tests.trials import analyze, plan, scored_trial

ALIKE = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(size=n),
    "whole numbers": lambda rng, n: rng.normal(0, 3, n).round(),
}


@pytest.mark.parametrize("people", [20, 60, 100])
@pytest.mark.parametrize("kind", ALIKE)
def test_arms_from_one_distribution_are_seldom_flagged(people, kind):
    trial, rng = plan(scored_trial(people)).comparisons[0].trial, np.random.default_rng(0)

    def flagged(values):
        mediator = replace(trial.mediator, values=values)
        return measure_overlap(trial.along(replace(mediator, sd=pooled_sd(values, trial.arm)))).poor

    assert np.mean([flagged(ALIKE[kind](rng, people)) for _ in range(300)]) <= 0.05


def test_arms_that_overlap_only_because_their_baselines_vary_are_caught():
    rng = np.random.default_rng(0)
    arm, before = np.arange(400) % 2, rng.normal(0, 10, 400)
    frame = pd.DataFrame({"arm": arm, "m": rng.normal(before + 5 * arm), "y": rng.normal(size=400), "before": before})
    assert analyze(frame, draws=20).effects().at["nie", "flag"] == "unfit"
    assert analyze(frame, covariates="before", draws=20).effects().at["nie", "flag"] == "withheld"


def test_overlap_says_when_dropout_is_the_cause():
    frame = scored_trial(600).assign(y=lambda t: t.y.mask((t.arm == 1) & (t.m < 7)))
    result = analyze(frame, draws=20)
    assert "dropped out" in overlap_verdict(result.fit()).finding
    assert any("dropped out" in warning for warning in result.warnings)


def test_no_check_passes_above_another_conclusion():
    statuses = set()
    for seed in range(12):
        result = analyze(scored_trial(140, seed), outcome="amount")
        verdict = other_models_verdict(result.plan, result.fit())
        statuses.add((verdict.status, "another conclusion" in verdict.finding))
    assert ("warn", True) in statuses
    assert ("pass", True) not in statuses


def test_complete_cases_stand_beside_an_analysis_with_missing_values():
    frame = scored_trial(800)
    frame["m"] = frame.m.mask((frame.arm == 1) & (frame.amount > frame.amount.quantile(0.6)) & (frame.index % 8 > 1))
    result = analyze(frame, outcome="amount")
    compared, alone = (
        result.other_models().loc["complete_cases"],
        analyze(frame, outcome="amount", missing="complete_cases"),
    )
    assert (abs(compared["estimate"] - alone.effects().loc[compared.index, "estimate"]) < compared["sd"] / 5).all()
    verdict = other_models_verdict(result.plan, result.fit())
    assert (verdict.status, "Complete cases" in verdict.finding) == ("warn", True)
    assert "complete_cases" not in analyze(scored_trial(), outcome="amount").other_models().index


@pytest.mark.parametrize("places", [[17], [17, 40]], ids=["one", "one in each arm"])
def test_people_who_move_an_effect_are_named_but_not_in_a_report(places):
    frame = scored_trial(120)
    frame.loc[places, "amount"] *= 12.3
    result = analyze(frame, outcome="amount")
    verdict, rows = influence_verdict(result.plan, result.fit()), result.plan.table.frame.index[places]
    assert (verdict.status, verdict.rows.split(" ", 1)[1]) == ("warn", " and ".join(map(str, rows)))
    assert verdict.rows in result.checks().at["influence", "finding"]
    written = str([(table.texts, table.footnotes) for table in build_document(result, ["checks"]).tables])
    assert verdict.finding in written
    assert verdict.rows not in written


def test_the_few_who_alone_reach_the_horizon_are_reported_and_stop_no_check(monkeypatch):
    rng, arm = np.random.default_rng(0), np.arange(120) % 2
    days = np.where(np.arange(120) < 24, 300, rng.integers(5, 100, 120))
    frame = pd.DataFrame({"arm": arm, "m": rng.normal(arm), "days": days, "ended": 1 * (days < 300)})
    monkeypatch.setattr(refits, "suspects", lambda trial, sds: np.flatnonzero(trial.follow_up.values == 300))
    result = analyze(frame, mediator="m", outcome="ended", time="days", mediator_time=0)
    assert result.fit().trial.family.horizon > 100
    verdict = influence_verdict(result.plan, result.fit())
    assert (verdict.status, verdict.finding) == ("warn", refits.OUT_OF_REACH)
    assert "without" in refits.influence(result.plan, result.fit(), horizon=60).index
    assert "without" not in refits.influence(result.plan, result.fit()).index


def test_an_ordinary_trial_seldom_has_anyone_who_stands_out():
    trials = (plan(scored_trial(120, seed), outcome="amount").comparisons[0].trial for seed in range(100))
    assert np.mean([len(suspects(trial, {"total": 0.7, "nie": 0.45})) > 0 for trial in trials]) < 0.15


@pytest.mark.parametrize("draws", [200, 201])
@pytest.mark.parametrize("decimals", [0, 12], ids=["ties", "none"])
def test_rank_normalisation_is_that_of_arviz(draws, decimals):
    chains = np.random.default_rng(0).normal(0, [[1], [1], [1], [1.5]], (3, 4, draws)).cumsum(axis=2).round(decimals)
    assert bulk_ess(chains) == pytest.approx(array_stats.ess(chains))
    assert rhat(chains) == pytest.approx(array_stats.rhat(chains), abs=2e-3)


@pytest.mark.parametrize("model", ["dp", "regression"])
@pytest.mark.parametrize(("ripple", "status"), [(0.0, "pass"), (0.2, "warn")])
def test_a_ripple_between_neighbouring_values_is_flagged_in_a_large_trial(model, ripple, status):
    rng, arm = np.random.default_rng(0), np.arange(12_000) % 2
    is_odd = rng.random(len(arm)) < 0.3 + 0.4 * arm
    m = 2 * rng.integers(0, 21, len(arm)) + is_odd
    frame = pd.DataFrame({"arm": arm, "m": m, "y": 1 * (rng.random(len(arm)) < 0.2 + m / 100 + ripple * is_odd)})
    result = analyze(frame, model=model, draws=200, chains=2)
    assert fit_verdict(result.plan, result.fit()).status == status

"""Comparisons on a sample, which is made small here so that a modest trial counts as very large."""

import numpy as np
import pandas as pd
import pytest

from dpmed.checks import sample
from dpmed.report import figures, tables
from dpmed.report.contents.brief import methods_paragraph
from tests.trials import analyze, plan, scored_trial


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(sample, "FEWEST_PEOPLE", 2000)


def jagged_trial(people, jag):
    """The arm raises the score and makes it odd. An odd one adds `jag` to the risk, which a spline cannot follow."""
    rng, arm = np.random.default_rng(0), np.arange(people) % 2
    m = 2 * (8 * rng.beta(1 + arm / 2, 1)).astype(int) + (rng.random(people) < 0.3 + 0.4 * arm)
    return pd.DataFrame({"arm": arm, "m": m, "y": 1 * (rng.random(people) < 0.15 + 0.03 * m + jag * (m % 2))})


def test_a_sample_has_its_share_of_each_arm_outcome_and_mediator():
    frame = scored_trial(10_000)
    trial = plan(frame.assign(y=frame.y.mask(frame.age > 62))).comparisons[0].trial
    whole, part = (
        pd.DataFrame({"arm": each.arm, "y": each.outcome.values, "m": each.mediator.values}).fillna(2).value_counts()
        for each in (trial, sample.systematic_sample(trial, 2000))
    )
    assert part.sum() == 2000
    assert part.sub(whole / 5, fill_value=0).abs().max() < 1


def test_small_and_weighted_trials_are_not_sampled():
    frame = scored_trial(6000).assign(weight=np.random.default_rng(0).uniform(1, 2, 6000))
    plans = plan(frame), plan(frame[:-1]), plan(frame, weights="weight")
    assert [sample.sample_size(each.comparisons[0].trial) for each in plans] == [2000, 0, 0]


@pytest.mark.slow
def test_models_that_agree_are_compared_on_one_sample_and_the_report_says_so():
    result = analyze(jagged_trial(8000, jag=0))
    sizes = result.other_models().groupby("model")["sample_size"].max()
    assert sizes.to_dict() == {"dp": 0, "published": 0, "conventional": 0, "sample": 2000, "regression": 2000}
    first, second = (result.fit().refits["sample", name].trial.rows for name in ("sample", "regression"))
    assert np.array_equal(first, second)
    assert "on a sample of 2,000 people" in result.checks().at["other_models", "finding"]
    table = tables.other_models(result)
    for shown in (table.texts, figures.other_models(result)):
        assert "Flexible regression (on a sample)" in str(shown)
    assert "the same 2,000 of the 8,000 people" in str(table.footnotes)
    assert "systematic sample of 2,000 people" in methods_paragraph(result)
    assert not result.prior_sensitivity()["sample_size"].any()


@pytest.mark.slow
def test_a_difference_that_is_small_beside_the_samples_sd_is_found_in_everyone():
    result = analyze(jagged_trial(32_000, jag=0.1))
    models = result.other_models()
    assert not models["sample_size"].any()
    nie = models.xs("nie", level="effect")
    gap = abs(nie.at["regression", "estimate"] - nie.at["dp", "estimate"])
    assert nie.at["dp", "sd"] < gap < result.fit().refits["sample", "sample"].effects().at["nie", "sd"]
    status, finding, _ = result.checks().loc["other_models"]
    assert (status, "Flexible regression, by" in finding, "sample" in finding) == ("warn", True, False)


@pytest.mark.slow
def test_priors_that_matter_only_in_the_sample_raise_no_alarm(monkeypatch):
    result = analyze(frame := scored_trial(6000), outcome="amount", covariates="age")
    assert result.prior_sensitivity().index.unique("priors").tolist() == ["chosen", "sample", "narrower", "wider"]
    assert result.checks().at["prior", "finding"].startswith("In a sample of 2,000 people")
    monkeypatch.setattr(sample, "FEWEST_PEOPLE", 240)
    result = analyze(frame, outcome="amount", covariates="age", effect_scale=0.1)
    assert not result.prior_sensitivity()["sample_size"].any()
    assert ("sample", "narrower") in result.fit().refits
    assert result.checks().at["prior", "status"] == "pass"


def test_a_conclusion_near_the_edge_is_compared_in_everyone():
    frame = scored_trial(6000)
    (slope, _), variances = np.polyfit(*frame.loc[frame.arm == 1, ["m", "amount"]].to_numpy().T, 1, cov=True)
    on_edge = slope - 2 * np.sqrt(variances[0, 0])
    result = analyze(frame.assign(amount=frame.amount - on_edge * frame.m), outcome="amount")
    nie = result.effects().loc["nie"]
    assert abs(nie["lower"]) < nie["sd"]
    assert result.prior_sensitivity().index.unique("priors").tolist() == ["chosen", "narrower", "wider"]

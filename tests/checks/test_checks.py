import numpy as np
import pandas as pd
import pytest

from dpmed.analysis.diagnosis import fit_verdict, prior_verdict
from dpmed.checks.conventional import DRAWS, conventional_means
from dpmed.checks.convergence import assess
from dpmed.estimands.natural import contrast_draws
from dpmed.models.dp.prior_picture import prior_picture
from tests.trials import PLUG_IN_T, analyze, from_counts, plan, scored_trial, trial_c, trial_t


def conventional(frame, **settings):
    return contrast_draws(conventional_means(plan(frame, **settings).comparisons[0].trial, 1)[0])


def test_a_sound_fit_passes_every_check():
    result = analyze(scored_trial(600))
    assert result.checks()["status"].tolist() == ["pass"] * 6
    assert result.other_models().index.unique("model").tolist() == ["dp", "regression", "published", "conventional"]
    assert result.prior_sensitivity().index.unique("priors").tolist() == ["chosen", "narrower", "wider"]


def test_a_conventional_analysis_that_tells_another_story_is_flagged():
    frame = scored_trial(600).assign(amount=lambda t: t.amount - abs(t.m - 8) ** 2 + 30 * t.arm * (t.m > 17))
    frame.loc[frame.arm == 0, "m"] = frame.m.clip(6, 10)
    verdict = analyze(frame, outcome="amount").checks().loc["other_models"]
    assert (verdict["status"], "Conventional" in verdict["finding"]) == ("warn", True)


def test_only_models_that_apply_are_compared():
    models = analyze(scored_trial(), outcome="amount", covariates="age").other_models().index.unique("model")
    assert models.tolist() == ["regression", "conventional"]
    assert "published" not in analyze(scored_trial(), mediator="other").other_models().index


def test_a_poisson_kernel_is_caught_missing_a_pile():
    frame = scored_trial(600)
    frame.loc[frame.index % 5 < 2, "m"] = 20
    published, default = analyze(frame, preset="published", draws=300), analyze(frame, draws=300)
    verdict = fit_verdict(published.plan, published.fit())
    assert verdict.status == "warn"
    assert "percentile" in verdict.advice
    assert fit_verdict(default.plan, default.fit()).status == "pass"


def test_dropout_that_depends_on_the_mediator_is_no_misfit():
    frame = scored_trial(2000)
    frame.loc[np.random.default_rng(0).random(len(frame)) < frame.m / 25, "y"] = np.nan
    result = analyze(frame, draws=300)
    assert fit_verdict(result.plan, result.fit()).status == "pass"


@pytest.mark.slow
def test_priors_that_decide_the_answer_are_caught():
    result = analyze(scored_trial(), base=(1, 30, 3, 1, 1), k_range=(60, 80))
    verdict = prior_verdict(result.plan, result.fit())
    assert verdict.status == "warn"
    assert "pressed" in verdict.finding


@pytest.mark.parametrize(
    "spoil", [lambda m: m.mask(m.index == 5, 9876), lambda m: np.exp(m / 3)], ids=["outlier", "skew"]
)
def test_a_long_tail_cannot_hide_arms_that_do_not_overlap(spoil):
    frame = scored_trial().assign(m=lambda t: spoil(t.m + 30 * t.arm))
    assert analyze(frame, draws=20).effects().loc["nie", "flag"] == "withheld"


def test_a_covariate_that_the_treatment_moved_is_warned_of():
    frame = scored_trial().assign(later=lambda t: t.age + 15 * t.arm)
    assert (
        "“later” by more than randomisation" in analyze(frame, covariates=["later", "sex"], as_is="later").warnings[0]
    )
    assert analyze(frame, covariates=["age", "sex"]).warnings == []


def test_every_mediator_of_several_gets_its_comparison_fits():
    frame = scored_trial().assign(
        t=lambda t: np.array(["lo", "mid", "hi"])[t.m // 7], u=lambda t: np.where(t.other > 0, "Yes", "No")
    )
    result = analyze(frame, mediator=["t", "u"], mediator_order=["lo", "mid", "hi"], paths="separate", draws=20)
    assert result.other_models().groupby("mediator").size().tolist() == [12, 12]


def test_chains_that_disagree_have_not_converged():
    means = np.random.default_rng(0).normal(0.5, 0.01, (4, 1000, 2, 2))
    assert assess(means).reached
    means[0, :, 1, 0] += 0.01
    assert not assess(means).reached


def test_conventional_regression_is_saturated_for_a_binary_mediator():
    effects = conventional(pd.concat([trial_t()] * 50))
    for name, value in PLUG_IN_T.items():
        assert abs(effects[name].mean() - value) < 4 * effects[name].std() / np.sqrt(DRAWS)
    adjusted = conventional(pd.concat([trial_c()] * 10), covariates="c")["nie"]
    assert abs(adjusted.mean()) < 4 * adjusted.std() / np.sqrt(DRAWS)


def test_conventional_linear_regression_is_the_product_of_coefficients():
    frame = scored_trial()
    active = frame[frame.arm == 1]
    product = frame.groupby("arm").m.mean().diff().iloc[1] * np.polyfit(active.m, active.amount, 1)[0]
    nie = conventional(frame, outcome="amount")["nie"]
    assert abs(nie.mean() - product) < 4 * nie.std() / np.sqrt(DRAWS)


def test_a_conventional_fit_that_fails_says_why():
    result = analyze(from_counts([(0, 0, 30, 0), (0, 1, 20, 0), (1, 0, 20, 5), (1, 1, 30, 15)]))
    row = result.other_models().loc["conventional", "nie"]
    assert np.isnan(row["estimate"])
    assert "no finite estimate" in row["note"]


@pytest.mark.parametrize("k_range", [(1, 1), (100, 100)])
def test_a_uniform_base_is_centred_on_the_pooled_data(k_range):
    made = plan(scored_trial(), base=(1, 1, 1, 1, 1), k_range=k_range)
    trial = made.comparisons[0].trial
    picture = prior_picture(trial, made.spec.dp_prior(), 0)
    error = 0.5 / np.sqrt((k_range[0] + 1) * 400)
    assert abs(picture.mean - trial.lattice.percentile_edges[1:]).max() < 4 * error
    assert ((picture.upper - picture.lower).max() < 0.25) == (k_range[0] == 100)

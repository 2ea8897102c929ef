"""Clusters and sampling weights, against sums that can be done by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t as student

import dpmed
from benchmarks.designs import DESIGNS, simulate, truth
from benchmarks.planning.apart import Apart
from dpmed.data.clusters import Arrangement, intraclass_correlation
from tests.outcomes.endpoints import analyze, fitted
from tests.trials import plan

PARTS = ["nie_individual", "nie_spillover"]
FEW = simulate("few_clusters", 0)


@pytest.mark.parametrize("clusters", [6, 40])
def test_the_total_of_equal_clusters_is_a_t_test_of_their_means(clusters):
    """The draws' 95% limits have a Monte Carlo error of about 3% of their width."""
    rng, clinic = np.random.default_rng(clusters), np.repeat(np.arange(clusters), 20)
    y = rng.normal(rng.normal(size=clusters)[clinic])
    frame = pd.DataFrame({"z": clinic % 2, "m": rng.normal(size=len(y)), "y": y, "clinic": clinic})
    means = frame.groupby(["z", "clinic"]).y.mean().groupby("z")
    error, total = (
        np.sqrt(means.var().sum() * 2 / clusters),
        analyze("spillover", frame, covariates=[], draws=1000).effects().loc["total"],
    )
    assert abs(total["median"] - means.mean().diff().iloc[1]) < error / 10
    assert total.upper - total.lower == pytest.approx(2 * student.ppf(0.975, clusters - 2) * error, rel=0.12)


def test_a_giant_cluster_counts_for_its_people_and_no_more():
    """Within four Monte Carlo errors. The posterior is skewed, so its mean is compared and not its median."""
    rng, clinic = np.random.default_rng(0), np.repeat(np.arange(22), [200, 200] + [10] * 20)
    frame = pd.DataFrame(
        {"z": clinic % 2, "m": rng.normal(size=600), "y": rng.normal(clinic == 1, 0.3), "clinic": clinic}
    )
    total = analyze("spillover", frame, covariates=[]).effects().loc["total"]
    assert abs(total["mean"] - frame.groupby("z").y.mean().diff()[1]) < 4 * total.mcse < 0.2


@pytest.mark.slow
def test_grades_stay_steady_beside_an_arm_of_people_who_stand_alone():
    result = analyze("graded_therapy", draws=2000, chains=2)
    total = result.effects().loc["total"]
    assert result.converged
    assert abs(total.estimate - truth("graded_therapy")["total"]) < 3 * total.sd < 1.5


@pytest.mark.parametrize("replicate", range(1, 7))
def test_small_clusters_slopes_do_not_run_away_under_a_strong_mediator(replicate):
    design = Apart("binary", 400, 1.6, 0.6, 0.0, cluster_size=8)
    assert dpmed.analyze(design.trial(np.random.default_rng(replicate)), draws=750, seed=1, **design.settings).converged


def test_a_crossover_is_a_paired_comparison():
    frame = simulate("crossover", 0)
    differences = frame.pivot(index="clinic", columns="z", values="y").diff(axis=1)[1]
    total = analyze("crossover", covariates=[]).effects().loc["total"]
    assert abs(total.estimate - differences.mean()) < differences.sem() / 5
    assert total.sd == pytest.approx(differences.sem(), rel=0.12)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["spillover", "binary_clusters", "clustered_counts", "clustered_grades", "clustered_times"]
)
def test_a_large_trial_finds_both_parts_and_they_add_up(name, tmp_path):
    large = replace(DESIGNS[name], clusters=400).trial(np.random.default_rng(0), 6000)
    analyze(name, large, draws=60, warmup=30).save(tmp_path / "a.dpmed")
    draws = dpmed.load(tmp_path / "a.dpmed").draws()
    assert np.allclose(draws[PARTS].sum(axis=1), draws.nie)
    for row, true in truth(name).items():
        assert abs(draws[row].mean() - true) < 4 * draws[row].std(), row


def test_the_parts_multiply_on_a_ratio_scale_and_confounding_falls_on_a_persons_own():
    result = fitted("binary_clusters")
    ratios, confounded = result.draws(scale="odds_ratio"), result.draws(confounding=0.3)
    assert np.allclose(ratios[PARTS].prod(axis=1), ratios.nie)
    assert np.allclose(confounded.nie_spillover, result.draws().nie_spillover, atol=1e-6)
    assert confounded.nie_individual.mean() < result.draws().nie_individual.mean() - 0.02


@pytest.mark.parametrize(
    ("name", "arrangement", "spills"),
    [
        ("few_clusters", Arrangement.RANDOMISED, True),
        ("cluster_mediator", Arrangement.RANDOMISED, False),
        ("group_therapy", Arrangement.ONE_ARM, False),
        ("sites", Arrangement.BOTH_ARMS, False),
        ("crossover", Arrangement.BOTH_ARMS, False),
    ],
)
def test_only_randomised_clusters_with_a_personal_mediator_have_spillover(name, arrangement, spills):
    result = analyze(name, draws=20)
    assert result.fit().trial.clusters.arrangement == arrangement
    assert ("nie_spillover" in result.effects(diagnostics=False).index) == spills


def test_a_subgroup_keeps_its_whole_clusters_means():
    part = plan(FEW, **DESIGNS["few_clusters"].settings | {"subgroup": "x2"}).comparisons[1].trial
    assert np.allclose(part.mediator.cluster_means, FEW.groupby("clinic").m.transform("mean")[FEW.x2 == 0])


def test_the_intraclass_correlation_leaves_out_the_treatments_effect():
    rng, codes = np.random.default_rng(0), np.repeat(np.arange(2000), 5)
    values = 3 * (codes % 2) + rng.normal(size=2000)[codes] + rng.normal(0, 2, len(codes))
    assert intraclass_correlation(values, codes, codes % 2) == pytest.approx(0.2, abs=4 * 0.011)


def test_weighted_means_are_those_of_the_weighted_arms():
    frame = simulate("weighted", 0)
    found = analyze("weighted", covariates=[]).means()
    for arm, own in frame.groupby("z"):
        mean, shares = np.average(own.y, weights=own.weight), own.weight / own.weight.sum()
        error, row = np.sqrt(np.square(shares * (own.y - mean)).sum()), found.loc[f"r{arm}{arm}"]
        assert abs(row.estimate - mean) < error / 5
        assert row.sd == pytest.approx(error, rel=0.12)


@pytest.mark.parametrize("name", ["weighted", "weighted_times"])
def test_weighted_effects_are_the_populations_and_unweighted_ones_are_not(name):
    frame = simulate(name, 0, 40_000)
    weighted, plain = (
        analyze(name, each, draws=60, warmup=30).draws()[["total", "nie"]] for each in (frame, frame.assign(weight=1))
    )
    true = pd.Series(truth(name))[["total", "nie"]]
    assert (abs(weighted.mean() - true) < 4 * weighted.std()).all()
    assert abs(plain.total.mean() - true.total) > 4 * plain.total.std()


def test_the_size_of_the_weights_changes_nothing_and_0_leaves_a_person_out():
    frame = simulate("weighted", 0)
    extra = pd.concat(
        [frame.assign(weight=frame.weight * 1024), frame.iloc[:5].assign(weight=0, y=50)], ignore_index=True
    )
    result = analyze("weighted", extra)
    assert result.effects().equals(fitted("weighted").effects())
    assert any("is 0: 5 people" in note for note in result.plan.notes)


def weighted(value):
    return FEW.assign(w=pd.Series(1 + FEW.index % 7 / 3, dtype=object).mask(FEW.index == 2, value))


@pytest.mark.parametrize(
    ("frame", "settings", "field", "cause"),
    [
        (FEW[FEW.clinic < 5], {}, "cluster", "Arm “1” has 2 clusters.*cannot be told"),
        (FEW.assign(y=FEW.y.mask((FEW.z == 0) & (FEW.clinic > 2))), {}, "cluster", "Arm “0” has 2 clusters"),
        (FEW.assign(z=FEW.z.mask(FEW.index == 0, 1)), {}, "cluster", "Nearly every cluster.*row 1"),
        (FEW.assign(m=(FEW.clinic % 5).mask(FEW.clinic == 3)), {}, "missing", "measured on the cluster"),
        (FEW.assign(y=FEW.y > 0), {"model": "dp", "covariates": []}, "model", "there are clusters"),
        (
            weighted(1).assign(y=FEW.y > 0),
            {"model": "dp", "covariates": [], "weights": "w", "cluster": None, "as_is": "clinic"},
            "model",
            "there are sampling weights",
        ),
        (weighted(-0.5), {"weights": "w"}, "weights", "negative in row 3"),
        (weighted(None), {"weights": "w"}, "weights", "missing in row 3"),
        (weighted("heavy"), {"weights": "w"}, "weights", "“heavy” in row 3"),
    ],
)
def test_bad_input_names_its_cause(frame, settings, field, cause):
    with pytest.raises(dpmed.InputError, match=cause) as refusal:
        plan(frame, **DESIGNS["few_clusters"].settings | settings)
    assert refusal.value.field == field

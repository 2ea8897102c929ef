"""The regression model on trials with known answers, on awkward ones, and under changes that must not matter."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import sem

from benchmarks.validation.scenarios import fit_replicate, truth_of
from dpmed.models.driver import random_stream
from dpmed.models.regression.description import describe
from tests.trials import PLUG_IN_T, analyze, errors_apart, from_counts, plan, scored_trial, trial_c, trial_t

TOLERANCE = 4  # Monte Carlo errors
EFFECTS = list(PLUG_IN_T)
COVARIATES = ["age", "sex", "site"]


def effects(frame, **settings):
    return analyze(frame, **({"model": "regression", "draws": 1000} | settings)).effects()


def assert_near(table, expected):
    """The priors may move an estimate by a small part of its posterior SD."""
    for row, value in expected.items():
        assert abs(table.loc[row, "mean"] - value) < 0.25 * table.loc[row, "sd"], row


def gappy_trial(people=240):
    """Three kinds of covariate, and a tenth of every column but the arm missing."""
    frame, rng = scored_trial(people), np.random.default_rng(5)
    frame["site"] = rng.choice(list("abcdefg"), people, p=[0.4, 0.2, 0.2, 0.1, 0.05, 0.04, 0.01])
    return frame.mask(rng.random(frame.shape) < 0.1).assign(arm=frame.arm)


def chain_for(frame, **settings):
    made = plan(frame, model="regression", **settings)
    return made.model.sampler(made.comparisons[-1].trial, made.spec, lambda: None).chain(random_stream(1))


def test_trial_t_lands_on_its_plug_in_values():
    assert_near(effects(trial_t()), PLUG_IN_T)


def test_adjusting_removes_the_confounding_of_trial_c():
    assert_near(effects(trial_c()), {"nie": 0.114})
    assert_near(effects(trial_c(), covariates=["c"]), {"nie": 0, "nde": 0})


def test_people_without_a_mediator_still_count():
    frame = pd.concat([trial_t(), from_counts([(1, np.nan, 20, 0)])])
    assert_near(effects(frame), {"total": 0.163, "nde": 0.060, "nie": 0.103})


@pytest.mark.slow
@pytest.mark.parametrize("labels", [(0, 1, 0, 1), "abcd"])
def test_a_missing_confounder_does_not_bring_the_confounding_back(labels):
    frame = pd.concat([trial_c()] * 5, ignore_index=True)
    frame["c"] = (frame.c + 2 * (frame.index // 400 % 2)).map(dict(enumerate(labels))).where(frame.index % 5 > 1)
    assert abs(effects(frame, covariates=["c"]).loc["nie", "mean"]) < 0.114 / 10


@pytest.mark.parametrize("lost", ["nothing", "site", "m"])
def test_many_small_sites_are_adjusted_for(lost):
    rng = np.random.default_rng(2)
    arm, site = np.arange(3000) % 2, rng.integers(300, size=3000)
    level = rng.normal(size=300)[site]
    frame = pd.DataFrame({"arm": arm, "m": rng.normal(arm + level), "y": rng.normal(0.5 * level), "site": site})
    if lost in frame:
        frame[lost] = frame[lost].mask(rng.random(3000) < 0.1)
    adjusted = effects(frame, covariates=["site"], categorical=["site"], draws=200).loc["nie"]
    assert abs(adjusted["mean"]) < 3 * adjusted["sd"] < effects(frame, draws=200).loc["nie", "mean"] / 2


def test_standardising_removes_a_chance_imbalance_at_baseline():
    rng = np.random.default_rng(3)
    arm = np.arange(400) % 2
    baseline = rng.normal(0.25 * arm)
    m = rng.normal(baseline, 0.1)
    frame = pd.DataFrame({"arm": arm, "m": m, "y": rng.normal(m, 0.1), "baseline": baseline})
    assert abs(np.diff(frame.groupby("arm").y.mean())[0]) > 0.2
    assert abs(effects(frame, covariates=["baseline"]).loc["total", "mean"]) < 0.04


def test_a_numeric_interval_follows_the_sandwich_and_not_a_constant_variance():
    rng = np.random.default_rng(4)
    arm = np.arange(4000) % 2
    m = rng.random(4000) < np.where(arm, 0.9, 0.5)
    y = m + np.where(m, 0.3, 3) * (rng.exponential(size=4000) - 1)
    low, high, gap = y[(arm == 1) & ~m], y[(arm == 1) & m], m[arm == 1].mean() - m[arm == 0].mean()
    sandwich = gap * np.sqrt(low.var() / len(low) + high.var() / len(high))
    constant = gap * np.sqrt((low.var() * len(low) + high.var() * len(high)) / 2000 * (1 / len(low) + 1 / len(high)))
    nie = effects(pd.DataFrame({"arm": arm, "m": m * 1, "y": y}), interaction_scale=5).loc["nie"]
    assert sandwich > 2 * constant
    assert nie["sd"] == pytest.approx(sandwich, rel=0.15)
    assert abs(nie["mean"] - gap * (high.mean() - low.mean())) < 0.25 * nie["sd"]


@pytest.mark.slow
@pytest.mark.parametrize("outcome", ["y", "amount"])
def test_units_row_order_and_the_order_of_the_arms_change_nothing(outcome):
    frame, settings = gappy_trial(), {"outcome": outcome, "covariates": COVARIATES}
    usual = effects(frame, **settings)
    reordered = effects(frame.sort_values([outcome, "m"]), seed=2, **settings)
    rescaled = frame.assign(m=5e6 - 1e3 * frame.m, age=1e-9 * frame.age, amount=1e3 * frame.amount + 1e4)
    rescaled = effects(rescaled, seed=3, **settings).loc[EFFECTS, ["estimate", "mcse"]]
    swapped = effects(frame, control=1, seed=4, **settings)
    swapped = swapped.loc[["total", "nde_total", "nie_pure", "nde", "nie"]].set_axis(EFFECTS)
    for other in (
        reordered,
        rescaled / (1e3 if outcome == "amount" else 1),
        swapped.assign(estimate=-swapped.estimate),
    ):
        assert max(errors_apart(usual.loc[row], other.loc[row]) for row in EFFECTS) < TOLERANCE


@pytest.mark.parametrize("outcome", ["y", "amount"])
def test_draws_do_not_depend_on_how_they_are_asked_for(outcome):
    whole, parts = (chain_for(gappy_trial(), outcome=outcome, covariates=COVARIATES) for _ in range(2))
    at_once = whole.sample(30)
    parts.warm_up(7)
    pieces = [parts.sample(count) for count in (1, 22)]
    assert np.array_equal(at_once.shares[7:], np.concatenate([piece.shares for piece in pieces]))
    assert np.array_equal(at_once.outcomes[7:], np.concatenate([piece.outcomes for piece in pieces]))


@pytest.mark.parametrize("outcome", ["y", "amount"])
@pytest.mark.parametrize("sites", [7, 30])
def test_drawn_values_keep_the_columns_and_predictors_true(outcome, sites):
    frame = gappy_trial(1200)
    frame["site"] = pd.Series(np.arange(1200) // 2 % sites).astype(str).radd("s").where(frame.site.notna())
    chain = chain_for(frame, outcome=outcome, covariates=COVARIATES)
    design, people, state, before = chain.design, chain.people, chain.state, chain.people.cells.copy()
    draws = chain.sample(20)
    products = design.multiplicands[:, 0] >= 0
    assert np.allclose(people.columns[products], people.columns[design.multiplicands[products]].prod(axis=1), atol=1e-5)
    assert 0.5 * frame.m.isna().sum() < (people.cells != before).sum() <= frame.m.isna().sum()
    (own,) = design.components
    raw = frame.m.mean() + frame.m.std(ddof=0) * people.columns[own["first"]]
    assert abs(np.unique(frame.m.dropna())[people.cells] - raw.clip(frame.m.min(), frame.m.max())).max() < 0.6
    assert np.allclose(people.columns[own["deviation"]], design.deviation_weights @ people.columns, atol=1e-4)
    assert len(design.random_terms) == 0 or sites == 30
    for index, model in enumerate(design.models):
        expected = state.slopes[index] @ people.columns
        for term in design.random_terms[model["first_random_term"] : model["end_random_term"]]:
            multiplier = (1, np.array([[-0.5], [0.5]]), people.columns[term["column"]])[term["multiplier"]]
            expected += multiplier * state.random_effects[term["first_effect"] + people.levels[term["factor"]]]
        assert np.allclose(state.predictors[index], expected, atol=1e-4)
    fixed = np.arange(len(people.columns)) != own["deviation"]  # which also keeps the mean of any random slope
    assert np.allclose(
        draws.arrays["slopes"][-1, 0][..., fixed], state.slopes[[own["model"], -1]][..., fixed], atol=1e-6
    )


AWKWARD = {
    "twelve rows": lambda frame: frame.dropna().groupby("arm").head(6),
    "an arm with no events": lambda frame: frame.assign(y=frame.y * frame.arm, amount=frame.amount * frame.arm),
    "a perfect fit": lambda frame: frame.assign(y=frame.m > 9, amount=frame.m),
    "twin covariates": lambda frame: frame.assign(age=frame.m, sex=frame.arm),
    "a covariate rare in one arm": lambda frame: frame.assign(
        age=frame.age.where((frame.arm == 0) | (frame.index < 20))
    ),
    "a category of one": lambda frame: frame.assign(sex=frame.index == 0),
    "a wild mediator": lambda frame: frame.assign(m=frame.m.where(frame.index > 0, 1e12)),
    "a constant mediator in a subgroup": lambda frame: frame.assign(m=frame.m.where(frame.group == 0, 3)),
    "a constant outcome in a subgroup": lambda frame: frame.assign(
        y=frame.y.where(frame.group == 0, 0), amount=frame.amount.where(frame.group == 0, 2.1)
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("outcome", ["y", "amount"])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_trials_give_proper_draws(case, outcome, monkeypatch):
    """Some of these are refused before sampling, but the sampler must not depend on that."""
    for refusal in ("vet_fit", "vet_covariates", "check_data"):
        monkeypatch.setattr(f"dpmed.coding.table.{refusal}", lambda *_: [])
    frame = AWKWARD[case](gappy_trial().assign(group=np.arange(240) // 120))
    subgroup = "group" if "subgroup" in case else None
    draws = chain_for(frame, outcome=outcome, covariates=COVARIATES, subgroup=subgroup).sample(1500)
    assert np.allclose(draws.shares.sum(axis=2), 1, atol=1e-5)
    assert draws.shares.min() >= 0
    assert all(np.isfinite(array).all() for array in (draws.means, *draws.arrays.values()))
    assert all(np.isfinite(trace).all() for trace in draws.traces.values())
    reach = 0 if outcome == "y" else 10 * np.ptp(frame.amount.dropna())
    assert frame[outcome].min() - reach <= draws.outcomes.min() <= draws.outcomes.max() <= frame[outcome].max() + reach


def test_the_description_says_only_what_applies():
    def words(frame, **settings):
        made = plan(frame, model="regression", **settings)
        return " ".join(describe(made.comparisons[0].trial, made.spec))

    plain, full = words(trial_t()), words(gappy_trial(), outcome="amount", covariates=COVARIATES, curve_scale=0.77)
    assert "probit" in plain
    assert "probit" not in full
    for phrase in ("missing at random", "category", "augmented", "residual", "0.77"):
        assert phrase in full
        assert phrase not in plain


@pytest.mark.parametrize("confounder", [lambda x: x[0] ** 2, lambda x: x[0] * x[1]], ids=["bend", "product"])
def test_confounding_that_is_not_a_line_is_adjusted_for(confounder):
    rng = np.random.default_rng(0)
    x, arm = rng.standard_normal((2, 4000)), np.arange(4000) % 2
    mediator, outcome = rng.normal(arm + confounder(x)), rng.normal(confounder(x))
    frame = pd.DataFrame({"arm": arm, "m": mediator, "y": outcome, "a": x[0], "b": x[1]})
    adjusted, unadjusted = (effects(frame, covariates=names, draws=200).loc["nie"] for names in (["a", "b"], ["b"]))
    assert abs(adjusted["mean"]) < 3 * adjusted["sd"]
    assert unadjusted["mean"] > 6 * unadjusted["sd"]


AWKWARD_OUTCOMES = {
    "a spread that grows": lambda rng, m: 0.5 * m + np.exp(0.5 * m) * rng.standard_normal(len(m)),
    "a count that is mostly zero": lambda rng, m: rng.poisson(np.exp(-2.5 + 0.5 * m)),
}


@pytest.mark.slow
@pytest.mark.parametrize("outcome", AWKWARD_OUTCOMES)
def test_missing_mediators_do_not_move_the_effect_on_an_awkward_outcome(outcome):
    """High outcomes lose their mediator more often. A plain model of the errors is out by half the NIE here."""
    rng, people, shifts = np.random.default_rng(0), 2000, []
    settings = {"outcome_type": "numeric", "chains": 1, "warmup": 100, "draws": 150}
    for _ in range(12):
        whole = pd.DataFrame({"arm": (arm := np.arange(people) % 2), "m": rng.normal(0.6 * arm)})
        whole["y"] = AWKWARD_OUTCOMES[outcome](rng, whole.m)
        gappy = whole.assign(m=whole.m.mask(rng.random(people) < expit(0.5 * whole.y - 0.7)))
        with_gaps, without = (effects(frame, **settings).loc["nie", "mean"] for frame in (gappy, whole))
        shifts.append(with_gaps - without)
    assert abs(np.mean(shifts)) < TOLERANCE * sem(shifts)


def test_seasons_over_years_of_recruitment_are_adjusted_for():
    rng, people = np.random.default_rng(3), 800
    arm, month = np.arange(people) % 2, rng.integers(0, 48, people)
    winter = np.cos(np.pi * month / 6)
    m = arm - winter + rng.normal(size=people)
    frame = pd.DataFrame({"arm": arm, "m": m, "y": (winter + rng.normal(size=people) > 0).astype(int), "time": month})
    unadjusted, adjusted = (effects(frame, covariates=names, numeric=names).loc["nie"] for names in ([], ["time"]))
    assert unadjusted["mean"] < -5 * unadjusted["sd"]
    assert abs(adjusted["mean"]) < 3 * adjusted["sd"] < abs(unadjusted["mean"])


def test_the_effects_of_large_sites_do_not_keep_what_belongs_to_the_intercept():
    """Given their SD, their mean has the prior's spread, so its standard score is near a standard normal draw."""
    rng, people, sites = np.random.default_rng(0), 30_000, 25
    arm, site = np.arange(people) % 2, rng.integers(sites, size=people)
    m = 3 * arm + rng.normal(size=people)
    frame = pd.DataFrame({"arm": arm, "m": m, "y": m - arm + rng.normal(size=people) > 2.5, "site": site})
    chain, scores = chain_for(frame.assign(site=frame.site.map("S{}".format)), covariates=["site"]), []
    chain.warm_up(20)
    for _ in range(50):
        chain.warm_up(4)
        scores.append(chain.state.random_effects.reshape(-1, sites).mean(axis=1) / chain.state.random_scales)
    assert (np.abs(np.mean(scores, axis=0)) * np.sqrt(sites * len(scores)) < TOLERANCE).all()


@pytest.mark.slow
def test_many_covariates_in_a_small_trial_do_not_set_the_arms_apart():
    """In the residuals by which overlap is judged. The arms are one SD apart."""
    names, distances = [f"x{number}" for number in range(14)], []
    for seed in range(20):
        rng, arm = np.random.default_rng(seed), np.arange(50) % 2
        frame = pd.DataFrame(rng.normal(size=(50, len(names))), columns=names)
        m = arm + 0.4 * frame.sum(axis=1) + rng.normal(size=50)
        frame = frame.assign(arm=arm, m=m, y=m + rng.normal(size=50))
        residuals = analyze(frame, covariates=names, draws=10).fit().posterior.adjustment.residuals
        distances.append(residuals[arm == 1].mean() - residuals[arm == 0].mean())
    assert abs(np.mean(distances) - 1) < 3 * sem(distances)


@pytest.mark.slow
def test_a_treatment_that_draws_the_mediator_onto_a_hump_keeps_its_indirect_effect():
    """The arms share a mean, so the whole effect lies in a curve that the priors shrink."""
    estimates = [
        pd.DataFrame(fit_replicate("regression", "hump", 200, replicate)).set_index("effect").estimate["nie"]
        for replicate in range(1000, 1080)
    ]
    assert abs(np.mean(estimates) - truth_of("hump")["nie"]) < TOLERANCE * sem(estimates)

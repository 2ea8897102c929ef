"""Stacked imputations, against Rubin's rules on the sets analysed one by one."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

import dpmed
from dpmed.analysis.run import Run
from dpmed.checks.convergence import assess
from dpmed.errors import InputError
from tests.trials import analyze, plan

EFFECTS = ["total", "nde", "nie"]


def complete_trial(people, seed):
    rng, arm = np.random.default_rng(seed), np.arange(people) % 2
    age = rng.normal(size=people)
    m = 0.8 * arm + 0.3 * age + rng.normal(size=people)
    y = 0.3 * arm + 0.6 * m + 0.3 * age + rng.normal(size=people)
    time = rng.exponential(3 * np.exp(-0.3 * y))
    columns = {"arm": arm, "age": age, "m": m, "y": y, "responded": y > 0.4, "grade": np.digitize(y, [-1, 0, 1, 2])}
    columns |= {"count": rng.poisson(np.exp(0.3 * y)), "time": time.clip(max=5), "died": time < 5}
    columns |= {"sex": rng.integers(2, size=people), "weight": rng.uniform(0.5, 2, people)}
    return pd.DataFrame(columns).astype(float).round(3)


def imputed(sets=5, people=200, share=0.3, gaps=None):
    """Set 0, and sets whose gaps are filled from other draws of the same trial."""
    original, lacking = complete_trial(people, 0), np.random.default_rng(0).random(people) < share
    original.loc[lacking, gaps or original.columns.drop(["arm", "weight"])] = np.nan
    frames = [original, *(original.fillna(complete_trial(people, seed)) for seed in range(1, sets + 1))]
    return pd.concat([each.assign(imp=at, _mi_id=each.index + 1) for at, each in enumerate(frames)], ignore_index=True)


def pooled(frame, **settings):
    return analyze(frame, imputation="imp", **settings)


def assert_follows_rubin(together, apart):
    """Within four Monte Carlo errors. Those of an SD are taken from the fewest effective draws, with heavy tails."""
    sets, means, sds = len(apart), *(pd.DataFrame([each[name] for each in apart]) for name in ("mean", "sd"))
    errors = np.sqrt(together["mcse"] ** 2 + sum(each["mcse"] ** 2 for each in apart) / sets**2)
    total = np.sqrt((sds**2).mean() + (1 + 1 / sets) * means.var())
    assert (abs(together["mean"] - means.mean()) < 4 * errors).all()
    assert (abs(together["sd"] / total - 1) < 4 / np.sqrt(together["ess"])).all()


def sets_of(frame):
    return [each.drop(columns="imp") for number, each in frame.groupby("imp") if number]


KINDS = {
    "numeric": {"covariates": ["age", "sex"]},
    "binary": {"outcome": "responded", "covariates": "age"},
    "dp": {"outcome": "responded"},
    "count": {"outcome": "count", "outcome_type": "count"},
    "grades": {"outcome": "grade", "outcome_type": "ordinal", "threshold": 2},
    "time": {"outcome": "died", "time": "time", "mediator_time": 0.1, "horizon": 2},
    "clusters": {"cluster": "group", "weights": "weight"},
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_effects_and_links_follow_rubins_rules_and_are_saved(kind, tmp_path):
    frame, settings = imputed(sets=3, share=0.5), KINDS[kind] | {"draws": 1500}
    if kind == "clusters":
        frame["group"] = (frame["_mi_id"] - 1) // 20 * 2 + frame["arm"]
    result, apart = pooled(frame, **settings), [analyze(each, **settings) for each in sets_of(frame)]
    for table in (lambda each: each.effects(confounding=0.2).drop("proportion_mediated"), dpmed.Result.links):
        assert_follows_rubin(table(result), list(map(table, apart)))
    assert result.flow().loc["randomised"].sum() == 200
    result.save(tmp_path / "a.dpmed")
    pd.testing.assert_frame_equal(dpmed.load(tmp_path / "a.dpmed").effects(), result.effects())


def test_the_fraction_of_missing_information_is_rubins_and_few_sets_are_warned_of():
    frame = imputed(sets=3, share=0.6)
    result, apart = pooled(frame, draws=3000), [analyze(each, draws=3000).effects() for each in sets_of(frame)]
    between = 4 / 3 * pd.DataFrame([each["mean"][EFFECTS] for each in apart]).var()
    fraction = between / (between + sum(each["sd"][EFFECTS] ** 2 for each in apart) / 3)
    found = result.missing_information().loc[EFFECTS]
    assert found["fraction"].tolist() == pytest.approx(fraction.tolist(), abs=0.04)
    assert found["shortfall"].tolist() == pytest.approx(1 - 1.96 / t.ppf(0.975, found["df"]), abs=1e-3)
    assert result.converged
    assert any("Too few imputed sets" in each for each in result.warnings)


def test_many_copies_of_one_trial_are_that_trial():
    trial = complete_trial(200, 0)
    result = pooled(pd.concat([trial.assign(imp=number) for number in range(1, 61)]))
    assert_follows_rubin(result.effects().loc[EFFECTS], [analyze(trial).effects().loc[EFFECTS]] * 2)
    assert result.missing_information()["fraction"].max() < 0.03
    assert not result.warnings


@pytest.mark.parametrize(("chains", "sets", "rounds"), [(4, 5, 400), (4, 100, 30), (1, 20, 400)])
def test_convergence_is_judged_within_sets(chains, sets, rounds):
    rng = np.random.default_rng(0)
    noise, apart = rng.normal(size=(chains, rounds, sets, 2, 2)), 5 * rng.normal(size=(sets, 2, 2))
    noise[:, :, 0] *= 3
    found = assess((noise + apart).reshape(chains, -1, 2, 2), sets)
    assert found.reached
    assert found.table["ess"].mean() == pytest.approx(chains * rounds * sets, rel=0.15)
    for draw in range(1, rounds):
        noise[:, draw] = 0.6 * noise[:, draw - 1] + 0.8 * noise[:, draw]
    sticky = assess((noise + apart).reshape(chains, -1, 2, 2), sets)
    assert sticky.table["ess"].mean() == pytest.approx(chains * rounds * sets / 4, rel=0.2)


def test_chains_that_part_in_one_set_have_not_converged():
    means = np.random.default_rng(0).normal(size=(4, 1000, 2, 2))
    means[0, ::10] += 4
    assert not assess(means, 10).reached


def test_a_drift_in_every_set_has_not_converged():
    means = np.random.default_rng(0).normal(size=(4, 1000, 2, 2))
    means[:, :300] += 1
    assert assess(means, 100).worst_rhat > 1.01


@pytest.mark.slow
def test_imputed_subgroups_several_arms_and_values_still_missing():
    frame = imputed(sets=3, people=360)
    frame["arm"] = frame["arm"].mask(frame["_mi_id"] % 6 == 0, 2)
    frame["y"] = frame["y"].mask(frame["_mi_id"] % 11 == 0)
    settings = {"control": 0, "subgroup": "sex", "covariates": "age", "draws": 900}
    result, apart = pooled(frame, **settings), [analyze(each, **settings) for each in sets_of(frame)]
    for table in (
        dpmed.Result.subgroup_differences,
        lambda each: each.effects(missing_shift=(1, 0)).dropna(subset="sd"),
    ):
        assert_follows_rubin(table(result), list(map(table, apart)))


def test_a_grade_or_a_category_that_only_some_sets_have():
    frame = imputed(sets=3).query("imp > 0")
    rare = (frame["imp"] == 2) & (frame["_mi_id"] < 4)
    frame = frame.assign(
        grade=(frame["grade"] + 1).mask(rare, 0), site=np.where(rare.shift(20, fill_value=False), "B", "A")
    )
    settings = {"outcome": "grade", "outcome_type": "ordinal", "covariates": ["site", "age"], "draws": 900}
    result, apart = pooled(frame, **settings), [analyze(each, **settings) for each in sets_of(frame)]
    for table in (
        lambda each: each.effects().loc[EFFECTS],
        lambda each: each.means(threshold=3).assign(mcse=0.002, ess=1000),
    ):
        assert_follows_rubin(table(result), list(map(table, apart)))
    assert "age" in result.robustness().index


def test_the_checks_and_comparison_fits_are_pooled():
    frame = imputed(sets=8, gaps=["m"])
    frame.loc[frame["_mi_id"] == 2, "y"] = 40
    result = pooled(frame, covariates="age")
    influence, models = result.influence(), result.other_models()
    assert influence.at[("without", "total"), "note"].endswith("or fewer in each set.")
    alone = analyze(sets_of(frame)[0], covariates="age")
    assert influence.at[("without", "total"), "sd"] == pytest.approx(
        alone.influence().at[("without", "total"), "sd"], rel=0.1
    )
    key = ("conventional", "total")
    assert models.at[key, "sd"] == pytest.approx(alone.other_models().at[key, "sd"], rel=0.1)
    assert result.checks().loc[["convergence", "influence"], "status"].tolist() == ["pass", "warn"]


def test_stopping_and_going_on_gives_the_same_draws():
    made = plan(imputed(sets=7), imputation="imp", draws=300)
    run = Run(made)
    for until in (lambda step: step.chains.sweeps, lambda step: step.draws):
        next(step for step in run.steps() if until(step))
    assert run.draws % 7 == 0
    whole = Run(made, threads=1).finish().draws()
    assert len(whole) == 4 * 301
    pd.testing.assert_frame_equal(run.finish().draws(), whole)


def mlong(frame):
    incomplete = frame.loc[(frame["imp"] == 0) & frame["m"].isna(), "_mi_id"]
    return frame[(frame["imp"] == 0) | frame["_mi_id"].isin(incomplete)]


LAYOUTS = {
    "SAS": lambda frame: frame.query("imp > 0").drop(columns="_mi_id"),
    "SPSS": lambda frame: frame.drop(columns="_mi_id").assign(
        imp=frame["imp"].astype(str).replace("0", "Original data")
    ),
    "flong": lambda frame: frame.sample(frac=1, random_state=0),
    "mlong": lambda frame: mlong(frame).sample(frac=1, random_state=0),
    "mice": lambda frame: frame.rename(columns={"_mi_id": ".id"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_sets_and_is_offered(layout):
    frame = imputed()
    with pytest.raises(InputError) as stopped:
        plan(LAYOUTS[layout](frame))
    made = plan(LAYOUTS[layout](frame), **stopped.value.offers[0].settings)
    for trial, expected in zip(made.comparisons[0].trials, sets_of(frame), strict=True):
        assert trial.mediator.values.tolist() == expected["m"].tolist()
        assert made.table.frame["y"].iloc[trial.rows].tolist() == expected["y"].tolist()
    assert ("original data" in " ".join(made.notes)) == (layout != "SAS")


FAULTS = {
    "blank in row 301": lambda frame: frame.assign(imp=frame["imp"].mask(frame.index == 300)),
    "numbers 1 imputed set": lambda frame: frame.query("imp < 2"),
    "may be 500": lambda frame: frame.assign(imp=frame.index),
    "have 200 and 199 rows": lambda frame: frame.drop(700),
    "have 100 and 99 people in arm": lambda frame: frame.assign(arm=frame["arm"].mask(frame.index == 700, 1)),
    "differ in “_mi_id”.*row 701": lambda frame: frame.assign(_mi_id=frame["_mi_id"].mask(frame.index == 700, 999)),
    "needs its column _mi_id": lambda frame: mlong(frame).drop(columns="_mi_id"),
    "has no set 0": lambda frame: mlong(frame).query("imp > 0"),
    "not in every set": lambda frame: mlong(frame).iloc[:-1],
    "blank in set 1 .* original data": lambda frame: frame.assign(imp=frame["imp"] + 1),
    "In imputed set 4: Arm": lambda frame: frame.assign(
        y=frame["y"].mask((frame["_mi_id"] == 1) | ((frame["imp"] == 4) & (frame["arm"] == 1)))
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_sets_that_cannot_be_pooled_are_refused_with_the_cause(cause):
    with pytest.raises(InputError, match=cause):
        plan(FAULTS[cause](imputed()), imputation="imp")


def test_stops_look_at_one_set():
    frame = imputed().drop(columns="_mi_id")
    with pytest.raises(InputError, match="200 rows for 100"):
        plan(frame.assign(id=frame.index % 200 // 4 * 2 + frame.index % 2), imputation="imp")

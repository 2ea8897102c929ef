"""Pooled arms give the analysis of a file in which they were merged."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest

import dpmed
from dpmed import InputError, Spec, cli
from dpmed.coding.pooling import arms_of
from dpmed.data.table import Table
from dpmed.report.missing_sentences import randomised
from dpmed.report.scripts import command_words
from tests.report.test_bundle import unpacked
from tests.trials import ROLES, analyze, plan, scored_trial

NAMES = ["Placebo", "Low", "High", "Other"]
POOL = {"Drug": ["Low", "High"]}
TRIAL = scored_trial(arms=4).assign(arm=lambda rows: np.array(NAMES)[rows["arm"]])
SETS = [TRIAL.assign(set=number, amount=TRIAL["amount"] + number * TRIAL["other"]) for number in (1, 2)]
QUICKLY = {"control": "Placebo", "draws": 30, "warmup": 30, "threads": 1}


def merged_beforehand(frame):
    return frame.replace({"arm": {"Low": "Drug", "High": "Drug"}})


@pytest.mark.parametrize(
    ("frame", "settings"),
    [
        (TRIAL, {}),
        (TRIAL, {"control": "Drug", "active": "Other", "covariates": "age", "subgroup": "sex"}),
        (TRIAL.assign(site=TRIAL.index % 24), {"active": "drug", "outcome": "amount", "cluster": "site"}),
        (pd.concat(SETS, ignore_index=True), {"active": "Drug", "outcome": "amount", "imputation": "set"}),
    ],
    ids=["arms", "as the control", "clusters", "imputed sets"],
)
def test_the_draws_are_those_of_a_merged_file(frame, settings):
    merged = analyze(merged_beforehand(frame), **QUICKLY | settings)
    pooled = analyze(frame, pool=POOL, **QUICKLY | settings)
    assert pooled.draws().equals(merged.draws())
    assert pooled.flow().equals(merged.flow())
    (note,) = set(pooled.plan.notes) - set(merged.plan.notes)
    assert note.startswith("Pooled as one arm, “Drug”: “High” (60 people) and “Low” (60 people).")


def test_labelled_codes_are_found_by_either_and_keep_their_order():
    table = Table(scored_trial(arms=4), value_labels={"arm": dict(enumerate(NAMES))})
    roles = Spec.checked(ROLES | {"pool": {"Low": [1, "high"]}})
    assert arms_of(table, roles, pool=False).names == tuple(NAMES)
    assert (arms_of(table, roles).names, list(arms_of(table, roles).counts)) == (
        ("Placebo", "Low", "Other"),
        [60, 120, 60],
    )
    assert plan(table, pool=roles.pool, control=0, active="Low").comparisons[0].trial.arm_sizes == (60, 120)


def test_a_pooled_arm_can_be_labelled_whether_or_not_it_is_compared():
    settings = {"pool": POOL, "control": "Placebo", "arm_labels": {"drug": "Any dose"}}
    assert plan(TRIAL, **settings, active="Drug").comparisons[0].trial.arm_labels == ("", "Any dose")
    assert plan(TRIAL, **settings, active="Other").comparisons[0].trial.arm_labels == ("", "")


def test_a_covariate_is_checked_against_the_pooled_arms():
    """It differs between the doses, and not between the drug and the placebo."""
    shift = TRIAL["arm"].map({"Low": -10, "High": 10}).fillna(0)
    frame, settings = TRIAL.assign(age=TRIAL["age"] + shift), {"control": "Placebo", "covariates": "age"}
    with pytest.raises(InputError, match="The arms differ in “age”"):
        plan(frame, **settings)
    assert len(plan(frame, pool=POOL, **settings).comparisons) == 2


@pytest.mark.parametrize(
    ("settings", "field", "message"),
    [
        ({"pool": {"Drug": ["Low", "Top"]}}, "pool", "no value “Top”"),
        ({"pool": {"Drug": ["Low", "low"]}}, "pool", "two or more different arms"),
        ({"pool": {" ": ["Low", "High"]}}, "pool", "no name"),
        ({"pool": POOL | {"Rest": ["Other", "Low"]}}, "pool", "“Low” is in both “Drug” and “Rest”"),
        ({"pool": {"other": ["Low", "High"]}}, "pool", "name of another arm"),
        ({"pool": POOL | {"DRUG": ["Other", "Placebo"]}}, "pool", "name of another arm"),
        ({"pool": {"All": NAMES}}, "pool", "pools every arm"),
        ({"pool": ["Low", "High"]}, "pool", "NAME=ARM,ARM"),
        ({"pool": ["Drug=Low", "Drug=High"]}, "pool", "“Drug” is given twice"),
        ({"pool": [["Low", "High"]]}, "pool", "must be a mapping"),
        ({"pool": POOL, "active": "Low"}, "active", "“Low” is pooled into “Drug”"),
        ({"pool": POOL, "control": "High"}, "control", "“High” is pooled into “Drug”"),
    ],
)
def test_a_wrong_pool_is_refused(settings, field, message):
    with pytest.raises(InputError, match=message) as refusal:
        plan(TRIAL, **{"control": "Placebo"} | settings)
    assert refusal.value.field == field


@pytest.fixture(scope="module")
def result():
    return analyze(TRIAL, pool=POOL, control="Placebo", active="Drug", outcome="amount", draws=300, threads=1)


def test_the_command_line_takes_words_or_json(result, tmp_path, capsys):
    TRIAL.to_csv(file := tmp_path / "trial.csv", index=False)
    in_words = [*command_words(result.spec.replace(pool=None), file), "--pool", "Drug=Low, High"]
    in_json = [*in_words[:-1], json.dumps(POOL)]
    for words in (command_words(result.spec, file), in_words, in_json):
        assert cli.run([*words[1:], "--json"]) == 0
        printed = json.loads(capsys.readouterr().out)["effects"]["nie"]["estimate"]
        assert printed == pytest.approx(result.effects().loc["nie", "estimate"], rel=1e-9)


def test_the_first_page_of_a_report_says_which_arms_were_pooled(result):
    assert "120 in Drug (pooled from “Low” and “High”) and 60 in Placebo" in randomised(result)


def test_a_project_keeps_the_pool(result, tmp_path):
    result.save(tmp_path / "trial.dpmed")
    loaded = dpmed.load(tmp_path / "trial.dpmed")
    assert (loaded.spec, loaded.plan.notes) == (result.spec, result.plan.notes)
    assert loaded.effects().equals(result.effects())
    assert set(loaded.plan.table.frame["arm"]) == set(NAMES)


def test_the_bundle_repeats_the_pooled_analysis_and_gives_r_the_merged_one(result, tmp_path, capsys):
    merged = dpmed.analyze(merged_beforehand(TRIAL), **dict(result.spec.replace(pool=None)), threads=1)
    for name, each in (("pooled", result), ("merged", merged)):
        (tmp_path / name).mkdir()
        unpacked(each, tmp_path / name)
    runpy.run_path(str(tmp_path / "pooled/repeat.py"))
    assert "The effects are identical." in capsys.readouterr().out
    for read_by_r in ("data/coded_1.csv", "results/no_confounding.csv"):
        assert (tmp_path / "pooled" / read_by_r).read_bytes() == (tmp_path / "merged" / read_by_r).read_bytes()

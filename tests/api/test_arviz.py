"""The draws convert for ArviZ, and summarise there as they do here."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from arviz_stats.base import array_stats
from xarray import DataTree

from dpmed import InputError
from tests.trials import analyze, from_counts, scored_trial, trial_t

QUICKLY = {"draws": 40, "warmup": 20, "threads": 1}


def means(draws):
    return draws.mean(["chain", "draw"])


def test_one_fit_has_chains_and_draws_under_the_settings_given():
    result, settings = analyze(trial_t(), **QUICKLY), {"scale": "risk_ratio", "chi": 1.3}
    posterior, effects = result.to_arviz(**settings)["posterior"], result.effects(**settings)
    assert dict(posterior.sizes) == {"chain": 4, "draw": 40}
    for name, row in effects.iterrows():
        assert posterior[name].median() == pytest.approx(row["median"])
    assert array_stats.ess(posterior["nie"].to_numpy()) == pytest.approx(effects.loc["nie", "ess"])
    assert '"scale": "risk_ratio"' in posterior.attrs["settings"]
    assert "Unfit to report" in posterior.attrs["warnings"]


@pytest.fixture(scope="module")
def many():
    frame = scored_trial(360, arms=3).assign(arm=lambda rows: np.array(["Usual", "Z/1", "A"])[rows["arm"]])
    roles = {"control": "Usual", "active": ["Z/1", "A"], "outcome": "amount", "mediator": ["other", "m"]}
    return analyze(frame, **roles, paths="separate", subgroup="sex", arm_labels={"A": "Shown"}, **QUICKLY)


def test_arms_mediators_and_subgroups_are_dimensions_with_the_datas_own_names(many):
    tree = many.to_arviz()
    assert tree["posterior"]["nie"].dims == ("chain", "draw", "active", "mediator")
    for group, table in (("posterior", many.effects()), ("subgroups", many.subgroups())):
        expected = table.xs("nie", level="effect")["mean"]
        assert means(tree[group]["nie"]).to_series().to_dict() == pytest.approx(expected.to_dict())
    alone = many.to_arviz(active="A", mediator="m", subgroup="F")
    assert "subgroups" not in alone
    assert means(alone["posterior"]["nie"]) == pytest.approx(many.subgroups().loc[("A", "m", "F", "nie"), "mean"])
    with pytest.raises(InputError, match="The choices are “Z/1” and “A”"):
        many.to_arviz(active="B")


def test_longer_chains_are_cut_with_a_warning_unless_their_fit_is_named():
    short, long = (analyze(scored_trial(arms=3), control=0, **QUICKLY | {"draws": draws}) for draws in (20, 40))
    uneven = replace(short, fits=(short.fits[0], long.fits[1]))
    with pytest.warns(UserWarning, match="from 20 to 40 draws a chain"):
        cut = uneven.to_arviz()["posterior"]["nie"].sel(active="2")
    whole = uneven.to_arviz(active="2")["posterior"]["nie"]
    assert (whole.sizes["draw"], cut.sizes["draw"]) == (40, 20)
    assert np.array_equal(cut, whole[:, :20])


def test_each_mediators_effect_lies_along_path_whatever_it_is_called():
    frame = scored_trial().rename(columns={"m": "total", "other": "a/b"})
    result = analyze(frame, mediator=["total", "a/b"], outcome="amount", **QUICKLY)
    posterior = result.to_arviz()["posterior"]
    assert means(posterior["nie_path"]).to_series().to_dict() == pytest.approx(result.paths()["mean"].to_dict())
    assert means(posterior["total"]) == pytest.approx(result.effects().loc["total", "mean"])


def test_what_is_withheld_or_not_interpretable_is_absent():
    apart = analyze(from_counts([(0, 0, 50, 10), (1, 1, 50, 25)]), **QUICKLY)
    assert set(apart.to_arviz()["posterior"].data_vars) == {"total", "r00", "r11"}
    no_total = analyze(trial_t(active_events=(6, 26)), **QUICKLY)
    assert no_total.effects().loc["total", "lower"] < 0 < no_total.effects().loc["total", "upper"]
    assert "proportion_mediated" not in no_total.to_arviz()["posterior"]


def test_an_old_arviz_is_given_its_own_container(many, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", SimpleNamespace(from_datatree=lambda tree: list(tree.children)))
    monkeypatch.setattr("dpmed.analysis.data_tree.version", lambda name: "0.23.4")
    assert many.to_arviz() == ["posterior", "subgroups"]
    monkeypatch.setattr("dpmed.analysis.data_tree.version", lambda name: "1.3.0")
    assert isinstance(many.to_arviz(), DataTree)


def test_without_xarray_the_error_says_what_to_install(many, monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(ImportError, match=r"dpmed\[arviz\]"):
        many.to_arviz()

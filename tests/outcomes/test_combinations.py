"""Each new mean with subgroups, several arms, missing values, sensitivity, the checks and a project."""

from functools import cache

import numpy as np
import pytest

import dpmed
from benchmarks.designs import simulate
from tests.outcomes.endpoints import analyze

MEANS = {
    "risk": ("competing", {"horizon": 2.2}),
    "restricted mean": ("competing", {"horizon": 2.2, "summary": "rmst"}),
    "rate": ("attacks", {}),
    "mean score": ("grades", {}),
    "threshold": ("grades", {"threshold": 3}),
}


@cache
def busy(name):
    frame, row = simulate(name, 1), np.arange(600)
    frame = frame.assign(z=frame.z * (1 + row // 2 % 2), m=frame.m.mask(row % 7 == 0), x1=frame.x1.mask(row % 11 == 0))
    sites = np.random.default_rng(0).choice(list("abcdefghijklmn"), 600)
    return analyze(name, frame.assign(site=sites), covariates=["x1", "site"], subgroup="x2", draws=100)


@pytest.mark.parametrize(("name", "view"), MEANS.values(), ids=MEANS)
def test_a_keyword_and_a_saved_setting_give_the_same_tables(name, view, tmp_path):
    result = busy(name)
    result.with_settings(**view).save(tmp_path / "a.dpmed")
    loaded = dpmed.load(tmp_path / "a.dpmed")
    for table in ("effects", "links", "means", "subgroups", "subgroup_differences", "tipping_points", "sensitivity"):
        assert getattr(loaded, table)().equals(getattr(result, table)(**view)), table
    draws = loaded.draws(confounding=0.3)
    assert np.allclose(draws.total, draws.nde + draws.nie)
    assert np.allclose(draws.total, loaded.draws().total)
    assert loaded.robustness(diagnostics=False).xs("x1", level="effect").estimate.notna().all()


@pytest.mark.parametrize(("name", "view"), MEANS.values(), ids=MEANS)
def test_comparison_fits_speak_of_the_same_mean(name, view):
    result = analyze(name, simulate(name, 0).assign(x1=lambda frame: frame.x1.mask(frame.index % 20 == 0)))
    result.other_models()
    for table in (result.other_models(**view), result.prior_sensitivity(**view)):
        totals = table.xs("total", level="effect")
        assert len(totals) == 3
        assert (abs(totals.estimate - result.effects(**view).estimate["total"]) < totals.sd).all()


@pytest.mark.parametrize(("name", "view"), MEANS.values(), ids=MEANS)
def test_chi_and_assumption_5_apply_to_a_chance_alone(name, view):
    fit = busy(name).with_settings(**view).fit(active="1")
    if fit.trial.family.departure == "chi":
        assert fit.effects(chi=1.5).estimate["nie"] != pytest.approx(fit.effects().estimate["nie"], abs=0.01)
        assert (fit.assumption5().estimate >= 0).all()
    else:
        with pytest.raises(dpmed.InputError, match="binary outcome"):
            fit.assumption5()

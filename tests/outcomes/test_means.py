"""Each mean of a time, a count or grades, in the sensitivity analyses and the comparison fits."""

import numpy as np
import pytest

import dpmed
from benchmarks.designs import simulate
from tests.outcomes.endpoints import analyze, fitted

MEANS = {
    "risk": ("competing", {"horizon": 2.2}),
    "restricted mean": ("competing", {"horizon": 2.2, "summary": "rmst"}),
    "rate": ("attacks", {}),
    "mean score": ("grades", {}),
    "threshold": ("grades", {"threshold": 3}),
}


@pytest.mark.parametrize(("name", "view"), MEANS.values(), ids=MEANS)
def test_a_keyword_and_a_setting_give_the_same_sensitivity(name, view):
    result = fitted(name, draws=100)
    for table in ("tipping_points", "sensitivity"):
        assert getattr(result.with_settings(**view), table)().equals(getattr(result, table)(**view)), table
    assert np.allclose(result.draws(**view, confounding=0.3).total, result.draws(**view).total)


@pytest.mark.slow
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
    fit = fitted(name, draws=100).with_settings(**view).fit()
    if fit.trial.family.departure == "chi":
        assert fit.effects(chi=1.5).estimate["nie"] != pytest.approx(fit.effects().estimate["nie"], abs=0.01)
        assert (fit.assumption5().estimate >= 0).all()
    else:
        with pytest.raises(dpmed.InputError, match="binary outcome"):
            fit.assumption5()

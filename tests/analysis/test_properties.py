"""What must hold for any trial and any settings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.trials import analyze, errors_apart, scored_trial

MODELS = {"dp": {}, "published": {"preset": "published"}, "regression": {"covariates": ["age", "sex"]}}
EFFECTS = ["total", "nde", "nie", "nde_total", "nie_pure"]
SLACK = 1e-6

assumptions = st.fixed_dictionaries(
    {
        "chi": st.floats(0.05, 20),
        "epsilon": st.floats(0, 25),
        "rho": st.floats(-0.999, 1),
        "theta": st.floats(0, 1),
        "tilt": st.sampled_from(["risk", "odds"]),
    }
)


@pytest.fixture(scope="module", params=MODELS)
def short_run(request):
    return analyze(scored_trial(), draws=25, **MODELS[request.param])


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(assumed=assumptions)
def test_effects_add_up(short_run, assumed):
    draws = short_run.draws(**assumed)
    assert np.allclose(draws.nde + draws.nie, draws.total)
    assert np.allclose(draws.nde_total + draws.nie_pure, draws.total)
    for scale in ("risk_ratio", "odds_ratio"):
        ratios = short_run.draws(scale=scale, **assumed)
        assert np.allclose(ratios.nde * ratios.nie, ratios.total)


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(assumed=assumptions)
def test_variance_bounds_keep_their_order(short_run, assumed):
    people = short_run.fit().between_people([assumed["theta"]], **assumed)
    rows = people.variances()
    assert (rows["difference"] >= -SLACK).all()
    assert (rows["sharp_bound"] <= rows["cauchy_schwarz_bound"] + SLACK).all()
    assert (rows["variance_correlated"] >= -SLACK).all()
    for case in people.in_practice().values():
        assert (case["gain"] + case["loss"] <= 1 + SLACK).all()


@pytest.mark.parametrize("model", ["dp", "regression"])
def test_row_order_labels_and_units_change_nothing(model):
    frame = scored_trial()
    changed = frame.sample(frac=1, random_state=0).assign(
        m=lambda t: 7.5 * t.m - 1000, age=lambda t: t.age * 365, sex=lambda t: t.sex.map({"F": "z", "M": "a"})
    )
    before, after = (analyze(each, **MODELS[model]).effects(chi=1.4).loc[EFFECTS] for each in (frame, changed))
    assert errors_apart(before, after).max() < 4


@pytest.mark.parametrize("model", MODELS)
def test_swapping_the_event_mirrors_the_effects(model):
    before, after = (analyze(scored_trial(), event=event, **MODELS[model]).effects().loc[EFFECTS] for event in (1, 0))
    assert errors_apart(before, after.assign(estimate=-after["estimate"])).max() < 4


def test_settings_become_the_defaults_without_a_refit(short_run):
    changed = short_run.with_settings(chi=1.5, level=0.9)
    assert changed.fit().posterior is short_run.fit().posterior
    pd.testing.assert_frame_equal(changed.effects(), short_run.effects(chi=1.5, level=0.9))
    assert short_run.spec.chi == 1

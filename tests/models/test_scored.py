"""The samplers of counts, grades and hazards, against the truths of simulated trials."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

from benchmarks.designs import DESIGNS, simulate, truth
from dpmed.estimands.natural import contrast_draws
from tests.trials import analyze, plan

REPLICATES, PEOPLE = 40, 2000
TOLERANCE = 4  # Monte Carlo errors
WITH_MISSING_MEDIATORS = ["lost_before_events", "lost_counts", "lost_grades"]


def worst_error(name, spoil=lambda design: None):
    """Of the mean and the spread of the effects' errors, in posterior SDs, from 0 and 1."""
    scores = []
    for replicate in range(REPLICATES):
        made = plan(simulate(name, replicate, PEOPLE), **DESIGNS[name].settings)
        sampler, trial = (
            made.model.sampler(made.comparisons[0].trial, made.spec, lambda: None),
            made.comparisons[0].trial,
        )
        spoil(sampler.design)
        chain = sampler.chain(np.random.default_rng(replicate))
        chain.warm_up(20)
        weights = trial.family.summarised(made.spec, trial).summary(trial, sampler.knots).weights[0]
        draws = chain.sample(80)
        means = draws.means if sampler.knots is None else np.einsum("zk,dkzm->dzm", weights, draws.arrays["curves"])
        effects = contrast_draws(means)
        scores.append([(effects[row].mean() - truth(name)[row]) / effects[row].std() for row in ("total", "nie")])
    errors = np.mean(scores, axis=0), np.log(np.std(scores, axis=0)) * np.sqrt(2)
    return np.abs(errors).max() * np.sqrt(REPLICATES)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_MISSING_MEDIATORS)
def test_effects_are_centred_on_the_truth_and_as_wide_as_their_errors(name):
    assert worst_error(name) < TOLERANCE


def blind_imputation(design):
    design.incomplete["first_child"] = len(design.models)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_MISSING_MEDIATORS)
def test_that_notices_an_imputation_that_ignores_the_outcome(name):
    assert worst_error(name, blind_imputation) > TOLERANCE


def hidden_cause(kind, rng, people=20_000):
    """The mediator does nothing. Its error and the outcome's, as normal scores, correlate at about c."""
    arm, (cause, own) = np.arange(people) % 2, rng.standard_normal((2, people))
    frame, error = pd.DataFrame({"arm": arm, "m": 0.5 * arm + (cause + own) / 2**0.5}), (cause + own) / 2**0.5
    if kind == "time":
        latent = np.exp(-0.7 * cause) * rng.exponential(3, people)
        frame, settings = frame.assign(t=latent.clip(max=2), y=latent < 2), {"time": "t", "mediator_time": 0}
        latent = -latent
    elif kind == "count":
        frame, settings = frame.assign(y=rng.poisson(np.exp(1 + 0.5 * cause))), {"outcome_type": "count"}
        latent = frame.y + rng.random(people)
    else:
        latent = cause + rng.logistic(size=people)
        frame, settings = frame.assign(y=np.digitize(latent, [-2, -0.5, 0.5, 2])), {"outcome_type": "ordinal"}
    return frame, settings, np.corrcoef(error, ndtri(pd.Series(latent).rank() / (people + 1)))[0, 1]


@pytest.mark.parametrize("kind", ["time", "count", "grades"])
def test_the_true_confounding_takes_away_most_of_a_real_hidden_causes_bias(kind):
    """c is an approximation for these outcomes, so a sixth of the bias may stay."""
    frame, settings, c = hidden_cause(kind, np.random.default_rng(0))
    result = analyze(frame, **settings, draws=50, warmup=20)
    biased, adjusted = (result.effects(confounding=each, diagnostics=False).estimate["nie"] for each in (0, c))
    assert abs(adjusted) < biased / 6


def test_random_slopes_do_not_drift_when_the_arms_lie_far_apart_in_the_mediator():
    """Each slope then doubles as an intercept, which the baseline takes up. Their SD is bounded by its prior's tail."""
    rng, clinic = np.random.default_rng(0), np.repeat(np.arange(24), 8)
    arm, (x, error) = clinic % 2, rng.standard_normal((2, len(clinic)))
    time = rng.exponential(2 * rng.lognormal(size=24)[clinic])
    frame = pd.DataFrame({"arm": arm, "m": 6 * arm + error, "x": x, "t": time.clip(max=2), "y": time < 2})
    made = plan(frame.assign(clinic=clinic), time="t", mediator_time=0, covariates=["x"], cluster="clinic")
    sampler = made.model.sampler(made.comparisons[0].trial, made.spec, lambda: None)
    chain, slope_sds = sampler.chain(rng), []
    for _ in range(200):
        chain.warm_up(25)
        slope_sds.append(chain._fitting.state.random_scales[-1])
    assert max(slope_sds) < 10 * sampler.design.random_terms["prior"][-1]

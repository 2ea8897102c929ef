"""Simulation-based calibration: with the truth drawn from the prior, its rank among the draws must be uniform."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_ndtr

from dpmed.models.regression.chain import RegressionChain
from dpmed.models.regression.design import END, START, lay_out
from dpmed.models.regression.terms import FIXED_BLOCKS
from tests.trials import plan

PEOPLE = 60
REPLICATES = 400
KEPT, THIN, WARMUP = 15, 25, 150
TOLERANCE = 4  # Monte Carlo errors


@pytest.fixture(scope="module")
def model():
    """A skewed mediator with an outlier, a numeric covariate and six sites. Its outcomes are replaced."""
    rng = np.random.default_rng(0)
    arm, age, site = np.arange(PEOPLE) % 2, rng.normal(size=PEOPLE), rng.choice(list("abcdef"), PEOPLE)
    m = np.append(rng.lognormal(0.4 * arm + 0.4 * age, 0.5)[1:], 30)
    y = np.where(rng.random(PEOPLE) < expit(-2 + age), np.nan, rng.integers(2, size=PEOPLE))
    frame = pd.DataFrame({"arm": arm, "m": m, "y": y, "age": age, "site": site})
    made = plan(frame, covariates=["age", "site"], effect_scale=0.4)
    trial = made.comparisons[0].trial
    return *lay_out(trial, made.spec), len(trial.lattice)


def draw_truth(rng, design, terms, people):
    """The model as it is defined: the scales, the coefficients, the sites' scales, and each person's predictor."""
    scales = np.append(terms.prior_scales[:FIXED_BLOCKS], rng.exponential(terms.prior_scales[FIXED_BLOCKS:]))
    coefficients = rng.normal(0, np.repeat(scales, np.diff(terms.block_edges)))
    site_scales = rng.exponential(terms.category_scales)
    common, departure = rng.normal(0, site_scales[:, np.newaxis], (2, design.level_edges[-1]))[:, people.levels[0]]
    sites = common + np.outer([-0.5, 0.5], departure)
    return scales, coefficients, site_scales, terms.loading * coefficients @ people.columns[terms.column] + sites


def features(design, terms, scales, coefficients, site_scales, predictors):
    """The log likelihood is the most sensitive to a sampler that misuses the data."""
    own = np.concatenate([predictors[arm, span[START] : span[END]] for arm, span in enumerate(design.spans)])
    likelihood = np.nansum(log_ndtr(design.outcome * own))
    return [
        likelihood,
        *predictors.mean(axis=1),
        *predictors[:, 0],
        *scales[FIXED_BLOCKS:],
        *site_scales,
        *coefficients,
    ]


def worst_error(model, replicates, spoil=lambda design, terms: (design, terms)):
    """The furthest that any feature's ranks are from uniform, in their mean or their spread."""
    design, terms, people, cells = model
    rng, ranks = np.random.default_rng(1), []
    for _ in range(replicates):
        truth = draw_truth(rng, design, terms, people)
        own = np.concatenate([truth[-1][arm, span[START] : span[END]] for arm, span in enumerate(design.spans)])
        signs = np.where(np.isnan(design.outcome), np.nan, np.sign(rng.normal(own)))
        observed = design._replace(outcome=signs.astype(np.float32))
        chain = RegressionChain(*spoil(observed, terms), people, cells, rng)
        chain.warm_up(WARMUP)
        state, draws = chain.state, []
        for _ in range(KEPT):
            chain.warm_up(THIN)
            drawn = state.scales, state.coefficients, state.level_scales[:, 0], state.predictors
            draws.append(features(observed, terms, *drawn))
        ranks.append((np.array(draws) < features(observed, terms, *truth)).sum(axis=0))
    uniform = (np.array(ranks) + rng.random(np.shape(ranks))) / (KEPT + 1) - 0.5
    means, spreads = uniform.mean(axis=0) * np.sqrt(12), (np.square(uniform).mean(axis=0) - 1 / 12) * np.sqrt(180)
    return np.abs([means, spreads]).max() * np.sqrt(replicates)


def test_the_binary_sampler_is_calibrated(model):
    assert worst_error(model, REPLICATES) < TOLERANCE


PLANTED_BUGS = {
    "priors too wide": lambda design, terms: (design, terms._replace(prior_scales=1.6 * terms.prior_scales)),
    "sites shrunk too far": lambda design, terms: (design, terms._replace(category_scales=terms.category_scales / 2)),
    "cross-products too large": lambda design, terms: (
        design._replace(fixed_products=2 * design.fixed_products),
        terms,
    ),
}


@pytest.mark.parametrize("bug", PLANTED_BUGS)
def test_calibration_notices_a_planted_bug(model, bug):
    assert worst_error(model, REPLICATES // 2, PLANTED_BUGS[bug]) > TOLERANCE

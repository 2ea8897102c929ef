"""The Dirichlet-process sampler's own arithmetic and variates, against numpy and scipy."""

import numba
import numpy as np
import pytest
from scipy import special, stats

from dpmed.models.dp.elementary import vector_decay, vector_log
from dpmed.models.dp.state import ATOM, GROUP, starting_processes
from dpmed.models.dp.sticks import break_sticks, fit_envelopes
from dpmed.models.dp.variates import binomial
from dpmed.spec import Spec

DRAWS = 50_000
TOLERANCE = 4  # Monte Carlo errors


def assert_follows(draws, cdf):
    points = np.unique(np.quantile(draws, [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99], method="lower"))
    expected = cdf(points)
    gaps = abs((draws[:, np.newaxis] <= points).mean(axis=0) - expected)
    assert (gaps <= TOLERANCE * np.sqrt(expected * (1 - expected) / len(draws))).all()


@numba.njit
def logs_and_decays(values):
    return [vector_log(each) for each in values], [vector_decay(each) for each in values]


def test_logarithm_and_exponential_agree_with_numpy():
    values = np.concatenate([np.geomspace(1e-300, 1e300, 2001), np.linspace(1e-3, 700, 20_001), [1, 1 + 1e-12]])
    logs, decays = logs_and_decays(values)
    np.testing.assert_allclose(logs, np.log(values), rtol=1e-13)
    np.testing.assert_allclose(decays, np.exp(-values), rtol=1e-13, atol=1e-303)


@numba.njit
def binomials(rng, trials, chance):
    return [binomial(rng, trials, chance) for _ in range(DRAWS)]


@pytest.mark.parametrize(
    ("trials", "chance"), [(1, 0.3), (12, 0.9), (200, 0.04), (40, 0.6), (50_000, 0.5), (9, 0.0), (9, 1.0)]
)
def test_binomial_draws_follow_the_binomial(trials, chance):
    assert_follows(np.array(binomials(np.random.default_rng(0), trials, chance)), stats.binom(trials, chance).cdf)


@numba.njit
def fill_with_new_atoms(rng, atoms, groups, processes):
    """Each breaks a whole stick, so that its weight is its share."""
    fit_envelopes(processes[0])
    for index in range(len(atoms) - 1):
        groups[0].leftover, groups[0].atoms = 1.0, index
        break_sticks(rng, atoms, groups[0], processes[0], 1 - 1e-15, 50)


@pytest.mark.parametrize(
    "base", [(1, 0.05, 0.3, 9, 9), (0, 9, 9, 0.7, 4), (0.3, 30, 0.9, 1, 2.5), (0.8, 0.01, 70, 10_000, 3000)]
)
def test_new_atoms_follow_the_base_and_their_sticks_are_independent_of_them(base):
    rng, atoms = np.random.default_rng(0), np.zeros(DRAWS + 1, ATOM)
    fill_with_new_atoms(
        rng, atoms, np.zeros(1, GROUP), starting_processes(rng, Spec(base=base, k_range=(7, 7)).dp_prior())
    )
    logits, weights, locations = (atoms[name][:-1] for name in ("logit", "weight", "location"))
    first, second = stats.betaprime(*base[1:3]), stats.betaprime(*base[3:])
    assert_follows(logits, lambda at: base[0] * first.cdf(np.exp(at)) + (1 - base[0]) * second.cdf(np.exp(at)))
    for half in (logits < np.median(logits), logits >= np.median(logits)):
        assert_follows(weights[half], stats.beta(1, 7).cdf)
    np.testing.assert_array_equal(locations, (special.expit(logits) * 50).astype(int).clip(max=49))
    np.testing.assert_allclose(atoms["softplus"][:-1], np.logaddexp(0, logits), atol=1e-13)

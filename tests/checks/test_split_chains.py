"""The convergence statistics, against ArviZ's."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from dpmed.checks import split_chains

IN_ARVIZ = {
    split_chains.rhat: lambda draws: array_stats.rhat(draws, method="split"),
    split_chains.ess: lambda draws: array_stats.ess(draws, method="mean"),
    split_chains.tail_ess: lambda draws: array_stats.ess(draws, method="tail", prob=(0.05, 0.95)),
    split_chains.mean_mcse: lambda draws: array_stats.mcse(draws, method="mean"),
    split_chains.median_mcse: lambda draws: array_stats.mcse(draws, method="median"),
}


@pytest.mark.slow
@pytest.mark.parametrize("chains", [2, 4])
@pytest.mark.parametrize("length", [4, 5, 6, 9, 10, 13, 30, 401, 1000])
def test_they_are_those_of_arviz(chains, length):
    noise = np.random.default_rng([chains, length]).normal(size=(4, chains, length))
    plain = np.concatenate([lfilter([1], [1, -memory], noise) for memory in (-0.9, -0.3, 0, 0.5, 0.95, 1)])
    apart, two_valued = (
        plain + np.arange(chains)[:, np.newaxis],
        1.0 * (plain > np.median(plain, (1, 2))[:, None, None]),
    )
    draws = np.concatenate([plain, apart, np.exp(plain / 4), two_valued])
    with np.errstate(divide="ignore", invalid="ignore"):
        for ours, theirs in IN_ARVIZ.items():
            assert ours(draws) == pytest.approx(theirs(draws), rel=1e-9, nan_ok=True), ours.__name__

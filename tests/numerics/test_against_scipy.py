"""The compiled arithmetic, each to the accuracy that its docstring claims."""

import numba
import numpy as np
import pytest
from scipy import linalg, special, stats

from dpmed.numerics import exponential, linear, normal

SCORES = np.linspace(-5.99, 5.99, 20_001)
FAR_LEFT = np.linspace(-40, -6, 200)
POWERS = np.linspace(-20, 20, 20_001, dtype=np.float32)


def each(step, values):
    return numba.njit(lambda values: np.array([step(value) for value in values]))(values)


def inverse_mills(scores):
    return np.exp(stats.norm.logpdf(scores) - special.log_ndtr(scores))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "exact", "values", "tolerance"),
    [
        (normal.normal_cdf, special.ndtr, 2 * SCORES, {"atol": 1e-6}),
        (normal.vector_normal_cdf, special.ndtr, np.float32(2 * SCORES), {"atol": 2e-6}),  # and float32's rounding
        (normal.log_normal_cdf, special.log_ndtr, SCORES, {"atol": 2e-6}),
        (normal.inverse_mills, inverse_mills, SCORES, {"atol": 1e-6}),
        (normal.normal_quantile, special.ndtri, np.linspace(0.001, 0.999, 20_001), {"atol": 2e-6}),
        # Beyond the tables, these follow their asymptotes.
        (normal.log_normal_cdf, special.log_ndtr, FAR_LEFT, {"rtol": 0.02}),
        (normal.inverse_mills, inverse_mills, FAR_LEFT, {"rtol": 0.01}),
        (exponential.vector_exp, np.exp, POWERS, {"rtol": 1e-5}),
        (exponential.vector_expit, special.expit, POWERS, {"rtol": 1e-5}),
        (exponential.vector_risk, lambda x: -np.expm1(-x), np.geomspace(1e-12, 50, 2001, dtype="f4"), {"rtol": 1e-4}),
    ],
)
def test_a_function(step, exact, values, tolerance):
    np.testing.assert_allclose(each(step, values), exact(values.astype(float)), **{"rtol": 0} | tolerance)


@pytest.mark.parametrize("mean", [-30.0, -2.51, -2.49, 0.0, 2.0, 8.0])
def test_a_truncated_normal_draw_on_both_sides_of_its_switch(mean):
    draws = _positive_draws(np.random.default_rng(0), mean)
    assert stats.kstest(draws, stats.truncnorm(-mean, np.inf, mean).cdf).pvalue > 0.001
    wrong = mean - 0.1 * (1 + abs(mean))
    assert stats.kstest(draws, stats.truncnorm(-wrong, np.inf, wrong).cdf).pvalue < 0.001


@numba.njit
def _positive_draws(rng, mean):
    return np.array([normal.positive_normal(rng, mean) for _ in range(50_000)])


def test_a_cholesky_solve_of_a_leading_block():
    rng, size = np.random.default_rng(0), 9
    columns, vector = rng.normal(size=(40, 12)), rng.normal(size=12)
    matrix = columns.T @ columns
    exact = linalg.solve(matrix[:size, :size], vector[:size], assume_a="pos")

    @numba.njit
    def solve(matrix, vector, size):
        linear.factorise(matrix, size)
        linear.solve_lower(matrix, vector, size)
        linear.solve_upper(matrix, vector, size)

    solve(matrix, vector, size)
    np.testing.assert_allclose(vector[:size], exact, rtol=1e-10)

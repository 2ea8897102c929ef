"""A long run's sensitivity analysis goes through its draws in blocks, which must save memory and change nothing."""

import pandas as pd
import pytest

from benchmarks import sensitivity_memory as memory
from dpmed.sensitivity import blocks, counterfactuals

RANGES = {"chi": (0.8, 1.5), "rho": (0.0, 0.7), "missing_shift": memory.SHIFT}
FUNCTIONS = {
    "effects": lambda result: result.means(**RANGES),
    "confounding": lambda result: result.effects(confounding=(-0.99, 0.99)),
    "grid": lambda result: result.sensitivity(tilt="odds", missing_shift=memory.SHIFT),
    "tipping points": lambda result: result.tipping_points(rho=(0.0, 0.7)),
    "missing tipping points": lambda result: result.missing_tipping_points(chi=1.1),
    "assumption 5": lambda result: result.assumption5(**RANGES),
}


@pytest.fixture(scope="module")
def result():
    return memory.analysed({"outcome": "event", "draws": 700})


@pytest.mark.slow
@pytest.mark.parametrize("name", FUNCTIONS)
def test_blocks_give_the_numbers_of_one_pass_in_little_memory(result, name, monkeypatch):
    in_blocks = FUNCTIONS[name](memory.with_draws_alone(result))
    assert memory.peak_over_draws(result, FUNCTIONS[name]) < 1.5
    monkeypatch.setattr(blocks, "BLOCK_DRAWS", 10**6)
    monkeypatch.setattr(counterfactuals, "KEPT_DRAWS", 10**6)
    pd.testing.assert_frame_equal(FUNCTIONS[name](memory.with_draws_alone(result)), in_blocks, check_exact=True)

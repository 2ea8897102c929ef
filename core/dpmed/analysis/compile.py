"""Compiling every kernel ahead of need."""

from collections.abc import Callable
from functools import cache
from typing import Any

from dpmed.analysis.controlled import controlled
from dpmed.analysis.plan import make_plan
from dpmed.analysis.run import FEWEST_DRAWS, Run
from dpmed.example import EXAMPLE_SPEC, example_table
from dpmed.example.any_family import family_example
from dpmed.sensitivity.copula import joint_shares

BRIEFLY: dict[str, Any] = {"chains": 1, "warmup": 1, "draws": FEWEST_DRAWS, "seed": 0}


def compile_kernels(between_steps: Callable[[], object] = lambda: None) -> None:
    """Run each usual kernel once on the example, those needed soonest first. `between_steps` may raise to give up.

    The first call for each user compiles and caches them, and later calls only load them.
    """
    table, spec = example_table(), EXAMPLE_SPEC.replace(**BRIEFLY)
    fit = Run(make_plan(table, spec)).finish().fit()
    adjusted = cache(lambda: Run(make_plan(table, spec.replace(covariates=("age", "sex")))).finish().fit())
    steps: list[Callable[[], object]] = [
        lambda: (fit.effects(confounding=0.1), fit.effects(chi=2)),
        fit.assumption5,
        lambda: joint_shares(fit.posterior.shares[0], 0.5),
        adjusted,
        lambda: controlled(adjusted(), diagnostics=False),
        lambda: fit.effects(missing_shift=(1, 1)),
    ]
    for step in steps:
        between_steps()
        step()


def compile_family(family: str, between_steps: Callable[[], object] = lambda: None) -> None:
    """Its scored kernel is slow to compile and few analyses need it, so it waits until that outcome is chosen."""
    table, spec = family_example(family)
    # With clusters, every outcome is fitted by its scores.
    fit = Run(make_plan(table, spec.replace(cluster="site", **BRIEFLY))).finish().fit()
    between_steps()
    controlled(fit, diagnostics=False)

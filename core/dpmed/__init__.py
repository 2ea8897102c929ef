"""Bayesian nonparametric mediation analysis of randomised trials."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dpmed.errors import InputError
from dpmed.version import __version__

if TYPE_CHECKING:
    from dpmed.api import analyze, implied_effects, load, load_plan, plan_trial, power
    from dpmed.planned import Planned
    from dpmed.result import Result
    from dpmed.spec import Spec
    from dpmed.spec.planning import Protocol

__all__ = [
    "InputError", "Planned", "Protocol", "Result", "Spec", "__version__", "analyze", "implied_effects", "load",
    "load_plan", "plan_trial", "power",
]  # fmt: skip

# Imported on first use, so that `dpmed --help` and the window do not wait for numba and pandas.
_HOMES = {"Planned": "dpmed.planned", "Protocol": "dpmed.spec.planning", "Result": "dpmed.result", "Spec": "dpmed.spec"}
_HOMES |= dict.fromkeys(("analyze", "implied_effects", "load", "load_plan", "plan_trial", "power"), "dpmed.api")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dpmed' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)

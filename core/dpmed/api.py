"""The Python face of dpmed."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.plan import make_plan
from dpmed.analysis.run import Run
from dpmed.data.load import Data, load_table
from dpmed.errors import InputError
from dpmed.planned import Planned
from dpmed.planning.pilot import protocol_from
from dpmed.planning.study import Study
from dpmed.planning.table import implied_table
from dpmed.result import Result
from dpmed.spec import Spec


def analyze(data: Data, *, threads: int | None = None, **settings: Any) -> Result:
    """Fit a trial, given as a path or a DataFrame. The settings are the fields of `dpmed.Spec`.

    Raises `InputError`, before any sampling, if the data or the settings cannot be analysed.
    """
    if settings.get("plan") is not None:
        from dpmed.project.plans import under_plan  # slow to import

        settings = under_plan(settings)
    spec = Spec.checked(settings)
    return Result.of(Run(make_plan(load_table(data, spec), spec), threads).finish())


def load(path: str | os.PathLike[str], analysis: str | None = None) -> Result:
    """A saved result, with the same numbers and no refit. `analysis` names one of several in the project."""
    from dpmed.project import choose_analysis, open_project  # slow to import
    from dpmed.project.sources import source_notice

    chosen = choose_analysis(open_project(path), analysis)
    if chosen.result is None:
        raise InputError(f"“{chosen.name}” was saved before it was run.", fix="Run it with dpmed rerun.")
    if (notice := source_notice(chosen.result.plan.table, chosen.result.spec)) and notice.kind != "unchecked":
        warnings.warn(f"{notice.text} This result is of the data as they were.", stacklevel=2)
    return Result.of(chosen.result)


def power(
    *,
    sizes: Sequence[int] | None = None,
    effect_on_mediator: float | None = None,
    effect_on_outcome: float | None = None,
    direct_effect: float | None = None,
    target: float | None = None,
    replicates: int | None = None,
    seed: int | None = None,
    pilot: Result | Fit | None = None,
    threads: int | None = None,
    **terms: Any,
) -> pd.DataFrame:
    """Simulate trials of these total sizes, and analyse each as `analyze` would.

        dpmed.power(sizes=[100, 200], effect_on_mediator=0.5, effect_on_outcome=0.3, direct_effect=0, seed=1)

    The table is indexed by size. `power` is the share of trials whose indirect effect's interval excludes zero,
    `mcse` its Monte Carlo error, and `width` the interval's mean width. `power_total` and so on are the total's.

    By default both variables are normal with error SD 1, and the effects are their regression coefficients. `terms`
    are the other fields of `dpmed.Protocol`. With a `target`, or no sizes, the row that `meets_target` is the size
    with that power. A `pilot` supplies the terms that are left out, and adds `assurance`.
    """
    effects = {"effect_on_mediator": effect_on_mediator, "effect_on_outcome": effect_on_outcome}
    terms |= effects | {"direct_effect": direct_effect, "sizes": sizes, "target": target}
    protocol = protocol_from(terms | {"replicates": replicates, "seed": seed}, pilot)
    return Planned(**dict(Study(protocol, threads, curve=False).finish())).power()


def plan_trial(*, pilot: Result | Fit | None = None, threads: int | None = None, **terms: Any) -> Planned:
    """Like `power`, but with a whole curve, and the plan can be saved and written out as a document."""
    return Planned(**dict(Study(protocol_from(terms, pilot), threads).finish()))


def implied_effects(*, pilot: Result | Fit | None = None, **terms: Any) -> pd.DataFrame:
    """The true total, direct and indirect effects under the terms of `power`, with no simulation."""
    return implied_table(protocol_from(terms, pilot))


def load_plan(path: str | os.PathLike[str]) -> Planned:
    """The plan in a project, with the same numbers and no simulation."""
    from dpmed.project.plans import open_plan  # slow to import

    return Planned(**dict(open_plan(path)))

"""A result as JSON. A withheld or undefined number is null."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis import moderation
from dpmed.analysis.controlled import fixed_labels
from dpmed.analysis.fit import Fit
from dpmed.analysis.sensitivity import sensitivity_grid, tipping_points
from dpmed.cli.output import Output
from dpmed.data.build.privacy import steps_to_report
from dpmed.progress import Progress
from dpmed.report.accounts import account_of
from dpmed.report.names import outcome_measure
from dpmed.report.tables.cells import has_assumption5, one_scale_fits
from dpmed.result import Result


def _plain(row: dict[Any, Any]) -> dict[str, Any]:
    return {name: None if isinstance(cell, float) and not np.isfinite(cell) else cell for name, cell in row.items()}


def _nested(table: pd.DataFrame) -> Any:
    """One level of keys for each level of the index. A numbered last level becomes a list."""
    nest: dict[str, Any] = {}
    for key, row in zip(table.index, table.to_dict("records"), strict=True):
        path = ["table", *(key if isinstance(key, tuple) else [key])]
        numbered = not isinstance(path[-1], str)
        *outer, last = path[:-1] if numbered else path
        inner = nest
        for name in outer:
            inner = inner.setdefault(name, {})
        if numbered:
            inner.setdefault(last, []).append(_plain(row))
        else:
            inner[last] = _plain(row)
    return nest.get("table", [])


def _of_each(result: Result, fits: list[Fit], table_of: Callable[[Fit], pd.DataFrame]) -> Any:
    """Keyed as the result's own tables are. Each fit's table may have an index of its own, or no rows."""
    varying = [at for at in (0, 1) if len({each.key[at] for each in result.plan.comparisons}) > 1]
    nest: dict[str, Any] = {}
    for fit in fits:
        *outer, last = ["table", *(str(fit.comparison.key[at]) for at in varying)]
        inner = nest
        for name in outer:
            inner = inner.setdefault(name, {})
        inner[last] = _nested(table_of(fit))
    return nest["table"]


def _fixed_at(fit: Fit) -> pd.DataFrame:
    return pd.Series(fixed_labels(fit)).to_frame("value")


def _by_fit(result: Result, output: Output) -> dict[str, Any]:
    """The tables that not every fit has, or has in the same shape."""
    trial, whole, scaled = result.fits[0].trial, result.whole_fits, one_scale_fits(result)
    grid: dict[str, Any] = output.grid
    wanted: dict[str, tuple[list[Fit], Callable[[Fit], pd.DataFrame]]] = {
        "links": (whole, Fit.links),
        "mediator_links": (whole * (trial.several and trial.ordered), Fit.mediator_links),
        "fixed_at": (whole, _fixed_at),
        "moderated_links": (whole * bool(trial.moderator), moderation.moderated_links),
        "moderation_regions": (whole * bool(trial.moderator), moderation.moderation_regions),
        "assumption5": (scaled * has_assumption5(result), Fit.assumption5),
        "assumption5_in_practice": (scaled * has_assumption5(result), Fit.assumption5_in_practice),
        "sensitivity": (scaled * output.shows("sensitivity"), lambda fit: sensitivity_grid(fit, **grid)),
        "tipping_points": (scaled * output.shows("tipping_points"), tipping_points),
    }
    return {name: _of_each(result, fits, table_of) for name, (fits, table_of) in wanted.items() if fits}


def result_json(result: Result, output: Output, changes: Sequence[str], progress: Progress) -> str:
    tables = {"effects": result.effects(), "means": result.means(), "controlled": result.controlled()}
    trial = result.fits[0].trial
    if trial.several:
        tables |= {"paths": result.paths(), "path_differences": result.path_differences()}
    if trial.moderator:
        tables |= {"moderation": result.moderation(), "moderation_change": result.moderation_change()}
    if result.family.has_curves:
        tables["summaries"] = result.summaries()
    if result.has_subgroups:
        tables |= {"subgroups": result.subgroups(), "subgroup_differences": result.subgroup_differences()}
    tables |= {"flow": result.flow(), "column_types": result.column_types()}
    if result.spec.cluster:
        tables["clusters"] = result.clusters()
    if result.spec.imputation:
        tables["missing_information"] = result.missing_information()
    tables |= {"convergence": result.convergence(), "overlap": result.overlap()}
    if output.shows("robustness"):
        tables["robustness"] = result.robustness()
    if output.shows("influence"):
        tables["influence"] = result.influence(progress)
    if output.shows("missing_tipping_points") and result.has_missing_outcomes:
        tables["missing_tipping_points"] = result.missing_tipping_points()
    if output.shows("missing_tipping_points") and result.has_early_censoring:
        tables["censoring_tipping_points"] = result.censoring_tipping_points()
    if output.shows("checks"):
        tables["checks"] = result.checks(progress)
    if output.shows("priors"):
        tables["priors"] = result.prior_sensitivity(progress)
    if output.shows("other_models"):
        tables["other_models"] = result.other_models(progress)
    about = {
        "arms": {
            "control": result.fits[0].trial.arm_names[0],
            "active": list(dict.fromkeys(fit.trial.arm_names[1] for fit in result.fits)),
        },
        "compared": {"measure": outcome_measure(trial), **account_of(trial).choice},
        **({"arrangement": trial.clusters.arrangement} if trial.clusters else {}),
        "model": result.model,
        "why": result.plan.why,
        "complete": result.complete,
        "converged": result.converged,
        "warnings": result.warnings,
        "notes": [*steps_to_report(result.plan.table, result.spec.build), *result.plan.notes],
        "seed": result.spec.seed,
        "spec": result.spec.model_dump(mode="json"),
        "checksum": result.checksum,
        "versions": dict(result.versions),
    }
    document = {name: _nested(table) for name, table in tables.items()} | _by_fit(result, output) | about
    return json.dumps(document | ({"changes": list(changes)} if changes else {}), indent=1, allow_nan=False)

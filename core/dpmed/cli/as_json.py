"""A result as JSON. A withheld or undefined number is null."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dpmed.cli.output import Output
from dpmed.data.build.privacy import steps_to_report
from dpmed.progress import Progress
from dpmed.report.accounts import account_of
from dpmed.report.names import outcome_measure
from dpmed.result import Result


def _plain(row: dict[Any, Any]) -> dict[str, Any]:
    return {name: None if isinstance(cell, float) and not np.isfinite(cell) else cell for name, cell in row.items()}


def _nested(table: pd.DataFrame) -> dict[str, Any]:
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
    return nest["table"]


def result_json(result: Result, output: Output, changes: Sequence[str], progress: Progress) -> str:
    tables = {"effects": result.effects(), "means": result.means(), "links": result.links()}
    if not result.family.assumption5_obstacle:
        tables["assumption5"] = result.assumption5()
        tables["assumption5_in_practice"] = result.assumption5_in_practice()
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
    if output.shows("sensitivity"):
        tables["sensitivity"] = result.sensitivity(**output.grid)
    if output.shows("tipping_points"):
        tables["tipping_points"] = result.tipping_points()
    if output.shows("missing_tipping_points") and result.has_missing_outcomes:
        tables["missing_tipping_points"] = result.missing_tipping_points()
    if output.shows("checks"):
        tables["checks"] = result.checks(progress)
    if output.shows("priors"):
        tables["priors"] = result.prior_sensitivity(progress)
    if output.shows("other_models"):
        tables["other_models"] = result.other_models(progress)
    trial = result.fits[0].trial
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
    document = {name: _nested(table) for name, table in tables.items()} | about
    return json.dumps(document | ({"changes": list(changes)} if changes else {}), indent=1, allow_nan=False)

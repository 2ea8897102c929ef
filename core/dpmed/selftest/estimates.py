"""Estimates under both models and for every kind of outcome, against stored values.

Another processor may round differently, and its chains then differ even with the same seed. The comparison is
therefore to Monte Carlo error, measured as the spread of each number over many seeds.
"""

import json
from collections.abc import Callable
from functools import partial

import pandas as pd

from dpmed.api import analyze
from dpmed.data.table import Table
from dpmed.example import EXAMPLE_SPEC, example_table
from dpmed.example.any_family import family_example
from dpmed.models import MODELS
from dpmed.outcomes import FAMILIES
from dpmed.result import Result
from dpmed.selftest.stored import STORED, Mismatch
from dpmed.spec import Spec
from dpmed.spec.keywords import SensitivityKeywords

EXPECTED = STORED / "expected.json"
TOLERANCE = 6  # in Monte Carlo errors: wide enough for a hundred numbers whose errors are themselves estimated
SEED = 0  # which the stored values do not use


def _example(model: str) -> tuple[Table, Spec]:
    covariates = ("age", "sex", "baseline_bmi") if MODELS[model].takes_covariates else ()
    return example_table(), EXAMPLE_SPEC.replace(model=model, covariates=covariates)


def _designed() -> tuple[Table, Spec]:
    table, spec = family_example("numeric")
    return table, spec.replace(mediator=(*spec.mediator, "second_mediator"), cluster="site")


ANALYSES: dict[str, Callable[[], tuple[Table, Spec]]] = {
    **{f"Model: {model.label}": partial(_example, name) for name, model in MODELS.items()},
    **{f"Outcome: {family.title}": partial(family_example, name) for name, family in FAMILIES.items()},
    "Clusters and two mediators": _designed,
}


def fit(analysis: str, seed: int = SEED) -> Result:
    table, spec = ANALYSES[analysis]()
    return analyze(table, **spec.replace(chains=4, draws=1000, seed=seed).model_dump(exclude_defaults=True))


def estimates(result: Result) -> pd.Series:
    tables = {"": result.effects().loc[["total", "nde", "nie"], ["mean", "sd", "lower", "upper"]]}
    if result.spec.mediator == EXAMPLE_SPEC.mediator:  # in whose units ε is
        violated: SensitivityKeywords = {"chi": 1.3, "epsilon": 50, "rho": 0.3}
        tables[", with chi 1.3"] = result.effects(**violated).loc[["nde", "nie"], ["mean"]]
        tables[", under Assumption 5"] = result.assumption5(**violated)[["mean"]]
    if result.fits[0].trial.several:
        tables[", by path"] = result.paths()[["mean", "sd"]]
    return pd.Series(
        {
            f"{row} {column}{setting}": value
            for setting, table in tables.items()
            for (row, column), value in table.stack().items()
        }
    )


def compare_estimates(analysis: str, found: pd.Series) -> str:
    """The comparison as a table. Raises `Mismatch` if any number is missing or too far out."""
    table = pd.DataFrame.from_dict(json.loads(EXPECTED.read_bytes())[analysis], orient="index")
    table.insert(0, "found", found)
    table["errors apart"] = (table["found"] - table["stored"]).abs() / table["error"]
    text = table.to_string(float_format="{:.5f}".format, formatters={"errors apart": "{:.1f}".format})
    if (wrong := ~(table["errors apart"] <= TOLERANCE)).any():
        raise Mismatch(f"{wrong.sum()} of {len(table)} numbers are over {TOLERANCE} Monte Carlo errors out.\n{text}")
    return f"All {len(table)} numbers are within {TOLERANCE} Monte Carlo errors of the stored values.\n{text}"

"""The example's estimates under both models, against stored values.

Another processor may round differently, and its chains then differ even with the same seed. The comparison is
therefore to Monte Carlo error, measured as the spread of each number over many seeds.
"""

import json

import pandas as pd

from dpmed.api import analyze
from dpmed.example import EXAMPLE_SPEC, example_table
from dpmed.models import MODELS
from dpmed.result import Result
from dpmed.selftest.stored import STORED, Mismatch
from dpmed.spec.keywords import SensitivityKeywords

EXPECTED = STORED / "expected.json"
TOLERANCE = 6  # in Monte Carlo errors: wide enough for dozens of numbers whose errors are themselves estimated
SEED = 0  # which the stored values do not use


def fit_example(model: str, seed: int = SEED) -> Result:
    covariates = ("age", "sex", "baseline_bmi") if MODELS[model].takes_covariates else ()
    spec = EXAMPLE_SPEC.replace(model=model, covariates=covariates, chains=4, draws=1000, seed=seed)
    return analyze(example_table(), **spec.model_dump(exclude_defaults=True))


def estimates(result: Result) -> pd.Series:
    violated: SensitivityKeywords = {"chi": 1.3, "epsilon": 50, "rho": 0.3}
    tables = {
        "": result.effects().loc[["total", "nde", "nie"], ["mean", "sd", "lower", "upper"]],
        ", with chi 1.3": result.effects(**violated).loc[["nde", "nie"], ["mean"]],
        ", under Assumption 5": result.assumption5(**violated)[["mean"]],
    }
    return pd.Series(
        {
            f"{row} {column}{setting}": value
            for setting, table in tables.items()
            for (row, column), value in table.stack().items()
        }
    )


def compare_estimates(model: str, found: pd.Series) -> str:
    """The comparison as a table. Raises `Mismatch` if any number is missing or too far out."""
    table = pd.DataFrame.from_dict(json.loads(EXPECTED.read_bytes())[model], orient="index")
    table.insert(0, "found", found)
    table["errors apart"] = (table["found"] - table["stored"]).abs() / table["error"]
    text = table.to_string(float_format="{:.5f}".format, formatters={"errors apart": "{:.1f}".format})
    if (wrong := ~(table["errors apart"] <= TOLERANCE)).any():
        raise Mismatch(f"{wrong.sum()} of {len(table)} numbers are over {TOLERANCE} Monte Carlo errors out.\n{text}")
    return f"All {len(table)} numbers are within {TOLERANCE} Monte Carlo errors of the stored values.\n{text}"

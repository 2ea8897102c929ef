"""What a project holds, in memory and in its manifest."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from dpmed.analysis.fitted import Fitted
from dpmed.data.table import Table
from dpmed.planning.findings import TrialPlan
from dpmed.spec import Spec

FORMAT = "dpmed project"
FORMAT_VERSION = 2
MANIFEST = "manifest.json"


@dataclass(frozen=True, eq=False)
class Analysis:
    """`spec` and `table` are as the user has them now. The result keeps those that it was made from."""

    name: str
    spec: Spec
    table: Table | None = None
    source: str | None = None  # the path of the file that the table was read from
    result: Fitted | None = None


@dataclass(frozen=True, eq=False)
class Project:
    analyses: tuple[Analysis, ...]
    current: int = 0
    plan: TrialPlan | None = None  # with one, there need be no analysis


class TableRecord(BaseModel):
    folder: str  # holds cells.parquet and excluded.parquet
    checksum: str
    value_labels: dict[str, list[tuple[Any, str]]]  # pairs, since JSON would turn numeric keys into text
    about: dict[str, Any]  # the table's other fields


class FitRecord(BaseModel):
    folder: str  # holds a .npy file for the lattice's values, each part of the posterior, each trace and each array
    key: tuple[str, str, str | None]
    chains: int
    traces: list[str]
    complete: bool
    arrays: list[str] = []
    explained: list[float] = []  # with residuals.npy, the posterior's adjustments
    profiles: list[str] = []  # the names of each set's arrays
    knots: list[float] | None = None


class VariableRecord(BaseModel):
    role: Literal[
        "treatment",
        "outcome",
        "mediator",
        "auxiliary",
        "covariate",
        "subgroup",
        "follow_up",
        "cluster",
        "weights",
        "imputation",
    ]
    name: str
    label: str
    levels: tuple[str, ...] | None
    unordered: bool = False


class CodingRecord(BaseModel):
    folder: str  # holds rows.npy, and variable0.npy onwards
    family: str
    family_fields: dict[str, Any] = {}
    variables: list[VariableRecord]
    disclosures: list[str]
    moderator: str | None = None


class ResultRecord(BaseModel):
    spec: Spec
    table: int
    made: str
    versions: dict[str, str]
    out_of_date: bool
    fits: list[FitRecord]
    coding: CodingRecord | None = None  # format 1 has none


class AnalysisRecord(BaseModel):
    name: str
    spec: Spec
    table: int | None
    source: str | None
    result: ResultRecord | None


class Manifest(BaseModel):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    written_by: str
    current: int
    tables: list[TableRecord]
    analyses: list[AnalysisRecord]
    plan: TrialPlan | None = None
    sha256: dict[str, str]  # of every other member of the archive
    seal: str = ""  # of the manifest itself


def seal_of(fields: dict[str, Any]) -> str:
    """Were a setting such as the event edited, the draws would be shown under the wrong name."""
    return hashlib.sha256(json.dumps(fields | {"seal": None}, sort_keys=True).encode()).hexdigest()

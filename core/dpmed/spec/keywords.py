"""The settings that need no refit, as the keywords that an editor offers. A test holds them to `Spec`'s fields."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from dpmed.spec.presentation import Better, Paper
from dpmed.spec.sensitivity import Scale, Summary, Tilt, Value

Level = str | float  # a value of a column: as it is stored, or its label
Levels = Level | Sequence[Level]
Names = str | Sequence[str]
FilePath = str | os.PathLike[str]


class _BesideTheGrid(TypedDict, total=False):
    confounding: Value
    confounded: str | None
    tilt: Tilt
    theta: float
    group_size: int | None
    missing_shift: tuple[float, float]
    scale: Scale
    summary: Summary | None
    horizon: float | None
    threshold: Level | None
    fixed_at: Levels
    level: float


class SensitivityKeywords(_BesideTheGrid, total=False):
    chi: Value
    delta: Value
    epsilon: Value | None
    rho: Value | None


class GridKeywords(_BesideTheGrid, total=False):
    chi: float | Sequence[float]
    delta: float | Sequence[float]
    epsilon: float | Sequence[float]
    rho: float | Sequence[float]


class NoRefitKeywords(SensitivityKeywords, total=False):
    labels: Mapping[str, str] | None
    arm_labels: Mapping[Any, str] | None
    units: Mapping[str, str] | None
    better: Better | None
    title: str | None
    authors: Names
    paper: Paper
    figures: Mapping[str, Mapping[str, Any]] | None

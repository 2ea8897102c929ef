"""From predictors to mean outcomes."""

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import between
from dpmed.numerics.normal import vector_normal_cdf
from dpmed.standardise.tables import (
    Sample,
    Tables,
)


@step
def mean_outcome(tables: Tables, predictor: float) -> float:
    return vector_normal_cdf(predictor) if tables.probit else predictor


@step
def weighted_total(tables: Tables, sample: Sample, predictors: np.ndarray, factor: float, arm: int) -> float:
    total, multiple = 0.0, np.float32(factor)
    for person in between(sample.arm_edges[arm], sample.arm_edges[arm + 1]):
        total += sample.weights[person] * mean_outcome(tables, multiple * predictors[person])
    return total


@step
def arm_weight(sample: Sample, arm: int) -> float:
    total = 0.0
    for person in between(sample.arm_edges[arm], sample.arm_edges[arm + 1]):
        total += sample.weights[person]
    return total


@step
def weighted_mean(sample: Sample, values: np.ndarray, arm: int) -> float:
    total = weight = 0.0
    for person in between(sample.arm_edges[arm], sample.arm_edges[arm + 1]):
        total, weight = total + sample.weights[person] * values[person], weight + sample.weights[person]
    return total / weight

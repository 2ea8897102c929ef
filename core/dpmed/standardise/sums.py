"""From predictors to mean outcomes."""

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import between, total
from dpmed.numerics.normal import vector_normal_cdf
from dpmed.standardise.parts import Sources
from dpmed.standardise.tables import Sample, Tables


@step
def mean_outcome(tables: Tables, predictor: float) -> float:
    return vector_normal_cdf(predictor) if tables.probit else predictor


@step
def weighted_total(tables: Tables, sample: Sample, predictors: np.ndarray, factor: float, arm: int) -> float:
    found, multiple = 0.0, np.float32(factor)
    for person in between(sample.arm_edges[arm], sample.arm_edges[arm + 1]):
        found += sample.weights[person] * mean_outcome(tables, multiple * predictors[person])
    return found


@step
def arm_weight(sample: Sample | Sources, arm: int) -> float:
    return total(sample.weights, sample.arm_edges[arm], sample.arm_edges[arm + 1])


@step
def weighted_mean(sample: Sample, values: np.ndarray, arm: int) -> float:
    found = weight = 0.0
    for person in between(sample.arm_edges[arm], sample.arm_edges[arm + 1]):
        found, weight = found + sample.weights[person] * values[person], weight + sample.weights[person]
    return found / weight

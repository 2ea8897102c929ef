"""Averaging the outcome's predictors over auxiliary columns, which follow the arm, the mediators and the covariates."""

from math import sqrt

import numpy as np

from dpmed.compiled import large_step
from dpmed.numerics.linear import add_multiple, clear, copy, dot
from dpmed.standardise.parts import Parts, Sources
from dpmed.standardise.projection import project


@large_step
def average_over_auxiliary(sources: Sources, parts: Parts, slopes: np.ndarray) -> None:
    """Their part of each arm's predictor becomes its regression on the rest, and a normal error."""
    projection, size, edges = sources.projection, len(sources.weights), sources.arm_edges
    for index in range(len(parts.mediated)):
        for given in range(2):
            errors, own, reduced = parts.errors[index, given], parts.outcome[index, given], parts.slopes[index, given]
            copy(reduced, slopes[index, given], 0, len(reduced))
            clear(errors)
            for column in sources.auxiliary:
                add_multiple(errors, reduced[column], sources.columns[column], 0, size)
                reduced[column] = 0
            count = len(sources.lattice.cells)
            project(projection, sources.columns, edges, sources.sampling_weights, sources.weights, given, count, errors)
            for at in range(len(projection.regressors)):
                reduced[projection.regressors[at]] += projection.coefficients[at]
            variance = dot(errors, errors, edges[given], edges[given + 1]) / (edges[given + 1] - edges[given])
            parts.error_variances[index, given], spread = variance, np.float32(sqrt(variance))
            for person in range(size):
                own[person] = parts.real[index, given, person] - errors[person] + spread * sources.normal_scores[person]
                errors[person] = spread * sources.normal_scores[person]
    for given in range(2):
        parts.outcome_sd[given] = sqrt(parts.outcome_sd[given] ** 2 + parts.error_variances[-1, given])

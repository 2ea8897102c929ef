"""Averaging the outcome's predictors over auxiliary columns, which follow the arm, the mediators and the covariates."""

from math import sqrt

import numpy as np

from dpmed.compiled import large_step
from dpmed.numerics.linear import add_multiple, between, clear, copy, dot
from dpmed.standardise.parts import Parts, Sources
from dpmed.standardise.projection import project


@large_step
def average_over_auxiliary(sources: Sources, parts: Parts, predictors: np.ndarray, slopes: np.ndarray) -> None:
    """Their part of each arm's predictor becomes its regression on the rest, and an error.

    An arm's own people keep their errors, and so their predictors. The others take a donor's.
    """
    projection, size, edges = sources.projection, len(sources.weights), sources.arm_edges
    for index in range(len(parts.mediated)):
        for given in range(2):
            errors, own, reduced = parts.errors[index, given], parts.outcome[index, given], parts.slopes[index, given]
            copy(own, predictors[index, given], 0, size)
            copy(reduced, slopes[index, given], 0, len(reduced))
            clear(errors)
            for column in sources.auxiliary:
                add_multiple(errors, reduced[column], sources.columns[column], 0, size)
                reduced[column] = 0
            count = len(sources.lattice.cells)
            project(projection, sources.columns, edges, sources.sampling_weights, sources.weights, given, count, errors)
            for at in range(len(projection.regressors)):
                reduced[projection.regressors[at]] += projection.coefficients[at]
            for person in between(edges[1 - given], edges[2 - given]):
                borrowed = errors[sources.donors[-1, given, person]]
                own[person] += borrowed - errors[person]
                errors[person] = borrowed
            if index == len(parts.mediated) - 1:
                parts.outcome_sd[given] = sqrt(
                    parts.outcome_sd[given] ** 2 + np.float64(dot(errors, errors, 0, size)) / size
                )

"""Trials with several mediators, and their fits."""

from functools import cache

import numpy as np
import pandas as pd

import dpmed
from benchmarks.designs import DESIGNS, simulate

LINEAR = {"treatment": "z", "mediator": ["m1", "m2"], "outcome": "y", "covariates": ["x1", "x2"]}
BRIEFLY = {"chains": 2, "draws": 300, "seed": 1}


def analyze(name, frame=None, **settings):
    return dpmed.analyze(simulate(name, 0) if frame is None else frame, **DESIGNS[name].settings | BRIEFLY | settings)


@cache
def fitted(name, people=None):
    return analyze(name, simulate(name, 0, people))


def linear_trial(people=1000, hidden=0.0):
    """m1 acts on m2 and on y. m2 is inert but for a hidden cause, whose correlation with y's error is `hidden`."""
    rng, z = np.random.default_rng(people), np.arange(people) % 2
    x1, x2, first, second, error = rng.standard_normal((5, people))
    m1 = 0.6 * z + 0.4 * x1 + first
    m2 = 0.4 * z + 0.5 * m1 + 0.3 * x2 + second
    y = 0.2 * z + 0.4 * m1 + 0.4 * x1 + hidden * second + np.sqrt(1 - hidden**2) * error
    return pd.DataFrame({"z": z, "m1": m1, "m2": m2, "y": y, "x1": x1, "x2": x2})


def least_squares(frame, response, *columns):
    """Its coefficients and their standard errors, by name."""
    design = frame[[*columns, "z", "x1", "x2"]].assign(one=1.0)
    inverse = np.linalg.inv(design.T @ design)
    slopes = pd.Series(inverse @ (design.T @ frame[response]), design.columns)
    return slopes, pd.Series(np.sqrt(inverse.diagonal()) * (frame[response] - design @ slopes).std(), design.columns)


def sds_from(table, truths):
    """The farthest that any row is from its truth, in its posterior SDs."""
    return max(abs(table.at[row, "estimate"] - true) / table.at[row, "sd"] for row, true in truths.items())

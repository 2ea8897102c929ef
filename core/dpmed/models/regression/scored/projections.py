"""Choosing the regressors of `standardise.projection`, and factorising them once, unless values are imputed."""

from collections.abc import Sequence

import numpy as np

from dpmed.data.trial import Trial, effective_size
from dpmed.models.regression.layout import Layout
from dpmed.standardise.projection import Projection

# Each is the square of the error's SD over a coefficient's usual size. A mediator's line is all but unpenalised.
INTERCEPT, LINE, COVARIATE, CURVE, SLIGHT = 1e-6, 0.1, 4.0, 8.0, 50.0
MOST_WIDENING = 2.0
Step = dict[int, float]  # the penalty of each column that enters with the covariates, or with one mediator


def _steps(layout: Layout, used: np.ndarray) -> list[Step]:
    baseline = {0: INTERCEPT} | dict.fromkeys(layout.matrix.products, SLIGHT)
    for each in layout.covariate_columns:
        lines = each.lines + each.pattern + each.category_mean + each.category_difference
        baseline |= dict.fromkeys(lines, COVARIATE) | dict.fromkeys(each.curves, SLIGHT)
    steps = [baseline, *({} for _ in layout.trial.mediators)]
    for component in layout.mediators:
        own, step = component.columns, steps[1 + component.owner]
        step |= dict.fromkeys(own.lines + own.curves + own.deviation_curves + own.mean_mediator, CURVE)
        step |= {column: SLIGHT for products in own.modified for column in products.columns}
        step[own.lines[-1]] = LINE
    for column, (_, later) in layout.matrix.pairs.items():
        steps[1 + later.owner][column] = SLIGHT
    return [{column: penalty for column, penalty in step.items() if used[column]} for step in steps]


def _line_steps(layout: Layout) -> list[Step]:
    lines = (each.lines + each.category_mean + each.category_difference for each in layout.covariate_columns)
    baseline = {0: INTERCEPT} | {column: COVARIATE for own in lines for column in own}
    owners = range(len(layout.trial.mediators))
    return [
        baseline,
        *({each.columns.lines[0]: LINE for each in layout.mediators if each.owner == at} for at in owners),
    ]


def _projection(steps: Sequence[Step], columns: np.ndarray, trial: Trial, imputes: bool) -> Projection:
    regressors = np.array([column for step in steps for column in step], np.int64)
    # The bootstrap's weights have a mean of 1, and the penalties are for the effective sample size.
    penalties = np.array([each for step in steps for each in step.values()]) * np.mean(trial.sampling_weights**2)
    counts, size = np.cumsum([0, *map(len, steps)])[1:], len(regressors)
    factors, widenings = np.zeros((2, size, size)), np.ones((2, len(steps)))
    for arm in range(2 * bool(size)):
        people = np.flatnonzero(trial.arm == arm)
        weights, units = trial.sampling_weights[people], trial.units[people]
        own = columns[np.ix_(regressors, people)].astype(float)
        factor = np.linalg.cholesky(np.einsum("ap,bp->ab", own * weights, own) + np.diag(penalties))
        # Each regressor's share of the leverage of the units' means.
        sizes = np.bincount(units, weights)
        sums = np.array([np.bincount(units, weights * each) for each in own])[:, sizes > 0]
        leverages = (np.square(np.einsum("ab,bu->au", np.linalg.inv(factor), sums)) / sizes[sizes > 0]).sum(axis=1)
        unfitted = 1 - (leverages.cumsum()[counts - 1] - 1) / max(effective_size(sizes) - 1, 1)
        widenings[arm] = np.maximum(unfitted, MOST_WIDENING**-2) ** -0.5
        np.fill_diagonal(factor, 1 / factor.diagonal())
        factors[arm] = factor
    scratch = *np.zeros((2, size)), np.zeros(len(trial) * bool(size), np.float32)
    return Projection(regressors, penalties, counts, factors, widenings, imputes, *scratch)


def projections_of(layout: Layout, trial: Trial, columns: np.ndarray, used: np.ndarray) -> list[Projection]:
    """Those of `Sources`, each empty unless it is needed. The trial's people are in the sampler's order."""
    is_ordered = trial.ordered and trial.several
    steps = _steps(layout, used) if is_ordered or trial.auxiliary else [], _line_steps(layout) if is_ordered else []
    return [_projection(each, columns, trial, bool(layout.incomplete)) for each in steps]

"""The mean outcome under each arm with everyone's mediators fixed, from a draw's kept parameters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dpmed.compiled import implements, kernel
from dpmed.data.trial import Trial
from dpmed.errors import InputError
from dpmed.models.curves import CURVES, on_grades
from dpmed.models.regression.design import NONE
from dpmed.models.regression.predictor import add_columns
from dpmed.models.regression.profiles import Profiles, even_normal_scores
from dpmed.models.regression.scored import OUTCOMES
from dpmed.models.regression.scored.stretching import stretch
from dpmed.numerics.linear import between, copy, dot
from dpmed.numerics.normal import vector_normal_cdf
from dpmed.standardise.parts import BATCH
from dpmed.standardise.totals import fill_curves


class Latent(NamedTuple):
    """An outcome that was fitted by a latent normal variable, whose intercepts are among its slopes."""

    probit: bool


@implements(fill_curves, Latent)
def _fill_curves(outcome: Latent, predictors: np.ndarray, arm: int, start: int, size: int, curves: np.ndarray) -> None:
    own = predictors[0, arm][start:]
    for place in between(0, size):
        curves[0, place] = vector_normal_cdf(own[place]) if outcome.probit else own[place]


@kernel
def _fill_means(
    outcome: Any,
    baseline: np.ndarray,
    baselines: np.ndarray,
    slopes: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
) -> None:
    """means[row, knot, arm], from slopes[row, predictor, arm, column]."""
    predictors = np.empty((slopes.shape[1], 2, len(weights)), np.float32)
    curves = np.empty((means.shape[1], BATCH), np.float32)
    for row in range(len(means)):
        copy(baseline, baselines[row], 0, len(baseline))
        predictors[:] = 0
        for index in range(len(predictors)):
            add_columns(predictors[index], slopes[row, index], columns, 0, len(columns))
        for arm in range(2):
            for start in range(0, len(weights), BATCH):
                size = min(len(weights) - start, BATCH)
                fill_curves(outcome, predictors, arm, start, size, curves)
                for knot in range(len(curves)):
                    means[row, knot, arm] += dot(curves[knot], weights[start:], 0, size)


def _slopes(profiles: Profiles, arrays: Mapping[str, np.ndarray], predictors: int, hidden: np.ndarray) -> np.ndarray:
    """[draw, pass, predictor, arm, column], with a last column for the part that has none, as a normal error.

    Imputed sets' arrays are as wide as the widest of them.
    """
    own, remainders = profiles.components, arrays["remainders"][:, :, :predictors]
    slopes, count = (
        arrays["slopes"][:, :, len(own) : len(own) + predictors, :, : len(profiles.columns)].astype(np.float32),
        own[0]["first"],
    )
    # What a hidden cause lent to the mediators is taken from them, and is then an error like any other.
    hidden = hidden * arrays["residual_sds"][:, len(own) + predictors - 1, :, np.newaxis]
    variances = remainders[..., 1:].copy()
    slopes[:, :, -1, :, 0] += np.einsum("dzc,zc->dz", hidden, profiles.score_means)[:, np.newaxis]
    slopes[:, :, -1][..., profiles.score_columns] -= hidden[:, np.newaxis]
    variances[:, :, -1, :, 0] += np.einsum("dza,ab,dzb->dz", hidden, profiles.score_covariance, hidden).clip(0)[
        :, np.newaxis
    ]
    # The profiles' covariates are moved to each draw's means.
    apart = arrays["column_means"][..., :count] - np.einsum("cp,p->c", profiles.columns[:count], profiles.weights)
    apart[..., own["cluster_mean"][own["cluster_mean"] != NONE]] = 0
    slopes[..., 0] += remainders[..., 0] + np.einsum("dqpzc,dqc->dqpz", slopes[..., :count], apart)
    for column in np.flatnonzero(profiles.deviation_of != NONE):
        moved = np.einsum("dqc,c->dq", apart, profiles.deviation_weights[profiles.deviation_of[column], :count])
        slopes[..., 0] += slopes[..., column] * moved[..., np.newaxis, np.newaxis]
    return np.concatenate([slopes, np.sqrt(variances)], axis=-1)


def fixed_curves(
    trial: Trial,
    profiles: Profiles,
    arrays: Mapping[str, np.ndarray],
    knots: np.ndarray | None,
    fixed: np.ndarray,
    hidden: np.ndarray,
) -> np.ndarray:
    """[draw, knot, z]. Where the family has no curve, its one knot is the mean itself.

    `hidden` [draw, z, component] are a hidden cause's slopes in the `score_columns`, in SDs of the outcome's error.
    """
    errors = even_normal_scores(len(profiles.weights))
    columns = np.vstack([profiles.columns_at(fixed), errors - errors @ profiles.weights], dtype=np.float32)
    (draws, passes), outcome = arrays["slopes"].shape[:2], None
    if "baselines" in arrays:
        outcome = OUTCOMES[trial.family.name](replace(trial.take(np.argsort(trial.arm, kind="stable")), knots=knots))
        own, count, predictors = (
            outcome.arrays(),
            1 if outcome.knots is None else len(outcome.knots),
            len(outcome.predictors),
        )
        baseline = outcome.baseline(own).reshape(-1)
        baselines = arrays["baselines"][..., : len(baseline)].reshape(draws * passes, -1).astype(np.float32)
    else:
        own, count, predictors = Latent(trial.family.two_valued), 1, 1
        baseline, baselines = np.empty(0, np.float32), np.empty((draws, 0), np.float32)
    slopes = _slopes(profiles, arrays, predictors, hidden)
    slopes = slopes.reshape(-1, *slopes.shape[2:])
    if baselines.shape[1] != len(baseline) or slopes.shape != (len(baselines), predictors, 2, len(columns)):
        raise InputError("The parameters that this result kept do not suit its data.", fix="Run it again.")
    means = np.zeros((len(slopes), count, 2))
    _fill_means(own, baseline, baselines, slopes, columns, profiles.weights.astype(np.float32), means)
    if outcome and passes > 1:
        means = stretch(means[::2], means[1::2], arrays["stretches"][:, np.newaxis, np.newaxis], outcome.link)
    if "auxiliary_offsets" in arrays:
        means += arrays["auxiliary_offsets"][:, :count]
    if likelihood := trial.family.likelihood(trial.outcome.values):
        return likelihood.centre + likelihood.spread * means
    if outcome and outcome.knots is not None and knots is not None and not np.array_equal(outcome.knots, knots):
        return on_grades({CURVES: means}, np.append(np.nanmin(trial.outcome.values), outcome.knots), knots)[CURVES]
    return means

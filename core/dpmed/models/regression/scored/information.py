"""The information in a predictor's columns, with each arm's baseline profiled out, by differences of the scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.models.regression.scored.outcome import fill_scores
from dpmed.numerics.linear import add_multiple, between, copy, dot

LEAST_CURVATURE = np.float32(1e-10)
LARGEST_CHANGE = 0.05  # of anyone's predictor
PRODUCTS_BETWEEN_CHECKPOINTS = 5 * 10**7


@step
def centre(scores: np.ndarray, curvatures: np.ndarray, start: int, end: int) -> None:
    """Take out what a change in the arm's intercept would."""
    total = curvature = 0.0
    for person in between(start, end):
        total, curvature = total + scores[person], curvature + curvatures[person]
    add_multiple(scores, -total / curvature, curvatures, start, end)


@step
def fill_centred_scores(
    outcome: Any,
    predictors: np.ndarray,
    weights: np.ndarray,
    which: int,
    arm: int,
    start: int,
    end: int,
    scores: Any,
    curvatures: Any,
) -> None:
    fill_scores(outcome, predictors, weights, which, arm, start, end, scores, curvatures)
    for person in between(start, end):
        scores[person] *= weights[person]
        curvatures[person] = max(weights[person] * curvatures[person], LEAST_CURVATURE)
    centre(scores, curvatures, start, end)


@kernel
def _fill_differences(
    outcome: Any,
    predictors: np.ndarray,
    weights: np.ndarray,
    which: int,
    arm: int,
    start: int,
    end: int,
    columns: np.ndarray,
    used: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    scratch: np.ndarray,
    found: np.ndarray,
) -> None:
    """[row, used column]: how fast each column's score falls as the predictor gains that size of the row's column."""
    own, kept, unmoved, scores, curvatures = predictors[which, arm], scratch[0], scratch[1], scratch[2], scratch[3]
    copy(kept, own, start, end)
    for row in range(-1, len(rows)):
        add_multiple(own, sizes[row] if row >= 0 else 0.0, columns[rows[row]], start, end)
        fill_centred_scores(
            outcome, predictors, weights, which, arm, start, end, scores if row >= 0 else unmoved, curvatures
        )
        copy(own, kept, start, end)
        add_multiple(scores, -1.0, unmoved, start, end)
        for at in range(len(used) if row >= 0 else 0):
            found[row, at] = -dot(columns[used[at]], scores, start, end) / sizes[row]


def information_of(
    outcome: Any,
    predictors: np.ndarray,
    weights: np.ndarray,
    which: int,
    spans: list[tuple[int, int]],
    columns: np.ndarray,
    used: np.ndarray,
    checkpoint: Callable[[], None],
) -> np.ndarray:
    """[arm, used column, used column]. Where the log likelihood curves the wrong way, it is taken to be flat."""
    together = PRODUCTS_BETWEEN_CHECKPOINTS // (columns.shape[1] * (len(used) + 50)) + 1
    by_arm, scratch = np.empty((2, len(used), len(used))), np.zeros((4, columns.shape[1]), np.float32)
    for arm, (start, end) in enumerate(spans):
        for first in range(0, len(used), together):
            checkpoint()
            rows, found = used[first:][:together], by_arm[arm, first:]
            sizes = LARGEST_CHANGE / np.abs(columns[rows, start:end]).max(axis=1, initial=1e-6)
            _fill_differences(
                outcome, predictors, weights, which, arm, start, end, columns, used, rows, sizes, scratch, found
            )
    sizes, axes = np.linalg.eigh((by_arm + by_arm.transpose(0, 2, 1)) / 2)
    return np.einsum("zak,zbk->zab", axes * sizes.clip(0)[:, np.newaxis], axes)

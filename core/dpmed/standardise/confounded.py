"""How far hidden confounding moves a draw's two cross-world means, as in Imai, Keele and Yamamoto (2010).

The predictor gains a multiple of the mediator's normal score under its own arm less that under the other. For a
censored mediator that score is its mean beyond the limit, and explains only a part of the error's variance.
"""

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import between
from dpmed.numerics.normal import inverse_mills, vector_normal_cdf
from dpmed.standardise.sums import weighted_mean
from dpmed.standardise.tables import (
    CONFOUNDING_KNOTS,
    Predictions,
    Sample,
    Standardised,
    Tables,
    Workspace,
)

LARGEST_GAP = np.float32(8)
LEAST_INFORMATION = 0.05


@step
def _fill_scores(
    tables: Tables, sample: Sample, predicted: Predictions, arm: int, under: int, offset: float, scores: np.ndarray
) -> float:
    """Of the people of one arm, under either arm's model with `offset` added to its mean. Returns their variance."""
    start, end, means = sample.arm_edges[arm], sample.arm_edges[arm + 1], predicted.mediator[under]
    root, shift, unexplained = np.float32(1 / predicted.mediator_sd[under]), np.float32(offset), 0.0
    for person in between(start, end):
        scores[person] = (sample.latent[person] - means[person] - shift) * root
    if tables.floor > -np.inf or tables.ceiling < np.inf:
        for person in between(start, end):
            side = sample.censoring[person]
            if side != 0:
                depth = side * (means[person] + shift - (tables.ceiling if side > 0 else tables.floor)) * root
                beyond = inverse_mills(depth)
                scores[person] = side * beyond
                unexplained += 1 - beyond * (beyond + depth)
    return min(max(1 - unexplained / (end - start), 0.0), 1.0)


@step
def fill_gaps(tables: Tables, sample: Sample, predicted: Predictions, work: Workspace, variances: np.ndarray) -> None:
    """Leave each person's own score less their other one in `by_person[0]`, and each arm's variance of its scores."""
    gaps, other, offsets = work.by_person[0], work.by_person[1], work.offsets
    # A Newton step to each arm's bootstrapped mean, so that the treatment moves the mediator as far as in the NIE.
    for arm in range(2):
        variance = variances[arm] = _fill_scores(tables, sample, predicted, arm, arm, 0.0, gaps)
        offsets[arm] = predicted.mediator_sd[arm] * weighted_mean(sample, gaps, arm) / max(variance, LEAST_INFORMATION)
    for arm in range(2):
        for under in range(2):
            _fill_scores(tables, sample, predicted, arm, under, offsets[under], gaps if under == arm else other)
    for person in range(len(gaps)):
        gaps[person] = min(max(gaps[person] - other[person], -LARGEST_GAP), LARGEST_GAP)


@step
def fill_confounded(
    tables: Tables, sample: Sample, predicted: Predictions, work: Workspace, out: Standardised, draw: int
) -> None:
    gaps, moved = work.by_person[0], work.by_person[1]
    fill_gaps(tables, sample, predicted, work, out.score_variances[draw])
    for arm in range(2):
        start, end, predictors = sample.arm_edges[arm], sample.arm_edges[arm + 1], predicted.outcome[1 - arm]
        changes = out.confounded[draw, arm]
        if not tables.probit:
            shift = tables.outcome_spread * predicted.outcome_sd[1 - arm] * weighted_mean(sample, gaps, arm)
            for knot in range(len(changes)):
                changes[knot] = CONFOUNDING_KNOTS[knot] * shift
            continue
        for knot in range(len(changes)):
            factor = np.float32(CONFOUNDING_KNOTS[knot])
            for person in between(start, end):
                moved[person] = vector_normal_cdf(predictors[person] + factor * gaps[person])
            changes[knot] = weighted_mean(sample, moved, arm)
        unmoved = changes[len(changes) // 2]
        for knot in range(len(changes)):
            changes[knot] -= unmoved

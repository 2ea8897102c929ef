"""Columns by which covariates predict the mediator, beyond their lines and curves. The outcome is never seen.

Only what predicts the mediator can confound it, so the outcome's model needs these few and not all that there could be.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.polynomial.chebyshev import chebval, chebvander

from dpmed.models.regression.transforms import standardised
from dpmed.models.regression.variables import COVARIATE_CURVES, MOST_PEOPLE_TO_CHOOSE, Coded, some_of

MOST_PRODUCTS, MOST_PAIRS = 3, 10
CATEGORY_PRIOR_PEOPLE = 3.0
MOST_HALF_WAVES, FEWEST_VALUES_FOR_A_PATTERN, PEOPLE_PER_HALF_WAVE = 32, 16, 8
COST_OF_A_HALF_WAVE, LEAST_GAIN = 3.0, 10.0  # in χ²


def fine_pattern(covariate: Coded, mediator: Coded, residuals: np.ndarray) -> np.ndarray:
    """[one column or none, value]: a cosine series in its ranks, if the mediator turns more often than a curve can.

    Seasons do that, over some years of recruitment.
    """
    distinct = covariate.distinct
    people, values = some_of(distinct.observed & mediator.distinct.observed), len(distinct.values)
    most, smooth = min(MOST_HALF_WAVES, values - 1, len(people) // PEOPLE_PER_HALF_WAVE), COVARIATE_CURVES + 1
    if covariate.categorical or values < FEWEST_VALUES_FOR_A_PATTERN or most <= smooth:
        return np.empty((0, values))
    # Chebyshev's polynomials of cos θ are the cosines of its multiples.
    cosine = np.cos(np.pi * distinct.percentiles)
    terms = chebvander(cosine[distinct.codes[people]], most).T * residuals[people]
    sums = terms.sum(axis=1)
    gains = np.cumsum((sums**2 / (np.square(terms).sum(axis=1) + 1e-12))[smooth + 1 :] - COST_OF_A_HALF_WAVE)
    if gains.max() < LEAST_GAIN:
        return np.empty((0, values))
    return standardised(chebval(cosine, sums[: smooth + gains.argmax() + 2]), distinct.shares)[np.newaxis]


def _product_scores(first: np.ndarray, second: np.ndarray, mediator: Coded, residuals: np.ndarray) -> np.ndarray:
    """[row of `first`, row of `second`]: the χ² with which their product goes with the mediator."""
    people = np.flatnonzero(mediator.distinct.observed)[:: max(len(residuals) // (10 * MOST_PEOPLE_TO_CHOOSE), 1)]
    weighted, lines = first[:, people] * residuals[people], second[:, people].astype(float)
    return np.einsum("ap,bp->ab", weighted, lines) ** 2 / (np.einsum("ap,bp->ab", weighted**2, lines**2) + 1e-12)


def likeliest_products(
    columns: np.ndarray, candidates: list[int], residuals: Mapping[Coded, np.ndarray]
) -> list[tuple[int, int]]:
    """The few pairs of candidates whose product goes most with a mediator. Their priors decide if they count."""
    lines = columns[candidates]
    scores = np.max([_product_scores(lines, lines, *each) for each in residuals.items()], axis=0)
    first, second = np.triu_indices(len(candidates), 1)
    best = np.argsort(-scores[first, second], kind="stable")[:MOST_PRODUCTS]
    return [(candidates[first[pair]], candidates[second[pair]]) for pair in best]


def likeliest_modifiers(
    columns: np.ndarray, covariates: Sequence[Coded], arm: np.ndarray, mediator: Coded, residuals: np.ndarray, most: int
) -> list[Coded]:
    """The covariates that most change the treatment's effect on the mediator, and any moderator.

    Only for these could leaving out a product with the mediator move its indirect effect much.
    """

    def score(each: Coded) -> float:
        if each.columns.moderates or each.has_many_levels:
            return np.inf
        return _product_scores(
            columns[each.columns.interacting], arm[np.newaxis] - arm.mean(), mediator, residuals
        ).max()

    return list(covariates) if len(covariates) <= most else sorted(covariates, key=score, reverse=True)[:most]


def likeliest_pairs(columns: np.ndarray, mediators: Sequence[Coded], arm: np.ndarray) -> list[tuple[Coded, Coded]]:
    """Of mediators whose product enters: those that the treatment moves most, since only then does it bias a path."""
    moved = {each: abs(columns[each.modelled_line] @ (arm - arm.mean())) for each in mediators}
    pairs = [(first, second) for first, second in combinations(mediators, 2) if first.owner != second.owner]
    return sorted(pairs, key=lambda pair: -moved[pair[0]] * moved[pair[1]])[:MOST_PAIRS]


def category_means(covariate: Coded, mediator: Coded, arm: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """[(mean, difference between the arms), category] of the mediator's residuals, shrunk and standardised.

    Shrinking the categories' effects on the outcome towards 0 would hand part of them to the mediator. With these as
    columns they shrink towards lines in them (Mundlak, 1978).
    """
    distinct, counted = covariate.distinct, covariate.distinct.observed & mediator.distinct.observed

    def means(people: np.ndarray) -> np.ndarray:
        sums, counts = (
            np.bincount(distinct.codes, each, len(distinct.values)) for each in (residuals * people, people)
        )
        return sums / (counts + CATEGORY_PRIOR_PEOPLE)

    found = means(counted), means(counted & (arm == 1)) - means(counted & (arm == 0))
    return np.array([standardised(each, distinct.shares) for each in found])

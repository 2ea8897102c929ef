"""Which coefficients the outcome's predictor has, and their priors."""

from typing import NamedTuple

import numpy as np

from dpmed.models.regression.basis import Basis
from dpmed.spec.regression_priors import RegressionPriors

COMMON, DEPARTURE = (1.0, 1.0), (-0.5, 0.5)  # what a coefficient is multiplied by in each arm
MEDIATOR_CURVES, CONFOUNDER_CURVES, COVARIATE_CURVES = 9, 6, 3
ARM_WIDENING = 2.0
CONFOUNDER_WIDENING = 4.0
SLOPE_DEPARTURE_WIDENING = 2.0
COVARIATE_CURVE_SHARE = 1 / 3
FIXED_BLOCKS = 2  # the first blocks' scales are not learned
SLOPE_BLOCK, CURVE_BLOCK, SLOPE_DEPARTURE_BLOCK = 1, 2, 3  # the mediator's


class Terms(NamedTuple):
    """Coefficients come in blocks, each with one scale. A block may be empty."""

    column: np.ndarray  # [coefficient]
    loading: np.ndarray  # [arm, coefficient]
    block_edges: np.ndarray  # [block + 1]
    prior_scales: np.ndarray  # [block]: the scale itself if fixed, and otherwise the mean of its exponential prior
    category_scales: np.ndarray  # the same means for a category's common effect and for its departure


def columns_of(basis: Basis) -> np.ndarray:
    return np.vstack([basis.line, basis.tails, basis.curves])


def lay_out_terms(
    bases: list[Basis], sloped: list[int], bent: list[int], singles: int, priors: RegressionPriors
) -> Terms:
    """Column 0 is the intercept, then come the `columns_of` each basis, and then `singles` more, each on its own.

    `sloped` and `bent` list the bases whose lines and curves predict the mediator.
    """
    lines, tails, curves, start = [], [], [], 1
    for basis in bases:
        first_curve = start + 1 + len(basis.tails)
        lines.append([start])
        tails.append(list(range(start + 1, first_curve)))
        curves.append(list(range(first_curve, start := first_curve + len(basis.curves))))

    def common(columns: list[int]) -> list[tuple[int, tuple[float, float]]]:
        return [(column, COMMON) for column in columns]

    def departures(columns: list[int]) -> list[tuple[int, tuple[float, float]]]:
        return [(column, DEPARTURE) for column in columns]

    blocks = [
        (common([0]) + departures([0]), ARM_WIDENING * priors.effect_scale),
        (common(lines[0]), priors.effect_scale),
        (common(curves[0]), priors.curve_scale),
        (departures(lines[0]), SLOPE_DEPARTURE_WIDENING * priors.interaction_scale),
        (departures(curves[0]), priors.interaction_scale),
        (common(tails[0]), priors.curve_scale),
        (departures(tails[0]), priors.interaction_scale),
    ]
    for at, (line, tail, curve) in enumerate(zip(lines[1:], tails[1:], curves[1:], strict=True), start=1):
        blocks += [
            (common(line), (CONFOUNDER_WIDENING if at in sloped else 1) * priors.covariate_scale),
            (departures(line), priors.interaction_scale),
            (
                common(tail + curve),
                priors.covariate_scale if at in bent else COVARIATE_CURVE_SHARE * priors.curve_scale,
            ),
        ]
    blocks += [(common([start + single]), priors.covariate_scale) for single in range(singles)]
    columns, loadings = zip(*(coefficient for block, _ in blocks for coefficient in block), strict=True)
    return Terms(
        np.array(columns, np.uint32),
        np.array(loadings).T.copy(),
        np.cumsum([0, *(len(block) for block, _ in blocks)], dtype=np.int64),
        np.array([scale for _, scale in blocks]),
        np.array([priors.covariate_scale, priors.interaction_scale]),
    )

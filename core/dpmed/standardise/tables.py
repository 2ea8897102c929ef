"""What standardisation reads, its tables of the mediator, and what it gives."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

NONE = -1
MEAN_POINTS = 128  # of the mediator's latent mean, between which tables are interpolated
ERROR_QUANTILES = 32
# Where a person's latent mean lies among those, and the means there of the mediator's raw and main lines.
POSITION, RAW_LINE, LINE = range(3)
MOST_GROUPS = 32
# Values of c / √(1 − c²) at which a draw's means are found under hidden confounding of strength c.
_KNOTS = np.array([0.2, 0.45, 0.8, 1.3, 2.0, 3.2, 7.1])
CONFOUNDING_KNOTS = np.concatenate([-_KNOTS[::-1], [0], _KNOTS])
# Where a component of a mediator is, among the models and the columns. What it lacks is NONE, or an empty range.
_PLACES = (
    "mediator",
    "reference",  # of an unordered mediator, the component of its first level
    "model",
    "parent",  # its line, as later components' models take it
    "cluster_mean",
    "first",  # its raw line
    "line",  # the one that its deviation and its products are made from
    "end",  # of its own lines and curves
    "deviation",
    "deviation_end",  # of that and its curve, from which on come its products with covariates
    "products_end",
)
COMPONENT = np.dtype([(name, "i8") for name in _PLACES])


class Predictions(NamedTuple):
    """One draw of the models. Arrays are float32 [arm, person]: everyone's, under each arm.

    At a mediator m, the outcome's predictor is intercept + slope · line(m) + Σ curve · features(m).
    It may also have a part that is much the same at any covariates. g does without that, and the link has its tangents.
    """

    outcome: np.ndarray  # the predictor at the person's own mediator
    intercept: np.ndarray
    slope: np.ndarray
    tangents: np.ndarray  # [(intercept, slope), person], in the active arm
    curve: np.ndarray  # [arm, feature]
    outcome_sd: np.ndarray  # [arm]
    mediator: np.ndarray  # the mean of its latent value
    mediator_sd: np.ndarray  # [arm]


class Sample(NamedTuple):
    """The people whom the means are over, the control arm's first. Arrays are [person]."""

    arm_edges: np.ndarray  # [3]
    weights: np.ndarray
    raw_line: np.ndarray  # the mediator, standardised
    latent: np.ndarray  # the mediator on its model's scale
    censoring: np.ndarray  # −1 at the floor of that scale, and +1 at its ceiling
    points: np.ndarray  # of the mediator's grid
    cells: np.ndarray  # of the lattice


class Tables(NamedTuple):
    probit: bool
    outcome_centre: float
    outcome_spread: float
    mediator_spread: float
    floor: float
    ceiling: float
    line: int  # the feature that `slope` multiplies; feature 0 is the raw line
    origin: float  # the first of the latent means
    step: float
    expected: np.ndarray  # float32 [arm, feature, latent mean]: the features' means under the mediator's model
    group_chances: np.ndarray  # float32 [arm, group of cells, latent mean]
    cell_groups: np.ndarray  # [cell]
    neighbours: np.ndarray  # float32 [(below, above), feature, point]: the features a little to each side
    inverse_widths: np.ndarray  # float32 [point]: of the distance between those two, in the mediator's units


class Workspace(NamedTuple):
    by_mean: np.ndarray  # float32 [arm, latent mean]: its curve
    located: np.ndarray  # float32 [(POSITION, RAW_LINE, LINE), person]
    by_point: np.ndarray  # float32 [point]
    histograms: np.ndarray  # float32 [arm, latent mean]
    by_person: np.ndarray  # float32 [2, person]
    by_cell: np.ndarray  # [cell, (weight, control's outcome, active's outcome)]
    ratios: np.ndarray  # [group]
    offsets: np.ndarray  # [arm]


class Standardised(NamedTuple):
    """Each is [draw, ...], as `Draws` describes them."""

    means: np.ndarray
    shares: np.ndarray
    outcomes: np.ndarray
    links: np.ndarray
    confounded: np.ndarray
    score_variances: np.ndarray


def cell_groups(cells: int, most: int = MOST_GROUPS) -> np.ndarray:
    """[cell]: about equal runs of the lattice."""
    return np.arange(cells) * min(most, cells) // cells


def mediator_tables(
    features: np.ndarray, groups: np.ndarray, group_count: int, origin: float, step: float, sds: np.ndarray
) -> dict[str, Any]:
    """The fields of `Tables` that average over the mediator's errors. `features` and `groups` are on its grid."""
    reach = 3 * sds.max()
    means = np.linspace(origin - reach, origin + step * (len(groups) - 1) + reach, MEAN_POINTS)
    errors = np.multiply.outer(sds, ndtri((np.arange(ERROR_QUANTILES) + 0.5) / ERROR_QUANTILES))
    points = np.rint((means + errors[..., np.newaxis] - origin) / step).clip(0, len(groups) - 1).astype(int)
    counts = [
        np.bincount((groups[own] * MEAN_POINTS + np.arange(MEAN_POINTS)).ravel(), minlength=group_count * MEAN_POINTS)
        for own in (points if group_count else ())
    ]
    return {
        "origin": float(means[0]),
        "step": float(means[1] - means[0]),
        "expected": np.ascontiguousarray([features[:, own].mean(axis=1) for own in points], np.float32),
        "group_chances": np.reshape(counts, (2, group_count, MEAN_POINTS)).astype(np.float32) / ERROR_QUANTILES,
    }


def workspace_for(tables: Tables, people: int) -> Workspace:
    return Workspace(
        by_mean=np.zeros((2, MEAN_POINTS), np.float32),
        located=np.zeros((3, people), np.float32),
        by_point=np.zeros(tables.neighbours.shape[2], np.float32),
        histograms=np.zeros((2, MEAN_POINTS), np.float32),
        by_person=np.zeros((2, people), np.float32),
        by_cell=np.zeros((len(tables.cell_groups), 3)),
        ratios=np.ones(tables.cell_groups[-1] + 1),
        offsets=np.zeros(2),
    )


def room_for(draws: int, cells: int) -> Standardised:
    return Standardised(
        means=np.empty((draws, 2, 2)),
        shares=np.empty((draws, 2, cells), np.float32),
        outcomes=np.empty((draws, 2, 2, cells), np.float32),
        links=np.empty((draws, 2)),
        confounded=np.empty((draws, 2, len(CONFOUNDING_KNOTS)), np.float32),
        score_variances=np.empty((draws, 2), np.float32),
    )

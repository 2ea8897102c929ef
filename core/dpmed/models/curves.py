"""Draws whose outcome is a curve, over times or grades, seen as the one mean that a `Summary` takes of it."""

from collections.abc import Mapping

import numpy as np

from dpmed.outcomes.family import Summary
from dpmed.standardise.tables import cell_groups

CURVES = "curves"  # [draw, knot, z, z']
CURVES_BY_GROUP = "curves_by_group"  # [draw, knot, z, z', group of cells]
CURVE_SLOPES = "curve_slopes"  # [draw, knot]: the second link
CURVES_CONFOUNDED = "curves_confounded"  # [draw, knot, z', strength]: the change in the curve under (1 − z', z')
# [draw, knot], and then [draw]: the change in r(1, 0) as the cluster's mean mediator alone takes its active value
CURVES_SPILLOVER, SPILLOVER = "curves_spillover", "spillover"


CURVE_ARRAYS = (CURVES, CURVES_BY_GROUP, CURVE_SLOPES, CURVES_CONFOUNDED, CURVES_SPILLOVER)


def summed(summary: Summary, curves: np.ndarray) -> np.ndarray:
    """Curves [draw, knot, z, ...] as means [draw, z, ...]."""
    weights = np.broadcast_to(summary.weights.astype(curves.dtype), (len(curves), *summary.weights.shape[1:]))
    return np.einsum("dzk,dkz...->dz...", weights, curves) + curves.dtype.type(summary.offset)


def means_of_curves(
    summary: Summary, arrays: Mapping[str, np.ndarray], cells: int
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The means, q and arrays of `Draws`."""
    by_group, changes = summed(summary, arrays[CURVES_BY_GROUP]), Summary(summary.weights[:, ::-1])
    slopes = (summary.weights[:, 1] * arrays[CURVE_SLOPES]).sum(axis=1)
    found = {
        "links": np.column_stack([arrays["links"][:, 0], slopes]),
        "confounded": summed(changes, arrays[CURVES_CONFOUNDED]),
    }
    if CURVES_SPILLOVER in arrays:
        found[SPILLOVER] = (summary.weights[:, 1] * arrays[CURVES_SPILLOVER]).sum(axis=1)
    outcomes = by_group.take(cell_groups(cells), axis=-1)
    return summed(summary, arrays[CURVES]), outcomes, {**arrays, **found}

"""Draws whose outcome is a curve, over times or grades, seen as the one mean that a `Summary` takes of it."""

from collections.abc import Mapping, Sequence

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.sets import in_turn
from dpmed.outcomes.family import Family, Summary
from dpmed.standardise.tables import cell_groups

CURVES = "curves"  # [draw, knot, z, z']
CURVES_BY_GROUP = "curves_by_group"  # [draw, knot, z, z', group of cells]
CURVE_SLOPES = "curve_slopes"  # [draw, knot, component]: the second link
CURVES_CONFOUNDED = "curves_confounded"  # [draw, knot, z', strength]: the change in the curve under (1 − z', z')
# The rest are there only where they apply. Each pair names a curve, and then its mean, which lacks the knots.
# [draw, knot, 1]: the change in r(1, 0) as the cluster's mean mediators alone take their active values
CURVES_SPILLOVER, SPILLOVER = "curves_spillover", "spillover"
# [draw, knot, mediator, z']: under the active arm, with that mediator at its value under z'
CURVES_BY_PATH, BY_PATH = "curves_by_path", "by_path"
CURVES_MODERATED, MODERATED = "curves_moderated", "moderated"  # [draw, knot, z, z', group along the moderator]
CURVE_SLOPES_MODERATED, SLOPES_MODERATED = (
    "curve_slopes_moderated",
    "slopes_moderated",
)  # [draw, knot, component, group]

MEAN_CURVES = (CURVES, CURVES_BY_GROUP, CURVES_BY_PATH, CURVES_MODERATED)  # as against changes in a mean
CURVE_ARRAYS = (*MEAN_CURVES, CURVE_SLOPES, CURVES_CONFOUNDED, CURVES_SPILLOVER, CURVE_SLOPES_MODERATED)


def summary_over(
    family: Family, trials: Sequence[Trial], knots: np.ndarray, draws: int, uniforms: np.ndarray | None = None
) -> Summary:
    """Between knots, each imputed set's draws follow its own events."""
    sets = len(trials)
    found = [
        family.summary(trial, knots, None if uniforms is None else uniforms[place::sets])
        for place, trial in enumerate(trials)
    ]
    weights = [np.broadcast_to(each.weights, (draws // sets, *each.weights.shape[1:])) for each in found]
    return Summary(in_turn(weights), found[0].offset)


def summed(summary: Summary, curves: np.ndarray) -> np.ndarray:
    """Curves [draw, knot, z, ...] as means [draw, z, ...]."""
    weights = np.broadcast_to(summary.weights.astype(curves.dtype), (len(curves), *summary.weights.shape[1:]))
    return np.einsum("dzk,dkz...->dz...", weights, curves) + curves.dtype.type(summary.offset)


def in_active_arm(summary: Summary, curves: np.ndarray) -> np.ndarray:
    """That arm's curves [draw, knot, ...] as means [draw, ...]."""
    return summed(Summary(summary.weights[:, 1:], summary.offset), curves[:, :, np.newaxis])[:, 0]


def on_grades(arrays: Mapping[str, np.ndarray], own: np.ndarray, knots: np.ndarray) -> dict[str, np.ndarray]:
    """Curves over the grades that one imputed set has, `own` with the lowest, at the `knots` of all the sets.

    To reach a grade that no one has is to reach the next that someone has.
    """
    places, moved = np.searchsorted(own, knots), dict(arrays)
    for name in arrays.keys() & CURVE_ARRAYS:
        never = np.zeros_like(arrays[name][:, :1])
        always = never + (name in MEAN_CURVES)
        moved[name] = np.concatenate([always, arrays[name], never], axis=1)[:, places]
    return moved


def means_of_curves(
    summary: Summary, arrays: Mapping[str, np.ndarray], cells: int
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The means, q and arrays of `Draws`."""
    by_group, changes = summed(summary, arrays[CURVES_BY_GROUP]), Summary(summary.weights)
    found = {
        "links": np.stack([arrays["links"][:, 0], in_active_arm(changes, arrays[CURVE_SLOPES])], axis=1),
        "confounded": summed(Summary(summary.weights[:, ::-1]), arrays[CURVES_CONFOUNDED]),
    }
    if CURVES_SPILLOVER in arrays:
        found[SPILLOVER] = in_active_arm(changes, arrays[CURVES_SPILLOVER])[:, 0]
    if CURVES_BY_PATH in arrays:
        found[BY_PATH] = in_active_arm(summary, arrays[CURVES_BY_PATH])
    if CURVES_MODERATED in arrays:
        found[MODERATED] = summed(summary, arrays[CURVES_MODERATED])
        found[SLOPES_MODERATED] = in_active_arm(changes, arrays[CURVE_SLOPES_MODERATED])
    outcomes = by_group.take(cell_groups(cells, by_group.shape[-1]), axis=-1)
    return summed(summary, arrays[CURVES]), outcomes, {**arrays, **found}

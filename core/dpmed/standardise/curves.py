"""g-computation as in `means`, for any mediators, and an outcome whose mean is a curve over times or grades."""

from typing import Any

import numpy as np

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import between, copy, whole
from dpmed.standardise.crossing import fill_crossed_mean, fill_residual_mean, without_auxiliary
from dpmed.standardise.curve_slopes import fill_slopes
from dpmed.standardise.curves_confounded import fill_confounded_curves
from dpmed.standardise.mediators import fill_mediators
from dpmed.standardise.moderated import fill_moderated
from dpmed.standardise.parts import CurveWorkspace, Parts, Sources, StandardisedCurves, Tally, sample_of
from dpmed.standardise.paths import fill_ordered, fill_parallel
from dpmed.standardise.sums import arm_weight, weighted_mean
from dpmed.standardise.tables import NONE, Workspace
from dpmed.standardise.totals import OWN, clear_sums, fill_means, fill_totals, moved


@step
def _keep_groups(lattice: Tally, curves: np.ndarray) -> None:
    """Where the arm has no one, the curve is that of the last group with anyone, and enters no sum."""
    weights, filled = lattice.weights, 0
    while not weights[filled] > 0 and filled < len(weights) - 1:
        filled += 1
    for group in range(len(weights)):
        filled = group if weights[group] > 0 else filled
        sums, inverse = lattice.sums[filled], 1 / weights[filled]
        for knot in between(0, len(curves)):
            curves[knot, group] = sums[knot] * inverse


@step
def _fill_spillover(
    outcome: Any, sources: Sources, parts: Parts, extra: CurveWorkspace, out: StandardisedCurves, draw: int
) -> None:
    """Of the controls under the active arm, with their cluster's mean mediators moved as the treatment moves them."""
    end, totals, predictors = sources.arm_edges[1], extra.totals, extra.regime[0]
    for index in range(len(parts.mediated)):
        change = 0.0
        for at in range(len(sources.components)):
            column, sample = sources.components[at].cluster_mean, sample_of(sources, at)
            shift = out.links[draw, 0, at] / max(sources.scalars[at, 0], 1e-300)
            for arm in range(2 * (column != NONE)):  # in a subgroup, the clusters' means are of other people too
                apart = weighted_mean(sample, sources.columns[column], arm) - weighted_mean(
                    sample, sample.raw_line, arm
                )
                shift += (2 * arm - 1) * apart
            change += (column != NONE) * shift * parts.slopes[index, 1, column]
        for person in between(0, end):
            predictors[index, 1, person] = parts.outcome[index, 1, person] + np.float32(change)
    for side in range(2):
        about = whole(1), whole(0), extra.curves, totals[side], sources.lattice, whole(0)
        fill_totals(outcome, sources.arm_edges, predictors if side else parts.outcome, sources.weights, *about)
    weight = arm_weight(sources, 0)
    for knot in range(totals.shape[1]):
        mean = out.curves[draw, knot, 1, 0]
        out.curves_spillover[draw, knot, 0] = (
            moved(parts.link, mean, totals[1, knot] / weight, totals[0, knot] / weight) - mean
        )


@step
def _fill_joint(
    outcome: Any, sources: Sources, parts: Parts, extra: CurveWorkspace, under: int, out: StandardisedCurves, draw: int
) -> None:
    """r(z, z′) and q under one z′. Of several mediators only the checks need q, and only under its own arm."""
    rows, weight, count = len(sources.lattice.cells), arm_weight(sources, under), extra.means.shape[1]
    for crossed in range(2):
        given, tallied = under ^ crossed, rows == 1 or not crossed
        means, own = out.curves[draw, :, given, under], parts.outcome if crossed else parts.real
        if tallied:
            clear_sums(sources.lattice)
        fill_means(outcome, sources, parts.link, own, extra.fitted[under], given, under, extra, rows * tallied)
        _keep_groups(sources.lattice, out.curves_by_group[draw, :, given, under])
        for knot in range(count):
            means[knot], extra.crossed[knot] = extra.means[under, knot], extra.totals[OWN, knot] / weight
        if len(parts.errors) == 0:
            continue
        without_auxiliary(parts, extra, given)
        if not crossed:
            fill_residual_mean(outcome, sources, parts, extra, given, rows, whole(0), whole(0), 1.0)
            copy(out.auxiliary_offsets[draw, :, given], extra.means[1], 0, count)
            continue
        fill_crossed_mean(outcome, sources, parts, extra, given, rows)
        for knot in range(count):
            means[knot] = moved(parts.link, means[knot], extra.means[0, knot], extra.crossed[knot])
            extra.crossed[knot] = extra.means[0, knot]


@large_step
def standardise_curves(
    outcome: Any,
    sources: Sources,
    parts: Parts,
    work: Workspace,
    extra: CurveWorkspace,
    out: StandardisedCurves,
    draw: int,
    with_shares: bool,
) -> None:
    """`extra` comes as `fill_fitted` leaves it."""
    for under in range(1, -1, -1):  # which leaves `crossed` as the paths need it
        fill_mediators(sources, work, extra, under, out, draw, with_shares)
        _fill_joint(outcome, sources, parts, extra, under, out, draw)
    fill_slopes(outcome, sources, parts, work, extra, out, draw)
    if out.curves_spillover.shape[2]:
        _fill_spillover(outcome, sources, parts, extra, out, draw)
    if len(extra.moves):
        fill_parallel(outcome, sources, parts, extra, out, draw)
    elif len(sources.lattice.cells) > 1:
        fill_ordered(outcome, sources, parts, extra, out, draw)
    if len(sources.moderator.cells):
        fill_moderated(outcome, sources, parts, extra, out, draw)
    fill_confounded_curves(outcome, sources, parts, work, extra, out, draw)

"""g-computation as in `means`, for an outcome whose mean is a curve over times or grades, of several predictors."""

from typing import Any, NamedTuple

import numpy as np

from dpmed.compiled import step
from dpmed.numerics.linear import between, clear, copy, dot
from dpmed.standardise.confounded import fill_gaps
from dpmed.standardise.lattice import fill_shares
from dpmed.standardise.means import fill_expected, locate_mediators, mean_mediator, odds_of
from dpmed.standardise.slope import fill_neighbour
from dpmed.standardise.sums import arm_weight, weighted_mean
from dpmed.standardise.tables import CONFOUNDING_KNOTS, Predictions, Sample, Tables, Workspace

BATCH = 512  # people whose curves stay in the cache
CONFOUNDED_PEOPLE = 32  # in each arm, evenly spaced, who say how far hidden confounding moves the log odds
OWN, IN_ARM, IN_OTHER_ARM = range(3)
IDENTITY, LOG, LOGIT = range(3)


def fill_curves(outcome: Any, predictors: np.ndarray, arm: int, start: int, size: int, curves: np.ndarray) -> None:
    """curves[knot, place] under that arm, for `size` people from `start` in predictors[predictor, arm, person]."""
    raise NotImplementedError


class Parts(NamedTuple):
    """The outcome's predictors, with the fields of `Predictions` for each. Hidden confounding moves the last."""

    mediated: np.ndarray  # bool [predictor]: whether it holds the mediator
    outcome: np.ndarray
    intercept: np.ndarray
    slope: np.ndarray
    tangents: np.ndarray
    curve: np.ndarray
    last: Predictions
    link: int  # the scale on which the curve may be moved: LOGIT for a chance, and LOG for a rate
    spillover: np.ndarray  # [predictor]: its slope in the cluster's mean mediator, under the active arm
    cluster_means: np.ndarray  # float32 [person], on the scale of the raw line; empty if they are not in the model


class CurveWorkspace(NamedTuple):
    predictors: np.ndarray  # float32 [predictor, arm, person]: at some other mediator
    curves: np.ndarray  # float32 [knot, place in a batch]
    weights: np.ndarray  # float32 [person]
    totals: np.ndarray  # [OWN and the others, knot]
    by_group: np.ndarray  # [group of cells, knot]
    group_weights: np.ndarray  # [group of cells]


class StandardisedCurves(NamedTuple):
    """Each is [draw, ...], as `models.curves` and `Draws` describe them."""

    curves: np.ndarray
    curves_by_group: np.ndarray
    curve_slopes: np.ndarray
    curves_confounded: np.ndarray
    curves_spillover: np.ndarray
    shares: np.ndarray
    links: np.ndarray
    score_variances: np.ndarray


def curve_workspace(tables: Tables, predictors: int, people: int, knots: int) -> CurveWorkspace:
    size, groups = max(people, CONFOUNDED_PEOPLE * len(CONFOUNDING_KNOTS)), tables.cell_groups[-1] + 1
    return CurveWorkspace(
        predictors=np.zeros((predictors, 2, size), np.float32),
        curves=np.zeros((knots, BATCH), np.float32),
        weights=np.zeros(size, np.float32),
        totals=np.zeros((3, knots)),
        by_group=np.zeros((groups, knots)),
        group_weights=np.zeros(groups),
    )


def room_for_curves(draws: int, tables: Tables, knots: int) -> StandardisedCurves:
    return StandardisedCurves(
        curves=np.empty((draws, knots, 2, 2)),
        curves_by_group=np.empty((draws, knots, 2, 2, tables.cell_groups[-1] + 1), np.float32),
        curve_slopes=np.empty((draws, knots)),
        curves_confounded=np.empty((draws, knots, 2, len(CONFOUNDING_KNOTS)), np.float32),
        curves_spillover=np.zeros((draws, knots)),
        shares=np.empty((draws, 2, len(tables.cell_groups)), np.float32),
        links=np.zeros((draws, 2)),
        score_variances=np.empty((draws, 2), np.float32),
    )


@step
def part_of(parts: Parts, index: int) -> Predictions:
    own = parts.outcome[index], parts.intercept[index], parts.slope[index], parts.tangents[index], parts.curve[index]
    return Predictions(*own, parts.last.outcome_sd, parts.last.mediator, parts.last.mediator_sd)


@step
def _moved(parts: Parts, value: float, to: float, start: float) -> float:
    """By as much as another went from `start`, on the scale of the link."""
    if parts.link != LOGIT:
        return value * to / start if parts.link == LOG else value + to - start
    odds = odds_of(value) * odds_of(to) / odds_of(start)
    return odds / (1 + odds)


@step
def _add_by_group(tables: Tables, cells: np.ndarray, weights: np.ndarray, size: int, extra: CurveWorkspace) -> None:
    """Most people come in the order of their mediator, so a group is summed a run at a time."""
    first = 0
    while first < size:
        group, end = tables.cell_groups[cells[first]], first + 1
        while end < size and tables.cell_groups[cells[end]] == group:
            end += 1
        for knot in range(len(extra.curves)):
            own = extra.curves[knot]
            extra.by_group[group, knot] += (
                dot(own, weights, first, end) if end > first + 1 else own[first] * weights[first]
            )
        first = end


@step
def _fill_totals(
    outcome: Any,
    tables: Tables,
    sample: Sample,
    predictors: np.ndarray,
    weights: np.ndarray,
    given: int,
    arm: int,
    extra: CurveWorkspace,
    row: int,
    by_group: bool,
) -> None:
    """That row of `totals`: the weighted curves of one arm's people, were they given that treatment."""
    totals, curves, end = extra.totals[row], extra.curves, sample.arm_edges[arm + 1]
    clear(totals)
    for group in range(len(extra.by_group) if by_group else 0):
        clear(extra.by_group[group])
    for start in range(sample.arm_edges[arm], end, BATCH):
        size = min(end - start, BATCH)
        fill_curves(outcome, predictors, given, start, size, curves)
        for knot in range(len(totals)):
            totals[knot] += dot(curves[knot], weights[start:], 0, size)
        if by_group:
            _add_by_group(tables, sample.cells[start:], weights[start:], size, extra)


@step
def _weigh_cells(tables: Tables, sample: Sample, work: Workspace, extra: CurveWorkspace, under: int) -> None:
    clear(work.by_cell[:, 0])
    clear(extra.group_weights)
    for person in between(sample.arm_edges[under], sample.arm_edges[under + 1]):
        work.by_cell[sample.cells[person], 0] += sample.weights[person]
    for cell in range(len(work.by_cell)):
        extra.group_weights[tables.cell_groups[cell]] += work.by_cell[cell, 0]


@step
def _keep_groups(extra: CurveWorkspace, out: StandardisedCurves, draw: int, given: int, under: int) -> None:
    """Where the arm has no one, the curve is that of the last group with anyone, and enters no sum."""
    weights, filled = extra.group_weights, 0
    while not weights[filled] > 0 and filled < len(weights) - 1:
        filled += 1
    for group in range(len(weights)):
        filled = group if weights[group] > 0 else filled
        for knot in range(extra.by_group.shape[1]):
            out.curves_by_group[draw, knot, given, under, group] = extra.by_group[filled, knot] / weights[filled]


@step
def _fill_slopes(
    outcome: Any, tables: Tables, sample: Sample, parts: Parts, work: Workspace, extra: CurveWorkspace
) -> None:
    """The first two rows of `totals`, whose difference is the active arm's total of the secants about each mediator."""
    start, end = sample.arm_edges[1], sample.arm_edges[2]
    for person in between(start, end):
        extra.weights[person] = sample.weights[person] * tables.inverse_widths[sample.points[person]]
    for side in range(2):
        for index in range(len(parts.mediated)):
            if parts.mediated[index]:
                fill_neighbour(tables, sample, part_of(parts, index), work, side, extra.predictors[index, 1])
            else:
                copy(extra.predictors[index, 1], parts.outcome[index, 1], start, end)
        _fill_totals(outcome, tables, sample, extra.predictors, extra.weights, 1, 1, extra, side, False)


@step
def _fill_confounded(
    outcome: Any,
    sample: Sample,
    parts: Parts,
    gaps: np.ndarray,
    extra: CurveWorkspace,
    under: int,
    out: StandardisedCurves,
    draw: int,
) -> None:
    """A few people's predictors are laid out once for each strength. Their gaps take the whole arm's mean."""
    first, given, strengths = sample.arm_edges[under], 1 - under, len(CONFOUNDING_KNOTS)
    people = sample.arm_edges[under + 1] - first
    size, moves, last = min(people, CONFOUNDED_PEOPLE), extra.weights, len(parts.mediated) - 1
    surplus = weighted_mean(sample, gaps, under)
    for place in range(size):
        person = first + (2 * place + 1) * people // (2 * size)
        moves[place], surplus = gaps[person], surplus - gaps[person] / size
        for index in range(last + 1):
            extra.predictors[index, given, place] = parts.outcome[index, given, person]
    for strength in range(strengths - 1, -1, -1):
        for index in range(last + 1):
            own = extra.predictors[index, given]
            factor = np.float32(CONFOUNDING_KNOTS[strength] * parts.last.outcome_sd[given] * (index == last))
            for place in between(0, size):
                own[np.uint64(strength * size) + place] = own[place] + factor * (moves[place] + np.float32(surplus))
    changes, together = out.curves_confounded[draw], BATCH // size
    for start in range(0, strengths, together):
        count = min(together, strengths - start)
        fill_curves(outcome, extra.predictors, given, start * size, count * size, extra.curves)
        for knot in range(len(changes)):
            for strength in range(count):
                total = np.float32(0)
                for place in between(strength * size, (strength + 1) * size):
                    total += extra.curves[knot, place]
                changes[knot, under, start + strength] = total / size
    for knot in range(len(changes)):
        mean, unmoved = out.curves[draw, knot, given, under], changes[knot, under, strengths // 2]
        for strength in range(strengths):
            changes[knot, under, strength] = _moved(parts, mean, changes[knot, under, strength], unmoved) - mean


@step
def _fill_spillover(
    outcome: Any,
    tables: Tables,
    sample: Sample,
    parts: Parts,
    extra: CurveWorkspace,
    out: StandardisedCurves,
    draw: int,
) -> None:
    """Of the controls under the active arm, with their cluster's mean mediator moved as the treatment moves it."""
    shift, end = out.links[draw, 0] / tables.mediator_spread, sample.arm_edges[1]
    for arm in range(2):  # in a subgroup, the clusters' means are of other people too
        shift += (2 * arm - 1) * (
            weighted_mean(sample, parts.cluster_means, arm) - weighted_mean(sample, sample.raw_line, arm)
        )
    for side in range(2):
        for index in range(len(parts.mediated)):
            change = np.float32(side * shift * parts.spillover[index])
            for person in between(0, end):
                extra.predictors[index, 1, person] = parts.outcome[index, 1, person] + change
        _fill_totals(outcome, tables, sample, extra.predictors, sample.weights, 1, 0, extra, side, False)
    totals, weight = extra.totals, arm_weight(sample, 0)
    for knot in range(totals.shape[1]):
        mean = out.curves[draw, knot, 1, 0]
        out.curves_spillover[draw, knot] = (
            _moved(parts, mean, totals[1, knot] / weight, totals[0, knot] / weight) - mean
        )


@step
def standardise_curves(
    outcome: Any,
    tables: Tables,
    sample: Sample,
    parts: Parts,
    work: Workspace,
    extra: CurveWorkspace,
    out: StandardisedCurves,
    draw: int,
) -> None:
    weights, totals, people = (arm_weight(sample, 0), arm_weight(sample, 1)), extra.totals, len(sample.weights)
    everyone = weights[0] + weights[1]
    for under in range(2):
        expected = locate_mediators(tables, sample, parts.last, work, under)
        for index in range(len(parts.mediated)):
            if parts.mediated[index]:
                fill_expected(tables, part_of(parts, index), work, under, extra.predictors[index])
            for given in range(0 if parts.mediated[index] else 2):
                copy(extra.predictors[index, given], parts.outcome[index, given], 0, people)
        out.links[draw, 0] += (2 * under - 1) * mean_mediator(tables, sample, weights, expected, under)
        _weigh_cells(tables, sample, work, extra, under)
        fill_shares(tables, work, under, weights[under] / everyone, out.shares[draw, under])
        for given in range(2):
            for row in range(3):
                predictors, arm = parts.outcome if row == OWN else extra.predictors, under ^ (row == IN_OTHER_ARM)
                _fill_totals(outcome, tables, sample, predictors, sample.weights, given, arm, extra, row, row == OWN)
            _keep_groups(extra, out, draw, given, under)
            for knot in range(totals.shape[1]):
                own, in_arm = totals[OWN, knot] / weights[under], totals[IN_ARM, knot] / weights[under]
                in_everyone = (totals[IN_ARM, knot] + totals[IN_OTHER_ARM, knot]) / everyone
                out.curves[draw, knot, given, under] = _moved(parts, own, in_everyone, in_arm)
    _fill_slopes(outcome, tables, sample, parts, work, extra)
    for knot in range(totals.shape[1]):
        out.curve_slopes[draw, knot] = (totals[1, knot] - totals[0, knot]) / weights[1]
    if len(parts.cluster_means):
        _fill_spillover(outcome, tables, sample, parts, extra, out, draw)
    fill_gaps(tables, sample, parts.last, work, out.score_variances[draw])
    for under in range(2):
        _fill_confounded(outcome, sample, parts, work.by_person[0], extra, under, out, draw)

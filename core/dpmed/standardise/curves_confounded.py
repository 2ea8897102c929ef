"""How far hidden confounding moves a draw's cross-world curves, as in `confounded`."""

from typing import Any

import numpy as np

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import ONE, between
from dpmed.standardise.confounded import fill_gaps
from dpmed.standardise.parts import (
    BATCH,
    CONFOUNDED_PEOPLE,
    CurveWorkspace,
    Parts,
    Sources,
    StandardisedCurves,
    part_of,
    sample_of,
    tables_of,
)
from dpmed.standardise.sums import weighted_mean
from dpmed.standardise.tables import CONFOUNDING_KNOTS, Sample, Workspace
from dpmed.standardise.totals import fill_curves, moved, weigh_groups


@step
def _fill_changes(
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
            extra.regime[0, index, given, place] = parts.outcome[index, given, person]
    for strength in range(strengths - 1, -1, -1):
        for index in range(last + 1):
            own = extra.regime[0, index, given]
            factor = np.float32(CONFOUNDING_KNOTS[strength] * parts.outcome_sd[given] * (index == last))
            for place in between(0, size):
                own[np.uint64(strength * size) + place] = own[place] + factor * (moves[place] + np.float32(surplus))
    changes, together = out.curves_confounded[draw], BATCH // size
    for start in range(0, strengths, together):
        count = min(together, strengths - start)
        fill_curves(outcome, extra.regime[0], given, start * size, count * size, extra.curves)
        for knot in range(len(changes)):
            for strength in range(count):
                total = np.float32(0)
                for place in between(strength * size, (strength + 1) * size):
                    total += extra.curves[knot, place]
                changes[knot, under, start + strength] = total / size
    for knot in range(len(changes)):
        mean, unmoved = out.curves[draw, knot, given, under], changes[knot, under, strengths // 2]
        for strength in range(strengths):
            changes[knot, under, strength] = moved(parts.link, mean, changes[knot, under, strength], unmoved) - mean


@step
def _keep_by_group(sources: Sources, gaps: np.ndarray, under: int, means: np.ndarray) -> None:
    tally, start, end = sources.moderator, sources.arm_edges[under], sources.arm_edges[under + 1]
    weigh_groups(tally, sources.weights, start, end)
    for person in between(start, end):
        group = tally.cells[0, person]
        if group < len(means):
            means[group] += sources.weights[person] * gaps[person] / tally.weights[group]


@large_step
def fill_confounded_curves(
    outcome: Any,
    sources: Sources,
    parts: Parts,
    work: Workspace,
    extra: CurveWorkspace,
    out: StandardisedCurves,
    draw: int,
) -> None:
    """Where the components' mean gaps are kept, the changes are those for a gap of 1 in everyone."""
    gaps, is_kept = work.by_person[0], out.score_gaps.shape[2] > 0
    for at in range(len(sources.components)):
        sample = sample_of(sources, at)
        fill_gaps(tables_of(sources, at), sample, part_of(parts, at, 0), work, out.score_variances[draw, :, at])
        for under in range(2 * is_kept):
            out.score_gaps[draw, under, at] = weighted_mean(sample, gaps, under)
            if len(sources.moderator.cells):
                _keep_by_group(sources, gaps, under, out.score_gaps_moderated[draw, under, at])
    for person in range(len(gaps) * is_kept):
        gaps[person] = ONE
    for under in range(2):
        _fill_changes(outcome, sample_of(sources, 0), parts, gaps, extra, under, out, draw)

"""The four means in groups of people along the moderator, from the models alone, and then tied to the overall ones."""

from typing import Any

import numpy as np

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import dot, total, whole
from dpmed.standardise.parts import IDENTITY, MODERATOR_DONORS, CurveWorkspace, Parts, Sources, StandardisedCurves
from dpmed.standardise.sums import arm_weight
from dpmed.standardise.totals import clear_sums, fill_totals, moved, weigh_groups

UNBIASED = np.float32(np.sqrt(MODERATOR_DONORS / (MODERATOR_DONORS - 1)))


@step
def _with_errors(sources: Sources, parts: Parts, extra: CurveWorkspace, given: int, under: int, row: int) -> None:
    """g's predictors, with one of a person's donors' errors. Those are centred, so that they add little noise."""
    start, end, donors = sources.arm_edges[under], sources.arm_edges[under + 1], sources.moderator_donors
    for index in range(len(parts.mediated)):
        own, fitted, target = (
            parts.outcome[index, given],
            extra.fitted[under, index, given],
            extra.regime[0, index, given],
        )
        errors, centres, size = extra.regime[1, index, given], extra.held[index], len(own)
        for person in range(size):
            errors[person] = own[person] - fitted[person]
        mean = np.float32(dot(errors, sources.weights, start, end) / arm_weight(sources, under))
        for person in range(size):
            target[person] = fitted[person] + mean
        if parts.link == IDENTITY:
            continue
        for person in range(0 if row else size):
            centres[person] = 0
            for each in range(MODERATOR_DONORS):
                centres[person] += errors[donors[each, under, person]] / MODERATOR_DONORS
        for person in range(size):
            target[person] += UNBIASED * (errors[donors[row, under, person]] - centres[person])


@large_step
def fill_moderated(
    outcome: Any, sources: Sources, parts: Parts, extra: CurveWorkspace, out: StandardisedCurves, draw: int
) -> None:
    tally, rounds = sources.moderator, 1 if parts.link == IDENTITY else MODERATOR_DONORS
    weigh_groups(tally, sources.weights, 0, len(sources.weights))
    everyone = rounds * total(tally.weights, 0, len(tally.weights))
    for regime in range(4):
        given, under = regime // 2, regime % 2
        clear_sums(tally)
        for round_ in range(rounds):
            _with_errors(sources, parts, extra, given, under, round_)
            for arm in range(2):
                about = given, arm, extra.curves, extra.totals[0], tally, whole(1)
                fill_totals(outcome, sources.arm_edges, extra.regime[0], sources.weights, *about)
        for knot in range(tally.sums.shape[1]):
            overall = total(tally.sums[:, knot], 0, len(tally.sums)) / everyone
            for group in range(len(tally.sums) - 1):
                own = tally.sums[group, knot] / (rounds * tally.weights[group])
                out.curves_moderated[draw, knot, given, under, group] = moved(
                    parts.link, own, out.curves[draw, knot, given, under], overall
                )

"""The four means in groups of people along the moderator, from the models alone, and then tied to the overall ones."""

from typing import Any

from dpmed.compiled import large_step, step
from dpmed.numerics.linear import dot, total, whole
from dpmed.standardise.parts import IDENTITY, CurveWorkspace, Parts, Sources, StandardisedCurves
from dpmed.standardise.totals import clear_sums, fill_totals, moved, weigh_groups, weight_of


@step
def _with_errors(sources: Sources, parts: Parts, extra: CurveWorkspace, given: int, under: int, sign: int) -> None:
    """g's predictors, with a donor's error or its mirror image."""
    start, end, donors = sources.arm_edges[under], sources.arm_edges[under + 1], sources.donors[0, under]
    for index in range(len(parts.mediated)):
        own, fitted, target = (
            parts.outcome[index, given],
            extra.fitted[under, index, given],
            extra.regime[0, index, given],
        )
        mean = (dot(own, sources.weights, start, end) - dot(fitted, sources.weights, start, end)) / weight_of(
            sources, under
        )
        for person in range(len(own)):
            target[person] = fitted[person] + mean + sign * (own[donors[person]] - fitted[donors[person]] - mean)


@large_step
def fill_moderated(
    outcome: Any, sources: Sources, parts: Parts, extra: CurveWorkspace, out: StandardisedCurves, draw: int
) -> None:
    tally, rounds = sources.moderator, 1 if parts.link == IDENTITY else 2
    weigh_groups(tally, sources.weights, 0, len(sources.weights))
    everyone = rounds * total(tally.weights, 0, len(tally.weights))
    for regime in range(4):
        given, under = regime // 2, regime % 2
        clear_sums(tally)
        for round_ in range(rounds):
            _with_errors(sources, parts, extra, given, under, (rounds - 1) * (2 * round_ - 1))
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

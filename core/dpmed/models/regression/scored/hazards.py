"""Cause-specific hazards, piecewise constant on each arm's own time scale. In piece k, a cause's is

    baseline[arm, k] · exp(UNIT · (level + position[k] · trend))

where the positions run evenly from −1 to 1. Only the event has a trend. Up to the mediator's time each cause has
another hazard, with no mediator.
"""

from collections.abc import Sequence
from math import exp, expm1, log1p
from typing import Any, NamedTuple

import numpy as np

from dpmed.compiled import implements, step
from dpmed.data.trial import Trial
from dpmed.models.regression.design import NONE
from dpmed.models.regression.imputation import outcome_log_likelihood
from dpmed.models.regression.scored.outcome import Predictor, ScoredOutcome, draw_baseline, fill_scores
from dpmed.models.regression.scored.pieces import knots_of, time_scale_of
from dpmed.numerics.exponential import vector_exp, vector_risk
from dpmed.numerics.linear import ONE, ZERO, add_multiple, between, clear
from dpmed.outcomes.time_to_event import TimeToEvent
from dpmed.outcomes.time_to_event.incidence import CENSORED, EVENT, incidence_by_arm, times_of
from dpmed.standardise.parts import BATCH
from dpmed.standardise.totals import fill_curves

UNIT = np.float32(np.pi / np.sqrt(6))  # the SD of a log cumulative hazard at the event
FEWEST_FOR_OWN_HAZARD = 20  # rarer competing causes share one
MOST_COMPETING_HAZARDS = 3
LEAST_DRAWN_JUMP = 0.03  # within a smaller one, an event is put in the middle
STEEPEST_TREND = np.float32(6)  # past which single precision could overflow
NEARLY_ALL_FAIL = 2.5  # a piece so wide gains half a survivor, or its hazard could grow without limit
TINY = np.float32(1e-30)
HAZARD = np.dtype(
    [("first_piece", "i8"), ("end_piece", "i8"), ("level", "i8"), ("trend", "i8"), ("step", "f4"), ("is_event", "?")],
    align=True,
)


class Hazards(NamedTuple):
    hazards: np.ndarray  # HAZARD: its pieces, its predictors (or NONE), and the step between its positions
    owners: np.ndarray  # [predictor]: its hazard
    jumps: np.ndarray  # float32 [(start, size), person]: on the arm's time scale, within which the event came
    edges: np.ndarray  # float32 [arm, piece + 1]
    ended_by: np.ndarray  # int32 [person]: the hazard, or NONE
    last_pieces: np.ndarray  # int32 [person]
    events: np.ndarray  # [hazard, arm, piece], under the fitting weights
    exits: np.ndarray  # float32 [person], on that scale
    baselines: np.ndarray  # [hazard, arm, piece]
    risks: np.ndarray  # float32 [(relative risk, its factor from piece to piece), person], scratch
    batch: np.ndarray  # float32 [hazard + 2, 2, place], scratch


def _causes(status: np.ndarray) -> np.ndarray:
    """Each person's, with the rarer competing ones as one."""
    people = np.bincount(status)
    competing = EVENT + 1 + np.argsort(-people[EVENT + 1 :], kind="stable")
    own = competing[people[competing] >= FEWEST_FOR_OWN_HAZARD][: MOST_COMPETING_HAZARDS - 1]
    return np.where(np.isin(status, [CENSORED, EVENT, *own]), status, len(people))


class HazardOutcome(ScoredOutcome):
    @staticmethod
    def common_knots(trials: Sequence[Trial]) -> np.ndarray:
        times, status = np.hstack([(times_of(each), each.outcome.values) for each in trials])
        family = trials[0].family
        assert isinstance(family, TimeToEvent)
        return knots_of(times, status, family.mediator_time, family.usual_horizon, len(trials))

    def __init__(self, trial: Trial) -> None:
        family, times, status = trial.family, times_of(trial), trial.outcome.values.astype(int)
        assert isinstance(family, TimeToEvent)
        self.knots = knots = self.common_knots([trial]) if trial.knots is None else trial.knots
        pieces, causes = np.searchsorted(knots, times).clip(max=len(knots) - 1), _causes(status)
        early_pieces, is_early = int(knots[0] <= family.mediator_time), times <= family.mediator_time
        self.predictors, hazards, owners, ended_by = [], list[tuple](), list[int](), np.full(len(trial), NONE)
        for cause in np.unique(causes[causes != CENSORED])[::-1]:
            for early in (early for early in (True, False) if (causes[is_early == early] == cause).any()):
                ended_by[(causes == cause) & (is_early == early)] = len(hazards)
                first, end = (0, early_pieces) if early else (early_pieces, len(knots))
                has_trend, level = end - first > 1 and cause == EVENT, Predictor.EARLY if early else Predictor.LEVEL
                self.predictors += [Predictor.TREND] * int(has_trend) + [level]
                owners += [len(hazards)] * (1 + has_trend)
                trend, step_ = (len(owners) - 2, 2 / (end - first - 1)) if has_trend else (NONE, 0)
                hazards.append((first, end, len(owners) - 1, trend, step_, cause == EVENT))
        events, ended = np.zeros((len(hazards), 2, len(knots))), ended_by != NONE
        np.add.at(events, (ended_by[ended], trial.arm[ended], pieces[ended]), trial.fitting_weights[ended])
        *by_arm, edges = zip(*(time_scale_of(each, knots) for each in incidence_by_arm(trial)), strict=True)
        ends, jumps = map(np.concatenate, by_arm)
        self._fixed = (
            np.array(hazards, HAZARD),
            np.array(owners),
            np.array([ends - jumps, jumps], np.float32),
            np.array(edges, np.float32),
            ended_by.astype(np.int32),
            pieces.astype(np.int32),
            events,
        )

    def arrays(self) -> Hazards:
        hazards, _, jumps, *_, events = self._fixed
        scratch = np.zeros_like(jumps), np.zeros((len(hazards) + 2, 2, BATCH), np.float32)
        return Hazards(*self._fixed, jumps[0] + jumps[1] / 2, 1.0 * (events > 0), *scratch)

    def baseline(self, arrays: Hazards) -> np.ndarray:
        return arrays.baselines


@step
def _start_risks(
    outcome: Hazards, which: int, predictors: np.ndarray, arm: int, start: int, size: int, risks: np.ndarray
) -> None:
    """A hazard's relative risks in its first piece, and their factors, for `size` people from `start`."""
    hazard = outcome.hazards[which]
    levels, trends = predictors[hazard.level, arm][start:], predictors[max(hazard.trend, 0), arm][start:]
    rise = UNIT * hazard.step
    if hazard.trend == NONE:
        for place in between(0, size):
            risks[0, place], risks[1, place] = vector_exp(UNIT * levels[place]), ONE
    else:
        for place in between(0, size):
            trend = min(max(trends[place], -STEEPEST_TREND), STEEPEST_TREND)
            risks[0, place] = vector_exp(UNIT * (levels[place] - trend))
            risks[1, place] = vector_exp(rise * trend)


@step
def _exposure(exit_: float, low: float, high: float) -> float:
    return min(max(exit_, low), high) - low


@step
def _total_exposure(exits: np.ndarray, weights: np.ndarray, size: int, low: float, high: float) -> Any:
    total = TINY
    for place in between(0, size):
        total += weights[place] * _exposure(exits[place], low, high)
    return total


@implements(fill_scores, Hazards)
def _fill_scores(
    outcome: Hazards,
    predictors: np.ndarray,
    weights: np.ndarray,
    which: int,
    arm: int,
    start: int,
    end: int,
    scores: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    """With the baseline profiled out, these are those of Cox's partial likelihood."""
    owner, size, risks, factors = outcome.owners[which], end - start, outcome.risks[0], outcome.risks[1]
    hazard, exits, own, curved = outcome.hazards[owner], outcome.exits[start:], scores[start:], curvatures[start:]
    first, rise = (-UNIT, UNIT * hazard.step) if which == hazard.trend else (UNIT, ZERO)
    _start_risks(outcome, owner, predictors, arm, start, size, outcome.risks)
    ended_by, pieces, counted = outcome.ended_by[start:], outcome.last_pieces[start:], weights[start:]
    first_piece = np.float32(hazard.first_piece)
    for place in between(0, size):
        multiple = first + rise * (np.float32(pieces[place]) - first_piece)
        own[place], curved[place] = multiple if ended_by[place] == owner else ZERO, ZERO
    for piece in range(hazard.first_piece, hazard.end_piece):
        low, high, total = outcome.edges[arm, piece], outcome.edges[arm, piece + 1], TINY
        for place in between(0, size):
            total += counted[place] * _exposure(exits[place], low, high) * risks[place]
        multiple = first + rise * np.float32(piece - hazard.first_piece)
        baseline = multiple * np.float32(outcome.events[owner, arm, piece]) / total
        for place in between(0, size):
            expected = baseline * _exposure(exits[place], low, high) * risks[place]
            own[place] -= expected
            curved[place] += multiple * expected
            risks[place] *= factors[place]


@step
def _draw_exit(outcome: Hazards, rng: np.random.Generator, predictors: np.ndarray, arm: int, person: int) -> None:
    """When a tied event came within its jump, as grouped times need (Prentice and Gloeckler, 1978)."""
    rate, piece = 1e-12, outcome.last_pieces[person]
    for which in range(len(outcome.hazards)):
        hazard = outcome.hazards[which]
        trend = 0.0 if hazard.trend == NONE else predictors[hazard.trend, arm, person]
        log_risk = predictors[hazard.level, arm, person] + (hazard.step * (piece - hazard.first_piece) - 1) * trend
        rate += outcome.baselines[which, arm, piece] * exp(min(UNIT * log_risk, 20.0))
    within = -log1p((1 - rng.random()) * expm1(-rate * outcome.jumps[1, person]) * (1 - 1e-9)) / rate
    outcome.exits[person] = outcome.jumps[0, person] + within


@implements(draw_baseline, Hazards)
def _draw_baseline(
    outcome: Hazards,
    rng: np.random.Generator,
    predictors: np.ndarray,
    weights: np.ndarray,
    arm: int,
    start: int,
    end: int,
    afresh: bool,
) -> None:
    """Breslow's estimate."""
    size, risks, factors, exits, own = (
        end - start,
        outcome.risks[0],
        outcome.risks[1],
        outcome.exits[start:],
        weights[start:],
    )
    ended_by, pieces = outcome.ended_by[start:], outcome.last_pieces[start:]
    for which in range(len(outcome.hazards)):
        _start_risks(outcome, which, predictors, arm, start, size, outcome.risks)
        for piece in range(outcome.hazards[which].first_piece, outcome.hazards[which].end_piece):
            low, high, events, total = outcome.edges[arm, piece], outcome.edges[arm, piece + 1], ZERO, TINY
            for place in between(0, size):
                counts = (ended_by[place] == np.int32(which)) & (pieces[place] == np.int32(piece))
                events += own[place] * np.float32(counts)
                total += own[place] * _exposure(exits[place], low, high) * risks[place]
                risks[place] *= factors[place]
            if high - low > NEARLY_ALL_FAIL:
                total *= 1 + (high - low) / 2 / _total_exposure(exits, own, size, low, high)
            outcome.baselines[which, arm, piece] = events / total
    for person in between(start, end if afresh else start):
        if outcome.jumps[1, person] > LEAST_DRAWN_JUMP:
            _draw_exit(outcome, rng, predictors, arm, person)


@implements(outcome_log_likelihood, Hazards)
def _log_likelihood(outcome: Hazards, predictors: np.ndarray, arm: int, person: int) -> float:
    total, last = 0.0, outcome.last_pieces[person]
    for which in range(len(outcome.hazards)):
        hazard = outcome.hazards[which]
        if last < hazard.first_piece:
            continue
        trend = 0.0 if hazard.trend == NONE else UNIT * predictors[hazard.trend, arm, person]
        log_risk, rise = UNIT * predictors[hazard.level, arm, person] - trend, hazard.step * trend
        risk, factor = exp(log_risk), exp(rise)
        for piece in range(hazard.first_piece, min(hazard.end_piece, last + 1)):
            exposure = _exposure(outcome.exits[person], outcome.edges[arm, piece], outcome.edges[arm, piece + 1])
            total -= outcome.baselines[which, arm, piece] * exposure * risk
            risk *= factor
        if outcome.ended_by[person] == which:
            total += log_risk + rise * (last - hazard.first_piece)
    return total


@implements(fill_curves, Hazards)
def _fill_curves(outcome: Hazards, predictors: np.ndarray, arm: int, start: int, size: int, curves: np.ndarray) -> None:
    """The event takes its hazard's share of those who leave in each piece."""
    count, batch = len(outcome.hazards), outcome.batch
    free, risk, competing, none = batch[count, 0], batch[count, 1], batch[count + 1, 0], batch[count + 1, 1]
    for which in range(count):
        _start_risks(outcome, which, predictors, arm, start, size, batch[which])
    for place in between(0, size):
        free[place], risk[place] = ONE, ZERO
    for piece in range(len(curves)):
        width, curve = outcome.edges[arm, piece + 1] - outcome.edges[arm, piece], curves[piece]
        baseline, risks, factors, contested = ZERO, none, none, False
        for which in range(count):
            hazard, own = outcome.hazards[which], np.float32(width * outcome.baselines[which, arm, piece])
            if hazard.is_event and hazard.first_piece <= piece < hazard.end_piece:
                baseline, risks, factors = own, batch[which, 0], batch[which, 1]
            elif own > 0:
                if not contested:
                    clear(competing)
                add_multiple(competing, float(own), batch[which, 0], 0, size)
                contested = True
        for place in between(0, 0 if contested else size):
            leaving = free[place] * vector_risk(baseline * risks[place])
            free[place] -= leaving
            curve[place] = risk[place] = risk[place] + leaving
            risks[place] *= factors[place]
        for place in between(0, size if contested else 0):
            own = baseline * risks[place]
            leaving = free[place] * vector_risk(own + competing[place])
            free[place] -= leaving
            curve[place] = risk[place] = risk[place] + leaving * own / (own + competing[place] + TINY)
            risks[place] *= factors[place]

"""Sweeps for an outcome that is fitted by its scores."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from dpmed.compiled import kernel, large_step, step
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.parameters import Parameters, keep_parameters
from dpmed.models.regression.predictor import fitted_span
from dpmed.models.regression.scored.nesting import Nesting, exchange, marginalise, restore
from dpmed.models.regression.scored.outcome import draw_baseline
from dpmed.models.regression.scored.resampling import Resampling, draw_design_weights
from dpmed.models.regression.scored.scoring import LastDraw, update_predictor
from dpmed.models.regression.separation import separate_component
from dpmed.models.regression.sweep import sweep
from dpmed.numerics.linear import add_multiple, copy
from dpmed.standardise.auxiliary import average_over_auxiliary
from dpmed.standardise.curves import standardise_curves
from dpmed.standardise.fitted import fill_fitted
from dpmed.standardise.parts import LOGIT, CurveWorkspace, Parts, Sources, StandardisedCurves, part_of
from dpmed.standardise.projection import refactorise
from dpmed.standardise.tables import Workspace

# With clusters or weights a draw is standardised twice, as `resampling` says. Otherwise it is in the last pass alone.
UNDISTURBED, RESAMPLED, AS_FITTED = range(3)


class Fitting(NamedTuple):
    design: Design
    people: People
    state: State
    scratch: Scratch
    last: LastDraw
    resampling: Resampling
    nesting: Nesting


class Averaging(NamedTuple):
    sources: Sources
    parts: Parts
    work: Workspace
    extra: CurveWorkspace
    baseline: np.ndarray  # the outcome's, flat


class Kept(NamedTuple):
    """All but the last have a row for each pass of each draw."""

    curves: StandardisedCurves
    parameters: Parameters
    baselines: np.ndarray
    stretches: np.ndarray  # [draw]


@large_step
def _record(fitting: Fitting, averaging: Averaging, is_first: bool, kept: Kept, row: int) -> None:
    """Fill `parts` for one pass, and keep its parameters. Only auxiliary columns make the parts differ by pass."""
    (design, people, state, scratch), (sources, parts, _, _, baseline) = fitting[:4], averaging
    first = design.latent_models
    for arm in range(2):
        parts.outcome_sd[arm] = 1 / sqrt(state.precisions[-1, arm, 0])
    for arm in range(int(len(parts.errors) == 0), 2 * is_first):
        for projection in (sources.projection, sources.line_projection):
            refactorise(projection, sources.columns, sources.arm_edges, sources.sampling_weights, arm)
    if len(parts.errors):
        average_over_auxiliary(sources, parts, state.slopes[first:])
    for at in range(len(design.components) if is_first or len(parts.errors) else 0):
        for index in range(len(parts.mediated)):
            if parts.mediated[index]:
                own = part_of(parts, at, index)
                separate_component(design, people, state, scratch, first + index, at, parts.slopes[index], own)
    keep_parameters(design, people, state, scratch, sources.weights, parts.slopes, kept.parameters, row)
    copy(kept.baselines[row], baseline, 0, len(baseline))
    for index in range(len(parts.errors)):
        add_multiple(kept.parameters.remainders[row, index, :, 1], 1.0, parts.error_variances[index], 0, 2)


@step
def _update(rng: np.random.Generator, fitting: Fitting, outcome: Any) -> None:
    design, people, state, scratch, last, resampling, nesting = fitting
    sweep(rng, design, people, state, scratch, outcome)
    for which in range(len(nesting.moves)):
        exchange(rng, design, state, scratch, nesting, which)
    for index in range(design.latent_models, len(design.models)):
        update_predictor(rng, design, people, state, scratch, outcome, resampling.fitting, last, index)


@step
def _average(
    rng: np.random.Generator, fitting: Fitting, outcome: Any, averaging: Averaging, kept: Kept, draw: int
) -> None:
    """Draw the baselines and, if there is room for this draw, standardise it."""
    design, people, state, _, _, resampling, nesting = fitting
    sources, parts, work, extra, _ = averaging
    recorded, designed, size = draw < len(kept.stretches), len(resampling.widths) > 0, len(state.weights)
    first, predictors = UNDISTURBED if recorded and designed else AS_FITTED, state.predictors[design.latent_models :]
    for stage in range(first, AS_FITTED + 1):
        if stage == UNDISTURBED:
            marginalise(design, people, state, nesting, parts.link == LOGIT)
        elif stage == AS_FITTED and first == UNDISTURBED:
            restore(state, nesting)
        if stage == RESAMPLED:
            kept.stretches[draw] = draw_design_weights(rng, resampling, design.arm_edges)
        else:
            copy(sources.weights, resampling.own if stage == UNDISTURBED else state.weights, 0, size)
        factors = resampling.own if stage == AS_FITTED else resampling.standing_for
        for person in range(size):
            resampling.baseline_weights[person] = sources.weights[person] * factors[person]
        for arm in range(2):
            start, end = fitted_span(design, design.latent_models, arm)
            draw_baseline(outcome, rng, predictors, resampling.baseline_weights, arm, start, end, stage == AS_FITTED)
        if recorded and designed == (stage != AS_FITTED):
            row = 2 * draw + stage if designed else draw
            _record(fitting, averaging, stage == first, kept, row)
            if stage == first or len(parts.errors):
                fill_fitted(sources, parts, work, extra)
            standardise_curves(outcome, sources, parts, work, extra, kept.curves, row, stage != UNDISTURBED)


@kernel
def run_sweeps(
    rng: np.random.Generator, fitting: Fitting, outcome: Any, averaging: Averaging, sweeps: int, kept: Kept
) -> None:
    """Sweeps for which the outputs have no room are not recorded."""
    for draw in range(sweeps):
        _update(rng, fitting, outcome)
        _average(rng, fitting, outcome, averaging, kept, draw)

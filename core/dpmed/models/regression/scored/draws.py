"""Sweeps for an outcome that is fitted by its scores."""

from typing import Any, NamedTuple

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.models.regression.design import NONE, Design, People, Scratch, State
from dpmed.models.regression.draws import Parameters, keep_parameters, separate_mediator
from dpmed.models.regression.predictor import fitted_span, predict
from dpmed.models.regression.scored.nesting import Nesting, exchange, marginalise, restore
from dpmed.models.regression.scored.outcome import draw_baseline
from dpmed.models.regression.scored.resampling import Resampling, draw_design_weights
from dpmed.models.regression.scored.scoring import LastDraw, update_predictor
from dpmed.models.regression.sweep import sweep
from dpmed.numerics.linear import clear, copy
from dpmed.standardise.curves import LOGIT, CurveWorkspace, Parts, StandardisedCurves, part_of, standardise_curves
from dpmed.standardise.tables import Sample, Tables, Workspace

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
    tables: Tables
    sample: Sample
    parts: Parts
    work: Workspace
    extra: CurveWorkspace


@step
def _separate_parts(fitting: Fitting, tables: Tables, parts: Parts) -> None:
    """The cluster's mean mediator moves with each person's own, in g and in the second link alike."""
    design, people, state = fitting.design, fitting.people, fitting.state
    for index in range(len(parts.mediated)):
        if not parts.mediated[index]:
            continue
        own, model = part_of(parts, index), design.latent_models + index
        for row in range(2 if design.cluster_mean != NONE else 0):
            clear(own.tangents[row])
        separate_mediator(design, people, state, fitting.scratch, tables, model, own)
        for arm in range(2 if design.cluster_mean != NONE else 0):
            slope, means = (
                np.float32(state.slopes[model, arm, design.cluster_mean]),
                people.columns[design.cluster_mean],
            )
            own.curve[arm, 0] += slope
            parts.spillover[index] = slope
            for person in range(len(means)):
                own.intercept[arm, person] -= slope * means[person]
                own.tangents[0, person] += arm * slope * (means[person] - people.columns[design.first_feature, person])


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
    rng: np.random.Generator,
    fitting: Fitting,
    outcome: Any,
    averaging: Averaging,
    out: StandardisedCurves,
    kept: Parameters,
    stretches: np.ndarray,
    draw: int,
) -> None:
    """Draw the baselines and, if there is room for this draw, standardise it."""
    design, people, state, _, _, resampling, nesting = fitting
    tables, sample, parts, work, extra = averaging
    recorded, designed, size = draw < len(stretches), len(resampling.widths) > 0, len(state.weights)
    first = UNDISTURBED if recorded and designed else AS_FITTED
    for stage in range(first, AS_FITTED + 1):
        if first == UNDISTURBED and stage != RESAMPLED:
            if stage == UNDISTURBED:
                marginalise(design, state, nesting, parts.link == LOGIT)
            else:
                restore(state, nesting)
            for which in range(len(nesting.moves)):
                predict(design, people, state, nesting.moves[which].model)
        if stage == RESAMPLED:
            stretches[draw] = draw_design_weights(rng, resampling, design.arm_edges)
        else:
            copy(sample.weights, resampling.own if stage == UNDISTURBED else state.weights, 0, size)
        factors = resampling.own if stage == AS_FITTED else resampling.standing_for
        for person in range(size):
            resampling.baseline_weights[person] = sample.weights[person] * factors[person]
        for arm in range(2):
            start, end = fitted_span(design, design.latent_models, arm)
            draw_baseline(outcome, rng, parts.outcome, resampling.baseline_weights, arm, start, end, stage == AS_FITTED)
        if recorded and stage == first:
            keep_parameters(design, state, kept, draw)
            _separate_parts(fitting, tables, parts)
        if recorded and designed == (stage != AS_FITTED):
            standardise_curves(outcome, tables, sample, parts, work, extra, out, 2 * draw + stage if designed else draw)


@kernel
def run_sweeps(
    rng: np.random.Generator,
    fitting: Fitting,
    outcome: Any,
    averaging: Averaging,
    sweeps: int,
    out: StandardisedCurves,
    kept: Parameters,
    stretches: np.ndarray,
) -> None:
    """Sweeps for which the outputs have no room are not recorded."""
    for draw in range(sweeps):
        _update(rng, fitting, outcome)
        _average(rng, fitting, outcome, averaging, out, kept, stretches, draw)

"""Sweeps for an outcome that is fitted by its scores."""

from typing import Any

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.draws import Parameters, keep_parameters, separate_mediator
from dpmed.models.regression.predictor import fitted_span
from dpmed.models.regression.scored.outcome import draw_baseline
from dpmed.models.regression.scored.scoring import LastDraw, update_predictor
from dpmed.models.regression.sweep import sweep
from dpmed.standardise.curves import CurveWorkspace, Parts, StandardisedCurves, part_of, standardise_curves
from dpmed.standardise.tables import Sample, Tables, Workspace


@step
def _separate_parts(
    design: Design, people: People, state: State, scratch: Scratch, tables: Tables, parts: Parts
) -> None:
    for index in range(len(parts.mediated)):
        if parts.mediated[index]:
            own = part_of(parts, index)
            separate_mediator(design, people, state, scratch, tables, design.latent_models + index, own)


@kernel
def run_sweeps(
    rng: np.random.Generator,
    design: Design,
    people: People,
    state: State,
    scratch: Scratch,
    outcome: Any,
    last: LastDraw,
    tables: Tables,
    sample: Sample,
    parts: Parts,
    work: Workspace,
    extra: CurveWorkspace,
    sweeps: int,
    out: StandardisedCurves,
    kept: Parameters,
) -> None:
    """Sweeps for which the outputs have no room are not recorded."""
    first = design.latent_models
    for draw in range(sweeps):
        sweep(rng, design, people, state, scratch, outcome)
        for index in range(first, len(design.models)):
            update_predictor(rng, design, people, state, scratch, outcome, last, index)
        for arm in range(2):
            start, end = fitted_span(design, first, arm)
            draw_baseline(outcome, rng, parts.outcome, state.weights, arm, start, end)
        if draw < len(out.curves):
            keep_parameters(design, state, kept, draw)
            _separate_parts(design, people, state, scratch, tables, parts)
            standardise_curves(outcome, tables, sample, parts, work, extra, out, draw)

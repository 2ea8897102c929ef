"""Running sweeps, and keeping each one's parameters and standardised means."""

from math import sqrt

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.parameters import Parameters, keep_parameters
from dpmed.models.regression.separation import separate_component
from dpmed.models.regression.sweep import sweep
from dpmed.numerics.linear import whole
from dpmed.standardise.means import standardise
from dpmed.standardise.tables import Predictions, Sample, Standardised, Tables, Workspace


@step
def _record(
    design: Design, people: People, state: State, scratch: Scratch, predicted: Predictions, kept: Parameters, draw: int
) -> None:
    last = len(design.models) - 1
    keep_parameters(design, people, state, scratch, state.weights, state.slopes[last:], kept, draw)
    separate_component(design, people, state, scratch, last, whole(0), state.slopes[last], predicted)
    for arm in range(2):
        predicted.outcome_sd[arm] = 1 / sqrt(state.precisions[last, arm, 0])
        predicted.mediator_sd[arm] = 1 / sqrt(state.precisions[design.components[0].model, arm, 0])


@kernel
def run_sweeps(
    rng: np.random.Generator,
    design: Design,
    people: People,
    state: State,
    scratch: Scratch,
    tables: Tables,
    sample: Sample,
    predicted: Predictions,
    work: Workspace,
    sweeps: int,
    out: Standardised,
    kept: Parameters,
) -> None:
    """Sweeps for which the outputs have no room are not recorded."""
    for draw in range(sweeps):
        sweep(rng, design, people, state, scratch, None)
        if draw < len(out.means):
            _record(design, people, state, scratch, predicted, kept, draw)
            standardise(tables, sample, predicted, work, out, draw)

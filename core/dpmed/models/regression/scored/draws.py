"""Sweeps for an outcome that is fitted by its scores."""

from typing import Any

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.models.regression.coefficients import update_coefficients
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.draws import Parameters, keep_parameters, separate_mediator
from dpmed.models.regression.predictor import fitted_span, predict
from dpmed.models.regression.random_effects import update_random_term
from dpmed.models.regression.residuals import bootstrap_scores
from dpmed.models.regression.scored.information import centre, fill_centred_scores
from dpmed.models.regression.scored.outcome import draw_baseline
from dpmed.models.regression.sweep import sweep
from dpmed.numerics.linear import between
from dpmed.standardise.curves import CurveWorkspace, Parts, StandardisedCurves, part_of, standardise_curves
from dpmed.standardise.tables import Sample, Tables, Workspace


@step
def _update_predictor(
    rng: np.random.Generator, design: Design, people: People, state: State, scratch: Scratch, outcome: Any, index: int
) -> None:
    """A step of Fisher scoring from the last draw, with the pilot's information, plus noise of its inverse's variance.

    Where the log likelihood is quadratic this is the exact conditional. Otherwise the mean score is still the prior's
    pull, as it is under the posterior, so the skew is kept to first order.
    """
    model, predictors = design.models[index], state.predictors[design.latent_models :]
    # Random effects move the baseline, so the scores are found again after them.
    for of_coefficients in range(model.first_random_term == model.end_random_term, 2):
        for arm in range(2):
            start, end = fitted_span(design, index, arm)
            which = index - design.latent_models
            fill_centred_scores(outcome, predictors, which, arm, start, end, scratch.residuals, scratch.precisions)
            for person in between(start, end):
                scratch.residuals[person] /= scratch.precisions[person]
            if model.mean_only:
                bootstrap_scores(rng, design, state, scratch, index, arm)
                centre(scratch.perturbations, scratch.precisions, start, end)
        if of_coefficients:
            update_coefficients(rng, design, people, state, scratch, index)
        else:
            for place in range(model.first_random_term, model.end_random_term):
                update_random_term(rng, design, people, state, scratch, index, place)
        predict(design, people, state, index)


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
            _update_predictor(rng, design, people, state, scratch, outcome, index)
        for arm in range(2):
            start, end = fitted_span(design, first, arm)
            draw_baseline(outcome, rng, parts.outcome, state.weights, arm, start, end)
        if draw < len(out.curves):
            keep_parameters(design, state, kept, draw)
            _separate_parts(design, people, state, scratch, tables, parts)
            standardise_curves(outcome, tables, sample, parts, work, extra, out, draw)

"""Drawing one predictor's coefficients by a step of Fisher scoring, with the pilot's information, plus noise.

Where the log likelihood is quadratic this is the exact conditional. Otherwise the mean score is still that of the
prior, negated, as under the posterior, so the skew is kept to first order.
"""

from typing import Any, NamedTuple

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.coefficients import update_coefficients
from dpmed.models.regression.design import NONE, Design, People, Scratch, State
from dpmed.models.regression.predictor import fitted_span, predict
from dpmed.models.regression.random_effects import update_random_term
from dpmed.models.regression.residuals import bootstrap_scores
from dpmed.models.regression.scored.information import centre, fill_centred_scores
from dpmed.numerics.linear import ONE, between, copy, total

MOST_HALVINGS = 6
# A step is too long if the log likelihood curves along it by more than this multiple of the information, plus this.
MOST_CURVATURE, CURVATURE_SLACK = 1.5, 8.0
# Of the arm's mean, for random effects. A small cluster in the likelihood's flat tail would otherwise step far past its
# mode, which widens their SD, which lengthens the next step.
LEAST_CURVATURE_SHARE = 0.5


class LastDraw(NamedTuple):
    """Of the predictor that is being updated."""

    coefficients: np.ndarray
    random_effects: np.ndarray
    slopes: np.ndarray  # [arm, column]
    predictors: np.ndarray  # float32 [person], under their own arm
    scores: np.ndarray  # float32 [person]
    curvatures: np.ndarray  # float32 [person]


def room_for_last_draw(state: State) -> LastDraw:
    shapes = state.coefficients, state.random_effects, state.slopes[0], *[state.weights] * 3
    return LastDraw(*(np.zeros_like(each) for each in shapes))


@step
def _moved_far(design: Design, state: State, last: LastDraw, index: int) -> bool:
    far = 0
    for arm in range(2):
        start, end = fitted_span(design, index, arm)
        for person in between(start, end):
            far += not abs(state.predictors[index, arm, person] - last.predictors[person]) <= ONE
    return far > 0


@step
def _too_long(design: Design, state: State, scratch: Scratch, last: LastDraw, index: int, of_coefficients: int) -> bool:
    """`scratch` comes with the new scores and, after a step of the coefficients, with their information."""
    actual, assumed, columns = 0.0, 0.0, design.models[index].columns * of_coefficients
    for arm in range(2):
        (start, end), slopes = fitted_span(design, index, arm), state.slopes[index, arm]
        for person in between(start, end):
            change = state.predictors[index, arm, person] - last.predictors[person]
            actual += change * (last.scores[person] - scratch.residuals[person])
            assumed += (1 - of_coefficients) * change * change * last.curvatures[person]
        for row in range(columns):
            for column in between(0, columns):
                changes = (slopes[row] - last.slopes[arm, row]) * (slopes[column] - last.slopes[arm, column])
                assumed += changes * scratch.products[arm, row, column]
    return not actual < MOST_CURVATURE * assumed + CURVATURE_SLACK


@step
def _step(
    rng: np.random.Generator,
    design: Design,
    people: People,
    state: State,
    scratch: Scratch,
    last: LastDraw,
    index: int,
    of_coefficients: int,
) -> None:
    """From the scores in `scratch`, of the coefficients or else of the random effects."""
    model = design.models[index]
    copy(last.coefficients, state.coefficients, model.first_coefficient, model.first_coefficient + model.coefficients)
    for place in between(model.first_random_term, model.end_random_term):
        term = design.random_terms[place]
        copy(last.random_effects, state.random_effects, term.first_effect, term.first_effect + term.levels)
    for arm in range(2):
        start, end = fitted_span(design, index, arm)
        copy(last.slopes[arm], state.slopes[index, arm], 0, model.columns)
        least = (1 - of_coefficients) * LEAST_CURVATURE_SHARE * total(scratch.precisions, start, end) / (end - start)
        for person in between(start, end):
            scratch.precisions[person] = max(scratch.precisions[person], least)
            last.predictors[person], last.scores[person] = (
                state.predictors[index, arm, person],
                scratch.residuals[person],
            )
            last.curvatures[person] = scratch.precisions[person]
            scratch.residuals[person] /= scratch.precisions[person]
        if model.mean_only and of_coefficients:
            bootstrap_scores(rng, design, state, scratch, index, arm)
            centre(scratch.perturbations, scratch.precisions, start, end)
    if of_coefficients:
        update_coefficients(rng, design, people, state, scratch, index)
    for place in range(model.first_random_term, 0 if of_coefficients else model.end_random_term):
        update_random_term(rng, design, people, state, scratch, index, place)


@step
def _halve(design: Design, state: State, last: LastDraw, index: int) -> None:
    model = design.models[index]
    for at in between(model.first_coefficient, model.first_coefficient + model.coefficients):
        state.coefficients[at] = (state.coefficients[at] + last.coefficients[at]) / 2
    for place in between(model.first_random_term, model.end_random_term):
        term = design.random_terms[place]
        for at in between(term.first_effect, term.first_effect + term.levels):
            state.random_effects[at] = (state.random_effects[at] + last.random_effects[at]) / 2


@step
def update_predictor(
    rng: np.random.Generator,
    design: Design,
    people: People,
    state: State,
    scratch: Scratch,
    outcome: Any,
    weights: np.ndarray,
    last: LastDraw,
    index: int,
) -> None:
    """Its random effects, if any, and then its coefficients.

    A step that runs into a steep side of the likelihood is halved, as in any fit of a generalised linear model.
    """
    model, first = design.models[index], design.latent_models
    of_coefficients, halvings = int(model.first_random_term == model.end_random_term), NONE
    while True:
        for arm in range(2):
            (start, end), own = fitted_span(design, index, arm), state.predictors[first:]
            fill_centred_scores(
                outcome, own, weights, index - first, arm, start, end, scratch.residuals, scratch.precisions
            )
        if NONE < halvings < MOST_HALVINGS and _too_long(design, state, scratch, last, index, of_coefficients):
            _halve(design, state, last, index)
            halvings += 1
        elif halvings > NONE and of_coefficients:
            return
        else:
            of_coefficients, halvings = of_coefficients + (halvings > NONE), 0
            _step(rng, design, people, state, scratch, last, index, of_coefficients)
        predict(design, people, state, index)
        if of_coefficients and not _moved_far(design, state, last, index):
            return

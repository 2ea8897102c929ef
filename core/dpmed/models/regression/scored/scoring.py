"""Drawing one predictor's coefficients by a step of Fisher scoring, with the pilot's information, plus noise.

Where the log likelihood is quadratic this is the exact conditional. Otherwise the mean score is still the prior's pull,
as it is under the posterior, so the skew is kept to first order.
"""

from typing import Any, NamedTuple

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.coefficients import update_coefficients
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.predictor import fitted_span, predict
from dpmed.models.regression.random_effects import update_random_term
from dpmed.models.regression.residuals import bootstrap_scores
from dpmed.models.regression.scored.information import centre, fill_centred_scores
from dpmed.numerics.linear import ONE, between, copy

MOST_HALVINGS = 6
# A step is too long if the log likelihood curves along it by more than this multiple of the information, plus this.
MOST_CURVATURE, CURVATURE_SLACK = 1.5, 8.0


class LastDraw(NamedTuple):
    """Of the predictor that is being updated."""

    coefficients: np.ndarray
    slopes: np.ndarray  # [arm, column]
    predictors: np.ndarray  # float32 [person], under their own arm


def room_for_last_draw(state: State) -> LastDraw:
    return LastDraw(*(np.zeros_like(each) for each in (state.coefficients, state.slopes[0], state.weights)))


@step
def _too_long(design: Design, state: State, scratch: Scratch, outcome: Any, last: LastDraw, index: int) -> bool:
    """`scratch` comes with the last draw's scores and its information."""
    first, far, actual, assumed = design.latent_models, 0, 0.0, 0.0
    for arm in range(2):
        start, end = fitted_span(design, index, arm)
        for person in between(start, end):
            far += abs(state.predictors[index, arm, person] - last.predictors[person]) > ONE
    for arm in range(2 if far else 0):
        (start, end), new, slopes = fitted_span(design, index, arm), scratch.residuals, state.slopes[index, arm]
        fill_centred_scores(outcome, state.predictors[first:], index - first, arm, start, end, new, scratch.precisions)
        for person in between(start, end):
            change = state.predictors[index, arm, person] - last.predictors[person]
            actual += change * (scratch.scores[person] - new[person])
        for row in range(design.models[index].columns):
            for column in between(0, design.models[index].columns):
                changes = (slopes[row] - last.slopes[arm, row]) * (slopes[column] - last.slopes[arm, column])
                assumed += changes * scratch.products[arm, row, column]
    return not actual < MOST_CURVATURE * assumed + CURVATURE_SLACK


@step
def update_predictor(
    rng: np.random.Generator,
    design: Design,
    people: People,
    state: State,
    scratch: Scratch,
    outcome: Any,
    last: LastDraw,
    index: int,
) -> None:
    """A step that runs into a steep side of the likelihood is halved, as in any fit of a generalised linear model."""
    model, predictors, which = (
        design.models[index],
        state.predictors[design.latent_models :],
        index - design.latent_models,
    )
    first, end_coefficient = model.first_coefficient, model.first_coefficient + model.coefficients
    copy(last.coefficients, state.coefficients, first, end_coefficient)
    # Random effects move the baseline, so the scores are found again after them.
    for of_coefficients in range(model.first_random_term == model.end_random_term, 2):
        for arm in range(2):
            start, end = fitted_span(design, index, arm)
            fill_centred_scores(outcome, predictors, which, arm, start, end, scratch.residuals, scratch.precisions)
            for person in between(start, end):
                scratch.residuals[person] /= scratch.precisions[person]
            if model.mean_only:
                bootstrap_scores(rng, design, state, scratch, index, arm)
                centre(scratch.perturbations, scratch.precisions, start, end)
            copy(last.predictors, predictors[which, arm], start, end)
            copy(last.slopes[arm], state.slopes[index, arm], 0, model.columns)
        if of_coefficients:
            update_coefficients(rng, design, people, state, scratch, index)
        else:
            for place in range(model.first_random_term, model.end_random_term):
                update_random_term(rng, design, people, state, scratch, index, place)
        for halvings in range(MOST_HALVINGS + 1):
            predict(design, people, state, index)
            if (
                not of_coefficients
                or halvings == MOST_HALVINGS
                or not _too_long(design, state, scratch, outcome, last, index)
            ):
                break
            for at in between(first, end_coefficient):
                state.coefficients[at] = (state.coefficients[at] + last.coefficients[at]) / 2

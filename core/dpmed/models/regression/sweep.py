"""One Gibbs sweep over the conditional models and the missing values."""

from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.coefficients import update_coefficients
from dpmed.models.regression.design import Design, People, Scratch, State
from dpmed.models.regression.error_shape import draw_shape
from dpmed.models.regression.imputation import impute
from dpmed.models.regression.predictor import predict
from dpmed.models.regression.random_effects import exchange_with_mean, update_random_term
from dpmed.models.regression.residuals import bootstrap_scores, draw_precisions, draw_residuals, solve_intercept


@step
def update_model(
    rng: np.random.Generator, design: Design, people: People, state: State, scratch: Scratch, index: int
) -> None:
    model = design.models[index]
    for arm in range(2):
        draw_residuals(rng, design, people, state, scratch, index, arm)
    draw_precisions(rng, design, people, state, scratch, index)
    for arm in range(2 if model.shaped else 0):
        draw_shape(rng, design, state, scratch, index, arm)
    for arm in range(2 if model.mean_only else 0):
        bootstrap_scores(rng, design, state, scratch, index, arm)
    for place in range(model.first_random_term, model.end_random_term):
        update_random_term(rng, design, people, state, scratch, index, place)
        exchange_with_mean(rng, design, state, index, place)
    update_coefficients(rng, design, people, state, scratch, index)
    predict(design, people, state, index)
    for arm in range(2 if model.mean_only else 0):
        draw_residuals(rng, design, people, state, scratch, index, arm)
        bootstrap_scores(rng, design, state, scratch, index, arm)
        solve_intercept(design, state, scratch, index, arm)


@step
def draw_weights(rng: np.random.Generator, state: State) -> None:
    for person in range(len(state.weights)):
        state.weights[person] = rng.standard_exponential()


@step
def sweep(
    rng: np.random.Generator, design: Design, people: People, state: State, scratch: Scratch, outcome: Any
) -> None:
    """A model that claims only the mean takes no part in the joint one, and is fitted last, to the completed data.

    `outcome` is one of `scored/`, whose own models the caller updates, or None.
    """
    draw_weights(rng, state)
    last = design.latent_models - 1
    joint_models = last if design.models[last].mean_only else last + 1
    for index in range(joint_models + 1):
        if index == joint_models:
            for which in range(len(design.incomplete)):
                impute(rng, design, people, state, scratch, outcome, which)
        if index <= last and state.sweeps[0] % design.models[index].every == 0:
            update_model(rng, design, people, state, scratch, index)
    state.sweeps[0] += 1

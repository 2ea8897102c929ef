"""The arrays that the sampler reads, and those that it changes.

One kind of conditional model serves every variable. They are numbered in causal order: each incomplete covariate, each
mediator and auxiliary column, then the outcome. All share one matrix of columns, of which each takes the first so many.
An unordered mediator has a component, with its own model, for each level. Any other is one component.
"""

from typing import NamedTuple

import numpy as np

from dpmed.standardise.tables import NONE as NONE

GRID_POINTS = 768  # the values that a missing one may take, evenly spaced on its latent scale
DEVIATION_POINTS, DEVIATION_REACH = 256, 5.0  # the grid of the deviation's curve, and its SDs to each side
VARIANCE_STRATA = 8
SHAPE_BINS = 16
# The mediator's model where nothing is imputed from it, and the mediators of those who left early, hardly move the
# effects and inform no fit, so they need not be drawn in every sweep.
SWEEPS_PER_IDLE_UPDATE = 4
# What the effects of a covariate with many categories are multiplied by.
BY_ONE, BY_ARM, BY_MEDIATOR = range(3)
# The outcome's first two coefficients, each a block, and its next block, which is the mediator's curve.
INTERCEPT, ARM_EFFECT, CURVE_BLOCK = range(3)


def _record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


MODEL = _record(
    columns="i8",
    first_coefficient="i8",
    coefficients="i8",
    first_block="i8",
    end_block="i8",
    first_random_term="i8",
    end_random_term="i8",
    strata="i8",  # 1 or, if the residual variance follows the mediator, VARIANCE_STRATA
    first_product="i8",  # in `fixed_products`
    control_fixed_end="i8",  # people before this have no column that is drawn afresh
    active_fixed_end="i8",
    control_end="i8",  # people from here on say nothing of this model
    active_end="i8",
    floor="f8",  # these four are as in `Likelihood`
    ceiling="f8",
    unit_variance="?",
    mean_only="?",
    shaped="?",  # whether the shape of its errors is learned
    over_relaxation="f8",
    scale_reach="f8",  # the most that one step may add to a scale, in its prior means
    every="i8",  # sweeps between updates
    share="f8",  # of its log likelihood that counts, since the last level of an unordered variable says nothing new
)
# A coefficient's column, and what it is multiplied by to add to that column's slope in each arm.
LOADING = _record(column="u8", control="f8", active="f8")
# A model's coefficients with one prior SD: `prior` itself or, if learned, exponential with it as mean.
# `inclusion` is then the prior chance that it is not 0.
BLOCK = _record(first="i8", end="i8", prior="f8", learned="?", inclusion="f8")
RANDOM_TERM = _record(
    factor="i8",
    multiplier="i8",
    column="i8",  # the deviation, for BY_MEDIATOR
    first_effect="i8",
    levels="i8",
    prior="f8",
    of_clusters="?",
    mean_block="i8",  # of the one coefficient that has the same multiplier, and so is the effects' mean
)
INCOMPLETE = _record(
    model="i8",  # NONE for categories, whose shares have a Dirichlet prior
    first_child="i8",  # the first model that may depend on it
    factor="i8",  # its row of `State.levels`, or NONE
    points="i8",
    origin="f8",  # the latent value of the first point
    step="f8",
    first_column="i8",  # in `changed_columns`: its own, and those that are made from them
    end_column="i8",
    first_missing="i8",
    end_missing="i8",
    first_count="i8",  # in `category_counts`
    component="i8",  # NONE for a covariate
    members="i8",  # the records, from this one on, that are drawn together; 0 for all but the first of them
)


class Design(NamedTuple):
    """People are sorted by arm, and within it so that each model is fitted to the first so many."""

    arm_edges: np.ndarray  # [3]
    models: np.ndarray  # MODEL
    latent_models: int  # the first so many; the rest are the predictors of an outcome in `scored/`
    loadings: np.ndarray  # LOADING
    blocks: np.ndarray  # BLOCK
    random_terms: np.ndarray  # RANDOM_TERM
    censoring: np.ndarray  # int8 [model, person]: −1 at the floor, +1 at the ceiling, and otherwise 0
    used: np.ndarray  # bool [model, column]: whether it has a coefficient
    fixed_products: np.ndarray  # for each model, [arm, stratum, column, column], flattened
    components: np.ndarray  # COMPONENT, of the mediators
    deviation_weights: np.ndarray  # [component, column]
    deviation_of: np.ndarray  # [column]: the component whose deviation it is, or NONE
    incomplete: np.ndarray  # INCOMPLETE
    missing_people: np.ndarray
    left_early: np.ndarray  # bool [person]: see `Family`
    changed_columns: np.ndarray
    multiplicands: np.ndarray  # [column, 2]: the columns of which it is the product, or NONE
    grid_columns: np.ndarray  # float32 [point, column]: a variable's own columns at each point of its grid
    grid_cells: np.ndarray  # [component, point]: its mediator's cell, or NONE at a level that a person does not have
    grid_strata: np.ndarray  # [point] of the first component
    category_counts: np.ndarray  # of the people observed, with the prior's


class People(NamedTuple):
    """What is drawn afresh where a value is missing. The last axis is the person."""

    columns: np.ndarray  # float32 [column, person]
    levels: np.ndarray  # uint32 [factor, person]: the category, in each covariate that has many
    points: np.ndarray  # uint32 [component, person]: the nearest of its grid
    cells: np.ndarray  # uint32 [mediator, person], numbered through the lattices of them all
    latent: np.ndarray  # float32 [model, person]: each model's response
    drawn_points: np.ndarray  # uint32, beside `missing_people`


class State(NamedTuple):
    coefficients: np.ndarray
    scales: np.ndarray  # [block]
    slopes: np.ndarray  # [model, arm, column]: what the coefficients come to
    random_effects: np.ndarray
    random_scales: np.ndarray  # [random term]
    precisions: np.ndarray  # [model, arm, stratum]
    shapes: np.ndarray  # [model, arm, bin]: see `error_shape`
    typical_variances: np.ndarray  # [model]: towards which its variances are shrunk
    predictors: np.ndarray  # float32 [model, arm, person]: everyone's, under each arm
    weights: np.ndarray  # float32 [person]: the Bayesian bootstrap's
    sweeps: np.ndarray  # [1]


class Scratch(NamedTuple):
    """Space for one step's work, since steps cannot allocate."""

    residuals: np.ndarray  # float32 [person]
    precisions: np.ndarray  # float32 [person]
    scores: np.ndarray  # float32 [person]: the derivative of the log likelihood in the predictor
    perturbations: np.ndarray  # float32 [person]: what the bootstrap adds to the scores
    products: np.ndarray  # [arm, column, column]
    scaled_columns: np.ndarray  # [column, person in a batch]
    column_scores: np.ndarray  # [(scores, perturbations), arm, column]
    information: np.ndarray  # [coefficient, coefficient]
    gradient: np.ndarray  # [coefficient]
    perturbation: np.ndarray  # [coefficient]
    by_stratum: np.ndarray  # [(people, squares), stratum]
    by_level: np.ndarray  # [row, level]: see `random_effects`
    column_changes: np.ndarray  # [place in `changed_columns`]: in the person whose value was last set
    predictor_changes: np.ndarray  # [model, arm]
    deviation_curve: np.ndarray  # float32 [point]
    category_weights: np.ndarray  # [level], cumulative

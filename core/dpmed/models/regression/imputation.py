"""Missing mediators and covariates, by data augmentation (Tanner and Wong, 1987).

The target is the joint posterior of the conditional models, each given the variables before it (Ibrahim, Lipsitz and
Chen, 1999). A value is proposed from its own model, and accepted by the likelihood of every later one.
"""

from math import exp, log, sqrt
from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import NONE, SWEEPS_PER_IDLE_UPDATE, Design, People, Scratch, State
from dpmed.models.regression.error_shape import draw_error, shape_factor
from dpmed.models.regression.predictor import deviation_point, fitted_span, random_part
from dpmed.numerics.linear import between
from dpmed.numerics.normal import log_normal_cdf, normal_cdf, positive_normal

PROPOSALS = 2


@step
def _draw_category_weights(
    rng: np.random.Generator, design: Design, people: People, scratch: Scratch, which: int
) -> None:
    """The categories' shares from their Dirichlet conditional, as cumulative weights."""
    variable, weights, total = design.incomplete[which], scratch.category_weights, 0.0
    for level in range(variable.points):
        weights[level] = design.category_counts[variable.first_count + level]
    for place in between(variable.first_missing, variable.end_missing):
        weights[people.drawn_points[place]] += 1
    for level in range(variable.points):
        total += rng.standard_gamma(weights[level])
        weights[level] = total


@step
def _propose(
    rng: np.random.Generator, design: Design, state: State, scratch: Scratch, which: int, arm: int, person: int
) -> tuple[int, float]:
    """A point of the variable's grid, and the latent value that gave it. Or else a category, or a level."""
    variable, total = design.incomplete[which], 0.0
    for level in range(variable.members if variable.members > 1 else 0):
        total += normal_cdf(state.predictors[variable.model + level, arm, person])
        scratch.category_weights[level] = total
    if variable.model == NONE or variable.members > 1:
        last = (variable.points if variable.model == NONE else variable.members) - 1
        chosen, point = rng.random() * scratch.category_weights[last], 0
        while point < last and scratch.category_weights[point] < chosen:
            point += 1
        return point, 0.0
    noise = draw_error(rng, state.shapes[variable.model, arm]) / sqrt(state.precisions[variable.model, arm, 0])
    latent = state.predictors[variable.model, arm, person] + noise
    return int(min(max((latent - variable.origin) / variable.step + 0.5, 0.0), variable.points - 1)), latent


@step
def _move_to(design: Design, people: People, scratch: Scratch, which: int, person: int, point: int) -> None:
    """Give the person that value, and note in `column_changes` how far each column moved."""
    variable, columns, changes, at = design.incomplete[which], people.columns, scratch.column_changes, np.uint64(point)
    first_place = variable.first_column
    for place in between(first_place, variable.end_column):
        column = np.uint64(design.changed_columns[place])
        previous, first, second = (
            columns[column, person],
            design.multiplicands[column, 0],
            design.multiplicands[column, 1],
        )
        if design.deviation_of[column] != NONE:
            weights, shift = design.deviation_weights[design.deviation_of[column]], 0.0
            for earlier in between(first_place, place):
                shift += weights[np.uint64(design.changed_columns[earlier])] * changes[earlier]
            value = np.float32(previous + shift)
            at = np.uint64(deviation_point(float(value)))
        elif first == NONE:
            value = design.grid_columns[at, column]
        else:
            value = columns[np.uint64(first), person] * columns[np.uint64(second), person]
        columns[column, person], changes[place] = value, value - previous
    if variable.factor != NONE:
        people.levels[variable.factor, person] = point
    if NONE < variable.component < len(design.components):
        people.points[variable.component, person], cell = point, design.grid_cells[variable.component, point]
        if cell != NONE:
            people.cells[design.components[variable.component].mediator, person] = cell


def outcome_log_likelihood(outcome: Any, predictors: np.ndarray, arm: int, person: int) -> float:
    """Of a person's outcome in `scored/`, given its predictors [predictor, arm, person], up to a constant."""
    raise NotImplementedError


@step
def _log_likelihood(
    design: Design, people: People, state: State, outcome: Any, first: int, arm: int, person: int
) -> float:
    """Of the person's responses in the models from `first` on. A censored one is integrated out."""
    total, factor = 0.0, 1.0
    if outcome is not None:  # noqa: SIM102, since numba drops the branch only for a plain test
        if person < fitted_span(design, design.latent_models, arm)[1]:
            total = outcome_log_likelihood(outcome, state.predictors[design.latent_models :], arm, person)
    for index in range(first, design.latent_models):
        model = design.models[index]
        if model.mean_only or person >= fitted_span(design, index, arm)[1]:
            continue
        precision = state.precisions[
            index, arm, design.grid_strata[people.points[0, person]] if model.strata > 1 else 0
        ]
        predictor, side = state.predictors[index, arm, person], design.censoring[index, person]
        if side:
            depth = side * (predictor - (model.ceiling if side > 0 else model.floor))
            total += model.share * log_normal_cdf(depth * sqrt(precision))
        else:
            residual = people.latent[index, person] - predictor
            total -= model.share * precision * residual * residual / 2
            factor *= sqrt(precision) if model.strata > 1 else 1.0
            factor *= shape_factor(state.shapes[index, arm], residual * sqrt(precision)) if model.shaped else 1.0
    return total + log(factor)


@step
def _set_value(
    design: Design, people: People, state: State, scratch: Scratch, which: int, person: int, point: int
) -> None:
    """Give the person that value, and bring the later models' predictors up to date."""
    variable, changes, random = design.incomplete[which], scratch.predictor_changes, len(design.random_terms) > 0
    for index in range(variable.first_child, len(design.models)):
        for arm in range(2):
            changes[index, arm] = -random_part(design, people, state, index, arm, person) if random else 0.0
    _move_to(design, people, scratch, which, person, point)
    for index in range(variable.first_child, len(design.models)):
        control, active = changes[index, 0], changes[index, 1]
        for place in between(variable.first_column, variable.end_column):
            column, change = np.uint64(design.changed_columns[place]), scratch.column_changes[place]
            control += state.slopes[index, 0, column] * change
            active += state.slopes[index, 1, column] * change
        for arm in range(2):
            change = random_part(design, people, state, index, arm, person) if random else 0.0
            state.predictors[index, arm, person] += change + (active if arm else control)


@step
def _keep_latent(
    rng: np.random.Generator,
    design: Design,
    people: People,
    state: State,
    which: int,
    person: int,
    point: int,
    latent: float,
) -> None:
    """Each level of an unordered variable has a probit, whose latent value is drawn on the side that it now lies."""
    variable, arm = design.incomplete[which], int(person >= design.arm_edges[1])
    for level in range(variable.members if variable.model != NONE else 0):
        model, side = variable.model + level, 1 if level == point else -1
        people.latent[model, person] = (
            latent
            if variable.members == 1
            else side * positive_normal(rng, side * state.predictors[model, arm, person])
        )


@step
def impute(
    rng: np.random.Generator, design: Design, people: People, state: State, scratch: Scratch, outcome: Any, which: int
) -> None:
    """A Metropolis step for each missing value of one variable, with delayed rejection (Tierney and Mira, 1999)."""
    variable = design.incomplete[which]
    if variable.model == NONE:
        _draw_category_weights(rng, design, people, scratch, which)
    for place in between(variable.first_missing, variable.end_missing if variable.members else 0):
        person = design.missing_people[place]
        arm = int(person >= design.arm_edges[1])
        point, latent, present, refused = 0, 0.0, 0.0, 0.0
        idle = variable.component != NONE and design.left_early[person]
        if idle and (person + state.sweeps[0]) % SWEEPS_PER_IDLE_UPDATE:
            continue
        # The first round weighs the present value, and the last goes back to it.
        for round_ in range(int(idle), PROPOSALS + 2):
            if 0 < round_ <= PROPOSALS:
                point, latent = _propose(rng, design, state, scratch, which, arm, person)
            else:
                point = int(people.drawn_points[place])
            for level in range(variable.members if round_ else 0):
                own = point if variable.members == 1 else (variable.points - 1) * (level == point)
                _set_value(design, people, state, scratch, which + level, person, own)
            if round_ > PROPOSALS:
                break
            likelihood = (
                0.0 if idle else _log_likelihood(design, people, state, outcome, variable.first_child, arm, person)
            )
            if round_ == 0:
                present = likelihood
                continue
            ratio = 1.0 if likelihood >= present else exp(likelihood - present)
            if ratio > refused + (1 - refused) * rng.random():
                people.drawn_points[place] = point
                _keep_latent(rng, design, people, state, which, person, point, latent)
                break
            refused = ratio

"""A conditional model's predictor, for everyone under each arm."""

from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.regression.design import BY_ARM, BY_MEDIATOR, DEVIATION_POINTS, DEVIATION_REACH, Design, People, State
from dpmed.numerics.linear import ZERO, between, clear, dot, whole

BATCH = 1024  # people whose columns stay in the cache
ABSENT = 1e-8  # a coefficient in its prior's spike is taken as 0, so that its column can be skipped


@step
def fitted_span(design: Design, index: int, arm: int) -> tuple[int, int]:
    model = design.models[index]
    return design.arm_edges[arm], model.active_end if arm else model.control_end


@step
def deviation_point(deviation: float) -> int:
    return int(min(max((deviation / DEVIATION_REACH + 1) * DEVIATION_POINTS / 2, 0.0), DEVIATION_POINTS - 1))


@step
def multipliers_of(people: People, term: Any, arm: int) -> tuple[float, np.ndarray]:
    """A random term's effects are multiplied by this factor and this column."""
    factor = arm - 0.5 if term.multiplier == BY_ARM else 1.0
    return factor, people.columns[term.column if term.multiplier == BY_MEDIATOR else 0]


@step
def effects_of(people: People, state: State, term: Any) -> tuple[np.ndarray, np.ndarray]:
    """A random term's effects, and each person's level."""
    return state.random_effects[term.first_effect : term.first_effect + term.levels], people.levels[term.factor]


@step
def people_with(people: People, state: State, term: Any) -> int:
    """Everyone or, while its effects are integrated out, no one."""
    effects, levels = effects_of(people, state, term)
    return len(levels) if dot(effects, effects, 0, len(effects)) else 0


@step
def random_part(design: Design, people: People, state: State, index: int, arm: int, person: int) -> float:
    total, model = 0.0, design.models[index]
    for place in between(model.first_random_term, model.end_random_term):
        term = design.random_terms[place]
        factor, column = multipliers_of(people, term, arm)
        total += state.random_effects[term.first_effect + people.levels[term.factor, person]] * factor * column[person]
    return total


@step
def add_columns(target: np.ndarray, slopes: np.ndarray, columns: np.ndarray, first: int, end: int) -> None:
    """target[arm, person] += Σ slopes[arm, column] · columns[column, person], four columns at a time."""
    control, active, last = target[0], target[1], end - 1
    for start in range(0, len(control), BATCH):
        for at in range(first, end, 4):
            j, k, m = min(at + 1, last), min(at + 2, last), min(at + 3, last)
            a, b, c, d = columns[at], columns[j], columns[k], columns[m]
            a0, a1 = np.float32(slopes[0, at]), np.float32(slopes[1, at])
            b0, b1 = (np.float32(slopes[0, j]), np.float32(slopes[1, j])) if j > at else (ZERO, ZERO)
            c0, c1 = (np.float32(slopes[0, k]), np.float32(slopes[1, k])) if k > j else (ZERO, ZERO)
            d0, d1 = (np.float32(slopes[0, m]), np.float32(slopes[1, m])) if m > k else (ZERO, ZERO)
            if a0 == a1 == b0 == b1 == c0 == c1 == d0 == d1 == ZERO:
                continue
            for person in between(start, min(start + BATCH, len(control))):
                w, x, y, z = a[person], b[person], c[person], d[person]
                control[person] += a0 * w + b0 * x + c0 * y + d0 * z
                active[person] += a1 * w + b1 * x + c1 * y + d1 * z


@step
def predict(design: Design, people: People, state: State, index: int) -> None:
    model, slopes, predictors = design.models[index], state.slopes[index], state.predictors[index]
    for arm in range(2):
        clear(slopes[arm])
        clear(predictors[arm])
    for place in between(model.first_coefficient, model.first_coefficient + model.coefficients):
        loading = design.loadings[place]
        coefficient = state.coefficients[place] * (abs(state.coefficients[place]) > ABSENT)
        slopes[0, loading.column] += loading.control * coefficient
        slopes[1, loading.column] += loading.active * coefficient
    add_columns(predictors, slopes, people.columns, 0, model.columns)
    for place in between(model.first_random_term, model.end_random_term):
        term = design.random_terms[place]
        (control, column), (active, _) = multipliers_of(people, term, whole(0)), multipliers_of(people, term, whole(1))
        effects, levels = effects_of(people, state, term)
        for person in between(0, people_with(people, state, term)):
            effect = np.float32(effects[levels[person]]) * column[person]
            predictors[0, person] += np.float32(control) * effect
            predictors[1, person] += np.float32(active) * effect

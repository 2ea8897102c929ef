"""A chain's starting state, and its scratch space."""

from collections.abc import Sequence

import numpy as np

from dpmed.models.regression.columns import derive
from dpmed.models.regression.design import (
    DEVIATION_POINTS,
    NONE,
    SHAPE_BINS,
    VARIANCE_STRATA,
    Design,
    People,
    Scratch,
    State,
)
from dpmed.models.regression.layout import PRODUCT_BATCH


def completed(design: Design, people: People, points: Sequence[np.ndarray]) -> People:
    """A chain's own copy, with each missing value at the given point of its grid. Complete data are shared."""
    if not points:
        return people
    people = People(*(array.copy() for array in people))
    for which, (variable, own) in enumerate(zip(design.incomplete, points, strict=True)):
        places = slice(variable["first_missing"], variable["end_missing"])
        missing, members = design.missing_people[places], variable["members"]
        people.drawn_points[places] = np.argmax(points[which:][:members], axis=0) if members > 1 else own
        changed = design.changed_columns[variable["first_column"] : variable["end_column"]]
        columns = people.columns[:, missing]
        columns[changed] = design.grid_columns[np.ix_(own, changed)].T
        derive(
            columns, changed, design.multiplicands, design.deviation_of, design.deviation_weights, design.grid_columns
        )
        people.columns[:, missing] = columns
        if variable["model"] != NONE:
            people.latent[variable["model"], missing] = variable["origin"] + variable["step"] * own
        if variable["factor"] != NONE:
            people.levels[variable["factor"], missing] = own
        if NONE < (component := variable["component"]) < len(design.components):
            people.points[component, missing], cells = own, design.grid_cells[component, own]
            people.cells[design.components[component]["mediator"], missing[cells != NONE]] = cells[cells != NONE]
    return people


def starting_state(rng: np.random.Generator, design: Design, people: People) -> State:
    """The scales differ between chains, and the first sweep draws the coefficients given them."""
    models, (columns, size) = len(design.models), people.columns.shape
    spread = np.where(design.blocks["learned"], rng.uniform(0.2, 2, len(design.blocks)), 1)
    return State(
        coefficients=np.zeros(design.models["coefficients"].sum()),
        scales=design.blocks["prior"] * spread,
        slopes=np.zeros((models, 2, columns)),
        random_effects=np.zeros(design.random_terms["levels"].sum()),
        random_scales=design.random_terms["prior"] * rng.uniform(0.2, 2, len(design.random_terms)),
        precisions=np.ones((models, 2, VARIANCE_STRATA)),
        shapes=np.full((models, 2, SHAPE_BINS), 1 / SHAPE_BINS),
        typical_variances=np.ones(models),
        predictors=np.zeros((models, 2, size), np.float32),
        weights=np.ones(size, np.float32),
        sweeps=np.zeros(1, np.int64),
    )


def scratch_for(design: Design, people: People) -> Scratch:
    (columns, size), coefficients = people.columns.shape, design.models["coefficients"].max()
    levels = len(design.grid_columns)
    residuals, precisions, scores, perturbations = np.zeros((4, size), np.float32)
    return Scratch(
        residuals=residuals,
        precisions=precisions,
        scores=scores,
        perturbations=perturbations,
        products=np.zeros((2, columns, columns)),
        scaled_columns=np.zeros((columns, PRODUCT_BATCH)),
        column_scores=np.zeros((2, 2, columns)),
        information=np.zeros((coefficients, coefficients)),
        gradient=np.zeros(coefficients),
        perturbation=np.zeros(coefficients),
        by_stratum=np.zeros((2, VARIANCE_STRATA)),
        by_level=np.zeros((6, levels)),
        column_changes=np.zeros(len(design.changed_columns)),
        predictor_changes=np.zeros((len(design.models), 2)),
        deviation_curve=np.zeros(DEVIATION_POINTS, np.float32),
        category_weights=np.zeros(levels),
    )

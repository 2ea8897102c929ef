"""Random intercepts of clusters that each lie in one arm: helping them mix, and averaging over them."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from dpmed.compiled import step
from dpmed.data.trial import Trial
from dpmed.models.regression.design import BY_ONE, NONE, Design, People, Scratch, State
from dpmed.models.regression.predictor import effects_of, predict
from dpmed.numerics.linear import add_multiple, between, copy, dot, draw_normal

FLAT_PRECISION = 1e-4
MOVE = np.dtype([("model", "i8"), ("term", "i8"), ("first", "i8"), ("end", "i8")], align=True)


class Saved(NamedTuple):
    """The fields of `State` that `marginalise` changes."""

    coefficients: np.ndarray
    random_effects: np.ndarray
    precisions: np.ndarray
    slopes: np.ndarray
    predictors: np.ndarray


class Nesting(NamedTuple):
    """For each model with such intercepts, the coefficients whose columns are the same throughout a cluster."""

    moves: np.ndarray  # MOVE: its model, its random term, and its rows of the next three
    coefficients: np.ndarray  # [row]
    blocks: np.ndarray  # [row]: NONE for an intercept that the baseline stands in for
    values: np.ndarray  # [row, cluster]
    shares: np.ndarray  # [arm]: of its people, whose cluster has an intercept of its own
    conditional: Saved  # holds the state while it is marginal


def nesting_of(trial: Trial, design: Design, people: People, state: State) -> Nesting:
    """The trial's people are in the sampler's order."""
    moves, coefficients, blocks, values = list[tuple](), list[int](), list[int](), list[np.ndarray]()
    shares = np.ones(2)
    if trial.clusters and trial.clusters.nested:
        codes = trial.clusters.with_effects(trial.arm)
        own = np.bincount(codes)[codes] == np.bincount(trial.clusters.codes)[trial.clusters.codes]
        shares = np.bincount(trial.arm, own) / trial.arm_sizes
        one_of = np.unique(codes, return_index=True)[1]
        constant = np.array([(column == column[one_of][codes]).all() for column in people.columns])
        constant[design.changed_columns] = False
        for index, model in enumerate(design.models):
            terms, first = design.random_terms[model["first_random_term"] : model["end_random_term"]], len(blocks)
            if not len(found := np.flatnonzero(terms["of_clusters"] & (terms["multiplier"] == BY_ONE))):
                continue
            for block in range(model["first_block"], model["end_block"]):
                for at in model["first_coefficient"] + np.arange(*design.blocks[["first", "end"]][block]):
                    if constant[column := (loading := design.loadings[at])["column"]]:
                        by_arm = np.where(trial.arm[one_of], loading["active"], loading["control"])
                        coefficients.append(at)
                        blocks.append(NONE if index >= design.latent_models and column == 0 else block)
                        values.append(by_arm * people.columns[column, one_of])
            moves.append((index, model["first_random_term"] + found[0], first, len(blocks)))
    saved = Saved(*(getattr(state, name)[: None if moves else 0].copy() for name in Saved._fields))
    rows = np.array(coefficients, np.int64), np.array(blocks, np.int64), np.array(values, np.float64, ndmin=2)
    return Nesting(np.array(moves, MOVE), *rows, shares, saved)


@step
def exchange(
    rng: np.random.Generator, design: Design, state: State, scratch: Scratch, nesting: Nesting, which: int
) -> None:
    """Move those coefficients one way and the intercepts the other, which changes no one's own predictor.

    Given the intercepts they could hardly move, so this is the other half of an interweaving (Yu and Meng, 2011).
    """
    move, precision, shift = nesting.moves[which], scratch.information, scratch.gradient
    term, size, values = design.random_terms[move.term], move.end - move.first, nesting.values[move.first :]
    effects, weight = state.random_effects[term.first_effect :], state.random_scales[move.term] ** -2
    for row in range(size):
        for column in range(row + 1):
            precision[row, column] = weight * dot(values[row], values[column], 0, term.levels)
        block = nesting.blocks[move.first + row]
        prior = FLAT_PRECISION if block == NONE else state.scales[block] ** -2
        precision[row, row] += prior
        coefficient = state.coefficients[nesting.coefficients[move.first + row]]
        shift[row] = weight * dot(values[row], effects, 0, term.levels) - prior * coefficient
    draw_normal(rng, precision, shift, size)
    for row in range(size):
        add_multiple(effects, -shift[row], values[row], 0, term.levels)
        if nesting.blocks[move.first + row] != NONE:
            at = nesting.coefficients[move.first + row]
            loading = design.loadings[at]
            state.coefficients[at] += shift[row]
            state.slopes[move.model, 0, loading.column] += loading.control * shift[row]
            state.slopes[move.model, 1, loading.column] += loading.active * shift[row]


@step
def _copy_models(target: State | Saved, source: State | Saved, nesting: Nesting) -> None:
    copy(target.coefficients, source.coefficients, 0, len(nesting.conditional.coefficients))
    copy(target.random_effects, source.random_effects, 0, len(nesting.conditional.random_effects))
    for which in range(len(nesting.moves)):
        index = nesting.moves[which].model
        for arm in range(2):
            target.precisions[index, arm, 0] = source.precisions[index, arm, 0]
            copy(target.slopes[index, arm], source.slopes[index, arm], 0, source.slopes.shape[2])
            copy(target.predictors[index, arm], source.predictors[index, arm], 0, source.predictors.shape[2])


@step
def marginalise(design: Design, people: People, state: State, nesting: Nesting, attenuates: bool) -> None:
    """Make the clusters' effects a part of each model's error, since one arm's say nothing of the other's.

    A chance then follows a predictor that is shorter by as much as the active arm's error is wider.
    """
    _copy_models(nesting.conditional, state, nesting)
    for which in range(len(nesting.moves)):
        move = nesting.moves[which]
        model, variance = design.models[move.model], state.random_scales[move.term] ** 2
        shortened = attenuates and move.model >= design.latent_models
        factor = 1 / sqrt(1 + nesting.shares[1] * variance) if shortened else 1.0
        for arm in range(0 if shortened else 2):
            precisions = state.precisions[move.model, arm]
            precisions[0] = 1 / (1 / precisions[0] + nesting.shares[arm] * variance)
        for at in between(model.first_coefficient, model.first_coefficient + model.coefficients):
            state.coefficients[at] *= factor
        for place in between(model.first_random_term, model.end_random_term):
            term = design.random_terms[place]
            effects, _ = effects_of(people, state, term)
            for level in range(len(effects)):
                effects[level] *= 0.0 if term.of_clusters else factor
        predict(design, people, state, move.model)


@step
def restore(state: State, nesting: Nesting) -> None:
    """Undo `marginalise`."""
    _copy_models(state, nesting.conditional, nesting)

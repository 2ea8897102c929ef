"""The one matrix of columns that all the conditional models share."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from dpmed.data.clusters import Arrangement
from dpmed.models.regression.basis import ordered_basis
from dpmed.models.regression.confounders import (
    MOST_PAIRS,
    MOST_PRODUCTS,
    category_means,
    fine_pattern,
    likeliest_modifiers,
    likeliest_pairs,
    likeliest_products,
)
from dpmed.models.regression.design import BY_MEDIATOR, BY_ONE, DEVIATION_POINTS, DEVIATION_REACH, GRID_POINTS, NONE
from dpmed.models.regression.terms import Modified
from dpmed.models.regression.transforms import IDENTITY, Distinct
from dpmed.models.regression.variables import COVARIATE_CURVES, Coded, mediator_residuals

DEVIATION_CURVES = 6
MOST_MODIFIERS = 24  # products of a mediator and a covariate, shared out among several mediators
SAME_SIZE = 1e-6
FEWEST_FOR_A_SLOPE = 6  # people in the usual person's cluster, for each cluster to have slopes of its own


def deviation_points(deviations: np.ndarray) -> np.ndarray:
    """Of the grid on which its curve is known."""
    return ((deviations / DEVIATION_REACH + 1) * DEVIATION_POINTS / 2).clip(0, DEVIATION_POINTS - 1).astype(int)


def derive(
    columns: np.ndarray,
    changed: Iterable[int],
    multiplicands: np.ndarray,
    deviation_of: np.ndarray,
    deviation_weights: np.ndarray,
    on_grid: np.ndarray,
) -> None:
    """Work out again those of the `changed` columns that are made from others."""
    points = None
    for column in changed:
        if deviation_of[column] != NONE:
            columns[column] = np.einsum("c,cp->p", deviation_weights[deviation_of[column]], columns)
            points = deviation_points(columns[column])
        elif multiplicands[column, 0] != NONE:
            columns[column] = columns[multiplicands[column]].prod(axis=0)
        elif points is not None:  # a deviation's curve follows it
            columns[column] = on_grid[points, column]


class ColumnMatrix:
    """Ordered so that each model takes the first so many.

    After the intercept come the covariates' lines, their curves and their products, and then any lines by which one
    component predicts the next. What only the outcome has follows: each component's own columns, then those of each
    one's deviation, and last the products of mediators. A column is 0, its mean, where its variable is missing.
    """

    def __init__(
        self,
        mediators: Sequence[Coded],
        auxiliary: Sequence[Coded],
        covariates: Sequence[Coded],
        arm: np.ndarray,
        checkpoint: Callable[[], None],
    ) -> None:
        self._mediators, self._covariates, self._arm, self._checkpoint = mediators, covariates, arm, checkpoint
        components, count = [*mediators, *auxiliary], len(mediators)
        room = 1 + MOST_PRODUCTS + MOST_PAIRS + count * (2 + DEVIATION_CURVES + COVARIATE_CURVES)
        for each in (*components, *covariates):
            checkpoint()
            room += (1 + count) * (len(each.basis.lines) + 1 + 3 * each.has_many_levels) + len(each.basis.curves)
        self._rows, self._pairs = np.empty((room, len(arm)), np.float32), list[tuple[int, int]]()
        self._on_grid = np.zeros(
            (max([GRID_POINTS, *(len(each.grid) for each in covariates if each.categorical)]), room), np.float32
        )
        self._add(np.ones(len(arm)))
        self._residuals = {
            each: mediator_residuals(each, arm, covariates) if covariates else np.zeros(len(arm)) for each in mediators
        }
        self._add_covariates()
        self.baseline_count = len(self._pairs)
        # Only missing values need the components' joint distribution.
        for each in components if not all(each.complete for each in (*components, *covariates)) else ():
            if each.owner < components[-1].owner:
                each.columns.parent = self._own(each, each.basis.lines[[each.modelled_place]], is_line=True)
        self.chained_count = len(self._pairs)
        self.factors = [each for each in covariates if each.has_many_levels]
        for row, each in enumerate(self.factors):
            self._add_factor(each, row)
        for each in components:
            if each.cluster_means is not None:
                values, shares = each.distinct.values, each.distinct.shares
                spread = np.sqrt((values - values @ shares) ** 2 @ shares) or 1
                each.columns.mean_mediator = [self._add((each.cluster_means - values @ shares) / spread)]
        for each in components:
            each.columns.lines = self._own(each, each.basis.lines, is_line=True)
            each.columns.curves = self._own(each, each.basis.curves)
        self._deviation_weights, self.pairs = np.zeros((count, room)), dict[int, tuple[Coded, Coded]]()

    def _add_covariates(self) -> None:
        for each in self._covariates:
            each.columns.lines = self._own(each, each.basis.lines, is_line=True)
            each.columns.categorical = each.categorical
        candidates, clustered = [], any(each.clusters for each in self._covariates)
        for each in self._covariates:
            each.columns.curves = self._own(each, each.basis.curves)
            # The test of a pattern takes people to be independent, and would find one in the clusters' effects.
            for mediator, residuals in () if clustered else self._residuals.items():
                each.columns.pattern += self._own(each, fine_pattern(each, mediator, residuals))
            candidates += [] if each.categorical else each.columns.interacting + each.columns.pattern
        self.products = [self._product(*pair) for pair in likeliest_products(self.values, candidates, self._residuals)]

    def _add_factor(self, variable: Coded, row: int) -> None:
        columns = variable.columns
        columns.factor, columns.levels = row, len(variable.distinct.values)
        taken = self._describe_clusters(variable) if variable.clusters else 2
        for mediator, residuals in self._residuals.items() if taken else ():
            mean, *difference = self._own(variable, category_means(variable, mediator, self._arm, residuals)[:taken])
            columns.category_mean.append(mean)
            columns.category_difference += difference

    @property
    def values(self) -> np.ndarray:
        """[column, person]"""
        return self._rows[: len(self._pairs)]

    @property
    def on_grid(self) -> np.ndarray:
        """[point, column]"""
        return np.ascontiguousarray(self._on_grid[:, : len(self._pairs)])

    @property
    def multiplicands(self) -> np.ndarray:
        return np.array(self._pairs, np.int64)

    @property
    def deviation_weights(self) -> np.ndarray:
        """[component, column]"""
        return self._deviation_weights[:, : len(self._pairs)].copy()

    @property
    def deviation_of(self) -> np.ndarray:
        found = np.full(len(self._pairs), NONE)
        for component, each in enumerate(self._mediators):
            found[each.columns.deviation] = component
        return found

    def _add(self, values: np.ndarray, on_grid: np.ndarray | None = None, pair: tuple[int, int] = (NONE, NONE)) -> int:
        self._checkpoint()
        column = len(self._pairs)
        self._rows[column] = values
        if on_grid is not None:
            self._on_grid[: len(on_grid), column] = on_grid
        self._pairs.append(pair)
        return column

    def _own(self, variable: Coded, basis: np.ndarray, is_line: bool = False) -> list[int]:
        needs_grid = variable.owner != NONE or not variable.complete
        return [
            self._add(
                variable.distinct.by_person(each.astype(np.float32)),
                variable.on_grid(each, is_line) if needs_grid else None,
            )
            for each in basis
        ]

    def _describe_clusters(self, variable: Coded) -> int:
        """Settle their random effects and their own columns. Returns how many of the category means they take."""
        clusters, columns, arm = variable.clusters, variable.columns, self._arm
        assert clusters is not None
        columns.of_clusters, sizes = True, np.bincount(clusters.codes)[clusters.codes]
        is_large = bool(sizes.mean() >= FEWEST_FOR_A_SLOPE)
        if not clusters.nested:
            # In a pair, the difference between the arms is all that there is to learn the mediator's effect from.
            columns.multipliers = columns.multipliers if is_large else (BY_ONE,)
            return 1 + is_large
        columns.multipliers = (BY_ONE, BY_MEDIATOR) if is_large else (BY_ONE,)
        # Within arms, since the treatment may itself set the size, as that of a class.
        roots = np.sqrt(sizes)
        roots -= (np.bincount(arm, roots) / np.bincount(arm))[arm]
        if clusters.arrangement == Arrangement.RANDOMISED and roots.std() > SAME_SIZE:
            columns.size = [self._add(roots / roots.std())]
        return 0

    def _product(self, first: int, second: int) -> int:
        return self._add(self._rows[first] * self._rows[second], pair=(first, second))

    def add_deviation(self, component: int, weights: np.ndarray, with_curve: bool) -> None:
        """A mediator less its fitted mean, which is that sum of the first columns, with its curve and products."""
        mediator, count = self._mediators[component], len(self._mediators)
        own, self._deviation_weights[component, : len(weights)] = mediator.columns, weights
        values = np.einsum("c,cp->p", weights.astype(np.float32), self.values[: len(weights)])
        own.deviation = [column := self._add(values)]
        if with_curve:
            points = deviation_points(values)
            counts = np.bincount(points[mediator.distinct.observed], minlength=DEVIATION_POINTS)
            known = np.flatnonzero(counts)
            grid = Distinct(known.astype(float), counts[known] / counts.sum(), known, np.ones(len(known), bool))
            for curve in ordered_basis(grid, IDENTITY, DEVIATION_CURVES // min(count, 2)).curves:
                on_grid = np.interp(np.arange(DEVIATION_POINTS), known, curve)
                own.deviation_curves.append(self._add(on_grid[points], on_grid))
        most = max(MOST_MODIFIERS // count, 2) if count > 1 else len(self._covariates)
        for each in likeliest_modifiers(
            self.values, self._covariates, self._arm, mediator, self._residuals[mediator], most
        ):
            about = each.columns
            lines = about.interacting + about.category_difference[component : component + 1] + about.size
            own.modified.append(Modified([self._product(column, each) for each in lines], about.moderates))
            if about.moderates:
                own.modified.append(Modified([self._product(column, each) for each in about.curves], False))

    def add_pairs(self) -> None:
        for first, second in likeliest_pairs(self.values, self._mediators, self._arm):
            self.pairs[self._product(first.modelled_line, second.modelled_line)] = first, second

    def changed_by(self, variable: Coded) -> list[int]:
        """Its own columns and those that are made from them, in the order in which they are made."""
        own = variable.columns.own
        for each in self._mediators if variable.owner == NONE else [variable]:
            own += each.columns.deviation + each.columns.deviation_curves
        return sorted(own + np.flatnonzero(np.isin(self.multiplicands, own).any(axis=1)).tolist())

"""The one matrix of columns that all the conditional models share."""

from collections.abc import Callable, Sequence

import numpy as np

from dpmed.data.clusters import Arrangement
from dpmed.models.regression.basis import ordered_basis
from dpmed.models.regression.confounders import MOST_PRODUCTS, category_means, fine_pattern, likeliest_products
from dpmed.models.regression.design import BY_MEDIATOR, BY_ONE, DEVIATION_POINTS, DEVIATION_REACH, GRID_POINTS, NONE
from dpmed.models.regression.terms import Columns
from dpmed.models.regression.transforms import IDENTITY, Distinct
from dpmed.models.regression.variables import Coded, mediator_residuals

DEVIATION_CURVES = 6
SAME_SIZE = 1e-6
FEWEST_FOR_A_SLOPE = 6  # people in the usual person's cluster, for each cluster to have slopes of its own


def deviation_points(deviations: np.ndarray) -> np.ndarray:
    """Of the grid on which its curve is known."""
    return ((deviations / DEVIATION_REACH + 1) * DEVIATION_POINTS / 2).clip(0, DEVIATION_POINTS - 1).astype(int)


class ColumnMatrix:
    """Ordered so that each model takes the first so many.

    After the intercept come the covariates' lines, their curves and their products. What only the outcome has follows:
    the mediator's columns, and last those of its deviation. A column is 0, its mean, where its variable is missing.
    """

    def __init__(
        self, mediator: Coded, covariates: Sequence[Coded], arm: np.ndarray, checkpoint: Callable[[], None]
    ) -> None:
        self._mediator, self._covariates, self._checkpoint = mediator, covariates, checkpoint
        room = 2 + MOST_PRODUCTS + DEVIATION_CURVES
        for each in (mediator, *covariates):
            checkpoint()
            room += 2 * len(each.basis.lines) + len(each.basis.curves) + 1 + 3 * each.has_many_levels
        self._rows, self._pairs = np.empty((room, len(arm)), np.float32), list[tuple[int, int]]()
        self._on_grid = np.zeros(
            (max([GRID_POINTS, *(len(each.grid) for each in covariates if each.categorical)]), room), np.float32
        )
        self._add(np.ones(len(arm)))
        for each in covariates:
            each.columns.lines, each.columns.categorical = (
                self._own(each, each.basis.lines, is_line=True),
                each.categorical,
            )
        residuals = mediator_residuals(mediator, arm, covariates) if covariates else np.zeros(len(arm))
        candidates, clustered = [], any(each.clusters for each in covariates)
        for each in covariates:
            each.columns.curves = self._own(each, each.basis.curves)
            # The test of a pattern takes people to be independent, and would find one in the clusters' effects.
            each.columns.pattern = [] if clustered else self._own(each, fine_pattern(each, mediator, residuals))
            candidates += [] if each.categorical else each.columns.interacting + each.columns.pattern
        pairs = likeliest_products(self.values, candidates, mediator, residuals)
        self.products = [self._product(*pair) for pair in pairs]
        self.baseline_count = len(self._pairs)
        self.factors = [each for each in covariates if each.has_many_levels]
        for row, each in enumerate(self.factors):
            each.columns.factor, each.columns.levels = row, len(each.distinct.values)
            means = category_means(each, mediator, arm, residuals)
            each.columns.category_mean = self._own(
                each, self._describe_clusters(each, arm, means) if each.clusters else means
            )
        mediator.columns.lines = self._own(mediator, mediator.basis.lines, is_line=True)
        mediator.columns.curves = self._own(mediator, mediator.basis.curves)
        self.deviation, self.deviation_weights = Columns(), np.zeros(len(self._pairs))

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

    def _add(self, values: np.ndarray, on_grid: np.ndarray | None = None, pair: tuple[int, int] = (NONE, NONE)) -> int:
        self._checkpoint()
        column = len(self._pairs)
        self._rows[column] = values
        if on_grid is not None:
            self._on_grid[: len(on_grid), column] = on_grid
        self._pairs.append(pair)
        return column

    def _own(self, variable: Coded, basis: np.ndarray, is_line: bool = False) -> list[int]:
        needs_grid = variable is self._mediator or not variable.complete
        return [
            self._add(
                variable.distinct.by_person(each.astype(np.float32)),
                variable.on_grid(each, is_line) if needs_grid else None,
            )
            for each in basis
        ]

    def _describe_clusters(self, variable: Coded, arm: np.ndarray, category_means: np.ndarray) -> np.ndarray:
        """Settle their random effects and their own columns. Returns the category means that they take."""
        clusters, columns = variable.clusters, variable.columns
        assert clusters is not None
        columns.of_clusters, sizes = True, np.bincount(clusters.codes)[clusters.codes]
        is_large = bool(sizes.mean() >= FEWEST_FOR_A_SLOPE)
        if not clusters.nested:
            # In a pair, the difference between the arms is all that there is to learn the mediator's effect from.
            columns.multipliers = columns.multipliers if is_large else (BY_ONE,)
            return category_means[: 1 + is_large]
        columns.multipliers = (BY_ONE, BY_MEDIATOR) if is_large else (BY_ONE,)
        # Within arms, since the treatment may itself set the size, as that of a class.
        roots = np.sqrt(sizes)
        roots -= (np.bincount(arm, roots) / np.bincount(arm))[arm]
        if clusters.arrangement == Arrangement.RANDOMISED and roots.std() > SAME_SIZE:
            columns.size = [self._add(roots / roots.std())]
        if clusters.mediator_means is not None:
            mediator = self._mediator.distinct
            centre = mediator.values @ mediator.shares
            spread = np.sqrt((mediator.values - centre) ** 2 @ mediator.shares)
            columns.mean_mediator = [self._add((clusters.mediator_means - centre) / spread)]
        return category_means[:0]

    def _product(self, first: int, second: int) -> int:
        return self._add(self._rows[first] * self._rows[second], pair=(first, second))

    def add_deviation(self, weights: np.ndarray, with_curve: bool) -> None:
        """The mediator less its fitted mean, which is that sum of the columns so far, with its curve and products."""
        self.deviation_weights = weights
        values = np.einsum("c,cp->p", weights.astype(np.float32), self.values)
        self.deviation.lines = [column := self._add(values)]
        if with_curve:
            points = deviation_points(values)
            counts = np.bincount(points[self._mediator.distinct.observed], minlength=DEVIATION_POINTS)
            known = np.flatnonzero(counts)
            grid = Distinct(known.astype(float), counts[known] / counts.sum(), known, np.ones(len(known), bool))
            for curve in ordered_basis(grid, IDENTITY, DEVIATION_CURVES).curves:
                on_grid = np.interp(np.arange(DEVIATION_POINTS), known, curve)
                self.deviation.curves.append(self._add(on_grid[points], on_grid))
        for each in self._covariates:
            partners = each.columns.interacting + each.columns.category_mean[1:] + each.columns.size
            each.columns.by_mediator = [self._product(column, partner) for partner in partners]

    def changed_by(self, variable: Coded) -> list[int]:
        """Its own columns and those that are made from them, in the order in which they are made."""
        own = variable.columns.own + self.deviation.own
        return sorted(own + np.flatnonzero(np.isin(self.multiplicands, own).any(axis=1)).tolist())

"""From a trial to the arrays that the sampler reads."""

from collections.abc import Callable, Sequence

import numpy as np

from dpmed.compiled import kernel
from dpmed.data.trial import Trial
from dpmed.models.regression.coefficients import add_products
from dpmed.models.regression.columns import ColumnMatrix
from dpmed.models.regression.design import INCOMPLETE, NONE, SWEEPS_PER_IDLE_UPDATE, VARIANCE_STRATA, Design, People
from dpmed.models.regression.packing import Conditional, packed
from dpmed.models.regression.terms import Columns, Terms, covariate_terms, mediator_terms, outcome_terms
from dpmed.models.regression.variables import (
    Coded,
    code_clusters,
    code_covariate,
    code_mediator,
    outcome_density,
    stratum_of,
)
from dpmed.outcomes.likelihood import Likelihood
from dpmed.spec.regression_priors import RegressionPriors

# Within an arm people are sorted by these patterns, so that each model is fitted to the first so many.
COMPLETE, OUTCOME_OBSERVED, MEDIATOR_OBSERVED, NEITHER = PATTERNS = range(4)
PRODUCT_BATCH = 256
PRODUCTS_BETWEEN_CHECKPOINTS = 10**8
LEAST_EXPLAINED_FOR_A_CURVE = 0.4  # below this R², the deviation's curve is much the mediator's own


@kernel
def _add_cross_products(products: np.ndarray, columns: np.ndarray, ones: np.ndarray, start: int, end: int) -> None:
    add_products(products, columns, ones, len(columns), start, end, np.empty((len(columns), PRODUCT_BATCH)))


def _patterns(trial: Trial) -> np.ndarray:
    return np.select([trial.complete, trial.outcome.seen, trial.mediator.seen], PATTERNS[:3], NEITHER)


class Layout:
    """The coded variables and their columns, from which a design is made with or without the outcome's models."""

    def __init__(self, trial: Trial, priors: RegressionPriors, checkpoint: Callable[[], None]) -> None:
        self.trial, self.priors, self._checkpoint = trial, priors, checkpoint
        self.explained = 0.0  # R², once the deviation is added
        keys = trial.arm * len(PATTERNS) + _patterns(trial)
        # By the mediator too, so that each of its strata is a run of people.
        self.order = np.lexsort((trial.mediator.values, keys))
        self._edges = np.searchsorted(keys[self.order], np.arange(2 * len(PATTERNS) + 1))
        self.arm_edges = self._edges[:: len(PATTERNS)].copy()
        coded = [code_clusters(trial.clusters, trial.arm, self.order)] if trial.clusters else []
        for covariate in trial.covariates:
            checkpoint()
            coded.append(code_covariate(covariate, self.order))
        # Each incomplete covariate is modelled on those before it.
        self.covariates = sorted(coded, key=lambda each: (not each.complete, not (each.complete or each.categorical)))
        self.mediator = mediator = code_mediator(trial, self.order, self.covariates)
        self.matrix = ColumnMatrix(mediator, self.covariates, trial.arm[self.order], checkpoint)
        self.incomplete = [each for each in (*self.covariates, mediator) if not each.complete]
        self.modelled = [*(each for each in self.incomplete if not each.categorical and each is not mediator), mediator]
        self.grid_strata = stratum_of(mediator.distinct.percentiles[mediator.grid])
        self.grid_cells = trial.lattice.cells_of(mediator.distinct.values[mediator.grid])

    def _end(self, arm: int, pattern: int) -> int:
        return int(self._edges[arm * len(PATTERNS) + pattern + 1])

    def _products_of(self, arm: int, count: int) -> np.ndarray:
        """X′X of the complete people in each stratum, and then of the people of each other pattern."""
        start, columns = self.arm_edges[arm], self.matrix.values[:count]
        strata = self.grid_strata[self.mediator.points[start : self._end(arm, COMPLETE)]]
        edges = [
            *(start + np.searchsorted(strata, range(VARIANCE_STRATA))),
            *(self._end(arm, each) for each in PATTERNS),
        ]
        products, ones = np.zeros((len(edges) - 1, count, count)), np.ones(columns.shape[1], np.float32)
        batch = PRODUCTS_BETWEEN_CHECKPOINTS // count**2 + 1
        for own, first, end in zip(products, edges, edges[1:], strict=False):
            for person in range(first, end, batch):
                self._checkpoint()
                _add_cross_products(own, columns, ones, person, min(person + batch, int(end)))
        return products

    def _conditional(
        self,
        likelihood: Likelihood,
        terms: Terms,
        count: int,
        last_pattern: int,
        products: np.ndarray,
        stratified: bool = False,
    ) -> Conditional:
        """A model of the first `count` columns, which the people up to `last_pattern` inform."""
        drawn = any(column < count for each in self.incomplete for column in each.columns.own)
        last_fixed = COMPLETE if drawn or stratified else last_pattern
        fixed = products[:, : VARIANCE_STRATA + last_fixed, :count, :count]
        ends, fixed_ends = ((self._end(0, last), self._end(1, last)) for last in (last_pattern, last_fixed))
        return Conditional(
            likelihood, terms, count, ends, fixed_ends, fixed if stratified else fixed.sum(axis=1, keepdims=True)
        )

    def baseline_models(self) -> list[Conditional]:
        """Those of the incomplete covariates, and then the mediator's."""
        count, covariates, models = self.matrix.baseline_count, self.covariate_columns, []
        products = np.array([self._products_of(arm, count) for arm in (0, 1)])
        for each in self.modelled[:-1]:
            terms = covariate_terms(covariates[: self.covariates.index(each)], self.priors)
            model = self._conditional(each.likelihood, terms, each.columns.lines[0], NEITHER, products)
            models.append(model._replace(shaped=each.has_shape))
        terms = mediator_terms(covariates, self.matrix.products, self.priors)
        model = self._conditional(self.mediator.likelihood, terms, count, MEDIATOR_OBSERVED, products)
        return [
            *models,
            model._replace(
                shaped=self.mediator.has_shape, every=1 if self.trial.needs_imputation else SWEEPS_PER_IDLE_UPDATE
            ),
        ]

    def add_deviation(self, weights: np.ndarray, explained: float) -> None:
        self.explained = explained
        self.matrix.add_deviation(weights, explained > LEAST_EXPLAINED_FOR_A_CURVE and self.mediator.is_continuous)

    @property
    def outcome_ends(self) -> tuple[int, int]:
        """By arm, of the people whose outcome was observed."""
        return self._end(0, OUTCOME_OBSERVED), self._end(1, OUTCOME_OBSERVED)

    @property
    def covariate_columns(self) -> list[Columns]:
        return [each.columns for each in self.covariates]

    def outcome_models(self, likelihood: Likelihood) -> list[Conditional]:
        """The last is the one that is standardised."""
        trial, matrix, count = self.trial, self.matrix, len(self.matrix.values)
        terms = outcome_terms(
            self.mediator.columns,
            matrix.deviation,
            self.explained,
            self.covariate_columns,
            matrix.products,
            self.priors,
        )
        products = np.array([self._products_of(arm, count) for arm in (0, 1)])
        own = self._conditional(likelihood, terms, count, OUTCOME_OBSERVED, products)
        if not likelihood.mean_only or trial.complete[trial.outcome.seen].all():
            return [own]
        density = outcome_density(trial, self.order, self.mediator, self.covariates)
        joint = self._conditional(
            density, terms, count, OUTCOME_OBSERVED, products, stratified=not density.unit_variance
        )
        return [joint._replace(shaped=not density.is_censored), own]

    def design(self, models: Sequence[Conditional], scored: int = 0) -> tuple[Design, People]:
        """The last `scored` models are an outcome's of `scored/`. `People` has placeholders for missing values."""
        matrix, size = self.matrix, len(self.order)
        design = Design(
            arm_edges=self.arm_edges,
            mediator_model=len(self.modelled) - 1,
            latent_models=len(models) - scored,
            first_feature=self.mediator.columns.lines[0],
            cluster_mean=next((column for each in self.covariate_columns for column in each.mean_mediator), NONE),
            deviation=len(matrix.deviation_weights),
            deviation_end=len(matrix.deviation_weights) + len(matrix.deviation.own),
            deviation_weights=matrix.deviation_weights,
            multiplicands=matrix.multiplicands,
            grid_columns=matrix.on_grid,
            grid_cells=self.grid_cells,
            grid_strata=self.grid_strata,
            **packed(models, len(matrix.values)),
            **self._missing_values(),
        )
        people = People(
            columns=matrix.values,
            levels=np.array([each.distinct.codes for each in matrix.factors], np.uint32).reshape(-1, size),
            points=self.mediator.points.astype(np.uint32),
            cells=np.maximum(self.trial.cell[self.order], 0).astype(np.uint32),
            latent=np.nan_to_num([model.likelihood.latent for model in models]).astype(np.float32),
            drawn_points=np.zeros(len(design.missing_people), np.uint32),
        )
        return design, people

    def _missing_values(self) -> dict[str, np.ndarray]:
        records = np.zeros(len(self.incomplete), INCOMPLETE)
        people, columns, counts = [np.empty(0, np.int64)], list[int](), list[float]()
        for record, each in zip(records, self.incomplete, strict=True):
            record["model"] = NONE if each.categorical else self.modelled.index(each)
            record["first_child"], record["is_mediator"] = record["model"] + 1, each is self.mediator
            record["factor"] = NONE if each.columns.factor is None else each.columns.factor
            record["points"], record["first_count"] = len(each.grid), len(counts)
            record["first_column"], record["first_missing"] = len(columns), sum(map(len, people))
            if each.categorical:
                counts += list(1 / len(each.grid) + each.distinct.shares * each.distinct.observed.sum())
            else:
                record["origin"], record["step"] = each.axis
            columns += self.matrix.changed_by(each)
            people.append(np.flatnonzero(~each.distinct.observed))
            record["end_column"], record["end_missing"] = len(columns), sum(map(len, people))
        return {
            "incomplete": records,
            "missing_people": np.concatenate(people),
            "left_early": self.trial.family.left_early(self.trial)[self.order],
            "changed_columns": np.array(columns, np.int64),
            "category_counts": np.array(counts, float),
        }

    def starting_points(self, rng: np.random.Generator) -> list[np.ndarray]:
        """For each incomplete variable, the points of random people in whom it was observed."""
        return [rng.choice(_observed_points(each), (~each.distinct.observed).sum()) for each in self.incomplete]


def _observed_points(variable: Coded) -> np.ndarray:
    return variable.points[variable.distinct.observed]

"""From a trial to the arrays that the sampler reads."""

from collections.abc import Callable, Sequence
from functools import cached_property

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
    code_components,
    code_covariate,
    outcome_density,
    stratum_of,
)
from dpmed.outcomes.likelihood import Likelihood
from dpmed.spec.regression_priors import RegressionPriors
from dpmed.standardise.tables import COMPONENT

# Within an arm people are sorted by these patterns, so that each model is fitted to the first so many.
COMPLETE, OUTCOME_OBSERVED, MEDIATOR_OBSERVED, NEITHER = PATTERNS = range(4)
PRODUCT_BATCH = 256
NEVER = 2**62
PRODUCTS_BETWEEN_CHECKPOINTS = 10**8
LEAST_EXPLAINED_FOR_A_CURVE = 0.4  # below this R², the deviation's curve is much the mediator's own


@kernel
def _add_cross_products(products: np.ndarray, columns: np.ndarray, ones: np.ndarray, start: int, end: int) -> None:
    add_products(products, columns, ones, len(columns), start, end, np.empty((len(columns), PRODUCT_BATCH)))


def _patterns(trial: Trial) -> np.ndarray:
    seen = np.array([each.seen for each in (*trial.mediators, *trial.auxiliary)])
    return np.select([trial.complete & seen.all(axis=0), trial.outcome.seen, seen.any(axis=0)], PATTERNS[:3], NEITHER)


class Layout:
    """The coded variables and their columns, from which a design is made with or without the outcome's models."""

    def __init__(self, trial: Trial, priors: RegressionPriors, fenced: bool, checkpoint: Callable[[], None]) -> None:
        self.trial, self.priors, self._checkpoint = trial, priors, checkpoint
        keys = trial.arm * len(PATTERNS) + _patterns(trial)
        # By the first mediator too, so that each of its strata is a run of people.
        self.order = np.lexsort((trial.mediators[0].components[0], keys))
        self._edges = np.searchsorted(keys[self.order], np.arange(2 * len(PATTERNS) + 1))
        self.arm_edges = self._edges[:: len(PATTERNS)].copy()
        coded = [code_clusters(trial.clusters, trial.arm, self.order)] if trial.clusters else []
        for covariate in trial.covariates:
            checkpoint()
            coded.append(code_covariate(covariate, self.order))
            coded[-1].columns.moderates = covariate is trial.moderator
        # Each incomplete covariate is modelled on those before it.
        self.covariates = sorted(coded, key=lambda each: (not each.complete, not (each.complete or each.categorical)))
        self.components = components = code_components(trial, self.order, self.covariates)
        for each in components:
            each.always_fenced = fenced
        self.mediators = mediators = [each for each in components if each.owner < len(trial.mediators)]
        auxiliary, arm = components[len(mediators) :], trial.arm[self.order]
        self.matrix = ColumnMatrix(mediators, auxiliary, self.covariates, arm, checkpoint)
        self.incomplete = [each for each in (*self.covariates, *components) if not each.complete]
        self.modelled = [*(each for each in self.covariates if not (each.complete or each.categorical)), *components]
        self.grid_strata = stratum_of(mediators[0].distinct.percentiles[mediators[0].grid])
        self.first_cells = np.cumsum([0, *(len(each.lattice) for each in trial.mediators)])
        self.grid_cells = np.array([self._cells_on_grid(each) for each in mediators])

    def _cells_on_grid(self, component: Coded) -> np.ndarray:
        values, lattice = component.distinct.values[component.grid], self.trial.mediators[component.owner].lattice
        if component.level == NONE:
            return self.first_cells[component.owner] + lattice.cells_of(values)
        return np.where(values, self.first_cells[component.owner] + lattice.cells_of(np.array(component.level)), NONE)

    def _levels_beside(self, component: Coded) -> list[Coded]:
        """All the components of its variable."""
        return [each for each in self.components if each.owner == component.owner]

    def _end(self, arm: int, pattern: int) -> int:
        return int(self._edges[arm * len(PATTERNS) + pattern + 1])

    def _products_of(self, arm: int, count: int) -> np.ndarray:
        """X′X of the complete people in each stratum, and then of the people of each other pattern."""
        start, columns = self.arm_edges[arm], self.matrix.values[:count]
        strata = self.grid_strata[self.mediators[0].points[start : self._end(arm, COMPLETE)]]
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

    def baseline_models(self, chained: bool) -> list[Conditional]:
        """Those of the incomplete covariates, and then each component's, given those before it if `chained`."""
        matrix, covariates, models = self.matrix, self.covariate_columns, []
        products = np.array([self._products_of(arm, matrix.chained_count) for arm in (0, 1)])
        for each in self.modelled[: -len(self.components)]:
            terms = covariate_terms(covariates[: self.covariates.index(each)], self.priors)
            model = self._conditional(each.likelihood, terms, each.columns.lines[0], NEITHER, products)
            models.append(model._replace(shaped=each.has_shape))
        every = 1 if self.trial.needs_imputation or self.trial.moderator else SWEEPS_PER_IDLE_UPDATE
        for each in self.components:
            parents = [
                one.columns for one in self.components if one.owner < each.owner and one.columns.parent
            ] * chained
            terms = mediator_terms(covariates, matrix.products, parents, self.priors)
            model = self._conditional(
                each.likelihood, terms, matrix.baseline_count + len(parents), MEDIATOR_OBSERVED, products
            )
            is_used, levels = self.incomplete or each in self.mediators, len(self._levels_beside(each))
            share = 1 - (levels > 1) / levels
            models.append(model._replace(shaped=each.has_shape, every=every if is_used else NEVER, share=share))
        return models

    def add_deviation(self, component: int, weights: np.ndarray, explained: float) -> None:
        mediator = self.mediators[component]
        mediator.columns.explained = explained
        self.matrix.add_deviation(
            component, weights, explained > LEAST_EXPLAINED_FOR_A_CURVE and mediator.is_continuous
        )

    @property
    def outcome_ends(self) -> tuple[int, int]:
        """By arm, of the people whose outcome was observed."""
        return self._end(0, OUTCOME_OBSERVED), self._end(1, OUTCOME_OBSERVED)

    @property
    def covariate_columns(self) -> list[Columns]:
        return [each.columns for each in self.covariates]

    def _outcome_model(self, likelihood: Likelihood, stratified: bool = False) -> Conditional:
        matrix, count, components = self.matrix, len(self.matrix.values), [each.columns for each in self.components]
        terms = outcome_terms(components, self.covariate_columns, matrix.products, list(matrix.pairs), self.priors)
        return self._conditional(likelihood, terms, count, OUTCOME_OBSERVED, self._outcome_products, stratified)

    @cached_property
    def _outcome_products(self) -> np.ndarray:
        return np.array([self._products_of(arm, len(self.matrix.values)) for arm in (0, 1)])

    def density_models(self, likelihood: Likelihood) -> list[Conditional]:
        """One with a full likelihood, if the outcome's own claims only the mean and missing values must be weighed."""
        if not likelihood.mean_only or self.outcome_ends == (self._end(0, COMPLETE), self._end(1, COMPLETE)):
            return []
        density = outcome_density(self.trial, self.order, self.components, self.covariates)
        return [self._outcome_model(density, not density.unit_variance)._replace(shaped=not density.is_censored)]

    def outcome_models(self, likelihood: Likelihood) -> list[Conditional]:
        """The last is the one that is standardised."""
        return [*self.density_models(likelihood), self._outcome_model(likelihood)]

    def design(self, models: Sequence[Conditional], scored: int = 0) -> tuple[Design, People]:
        """The last `scored` models are an outcome's of `scored/`. `People` has placeholders for missing values."""
        matrix, size = self.matrix, len(self.order)
        cells = [each.lattice.cells_of(each.values[self.order]) for each in self.trial.mediators]
        design = Design(
            arm_edges=self.arm_edges,
            latent_models=len(models) - scored,
            components=np.array([self._record_of(each) for each in self.mediators], COMPONENT),
            deviation_of=matrix.deviation_of,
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
            points=np.array([each.points for each in self.mediators], np.uint32),
            cells=(np.maximum(cells, 0) + self.first_cells[:-1, np.newaxis]).astype(np.uint32),
            latent=np.nan_to_num([model.likelihood.latent for model in models]).astype(np.float32),
            drawn_points=np.zeros(len(design.missing_people), np.uint32),
        )
        return design, people

    def _record_of(self, component: Coded) -> tuple[int, ...]:
        columns, beside = component.columns, self._levels_beside(component)
        first, end = columns.lines[0], 1 + (columns.curves or columns.lines)[-1]
        deviation = columns.deviation[0] if columns.deviation else end
        deviation_end = deviation + len(columns.deviation + columns.deviation_curves)
        fields = {
            "mediator": component.owner,
            "reference": NONE if component.level == NONE else self.components.index(beside[0]),
            "model": self.modelled.index(component),
            "parent": next(iter(columns.parent), NONE),
            "cluster_mean": next(iter(columns.mean_mediator), NONE),
            "first": first,
            "line": component.modelled_line,
            "end": end,
            "deviation": deviation,
            "deviation_end": deviation_end,
            "products_end": deviation_end + sum(len(each.columns) for each in columns.modified),
        }
        return tuple(fields[name] for name in COMPONENT.names or ())

    def _missing_values(self) -> dict[str, np.ndarray]:
        records = np.zeros(len(self.incomplete), INCOMPLETE)
        people, columns, counts = [np.empty(0, np.int64)], list[int](), list[float]()
        for record, each in zip(records, self.incomplete, strict=True):
            record["model"] = NONE if each.categorical else self.modelled.index(each)
            beside = [each] if each.owner == NONE else self._levels_beside(each)
            record["first_child"] = 0 if each.categorical else self.modelled.index(beside[-1]) + 1
            record["component"] = NONE if each.owner == NONE else self.components.index(each)
            record["members"] = len(beside) * (each is beside[0])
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
        points, donors = [], dict[str, np.ndarray]()
        for each in self.incomplete:
            observed = each.distinct.observed
            if each.name not in donors:  # the levels of one variable share theirs
                donors[each.name] = rng.choice(np.flatnonzero(observed), (~observed).sum())
            points.append(each.points[donors[each.name]])
        return points

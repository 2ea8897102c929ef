"""Each variable's scale and basis. All but the outcome's own scale are chosen without seeing the outcome."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dpmed.data.clusters import Clusters
from dpmed.data.trial import Mediator, Trial, Variable
from dpmed.models.regression.basis import Basis, category_basis, ordered_basis, widened_between_arms
from dpmed.models.regression.design import GRID_POINTS, NONE
from dpmed.models.regression.terms import Columns
from dpmed.models.regression.transforms import (
    IDENTITY,
    NORMAL_SCORE,
    Distinct,
    distinct_of,
    fit_of_scale,
    least_squares_fit,
    likelihood_on,
    transformed,
)
from dpmed.outcomes.likelihood import Likelihood

MEDIATOR_CURVES, COVARIATE_CURVES = (9, 6, 6, 4), 4  # by the number of mediators
MOST_CONTRASTED_LEVELS = 10
MOST_PEOPLE_TO_CHOOSE = 2000
MOST_LEADING_COVARIATES = 8
PEOPLE_PER_LEADING_COVARIATE = 10
BASELINE_CORRELATION = 0.6  # of ranks: a covariate this near the mediator shares its power
STRATUM_PERCENTILES = (0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97)
FEWEST_CONTINUOUS_VALUES = 15
GRID_OVERHANG = 0.75  # of the observed range, at each end


@dataclass(eq=False)
class Coded:
    name: str
    distinct: Distinct
    categorical: bool = False  # three or more categories, in no order
    power: str = IDENTITY  # of its line
    scale: str = IDENTITY  # of its own model, if it has one
    most_curves: int = COVARIATE_CURVES
    columns: Columns = field(default_factory=Columns)
    always_fenced: bool = False  # whether its raw line is never the one that products use
    clusters: Clusters | None = None  # if it stands for them, with their people in the sampler's order
    owner: int = NONE  # of a component: the place of its variable among the mediators and then the auxiliary columns
    level: int = NONE  # whose indicator it is, if that variable is unordered
    cluster_means: np.ndarray | None = None  # [person]
    arm: np.ndarray | None = None  # [person], of a component, which the arm may have moved

    @property
    def complete(self) -> bool:
        return bool(self.distinct.observed.all())

    @property
    def has_many_levels(self) -> bool:
        return self.categorical and (len(self.distinct.values) > MOST_CONTRASTED_LEVELS or bool(self.clusters))

    @cached_property
    def basis(self) -> Basis:
        if self.has_many_levels:
            return Basis(*np.empty((2, 0, len(self.distinct.values))))
        if self.categorical:
            return category_basis(self.distinct)
        basis = ordered_basis(self.distinct, self.power, self.most_curves)
        return basis if self.arm is None else widened_between_arms(basis, self.distinct, self.arm)

    @cached_property
    def _on_scale(self) -> tuple[Likelihood, np.ndarray]:
        return likelihood_on(self.distinct, self.scale)

    @property
    def likelihood(self) -> Likelihood:
        return self._on_scale[0]

    @property
    def modelled_place(self) -> int:
        """Of whichever of its lines is nearer its model's scale."""
        return 0 if self.scale == IDENTITY and not self.always_fenced else -1

    @property
    def modelled_line(self) -> int:
        return self.columns.lines[self.modelled_place]

    @property
    def has_shape(self) -> bool:
        """Whether the shape of its errors matters, and can be learned."""
        return not (self.complete or self.likelihood.unit_variance)

    @cached_property
    def _positions(self) -> np.ndarray:
        """Of its distinct values, on its model's scale."""
        positions = np.empty(len(self.distinct.values))
        positions[self.distinct.codes[self.distinct.observed]] = self.likelihood.latent[self.distinct.observed]
        return positions

    @property
    def is_continuous(self) -> bool:
        return not self.categorical and len(self.distinct.values) >= FEWEST_CONTINUOUS_VALUES

    @cached_property
    def axis(self) -> tuple[float, float]:
        """The origin and step of its grid. A missing value may lie beyond those observed, but not beyond a pile."""
        (low, high), likelihood = self._positions[[0, -1]], self.likelihood
        overhang = (
            GRID_OVERHANG * (high - low) * (self.is_continuous and not self.complete and self.scale != NORMAL_SCORE)
        )
        low, high = low - overhang * np.isinf(likelihood.floor), high + overhang * np.isinf(likelihood.ceiling)
        return float(low), float(high - low or 1) / (GRID_POINTS - 1)

    @property
    def _grid_positions(self) -> np.ndarray:
        return self.axis[0] + self.axis[1] * np.arange(GRID_POINTS)

    @cached_property
    def grid(self) -> np.ndarray:
        """The observed value nearest each point, by its place among the distinct ones."""
        if self.categorical:
            return np.arange(len(self.distinct.values))
        likelihood, cuts = self._on_scale
        if self.is_continuous:  # as `on_grid` interpolates
            at_a_pile = np.isin(cuts, [likelihood.floor, likelihood.ceiling])
            cuts = np.where(at_a_pile, cuts, (self._positions[1:] + self._positions[:-1]) / 2)
        return np.searchsorted(cuts, self._grid_positions)

    def on_grid(self, of_value: np.ndarray, is_line: bool) -> np.ndarray:
        """A column at each point. Beyond the values observed a line goes on, and a curve stays level."""
        if not self.is_continuous:
            return of_value[self.grid]
        known, at = self._positions, self._grid_positions
        found = np.interp(at, known, of_value)
        for end, inner in ((0, 2), (-1, -3)) if is_line else ():
            beyond = np.minimum(at - known[0], 0) if end == 0 else np.maximum(at - known[-1], 0)
            found += beyond * (of_value[end] - of_value[inner]) / (known[end] - known[inner] or 1)
        return np.where((at < self.likelihood.floor) | (at > self.likelihood.ceiling), of_value[self.grid], found)

    @cached_property
    def points(self) -> np.ndarray:
        """Each person's nearest, or 0."""
        if self.categorical:
            return self.distinct.codes
        origin, step = self.axis
        return np.rint(np.nan_to_num(self.likelihood.latent - origin) / step).astype(np.int32)


def stratum_of(percentiles: np.ndarray) -> np.ndarray:
    """Of the mediator, within which the outcome's variance is taken to be constant."""
    return np.searchsorted(STRATUM_PERCENTILES, percentiles)


def some_of(people: np.ndarray) -> np.ndarray:
    """Evenly spaced among those marked, and enough to choose a scale by."""
    chosen = np.flatnonzero(people)
    return chosen[:: -(-len(chosen) // MOST_PEOPLE_TO_CHOOSE) or 1]


def _best(scales: Iterable[str], fit: Callable[[str], float]) -> str:
    scales = list(scales)
    return scales[0] if len(scales) == 1 else max(scales, key=fit)


def _with_normal_score(variable: Distinct, scales: Iterable[str]) -> list[str]:
    return [*scales, NORMAL_SCORE] if len(variable.values) > 2 else [IDENTITY]


def code_covariate(variable: Variable, order: np.ndarray) -> Coded:
    distinct = distinct_of(variable.values[order])
    coded = Coded(variable.name, distinct, categorical=variable.levels is not None and len(distinct.values) > 2)
    if not coded.categorical:
        people = some_of(distinct.observed)

        def fit(scale: str) -> float:
            return fit_of_scale(distinct, scale, people, np.ones((1, len(people))))

        coded.power = _best(distinct.powers, fit)
        coded.scale = IDENTITY if coded.complete else _best(_with_normal_score(distinct, [coded.power]), fit)
    return coded


def code_clusters(clusters: Clusters, arm: np.ndarray, order: np.ndarray) -> Coded:
    units = distinct_of(clusters.with_effects(arm)[order].astype(float))
    return Coded(clusters.name, units, categorical=True, clusters=clusters.take(order))


def _ranks(variable: Distinct, people: np.ndarray) -> np.ndarray:
    return variable.by_person(transformed(variable, NORMAL_SCORE), people)


def _by_correlation(response: Distinct, covariates: Sequence[Coded], people: np.ndarray) -> dict[Coded, float]:
    """The few ordered covariates whose ranks go most with the response's."""
    own = _ranks(response, people)
    found = {
        each: abs((own * _ranks(each.distinct, people)).sum()) / max(each.distinct.observed[people].sum(), 1)
        for each in covariates
        if not each.categorical
    }
    most = min(MOST_LEADING_COVARIATES, max(len(people) // PEOPLE_PER_LEADING_COVARIATE, 1))
    return {each: found[each] for each in sorted(found, key=found.__getitem__, reverse=True)[:most]}


def _lines(arm: np.ndarray, powers: dict[Coded, str], people: np.ndarray) -> np.ndarray:
    lines = [
        each.distinct.by_person(transformed(each.distinct, power), people)
        for each, own in powers.items()
        for power in dict.fromkeys([IDENTITY, own])
    ]
    return np.array([np.ones(len(people)), arm[people], *lines])


def code_components(trial: Trial, order: np.ndarray, covariates: Sequence[Coded]) -> list[Coded]:
    """Of the mediators, and then of the auxiliary columns."""
    found, curves = [], MEDIATOR_CURVES[min(len(trial.mediators), len(MEDIATOR_CURVES)) - 1]
    for owner, variable in enumerate((*trial.mediators, *trial.auxiliary)):
        means = variable.cluster_means if isinstance(variable, Mediator) else None
        for level, values in zip(variable.held_levels.tolist() or [NONE], variable.components, strict=True):
            coded = _code_component(variable.name, distinct_of(values[order]), trial.arm[order], covariates)
            coded.owner, coded.level = owner, level
            coded.most_curves = curves if isinstance(variable, Mediator) else COVARIATE_CURVES
            coded.cluster_means = None if means is None else np.atleast_2d(means)[level, order]
            if variable.unordered:  # each level's effect has the same prior, however rare it is
                coded.columns.prior_factor = float(np.sqrt(2 * coded.distinct.shares.prod()))
            found.append(coded)
    return found


def _code_component(name: str, distinct: Distinct, arm: np.ndarray, covariates: Sequence[Coded]) -> Coded:
    """Its power is chosen given the covariates, and its own baseline value then takes the same one."""
    people = some_of(distinct.observed)
    leading = _by_correlation(distinct, covariates, people)

    def powers(power: str) -> dict[Coded, str]:
        alike = {each for each, r in leading.items() if r > BASELINE_CORRELATION and power in each.distinct.powers}
        return {each: power if each in alike else each.power for each in leading}

    power = _best(distinct.powers, lambda own: fit_of_scale(distinct, own, people, _lines(arm, powers(own), people)))
    for each, own in powers(power).items():
        each.power = own
    lines = _lines(arm, powers(power), people)
    scale = _best(_with_normal_score(distinct, [power]), lambda own: fit_of_scale(distinct, own, people, lines))
    return Coded(name, distinct, power=power, scale=scale, arm=arm)


def outcome_density(
    trial: Trial, order: np.ndarray, components: Sequence[Coded], covariates: Sequence[Coded]
) -> Likelihood:
    """A full likelihood for an outcome whose family claims only the mean, by which missing values are weighed."""
    distinct, mediator = distinct_of(trial.outcome.values[order]), components[0]
    people = some_of(distinct.observed & mediator.distinct.observed)
    parents = [*components, *_by_correlation(distinct, covariates, people)]
    lines = _lines(trial.arm[order], {each: each.power for each in parents}, people)
    scales = _with_normal_score(distinct, distinct.powers)
    strata = stratum_of(mediator.distinct.by_person(mediator.distinct.percentiles, people))
    return likelihood_on(distinct, _best(scales, lambda scale: fit_of_scale(distinct, scale, people, lines, strata)))[0]


def mediator_residuals(mediator: Coded, arm: np.ndarray, covariates: Sequence[Coded]) -> np.ndarray:
    """From a linear fit on its leading covariates, and 0 where it is missing."""
    people, residuals = np.flatnonzero(mediator.distinct.observed), np.zeros(len(arm))
    leading = _by_correlation(mediator.distinct, covariates, some_of(mediator.distinct.observed))
    line = mediator.distinct.by_person(mediator.basis.lines[-1], people)
    residuals[people] = line - least_squares_fit(line, _lines(arm, {each: each.power for each in leading}, people))
    return residuals

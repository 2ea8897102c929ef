"""The work that all chains of the regression model share: the layout, and a first fit of the mediators alone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dpmed.data.lattice import neighbouring_values
from dpmed.data.trial import Trial
from dpmed.models.posterior import Adjustment, Chain, Posterior
from dpmed.models.regression.chain import RegressionChain
from dpmed.models.regression.deviation import deviation_of, fit_pilots
from dpmed.models.regression.layout import Layout
from dpmed.models.regression.omitted import omitted_covariates
from dpmed.models.regression.packing import Conditional
from dpmed.models.regression.profiles import profiles_of
from dpmed.outcomes.likelihood import Likelihood
from dpmed.spec import Spec
from dpmed.standardise.tables import MOST_GROUPS, Tables, cell_groups, mediator_tables

SETTLING_SWEEPS = 2


class RegressionSampler:
    knots: np.ndarray | None = None

    def __init__(self, trial: Trial, spec: Spec, checkpoint: Callable[[], None]) -> None:
        self.layout = layout = Layout(trial, spec, self._needs_fences(trial), checkpoint)
        outcomes = trial.outcome.values[layout.order]
        self._likelihood = trial.family.likelihood(outcomes) or Likelihood(outcomes)
        models, first = layout.baseline_models(chained=False), self._tables(0, np.ones(2))
        # The pilot's stream is fixed, so that the seed changes the draws and never the model.
        rng, alone = np.random.default_rng(0), layout.design([each._replace(every=1) for each in models])
        nested = bool(trial.clusters and trial.clusters.nested)
        self.pilots = pilots = fit_pilots(
            RegressionChain(*alone, first, layout.starting_points(rng), rng), nested, checkpoint
        )
        self.tables = [self._tables(at, pilot.sds) for at, pilot in enumerate(pilots)]
        self._deviations = [deviation_of(layout, *each) for each in enumerate(pilots) if layout.covariates]
        for at, deviation in enumerate(self._deviations):
            layout.add_deviation(at, deviation.weights, deviation.explained)
        layout.matrix.add_pairs()
        is_chained = layout.matrix.chained_count > layout.matrix.baseline_count
        self._add_outcome(layout.baseline_models(chained=True) if is_chained else models, checkpoint)

    def _needs_fences(self, trial: Trial) -> bool:
        return False

    def _add_outcome(self, models: list[Conditional], checkpoint: Callable[[], None]) -> None:
        self.design, self.people = self.layout.design(models + self.layout.outcome_models(self._likelihood))

    def _tables(self, at: int, sds: np.ndarray) -> Tables:
        layout, component, outcome = self.layout, self.layout.mediators[at], self._likelihood
        values, cells, has_one_scale = component.distinct.values, layout.first_cells[-1], layout.trial.has_one_scale
        ends = neighbouring_values(values, component.distinct.shares)[:, component.grid]
        features, groups = np.vstack(component.basis), cell_groups(cells, MOST_GROUPS if has_one_scale else cells)
        on_grid = layout.matrix.on_grid[: len(component.grid), component.columns.lines + component.columns.curves].T
        # f is augmented only where χ needs it.
        averaged = mediator_tables(
            on_grid, groups[layout.grid_cells[at]], has_one_scale * (groups[-1] + 1), *component.axis, sds
        )
        return Tables(
            probit=outcome.unit_variance,
            outcome_centre=outcome.centre,
            outcome_spread=outcome.spread,
            mediator_spread=float(np.sqrt(np.cov(values, aweights=component.distinct.shares, ddof=0))),
            floor=float(component.likelihood.floor),
            ceiling=float(component.likelihood.ceiling),
            line=component.modelled_line - component.columns.lines[0],
            cell_groups=groups,
            neighbours=np.array([[np.interp(end, values, each) for each in features] for end in ends], np.float32),
            inverse_widths=np.divide(1, ends[1] - ends[0], where=ends[1] > ends[0], out=0 * ends[0]),
            **averaged,
        )

    def chain(self, rng: np.random.Generator) -> Chain:
        chain = RegressionChain(self.design, self.people, self.tables[0], self.layout.starting_points(rng), rng)
        # A random starting value may lie very far from what a person's other values allow.
        chain.warm_up(SETTLING_SWEEPS if self.layout.incomplete else 0)
        return chain

    def completed(self, posterior: Posterior) -> Posterior:
        layout = self.layout
        posterior = replace(posterior, knots=self.knots, profiles=(profiles_of(layout, self.design, self.people),))
        if not layout.trial.covariates:
            return posterior
        firsts = np.unique([each.owner for each in layout.mediators], return_index=True)[1]
        arrays = {**posterior.arrays, "omitted": omitted_covariates(layout, self.design, posterior.arrays, firsts)}
        adjustments = (Adjustment(self._deviations[at].explained, self._deviations[at].values) for at in firsts)
        return replace(posterior, arrays=arrays, adjustments=tuple(adjustments))

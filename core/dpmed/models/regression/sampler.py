"""The work that all chains of the regression model share: the layout, and a first fit of the mediator alone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dpmed.data.lattice import neighbouring_values
from dpmed.data.trial import Trial
from dpmed.models.posterior import Adjustment, Chain, Posterior
from dpmed.models.regression.chain import RegressionChain
from dpmed.models.regression.deviation import deviation_of, fit_pilot
from dpmed.models.regression.layout import Layout
from dpmed.models.regression.omitted import omitted_covariates
from dpmed.models.regression.packing import Conditional
from dpmed.outcomes.likelihood import Likelihood
from dpmed.spec import Spec
from dpmed.standardise.tables import Tables, mediator_tables

SETTLING_SWEEPS = 2


class RegressionSampler:
    knots: np.ndarray | None = None

    def __init__(self, trial: Trial, spec: Spec, checkpoint: Callable[[], None]) -> None:
        self.layout = layout = Layout(trial, spec, checkpoint)
        layout.mediator.always_fenced = self._needs_fences(trial)
        outcomes = trial.outcome.values[layout.order]
        self._likelihood = trial.family.likelihood(outcomes) or Likelihood(outcomes)
        models, tables = layout.baseline_models(), Tables(**self._fixed_tables(), **self._averaged_tables(np.ones(2)))
        # The pilot's stream is fixed, so that the seed changes the draws and never the model.
        rng, alone = np.random.default_rng(0), layout.design([each._replace(every=1) for each in models])
        nested = bool(trial.clusters and trial.clusters.nested)
        pilot = fit_pilot(RegressionChain(*alone, tables, layout.starting_points(rng), rng), nested, checkpoint)
        self.tables = tables._replace(**self._averaged_tables(pilot.sds))
        self._deviation = deviation = deviation_of(layout, pilot) if layout.covariates else None
        if deviation:
            layout.add_deviation(deviation.weights, deviation.explained)
        self._add_outcome(models, checkpoint)

    def _needs_fences(self, trial: Trial) -> bool:
        return False

    def _add_outcome(self, models: list[Conditional], checkpoint: Callable[[], None]) -> None:
        self.design, self.people = self.layout.design(models + self.layout.outcome_models(self._likelihood))

    def _averaged_tables(self, sds: np.ndarray) -> dict:
        layout, mediator = self.layout, self.layout.mediator
        features = layout.matrix.on_grid[: len(layout.grid_cells), mediator.columns.own].T
        return mediator_tables(features, layout.grid_cells, len(layout.trial.lattice), *mediator.axis, sds)

    def _fixed_tables(self) -> dict:
        mediator, trial = self.layout.mediator, self.layout.trial
        outcome, values = self._likelihood, mediator.distinct.values
        ends = neighbouring_values(values, mediator.distinct.shares)[:, mediator.grid]
        features = np.vstack(mediator.basis)
        return {
            "probit": outcome.unit_variance,
            "outcome_centre": outcome.centre,
            "outcome_spread": outcome.spread,
            "mediator_spread": float(np.nanstd(trial.mediator.values)),
            "floor": float(mediator.likelihood.floor),
            "ceiling": float(mediator.likelihood.ceiling),
            "line": mediator.modelled_line - mediator.columns.lines[0],
            "neighbours": np.array([[np.interp(end, values, each) for each in features] for end in ends], np.float32),
            "inverse_widths": np.divide(1, ends[1] - ends[0], where=ends[1] > ends[0], out=0 * ends[0]),
        }

    def chain(self, rng: np.random.Generator) -> Chain:
        chain = RegressionChain(self.design, self.people, self.tables, self.layout.starting_points(rng), rng)
        # A random starting value may lie very far from what a person's other values allow.
        chain.warm_up(SETTLING_SWEEPS if self.layout.incomplete else 0)
        return chain

    def completed(self, posterior: Posterior) -> Posterior:
        posterior = replace(posterior, knots=self.knots)
        if self._deviation is None or not self.layout.trial.covariates:
            return posterior
        arrays = {**posterior.arrays, "omitted": omitted_covariates(self.layout, self.design, posterior.arrays)}
        return replace(
            posterior, arrays=arrays, adjustment=Adjustment(self._deviation.explained, self._deviation.values)
        )

"""Setting up such an outcome's predictors, and the pilot run that finds their information."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.regression.packing import Conditional
from dpmed.models.regression.sampler import RegressionSampler
from dpmed.models.regression.scored import OUTCOMES
from dpmed.models.regression.scored.chain import ScoredChain
from dpmed.models.regression.scored.donors import donors_of
from dpmed.models.regression.scored.draws import Fitting
from dpmed.models.regression.scored.information import information_of
from dpmed.models.regression.scored.nesting import nesting_of
from dpmed.models.regression.scored.outcome import Predictor
from dpmed.models.regression.scored.projections import projections_of
from dpmed.models.regression.scored.resampling import resampling_of
from dpmed.models.regression.scored.scoring import room_for_last_draw
from dpmed.models.regression.scored.sources import sources_of
from dpmed.models.regression.shrinkage import SMALLEST_SCALE
from dpmed.models.regression.state import completed, scratch_for, starting_state
from dpmed.models.regression.terms import Terms, early_terms, outcome_terms, trend_terms, without_intercepts
from dpmed.outcomes.likelihood import Likelihood
from dpmed.standardise.parts import IDENTITY

SETTLING_ROUNDS, AVERAGED_ROUNDS, SWEEPS_PER_ROUND = 4, 3, 3
SCALE_REACH = 3.0


class ScoredSampler(RegressionSampler):
    def _needs_fences(self, trial: Trial) -> bool:
        """Under a curved link no raw line stands beside a fenced one, or an outlier's mean would run away."""
        return OUTCOMES[trial.family.name].link != IDENTITY

    def _terms(self, predictor: Predictor) -> Terms:
        layout, matrix, priors = self.layout, self.layout.matrix, self.layout.priors
        components, covariates = (
            [
                replace(each.columns, lines=each.columns.interacting)
                if self._needs_fences(layout.trial)
                else each.columns
                for each in own
            ]
            for own in (layout.components, layout.covariates)
        )
        if predictor is Predictor.TREND:
            return trend_terms(components, covariates, priors)
        if predictor is Predictor.EARLY:
            return early_terms(covariates, priors)
        terms = outcome_terms(components, covariates, matrix.products, list(matrix.pairs), priors)
        return without_intercepts(terms)

    def _conditional(self, predictor: Predictor) -> Conditional:
        """Its products are the pilot's to fill. Sampling weights leave only an estimating equation, as a count does."""
        terms, ends, trial = self._terms(predictor), self.layout.outcome_ends, self.layout.trial
        count = 1 + max(column for block in terms.blocks for column in block.columns)
        likelihood = Likelihood(
            np.zeros(len(trial)), unit_variance=True, mean_only=self.outcome.mean_only or bool(trial.weights)
        )
        return Conditional(
            likelihood, terms, count, ends, ends, np.zeros((2, 1, count, count)), scale_reach=SCALE_REACH
        )

    def _add_outcome(self, models: list[Conditional], checkpoint: Callable[[], None]) -> None:
        layout, trial, ordered = self.layout, self.layout.trial, self.layout.trial.take(self.layout.order)
        self.outcome = outcome = OUTCOMES[trial.family.name](ordered)
        self.knots, self._summary = outcome.knots if trial.family.has_curves else None, outcome.summary(trial)
        own = [self._conditional(each) for each in outcome.predictors]
        densities = layout.density_models(self._likelihood)
        self.design, people = design, people = layout.design(models + densities + own, scored=len(own))
        # The pilot's stream is fixed, so that the seed changes the draws and never the model.
        rng = np.random.default_rng(0)
        self.people = people = completed(design, people, layout.starting_points(rng))
        state = starting_state(rng, design, people)
        self._fitting, self._arrays = (
            Fitting(
                design,
                people,
                state,
                scratch_for(design, people),
                room_for_last_draw(state),
                resampling_of(ordered),
                nesting_of(ordered, design, people, state),
            ),
            outcome.arrays(),
        )
        self._donors = donors_of(layout, ordered, self.pilots)
        self._projections = projections_of(layout, ordered, people.columns, design.used[-1])
        self._run_pilot(rng, checkpoint)

    def _chain(self, fitting: Fitting, arrays: tuple, rng: np.random.Generator) -> ScoredChain:
        knots = self._summary.weights.shape[2]
        sources = sources_of(self.layout, fitting, self.tables, self._donors, self._projections, knots)
        return ScoredChain(
            fitting, arrays, sources, self.tables, self.outcome, self._summary, self.knots is not None, rng
        )

    def _run_pilot(self, rng: np.random.Generator, checkpoint: Callable[[], None]) -> None:
        """The information is found again after each few sweeps, and averaged once they have settled."""
        (design, people, state, *_), outcome, arrays = self._fitting, self.outcome, self._arrays
        chain, first, weights = (
            self._chain(self._fitting, arrays, rng),
            design.latent_models,
            self._fitting.resampling.fitting,
        )
        spans = list(zip(design.arm_edges.tolist(), self.layout.outcome_ends, strict=False))
        predictors, means = state.predictors[first:], [np.zeros(1) for _ in outcome.predictors]
        for round_ in range(SETTLING_ROUNDS + AVERAGED_ROUNDS):
            if round_ <= SETTLING_ROUNDS:
                outcome.tune(arrays, predictors)
                state.precisions[first:] = outcome.error_sd**-2
            for which, model in enumerate(design.models[first:]):
                used, count = np.flatnonzero(design.used[first + which]), model["columns"]
                found = information_of(arrays, predictors, weights, which, spans, people.columns, used, checkpoint)
                means[which] = means[which] + (found - means[which]) / max(round_ - SETTLING_ROUNDS + 1, 1)
                products = design.fixed_products[model["first_product"] :][: 2 * count**2].reshape(2, count, count)
                products[:, used[:, np.newaxis], used] = means[which] * outcome.error_sd**2
            for _ in range(SWEEPS_PER_ROUND):
                checkpoint()
                chain.warm_up(1)

    def chain(self, rng: np.random.Generator) -> ScoredChain:
        """From the pilot's last sweep, near which its information holds, with scales that differ between chains."""
        shared = [self.design] if self.layout.incomplete else [self.design, self.people]
        fitting, arrays = deepcopy((self._fitting, self._arrays), {id(each): each for each in shared})
        learned = self.design.blocks["learned"] & (fitting.state.scales > 2 * SMALLEST_SCALE)
        fitting.state.scales[learned] *= rng.uniform(0.2, 2, learned.sum())
        return self._chain(fitting, arrays, rng)

"""Setting up such an outcome's predictors, and the pilot run that finds their information."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace

import numpy as np

from dpmed.models.regression.packing import Conditional
from dpmed.models.regression.sampler import RegressionSampler
from dpmed.models.regression.scored import OUTCOMES
from dpmed.models.regression.scored.chain import ScoredChain
from dpmed.models.regression.scored.information import information_of
from dpmed.models.regression.scored.outcome import Predictor
from dpmed.models.regression.state import completed, starting_state
from dpmed.models.regression.terms import Terms, early_terms, outcome_terms, trend_terms, without_intercepts
from dpmed.outcomes.likelihood import Likelihood

SETTLING_ROUNDS, AVERAGED_ROUNDS, SWEEPS_PER_ROUND = 4, 3, 3


class ScoredSampler(RegressionSampler):
    def _terms(self, predictor: Predictor) -> Terms:
        """With no raw line beside a fenced one, since an outlier's mean would grow with it exponentially."""
        layout, matrix, priors = self.layout, self.layout.matrix, self.layout.priors
        mediator, *covariates = (
            replace(each, lines=each.interacting) for each in (layout.mediator.columns, *layout.covariate_columns)
        )
        if predictor is Predictor.TREND:
            return trend_terms(mediator, matrix.deviation, layout.explained, covariates, priors)
        if predictor is Predictor.EARLY:
            return without_intercepts(early_terms(covariates, matrix.products, priors))
        terms = outcome_terms(mediator, matrix.deviation, layout.explained, covariates, matrix.products, priors)
        return without_intercepts(terms)

    def _conditional(self, predictor: Predictor) -> Conditional:
        """Its products are the pilot's to fill."""
        terms, ends = self._terms(predictor), self.layout.outcome_ends
        count = 1 + max(column for block in terms.blocks for column in block.columns)
        likelihood = Likelihood(np.zeros(len(self.layout.order)), unit_variance=True, mean_only=self.outcome.mean_only)
        return Conditional(likelihood, terms, count, ends, ends, np.zeros((2, 1, count, count)))

    def _add_outcome(self, models: list[Conditional], checkpoint: Callable[[], None]) -> None:
        layout, trial = self.layout, self.layout.trial
        self.outcome = outcome = OUTCOMES[trial.family.name](trial.take(layout.order))
        self.knots = outcome.knots
        self._summary = trial.family.summary(trial, np.zeros(1) if outcome.knots is None else outcome.knots)
        own = [self._conditional(each) for each in outcome.predictors]
        self.design, people = layout.design(models + own, scored=len(own))
        # The pilot's stream is fixed, so that the seed changes the draws and never the model.
        rng = np.random.default_rng(0)
        self.people = completed(self.design, people, layout.starting_points(rng))
        self._start = self.people, starting_state(rng, self.design, self.people), outcome.arrays()
        self._run_pilot(rng, checkpoint)

    def _run_pilot(self, rng: np.random.Generator, checkpoint: Callable[[], None]) -> None:
        """The information is found again after each few sweeps, and averaged once they have settled."""
        design, outcome, (people, state, arrays) = self.design, self.outcome, self._start
        chain = ScoredChain(design, self.tables, outcome, self._summary, self._start, rng)
        first, spans = (
            design.latent_models,
            list(zip(design.arm_edges.tolist(), self.layout.outcome_ends, strict=False)),
        )
        predictors, means = state.predictors[first:], [np.zeros(1) for _ in outcome.predictors]
        for round_ in range(SETTLING_ROUNDS + AVERAGED_ROUNDS):
            if round_ <= SETTLING_ROUNDS:
                outcome.tune(arrays, predictors)
                state.precisions[first:] = outcome.error_sd**-2
            for which, model in enumerate(design.models[first:]):
                used, count = np.flatnonzero(design.used[first + which]), model["columns"]
                found = information_of(arrays, predictors, which, spans, people.columns, used, checkpoint)
                means[which] = means[which] + (found - means[which]) / max(round_ - SETTLING_ROUNDS + 1, 1)
                products = design.fixed_products[model["first_product"] :][: 2 * count**2].reshape(2, count, count)
                products[:, used[:, np.newaxis], used] = means[which] * outcome.error_sd**2
            for _ in range(SWEEPS_PER_ROUND):
                checkpoint()
                chain.warm_up(1)

    def chain(self, rng: np.random.Generator) -> ScoredChain:
        """From the pilot's last sweep, near which its information holds, with scales that differ between chains."""
        people, *changed = self._start
        state, arrays = deepcopy(changed)
        state.scales[self.design.blocks["learned"]] *= rng.uniform(0.2, 2, self.design.blocks["learned"].sum())
        start = deepcopy(people) if self.layout.incomplete else people, state, arrays
        return ScoredChain(self.design, self.tables, self.outcome, self._summary, start, rng)

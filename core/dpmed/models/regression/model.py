"""The regression model: conditional models of the mediator and the outcome, standardised over the covariates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from dpmed.models.model import CHECKPOINTS, Model, Variant
from dpmed.spec.regression_priors import SCALE_RANGE, RegressionPriors

if TYPE_CHECKING:
    from dpmed.data.trial import Trial
    from dpmed.models.posterior import Sampler
    from dpmed.spec import Spec

EARLY_CHECKPOINTS, EARLY_WITH_IMPUTATION, USUALLY_ENOUGH = (400, 600), (500, 600), 750
PEOPLE_DRAWS_PER_TEST = 100_000
USUAL_KNOTS, BYTES_PER_KNOT = 8, 700


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class Regression(Model):
    name = "regression"
    label = "Flexible regression"
    noun = "regression model"
    merit = "It is more precise, since it takes the outcome to change smoothly along the mediator."
    needs = "any outcome, with or without covariates"
    priors = RegressionPriors
    variants = MappingProxyType({"regression": Variant(label, {"preset": "default"})})
    warmup = 100
    fits_mediator = False
    takes_covariates = True

    def checkpoints(self, trial: Trial) -> tuple[int, ...]:
        """Its draws are nearly independent. In a small trial, more of them cost less than a test that fails."""
        early = EARLY_WITH_IMPUTATION if trial.needs_imputation else EARLY_CHECKPOINTS
        worthwhile = (draws for draws in early if draws * len(trial) >= PEOPLE_DRAWS_PER_TEST)
        return *worthwhile, USUALLY_ENOUGH, *CHECKPOINTS[1:]

    def on_common_knots(self, trials: Sequence[Trial]) -> Sequence[Trial]:
        from dpmed.models.regression.scored import OUTCOMES

        knots = OUTCOMES[trials[0].family.name].common_knots(trials)
        return [replace(trial, knots=knots) for trial in trials]

    def sampler(self, trial: Trial, spec: Spec, checkpoint: Callable[[], None]) -> Sampler:
        from dpmed.models.regression.sampler import RegressionSampler
        from dpmed.models.regression.scored.sampler import ScoredSampler

        # BLAS's threads, once woken by a small matrix, spin for longer than a whole analysis takes.
        with _thread_pools().limit(limits=1, user_api="blas"):
            return (RegressionSampler if trial.family.is_latent_in(trial) else ScoredSampler)(trial, spec, checkpoint)

    def draw_bytes(self, trial: Trial) -> int:
        """f and q, any curves, and each model's slopes in each arm and pass."""
        components = sum(
            len(each.levels or ()) if each.unordered else 1 for each in (*trial.mediators, *trial.auxiliary)
        )
        columns = 20 * components + sum(max(len(each.levels or ()), 7) for each in trial.covariates)
        knots = max(len(trial.outcome.levels or ()), USUAL_KNOTS) * trial.family.has_curves
        return (
            BYTES_PER_KNOT * knots * (len(trial.mediators) + bool(trial.moderator))
            + sum(24 * len(each.lattice) for each in trial.mediators)
            + 8 * (1 + trial.is_designed) * (components + 1 + trial.family.has_curves) * columns
        )

    def scaled_priors(self, spec: Spec, factor: float) -> tuple[dict[str, Any], str]:
        low, high = SCALE_RANGE
        scales = {name: min(max(getattr(spec, name) * factor, low), high) for name in RegressionPriors.model_fields}
        return scales, f"Every prior scale times {factor:g}."

    def misfit_advice(self, spec: Spec) -> str:
        return "Look for mistyped values, try wider priors, and compare with the other models."

    def describe(self, trial: Trial, spec: Spec) -> list[str]:
        from dpmed.models.regression.description import describe

        return describe(trial, spec)

    def describe_briefly(self, trial: Trial) -> str:
        return (
            f"We modelled the outcome by {trial.family.model_words(trial).regression}, and "
            f"{'each' if trial.several else 'the'} mediator by a regression of its own, with penalised splines, "
            "treatment–mediator interaction and shrinkage priors, and averaged their predictions over the participants "
            "(g-computation)."
        )

    def describe_sampler(self, trial: Trial) -> str:
        note = trial.family.model_words(trial).sampler_note
        return f"Draws came from dpmed's own sampler{note}, and from the Bayesian bootstrap (Rubin, 1981)."

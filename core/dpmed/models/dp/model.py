"""The Dirichlet-process model of Daniels et al. (2012)."""

from __future__ import annotations

from collections.abc import Callable
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from dpmed.models.model import Model, Variant
from dpmed.spec.dp_priors import LARGEST_K, SHAPE_RANGE, DpPriors
from dpmed.wording import listed

if TYPE_CHECKING:
    from dpmed.data.trial import Trial
    from dpmed.models.posterior import Posterior, Sampler
    from dpmed.spec import Spec

K_EDGE_SHARE = 0.1
K_PRESSES_ABOVE = 0.4
DEFAULT_PRIORS = {name: field.default for name, field in DpPriors.model_fields.items()}


class DirichletProcess(Model):
    name = "dp"
    label = "Dirichlet process"
    noun = "Dirichlet-process model"
    merit = "The 2012 article's model. It assumes less, since it gives the outcome no shape along the mediator."
    needs = "a binary outcome and no covariates, clusters or weights, with one ordered mediator and no auxiliary column"
    priors = DpPriors
    variants = MappingProxyType(
        {
            "dp": Variant(label, DEFAULT_PRIORS),
            "published": Variant(
                f"{label}, published preset", DEFAULT_PRIORS | {"preset": "published"}, flexible=False
            ),
        }
    )
    warmup = 250
    fits_mediator = True
    takes_covariates = False

    def obstacle(self, trial: Trial) -> str | None:
        if not trial.family.two_valued:
            return f"the outcome is {trial.family.adjective}"
        if trial.is_designed:
            found = "clusters" if trial.clusters else "sampling weights"
            return f"there are {found}, whose people are not a simple random sample"
        if not trial.has_one_scale:
            return "mediators are analysed together" if trial.several else "the mediator's levels have no order"
        if trial.auxiliary:
            return "there are auxiliary columns"
        return "there are covariates" if trial.covariates else None

    def variant(self, spec: Spec) -> str:
        return "published" if spec.preset == "published" else self.name

    def needs_every_integer(self, spec: Spec) -> bool:
        return spec.dp_prior().kernel == "poisson"

    def strained_priors(self, spec: Spec, posterior: Posterior) -> str:
        """Of each K that spends much of its time at an end of its range beyond which it could go."""
        from dpmed.models.dp.chain import concentration_traces

        prior, pressing = spec.dp_prior(), []
        for name, group in concentration_traces(prior).items():
            (low, high), trace = prior.k_ranges[group // 2], posterior.traces[name]
            edge = K_EDGE_SHARE * (high - low)
            at_ends = (trace >= high - edge).mean(), (trace <= low + edge).mean() * (low > 1)
            if high - low > 3 and max(at_ends) > K_PRESSES_ABOVE:
                pressing.append(name)
        return f"The range of K is pressed by {listed(pressing)}; the wider priors extend it." if pressing else ""

    def sampler(self, trial: Trial, spec: Spec, checkpoint: Callable[[], None]) -> Sampler:
        from dpmed.models.dp.chain import DpSampler

        return DpSampler(trial, spec)

    def draw_bytes(self, trial: Trial) -> int:
        return 16 * len(trial.lattice)

    def scaled_priors(self, spec: Spec, factor: float) -> tuple[dict[str, Any], str]:
        prior = spec.dp_prior()
        ranges = [
            (max(round(low / factor), 1), min(max(round(high * factor), 1), LARGEST_K)) for low, high in prior.k_ranges
        ]
        control, active = ((min(low, high), high) for low, high in ranges)
        limit = min(max(prior.shape_limit * factor, 1), SHAPE_RANGE[1])
        highest = " and ".join(dict.fromkeys(f"{low} to {high}" for low, high in (control, active)))
        note = f"K from {highest}{'' if all(prior.bases) else f'; Beta shapes up to {limit:g}'}."
        return {"control_k_range": control, "active_k_range": active, "shape_limit": limit}, note

    def misfit_advice(self, spec: Spec) -> str:
        if self.needs_every_integer(spec):
            return "Use the percentile kernel: a Poisson kernel cannot follow a pile of values or a narrow score."
        return "Let the base be learned, lower the K range, or use the regression model."

    def describe(self, trial: Trial, spec: Spec) -> list[str]:
        from dpmed.models.dp.description import describe

        return describe(trial, spec)

    def describe_briefly(self, trial: Trial) -> str:
        return (
            "Following Daniels et al. (2012), we modelled the mediator in each group by arm and outcome as a "
            "Dirichlet-process mixture, and found the risk at each of its values by Bayes' rule."
        )

    def describe_sampler(self, trial: Trial) -> str:
        from dpmed.models.dp.description import SAMPLER

        return SAMPLER

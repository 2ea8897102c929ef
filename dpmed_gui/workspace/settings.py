"""What the window knows of the spec's fields: their defaults, what each depends on, and the step that holds it."""

from collections.abc import Mapping
from typing import Any

from dpmed.errors import InputError
from dpmed.spec import Sensitivity, Spec
from dpmed.spec.dp_priors import DpPriors
from dpmed.spec.regression_priors import RegressionPriors
from dpmed.spec.sampling import Sampling
from dpmed.spec.sensitivity import SUMMARY_SETTINGS

KIND_SETTINGS = ("outcome_type", "time", "exposure", "mediator_time")  # the Data step keeps them for another outcome
TYPES = ("numeric", "categorical")
DESIGN_ROLES = ("cluster", "weights", "imputation")
# The settings that speak of a role's levels or units, and so go when its column does.
DEPENDENT = {
    "treatment": ("control", "active", "pool", "arm_labels"),
    "mediator": ("mediator_order", "bounds", "epsilon", "mediator_time", "fixed_at"),
    "outcome": (
        "event", "competing", "outcome_order", "better", "delta", "missing_shift", *KIND_SETTINGS, *SUMMARY_SETTINGS,
    ),
    "time": ("mediator_time", "horizon", "delta"),
    "exposure": ("delta",),
}  # fmt: skip
# Words that would be false of other arms or another outcome, however those came to be chosen.
WORDS_ABOUT = {"arm_labels": ("treatment",), "better": ("outcome", "event", "outcome_type", "outcome_order")}


def defaults_of(*names: str) -> dict[str, Any]:
    return {name: Spec.model_fields[name].get_default(call_default_factory=True) for name in names}


def adjusted_for(spec: Spec) -> list[str]:
    return list(dict.fromkeys(filter(None, [*spec.covariates, spec.moderator])))


def cleared_by_mediators(spec: Spec, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Fixed values go by their place in the list, and bounds and ε are in one mediator's units."""
    mediators = Spec.checked({"mediator": changes.get("mediator", spec.mediator)}).mediator
    if mediators == spec.mediator:
        return {}
    return defaults_of("fixed_at", *("bounds", "epsilon") * (set(mediators) != set(spec.mediator)))


def cleared_words(spec: Spec, changes: Mapping[str, Any]) -> dict[str, Any]:
    def differs(name: str) -> bool:
        return name in changes and getattr(Spec.checked({name: changes[name]}), name) != getattr(spec, name)

    return defaults_of(*(words for words, subjects in WORDS_ABOUT.items() if any(map(differs, subjects))))


def is_unanswered(problem: InputError, spec: Spec) -> bool:
    """Whether it only asks for a role that the user has yet to give, which is no fault."""
    if problem.field == "mediator_time":
        return spec.mediator_time is None and any(offer.asks == problem.field for offer in problem.offers)
    name = str(problem.field)
    return name in ("treatment", "control", "mediator", "outcome", *DESIGN_ROLES) and not (
        problem.offers or getattr(spec, name)
    )


def step_of(problem: InputError) -> str:
    """Where the field at fault is."""
    if problem.field in ("model", "missing", *DpPriors.model_fields, *RegressionPriors.model_fields):
        return "Model"
    if problem.field in (*SUMMARY_SETTINGS, "fixed_at"):
        return "Effects"
    if problem.field in Sensitivity.model_fields:
        return "Assumption 5" if problem.field in ("theta", "group_size") else "Sensitivity"
    return "Run" if problem.field in Sampling.model_fields else "Data"

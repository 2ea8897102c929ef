"""The kind of outcome, and the settings that hold only for one kind or one of its means.

The core is imported where it is used, since this is loaded before the window is up.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed.spec.sensitivity import SUMMARY_SETTINGS
from dpmed.wording import listed
from dpmed_gui.workspace.settings import defaults_of

if TYPE_CHECKING:
    from dpmed.analysis.fitted import Fitted
    from dpmed.analysis.plan import Plan
    from dpmed.outcomes import Family

SPOKEN = {
    "chi": "the confounding ratio χ",
    "delta": "the confounding shift δ",
    "confounding": "the hidden confounding c",
    "missing_shift": "the shift of missing outcomes",
    "confounded": "the choice of the confounded mediator",
    "fixed_at": "the fixed values",
}


def stated_family(spec: Spec) -> Family | None:
    """By `outcome_type` or, as a script may, by a role that only one kind has."""
    from dpmed.outcomes import FAMILIES

    implied = (each for each in FAMILIES.values() if any(getattr(spec, role) not in (None, ()) for role in each.roles))
    return FAMILIES[spec.outcome_type] if spec.outcome_type else next(implied, None)


def has_event(family: Family) -> bool:
    from dpmed.outcomes.family import Risk

    return isinstance(family, Risk)


def has_horizon(plan: Plan | None) -> bool:
    return plan is not None and "time" in plan.family.roles


def cleared_by_kind(spec: Spec, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults of the settings that go if these changes make the outcome of another kind."""
    from dpmed.outcomes import FAMILIES

    family = stated_family(Spec.checked({"outcome_type": spec.outcome_type, **changes}))
    if family is stated_family(spec) or not (family or "outcome_type" in changes):
        return {}
    names = [role for other in FAMILIES.values() if other is not family for role in other.roles]
    if family and not has_event(family):
        names += ["event", *["missing"] * (spec.missing == "no_event")]
    return defaults_of(*names, *SUMMARY_SETTINGS, "delta", "missing_shift", "better")


def horizon_problem(horizon: float | None, plan: Plan | None) -> InputError | None:
    if horizon is None or plan is None or not has_horizon(plan):
        return None
    from dpmed.analysis.plan import check_all_apply

    try:
        check_all_apply(Spec.checked({"horizon": horizon}), plan.comparisons)
    except InputError as problem:
        return problem
    return None


def neutral_settings(result: Fitted, settings: Spec) -> dict[str, Any]:
    """The defaults of those of the settings that this result cannot take."""
    from dpmed.sensitivity.departures import inapplicable_settings

    names = inapplicable_settings(settings, [each.trial for each in result.plan.comparisons])
    if settings.confounding and not result.fits[0].sampled.has_parameters:
        names.append("confounding")
    if settings.fixed_at and settings.mediator != result.spec.mediator:  # each would go to another mediator
        names.append("fixed_at")
    return defaults_of(*names)


def with_summary(result: Fitted, spec: Spec, **choice: Any) -> dict[str, Any]:
    """The changes that choose another mean of the result, with the settings that do not carry over to it."""
    changes = choice | neutral_settings(result, spec.replace(**choice))
    fit = result.fits[0]
    family = result.plan.family.summarised(result.spec.replace(**changes), fit.comparison.trial)
    in_other_units = any(spec.missing_shift) and family.shift_unit != fit.trial.family.shift_unit
    return changes | defaults_of(*["missing_shift"] * in_other_units)


def in_words(settings: Iterable[str]) -> str:
    return listed([SPOKEN.get(name, f"the {name}") for name in settings])


def reset_message(settings: Iterable[str]) -> str:
    return f"Reset {in_words(settings)}, which did not suit what is now compared."

"""The roles that take a column, the levels that they offer, and what else changes when one is chosen."""

from typing import Any, NamedTuple

from dpmed.data.columns import holds_numbers, levels_of
from dpmed.data.suggest import suggest_control, suggest_event, suggest_roles
from dpmed.data.table import Table
from dpmed.spec import Spec
from dpmed_gui.workspace.outcome import stated_family
from dpmed_gui.workspace.settings import DEPENDENT, KIND_SETTINGS, defaults_of

MOST_LEVELS = 60
SUGGESTIONS = {"control": ("treatment", suggest_control), "event": ("outcome", suggest_event)}
ORDERS = {"mediator_order": "mediator", "outcome_order": "outcome"}


class ColumnRole(NamedTuple):
    title: str
    mark: str  # under its column's name in the table
    help: str | None = None  # by default, the setting's
    optional: bool = False


# Each entry gets its field, its choice of columns and its mark. `Roles` has only to place it.
COLUMN_ROLES = {
    "treatment": ColumnRole("Arm", "arm", "The randomised arm."),
    "mediator": ColumnRole("Mediator", "mediator", "Measured after randomisation, and before the outcome."),
    "outcome": ColumnRole("Outcome", "outcome", ""),
    "time": ColumnRole("Time", "time", "From randomisation to the end of follow-up."),
    "exposure": ColumnRole("Exposure", "exposure", "How long each person was observed, if that differs.", True),
    "subgroup": ColumnRole("Subgroups", "subgroup", optional=True),
    "cluster": ColumnRole("Cluster", "cluster", "The clinic, class or group; in a crossover, the person.", True),
    "weights": ColumnRole("Sampling weight", "weight", "To stand for a population. Not a count of people.", True),
    "imputation": ColumnRole("Imputation", "imputation", "Numbers the stacked, imputed sets. Set 0 is left out.", True),
}


def column_of(role: str, spec: Spec) -> str | None:
    return next(iter(spec.mediator), None) if role == "mediator" else getattr(spec, role)


def _levels(table: Table, name: str | None) -> tuple[str, ...]:
    if name not in table.frame.columns or table.frame[name].nunique() > MOST_LEVELS:
        return ()
    return levels_of(table, str(name)).names


def look_up(table: Table, spec: Spec) -> dict[str, Any]:
    """The levels to offer, and the roles and levels that names suggest."""
    found: dict[str, Any] = {"suggested": suggest_roles(table)}
    for field, role in ORDERS.items():
        name = column_of(role, spec)
        is_text = name in table.frame.columns and not holds_numbers(table, str(name))
        found[field] = _levels(table, name) if is_text else ()
    for field, (role, suggest) in SUGGESTIONS.items():
        found[field] = _levels(table, getattr(spec, role))
        found["suggested"][field] = suggest(table, getattr(spec, role)) if found[field] else None
    return found


def with_covariates(spec: Spec, chosen: tuple[str, ...]) -> dict[str, Any]:
    stated = {kind: [name for name in getattr(spec, kind) if name in chosen] for kind in ("categorical", "numeric")}
    return {"covariates": chosen} | stated


def with_column(spec: Spec, role: str, chosen: str | None) -> dict[str, Any]:
    """Settings that spoke of the old column go with it, and the new one leaves the covariates."""
    if chosen == (old := column_of(role, spec)):
        return {}
    if role == "subgroup":  # which may be a covariate too
        return {role: chosen}
    kept = KIND_SETTINGS if role == "outcome" or old is None else ()
    changes = defaults_of(*(name for name in DEPENDENT.get(role, ()) if name not in kept))
    changes |= with_covariates(spec, tuple(name for name in spec.covariates if name != chosen))
    if chosen is None and (family := stated_family(spec)) and role in family.roles:
        changes["outcome_type"] = family.name  # which that column alone may have implied
    further = tuple(name for name in spec.mediator[1:] if name != chosen)
    return changes | {role: (chosen, *further) if role == "mediator" else chosen}

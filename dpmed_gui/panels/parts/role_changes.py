"""The roles that take a column, the levels that they offer, and what else changes when one is chosen."""

from collections.abc import Collection
from typing import Any, NamedTuple

from dpmed.data.columns import holds_numbers, levels_of
from dpmed.data.suggest import suggest_control, suggest_event, suggest_roles
from dpmed.data.table import Table
from dpmed.data.variables import GRADED, MOST_UNORDERED_LEVELS
from dpmed.spec import Spec
from dpmed_gui.workspace.outcome import stated_family
from dpmed_gui.workspace.settings import DEPENDENT, KIND_SETTINGS, TYPES, defaults_of

MOST_LEVELS = 60
SUGGESTIONS = {"control": ("treatment", suggest_control), "event": ("outcome", suggest_event)}
NOTHING_FOUND = dict.fromkeys((*SUGGESTIONS, "mediator_order", "outcome_order", "with_levels", "has_blanks"), ())
BESIDE_COVARIATES = ("subgroup", "moderator")  # their columns may be covariates too
AUXILIARY = "Auxiliary variables for dropout"
AUXILIARY_HELP = "Measured between mediator and outcome, such as later visits. They only inform missing values."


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
    "moderator": ColumnRole(
        "Numeric moderator", "moderator", "A baseline amount, such as age, along which the effects may change.", True
    ),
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


def free_columns(table: Table, spec: Spec) -> list[str]:
    """Those with no role, or only a baseline one."""
    taken = {column_of(role, spec) for role in COLUMN_ROLES if role not in BESIDE_COVARIATES}
    taken |= {*spec.mediator, *spec.auxiliary}
    return [name for name in table.frame.columns if name not in taken]


def _text_levels(table: Table, name: str | None) -> tuple[str, ...]:
    return _levels(table, name) if name in table.frame.columns and not holds_numbers(table, str(name)) else ()


def _mediator_to_order(table: Table, spec: Spec) -> str | None:
    """There is one `mediator_order`: for the mediator that has its levels, or else the one that most needs it."""
    levels = {name: _text_levels(table, name) for name in spec.mediator if name not in spec.categorical}

    def need(name: str) -> tuple[bool, ...]:
        own = levels[name]
        return bool({*own} & {*spec.mediator_order}), len(own) > 2, any(map(GRADED.search, own))

    return max(filter(levels.get, levels), key=need, default=None)


def look_up(table: Table, spec: Spec) -> dict[str, Any]:
    """The levels to offer, the roles and levels that names suggest, and what decides whether a field applies."""
    found: dict[str, Any] = {"suggested": suggest_roles(table), "to_order": _mediator_to_order(table, spec)}
    found["mediator_order"] = _text_levels(table, found["to_order"])
    found["outcome_order"] = _text_levels(table, spec.outcome)
    for field, (role, suggest) in SUGGESTIONS.items():
        found[field] = _levels(table, getattr(spec, role))
        found["suggested"][field] = suggest(table, getattr(spec, role)) if found[field] else None
    found["with_levels"] = [name for name in spec.mediator if 2 < len(_levels(table, name)) <= MOST_UNORDERED_LEVELS]
    found["has_blanks"] = bool(table.frame.filter(items=[*spec.mediator, spec.outcome]).isna().any(axis=None))
    return found


def _settled(spec: Spec, changes: dict[str, Any]) -> dict[str, Any]:
    """A stated type goes when its column no longer has a role that takes one."""
    after = spec.replace(**changes)
    typed = {*after.covariates, *after.mediator, *after.auxiliary, after.moderator}
    return changes | {kind: [name for name in getattr(spec, kind) if name in typed] for kind in TYPES}


def _vacated(spec: Spec, names: Collection[str | None]) -> dict[str, Any]:
    """These columns leave the baseline roles."""
    changes = defaults_of(*(role for role in BESIDE_COVARIATES if getattr(spec, role) in names))
    return changes | {"covariates": tuple(name for name in spec.covariates if name not in names)}


def with_list(spec: Spec, role: str, chosen: tuple[str, ...]) -> dict[str, Any]:
    return _settled(spec, _vacated(spec, () if role == "covariates" else chosen) | {role: chosen})


def with_mediators(spec: Spec, chosen: tuple[str, ...]) -> dict[str, Any]:
    """Another set of them may end at another time, and one that is alone has no paths to choose."""
    gone = ["mediator_time"] * (set(chosen) != set(spec.mediator)) + ["paths"] * (len(chosen) < 2)
    return with_list(spec, "mediator", chosen) | defaults_of(*gone)


def with_column(spec: Spec, role: str, chosen: str | None) -> dict[str, Any]:
    """Settings that spoke of the old column go with it, and the new one leaves the covariates."""
    if chosen == (old := column_of(role, spec)):
        return {}
    if role in BESIDE_COVARIATES:
        return _settled(spec, {role: chosen})
    kept = KIND_SETTINGS if role == "outcome" or old is None else ()
    changes = defaults_of(*(name for name in DEPENDENT.get(role, ()) if name not in kept)) | _vacated(spec, [chosen])
    if chosen is None and (family := stated_family(spec)) and role in family.roles:
        changes["outcome_type"] = family.name  # which that column alone may have implied
    return _settled(spec, changes | {role: (chosen,) if role == "mediator" else chosen})

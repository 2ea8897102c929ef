"""The roles that take a column, the levels that they offer, and what else changes when one is chosen."""

from collections.abc import Collection, Iterable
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
BASELINE = ("covariates", *BESIDE_COVARIATES)
Names = tuple[str, ...]
AUXILIARY = "Auxiliary variables for dropout"
AUXILIARY_HELP = "Measured between mediator and outcome, such as later visits. They only inform missing values."


class ColumnRole(NamedTuple):
    title: str
    mark: str  # beside its column's name
    hint: str = ""  # short enough to follow the title
    several: bool = False


# Each entry gets its field, its place in a column's menu and its mark. `Roles` has only to place it.
COLUMN_ROLES = {
    "treatment": ColumnRole("Arm", "arm", "as randomised"),
    "mediator": ColumnRole("Mediator", "mediator", "measured before the outcome", several=True),
    "outcome": ColumnRole("Outcome", "outcome"),
    "time": ColumnRole("Time", "time", "since randomisation"),
    "exposure": ColumnRole("Exposure", "exposure", "time observed, if that differs"),
    "covariates": ColumnRole("Covariates", "covariate", "measured at baseline", several=True),
    "cluster": ColumnRole("Cluster", "cluster", "clinic or class; in a crossover, the person"),
    "weights": ColumnRole("Sampling weight", "weight", "not a count of people"),
    "imputation": ColumnRole("Imputation", "imputation", "numbers the sets; set 0 is left out"),
    "subgroup": ColumnRole("Subgroups", "subgroup", "effects in each baseline category"),
    "moderator": ColumnRole("Numeric moderator", "moderator", "effects along age, say"),
    "auxiliary": ColumnRole(AUXILIARY, "auxiliary", "later visits", several=True),
}


def columns_in(role: str, spec: Spec) -> Names:
    held = getattr(spec, role)
    return held if isinstance(held, tuple) else (held,) if held else ()


def column_of(role: str, spec: Spec) -> str | None:
    return next(iter(columns_in(role, spec)), None)


def marks_of(spec: Spec) -> dict[str, str]:
    """The role of each column that has one."""
    marks = {name: role.mark for field, role in COLUMN_ROLES.items() for name in columns_in(field, spec)}
    numbered = spec.paths == "ordered" and len(spec.mediator) > 1
    return marks | {name: "mediator" + f" {place}" * numbered for place, name in enumerate(spec.mediator, 1)}


def _levels(table: Table, name: str | None) -> tuple[str, ...]:
    if name not in table.frame.columns or table.frame[name].nunique() > MOST_LEVELS:
        return ()
    return levels_of(table, str(name)).names


def free_columns(table: Table, spec: Spec) -> list[str]:
    """Those with no role, or only a baseline one."""
    taken = {name for role in COLUMN_ROLES if role not in BASELINE for name in columns_in(role, spec)}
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
    return _settled(spec, changes | {role: tuple(filter(None, [chosen])) if role == "mediator" else chosen})


def _with_role(spec: Spec, role: str, names: Names) -> dict[str, Any]:
    if names == columns_in(role, spec):
        return {}
    if role == "mediator" and (names[1:] or spec.mediator[1:]):
        return with_mediators(spec, names)
    if role in ("covariates", "auxiliary"):
        return with_list(spec, role, names)
    return with_column(spec, role, next(iter(names), None))


def without(spec: Spec, names: Names, roles: Iterable[str]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for role in roles:
        if set(held := columns_in(role, spec)) & set(names):
            changes |= _with_role(spec.replace(**changes), role, tuple(name for name in held if name not in names))
    return changes


def assigned(spec: Spec, role: str, names: Names, source: str = "") -> dict[str, Any]:
    """`names` become all of the role's columns. They leave their `source`, and any role that cannot share them."""
    new = tuple(name for name in names if name not in columns_in(role, spec))
    changes = without(spec, new, (other for other in COLUMN_ROLES if other not in (role, *BASELINE)))
    changes |= _with_role(spec.replace(**changes), role, names)
    if source and source != role:
        changes |= without(spec.replace(**changes), names, [source])
    return changes


def with_type(spec: Spec, names: Names, chosen: str | None) -> dict[str, Any]:
    """`chosen` is one of TYPES, or None to leave it to the data."""
    others = {kind: [name for name in getattr(spec, kind) if name not in names] for kind in TYPES}
    return {kind: [*kept, *names * (kind == chosen)] for kind, kept in others.items()}

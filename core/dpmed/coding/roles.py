"""Finding the columns, arms and subgroups that the roles name."""

from dpmed.data.columns import Levels, find_column, levels_of
from dpmed.data.comparisons import MOST_ARMS
from dpmed.data.table import Table
from dpmed.errors import InputError, Offer
from dpmed.spec import Spec
from dpmed.spec.roles import Roles
from dpmed.wording import counted, quoted

MOST_SUBGROUPS = 12
MOST_COVARIATES = 100
MOST_MEDIATORS = MOST_AUXILIARY = 10
SECOND_ROLES = {("covariates", "subgroup"), ("covariates", "moderator")}
COLUMN_FIELDS = (
    "treatment", "outcome", "time", "exposure", "mediator", "auxiliary", "covariates", "moderator", "subgroup",
    "cluster", "weights", "imputation", "categorical", "numeric",
)  # fmt: skip


def not_a_moderator(column: str) -> InputError:
    return InputError(
        f"A moderator is a number, and “{column}” has categories.",
        field="moderator",
        fix="Make it the subgroup column.",
        offers=[Offer(f"Take “{column}” as the subgroup", {"moderator": None, "subgroup": column})],
    )


def spelled_as_in(table: Table, roles: Spec) -> Spec:
    """The roles with each column found, and no column in two roles."""
    for field, what in (("treatment", "randomised arm"), ("mediator", "mediator"), ("outcome", "outcome")):
        if not getattr(roles, field):
            raise InputError(f"No column is chosen as the {what}.", field=field)
    found: dict[str, object] = {}
    role_of: dict[str, str] = {}
    for field in COLUMN_FIELDS:
        given = getattr(roles, field)
        names = [given] if isinstance(given, str) else given or []
        columns = tuple(find_column(table, name, field) for name in names)
        found[field] = columns if isinstance(given, tuple) else next(iter(columns), None)
        for column in columns:
            taken = role_of.get(column)
            if field in ("categorical", "numeric"):
                if (taken, field) == ("moderator", "categorical"):
                    raise not_a_moderator(column)
                if taken not in ("covariates", "moderator", "subgroup", "mediator", "auxiliary"):
                    problem = "is both categorical and numeric" if taken == "categorical" else "is not a covariate"
                    raise InputError(f"“{column}” is called {field}, but {problem}.", field=field)
            elif taken and (taken, field) not in SECOND_ROLES:
                raise InputError(f"“{column}” is chosen twice: as {taken} and as {field}.", field=field)
            role_of[column] = field
    found["as_is"] = tuple(dict.fromkeys(find_column(table, name, "as_is") for name in roles.as_is))
    if len(roles.covariates) > MOST_COVARIATES:
        raise InputError(f"There are more than {MOST_COVARIATES} covariates.", field="covariates")
    if len(roles.mediator) > MOST_MEDIATORS and roles.paths != "separate":
        text = f"There are {len(roles.mediator)} mediators, and up to {MOST_MEDIATORS} can be analysed together."
        raise InputError(text, field="mediator")
    if len(roles.auxiliary) > MOST_AUXILIARY:
        raise InputError(f"There are more than {MOST_AUXILIARY} auxiliary columns.", field="auxiliary")
    return roles.model_copy(update=found)


def choose_arms(arms: Levels, roles: Roles) -> tuple[int, list[int]]:
    if len(arms.names) < 2:
        found = f"only one arm, {quoted(arms.names)}" if arms.names else "no arms"
        raise InputError(f"“{arms.column}” holds {found}, and a comparison needs two.", field="treatment")
    if len(arms.names) > MOST_ARMS and not roles.active:
        raise InputError(
            f"“{arms.column}” has {len(arms.names):,} values, and a trial may have up to {MOST_ARMS} arms.",
            field="treatment",
        )
    control = arms.plain_zero if roles.control is None else arms.find(roles.control, "control")
    if control is None:
        raise InputError(f"The arms are {quoted(arms.names)}.", field="control", fix="Say which is the control.")
    active = list(dict.fromkeys(arms.find(label, "active") for label in roles.active))
    if control in active:
        raise InputError(f"“{arms.names[control]}” cannot be both the control and an active arm.", field="active")
    if len(active) >= MOST_ARMS:
        raise InputError(
            f"The control and {len(active):,} active arms make {len(active) + 1:,}, and a trial may have up to "
            f"{MOST_ARMS} arms.",
            field="active",
            fix=f"Name at most {MOST_ARMS - 1} active arms.",
        )
    return control, active or [arm for arm in range(len(arms.names)) if arm != control]


def subgroups_of(table: Table, column: str) -> Levels:
    levels = levels_of(table, column)
    if not 2 <= len(levels.names) <= MOST_SUBGROUPS:
        raise InputError(
            f"The subgroup column “{column}” has {counted(len(levels.names), 'level')}, and needs 2 to "
            f"{MOST_SUBGROUPS}.",
            field="subgroup",
        )
    return levels

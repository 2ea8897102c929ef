"""Which kind of outcome a column holds. That is stated or plain, never guessed."""

import pandas as pd

from dpmed.data.columns import MEANS_MISSING, Levels, holds_numbers, levels_of
from dpmed.data.table import Table
from dpmed.data.trial import Variable
from dpmed.data.variables import refuse_empty_or_dates
from dpmed.errors import InputError, Offer
from dpmed.outcomes import FAMILIES, Family
from dpmed.outcomes.ordinal import IN_ORDER
from dpmed.spec import Spec
from dpmed.wording import quoted

MOST_GRADES = 12
RARE_SHARE = 0.05


def _scores_for(table: Table, levels: Levels, roles: Spec) -> list[Offer]:
    """An offer of each unused column that gives the outcome's grades as numbers."""
    found = []
    for column, cells in table.frame.select_dtypes("number").items():
        if column not in roles.columns and cells.nunique() == len(levels.names):
            pairs = pd.DataFrame({"grade": levels.values, "score": cells.to_numpy()}).dropna().drop_duplicates()
            if len(pairs) == len(levels.names):
                settings = {"outcome": column, "outcome_type": "numeric", "event": None}
                found.append(Offer(f"Analyse the mean of “{column}”", settings))
    return found


def _refuse_grades(table: Table, column: str, roles: Spec) -> None:
    """An outcome in three or more categories of words, as opposed to a binary one with a few stray cells."""
    levels = levels_of(table, column)
    counts = sorted(
        count for name, count in zip(levels.names, levels.counts, strict=True) if not MEANS_MISSING.match(name)
    )
    if len(counts) <= MOST_GRADES and sum(counts[:-2]) > max(RARE_SHARE * sum(counts), 1):
        raise InputError(
            f"The outcome “{column}” has {len(levels.names)} categories: {quoted(levels.names)}.",
            field="outcome",
            fix="If they are ordered grades, list them from lowest to highest. dpmed cannot analyse unordered ones: "
            "use a column that splits them in two.",
            offers=[IN_ORDER, *_scores_for(table, levels, roles)],
        )


def _stated_family(roles: Spec) -> Family | None:
    """By `outcome_type`, or by a setting that only one kind of outcome has."""
    stated = FAMILIES.get(roles.outcome_type or "")
    for family in FAMILIES.values():
        for field in (field for field in family.roles if getattr(roles, field) not in (None, ())):
            stated = stated or family
            if stated is not family:
                raise InputError(
                    f"{field} is for {family.noun}, and this is {stated.noun}.",
                    field=field,
                    fix=f"Leave {field} out, or change the type of the outcome.",
                )
    return stated


def code_outcome(table: Table, column: str, roles: Spec) -> tuple[Family, Variable]:
    refuse_empty_or_dates(table, column, "outcome")
    stated = _stated_family(roles)
    family = stated or next(each for each in reversed(FAMILIES.values()) if each.is_plain_in(table, column, roles))
    if not (family.roles or holds_numbers(table, column)):
        _refuse_grades(table, column, roles)
    return family, family.code(table, column, roles)

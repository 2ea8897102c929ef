"""Whole numbers that are codes for categories, and would be taken as amounts."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dpmed.data import offers
from dpmed.data.columns import levels_of
from dpmed.data.identifiers import has_word, looks_like_code, words_of
from dpmed.data.stops.chance import FALSE_ALARMS, for_each_of, powers_of_rank, scatter_of_means, thins_out
from dpmed.data.stops.study import Stop, Study
from dpmed.data.variables import GRADED
from dpmed.spec import label_of
from dpmed.wording import quoted

FEWEST_CODES = 4
FEWEST_PER_CODE = 3
# Few amounts run 1, 2, 3 and on with as many people at the ends as in the middle, so less evidence is needed.
FEWEST_NUMBERED = 8
LARGEST_CHANCE_IF_NUMBERED = 0.02
MOST_MEDIATOR_CODES = 12
# A smooth trend follows all but a little of even a sudden effect of an amount.
SMALLEST_SHARE_LEFT = 0.3
_KINDS = ("mode", "modality", "type", "kind", "method", "route", "brand", "reason", "destination", "occupation")
_OF_AMOUNTS = "n|no|num|number|count|total|sum|score|times|days|weeks|hours|minutes|per|by|on|in|with"


def _unskewed(residuals: np.ndarray, arms: int) -> np.ndarray:
    """Ranks, unless it is binary. A skewed response scatters most where an amount is large, as if it jumped."""
    values = pd.Series(residuals)
    return values.rank().to_numpy() if values.nunique() > 2 * arms else residuals


def _acts_as_codes(study: Study, codes: np.ndarray, distinct: np.ndarray) -> bool:
    """Whether the mediator or the outcome jumps about from one number to the next, as with no amount."""
    residuals = study.residuals
    if study.cluster:  # or one cluster's own effect would pass for a jump
        rows, residuals = study.once_a_cluster(codes)
        codes = codes[rows]
    if not FEWEST_CODES <= len(distinct) <= np.count_nonzero(codes >= 0) / FEWEST_PER_CODE:
        return False
    trend = powers_of_rank(distinct, 1 + (len(distinct) >= 5) + (len(distinct) >= 8))
    scatters = [scatter_of_means(codes, _unskewed(values, len(study.arm_names)), trend) for values in residuals]
    counts = np.bincount(codes[codes >= 0])[np.argsort(distinct)]
    is_numbering = distinct.min() == 1 and FEWEST_NUMBERED <= len(distinct) >= 0.9 * distinct.max()
    largest_chance = LARGEST_CHANCE_IF_NUMBERED if is_numbering and not thins_out([counts]) else FALSE_ALARMS
    return any(
        chance < for_each_of(residuals, largest_chance) and left > SMALLEST_SHARE_LEFT for chance, left in scatters
    )


def _why_perhaps_codes(study: Study, column: str) -> str | None:
    codes, distinct = pd.factorize(study.amounts[column])
    if len(distinct) <= 2:
        return None
    if study.table.value_labels.get(column):  # as a scale does that is labelled at its ends
        return "has labels for only some of its values"
    if (distinct % 1).any():
        return None
    if looks_like_code(column):
        return "holds whole numbers and is named like a code for a site or a person"
    if _acts_as_codes(study, codes, distinct):
        return (
            f"holds {len(distinct):,} whole numbers that act like codes for sites or other categories: the mediator or "
            "the outcome jumps about from one to the next"
        )
    return None


def coded_covariates(study: Study) -> Iterator[Stop]:
    roles = study.roles
    for column in study.adjusted_for:
        if column in study.amounts and column not in roles.numeric and (doubt := _why_perhaps_codes(study, column)):
            ways = [offers.stated(roles, column, kind) for kind in ("categorical", "numeric")]
            role, field, fix = "covariate", "categorical", "State whether it is categorical or numeric."
            if column == roles.moderator:
                role, field, fix = (
                    "moderator",
                    "moderator",
                    "Make categories the subgroup, or state that it is numeric.",
                )
                ways[0] = offers.in_role(roles, column, "subgroup")
            yield Stop((column,), f"The {role} “{column}” {doubt}.", fix, None, field, ways)


def _meanings(study: Study, column: str) -> list[str]:
    """The words that the numbers stand for, by their labels or by a column of text that goes with them."""
    groups, labels = study.groups[column], study.table.value_labels.get(column, {})
    if groups.values is not None and all(value in labels for value in groups.values):
        return [labels[value] for value in np.sort(groups.values)]
    for other in study.groups.values():
        is_text = other.values is None and len(other) == len(groups) and other is not groups
        if is_text and (other.people.min(axis=1) > 0).any() and groups.determines(other) and other.determines(groups):
            return list(map(label_of, levels_of(study.table, other.column).names))
    return []


def _is_named_like_a_kind(column: str) -> bool:
    """As travel_mode is, and not type2_drugs or days_by_mode."""
    words = words_of(column)
    if (
        not words
        or has_word(column, _OF_AMOUNTS)
        or re.search(r"type[\W_]*(\d|[abdi]{1,2}(?![a-z]))", column.casefold())
    ):
        return False
    return words[-1] in _KINDS or (words[0] in _KINDS and words[1] == "of")


def _why_perhaps_unordered(study: Study, column: str) -> str | None:
    if meanings := _meanings(study, column):
        is_graded = 2 * sum(map(bool, map(GRADED.search, meanings))) >= len(meanings)
        return None if is_graded else f"stand for {quoted(meanings)}"
    numbers = study.amounts[column]
    is_numbering = np.isin(numbers[~np.isnan(numbers)], range(MOST_MEDIATOR_CODES + 1)).all()
    return "look like codes, to judge by its name" if is_numbering and _is_named_like_a_kind(column) else None


def _has_stated_order(study: Study, column: str) -> bool:
    if column in (*study.roles.numeric, *study.table.ordinal):
        return True
    order = study.roles.mediator_order if column in study.roles.mediator else ()
    return any(levels_of(study.table, column).match(label) is not None for label in order)


def coded_mediators(study: Study) -> Iterator[Stop]:
    """And auxiliary columns, which are modelled as mediators are."""
    roles = study.roles
    for column in (*roles.mediator, *roles.auxiliary):
        if column not in study.amounts or not 2 < len(study.groups.get(column) or ()) <= MOST_MEDIATOR_CODES:
            continue
        if not _has_stated_order(study, column) and (doubt := _why_perhaps_unordered(study, column)):
            role = "mediator" if column in roles.mediator else "auxiliary column"
            yield Stop(
                (column,),
                f"The numbers of the {role} “{column}” {doubt}, and would be taken as amounts.",
                "If its levels have no order, state that it is categorical. If its numbers do put them in order, take "
                "it as it is.",
                "its numbers looked like codes for categories. They were taken as amounts",
                study.field_of(column),
                [offers.stated(roles, column, "categorical")],
            )

"""Whole numbers that are codes for categories, and would be taken as amounts."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dpmed.data import offers
from dpmed.data.columns import levels_of
from dpmed.data.identifiers import looks_like_code
from dpmed.data.stops.chance import FALSE_ALARMS, powers_of_rank, scatter_of_means, thins_out
from dpmed.data.stops.study import Stop, Study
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
_GRADED = re.compile(
    r"\d|\b(?:no(?:ne|t)?|never|rare|seldom|some|occasion|often|frequent|always|daily|weekly|low|medium|mid|high|mild"
    r"|moderate|severe|poor|fair|good|excellent|(?:dis)?agree|very|slight|little|much|worse|better|improv|partial|full"
    r"|complete|small|large|less|more|(?:dis)?satisf|i{1,3}\b)",
    re.IGNORECASE,
)


def _acts_as_codes(study: Study, codes: np.ndarray, distinct: np.ndarray) -> bool:
    """Whether the mediator or the outcome jumps about from one number to the next, as with no amount."""
    residuals = study.residuals
    if study.cluster:  # or one cluster's own effect would pass for a jump
        rows, residuals = study.once_a_cluster(codes)
        codes = codes[rows]
    if not FEWEST_CODES <= len(distinct) <= np.count_nonzero(codes >= 0) / FEWEST_PER_CODE:
        return False
    trend = powers_of_rank(distinct, 1 + (len(distinct) >= 5) + (len(distinct) >= 8))
    scatters = [scatter_of_means(codes, values, trend) for values in residuals]
    counts = np.bincount(codes[codes >= 0])[np.argsort(distinct)]
    is_numbering = distinct.min() == 1 and FEWEST_NUMBERED <= len(distinct) >= 0.9 * distinct.max()
    largest_chance = LARGEST_CHANCE_IF_NUMBERED if is_numbering and not thins_out([counts]) else FALSE_ALARMS
    return any(chance < largest_chance and left > SMALLEST_SHARE_LEFT for chance, left in scatters)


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
    for column in roles.covariates:
        if column in study.amounts and column not in roles.numeric and (doubt := _why_perhaps_codes(study, column)):
            ways = [offers.stated(roles, column, kind) for kind in ("categorical", "numeric")]
            fix = "State whether it is categorical or numeric."
            yield Stop((column,), f"The covariate “{column}” {doubt}.", fix, None, "categorical", ways)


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


def coded_mediators(study: Study) -> Iterator[Stop]:
    for column in study.roles.mediator:
        groups = study.groups.get(column)
        if (
            column not in study.amounts
            or study.roles.mediator_order
            or not 2 < len(groups or ()) <= MOST_MEDIATOR_CODES
        ):
            continue
        meanings = _meanings(study, column)
        if meanings and 2 * sum(map(bool, map(_GRADED.search, meanings))) < len(meanings):
            yield Stop(
                (column,),
                f"The numbers of the mediator “{column}” stand for {quoted(meanings)}, and would be taken as amounts.",
                f"{offers.NO_UNORDERED_MEDIATOR} If its numbers do put them in order, take it as it is.",
                "its numbers are codes for categories. They were taken as amounts",
                "mediator",
            )

"""Coding a mediator and a covariate. A column's type is stated or plain, never guessed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from dpmed.data import offers
from dpmed.data.columns import (
    FEWEST_PLAINLY_NUMERIC,
    Levels,
    holds_numbers,
    levels_of,
    numbers_of,
    plainly_categorical,
    rows_named,
)
from dpmed.data.table import Table
from dpmed.data.trial import Variable
from dpmed.errors import InputError, Offer
from dpmed.spec import Spec, label_of
from dpmed.wording import counted, listed, quoted

MOST_CATEGORIES = 1000
MOST_UNORDERED_LEVELS = 12
# Levels that are named so probably have an order, which the user should give.
GRADED = re.compile(
    r"\d|^.$|\b(?:no(?:ne|t)?|never|rare|seldom|some|occasion|often|frequent|always|daily|weekly|low|medium|mid|high|mild"
    r"|moderate|severe|poor|fair|good|excellent|(?:dis)?agree|very|slight|little|much|worse|better|improv|partial|full"
    r"|complete|small|large|less|more|(?:dis)?satisf|i{1,3}\b)",
    re.IGNORECASE,
)
LOW_WORDS = {"no", "n", "false", "none", "low", "lower", "absent", "negative", "below", "non-responder"}


def refuse_empty_or_dates(table: Table, column: str, field: str) -> None:
    cells = table.frame[column]
    if cells.isna().all():
        raise InputError(f"“{column}” is empty.", field=field)
    if cells.dtype.kind in "Mm":
        raise InputError(
            f"“{column}” holds dates or times.", field=field, fix="Use a number, such as days since entry."
        )


def refuse_constant(column: str, value: str, field: str) -> InputError:
    return InputError(f"The {field} “{column}” is “{value}” for everyone, so there is nothing to analyse.", field=field)


def refuse_rows(
    table: Table,
    column: str,
    field: str,
    role: str,
    fault: str,
    wrong: np.ndarray,
    fix: str = "Correct those cells.",
    offers: Sequence[Offer] = (),
) -> None:
    if wrong.any():
        raise InputError(
            f"{role} “{column}” is {fault} in {rows_named(table, wrong)}.", field=field, fix=fix, offers=offers
        )


def categorical(table: Table, levels: Levels, order: Sequence[int] | None = None) -> Variable:
    """With these levels, or else all, in this order. Any other is missing."""
    order = list(range(len(levels.names)) if order is None else order)
    rank = np.full(len(levels.names) + 1, np.nan)
    rank[order] = np.arange(len(order))
    names = tuple(levels.names[level] for level in order)
    return Variable(levels.column, table.label(levels.column), rank[levels.codes], names)


def amounts(table: Table, column: str, field: str, roles: Spec) -> np.ndarray:
    return numbers_of(table, column, field, offers=lambda values: offers.missing(table, roles, column, values))


def _mediator_order(table: Table, levels: Levels, roles: Spec) -> Variable:
    """A stated level that no one has keeps its place, so that distances along the scale stay true."""
    stated = [levels.match(label) for label in roles.mediator_order]
    own_order = getattr(table.frame[levels.column].dtype, "ordered", False)
    order = [level for level in stated if level is not None]
    if len(set(order)) < len(order):
        raise InputError("The mediator's order names a level twice.", field="mediator_order")
    if len(order) == len(levels.names):
        rank = np.full(len(levels.names) + 1, np.nan)
        rank[order] = [place for place, level in enumerate(stated) if level is not None]
        return Variable(levels.column, table.label(levels.column), rank[levels.codes], roles.mediator_order)
    if order or (len(levels.names) > 2 and not own_order):
        unplaced = [name for level, name in enumerate(levels.names) if level not in order]
        raise InputError(
            f"The mediator “{levels.column}” is text, and no order is given for {quoted(unplaced)}.",
            field="mediator_order",
            fix="List them all from lowest to highest or, if they have no order, state that it is categorical.",
            offers=[
                Offer("Put its levels in order", asks="mediator_order"),
                offers.stated(roles, levels.column, "categorical"),
            ],
        )
    everyone = list(range(len(levels.names)))
    if not own_order:
        everyone.sort(key=lambda level: levels.names[level].casefold() not in LOW_WORDS)
    return categorical(table, levels, everyone)


def _unordered(table: Table, levels: Levels, field: str) -> Variable:
    if len(levels.names) > MOST_UNORDERED_LEVELS:
        raise InputError(
            f"“{levels.column}” has {len(levels.names):,} unordered levels, and the limit is {MOST_UNORDERED_LEVELS}.",
            field=field,
            fix="Merge the rarer ones.",
        )
    return replace(categorical(table, levels), unordered=len(levels.names) > 2)


def code_auxiliary(table: Table, column: str, roles: Spec) -> Variable:
    """It only predicts, so text needs no order."""
    refuse_empty_or_dates(table, column, "auxiliary")
    if column in roles.categorical or not holds_numbers(table, column):
        return _unordered(table, levels_of(table, column), "auxiliary")
    return Variable(column, table.label(column), amounts(table, column, "auxiliary", roles))


def code_mediator(table: Table, column: str, roles: Spec) -> Variable:
    refuse_empty_or_dates(table, column, "mediator")
    own_order, is_stated = getattr(table.frame[column].dtype, "ordered", False), column in roles.categorical
    as_numbers = holds_numbers(table, column) and not own_order
    levels = levels_of(table, column) if roles.mediator_order or is_stated or not as_numbers else None
    is_placed = bool(levels and any(levels.match(label) is not None for label in roles.mediator_order))
    if levels and len(levels.names) > 2:
        is_graded = as_numbers or own_order or is_placed or any(map(GRADED.search, levels.names))
        if is_stated or not is_graded:
            return _unordered(table, levels, "mediator")
    if levels and (not as_numbers or is_placed):
        mediator = _mediator_order(table, levels, roles)
    else:
        mediator = Variable(column, table.label(column), amounts(table, column, "mediator", roles))
    if roles.bounds:
        low, high = roles.bounds
        if low >= high:
            raise InputError(f"The bounds {low:g} to {high:g} are empty.", field="bounds", fix="Give the lower first.")
        if (outside := (mediator.values < low) | (mediator.values > high)).any():
            raise InputError(
                f"The mediator “{column}” is outside its bounds, {low:g} to {high:g}: "
                f"{listed(map(label_of, pd.unique(mediator.values[outside])[:3]))} in {rows_named(table, outside)}.",
                field="bounds",
                fix="Correct those cells, or widen the bounds.",
            )
    if np.nanmin(mediator.values) == np.nanmax(mediator.values):
        raise refuse_constant(column, label_of(table.frame[column].dropna().iloc[0]), "mediator")
    return mediator


def _refuse_flag(levels: Levels, roles: Spec) -> None:
    """A Y-or-blank column would be adjusted for in name only, were its blanks taken as missing."""
    if len(levels.names) == 1 and (blanks := int((levels.codes < 0).sum())):
        raise InputError(
            f"The covariate “{levels.column}” holds only “{levels.names[0]}”, and {counted(blanks, 'blank')}.",
            field="covariates",
            fix="If a blank means no, write that in. Otherwise leave the covariate out.",
            offers=[offers.left_out(roles, levels.column)],
        )


def code_covariate(table: Table, column: str, roles: Spec) -> Variable:
    refuse_empty_or_dates(table, column, "covariates")
    if table.frame[column].nunique() < FEWEST_PLAINLY_NUMERIC:
        _refuse_flag(levels_of(table, column), roles)
    if column in roles.categorical or (column not in roles.numeric and plainly_categorical(table, column)):
        levels = levels_of(table, column)
        seen = int(levels.counts.sum())
        if len(levels.names) > min(MOST_CATEGORIES, max(0.9 * seen, 10)):
            raise InputError(
                f"The covariate “{column}” has {counted(len(levels.names), 'category', 'categories')} among {seen:,} "
                f"people. The limit is {MOST_CATEGORIES:,}, and most people must share theirs with someone.",
                field="covariates",
                fix="Leave it out if it is an ID, or state that it is numeric.",
                offers=[offers.left_out(roles, column)],
            )
        return categorical(table, levels)
    fix = "Correct those cells, leave them blank, or state that the column is categorical."
    numbers = numbers_of(table, column, "covariates", fix, partial(offers.past_text_in_covariate, table, roles, column))
    return Variable(column, table.label(column), numbers)

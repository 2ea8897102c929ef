"""Keeping out of reports any value of a recipe's conditions that picks out one person."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from dpmed.data.build.conditions import described, passing, place_among, without_values
from dpmed.data.columns import find_column, levels_of, numbers_of
from dpmed.data.identifiers import could_identify, looks_like_id
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec.recipe import Condition, Recipe


def _names_one(table: Table, condition: Condition, person: np.ndarray) -> bool:
    """Whether one person alone has a listed value, or the column has a value of its own for most people."""
    place = place_among(table, condition.column, condition.values)
    holders = pd.Series(person[place >= 0]).groupby(place[place >= 0]).nunique()
    codes = pd.Series(levels_of(table, find_column(table, condition.column, "build")).values)
    sharers = pd.Series(person).groupby(codes).nunique()
    return bool((holders == 1).any()) or (could_identify(codes) and (sharers == 1).mean() > 0.9)


def _bounds_one(table: Table, condition: Condition, person: np.ndarray) -> bool:
    """Whether the threshold is one person's value, and is either a serial number or sets that person apart."""
    numbers = numbers_of(table, find_column(table, condition.column, "build"), "build")
    holds, seen = numbers == float(condition.values[0]), ~np.isnan(numbers)
    if len(set(person[holds])) != 1:
        return False
    passes = passing(table, condition)
    serial = (numbers[seen] % 1 == 0).all() and len(set(numbers[seen])) > 0.9 * len(set(person[seen]))
    return bool(serial) or len(set(person[seen & (passes == passes[holds][0])])) == 1


def picks_out_one(table: Table, condition: Condition, id_column: str | None) -> bool:
    """Judged by the cells, whatever the column is called. Without an ID, each row is a person."""
    column = find_column(table, condition.column, "build")
    if not condition.values:
        return False
    if column == id_column or looks_like_id(column):
        return True
    person = pd.factorize(table.frame[id_column])[0] if id_column else np.arange(len(table.frame))
    return (_names_one if condition.test in ("is", "is_not") else _bounds_one)(table, condition, person)


def withholding(text: str, conditions: Iterable[Condition]) -> str:
    """The text without the values of these conditions. The longest go first, since one may begin another."""
    for condition in sorted(conditions, key=lambda each: -len(described(each))):
        pieces = re.split(re.escape(described(condition)) + r"(?!\.?\d)", text)  # “below 10” is not “below 100”
        text = without_values(condition).join(pieces)
    return text


def _known_to_be_shared(table: Table, condition: Condition, of_population: bool) -> bool:
    """A table from an older project has no record of it, but may still hold the people who share the values."""
    if table.shared_conditions is not None:
        return described(condition) in table.shared_conditions
    try:
        return of_population and condition.test == "is" and not picks_out_one(table, condition, None)
    except InputError:
        return False


def withheld_conditions(table: Table, recipe: Recipe | None) -> list[Condition]:
    """Those of the recipe that built the table whose values no report may show."""
    if recipe is None:
        return []
    conditions = [*recipe.population, *(condition for measure in recipe.measures for condition in measure.where)]
    return [
        each for each in conditions if each.values and not _known_to_be_shared(table, each, each in recipe.population)
    ]


def steps_to_report(table: Table, recipe: Recipe | None) -> list[str]:
    """The steps in an older project may name people whose column is not called like an ID."""
    withheld = withheld_conditions(table, recipe)
    return [withholding(step, withheld) for step in table.steps]

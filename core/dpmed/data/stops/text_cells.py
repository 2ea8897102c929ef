"""Text that would become categories, although it is a spreadsheet's error or an amount."""

import re
from collections import Counter
from collections.abc import Iterator

import pandas as pd

from dpmed.data import offers
from dpmed.data.columns import FEWEST_PLAINLY_NUMERIC, rows_named
from dpmed.data.stops.study import Stop, Study
from dpmed.wording import counted, quoted

# Excel translates its errors, but keeps their shape.
_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/ ]*[!?]|#(?:N/?[AVD]|N/B|GETTING_DATA|#+)|Err:\d{3}")
_NUMBER = r"[-+−]?(?:\d[\d.,]*|[.,]\d+)"
_BOUND = re.compile(rf"[<>≤≥]=? ?{_NUMBER}.*")
_WITH_UNIT = re.compile(rf"([$€£¥]?) ?{_NUMBER} ?([^\d]*|[^\d]+/[^\d]+\d?)")


def _spellings(study: Study, column: str) -> list[str]:
    cells = study.table.frame[column]
    is_text = not pd.api.types.is_numeric_dtype(cells) and cells.dtype.kind not in "Mm"
    return [str(value) for value in cells.dropna().unique()] if is_text else []


def spreadsheet_errors(study: Study) -> Iterator[Stop]:
    for column in study.roles.columns:
        if errors := list(filter(_ERROR.fullmatch, _spellings(study, column))):
            rows = study.table.frame[column].isin(errors).to_numpy()
            yield Stop(
                (column,),
                f"“{column}” holds a spreadsheet's error, {quoted(errors, 3)}, in {rows_named(study.table, rows)}.",
                "Mend the formula, or list the error as a missing code.",
                f"it held what looked like a spreadsheet's error in {counted(int(rows.sum()), 'row')}",
                study.field_of(column),
                offers.missing(study.table, study.roles, column, errors),
            )


def _not_plain_numbers(spellings: list[str]) -> list[str]:
    """If the column is one of amounts, the spellings that keep it from being read so."""
    units = {each: found.groups() for each in spellings if (found := _WITH_UNIT.fullmatch(each))}
    if not units or any(re.fullmatch(r"0\d+", each) for each in units):
        return []
    unit, amounts = Counter(units.values()).most_common(1)[0]
    bounds = sum(map(bool, map(_BOUND.fullmatch, spellings)))
    if amounts < (3 if bounds else FEWEST_PLAINLY_NUMERIC) or 2 * amounts < len(spellings):
        return []
    return [each for each in spellings if units.get(each) != unit] or (spellings if any(unit) else [])


def numbers_among_categories(study: Study) -> Iterator[Stop]:
    """Columns with so much text, such as <0.5 or 12 mg, that each amount would be a category."""
    for column in (*study.adjusted_for, *study.roles.auxiliary):
        if column in study.amounts or column in (*study.roles.categorical, *study.roles.numeric):
            continue
        spellings = _spellings(study, column)
        if texts := _not_plain_numbers(spellings):
            rows = study.table.frame[column].isin(texts).to_numpy()
            yield Stop(
                (column,),
                f"“{column}” has text among its numbers: {quoted(texts[:3])} in {rows_named(study.table, rows)}. "
                f"It would be taken as {len(spellings):,} categories.",
                "Write those cells as plain numbers, with one of your choice for a value beyond a limit of detection.",
                "it looked like amounts with text among them. Each value was a category",
                study.field_of(column),
                offers.past_text_in_covariate(study.table, study.roles, column, texts),
            )

"""Giving columns of text their types. A column becomes numbers only if every cell is a number or is missing."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dpmed.data.identifiers import looks_like_arm, looks_like_id
from dpmed.data.read.numbers import Spellings, matches
from dpmed.errors import InputError
from dpmed.spec.reading import Reading
from dpmed.wording import quoted

_MISSING_AMONG_NUMBERS = r"(?i:\.[a-z_]?|na|n/a|n\.a\.|#n/a|<na>|nan|null|#null!)"
_MISSING_AMONG_TEXT = r"\.|NA|N/A|n/a|#N/A|<NA>|NaN|nan|NULL|#NULL!"
_NEVER_A_VALUE = r"\.|#N/A|<NA>|#NULL!"
_YES_OR_NO = r"(?i:y|n|yes|no|true|false)"
_CODE = r"0\d+|\d{16,}"  # a number would lose its leading zeros or its last digits
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"


def is_missing_word(cell: str) -> bool:
    return bool(re.fullmatch(_MISSING_AMONG_NUMBERS, cell))


class Cells:
    """One column, held as its distinct spellings so that each is examined once."""

    def __init__(self, name: str, cells: pa.Array, rows: pd.Index, stored_as_number: np.ndarray | None) -> None:
        encoded = cells.dictionary_encode()
        self.name, self.rows, self.texts = name, rows, encoded.dictionary
        self.codes = encoded.indices.fill_null(-1).to_numpy().copy()
        self.written = np.ones(len(self.texts), dtype=bool)  # as opposed to stored as a number in a workbook
        if stored_as_number is not None and stored_as_number.any():
            # The number 1.234 and the text "1.234" may differ, so they become two spellings.
            seen = self.codes >= 0
            self.codes[seen], pairs = pd.factorize(2 * self.codes[seen] + stored_as_number[seen])
            self.texts, self.written = self.texts.take(pairs // 2), pairs % 2 == 0
        self.spellings = Spellings.of(self.texts)
        is_number = self.spellings.is_number
        self.missing_word = ~is_number
        self.missing_word[~is_number] = matches(self.texts.filter(~is_number), _MISSING_AMONG_NUMBERS)
        counts = np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts))
        self.holds_numbers = counts[is_number].sum() >= counts[~is_number & ~self.missing_word].sum()
        self.marks = self.spellings.marks(self.written) if self.holds_numbers else set()

    def spread(self, values: pa.Array, missing: np.ndarray) -> pa.Array:
        return values.take(pa.array(self.codes, mask=np.append(missing, True)[self.codes]))


@dataclass(eq=False)
class Typed:
    columns: dict[str, Any] = field(default_factory=dict)
    decimal: str = "."
    steps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _decimal_mark(cells: Cells, stated: str | None, usual: str | None) -> str:
    """The mark that settles a number such as 1,234: the user's, the column's own, or the rest of the file's."""
    mark = stated or (usual if not cells.marks else min(cells.marks) if len(cells.marks) == 1 else None)
    unsettled = cells.spellings.ambiguous & cells.written
    if mark is None and unsettled.any():
        first = int(unsettled.argmax())
        text = cells.texts[first].as_py()
        raise InputError(
            f"“{text}” in row {cells.rows[(cells.codes == first).argmax()]} of “{cells.name}” could be "
            f"{text.replace(',', '.')} or {re.sub('[.,]', '', text)}.",
            field="decimal",
            fix="Say whether the decimal mark is a point or a comma.",
        )
    return mark or "."


def _numbers(cells: Cells, mark: str, options: Reading, missing: np.ndarray) -> pa.Array:
    """Numbers if all are, and otherwise text in which only the cells at fault fail to read as numbers."""
    spellings = cells.spellings
    by_comma = spellings.with_comma & cells.written & (~spellings.with_point | (mark == ","))
    plain, is_number = spellings.plain(by_comma), spellings.is_number
    if options.decimal == "." and by_comma.any():
        plain, is_number = pc.if_else(by_comma, cells.texts, plain), is_number & ~by_comma
    if not (is_number | missing).all() or (matches(cells.texts, _CODE) & cells.written).any():
        return plain
    numbers = pc.if_else(is_number, plain, None).cast(pa.float64())
    ids_would_merge = looks_like_id(cells.name) and pc.count_distinct(numbers).as_py() < is_number.sum()
    return plain if ids_would_merge and cells.written.all() else numbers  # such as 1.1 and 1.10


def _words(cells: Cells, missing: np.ndarray) -> pa.Array:
    present = pc.if_else(missing, None, cells.texts)
    if (matches(present, "(?i:true|false)") | missing).all():
        return pc.equal(pc.utf8_lower(present), "true")
    return as_dates(present)


def as_dates(texts: pa.Array) -> pa.Array:
    """Dates if every text is a whole ISO date, and otherwise the text."""
    try:
        whole = matches(texts, _ISO_DATE).sum() == len(texts) - texts.null_count
        return texts.cast(pa.timestamp("us")) if whole else texts
    except pa.ArrowInvalid:
        return texts


def _missing_among_words(cells: Cells, options: Reading, usual_codes: set[str]) -> tuple[np.ndarray, str | None]:
    """Which spellings are missing, and the doubt if there is one: NA is also a drug and a continent."""
    missing = matches(cells.texts, _NEVER_A_VALUE)
    doubtful = matches(cells.texts, _MISSING_AMONG_TEXT) & ~missing
    if not doubtful.any() or options.missing_codes is not None:
        return missing, None
    others = cells.texts.filter(~missing & ~doubtful)
    if not looks_like_arm(cells.name) and matches(others, f"{_YES_OR_NO}|{_ISO_DATE}").all():
        return missing | doubtful, None
    if looks_like_arm(cells.name) or pc.count_distinct(pc.utf8_lower(others)).as_py() == 1:
        return missing, "kept"
    return missing | doubtful, None if set(cells.texts.filter(doubtful).to_pylist()) <= usual_codes else "dropped"


def _as_series(values: pa.Array) -> Any:
    return values.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get).array


def typed_columns(columns: list[Cells], options: Reading, separator: str | None) -> Typed:
    marks = set().union(*(cells.marks for cells in columns))
    usual = min(marks) if len(marks) == 1 else None
    numeric = [cells for cells in columns if cells.holds_numbers and cells.spellings.is_number.any()]
    usual_codes = {code for cells in numeric for code in cells.texts.filter(cells.missing_word).to_pylist()}
    typed = Typed(decimal=options.decimal or usual or ".")
    noted: dict[str | None, list[str]] = {}
    codes: dict[str, None] = {}
    for cells in columns:
        if cells.holds_numbers and (cells in numeric or not looks_like_arm(cells.name)):
            missing = cells.missing_word
            # Between commas, a bare 1.234 is a decimal. A quoted "1,234" could still be either.
            bare = separator == "," and "," not in marks and not pc.any(pc.match_substring(cells.texts, ",")).as_py()
            mark = _decimal_mark(cells, options.decimal, "." if bare else usual)
            values = _numbers(cells, mark, options, missing)
            if "," in cells.marks and options.decimal != ".":
                noted.setdefault("comma", []).append(cells.name)
            if (unsettled := cells.spellings.ambiguous & cells.written).any():
                as_decimals = matches(cells.texts.filter(unsettled), f".*[{mark}].*")
                kinds = ["comma"] * (mark == "," and as_decimals.any()) + ["thousands"] * (not as_decimals.all())
                for kind in kinds:
                    noted.setdefault(kind, []).append(cells.name)
        else:
            missing, doubt = _missing_among_words(cells, options, usual_codes)
            values = _words(cells, missing)
            noted.setdefault(doubt, []).append(cells.name)
        if missing.any():
            codes |= dict.fromkeys(cells.texts.filter(missing).to_pylist())
            noted.setdefault("missing", []).append(cells.name)
        typed.columns[cells.name] = _as_series(cells.spread(values, missing))
    for kind, said, sentence in (
        ("comma", typed.steps, "A comma was read as the decimal mark in {}."),
        ("thousands", typed.steps, "A mark before three digits was read as separating the thousands in {}."),
        ("missing", typed.steps, f"Read as missing: {quoted(codes)} in {{}}."),
        (
            "kept",
            typed.warnings,
            "NA or the like was kept as a value in {}. If it means missing, list it as a missing code.",
        ),
        (
            "dropped",
            typed.warnings,
            "NA or the like was read as missing in {}. If it is a value, list the missing codes.",
        ),
    ):
        if kind in noted:
            said.append(sentence.format(quoted(dict.fromkeys(noted[kind]))))
    return typed

"""Reading one column as levels or as numbers, with messages that name the rows at fault."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from dpmed.data.table import Table
from dpmed.errors import InputError, Offer
from dpmed.spec import label_of
from dpmed.wording import listed, quoted

LARGEST_NUMBER = 1e15
FEWEST_PLAINLY_NUMERIC = 6
MEANS_MISSING = re.compile(
    r"(missing|unknown|refus(ed|al)|declined|no (answer|response|data)|n/?a|(don['’]?t|do not) know"
    r"|not (known|done|applicable|answered|asked|recorded|reported|assessed|available|evaluable|collected|measured))\b",
    re.IGNORECASE,
)
_PERCENT = re.compile(r"([-+]?(?:\d+(?:\.\d*|,\d\d?)?|\.\d+))\s*[%％]")
_ALLELE_PAIRS = re.compile(r"(?:([a-z])/?\1 ?)+", re.IGNORECASE)


def _tidy(label: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", label).split())
    return words[:-1] if words.endswith(".") and words[-2:-1].isalpha() else words


def _key(label: str) -> str:
    return _tidy(label).casefold()


def _are_genotypes(labels: list[str]) -> bool:
    """Such as AA, Aa and aa, where the case of a letter is the whole of its meaning."""
    pairs = [label for label in labels if _ALLELE_PAIRS.fullmatch(label)]
    return 2 * len(pairs) > len(labels) and any(label not in (label.lower(), label.upper()) for label in pairs)


def find_column(table: Table, name: str, field: str) -> str:
    """The column's name as the table spells it."""
    if name in table.frame.columns:
        return name
    alike = [column for column in table.frame.columns if _key(column) == _key(name)]
    if len(alike) == 1:
        return str(alike[0])
    near = alike or get_close_matches(name, table.frame.columns, n=3)
    fix = f"Did you mean {quoted(near).replace(' and ', ' or ')}?" if near else f"It has {quoted(table.frame, 12)}."
    raise InputError(f"{table.name} has no column called “{name}”.", field=field, fix=fix)


def rows_numbered(numbers: np.ndarray | pd.Index) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listed(numbers, 5)}"


def rows_named(table: Table, where: np.ndarray) -> str:
    return rows_numbered(table.frame.index[where].unique())  # the people of a table of counts share rows


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's distinct values. Spellings that differ only in case, width, spaces or a full stop are one level.

    Genotypes keep their case.
    """

    column: str
    codes: np.ndarray  # each row's level, or −1 where it is missing
    names: tuple[str, ...]  # the value label, or else the commonest spelling
    raw: tuple[str, ...]  # the value as it is stored
    respelled: bool

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))

    @property
    def values(self) -> np.ndarray:
        return np.where(self.codes < 0, np.nan, self.codes)

    def take(self, rows: np.ndarray) -> "Levels":
        """With every level, whether or not those rows have it."""
        return replace(self, codes=self.codes[rows])

    def match(self, label: str) -> int | None:
        """The level that the user means, by its label or its stored value."""
        if label in self.names:
            return self.names.index(label)
        spellings = [_key(label)]
        if not np.isnan(number := pd.to_numeric(label, errors="coerce")):
            spellings.append(label_of(number))
        for spelling in spellings:
            for known in (self.names, self.raw):
                if spelling in (keys := [_key(name) for name in known]):
                    return keys.index(spelling)
        return None

    def find(self, label: str, field: str) -> int:
        level = self.match(label)
        if level is None:
            raise InputError(
                f"“{self.column}” has no value “{label}”.", field=field, fix=f"Its values are {quoted(self.names)}."
            )
        return level

    @property
    def plain_zero(self) -> int | None:
        """The level that is 0 or False, when the column holds only 0/1 or False/True."""
        keys = [_key(raw) for raw in self.raw]
        pair = next((pair for pair in (("0", "1"), ("false", "true")) if set(keys) == set(pair)), None)
        return keys.index(pair[0]) if pair else None


def levels_of(table: Table, column: str) -> Levels:
    return levels_by(table, column, lambda labels: _tidy if _are_genotypes(labels) else _key)


def levels_by(table: Table, column: str, key_for: Callable[[list[str]], Callable[[str], str]]) -> Levels:
    """Labels with one key are one level. They come in the column's own order if it has one, or by size or alphabet."""
    cells = table.frame[column]
    sortable = not pd.api.types.is_string_dtype(cells.dtype)
    codes, distinct = pd.factorize(cells, sort=sortable)
    raw = [label_of(value) for value in distinct.tolist()]
    people = np.bincount(codes[codes >= 0], minlength=len(raw))
    key_of = key_for(raw)
    commonest: dict[str, int] = {}
    for index in np.argsort(-people, kind="stable"):
        commonest.setdefault(key_of(raw[index]), int(index))
    commonest.pop("", None)
    keys = sorted(commonest, key=commonest.__getitem__ if sortable else None)
    level_of = {key: level for level, key in enumerate(keys)}
    recoded = np.array([*(level_of.get(key_of(label), -1) for label in raw), -1])[codes]
    kept = tuple(raw[commonest[key]] for key in keys)
    labels = {label_of(value): text for value, text in table.value_labels.get(column, {}).items()}
    names = tuple(labels.get(label) or label for label in kept)
    if len(set(names)) < len(names):
        names = tuple(f"{name} ({label})" for name, label in zip(names, kept, strict=True))
    return Levels(column, recoded, names, kept, respelled=len(set(raw) - {""}) > len(kept))


def parsed(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The cells as floats, and which of them hold something that is not a number.

    45% is 45, unless the column also has bare numbers, which might be fractions.
    """
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(dtype=float, na_value=np.nan), np.zeros(len(cells), dtype=bool)
    codes, distinct = pd.factorize(cells)
    texts = np.array([str(value).strip() for value in distinct.tolist()], dtype=object)
    values = pd.to_numeric(texts, errors="coerce").astype(float)
    if not np.nan_to_num(values).any():
        for place, found in enumerate(map(_PERCENT.fullmatch, texts)):
            if found:
                values[place] = float(found[1].replace(",", "."))
    is_text = np.isnan(values) & (texts != "")
    return np.append(values, np.nan)[codes], np.append(is_text, False)[codes]


def written_as_percent(table: Table, column: str) -> bool:
    cells = table.frame[column]
    return not pd.api.types.is_numeric_dtype(cells) and bool(cells.astype("str").str.contains("[%％]").any())


def holds_numbers(table: Table, column: str) -> bool:
    """Whether most of its cells are numbers, so that any text among them is a fault and not a category."""
    cells = table.frame[column]
    if pd.api.types.is_bool_dtype(cells):
        return False
    numbers, is_text = parsed(cells)
    return bool((~np.isnan(numbers)).sum() >= is_text.sum())


def plainly_categorical(table: Table, column: str) -> bool:
    cells, labelled = table.frame[column], list(table.value_labels.get(column, ()))
    if isinstance(cells.dtype, pd.CategoricalDtype) or (labelled and cells.dropna().isin(labelled).all()):
        return True
    if not holds_numbers(table, column):
        return True
    return not pd.api.types.is_numeric_dtype(cells) and bool(cells.astype("str").str.match(r"0\d[^%]*$").any())


def numbers_of(
    table: Table,
    column: str,
    field: str,
    fix: str = "Correct those cells, or leave them blank.",
    offers: Callable[[list[str]], list[Offer]] = lambda values: [],
) -> np.ndarray:
    """`offers` gives the ways past the values at fault."""
    cells = table.frame[column]
    numbers, is_text = parsed(cells)
    for wrong, what in (
        (is_text, "text among its numbers"),
        (abs(numbers) > LARGEST_NUMBER, "an infinite or huge value"),
    ):
        if wrong.any():
            values = [label_of(value) for value in cells[wrong].unique()]
            text = f"“{column}” has {what}: {quoted(values[:3])} in {rows_named(table, wrong)}."
            raise InputError(text, field=field, fix=fix, offers=offers(values))
    for value, label in table.value_labels.get(column, {}).items():
        if MEANS_MISSING.match(label.strip()) and (coded := (cells == value).to_numpy(na_value=False)).any():
            raise InputError(
                f"“{column}” holds {label_of(value)}, which is labelled “{label}”, in {rows_named(table, coded)}.",
                field=field,
                fix="It would count as an amount. Leave those cells blank, or list it as a missing code.",
                offers=offers([label_of(value)]),
            )
    return numbers

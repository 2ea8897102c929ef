"""Numbers such as 999 or −99 that stand for a missing value."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import gammaln

from dpmed.data import offers
from dpmed.data.columns import FEWEST_PLAINLY_NUMERIC, MEANS_MISSING, parsed, rows_named
from dpmed.data.stops.chance import tamed
from dpmed.data.stops.study import Stop, Study
from dpmed.spec import label_of
from dpmed.wording import counted, listed

_NINES = [10**digits - 1 for digits in range(1, 10)]
_USUAL = [*_NINES, 888, 8888, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_RARER = [*(nines - less for nines in _NINES[1:] for less in (1, 2, 3)), 7, 8, 77, 88, 666, 777, 7777]
USUAL_CODES = [*_USUAL, -1, *(-code for code in _USUAL)]
CODES = np.array([*USUAL_CODES, *_RARER, -2, -3, *(-code for code in _RARER)], dtype=float)
FEWEST_OTHERS = 8
# Of a real value falling just there. It is looser than for other checks, since few columns end in a code at all.
LARGEST_CHANCE = 1e-3
LARGEST_CHANCE_IF_RARER = 1e-6
LARGEST_SHARE_IF_SHORT = 1 / 3  # more than this at 8 or 9 is a second peak, such as one arm's
TAIL_INDEX = 4
NEIGHBOURS = 10


def _log_chance(others: np.ndarray, code: float, count: int) -> float:
    """That the upper tail of the other values, continued as a generalised Pareto, hits the code so often."""
    distinct = np.sort(pd.unique(others))
    if len(others) < FEWEST_OTHERS or len(distinct) < 2:
        return 0.0
    steps, in_tail, spread = np.diff(distinct), max(min(len(others) // 10, 30), 4), tamed(others).std()
    start, *tail = np.sort(np.partition(others, -in_tail - 1)[-in_tail - 1 :])
    # The SD stands in for the largest value, which steadies a small sample, and keeps an outlier from excusing a code.
    scale = max((sum(tail[:-1] - start) + 2 * spread) / in_tail, steps.min() / 10)
    if code - distinct[-1] <= max(2 * scale, spread, 1.5 * np.median(steps[-3:])):
        return 0.0
    step = min(steps.min(), 1 if code % 1 == 0 else 0.1)
    expected = in_tail * step / scale * (1 + (code - start) / (TAIL_INDEX * scale)) ** -(TAIL_INDEX + 1)
    return float(count * np.log(expected) - gammaln(count + 1))


def _beyond_the_rest(values: np.ndarray, is_code: np.ndarray, side: int) -> np.ndarray:
    """The codes that stand apart at the top, or with a `side` of −1 at the bottom."""
    values = side * values
    ends = np.unique(values[is_code & (values > values[~is_code].max(initial=-np.inf))])
    for place, code in enumerate(ends):
        if abs(code) < 77 and np.mean(values >= code) > LARGEST_SHARE_IF_SHORT:
            continue
        is_usual = np.isin(side * ends[place:], USUAL_CODES).any() and (abs(code) > 9 or side * code in USUAL_CODES)
        chance = _log_chance(values[values < code], code, int((values == code).sum()))
        if chance < np.log(LARGEST_CHANCE if is_usual else LARGEST_CHANCE_IF_RARER):
            return side * ends[place:]
    return ends[:0]


def _below_a_floor(values: np.ndarray, is_code: np.ndarray) -> np.ndarray:
    """Negative codes under an amount that crowds against zero, as a count or a concentration does."""
    negative, others = values < 0, values[values >= 0]
    if not negative.any() or not is_code[negative].all() or len(pd.unique(others)) < NEIGHBOURS:
        return values[:0]
    codes = np.unique(values[negative])
    crowded = np.count_nonzero(others <= others.max() / 20) >= max(len(others) / 10, NEIGHBOURS)
    runs_on = len(codes[codes > -4]) > 1  # as a change does that is truly −1 or −2
    return codes if crowded and not runs_on and others.max() >= NEIGHBOURS else codes[:0]


def _piled_up(values: np.ndarray, is_code: np.ndarray) -> list[float]:
    """Long codes among real values, as 999 is among birth weights, that are far commoner than their neighbours."""
    long_codes = [code for code in pd.unique(values[is_code]) if code == -99 or abs(code) in _NINES[2:]]
    if not long_codes:
        return []
    distinct, counts = np.unique(values, return_counts=True)
    found = []
    for place in np.searchsorted(distinct, long_codes):
        around = np.append(counts[max(place - NEIGHBOURS, 0) : place], counts[place + 1 : place + 1 + NEIGHBOURS])
        if len(around) >= NEIGHBOURS and counts[place] > 3 * around.max():
            found.append(distinct[place])
    return found


def _possible_codes(study: Study, column: str) -> np.ndarray:
    roles = study.roles
    if column in roles.categorical:  # 9 may well be "other"
        return CODES[(CODES < 0) | (CODES >= 99)]
    if column in study.lengths:  # follow-up may well end at week 8 or 96
        return CODES[(CODES < 0) | (CODES > 100) | np.isin(CODES, (99, 99.9))]
    if column != roles.outcome or not (roles.time or _is_graded(study)):
        return CODES
    # A status or a grade that the user or the file has named is meant.
    labels = study.table.value_labels.get(column, {})
    named = [roles.event, *roles.competing, *roles.outcome_order]
    named += [value for value, label in labels.items() if not MEANS_MISSING.match(label.strip())]
    return np.setdiff1d(CODES, pd.to_numeric(pd.Series(named, dtype=object), errors="coerce").to_numpy(dtype=float))


def _is_graded(study: Study) -> bool:
    roles, column = study.roles, str(study.roles.outcome)
    declared = column in study.table.ordinal or getattr(study.table.frame[column].dtype, "ordered", False)
    return bool(roles.outcome_type == "ordinal" or roles.outcome_order or declared)


def _codes_in(values: np.ndarray, possible: np.ndarray) -> list[float]:
    is_code = np.isin(values, possible)
    if not is_code.any():
        return []
    ends = (code for side in (1, -1) for code in _beyond_the_rest(values, is_code, side))
    return sorted({*ends, *_below_a_floor(values, is_code), *_piled_up(values, is_code)})


def _codes_of(study: Study, column: str, values: np.ndarray) -> list[float]:
    """A value that was measured on the cluster is one observation, however many people share it."""
    seen, possible = ~np.isnan(values), _possible_codes(study, column)
    codes = _codes_in(values[seen], possible)
    if not (codes and study.is_of_cluster(values)):
        return codes
    once = values[seen][np.unique(study.units[seen], return_index=True)[1]]
    if len(others := once[~np.isin(once, codes)]) < FEWEST_OTHERS:
        return [code for code in codes if abs(code) >= 99 and abs(code - others.mean()) > 2 * np.ptp(others)]
    return _codes_in(once, possible)


def _is_judged_elsewhere(study: Study, column: str, values: np.ndarray) -> bool:
    """Coding refuses a stray value in a binary outcome, a value out of bounds, and one that is labelled as missing."""
    roles, labels = study.roles, study.table.value_labels.get(column, {})
    if column in roles.categorical or (column == roles.outcome and roles.time):
        return False
    if column == roles.outcome and roles.outcome_type in (None, "binary") and not (roles.exposure or _is_graded(study)):
        return len(pd.unique(values)) < FEWEST_PLAINLY_NUMERIC
    return bool(column in roles.mediator and roles.bounds) or any(
        MEANS_MISSING.match(label.strip()) and (values == value).any() for value, label in labels.items()
    )


def _numbered_levels(study: Study) -> dict[str, np.ndarray]:
    """A covariate can have a level for the missing, but the treatment's effect on being missing is no mediation."""
    table, stated = study.table, (column for column in study.after_treatment if column in study.roles.categorical)
    numbered = (column for column in stated if table.frame[column].dtype.kind in "fiu")
    return {column: parsed(table.frame[column])[0] for column in numbered}


def missing_codes(study: Study) -> Iterator[Stop]:
    for column, values in (study.amounts | _numbered_levels(study)).items():
        seen = values[~np.isnan(values)]
        if not (codes := _codes_of(study, column, values)) or _is_judged_elsewhere(study, column, seen):
            continue
        coded, others, names = np.isin(values, codes), seen[~np.isin(seen, codes)], list(map(label_of, codes))
        as_missing = offers.missing(study.table, study.roles, column, names)
        how = "list it as a missing code" if as_missing else "blank those cells, since other columns may truly hold it"
        taken = "an amount" if column in study.amounts else "a level of its own"
        if study.roles.time and column == study.roles.outcome:
            taken = "censored"
        if column == study.roles.time:
            as_missing, how = [], "give the time of the last contact in its place, since a time cannot be missing"
        yield Stop(
            (column,),
            f"“{column}” is {listed(names).replace(' and ', ' or ')} in {rows_named(study.table, coded)}, and "
            f"otherwise runs from {others.min():g} to {others.max():g}. That looks like a code for a missing value.",
            f"It would count as {taken}. If it means missing, {how}.",
            f"it held what looked like a code for a missing value in {counted(int(coded.sum()), 'row')}",
            "time" if column == study.roles.time else "missing_codes",
            as_missing,
        )

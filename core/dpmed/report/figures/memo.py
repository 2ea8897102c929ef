"""Curves that are kept while a slider moves along them."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from dpmed.analysis.fit import Fit
from dpmed.data.trial import Variable

Found = TypeVar("Found")
_REMEMBERED = WeakKeyDictionary[Variable, dict[Hashable, tuple[object, Any]]]()


def remembered(fit: Fit, what: Hashable, depends_on: object, find: Callable[[], Found]) -> Found:
    """The last answer for these draws is kept, even if they are thinned afresh. It must hold numbers and no words."""
    memos, slot = _REMEMBERED.setdefault(fit.trial.outcome, {}), (what, len(fit.sampled))
    key = hash(fit.sampled.means.tobytes()), fit.spec.seed, depends_on
    memo = memos.get(slot)
    if memo is None or memo[0] != key:
        memo = memos[slot] = key, find()
    found: Found = memo[1]
    return found

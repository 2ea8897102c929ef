"""The nearest departure from an assumption at which an interval gains or loses zero."""

from collections.abc import Callable, Iterable

import numpy as np

SCAN_STEPS = 16
HALVINGS = 8
HALVINGS_FORESEEN = 4


def scanned(farthest: float) -> np.ndarray:
    return farthest * (np.arange(1, SCAN_STEPS + 1) / SCAN_STEPS) ** 2


def _middles(near: float, far: float, halvings: int) -> list[float]:
    """Every point that so many halvings could try."""
    middle = (near + far) / 2
    return [middle, *_middles(near, middle, halvings - 1), *_middles(middle, far, halvings - 1)] if halvings else []


def tipping_point(
    verdict: Callable[[float], int], farthest: float, foresee: Callable[[Iterable[float]], None] = lambda _: None
) -> float:
    """The departure between 0 and `farthest` nearest 0 at which the verdict changes, or NaN.

    The verdict is −1, 0 or +1, so that an interval which leaps over zero between two steps is still noticed.
    `foresee` is told where the next halvings may fall, in case many verdicts are quicker to find together.
    """
    at_start, near = verdict(0.0), 0.0
    for far in scanned(farthest):
        if verdict(far) != at_start:
            for halving in range(HALVINGS):
                if halving % HALVINGS_FORESEEN == 0:
                    foresee(_middles(near, far, HALVINGS_FORESEEN))
                middle = (near + far) / 2
                near, far = (middle, far) if verdict(middle) == at_start else (near, middle)
            return float(near + far) / 2
        near = far
    return float("nan")

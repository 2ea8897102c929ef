"""The limits and ticks of an axis, where a figure leaves them open."""

from math import ceil, floor, log10

import numpy as np

from dpmed.numbers import fixed
from dpmed.report.figures.model import Axis, Panel, Side, Ticks, extent
from dpmed.report.figures.parts import padded

FEWEST_STEPS, MOST_STEPS = 4.5, 9


def limits_of(panel: Panel, side: Side) -> tuple[float, float]:
    if (limits := getattr(panel, side).limits) and limits[0] < limits[1]:
        return float(limits[0]), float(limits[1])
    positions = np.concatenate([[], *(extent(layer, side) for layer in panel.layers)])
    return padded(positions, 0.03 if side == "x" else 0.06) if np.isfinite(positions).any() else (0.0, 1.0)


def within(ticks: Ticks, limits: tuple[float, float]) -> Ticks:
    slack = 1e-9 * (limits[1] - limits[0])
    return tuple(tick for tick in ticks if limits[0] - slack <= tick[0] <= limits[1] + slack)


def ticks_of(axis: Axis, limits: tuple[float, float], steps: float) -> Ticks:
    """Its own, or round numbers in about that many steps."""
    if axis.ticks is not None:
        return within(axis.ticks, limits)
    low, high = limits
    rough = (high - low) / min(max(steps, FEWEST_STEPS), MOST_STEPS)
    power = floor(log10(rough))
    step = next(size * 10.0**power for size in (1, 2, 5, 10.0001) if size * 10.0**power >= rough)
    step, decimals = float(f"{step:.0e}"), max(-floor(log10(step)), 0)
    places = range(ceil(low / step - 1e-9), floor(high / step + 1e-9) + 1)
    # Rounding may put the last one a hair outside, where it would not be drawn.
    return tuple((min(max(place * step, low), high), fixed(place * step, decimals)) for place in places)


def thinned(ticks: Ticks, closest: float) -> Ticks:
    """No two nearer than that. The one nearest 0 stays."""
    if len(ticks) < 2:
        return ticks
    zero = min(range(len(ticks)), key=lambda at: abs(ticks[at][0]))
    spaced = (ticks[zero % every :: every] for every in range(1, len(ticks) + 1))
    return next(each for each in spaced if abs(np.diff([at for at, _ in each])).min(initial=np.inf) >= closest)

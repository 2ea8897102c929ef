"""The user's labels, ranges and colours, applied to a figure."""

from collections.abc import Iterator
from dataclasses import replace
from math import log10
from typing import Literal

import numpy as np

from dpmed.errors import InputError
from dpmed.report.figures import parts
from dpmed.report.figures.model import (
    STYLES,
    Axis,
    Band,
    Bars,
    Beyond,
    Figure,
    Intervals,
    Layer,
    Line,
    Panel,
    Points,
    Role,
    Side,
    Text,
    extent,
)
from dpmed.report.figures.ticks import limits_of, within
from dpmed.spec.figure_look import FigureLook

CUT = "Runs beyond the axis"
SIDES: dict[Side, str] = {"x": "horizontal", "y": "vertical"}
TOWARDS: dict[Side, tuple[Literal["left", "down"], Literal["right", "up"]]] = {
    "x": ("left", "right"),
    "y": ("down", "up"),
}


def palette(look: FigureLook) -> dict[Role, str]:
    """On white."""
    chosen: dict[str, str] = {str(role): colour for role, colour in look.colours.items()}
    return {role: style.grey if look.grey else chosen.get(role, style.light) for role, style in STYLES.items()}


def main_axis(figure: Figure, side: Side) -> Axis | None:
    """The first panel's, which is the one that a look changes, in each panel that shares it. A list has no y axis."""
    first = figure.panels[0]
    return None if first.bare or (side == "y" and first.right) else getattr(first, side)


def _ranged(axis: Axis, ends: tuple[float, float], what: str) -> Axis:
    if axis.named:
        raise InputError(f"{what} is not one scale of numbers, and so takes no range.", field="figures")
    if axis.log:
        if ends[0] <= 0:
            raise InputError(f"{what} shows ratios, so its range must be above 0.", field="figures")
        ratios = parts.log_axis(axis.label, (log10(ends[0]), log10(ends[1])))
        return replace(axis, limits=ratios.limits, ticks=ratios.ticks)
    is_inside = axis.limits and axis.limits[0] <= ends[0] and ends[1] <= axis.limits[1]
    serve = axis.ticks == () or (is_inside and len(within(axis.ticks or (), ends)) > 2)
    return replace(axis, limits=ends, ticks=axis.ticks if serve else None)


def _arrowheads(layer: Layer, panel: Panel, side: Side) -> Iterator[Beyond]:
    """One for each interval or point that is cut, and one for a curve: where it leaves, or where it goes farthest."""
    other: Side = "y" if side == "x" else "x"
    (low, high), along = limits_of(panel, side), extent(layer, side)
    across, is_each = extent(layer, other).clip(*limits_of(panel, other)), isinstance(layer, Intervals | Points)
    for edge, sign, towards in zip((low, high), (-1, 1), TOWARDS[side], strict=True):
        excess = np.nan_to_num(sign * (along - edge))
        if (cut := np.flatnonzero(excess > 1e-9 * (high - low))).size:
            one = excess.argmax() if side == "y" else cut[excess[cut].argmin()]
            places = np.unique(across[cut if is_each else [one]])
            x, y = (np.full(len(places), edge), places)[:: 1 if side == "x" else -1]
            yield Beyond(x, y, towards, layer.role, CUT)


def _holds_estimates(layer: Layer, side: Side) -> bool:
    """A grey line is only a guide, and along x a band has its line to speak for it."""
    if isinstance(layer, Line):
        return layer.role != "muted"
    return isinstance(layer, Intervals | Points | Bars) or (isinstance(layer, Band) and side == "y")


def _cut(panel: Panel, side: Side) -> Panel:
    """With arrowheads for what its range leaves out, and without the words that stood there."""
    low, high = limits_of(panel, side)
    kept = [each for each in panel.layers if not isinstance(each, Text) or low <= getattr(each, side) <= high]
    heads = [head for each in kept if _holds_estimates(each, side) for head in _arrowheads(each, panel, side)]
    return replace(panel, layers=(*kept, *heads))


def styled(figure: Figure) -> Figure:
    """With its look's labels and ranges. Raises InputError for one that the figure cannot take."""
    panels = list(figure.panels)
    ranged: list[tuple[int, Side]] = []
    for side, name in SIDES.items():
        label, ends, meant_for = (getattr(figure.look, f"{side}_{part}") for part in ("label", "range", "axis"))
        if not panels or (label is None and ends is None):
            continue
        if (main := main_axis(figure, side)) is None:
            raise InputError(f"The figure {figure.name} has no {name} axis to change.", field="figures")
        for at, panel in enumerate(panels):
            axis = getattr(panel, side)
            if panel.bare or axis.label != (main.label if meant_for is None else meant_for):
                continue
            if ends:
                axis = _ranged(axis, ends, f"The {name} axis of the figure {figure.name}")
                ranged.append((at, side))
            panels[at] = replace(panel, **{side: axis if label is None else replace(axis, label=label)})
    for at, side in ranged:
        panels[at] = _cut(panels[at], side)
    return replace(figure, panels=tuple(panels))

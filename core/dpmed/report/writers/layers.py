"""Each kind of layer in matplotlib's terms."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon

from dpmed.report.figures.model import STYLES, Arrow, Band, Bars, Image, Intervals, Layer, Line, Points, Reference, Text
from dpmed.report.writers.layout import printable

MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^"}
MARKER_SIZE = 4.5
BAND_OPACITY = 0.18


def _stroke(layer: Line | Reference) -> dict[str, Any]:
    style = STYLES[layer.role]
    width = 0.8 if isinstance(layer, Reference) or layer.thin else 1.5
    return {"color": style.light, "linestyle": layer.dash or style.dash, "linewidth": width}


def _marks(layer: Points | Intervals) -> dict[str, Any]:
    style = STYLES[layer.role]
    face = "white" if isinstance(layer, Points) and layer.hollow else style.light
    return {
        "marker": MARKERS[style.marker],
        "markersize": MARKER_SIZE,
        "color": style.light,
        "markerfacecolor": face,
        "linestyle": "",
    }


def _fill(layer: Band | Bars | Image) -> dict[str, Any]:
    colour = STYLES[layer.role].light
    if isinstance(layer, Bars):
        return {"facecolor": to_rgba(colour, layer.shade if layer.pale else 1), "edgecolor": colour, "linewidth": 0.5}
    return {
        "facecolor": to_rgba(colour, BAND_OPACITY if isinstance(layer, Band) else layer.values.max()),
        "linewidth": 0,
    }


def draw_layer(axes: Axes, layer: Layer, font_size: float) -> None:
    colour = STYLES[layer.role].light
    x: Any
    y: Any
    match layer:
        case Line():
            axes.add_artist(Line2D(layer.x, layer.y, **_stroke(layer)))
        case Reference():
            ends, across = [layer.at, layer.at], [0, 1]
            x, y = (ends, across) if layer.axis == "x" else (across, ends)
            transform = axes.get_xaxis_transform() if layer.axis == "x" else axes.get_yaxis_transform()
            axes.add_artist(Line2D(x, y, transform=transform, **_stroke(layer)))
        case Band():
            outline = np.column_stack([np.append(layer.x, layer.x[::-1]), np.append(layer.lower, layer.upper[::-1])])
            axes.add_collection(PolyCollection([outline], **_fill(layer)), autolim=False)
        case Bars():
            x, y = (
                [layer.left, layer.right, layer.right, layer.left],
                [layer.bottom, layer.bottom, layer.top, layer.top],
            )
            corners = np.array([x, y]).T[layer.top != layer.bottom]
            axes.add_collection(PolyCollection(list(corners), **_fill(layer)), autolim=False)
        case Points() if layer.sizes is not None:
            marks = _marks(layer)
            colours = {"facecolors": marks["markerfacecolor"], "edgecolors": colour}
            axes.scatter(
                layer.x, layer.y, (MARKER_SIZE * layer.sizes) ** 2, marker=marks["marker"], zorder=3, **colours
            )
        case Points():
            axes.add_artist(Line2D(layer.x, layer.y, **_marks(layer)))
        case Intervals():
            x = np.column_stack([layer.lower, layer.upper, np.nan * layer.y]).ravel()
            axes.add_artist(Line2D(x, np.repeat(layer.y, 3), color=colour, linewidth=1.3))
            axes.add_artist(Line2D(layer.x, layer.y, **_marks(layer)))
        case Image():
            pixels = np.tile(to_rgba(colour), (*layer.values.shape, 1))
            pixels[..., 3] = layer.values
            axes.imshow(
                pixels, extent=(*layer.x_range, *layer.y_range), origin="lower", aspect="auto", interpolation="none"
            )
        case Text():
            place: dict[str, Any] = {
                "size": font_size,
                "ha": layer.align,
                "va": layer.anchor,
                "weight": "bold" if layer.strong else "normal",
            }
            ground = {"facecolor": "white", "linewidth": 0, "pad": 0.8} if layer.backed else None
            axes.text(layer.x, layer.y, printable(layer.text), color=colour, bbox=ground, **place)
        case Arrow():
            dash: Any = (0, (4, 2.5)) if layer.dashed else "solid"
            axes.add_artist(Line2D(*layer.shaft.T, color=colour, linewidth=0.8, linestyle=dash))
            axes.add_artist(Polygon(layer.head, facecolor=colour, linewidth=0))


def legend_handle(layer: Layer) -> Artist:
    if isinstance(layer, Band | Bars | Image):
        return Patch(**_fill(layer))
    if isinstance(layer, Points | Intervals):
        return Line2D([], [], **_marks(layer))
    return Line2D([], [], **_stroke(layer)) if isinstance(layer, Line | Reference) else Line2D([], [])


def extent(layer: Layer, axis: str) -> Any:
    """The positions on the axis "x" or "y" that a layer needs in view."""
    x: Any
    y: Any
    match layer:
        case Line() | Points() | Text():
            x, y = layer.x, layer.y
        case Band():
            x, y = layer.x, [layer.lower, layer.upper]
        case Intervals():
            x, y = [layer.lower, layer.upper], layer.y
        case Bars():
            x, y = [layer.left, layer.right], [layer.bottom, layer.top]
        case Image():
            x, y = layer.x_range, layer.y_range
        case Reference():
            x, y = ([layer.at], []) if layer.axis == "x" else ([], [layer.at])
        case Arrow():
            x, y = zip(layer.start, *layer.via, layer.end, strict=True)
    return x if axis == "x" else y

"""Each kind of layer in matplotlib's terms."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.markers import CARETDOWN, CARETLEFT, CARETRIGHT, CARETUP
from matplotlib.patches import Patch, Polygon

from dpmed.report.figures.model import (
    STYLES,
    Arrow,
    Band,
    Bars,
    Beyond,
    Box,
    Image,
    Intervals,
    Layer,
    Line,
    Points,
    Reference,
    Role,
    Text,
)
from dpmed.report.writers.layout import printable

MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^"}
HEADS = {"left": CARETLEFT, "right": CARETRIGHT, "down": CARETDOWN, "up": CARETUP}
DASHED = 0, (4, 2.5)
MARKER_SIZE = 4.5
BAND_OPACITY = 0.18


def _stroke(layer: Line | Reference, colour: str) -> dict[str, Any]:
    style = STYLES[layer.role]
    width = 0.8 if isinstance(layer, Reference) or layer.thin else 1.5
    return {"color": colour, "linestyle": layer.dash or style.dash, "linewidth": width}


def _marks(layer: Points | Intervals, colour: str) -> dict[str, Any]:
    style = STYLES[layer.role]
    face = "white" if isinstance(layer, Points) and layer.hollow else colour
    return {
        "marker": MARKERS[style.marker],
        "markersize": MARKER_SIZE,
        "color": colour,
        "markerfacecolor": face,
        "linestyle": "",
    }


def _heads(layer: Beyond, colour: str) -> dict[str, Any]:
    return {"marker": HEADS[layer.towards], "markersize": 6, "markeredgewidth": 0, "color": colour, "linestyle": ""}


def _fill(layer: Band | Bars | Image, colour: str) -> dict[str, Any]:
    if isinstance(layer, Bars):
        return {"facecolor": to_rgba(colour, layer.shade if layer.pale else 1), "edgecolor": colour, "linewidth": 0.5}
    return {
        "facecolor": to_rgba(colour, BAND_OPACITY if isinstance(layer, Band) else layer.values.max()),
        "linewidth": 0,
    }


def draw_layer(axes: Axes, layer: Layer, colours: Mapping[Role, str], font_size: float) -> None:
    colour = colours[layer.role]
    x: Any
    y: Any
    match layer:
        case Line():
            axes.add_artist(Line2D(layer.x, layer.y, **_stroke(layer, colour)))
        case Reference():
            ends, across = [layer.at, layer.at], [0, 1]
            x, y = (ends, across) if layer.axis == "x" else (across, ends)
            transform = axes.get_xaxis_transform() if layer.axis == "x" else axes.get_yaxis_transform()
            axes.add_artist(Line2D(x, y, transform=transform, **_stroke(layer, colour)))
        case Band():
            outline = np.column_stack([np.append(layer.x, layer.x[::-1]), np.append(layer.lower, layer.upper[::-1])])
            axes.add_collection(PolyCollection([outline], **_fill(layer, colour)), autolim=False)
        case Bars():
            x, y = (
                [layer.left, layer.right, layer.right, layer.left],
                [layer.bottom, layer.bottom, layer.top, layer.top],
            )
            corners = np.array([x, y]).T[layer.top != layer.bottom]
            axes.add_collection(PolyCollection(list(corners), **_fill(layer, colour)), autolim=False)
        case Points() if layer.sizes is not None:
            marks = _marks(layer, colour)
            paint = {"facecolors": marks["markerfacecolor"], "edgecolors": colour}
            axes.scatter(layer.x, layer.y, (MARKER_SIZE * layer.sizes) ** 2, marker=marks["marker"], zorder=3, **paint)
        case Points():
            axes.add_artist(Line2D(layer.x, layer.y, **_marks(layer, colour)))
        case Intervals():
            x = np.column_stack([layer.lower, layer.upper, np.nan * layer.y]).ravel()
            axes.add_artist(Line2D(x, np.repeat(layer.y, 3), color=colour, linewidth=1.3, solid_capstyle="butt"))
            axes.add_artist(Line2D(layer.x, layer.y, **_marks(layer, colour)))
        case Image():
            pixels = np.tile(to_rgba(colour), (*layer.values.shape, 1))
            pixels[..., 3] = layer.values
            axes.imshow(
                pixels, extent=(*layer.x_range, *layer.y_range), origin="lower", aspect="auto", interpolation="none"
            )
        case Text():
            place: dict[str, Any] = {
                "size": font_size * layer.size,
                "ha": layer.align,
                "va": "center_baseline" if layer.anchor == "center" else layer.anchor,
                "weight": "bold" if layer.strong else "normal",
            }
            ground = {"facecolor": "white", "linewidth": 0, "pad": 0.8} if layer.backed else None
            axes.text(layer.x, layer.y, printable(layer.text), color=colour, bbox=ground, **place)
        case Beyond():
            axes.add_artist(Line2D(layer.x, layer.y, clip_on=False, zorder=4, **_heads(layer, colour)))
        case Box():
            edge: dict[str, Any] = {
                "linewidth": 0.8 * bool(layer.dash),
                "ls": DASHED if layer.dash == "dashed" else "-",
            }
            axes.add_artist(Polygon(layer.outline, facecolor=to_rgba(colour, layer.shade), edgecolor=colour, **edge))
        case Arrow():
            shaft: dict[str, Any] = {"linewidth": 1.4 if layer.heavy else 0.8, "ls": DASHED if layer.dashed else "-"}
            axes.add_artist(Line2D(*layer.shaft.T, color=colour, solid_capstyle="butt", **shaft))
            axes.add_artist(Polygon(layer.head, facecolor=colour, linewidth=0))


def legend_handle(layer: Layer, colours: Mapping[Role, str]) -> Artist:
    colour = colours[layer.role]
    if isinstance(layer, Beyond):
        return Line2D([], [], **_heads(layer, colours["ink"]))
    if isinstance(layer, Band | Bars | Image):
        return Patch(**_fill(layer, colour))
    if isinstance(layer, Points | Intervals):
        return Line2D([], [], **_marks(layer, colour))
    return Line2D([], [], **_stroke(layer, colour)) if isinstance(layer, Line | Reference) else Line2D([], [])

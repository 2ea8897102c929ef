"""What a plot shows, as plain data. matplotlib and the window's pyqtgraph only draw it.

Layers are drawn in order. One with a `label` belongs in the legend. A log axis is drawn as a linear one: its
positions are already log10 of the values, and its ticks are given.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Role = Literal["ink", "muted", "control", "active", "total", "direct", "indirect", "warning", "extra"]
Dash = Literal["solid", "dashed", "dotted", "dashdot"]
Marker = Literal["circle", "square", "diamond", "triangle"]


class Style(NamedTuple):
    """Colours are Okabe and Ito's. Dash and marker repeat the distinction, so that it survives in grey."""

    light: str
    dark: str
    dash: Dash = "solid"
    marker: Marker = "circle"


STYLES: dict[Role, Style] = {
    "ink": Style("#1b1f24", "#e6e9ee"),
    "muted": Style("#7b838d", "#949ca8", "dotted"),
    "control": Style("#d98e00", "#f0b040", "dashed", "square"),
    "active": Style("#005a94", "#56b4e9"),
    "total": Style("#1b1f24", "#e6e9ee", "dotted", "diamond"),
    "direct": Style("#d55e00", "#f58b45", "dashed", "square"),
    "indirect": Style("#005a94", "#56b4e9"),
    "warning": Style("#b3261e", "#ff8a80", "dashdot", "triangle"),
    "extra": Style("#009e73", "#3fcfa5", "dashdot", "triangle"),
}
EFFECT_ROLES: dict[str, Role] = {
    "total": "total",
    "nde": "direct",
    "nie": "indirect",
    "nde_total": "direct",
    "nie_pure": "indirect",
    "nie_individual": "extra",
    "nie_spillover": "extra",
}
ARM_ROLES: tuple[Role, Role] = ("control", "active")
ARROW_HEAD = 0.07  # inches
CHAIN_ROLES: tuple[Role, ...] = ("active", "control", "extra", "ink", "direct", "muted")


@dataclass(frozen=True, eq=False)
class Line:
    """NaN breaks it."""

    x: np.ndarray
    y: np.ndarray
    role: Role = "ink"
    label: str = ""
    dash: Dash | None = None  # by default, the role's
    thin: bool = False


@dataclass(frozen=True, eq=False)
class Band:
    """A translucent area."""

    x: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    role: Role = "muted"
    label: str = ""


@dataclass(frozen=True, eq=False)
class Points:
    x: np.ndarray
    y: np.ndarray
    role: Role = "ink"
    label: str = ""
    sizes: np.ndarray | None = None  # diameters, as multiples of the usual
    hollow: bool = False


@dataclass(frozen=True, eq=False)
class Intervals:
    """A level line from lower to upper at each y, with the role's marker at x."""

    y: np.ndarray
    x: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    role: Role = "ink"
    label: str = ""


@dataclass(frozen=True, eq=False)
class Bars:
    """Rectangles. A pale bar is outlined and lightly filled, so that it differs from a full one in grey."""

    left: np.ndarray
    right: np.ndarray
    bottom: np.ndarray
    top: np.ndarray
    role: Role = "ink"
    label: str = ""
    pale: bool = False
    shade: float = 0.17  # the opacity of a pale bar's fill


@dataclass(frozen=True, eq=False)
class Image:
    """values[row, column], from 0 (clear) to 1 (the role's colour), in equal cells with the first row lowest."""

    values: np.ndarray
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    role: Role = "ink"
    label: str = ""


@dataclass(frozen=True, eq=False)
class Reference:
    """A thin line across the panel, at a value of x or of y."""

    axis: Literal["x", "y"]
    at: float
    role: Role = "muted"
    label: str = ""
    dash: Dash | None = None


@dataclass(frozen=True, eq=False)
class Text:
    """Plain text, which may hold line breaks. `align` and `anchor` say which of its edges lie at (x, y)."""

    x: float
    y: float
    text: str
    role: Role = "ink"
    align: Literal["left", "center", "right"] = "center"
    anchor: Literal["top", "center", "bottom"] = "center"
    strong: bool = False
    label: str = ""
    backed: bool = False  # on a patch of the background, since a line may pass behind it


@dataclass(frozen=True, eq=False)
class Arrow:
    """For a bare panel."""

    start: tuple[float, float]
    end: tuple[float, float]
    role: Role = "ink"
    label: str = ""
    via: tuple[tuple[float, float], ...] = ()
    dashed: bool = False

    @property
    def shaft(self) -> np.ndarray:
        """[point, (x, y)], as far as the head."""
        return np.array([self.start, *self.via, self.head[1:].mean(axis=0)])

    @property
    def head(self) -> np.ndarray:
        """[corner, (x, y)], with the tip first."""
        back = np.subtract((self.start, *self.via)[-1], self.end)
        back = ARROW_HEAD * back / np.hypot(*back)
        across = 0.36 * back[::-1] * (1, -1)
        return self.end + np.array([0 * back, back + across, back - across])


Layer = Line | Band | Points | Intervals | Bars | Image | Reference | Text | Arrow
Ticks = tuple[tuple[float, str], ...]


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: tuple[float, float] | None = None  # by default, those of the layers
    ticks: Ticks | None = None  # by default, round numbers; () for none
    log: bool = False


@dataclass(frozen=True, eq=False)
class Panel:
    layers: tuple[Layer, ...]
    x: Axis = Axis()
    y: Axis = Axis()
    title: str = ""
    right: Ticks = ()  # text down the right side, at values of y
    bare: bool = False  # a drawing with no axes, whose positions are inches and whose text is scaled with it


@dataclass(frozen=True, eq=False)
class Figure:
    name: str
    title: str
    panels: tuple[Panel, ...] = ()  # row by row
    columns: int = 1
    note: str = ""  # how to read it
    message: str = ""  # why there are no panels, to be shown in their place
    arms: str = ""
    warnings: tuple[str, ...] = ()
    height: float = 2.8  # in inches, at the width of a page
    number: int | None = None

    @property
    def caption(self) -> str:
        return f"Figure {self.number}. {self.title}" if self.number else self.title

    @property
    def legend(self) -> list[Layer]:
        """The first layer with each label."""
        labelled: dict[str, Layer] = {}
        for layer in (layer for panel in self.panels for layer in panel.layers if layer.label):
            labelled.setdefault(layer.label, layer)
        return list(labelled.values())

"""What a plot shows, as plain data. matplotlib and the window's pyqtgraph only draw it.

Layers are drawn in order. One with a `label` belongs in the legend. A log axis is drawn as a linear one: its
positions are already log10 of the values, and its ticks are given.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from dpmed.spec.figure_look import WIDTHS, FigureLook

Role = Literal["ink", "muted", "control", "active", "total", "direct", "indirect", "warning", "extra"]
Dash = Literal["solid", "dashed", "dotted", "dashdot"]
Marker = Literal["circle", "square", "diamond", "triangle"]
Align = Literal["left", "center", "right"]
Anchor = Literal["top", "center", "bottom"]
Side = Literal["x", "y"]
MM_PER_INCH = 25.4
PAGE_WIDTH = WIDTHS["two_columns"] / MM_PER_INCH


class Style(NamedTuple):
    """Colours are Okabe and Ito's. Dash and marker repeat the distinction, so that it survives in grey."""

    light: str
    dark: str
    grey: str
    dash: Dash = "solid"
    marker: Marker = "circle"


STYLES: dict[Role, Style] = {
    "ink": Style("#1b1f24", "#e6e9ee", "#1e1e1e"),
    "muted": Style("#666e79", "#9ea6b2", "#6c6c6c", "dotted"),
    "control": Style("#d98e00", "#f0b040", "#858585", "dashed", "square"),
    "active": Style("#005a94", "#56b4e9", "#303030"),
    "total": Style("#1b1f24", "#e6e9ee", "#000000", "dotted", "diamond"),
    "direct": Style("#c55400", "#f58b45", "#686868", "dashed", "square"),
    "indirect": Style("#005a94", "#56b4e9", "#303030"),
    "warning": Style("#b3261e", "#ff8a80", "#000000", "dashdot", "triangle"),
    "extra": Style("#009e73", "#3fcfa5", "#585858", "dashdot", "triangle"),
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
ARROW_HEAD = 0.075  # inches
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

    axis: Side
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
    align: Align = "center"
    anchor: Anchor = "center"
    strong: bool = False
    label: str = ""
    backed: bool = False  # on a patch of the background, since a line may pass behind it
    size: float = 1.0  # times the usual


@dataclass(frozen=True, eq=False)
class Beyond:
    """Arrowheads at the edge of a panel, where something runs past that end of an axis."""

    x: np.ndarray
    y: np.ndarray
    towards: Literal["left", "right", "down", "up"]
    role: Role = "ink"
    label: str = ""


@dataclass(frozen=True, eq=False)
class Box:
    """With rounded corners, for a bare panel."""

    left: float
    right: float
    bottom: float
    top: float
    role: Role = "ink"
    shade: float = 0.0  # the opacity of its fill
    dash: Dash | None = "solid"  # None for no outline
    radius: float = 0.04
    label: str = ""

    @property
    def outline(self) -> np.ndarray:
        """[point, (x, y)], closed."""
        radius = min(self.radius, (self.top - self.bottom) / 2)
        left, right, bottom, top = self.left + radius, self.right - radius, self.bottom + radius, self.top - radius
        centres = np.repeat([(right, top), (left, top), (left, bottom), (right, bottom)], 9, axis=0)
        angles = np.add.outer(np.arange(4), np.linspace(0, 1, 9)).ravel() * np.pi / 2
        points = centres + radius * np.column_stack([np.cos(angles), np.sin(angles)])
        return np.vstack([points, points[:1]])


@dataclass(frozen=True, eq=False)
class Arrow:
    """For a bare panel."""

    start: tuple[float, float]
    end: tuple[float, float]
    role: Role = "ink"
    label: str = ""
    via: tuple[tuple[float, float], ...] = ()
    dashed: bool = False
    heavy: bool = False

    @property
    def shaft(self) -> np.ndarray:
        """[point, (x, y)], as far as the head."""
        return np.array([self.start, *self.via, self.head[1:].mean(axis=0)])

    @property
    def head(self) -> np.ndarray:
        """[corner, (x, y)], with the tip first."""
        back = np.subtract((self.start, *self.via)[-1], self.end)
        back = (1.35 if self.heavy else 1) * ARROW_HEAD * back / np.hypot(*back)
        across = 0.36 * back[::-1] * (1, -1)
        return self.end + np.array([0 * back, back + across, back - across])


Layer = Line | Band | Points | Intervals | Bars | Image | Reference | Text | Beyond | Box | Arrow
Ticks = tuple[tuple[float, str], ...]


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: tuple[float, float] | None = None  # by default, those of the layers
    ticks: Ticks | None = None  # by default, round numbers; () for none
    log: bool = False
    named: bool = False  # its ticks name rows or levels, and so are not its positions
    sides: tuple[str, ...] = ()  # what lies below 0 and above it, along x


class Counts(NamedTuple):
    """A row of a table under the x axis, such as an arm's numbers at risk. One with no cells is a heading."""

    label: str
    cells: Ticks = ()


@dataclass(frozen=True, eq=False)
class Panel:
    layers: tuple[Layer, ...]
    x: Axis = Axis()
    y: Axis = Axis()
    title: str = ""
    right: Ticks = ()  # text down the right side, at values of y, which makes it a list of rows
    right_title: str = ""
    headings: Ticks = ()  # of a list's rows, each across the whole width
    below: tuple[Counts, ...] = ()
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
    height: float = 2.8  # in inches, at the width of a page. A list or a drawing takes what it needs.
    number: int | None = None
    look: FigureLook = field(default_factory=FigureLook)  # the user's, which `look.styled` applies
    at_width: Callable[[float], Panel] | None = None  # lays a drawing out afresh, so that its text need not shrink

    @property
    def width(self) -> float:
        """In inches, on paper."""
        return self.look.width / MM_PER_INCH if self.look.width else PAGE_WIDTH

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


def extent(layer: Layer, side: Side) -> np.ndarray:
    """The positions on that axis that a layer needs in view."""
    ends: tuple[object, object] = (), ()
    match layer:
        case Line() | Points():
            ends = layer.x, layer.y
        case Band():
            ends = [layer.x, layer.x], [layer.lower, layer.upper]
        case Intervals():
            ends = [layer.lower, layer.upper], [layer.y, layer.y]
        case Bars():
            ends = [layer.left, layer.right], [layer.bottom, layer.top]
        case Image():
            ends = layer.x_range, layer.y_range
        case Reference() if layer.axis == side:
            ends = layer.at, layer.at
    return np.ravel(np.array(ends[side == "y"], dtype=float))

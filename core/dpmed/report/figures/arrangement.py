"""Where a figure's panels and the words around them go, for the page and the window alike.

Lengths are in the unit of the `Font`, with y downwards. It is arithmetic, since automatic layout draws all twice.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import ceil
from typing import Literal, NamedTuple

from dpmed.report.figures.model import Align, Anchor, Figure, Panel, Ticks
from dpmed.report.figures.sketch import Measure, fitted_lines
from dpmed.report.figures.ticks import limits_of, thinned, ticks_of, within

# In lines of text.
GAP, TICK, INDENT, ROW_SPACE, SMALLEST_AREA = 0.6, 0.45, 0.7, 0.4, 3.0
# As shares of the width of a list.
WIDEST_LABELS, NARROWEST_PLOT = 0.4, 0.3


class Font(NamedTuple):
    measure: Measure
    line: float

    def widest(self, texts: Iterable[str], strong: bool = False) -> float:
        return max((self.measure(line, strong) for text in texts for line in text.splitlines()), default=0.0)

    def tallest(self, texts: Iterable[str]) -> float:
        return self.line * max((len(text.splitlines()) for text in texts), default=0)

    def fitted(self, text: str, width: float, most: int, strong: bool = False) -> str:
        return "\n".join(fitted_lines(text, max(width, 2 * self.line), most, strong, self.measure))


class Area(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


class Caption(NamedTuple):
    """A `y_label` is upright, with its right edge and its middle at (x, y). An `at_x` or `at_y` marks a value."""

    text: str
    x: float
    y: float
    align: Align = "center"
    anchor: Anchor = "top"
    strong: bool = False
    part: Literal["title", "x_label", "y_label", "at_x", "at_y", ""] = ""


class Placed(NamedTuple):
    panel: Panel  # with its limits and ticks settled
    area: Area  # within the axes; of a drawing, all its room
    captions: tuple[Caption, ...] = ()
    spare: float = 0.0  # the height that it could lose and still be read; negative if it is cramped


def _texts(ticks: Ticks | None) -> list[str]:
    return [text for _, text in ticks or ()]


def _centred(middle: float, size: float, start: float, end: float) -> float:
    """Moved as little as keeps it between those."""
    return max(min(middle, end - size / 2), start + size / 2)


def _across(panel: Panel, area: Area, x: float) -> float:
    low, high = limits_of(panel, "x")
    return area.left + area.width * (x - low) / (high - low)


def _with_x_ticks(panel: Panel, width: float, font: Font) -> Panel:
    limits = limits_of(panel, "x")
    ticks = ticks_of(panel.x, limits, width / (3.6 * font.line))
    if not panel.x.named:
        texts = [*_texts(ticks), *(text for row in panel.below for text in _texts(row.cells))]
        closest = (font.widest(texts) + GAP * font.line) * (limits[1] - limits[0]) / max(width, font.line)
        ticks = thinned(ticks, closest)
    return replace(panel, x=replace(panel.x, limits=limits, ticks=ticks))


def _beneath(panel: Panel, area: Area, cell: Area, font: Font) -> tuple[list[Caption], float]:
    """All that is under the x axis, as if the axis were at 0, and its depth."""
    captions, gap = list[Caption](), GAP * font.line
    y = TICK * font.line + font.tallest(_texts(panel.x.ticks)) + gap / 3
    if panel.x.sides:
        zero = min(max(_across(panel, area, 0), area.left), area.right)
        lower = font.fitted(f"← {panel.x.sides[0]}", zero - gap - cell.left, 4)
        higher = font.fitted(f"{panel.x.sides[1]}\N{NO-BREAK SPACE}→", cell.right - zero - gap, 4)
        captions += [Caption(lower, zero - gap, y, "right", part="at_x")]
        captions += [Caption(higher, zero + gap, y, "left", part="at_x")]
        y += font.tallest([lower, higher]) + gap / 3
    label = font.fitted(panel.x.label, cell.width - gap, 8 if panel.x.named else 3)
    middle = _centred(area.left + area.width / 2, font.widest([label]) + gap, cell.left, cell.right)
    captions.append(Caption(label, middle, y, part="x_label"))
    y += font.tallest([label])
    for row in panel.below:
        room = area.left - cell.left - 2 * gap if row.cells else cell.width
        label = font.fitted(row.label, room, 2, not row.cells)
        captions.append(Caption(label, cell.left + 0.1 * gap, y, "left", strong=not row.cells))
        cells = within(row.cells, limits_of(panel, "x"))
        shown = [cell for cell in cells if cell[0] in dict(panel.x.ticks or ())] or cells
        captions += [Caption(text, _across(panel, area, at), y, part="at_x") for at, text in shown]
        y += font.tallest([label])
    return captions, y + gap / 3


def _lowered(captions: Iterable[Caption], by: float) -> list[Caption]:
    return [each._replace(y=each.y + by) for each in captions if each.text]


def _list(panel: Panel, cell: Area, font: Font) -> Placed:
    """Rows as in a forest plot: their names, the plot, and their numbers."""
    gap, indent = GAP * font.line, INDENT * font.line * bool(panel.headings)
    names, numbers = _texts(panel.y.ticks), _texts(panel.right)
    left = min(font.widest(names) + indent, WIDEST_LABELS * cell.width)
    if cell.width - left - font.widest(numbers) - 3 * gap < NARROWEST_PLOT * cell.width:
        numbers, left = [text.replace(" (", "\n(") for text in numbers], min(left, NARROWEST_PLOT * cell.width)
    title = font.fitted(panel.right_title, max(font.widest(numbers), 0.24 * cell.width), 3, True)
    right = max(font.widest(numbers), font.widest([title], True))
    area = Area(cell.left + left + 1.5 * gap, 0, cell.width - left - right - 3 * gap, 0)
    panel = _with_x_ticks(panel, area.width, font)
    beneath, depth = _beneath(panel, area, cell, font)
    top, (low, high) = font.tallest([title]) + gap / 3, limits_of(panel, "y")
    area = area._replace(top=cell.top + top, height=cell.height - top - depth)
    row = area.height / (high - low)
    names = [font.fitted(name, left - indent + 1e-6, min(max(int(row / font.line), 1), 3)) for name in names]
    edge, end = cell.left + 0.1 * gap, cell.right - 0.1 * gap

    def at(y: float, text: str, x: float, align: Align, strong: bool = False) -> Caption:
        return Caption(text, x, area.top + row * (high - y), align, "center", strong, "at_y")

    captions = [
        Caption(title, end, area.top, "right", "bottom", True),
        *(at(y, font.fitted(text, cell.width - gap, 1, True), edge, "left", True) for y, text in panel.headings),
        *(at(y, name, edge + indent, "left") for (y, _), name in zip(panel.y.ticks or (), names, strict=True)),
        *(at(y, text, end, "right") for (y, _), text in zip(panel.right, numbers, strict=True)),
        *_lowered(beneath, area.bottom),
    ]
    spare = area.height - (high - low) * font.tallest([*names, *numbers])
    return Placed(replace(panel, y=replace(panel.y, limits=(low, high), ticks=())), area, tuple(captions), spare)


def list_height(panel: Panel, width: float, font: Font) -> float:
    """At which its rows are comfortable, and their names whole."""
    low, high = limits_of(panel, "y")
    ample = (4 * (high - low) + 12) * font.line
    return ample - _list(panel, Area(0, 0, width, ample), font).spare + (high - low) * ROW_SPACE * font.line


def _grid(panels: tuple[Panel, ...], columns: int, whole: Area, font: Font) -> list[Placed]:
    """All have the same margins, so that their axes line up."""
    gap, tick, rows = GAP * font.line, TICK * font.line, ceil(len(panels) / columns)
    down = (whole.height + gap) / rows - gap
    plots = [panel for panel in panels if not panel.bare]
    y_labels = {each.y.label: font.fitted(each.y.label, down - 2.5 * font.line, 3) for each in plots}
    strip = font.tallest(y_labels.values()) + gap / 2 * any(y_labels)
    # A label that all share is written once in each row.
    outer, strip = (strip, 0.0) if len(y_labels) == 1 and columns > 1 else (0.0, strip)
    across = (whole.width - outer + gap) / columns - gap

    def y_ticks(panel: Panel) -> Ticks:
        return ticks_of(panel.y, limits_of(panel, "y"), (down - 4 * font.line) / (1.9 * font.line))

    left = strip + font.widest(text for each in plots for text in _texts(y_ticks(each))) + tick + gap / 3
    counted = font.widest(row.label for each in plots for row in each.below if row.cells)
    left = max(left, min(counted, across / 4) + 2.1 * gap * bool(counted))
    settled = {each: _with_x_ticks(each, across - left - gap, font) for each in plots}
    right = max(font.widest(text for each in settled.values() for text in _texts(each.x.ticks)[-1:]) / 2, gap / 2)
    inner, first = Area(left, 0, across - left - right, 0), Area(0, 0, across, down)
    beneath = {each: _beneath(settled[each], inner, first, font) for each in plots}
    titles = {each: font.fitted(each.title, across - strip - gap, 3, True) for each in plots}
    top = font.tallest(titles.values()) + gap
    height = down - top - max((depth for _, depth in beneath.values()), default=0)
    placed = []
    for at, panel in enumerate(panels):
        row, column = divmod(at, columns)
        cell = Area(whole.left + outer + column * (across + gap), whole.top + row * (down + gap), across, down)
        if panel.bare:
            placed.append(Placed(panel, cell))
            continue
        area, title = Area(cell.left + left, cell.top + top, inner.width, height), titles[panel]
        start = min(area.left, cell.right - font.widest([title], True) - gap / 2)
        label = y_labels[panel.y.label] * (not outer or not column)
        middle = _centred(area.top + height / 2, font.widest([label]), cell.top, cell.bottom)
        beside = area.left - tick - gap * 0.8 - font.widest(_texts(y_ticks(panel)))
        captions = [
            Caption(title, start, area.top - gap / 2, "left", "bottom", True, "title"),
            Caption(label, beside, middle, "right", "center", part="y_label"),
            *(each._replace(x=each.x + cell.left) for each in _lowered(beneath[panel][0], area.bottom)),
        ]
        low, high = limits = limits_of(panel, "y")
        ticks = thinned(y_ticks(panel), font.line * (high - low) / max(height, font.line))
        panel = replace(settled[panel], y=replace(panel.y, limits=limits, ticks=ticks))
        placed.append(Placed(panel, area, tuple(captions), height - SMALLEST_AREA * font.line))
    return placed


def is_list(figure: Figure) -> bool:
    return len(figure.panels) == 1 and bool(figure.panels[0].right)


def arranged(figure: Figure, columns: int, whole: Area, font: Font) -> list[Placed]:
    if not figure.panels:
        return []
    return [_list(figure.panels[0], whole, font)] if is_list(figure) else _grid(figure.panels, columns, whole, font)

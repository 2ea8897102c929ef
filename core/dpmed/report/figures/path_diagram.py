"""The mediation diagram: a triangle for one mediator, and a column of them for several. Its top is at 0."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.estimands.natural import USUAL_EFFECTS
from dpmed.report.figures.diagram_words import (
    MOST_IN_FULL,
    DiagramWords,
    Effect,
    MediatorWords,
    diagram_note,
    diagram_words,
)
from dpmed.report.figures.model import PAGE_WIDTH, Axis, Box, Figure, Layer, Panel, Role
from dpmed.report.figures.parts import TALLEST, figure_of
from dpmed.report.figures.sketch import (
    PAD,
    Words,
    arrow,
    box_height,
    boxed,
    fitted,
    height_of,
    number,
    text_width,
    written,
)

EDGE, GAP, LANE = 0.01, 0.07, 0.06  # inches, as are the other lengths
HIDDEN_WIDTH = 1.55
LARGE = 1.12  # the effects' numbers, beside other text
NARROW = 4.6


class Frame(NamedTuple):
    """Where things stand across the drawing."""

    width: float
    middle: float  # the width of the mediators' box

    @property
    def left(self) -> float:
        return (self.width - self.middle) / 2

    @property
    def right(self) -> float:
        return self.width - self.left

    @property
    def end(self) -> float:
        """The width of the treatment's box and of the outcome's."""
        return min(0.3 * self.width, 1.75)

    @property
    def trunk(self) -> float:
        """From either edge to the line that gathers several mediators' arrows."""
        return max(0.05 * self.width, 0.19)

    @property
    def hidden_line(self) -> float:
        return self.width - max(0.024 * self.width, 0.1)


def _effect(effect: Effect, role: Role, room: float) -> tuple[Sequence[Words], Sequence[Words]]:
    return fitted(effect.name, room, 3, role), number(effect.text, room, role, True, LARGE if room > 1.5 else 1)


def _hidden_cause(words: DiagramWords, at: Frame) -> tuple[list[Layer], Box, float]:
    """With its arrow to the mediators: from beside them, or else from above. Also gives their top."""
    is_beside = at.width - at.right > HIDDEN_WIDTH + 0.25
    left = at.width - HIDDEN_WIDTH if is_beside else min(at.width - HIDDEN_WIDTH, at.right - 0.4)
    lines = [Words("Hidden cause", "muted", True), *fitted(words.hidden, at.width - left - 0.2, 4, "muted")]
    box = Box(left, at.width - EDGE, -box_height(lines), 0, "muted", dash="dashed", radius=0.1)
    top = 0.0 if is_beside else box.bottom - 0.2
    points = [(left, -0.2), (at.right, -0.2)] if is_beside else [(left + 0.22, box.bottom), (left + 0.22, top)]
    return [*boxed(box, lines), arrow(points, "muted", dashed=True)], box, top


def _triangle(words: DiagramWords, at: Frame, top: float, clear: float) -> tuple[list[Layer], float]:
    """One mediator, and the top of the treatment and the outcome. `clear` is the bottom of the hidden cause."""
    (mediator,), is_narrow = words.mediators, at.width < NARROW
    (links,), lines = mediator.links, [Words("Mediator", "muted")]
    lines += fitted(mediator.label, at.middle - 2 * GAP, 5 if is_narrow else 3, strong=True)
    box = Box(at.left, at.right, top - max(box_height(lines), 0.46), top, "indirect", 0.1)
    low, high = min(0.88 * at.end, at.left - 0.15), at.left + 0.08
    room = low + 0.25 * (high - low) - GAP - (at.width - at.hidden_line) - 0.03
    first = [*number(links.first, room), *fitted(links.first_unit, room, 4, "muted")]
    second = [*number(links.second, room), *fitted(links.second and words.link_unit, room, 5, "muted")]
    indirect = [line for part in _effect(words.indirect, "indirect", at.middle - 0.2) for line in part]
    start, depth = min(box.bottom, clear) - 0.1, max(height_of(first), height_of(second))
    foot = min(start - depth / 0.75 - 0.05, box.bottom - height_of(indirect) - (0.3 if is_narrow else 0.5))
    # Each link's words end beside its arrow, which leans away from them.
    beside = float(np.interp(start - depth, [foot, box.bottom], [low, high])) - GAP
    return [
        *boxed(box, lines),
        arrow([(low, foot), (high, box.bottom)], "indirect", heavy=True),
        arrow([(at.width - high, box.bottom), (at.width - low, foot)], "indirect", heavy=True),
        *written(first, beside, start - depth + height_of(first), "right"),
        *written(second, at.width - beside, start - depth + height_of(second), "left"),
        *written(indirect, at.width / 2, (box.bottom + foot + height_of(indirect)) / 2 + 0.04),
    ], foot


class Column(NamedTuple):
    """Where things stand across a column of mediators."""

    frame: Frame
    left: float  # of their boxes
    right: float

    @property
    def room(self) -> float:
        """For a link's words."""
        return self.frame.left - self.frame.trunk - 1.5 * GAP

    def beside(self, first: Sequence[Words], second: Sequence[Words], top: float, up: bool = False) -> list[Layer]:
        """Words on either side, which hang from that height, or stand on it."""
        return [
            *written(first, self.frame.left - 0.7 * GAP, top + up * height_of(first), "right"),
            *written(second, self.frame.right + 0.7 * GAP, top + up * height_of(second), "left"),
        ]


class Row(NamedTuple):
    layers: list[Layer]
    box: Box
    level: float  # of its arrows
    clear: float  # the bottom of the words beside it


def _row(mediator: MediatorWords, heading: Sequence[Words], at: Column, top: float, clear: float) -> Row:
    """As high as it can be under `top`, with the words beside it under `clear`."""
    estimates = [(number(each.first, at.room), number(each.second, at.room)) for each in mediator.links]
    height, links = box_height(heading), mediator.links[0]
    if not links.level:
        above = max(map(height_of, estimates[0])) + 0.025
        level = min(top - height / 2, clear - above - 0.04)
        units = fitted(links.first_unit, at.room, 4, "muted"), fitted(links.step, at.room, 4, "muted")
        box = Box(at.left, at.right, level - height / 2, level + height / 2, "indirect", 0.1)
        layers = [
            *boxed(box, heading),
            *at.beside(*estimates[0], level + 0.025, True),
            *at.beside(*units, level - 0.03),
        ]
        return Row(layers, box, level, level - 0.03 - max(map(height_of, units)))
    top = min(top, clear + height / 2 - GAP)
    layers, y = written(heading, (at.left + at.right) / 2, top - PAD), top - height
    for each, (first, second) in zip(mediator.links, estimates, strict=True):
        layers += written(fitted(each.level, at.right - at.left - 2 * PAD, 1), (at.left + at.right) / 2, y)
        layers += at.beside(first, second, y)
        y -= max(height_of(first), height_of(second))
    shares = fitted("percentage points", at.room, 2, "muted")
    box = Box(at.left, at.right, y - PAD, top, "indirect", 0.1)
    return Row([box, *layers, *at.beside(shares, (), y)], box, top - height / 2, y - height_of(shares))


def _in_order(boxes: Sequence[Box]) -> list[Layer]:
    """An arrow from each mediator to the next and, among a few, to each later one in a lane of its own."""
    layers = list[Layer]()
    for source, target in combinations(range(len(boxes)), 2):
        start, end = boxes[source], boxes[target]
        if target == source + 1:
            layers.append(arrow([(start.left + 0.1, start.bottom), (start.left + 0.1, end.top)], "ink"))
        elif len(boxes) <= MOST_IN_FULL:
            lane, leaves, arrives = start.right + 0.13 + LANE * (len(boxes) - 3 - source), start.bottom, end.top
            points = [(start.right, leaves + GAP), (lane, leaves + GAP), (lane, arrives - GAP)]
            layers.append(arrow([*points, (end.right, arrives - GAP)], "ink", 0.04))
    return layers


def _column_heads(words: DiagramWords, at: Column, top: float, clear: float) -> tuple[list[Layer], float, float]:
    """The indirect effect, and what the three columns hold, with the bottom of the middle one and of the others."""
    inside, centre = at.frame.middle - 2 * PAD, at.frame.width / 2
    lines = [line for part in _effect(words.indirect, "indirect", inside) for line in part]
    if words.remainder:
        said = f"of which dependence {words.remainder}"
        parts = [Words(said, "indirect")] if text_width(said) <= inside else []
        lines += parts or [*fitted("of which dependence", inside, 2, "indirect"), *number(words.remainder, inside)]
    kind = "Mediator" + "s" * (len(words.mediators) > 1) + " in order" * words.in_order
    own = fitted(kind + ", each with its own part" * bool(words.mediators[0].effect), inside, 3, "muted")
    first = fitted("Effect on the mediator" + ", with earlier ones held" * words.in_order, at.room, 5, "muted")
    second = (
        *fitted("Effect on the outcome", at.room, 3, "muted"),
        *fitted(f"({words.link_unit})", at.room, 6, "muted"),
    )
    if not words.mediators[0].links[0].first:
        first = second = ()
    sides = clear - PAD - max(height_of(first), height_of(second))
    middle = min(top - box_height(lines) - height_of(own), sides + 0.1)
    layers = [*written(lines, centre, top - PAD), *written(own, centre, middle + height_of(own))]
    return [*layers, *at.beside(first, second, sides, True)], middle - 0.03, sides


def _column(words: DiagramWords, frame: Frame, top: float, clear: float, most: int) -> tuple[list[Layer], float]:
    """The mediators, with names of at most that many lines, and the top of the treatment and the outcome."""
    count, width, trunk = len(words.mediators), frame.width, frame.trunk
    lanes = 0.12 + LANE * (count - 3) if words.in_order and 2 < count <= MOST_IN_FULL else 0.0
    at = Column(frame, frame.left + PAD, frame.right - PAD - lanes)
    (layers, y, clear), rows, inside = _column_heads(words, at, top, clear), list[Row](), at.right - at.left - 2 * PAD
    for each in words.mediators:
        between = [line for text in each.arriving for line in _between(text, inside - 0.1)]
        layers += written(between, at.left + 0.17, y - 0.015, "left")
        y -= (max(height_of(between) + 0.03, 0.16) if words.in_order else GAP) * bool(rows)
        heading = [*fitted(each.label, inside, most, strong=count <= MOST_IN_FULL)]
        heading += number(each.effect, inside, "indirect", True) if each.effect else ()
        rows.append(row := _row(each, heading, at, y, clear))
        y, clear = row.box.bottom, row.clear
    foot = min(y - PAD - GAP, clear - 0.1)
    for row in rows:
        layers += row.layers
        layers.append(arrow([(trunk, foot), (trunk, row.level), (at.left, row.level)], "indirect", 0.08, heavy=True))
        points = [(at.right, row.level), (width - trunk, row.level), (width - trunk, foot)]
        layers.append(arrow(points, "indirect", 0.08, heavy=True))
    layers += _in_order([row.box for row in rows]) if words.in_order else []
    return [Box(frame.left, frame.right, y - PAD, top, "indirect", 0.04, None), *layers], foot


def _between(text: str, room: float) -> Sequence[Words]:
    ends, _, estimate = text.partition("  ")
    return [Words(text)] if text_width(text) <= room else [Words(ends), *number(estimate, room)]


def _ends(words: DiagramWords, at: Frame, top: float) -> tuple[list[Layer], float]:
    """The treatment and the outcome, the direct effect between them, and all that is beneath, with its bottom."""
    inside, most, centre = at.end - 2 * GAP, 5 if at.width < NARROW else 3, at.width / 2
    arms = [*fitted(words.active, inside, most, strong=True), *fitted(f"against {words.control}", inside, most)]
    treatment = [Words("Treatment", "muted"), *arms]
    outcome = [Words("Outcome", "muted"), *fitted(words.outcome, inside, most + 2, strong=True)]
    name, direct = _effect(words.direct, "direct", at.width - 2 * at.end - 2 * GAP)
    bottom = top - max(box_height(treatment), box_height(outcome), 2 * max(map(height_of, (name, direct))) + 0.1)
    level, room = (top + bottom) / 2, at.width - 2 * GAP
    said = f"{words.total.name} ({words.sum})"
    total = f"{said}:  {words.total.text}"
    lines = [Words(total, "total", True, LARGE)]
    if LARGE * text_width(total, True) > room:
        lines = [*fitted(said, room, 2, "total"), *number(words.total.text, room, "total", True)]
    band = Box(EDGE, at.width - EDGE, bottom - GAP - box_height(lines), bottom - GAP, "total", 0.06, None)
    key = fitted(words.key, room, 24, "muted")
    return [
        *boxed(Box(EDGE, at.end, bottom, top), treatment),
        *boxed(Box(at.width - at.end, at.width - EDGE, bottom, top), outcome),
        arrow([(at.end, level), (at.width - at.end, level)], "direct", heavy=True),
        *written(name, centre, level + 0.03 + height_of(name)),
        *written(direct, centre, level - 0.04),
        *boxed(band, lines),
        *written(key, centre, band.bottom - 0.04),
    ], band.bottom - 0.04 - height_of(key)


def _middle(words: DiagramWords, width: float, is_triangle: bool) -> float:
    """The width of the mediators' box, which gives way to the links' words on a narrow page."""
    if is_triangle:
        return min(0.39 * width, 2.1)
    if width < NARROW:
        links = (f"{link.first} {link.second}" for each in words.mediators for link in each.links)
        longest = max(map(text_width, " ".join(links).split()), default=0.0)
        return float(np.clip(width - 2 * (Frame(width, 0).trunk + longest + 1.5 * GAP), 0.33 * width, 0.42 * width))
    is_many = len(words.mediators) > MOST_IN_FULL
    needed = max(text_width(each.label, not is_many) for each in words.mediators) + 5 * PAD
    return float(np.clip(needed, min(0.42 * width, 2.6), (0.53 if is_many and width > 6 else 0.42) * width))


def laid_out(words: DiagramWords, width: float) -> Panel:
    """Names give up lines only to keep it on a page."""
    is_triangle = len(words.mediators) == 1 and not words.mediators[0].links[0].level
    at = Frame(width, _middle(words, width, is_triangle))
    cause, hidden, top = _hidden_cause(words, at)
    for most in (4, 3, 2) if width < NARROW else (3, 2, 1):
        clear = min(hidden.bottom, top)
        middle, foot = _triangle(words, at, top, clear) if is_triangle else _column(words, at, top, clear, most)
        ends, bottom = _ends(words, at, foot)
        if -bottom <= TALLEST:
            break
    to_outcome = arrow([(at.hidden_line, hidden.bottom), (at.hidden_line, foot)], "muted", dashed=True)
    layers = (*middle, *cause, to_outcome, *ends)
    return Panel(layers, Axis(limits=(0, width), ticks=()), Axis(limits=(bottom - EDGE, EDGE), ticks=()), bare=True)


def diagram(fit: Fit, effects: Sequence[str] = USUAL_EFFECTS, **changes: Any) -> Figure:
    """`effects` are the total, the direct and the indirect one."""
    fit = fit.summarised(**changes)
    at_width, note = partial(laid_out, diagram_words(fit, effects, changes)), diagram_note(fit, fit.settings(**changes))
    panel = at_width(PAGE_WIDTH)
    height = float(np.ptp(panel.y.limits or ()))
    return figure_of([fit], "diagram", "Mediation diagram", [panel], note=note, height=height, at_width=at_width)

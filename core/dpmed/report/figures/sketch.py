"""Boxes, words and arrows for a drawing with no axes. Lengths are inches on the page, with y upwards.

No font is at hand here, so text is given room by an estimate, and a renderer whose font is wider shrinks it.
"""

import re
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np

from dpmed.report.figures.model import Align, Arrow, Box, Layer, Panel, Role, Text

EM = 8 / 72
LINE = 0.135
PAD = 0.05
SMALLEST_TEXT = 7 / 8  # of the usual size
Point = tuple[float, float]
Measure = Callable[[str, bool], float]  # the width of a line, plain or strong


class Words(NamedTuple):
    """One line."""

    text: str
    role: Role = "ink"
    strong: bool = False
    size: float = 1.0


def _ems(character: str) -> float:
    """At least its width in Helvetica, and in DejaVu Sans at the smallest size."""
    if character in " ijlI.,:;'!|/[]":
        return 0.28
    if character in "ftr()-“”":
        return 0.36
    if character in "mMW%@…→—" or east_asian_width(character) in "WF":
        return 1.0
    return 0.76 if character.isupper() or character in "w&−+=<>×" else 0.56


@lru_cache(4096)
def text_width(text: str, strong: bool = False) -> float:
    return EM * (sum(map(_ems, text)) + 0.06 * strong * len(text))


def text_scale(panel: Panel, measure: Measure) -> float:
    """The share of its size at which a font, whose widths `measure` gives, keeps to the room left for it."""
    texts = (layer for layer in panel.layers if isinstance(layer, Text) and len(layer.text) > 3)
    shares = (text_width(each.text, each.strong) / max(measure(each.text, each.strong), EM) for each in texts)
    return max(min([1.0, *shares]), SMALLEST_TEXT)


def _broken(text: str, width: float, strong: bool, measure: Measure) -> list[str]:
    lines = []
    while len(text) > 1 and measure(text, strong) > width:
        fits = max(bisect(range(1, len(text)), width, key=lambda end: measure(text[:end], strong)), 1)
        cut = text.rfind(" ", 0, fits + 1) + 1 or max(text.rfind(mark, 0, fits) for mark in "_-/") + 1 or fits
        lines.append(text[:cut].rstrip())
        text = text[cut:]
    return [*lines, text] if text else lines


@lru_cache(2048)
def fitted_lines(
    text: str, width: float, most: int, strong: bool = False, measure: Measure = text_width
) -> tuple[str, ...]:
    """In at most that many lines. Text that is too long loses its middle, since names often differ at their ends."""
    text = re.sub(r"[ \t\r\n]+", " ", text).strip(" ")
    if len(lines := _broken(text, width, strong, measure)) <= most:
        return tuple(lines)

    def shortened(kept: int) -> list[str]:
        return _broken(f"{text[:kept].rstrip()}…{text[len(text) - kept :].lstrip()}", width, strong, measure)

    return tuple(shortened(bisect(range(1, len(text) // 2), most, key=lambda kept: len(shortened(kept)))))


def fitted(text: str, width: float, most: int = 2, role: Role = "ink", strong: bool = False) -> tuple[Words, ...]:
    return tuple(Words(line, role, strong) for line in fitted_lines(text, width, most, strong))


def number(text: str, width: float, role: Role = "ink", strong: bool = False, size: float = 1.0) -> tuple[Words, ...]:
    """An estimate with its interval, which is never cut short."""
    lines = [text] if size * text_width(text, strong) <= width else text.replace(" (", "\n(").split("\n")
    if size * text_width(lines[-1], strong) > width:
        lines[-1:] = lines[-1].replace(" to ", " to\n").split("\n")
    if size * max(text_width(line, strong) for line in lines) > width:
        lines = text.split()
    return tuple(Words(line, role, strong, size) for line in lines)


def height_of(lines: Sequence[Words]) -> float:
    return LINE * sum(line.size for line in lines)


def written(lines: Sequence[Words], x: float, top: float, align: Align = "center") -> list[Layer]:
    middles = (top - height_of(lines[:at]) - LINE * line.size / 2 for at, line in enumerate(lines))
    return [
        Text(x, y, line.text, line.role, align, strong=line.strong, size=line.size)
        for y, line in zip(middles, lines, strict=True)
        if line.text
    ]


def box_height(lines: Sequence[Words]) -> float:
    return height_of(lines) + 2 * PAD


def boxed(box: Box, lines: Sequence[Words]) -> list[Layer]:
    """With the lines at its centre."""
    return [box, *written(lines, (box.left + box.right) / 2, (box.top + box.bottom + height_of(lines)) / 2)]


def arrow(
    points: Sequence[Point], role: Role, radius: float = 0.12, dashed: bool = False, heavy: bool = False
) -> Arrow:
    """Through the points, with its corners rounded."""
    corners, share = np.array(points), np.linspace(0, 1, 7)[:, np.newaxis]
    via: list[Point] = []
    for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
        reach = min(radius, 0.5 * np.hypot(*before - corner), 0.5 * np.hypot(*after - corner))
        back, on = (reach * (end - corner) / np.hypot(*end - corner) for end in (before, after))
        via += map(tuple, (corner + (1 - share) ** 2 * back + share**2 * on).tolist())
    return Arrow(points[0], points[-1], role, via=tuple(via), dashed=dashed, heavy=heavy)

"""Boxes, words and arrows for a drawing with no axes. Lengths are inches on the page, with y upwards.

No font is at hand here, so text is given room by an estimate, and a renderer whose font is wider shrinks it.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

import numpy as np

from dpmed.report.figures.model import Arrow, Bars, Layer, Panel, Role, Text

EM = 8 / 72
LINE = 0.135
PAD = 0.05
SMALLEST_TEXT = 0.75  # of the usual size
Point = tuple[float, float]


class Words(NamedTuple):
    """One line."""

    text: str
    role: Role = "ink"
    strong: bool = False


def _ems(character: str) -> float:
    """At least its width in Helvetica."""
    if character in " ijlftI.,:;'!|/[]":
        return 0.28
    if character in "r()-“”":
        return 0.34
    if character in "mMW%@…→—" or east_asian_width(character) in "WF":
        return 1.0
    return 0.78 if character.isupper() or character in "w&" else 0.59 if character in "−+=<>" else 0.56


@lru_cache(4096)
def text_width(text: str, strong: bool = False) -> float:
    return EM * (sum(map(_ems, text)) + 0.06 * strong * len(text))


def text_scale(panel: Panel, measure: Callable[[str, bool], float]) -> float:
    """The share of its size at which a font, whose widths `measure` gives, keeps to the room left for it."""
    texts = (layer for layer in panel.layers if isinstance(layer, Text) and len(layer.text) > 3)
    shares = (text_width(each.text, each.strong) / max(measure(each.text, each.strong), EM) for each in texts)
    return max(min([1.0, *shares]), SMALLEST_TEXT)


def _broken(text: str, width: float, strong: bool) -> list[str]:
    lines = []
    while text_width(text, strong) > width:
        fits = next(end for end in range(2, len(text) + 1) if text_width(text[:end], strong) > width) - 1
        cut = max(text.rfind(" ", 0, fits + 1), text.rfind("_", 0, fits)) + 1 or fits
        lines.append(text[:cut].rstrip())
        text = text[cut:]
    return [*lines, text]


@lru_cache(1024)
def fitted(text: str, width: float, most: int = 2, role: Role = "ink", strong: bool = False) -> tuple[Words, ...]:
    """In at most that many lines. Text that is too long loses its middle, since names often differ at their ends."""
    shown = text = " ".join(text.split())
    kept = min(len(text) // 2, int(most * width / EM))
    while len(lines := _broken(shown, width, strong)) > most:
        kept -= 1
        shown = f"{text[:kept]}…{text[len(text) - kept :]}"
    return tuple(Words(line, role, strong) for line in lines)


def number(text: str, width: float, role: Role = "ink") -> tuple[Words, ...]:
    """An estimate with its interval, which is never cut short."""
    lines = [text] if text_width(text) <= width else text.replace(" (", "\n(").split("\n")
    if text_width(lines[-1]) > width:
        lines[-1:] = lines[-1].replace(" to ", " to\n").split("\n")
    return tuple(Words(line, role) for line in lines)


def written(
    lines: Sequence[Words], x: float, top: float, align: Literal["left", "center", "right"] = "center"
) -> list[Layer]:
    return [
        Text(x, top - LINE * (at + 0.5), line.text, line.role, align, strong=line.strong)
        for at, line in enumerate(lines)
        if line.text
    ]


def box_height(lines: Sequence[Words]) -> float:
    return LINE * len(lines) + 2 * PAD


def box(
    left: float, right: float, top: float, height: float, role: Role, shade: float, lines: Sequence[Words] = ()
) -> list[Layer]:
    """With the lines at its centre."""
    outline = Bars(
        np.array([left]), np.array([right]), np.array([top - height]), np.array([top]), role, "", True, shade
    )
    return [outline, *written(lines, (left + right) / 2, top - (height - LINE * len(lines)) / 2)]


def arrow(points: Sequence[Point], role: Role, radius: float = 0.12, dashed: bool = False) -> Arrow:
    """Through the points, with its corners rounded."""
    corners, share = np.array(points), np.linspace(0, 1, 7)[:, np.newaxis]
    via: list[Point] = []
    for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
        reach = min(radius, 0.5 * np.hypot(*before - corner), 0.5 * np.hypot(*after - corner))
        back, on = (reach * (end - corner) / np.hypot(*end - corner) for end in (before, after))
        via += map(tuple, (corner + (1 - share) ** 2 * back + share**2 * on).tolist())
    return Arrow(points[0], points[-1], role, via=tuple(via), dashed=dashed)

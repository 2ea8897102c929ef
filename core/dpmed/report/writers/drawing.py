"""A figure drawn by matplotlib. Its parts are placed by arithmetic, since automatic layout draws everything twice."""

import io
import warnings
from collections.abc import Sequence
from functools import cache, lru_cache
from math import ceil
from textwrap import fill
from threading import Lock
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure as Canvas
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from dpmed.numbers import fixed, significant_decimals
from dpmed.report.figures.model import STYLES, Axis, Figure, Panel, Ticks
from dpmed.report.figures.parts import padded
from dpmed.report.figures.sketch import text_scale
from dpmed.report.writers.layers import draw_layer, extent, legend_handle
from dpmed.report.writers.layout import FONTS, TEXT_WIDTH, printable

FONT_SIZE = 8
LINE = 0.135  # inches, as are the other lengths
GAP = 0.08
LEGEND_KEY = 0.55
WIDE_SCRIPT_FONTS = (
    "Noto Sans CJK JP",
    "Yu Gothic",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Hiragino Sans",
    "Arial Unicode MS",
)
# matplotlib's settings and fonts are shared by the whole process.
_ONE_AT_A_TIME = Lock()


@cache
def _settings() -> Any:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    ink = STYLES["ink"].light
    return {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"} | {
        "font.family": ["sans-serif", "DejaVu Sans", *(font for font in WIDE_SCRIPT_FONTS if font in installed)],
        "font.sans-serif": list(FONTS),
        "font.size": FONT_SIZE,
        "text.parse_math": False,
        "text.color": ink,
        "text.hinting": "no_hinting",
        "axes.edgecolor": ink,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "dpmed",
        "pdf.fonttype": 42,
    }


@lru_cache(4096)
def _width(text: str, strong: bool = False) -> float:
    font = font_manager.FontProperties(weight="bold" if strong else "normal")
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n")) / 72


def _height(text: str) -> float:
    return LINE * (text.count("\n") + 1) if text else 0.0


def _settled(panel: Panel, name: str, most_ticks: int) -> Axis:
    """With its limits and ticks filled in."""
    axis: Axis = getattr(panel, name)
    limits = axis.limits or padded(np.concatenate([np.ravel(extent(layer, name)) for layer in panel.layers]), 0.04)
    ticks = axis.ticks
    if ticks is None:
        values = MaxNLocator(most_ticks, steps=[1, 2, 5, 10]).tick_values(*limits)
        decimals = significant_decimals(float(f"{values[1] - values[0]:.3g}"), 1)
        ticks = tuple((float(value), fixed(value, decimals)) for value in values)
    slack = 1e-9 * (limits[1] - limits[0])
    inside = tuple((at, printable(text)) for at, text in ticks if limits[0] - slack <= at <= limits[1] + slack)
    return Axis(printable(axis.label), limits, inside)


def _widest(ticks: Ticks | None) -> float:
    return max((_width(text) for _, text in ticks or ()), default=0.0)


def _spaced(axis: Axis, width: float) -> Ticks:
    """Every second or third tick, if their numbers would touch. Zero is one of them."""
    ticks = axis.ticks or ()
    every = max(ceil(len(ticks) * (_widest(ticks) + GAP) / width), 1)
    zero = min(range(len(ticks)), key=lambda at: abs(ticks[at][0]), default=0)
    return ticks[zero % every :: every]


def _draw_panel(
    canvas: Canvas, panel: Panel, x: Axis, y: Axis, box: Sequence[float], label_offsets: Sequence[float]
) -> None:
    """`box` is the left, bottom, width and height of the plotting area."""
    page = np.tile(canvas.get_size_inches(), 2)
    axes = canvas.add_axes(tuple(box / page), xlim=x.limits, ylim=y.limits, autoscale_on=False)
    # An axis builds three artists for each tick and measures them all, so the ticks are drawn here.
    axes.xaxis.set_visible(False)
    axes.yaxis.set_visible(False)
    for layer in panel.layers:
        draw_layer(axes, layer, FONT_SIZE)
    left, bottom, width, height = box
    inches, marks = canvas.dpi_scale_trans, []

    def write(at_x: float, at_y: float, text: str, **options: Any) -> None:
        if text:
            canvas.text(at_x, at_y, text, transform=inches, **options)

    def along(axis: Axis, at: float) -> float:
        assert axis.limits
        return (at - axis.limits[0]) / (axis.limits[1] - axis.limits[0])

    for at, text in _spaced(x, width) if panel.x.ticks is None else x.ticks or ():
        across = left + width * along(x, at)
        marks += [(across, bottom), (across, bottom - 0.04), (np.nan, np.nan)]
        write(across, bottom - 0.06, text, ha="center", va="top")
    for at, text in y.ticks or ():
        up = bottom + height * along(y, at)
        marks += [(left, up), (left - 0.04, up), (np.nan, np.nan)] if y.label or not panel.y.ticks else []
        write(left - 0.06, up, text, ha="right", va="center_baseline")
    for at, text in panel.right:
        write(TEXT_WIDTH - 0.02, bottom + height * along(y, at), text, ha="right", va="center_baseline")
    if marks:
        axes.plot(*np.array(marks).T, transform=inches, clip_on=False, color=STYLES["ink"].light, linewidth=0.6)
    axes.spines["left"].set_visible(bool(y.label) or panel.y.ticks is None)
    write(left + width / 2, bottom - label_offsets[0], x.label, ha="center", va="top")
    write(left - label_offsets[1], bottom + height / 2, y.label, ha="right", va="center", rotation=90, ma="center")
    write(left, bottom + height + 0.05, printable(panel.title), weight="bold", va="bottom")


def _draw_sketch(canvas: Canvas, panel: Panel, cell: Sequence[float]) -> None:
    """In the middle of the cell, at its own size if that fits."""
    size, room = np.ptp([panel.x.limits or (), panel.y.limits or ()], axis=1), np.array(cell[2:])
    scale = min(1.0, *room / size)
    box = np.append(cell[:2] + (room - scale * size) / 2, scale * size) / np.tile(canvas.get_size_inches(), 2)
    axes = canvas.add_axes(tuple(box), xlim=panel.x.limits, ylim=panel.y.limits, autoscale_on=False)
    axes.set_axis_off()
    font_size = FONT_SIZE * scale * text_scale(panel, lambda text, strong: _width(printable(text), strong))
    for layer in panel.layers:
        draw_layer(axes, layer, font_size)


def _draw_panels(canvas: Canvas, figure: Figure) -> None:
    """They fill the lowest `figure.height` inches."""
    rows = ceil(len(figure.panels) / figure.columns)
    across, down = TEXT_WIDTH / figure.columns, figure.height / rows
    axes = [
        (_settled(panel, "x", max(9 // figure.columns + 1, 4)), _settled(panel, "y", 7 if down > 2 else 5))
        for panel in figure.panels
    ]
    tick_height = max((_height(text) for x, _ in axes for _, text in x.ticks or ()), default=0)
    offsets = tick_height + GAP, max(_widest(y.ticks) for _, y in axes) + 1.3 * GAP
    left = offsets[1] + max(_height(y.label) for _, y in axes) + 0.02
    bottom = offsets[0] + max(_height(x.label) for x, _ in axes) + GAP / 2
    right = max(_widest(panel.right) for panel in figure.panels) + 2 * GAP
    top = max(_height(panel.title) for panel in figure.panels) + GAP
    for at, (panel, (x, y)) in enumerate(zip(figure.panels, axes, strict=True)):
        row, column = divmod(at, figure.columns)
        box = column * across + left, (rows - 1 - row) * down + bottom, across - left - right, down - bottom - top
        if panel.bare:
            _draw_sketch(canvas, panel, (column * across, (rows - 1 - row) * down, across, down))
        else:
            _draw_panel(canvas, panel, x, y, box, offsets)


def _canvas(figure: Figure, stamps: Sequence[str]) -> Canvas:
    labels = [printable(layer.label) for layer in figure.legend]
    widths = sorted((_width(label) + LEGEND_KEY for label in labels), reverse=True)
    columns = max(int(np.searchsorted(np.cumsum(widths), TEXT_WIDTH)), 1)
    legend_height = 0.18 * ceil(len(labels) / columns)
    stamp = "\n".join(fill(printable(each), 112) for each in stamps)
    height = figure.height + legend_height + (_height(stamp) + GAP if stamp else 0)
    canvas = Canvas((TEXT_WIDTH, height))
    _draw_panels(canvas, figure)
    if labels:
        corner = 0.5, (figure.height + legend_height) / height
        handles = [legend_handle(layer) for layer in figure.legend]
        options: dict[str, Any] = {
            "frameon": False,
            "borderaxespad": 0,
            "borderpad": 0.2,
            "handlelength": 2.6,
            "columnspacing": 1.4,
        }
        legend = canvas.legend(
            handles, ["-"] * len(labels), loc="upper center", bbox_to_anchor=corner, ncols=columns, **options
        )
        # Set afterwards, since a legend drops a label that starts with an underscore.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
    if stamp:
        canvas.text(0.005, 1 - 0.03 / height, stamp, va="top", weight="bold", color=STYLES["warning"].light)
    return canvas


def draw(figure: Figure, kind: str, dots_per_inch: int, stamps: Sequence[str] = ()) -> bytes:
    """As svg, pdf, png or tiff, with `stamps` written across the top."""
    stream = io.BytesIO()
    options: dict[str, dict[str, Any]] = {
        "svg": {"metadata": {"Date": None}},
        "pdf": {"metadata": {"Title": printable(figure.title)}},
        "png": {"pil_kwargs": {"compress_level": 1}},
        "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
    }
    with _ONE_AT_A_TIME, matplotlib.rc_context(_settings()), warnings.catch_warnings():
        if kind == "svg":
            # Its text is set by whoever shows it, with their own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        _canvas(figure, stamps).savefig(stream, format=kind, dpi=dots_per_inch, **options[kind])
    return stream.getvalue()

"""A figure drawn by matplotlib, at its size in print."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from math import ceil
from threading import RLock
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure as MatplotlibFigure
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox, blended_transform_factory

from dpmed.errors import InputError
from dpmed.report.figures.arrangement import Area, Caption, Font, Placed, arranged, is_list, list_height
from dpmed.report.figures.look import palette, styled
from dpmed.report.figures.model import MM_PER_INCH, PAGE_WIDTH, STYLES, Figure, Role
from dpmed.report.figures.sketch import LINE, text_scale
from dpmed.report.figures.ticks import limits_of
from dpmed.report.writers.layers import draw_layer, legend_handle
from dpmed.report.writers.layout import FONTS, printable

FONT_SIZE = 8
NOTEBOOK_DPI = 130
MARGIN = 0.02  # inches, as are the other lengths
LEGEND_KEY, LEGEND_GAP = 0.33, 0.16
NARROWEST_PANEL = 2.0
TALLEST_ON_A_PAGE = 8.6
WIDE_SCRIPT_FONTS = (
    "Noto Sans CJK JP",
    "Yu Gothic",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Hiragino Sans",
    "Arial Unicode MS",
)
# matplotlib's settings and fonts are shared by the whole process.
_ONE_AT_A_TIME = RLock()


@cache
def _settings() -> Any:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    ink = STYLES["ink"].grey
    return {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"} | {
        # Named outright, so that a text keeps its font under whatever settings it is later drawn.
        "font.family": [font for font in (*FONTS, *WIDE_SCRIPT_FONTS) if font in installed],
        "font.size": FONT_SIZE,
        "text.parse_math": False,
        "text.hinting": "no_hinting",
        **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), ink),
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "dpmed",
        "pdf.fonttype": 42,
    }


@contextmanager
def _house_style() -> Iterator[None]:
    with _ONE_AT_A_TIME, matplotlib.rc_context(_settings()):
        yield


class Canvas(MatplotlibFigure):
    """It needs no pyplot, and is saved with its text as text."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _house_style():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(stream := io.BytesIO(), format="png", dpi=NOTEBOOK_DPI)
        return stream.getvalue()


@lru_cache(8192)
def _width(line: str, strong: bool = False) -> float:
    font = font_manager.FontProperties(weight="bold" if strong else "normal")
    return float(text_to_path.get_text_width_height_descent(printable(line), font, False)[0] / 72)


FONT = Font(_width, LINE)


def _axes_in(canvas: Canvas, area: Area, placed: Placed) -> Axes:
    width, height = canvas.get_size_inches()
    box = area.left / width, 1 - area.bottom / height, area.width / width, area.height / height
    x, y = limits_of(placed.panel, "x"), limits_of(placed.panel, "y")
    return canvas.add_axes(box, xlim=x, ylim=y, autoscale_on=False)


def _write(canvas: Canvas, axes: Axes, caption: Caption) -> None:
    """Labels and titles are the axes' own, and what marks a value follows it, so that a user can go on editing."""
    text, at = printable(caption.text), (caption.x * canvas.dpi, canvas.bbox.height - caption.y * canvas.dpi)
    x, y = axes.transAxes.inverted().transform(at)
    anchor = "center_baseline" if caption.anchor == "center" and "\n" not in text else caption.anchor
    style: dict[str, Any] = {"ha": caption.align, "va": anchor, "weight": "bold" if caption.strong else "normal"}
    if caption.part == "title":
        axes.set_title(text, x=x, y=y, pad=0, size=FONT_SIZE, **style)
    elif caption.part in ("x_label", "y_label"):
        axis = axes.xaxis if caption.part == "x_label" else axes.yaxis
        axis.set_label_text(text)
        axis.set_label_coords(x, y)
    else:
        by_x, by_y = (axes.transData if caption.part == part else axes.transAxes for part in ("at_x", "at_y"))
        transform = blended_transform_factory(by_x, by_y)
        x, y = transform.inverted().transform(at)
        axes.text(x, y, text, transform=transform, **style)


def _draw_panel(canvas: Canvas, placed: Placed, colours: Mapping[Role, str]) -> None:
    panel, axes = placed.panel, _axes_in(canvas, placed.area, placed)
    axes.tick_params(length=2.5, width=0.6, pad=2, labelsize=FONT_SIZE)
    for axis, ticks in ((axes.xaxis, panel.x.ticks or ()), (axes.yaxis, panel.y.ticks or ())):
        axis.set_ticks([at for at, _ in ticks], [printable(text) for _, text in ticks])
    axes.set(xlim=panel.x.limits, ylim=panel.y.limits)
    axes.spines["left"].set_visible(bool(panel.y.label or panel.y.ticks))
    for layer in panel.layers:
        draw_layer(axes, layer, colours, FONT_SIZE)
    for caption in placed.captions:
        _write(canvas, axes, caption)


def _draw_sketch(canvas: Canvas, placed: Placed, colours: Mapping[Role, str]) -> None:
    """In the middle of its room, at its own size if that fits."""
    panel, room = placed.panel, placed.area
    width, height = np.ptp([limits_of(panel, "x"), limits_of(panel, "y")], axis=1)
    scale = min(1.0, room.width / width, room.height / height)
    left, top = room.left + (room.width - scale * width) / 2, room.top + (room.height - scale * height) / 2
    axes = _axes_in(canvas, Area(left, top, scale * width, scale * height), placed)
    axes.set_axis_off()
    font_size = FONT_SIZE * scale * text_scale(panel, _width)
    for layer in panel.layers:
        draw_layer(axes, layer, colours, font_size)


def _columns(figure: Figure) -> int:
    """Fewer, where the figure is too narrow for its own."""
    columns = figure.columns
    while columns > 1 and figure.width / columns < min(NARROWEST_PANEL, PAGE_WIDTH / figure.columns) - 1e-6:
        columns = 1 if columns % 2 else columns // 2
    return columns


def _usual_height(figure: Figure, columns: int) -> float:
    """Of the panels."""
    if figure.at_width:
        return float(np.ptp(limits_of(figure.panels[0], "y")))
    if is_list(figure):
        return list_height(figure.panels[0], figure.width - 2 * MARGIN, FONT)
    rows, stacked = (ceil(len(figure.panels) / across) for across in (figure.columns, columns))
    return figure.height * stacked / rows


def _legend_layout(figure: Figure) -> tuple[list[str], int, float]:
    """Its labels, its number of columns and its height."""
    labels = [FONT.fitted(printable(each.label), figure.width - LEGEND_KEY - LEGEND_GAP, 2) for each in figure.legend]
    for rows in range(1, len(labels) + 1):
        columns = [list(each) for each in np.array_split(np.array(labels, object), ceil(len(labels) / rows))]
        if sum(FONT.widest(each) + LEGEND_KEY + LEGEND_GAP for each in columns) <= figure.width or len(columns) == 1:
            height = max(sum(FONT.tallest([label]) + 0.025 for label in each) for each in columns)
            return labels, len(columns), height + 0.04
    return [], 1, 0.0


def _draw_legend(canvas: Canvas, figure: Figure, top: float) -> None:
    labels, columns, _ = _legend_layout(figure)
    legend = canvas.legend(
        [legend_handle(layer, palette(figure.look)) for layer in figure.legend],
        ["-"] * len(labels),
        loc="upper center",
        bbox_to_anchor=(0.5, 1 - top / canvas.get_figheight()),
        ncols=columns,
        frameon=False,
        borderaxespad=0,
        borderpad=0.2,
        labelspacing=0.4,
        handlelength=2.3,
        handletextpad=0.6,
        columnspacing=1.4,
    )
    # Set afterwards, since a legend drops a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _placed(figure: Figure, top: float) -> tuple[list[Placed], float]:
    """The panels, from that far down, and the whole height.

    A chosen height that is too little is refused, but in a report it grows, since a name may cover several figures.
    """
    columns, chosen = _columns(figure), figure.look.height

    def at(height: float) -> list[Placed]:
        return arranged(figure, columns, Area(MARGIN, top, figure.width - 2 * MARGIN, height - top - MARGIN), FONT)

    usual = top + _usual_height(figure, columns) + MARGIN
    least = usual if figure.at_width else 0.0
    kept_on_a_page = usual if columns < figure.columns else max(min(usual, TALLEST_ON_A_PAGE), least)
    height = chosen / MM_PER_INCH if chosen else kept_on_a_page
    needed = max(height, least)
    # Labels wrap anew as the panels grow, so what is lacking is found again.
    while (lacking := -min(each.spare for each in at(needed))) > 1e-6:
        needed += max(lacking, 0.02)
    if chosen and needed > height + 1e-6 and not figure.number:
        text = f"The figure {figure.name} cannot be read at a height of {chosen:g} mm."
        raise InputError(text, field="figures", fix=f"At this width it needs {ceil(needed * MM_PER_INCH)} mm.")
    return at(needed), needed


def canvas_of(figure: Figure, stamps: Sequence[str] = ()) -> Canvas:
    """Under its look, with `stamps` written across the top. In a report its title is the caption, and is not drawn."""
    if not figure.panels:
        raise InputError(f"There is nothing to draw. {figure.message}", field="figure")
    figure, colours, room = styled(figure), palette(figure.look), figure.width - 2 * MARGIN
    if figure.at_width:
        figure = replace(figure, panels=(figure.at_width(room),))
    said: list[tuple[str, Role]] = [(stamp, "warning") for stamp in stamps]
    said += [(figure.look.title, "ink")] if figure.look.title and not figure.number else []
    with _house_style():
        heads = [(FONT.fitted(printable(text), room, 99, True), role) for text, role in said]
        tops = MARGIN + np.cumsum([0, *(FONT.tallest([text]) + 0.04 for text, _ in heads)])
        placed, height = _placed(figure, tops[-1] + _legend_layout(figure)[2])
        canvas = Canvas((figure.width, height))
        for (text, role), top in zip(heads, tops, strict=False):
            canvas.text(MARGIN / figure.width, 1 - top / height, text, va="top", weight="bold", color=colours[role])
        for each in placed:
            (_draw_sketch if each.panel.bare else _draw_panel)(canvas, each, colours)
        if figure.legend:
            _draw_legend(canvas, figure, tops[-1])
    return canvas


def _for_a_page(figure: Figure) -> tuple[Canvas, Bbox]:
    """In the middle of a picture that a report sets at the page's width. A size that no page holds is set aside."""
    canvas = canvas_of(figure)
    is_too_large = figure.width > PAGE_WIDTH or canvas.get_figheight() > TALLEST_ON_A_PAGE + 1e-6
    if is_too_large and (figure.look.width or figure.look.height):
        canvas = canvas_of(replace(figure, look=figure.look.replace(width=None, height=None)))
    width, height = canvas.get_size_inches()
    margin = (PAGE_WIDTH * max(height / TALLEST_ON_A_PAGE, 1) - width) / 2
    return canvas, Bbox.from_extents(-margin, 0, width + margin, height)


def draw(figure: Figure, kind: str, dots_per_inch: float, stamps: Sequence[str] = ()) -> bytes:
    """As svg, pdf, png or tiff."""
    stream = io.BytesIO()
    options: dict[str, dict[str, Any]] = {
        "svg": {"metadata": {"Date": None}},
        "pdf": {"metadata": {"Title": printable(figure.title)}},
        "png": {"pil_kwargs": {"compress_level": 1}},
        "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
    }
    with _ONE_AT_A_TIME, warnings.catch_warnings():
        if kind == "svg":
            # Its text is set by whoever shows it, with their own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas, frame = _for_a_page(figure) if figure.number else (canvas_of(figure, stamps), None)
        canvas.savefig(stream, format=kind, dpi=dots_per_inch, bbox_inches=frame, **options[kind])
    return stream.getvalue()

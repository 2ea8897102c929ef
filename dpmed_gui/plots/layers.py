"""Painting a panel's layers. Positions become pixels first, so that lines, markers and text keep their size."""

from collections.abc import Mapping
from dataclasses import replace
from functools import singledispatchmethod

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetricsF, QImage, QPainter, QPainterPath, QPen

from dpmed.report.figures import model
from dpmed.report.figures.look import palette
from dpmed.spec.figure_look import FigureLook
from dpmed_gui.widgets.theme import theme

Limits = tuple[float, float]
Colours = Mapping[model.Role, str]
JAGGED_FROM = 8  # times the panel's height that a line travels up and down
DASHES = {
    "solid": Qt.PenStyle.SolidLine,
    "dashed": Qt.PenStyle.DashLine,
    "dotted": Qt.PenStyle.DotLine,
    "dashdot": Qt.PenStyle.DashDotLine,
}
# pyqtgraph's symbols, each with the size at which they look alike.
SYMBOLS = {"circle": ("o", 8.0), "square": ("s", 7.2), "diamond": ("d", 11.5), "triangle": ("t1", 9.5)}
HEADS = {"left": "t3", "right": "t2", "down": "t", "up": "t1"}
ALIGNMENTS = {
    "left": Qt.AlignmentFlag.AlignLeft,
    "center": Qt.AlignmentFlag.AlignHCenter,
    "right": Qt.AlignmentFlag.AlignRight,
}
SHARE_BEFORE = {"left": 0, "top": 0, "center": 0.5, "right": 1, "bottom": 1}


def colours_of(look: FigureLook) -> Colours:
    """The user's colours are for white paper, and could not be seen in the dark theme."""
    return {role: style.dark for role, style in model.STYLES.items()} if theme.dark else palette(look)


def write(
    painter: QPainter, at: QPointF, text: str, align: model.Align, anchor: model.Anchor, backed: bool = False
) -> None:
    """As plain text, which pyqtgraph's labels are not."""
    size = QFontMetricsF(painter.font()).size(0, text)
    box = QRectF(at.x(), at.y(), size.width(), size.height())
    box.translate(-SHARE_BEFORE[align] * box.width(), -SHARE_BEFORE[anchor] * box.height())
    if backed:
        painter.fillRect(box, QColor(theme.colours.card))
    painter.drawText(box, ALIGNMENTS[align] | Qt.TextFlag.TextDontClip, text)


def emphasised(font: QFont, strong: bool, size: float = 1.0) -> QFont:
    font = QFont(font)
    font.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    if size != 1:
        font.setPixelSize(int(size * QFontInfo(font).pixelSize()))
    return font


class LayerPainter:
    def __init__(self, painter: QPainter, area: QRectF, x: Limits, y: Limits, colours: Colours) -> None:
        self.painter, self.area, self._x, self._y, self._colours = painter, area, x, y, colours

    def _colour(self, role: model.Role, opacity: float = 1.0) -> QColor:
        colour = QColor(self._colours[role])
        colour.setAlphaF(opacity)
        return colour

    def _pen(self, role: model.Role, width: float, dash: model.Dash | None = "solid") -> QPen:
        return QPen(self._colour(role), width, DASHES[dash or model.STYLES[role].dash], Qt.PenCapStyle.FlatCap)

    def across(self, x: np.ndarray | float) -> np.ndarray:
        return self.area.left() + (np.asarray(x) - self._x[0]) * (self.area.width() / (self._x[1] - self._x[0]))

    def down(self, y: np.ndarray | float) -> np.ndarray:
        return self.area.bottom() - (np.asarray(y) - self._y[0]) * (self.area.height() / (self._y[1] - self._y[0]))

    def _point(self, x: float, y: float) -> QPointF:
        return QPointF(float(self.across(x)), float(self.down(y)))

    def _path(self, x: np.ndarray, y: np.ndarray) -> QPainterPath:
        return pg.arrayToQPath(self.across(x).astype(float), self.down(y).astype(float), connect="finite")

    def _symbol(self, at: QPointF, symbol: str, size: float, role: model.Role, hollow: bool = False) -> None:
        pen = self._pen(role, 1.3 / size)  # it is scaled with the symbol
        self.painter.save()
        self.painter.translate(at)
        drawSymbol(self.painter, symbol, size, pen, QColor(theme.colours.card) if hollow else self._colour(role))
        self.painter.restore()

    def _marker(self, at: QPointF, role: model.Role, size: float = 1.0, hollow: bool = False) -> None:
        symbol, usual = SYMBOLS[model.STYLES[role].marker]
        self._symbol(at, symbol, size * usual, role, hollow)

    @singledispatchmethod
    def paint(self, layer: object) -> None:
        raise NotImplementedError(type(layer))

    @paint.register
    def _line(self, layer: model.Line) -> None:
        # Qt strokes a jagged path slowly unless it is a hairline.
        jagged = np.nansum(abs(np.diff(layer.y))) > JAGGED_FROM * (self._y[1] - self._y[0])
        width = 2.0 if not layer.thin else 0.0 if jagged else 1.2
        pen = self._pen(layer.role, width, layer.dash)
        pen.setColor(
            self._colour(layer.role, 1.0 if width else min(0.75 * self.painter.device().devicePixelRatioF(), 1))
        )
        self.painter.strokePath(self._path(layer.x, layer.y), pen)

    @paint.register
    def _band(self, layer: model.Band) -> None:
        seen = np.isfinite(layer.lower + layer.upper)
        x, y = np.append(layer.x[seen], layer.x[seen][::-1]), np.append(layer.lower[seen], layer.upper[seen][::-1])
        self.painter.fillPath(self._path(x, y), self._colour(layer.role, 0.18))

    @paint.register
    def _points(self, layer: model.Points) -> None:
        sizes = np.ones(len(layer.x)) if layer.sizes is None else layer.sizes
        for x, y, size in zip(layer.x, layer.y, sizes, strict=True):
            if np.isfinite(x + y):
                self._marker(self._point(x, y), layer.role, float(size), layer.hollow)

    @paint.register
    def _intervals(self, layer: model.Intervals) -> None:
        for y, x, lower, upper in zip(layer.y, layer.x, layer.lower, layer.upper, strict=True):
            self.painter.setPen(self._pen(layer.role, 2.2))
            self.painter.drawLine(self._point(lower, y), self._point(upper, y))
            self._marker(self._point(x, y), layer.role)

    @paint.register
    def _bars(self, layer: model.Bars) -> None:
        self.painter.setPen(self._pen(layer.role, 1) if layer.pale else QPen(QColor(theme.colours.card), 0.6))
        self.painter.setBrush(self._colour(layer.role, layer.shade if layer.pale else 0.92))
        sides = self.across(layer.left), self.down(layer.top), self.across(layer.right), self.down(layer.bottom)
        for left, top, right, bottom in np.column_stack(sides).tolist():
            if top != bottom and left != right:
                self.painter.drawRect(QRectF(left, top, right - left, bottom - top))

    @paint.register
    def _image(self, layer: model.Image) -> None:
        pixels = np.empty((*layer.values.shape, 4), np.uint8)
        pixels[..., :3] = self._colour(layer.role).getRgb()[:3]  # type: ignore[index]
        pixels[..., 3] = 255 * np.nan_to_num(layer.values[::-1]).clip(0, 1)
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBA8888)
        (left, right), (bottom, top) = layer.x_range, layer.y_range
        self.painter.drawImage(QRectF(self._point(left, top), self._point(right, bottom)), image)

    @paint.register
    def _reference(self, layer: model.Reference) -> None:
        ends = (
            [self._point(layer.at, y) for y in self._y]
            if layer.axis == "x"
            else [self._point(x, layer.at) for x in self._x]
        )
        self.painter.setPen(self._pen(layer.role, 1.0 if layer.role == "muted" else 1.4, layer.dash))
        self.painter.drawLine(QLineF(*ends))

    @paint.register
    def _text(self, layer: model.Text) -> None:
        self.painter.save()
        self.painter.setFont(emphasised(self.painter.font(), layer.strong, layer.size))
        self.painter.setPen(self._colour(layer.role))
        write(self.painter, self._point(layer.x, layer.y), layer.text, layer.align, layer.anchor, layer.backed)
        self.painter.restore()

    @paint.register
    def _beyond(self, layer: model.Beyond) -> None:
        for x, y in zip(layer.x, layer.y, strict=True):
            self._symbol(self._point(x, y), HEADS[layer.towards], 9, layer.role)

    @paint.register
    def _box(self, layer: model.Box) -> None:
        outline = self._path(*layer.outline.T)
        self.painter.fillPath(outline, self._colour(layer.role, layer.shade * (1 + theme.dark)))
        if layer.dash:
            self.painter.strokePath(outline, self._pen(layer.role, 1.2, layer.dash))

    @paint.register
    def _arrow(self, layer: model.Arrow) -> None:
        pen = self._pen(layer.role, 2.0 if layer.heavy else 1.2, "dashed" if layer.dashed else "solid")
        self.painter.strokePath(self._path(*layer.shaft.T), pen)
        self.painter.fillPath(self._path(*layer.head.T), self._colour(layer.role))


def swatch(layer: model.Layer) -> model.Layer:
    """A layer of the same look that fills the unit square, for the legend."""
    ends, middle = np.array([0.0, 1.0]), np.array([0.5])
    match layer:
        case model.Line() | model.Reference():
            return model.Line(ends, 0 * ends + 0.5, layer.role, dash=layer.dash)
        case model.Points():
            return model.Points(middle, middle, layer.role, hollow=layer.hollow)
        case model.Intervals():
            return model.Intervals(middle, middle, ends[:1], ends[1:], layer.role)
        case model.Beyond():
            return model.Beyond(middle, middle, layer.towards)
        case model.Bars():
            return replace(layer, left=middle - 0.3, right=middle + 0.3, bottom=middle - 0.35, top=middle + 0.35)
    return model.Band(ends, 0 * ends + 0.1, 0 * ends + 0.9, layer.role)

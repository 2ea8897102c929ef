"""The one renderer of the core's figures. pyqtgraph's items and axes are kept and reused, so redrawing is quick."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from math import ceil

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QFontMetricsF, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from dpmed.errors import InputError
from dpmed.report.figures import model
from dpmed.report.figures.arrangement import Area, Font, Placed, arranged, is_list, list_height
from dpmed.report.figures.look import styled
from dpmed.report.figures.ticks import limits_of
from dpmed_gui.plots.layers import Colours, LayerPainter, colours_of, emphasised, swatch, write
from dpmed_gui.plots.sketches import fitted_sketch, sketch_for
from dpmed_gui.widgets.theme import GAP, theme

LINES_PER_INCH = 5.6
LINES_PER_ROW = 12  # of a long grid, which a page squeezes but a window can scroll
NARROWEST_PANEL = 12  # lines
TICK, SWATCH = 4, 24
TALLEST_PANEL = 1.4  # times its width


@lru_cache(8)
def _measured(description: str) -> Font:
    (font := QFont()).fromString(description)
    metrics = [QFontMetricsF(emphasised(font, strong)) for strong in (False, True)]
    return Font(lru_cache(4096)(lambda line, strong: metrics[strong].horizontalAdvance(line)), metrics[0].lineSpacing())


class _Axis(pg.AxisItem):
    """Each setter makes pyqtgraph lay the axis out again, so only those whose values changed are called."""

    def __init__(self, side: str, parent: pg.GraphicsWidget) -> None:
        super().__init__(side, parent=parent, maxTickLength=TICK)
        self._look: tuple[object, ...] = ()
        self._scale: tuple[object, ...] = ()

    def arrange(self, font: QFont, colour: str, box: QRectF, limits: tuple[float, float], ticks: model.Ticks) -> None:
        if self._look != (font, colour, box):
            self._look = font, colour, box
            self.setStyle(tickFont=font, hideOverlappingLabels=False, autoExpandTextSpace=False)
            self.setPen(theme.colours.faint)
            self.setTextPen(colour)
            if self.orientation == "bottom":
                self.setHeight(box.height())
            else:
                self.setWidth(box.width())
            self.setGeometry(box)
        if self._scale != (limits, ticks):
            self._scale = limits, ticks
            self.setRange(*limits)
            self.setTicks([list(ticks)])


class _Plot(pg.GraphicsWidget):
    """One panel, in the coordinates of the whole figure."""

    def __init__(self) -> None:
        super().__init__()
        self.placed, self.area = Placed(model.Panel(()), Area(0, 0, 0, 0)), QRectF()
        self.limits = (0.0, 1.0), (0.0, 1.0)
        self._axes = [_Axis(side, self) for side in ("bottom", "left")]

    def arrange(self, placed: Placed, whole: QRectF, font: QFont, colours: Colours) -> None:
        panel, area = placed.panel, QRectF(QRectF(*placed.area).toRect())
        self.area, self._font = fitted_sketch(panel, area, font) if panel.bare else (area, font)
        self.placed, self._colours, self.limits = placed, colours, (limits_of(panel, "x"), limits_of(panel, "y"))
        self.setGeometry(whole)
        boxes = (
            QRectF(area.left(), area.bottom(), area.width(), max(whole.bottom() - area.bottom(), 1)),
            QRectF(0, area.top(), area.left(), area.height()),
        )
        for axis, limits, ticks, box in zip(
            self._axes, self.limits, (panel.x.ticks, panel.y.ticks), boxes, strict=True
        ):
            axis.setVisible(not panel.bare and (axis.orientation == "bottom" or bool(ticks)))
            axis.arrange(font, theme.colours.muted, box, limits, ticks or ())
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        if self.area.width() < 2 or self.area.height() < 2:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._font)
        layers, inside = LayerPainter(painter, self.area, *self.limits, self._colours), self.area.adjusted(-1, -1, 1, 1)
        for layer in self.placed.panel.layers:
            painter.setClipRect(self.rect() if isinstance(layer, model.Text | model.Beyond) else inside)
            layers.paint(layer)
        painter.setClipping(False)
        for caption in self.placed.captions:
            painter.setFont(emphasised(self._font, caption.strong))
            painter.setPen(QColor(theme.colours.muted if caption.part.endswith("label") else theme.colours.text))
            if caption.part == "y_label":
                painter.rotate(-90)
                write(painter, QPointF(-caption.y, caption.x), caption.text, "center", "bottom")
                painter.rotate(90)
            else:
                write(painter, QPointF(caption.x, caption.y), caption.text, caption.align, caption.anchor)


class _Legend(pg.GraphicsWidget):
    """pyqtgraph's own reads its labels as markup, and cannot flow them into lines."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[tuple[QRectF, model.Layer]] = []

    def arrange(self, layers: list[model.Layer], width: float, font: QFont, colours: Colours) -> float:
        """Flows the entries into centred lines, and gives their height."""
        self._font, self._colours, metrics = font, colours, QFontMetrics(font)
        lines: list[list[tuple[float, model.Layer]]] = []
        for layer in layers:
            label = metrics.elidedText(layer.label, Qt.TextElideMode.ElideMiddle, int(width) - SWATCH - 3 * GAP)
            needed = SWATCH + metrics.horizontalAdvance(label) + 3 * GAP
            if not lines or sum(size for size, _ in lines[-1]) + needed > width:
                lines.append([])
            lines[-1].append((needed, replace(swatch(layer), label=label)))
        self._entries, height = [], metrics.height() + 3
        for number, line in enumerate(lines):
            left = (width - sum(size for size, _ in line)) / 2 + GAP
            for size, layer in line:
                self._entries.append((QRectF(left, number * height + 3, SWATCH, metrics.height()), layer))
                left += size
        self.update()
        return len(lines) * height

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for box, layer in self._entries:
            LayerPainter(painter, box, (0, 1), (0, 1), self._colours).paint(layer)
            painter.setFont(self._font)
            painter.setPen(QColor(theme.colours.text))
            write(painter, QPointF(box.right() + 6, box.center().y()), layer.label, "left", "center")


class Canvas(pg.GraphicsView):
    def __init__(self) -> None:
        self.figure: model.Figure | None = None
        self._least_height = 0
        super().__init__(background=None)
        self._plots: list[_Plot] = []
        self._legend = _Legend()
        self.addItem(self._legend)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setInteractive(False)
        self.setAcceptDrops(False)  # a dropped file is for the window
        self.viewport().setAcceptDrops(False)
        self.setMouseTracking(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        theme.changed.connect(self._arrange)

    def set_figure(self, figure: model.Figure) -> None:
        self.figure = figure
        with suppress(InputError):  # a range that it cannot take is refused on export, and must not hide it here
            self.figure = styled(figure)
        self.setAccessibleName(figure.title)
        self.setAccessibleDescription(figure.note)
        self._arrange()

    def plot_area(self) -> QRectF:
        """Within the first panel's axes, in pixels."""
        return QRectF(self._plots[0].area) if self._plots else QRectF()

    def x_at(self, pixel: float) -> float:
        (low, high), area = self._plots[0].limits[0], self.plot_area()
        return low + (high - low) * (pixel - area.left()) / area.width()

    def sizeHint(self) -> QSize:
        return QSize(300, self._least_height)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self._least_height)

    def _arrange(self) -> None:
        if (figure := self.figure) is None:
            return
        if self.backgroundBrush().color() != QColor(theme.colours.card):
            self.setBackground(theme.colours.card)
        font = QFont(self.font())
        font.setPointSizeF(0.92 * font.pointSizeF())
        measured, colours, width = _measured(font.toString()), colours_of(figure.look), self.width()
        legend = self._legend.arrange(figure.legend, width, font, colours)
        if figure.at_width:
            panel, least = sketch_for(figure.at_width, width, font)
            figure = replace(figure, panels=(panel,))
        elif is_list(figure):
            least = list_height(figure.panels[0], width, measured) + legend
        else:
            rows = ceil(len(figure.panels) / figure.columns)
            least = self.fontMetrics().height() * max(figure.height * LINES_PER_INCH, LINES_PER_ROW * rows * (rows > 2))
            least += legend + measured.line
        whole = QRectF(0, 0, width, max(self.height(), ceil(least)) - legend)
        self._legend.setGeometry(QRectF(0, whole.height(), width, legend))
        columns = self._columns(figure, measured.line, whole.height())
        placed = arranged(figure, columns, Area(0, 0, width, whole.height()), measured)
        while len(self._plots) < len(placed):
            self._plots.append(_Plot())
            self.addItem(self._plots[-1])
        for number, plot in enumerate(self._plots):
            plot.setVisible(number < len(placed))
            if number < len(placed):
                plot.arrange(placed[number], whole, font, colours)
        if ceil(least) != self._least_height:
            # Left to the layout: a scroll area that is resized during its own resize keeps its old viewport.
            self._least_height = ceil(least)
            self.updateGeometry()

    def _columns(self, figure: model.Figure, line: float, height: float) -> int:
        """Panels are stacked where side by side they would be slender, if there is height."""
        needed = max(NARROWEST_PANEL * line, height * figure.columns / max(len(figure.panels), 1) / TALLEST_PANEL)
        stack = needed * figure.columns > self.width() and height > 8 * line * len(figure.panels)
        return 1 if stack else figure.columns

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._arrange()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the page scrolls

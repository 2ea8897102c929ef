"""The one renderer of the core's figures. pyqtgraph's items and axes are kept and reused, so redrawing is quick."""

from math import ceil

import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from dpmed.report.figures import model
from dpmed_gui.plots.axes import limits_of, ticks_of
from dpmed_gui.plots.layers import LayerPainter, swatch
from dpmed_gui.plots.sketches import fitted_sketch, sketch_height
from dpmed_gui.widgets.theme import GAP, theme

LINES_PER_INCH = 5.6
LINES_PER_ROW = 12  # of a long grid, which a page squeezes but a window can scroll
TICK, SWATCH = 4, 24
TALLEST_PANEL = 1.4  # times its width
CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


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
    """One panel. Its captions are painted as plain text, since pyqtgraph's labels read markup."""

    def __init__(self) -> None:
        super().__init__()
        self.panel, self.area, self.limits = model.Panel(()), QRectF(), ((0.0, 1.0), (0.0, 1.0))
        self._axes = [_Axis(side, self) for side in ("bottom", "left")]

    def arrange(self, panel: model.Panel, cell: QRectF, font: QFont) -> None:
        self.panel, self._font, metrics = panel, font, QFontMetrics(font)
        line, x, y = metrics.height(), limits_of(panel, "x"), limits_of(panel, "y")

        def widest(ticks: model.Ticks) -> int:
            return max((metrics.size(0, text).width() for _, text in ticks), default=0)

        def lines(*texts: str) -> int:
            return line * max((len(text.splitlines()) for text in texts), default=0)

        x_ticks = ticks_of(panel.x, x, cell.width() / (5 * line))
        top = lines(panel.title) + GAP
        bottom = lines(*(text for _, text in x_ticks)) + lines(panel.x.label) + 2 * TICK + 2
        y_ticks = ticks_of(panel.y, y, (cell.height() - top - bottom) / (2 * line))
        left = widest(y_ticks) + lines(panel.y.label) + 3 * TICK + (GAP if panel.y.label else 0)
        right = widest(panel.right) + GAP if panel.right else max(widest(x_ticks[-1:]) // 2, GAP)
        margins = (2, 2, -2, -2) if panel.bare else (max(left, widest(x_ticks[:1]) // 2), top, -right, -bottom)
        if panel.bare:
            cell, self._font = fitted_sketch(panel, cell, font)
        self.setGeometry(cell)
        self.limits, self.area = (x, y), QRectF(0, 0, cell.width(), cell.height()).adjusted(*margins)
        area = self.area
        while len(x_ticks) > 2 and len(x_ticks) * (widest(x_ticks) + 2) > area.width():
            x_ticks = x_ticks[::2]
        boxes = (
            QRectF(area.left(), area.bottom(), area.width(), bottom),
            QRectF(area.left() - left, area.top(), left, area.height()),
        )
        for axis, limits, ticks, box in zip(self._axes, (x, y), (x_ticks, y_ticks), boxes, strict=True):
            axis.setVisible(not panel.bare and (axis.orientation == "bottom" or bool(ticks)))
            axis.arrange(font, theme.colours.text if panel.right else theme.colours.muted, box, limits, ticks)
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        panel, area, width = self.panel, self.area, self.rect().width()
        if area.width() < 2 or area.height() < 2:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._font)
        layers = LayerPainter(painter, area, *self.limits)
        for layer in panel.layers:
            painter.setClipRect(self.rect() if isinstance(layer, model.Text) else area.adjusted(-1, -1, 1, 1))
            layers.paint(layer)
        painter.setClipping(False)
        painter.setPen(QColor(theme.colours.text))
        for y, text in panel.right:
            box = QRectF(area.right(), float(layers.down(y)) - 20, self.rect().right() - area.right(), 40)
            painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
        bold = QFont(self._font)
        bold.setWeight(QFont.Weight.DemiBold)
        painter.setFont(bold)
        title = painter.fontMetrics().elidedText(panel.title, Qt.TextElideMode.ElideRight, int(width))
        left = min(area.left(), width - painter.fontMetrics().horizontalAdvance(title))
        painter.drawText(QRectF(left, 0, width, area.top() - TICK), LEFT, title)
        painter.setFont(self._font)
        painter.setPen(QColor(theme.colours.muted))
        height = painter.fontMetrics().size(0, panel.x.label).height()
        painter.drawText(
            QRectF(area.left(), self.rect().bottom() - height, area.width(), height), CENTRED, panel.x.label
        )
        painter.rotate(-90)
        height = painter.fontMetrics().size(0, panel.y.label).height()
        painter.drawText(QRectF(-area.bottom(), 0, area.height(), height), CENTRED, panel.y.label)


class _Legend(pg.GraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[tuple[QRectF, model.Layer]] = []

    def arrange(self, layers: list[model.Layer], width: float, font: QFont) -> float:
        """Flows the entries into centred lines, and gives their height."""
        self._font, metrics = font, QFontMetrics(font)
        lines: list[list[tuple[float, model.Layer]]] = []
        for layer in layers:
            needed = SWATCH + metrics.horizontalAdvance(layer.label) + 3 * GAP
            if not lines or sum(size for size, _ in lines[-1]) + needed > width:
                lines.append([])
            lines[-1].append((needed, layer))
        self._entries, height = [], metrics.height() + 3
        for number, line in enumerate(lines):
            left = (width - sum(size for size, _ in line)) / 2 + GAP
            for size, layer in line:
                self._entries.append((QRectF(left, number * height + 3, size, metrics.height()), layer))
                left += size
        self.update()
        return len(lines) * height

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for box, layer in self._entries:
            LayerPainter(painter, QRectF(box.left(), box.top(), SWATCH, box.height()), (0, 1), (0, 1)).paint(
                swatch(layer)
            )
            painter.setFont(self._font)
            painter.setPen(QColor(theme.colours.text))
            painter.drawText(box.adjusted(SWATCH + 6, 0, 0, 0), LEFT, layer.label)


class Canvas(pg.GraphicsView):
    def __init__(self) -> None:
        self.figure: model.Figure | None = None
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
        self.setAccessibleName(figure.title)
        self.setAccessibleDescription(figure.note)
        self.setMinimumHeight(round(self._least_height(figure)))
        self._arrange()

    def _least_height(self, figure: model.Figure) -> float:
        if len(figure.panels) == 1 and figure.panels[0].bare:
            return sketch_height(figure.panels[0], self.font())
        listed = max(
            (panel.y.limits[1] - panel.y.limits[0] for panel in figure.panels if panel.right and panel.y.limits),
            default=0,
        )
        rows = ceil(len(figure.panels) / figure.columns)
        lines = max(figure.height * LINES_PER_INCH, 1.3 * listed + 3, LINES_PER_ROW * rows * (rows > 2))
        return self.fontMetrics().height() * lines

    def plot_area(self) -> QRectF:
        """Within the first panel's axes, in pixels."""
        return self._plots[0].area.translated(self._plots[0].pos()) if self._plots else QRectF()

    def x_at(self, pixel: float) -> float:
        (low, high), area = self._plots[0].limits[0], self.plot_area()
        return low + (high - low) * (pixel - area.left()) / area.width()

    def sizeHint(self) -> QSize:
        return QSize(300, self.minimumHeight())

    def _arrange(self) -> None:
        if (figure := self.figure) is None:
            return
        if self.backgroundBrush().color() != QColor(theme.colours.card):
            self.setBackground(theme.colours.card)
        font = QFont(self.font())
        font.setPointSizeF(0.92 * font.pointSizeF())
        while len(self._plots) < len(figure.panels):
            self._plots.append(_Plot())
            self.addItem(self._plots[-1])
        legend = self._legend.arrange(figure.legend, self.width(), font)
        self._legend.setGeometry(QRectF(0, self.height() - legend, self.width(), legend))
        columns = self._columns(figure, QFontMetrics(font), self.height() - legend)
        rows = max(ceil(len(figure.panels) / columns), 1)
        width, height = (self.width() + GAP) / columns, (self.height() - legend + GAP) / rows
        for number, plot in enumerate(self._plots):
            plot.setVisible(number < len(figure.panels))
            if number < len(figure.panels):
                down, across = divmod(number, columns)
                cell = QRectF(round(across * width), round(down * height), int(width) - GAP, int(height) - GAP)
                plot.arrange(figure.panels[number], cell, font)

    def _columns(self, figure: model.Figure, metrics: QFontMetrics, height: float) -> int:
        """Panels are stacked where side by side they would be slender or cut their captions, if there is height."""
        captions = [text for panel in figure.panels for text in (panel.title, panel.x.label)]
        needed = max((metrics.size(0, text).width() for text in captions), default=0) + 5 * metrics.height()
        needed = max(needed, round(height * figure.columns / max(len(figure.panels), 1) / TALLEST_PANEL))
        stack = needed * figure.columns > self.width() and height > 8 * metrics.height() * len(figure.panels)
        return 1 if stack else figure.columns

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._arrange()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the page scrolls

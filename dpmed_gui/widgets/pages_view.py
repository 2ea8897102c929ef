"""The pages of a report, one under another."""

import struct
from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QAbstractScrollArea

from dpmed_gui.widgets.theme import FADED, PAD, theme

A4_INCHES = 210 / 25.4
PNG_SIZE = slice(16, 24)  # where its header has the width and the height
WIDEST_PAGE = 900


class PagesView(QAbstractScrollArea):
    """Pages are kept as PNG, and only those in view are unpacked."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview of the report")
        self.setFrameShape(self.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(40)
        self.pages: Sequence[bytes] = ()
        self._unpacked: dict[int, QPixmap] = {}
        self._stale = False
        self._shape = 1.0  # a page's height over its width

    @property
    def _page_width(self) -> int:
        return max(min(self.viewport().width() - 2 * PAD, WIDEST_PAGE), 100)

    @property
    def _step(self) -> int:
        return round(self._page_width * self._shape) + PAD

    @property
    def pixels_per_inch(self) -> float:
        """Enough for the widest page that this screen will show."""
        return WIDEST_PAGE * self.devicePixelRatioF() / A4_INCHES

    def show_pages(self, pages: Sequence[bytes]) -> None:
        self.pages, self._unpacked, self._stale = pages, {}, False
        if pages:
            width, height = struct.unpack(">II", pages[0][PNG_SIZE])
            self._shape = height / width
        self._fit_scroll_bar()

    def fade(self) -> None:
        """While the pages on show are of something else."""
        self._stale = True
        self.viewport().update()

    def _fit_scroll_bar(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(len(self.pages) * self._step + PAD - height, 0))
        bar.setPageStep(height)
        self.viewport().update()

    def resizeEvent(self, event: object) -> None:
        self._fit_scroll_bar()

    def _unpack(self, page: int) -> QPixmap:
        picture = QPixmap()
        picture.loadFromData(self.pages[page])
        return picture

    def paintEvent(self, event: QPaintEvent) -> None:
        top, view, step = self.verticalScrollBar().value(), self.viewport(), self._step
        in_view = range(top // step, min((top + view.height()) // step + 1, len(self.pages)))
        self._unpacked = {page: self._unpacked.get(page) or self._unpack(page) for page in in_view}
        with QPainter(view) as painter:
            painter.fillRect(view.rect(), QColor(theme.colours.border))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setOpacity(FADED if self._stale else 1)
            left = (view.width() - self._page_width) // 2
            for page, picture in self._unpacked.items():
                painter.drawPixmap(QRect(left, PAD + page * step - top, self._page_width, step - PAD), picture)

"""Tabs that, unlike QTabWidget's, are only as tall as the one on show."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QTabBar, QWidget

from dpmed_gui.widgets.layouts import Part, add, boxed, column, row
from dpmed_gui.widgets.theme import GAP, PAD, SMALL


def _grows(part: Part) -> bool:
    """Spare height goes to the figures, since a table has no use for it."""
    if isinstance(part, QWidget):
        return part.sizePolicy().verticalPolicy() == QSizePolicy.Policy.Expanding
    return part is None


class Tabs(QWidget):
    changed = Signal()

    def __init__(self, pages: dict[str, list[Part]]) -> None:
        super().__init__()
        self.titles = list(pages)
        self.bar = QTabBar(expanding=False)
        self.bar.setAccessibleName("Views")
        self._pages = [boxed(column(*parts, gap=PAD, stretches=tuple(map(_grows, parts)))) for parts in pages.values()]
        self.beside = row(self.bar, stretches=(1,))  # for controls of what the tabs show
        self.setLayout(layout := column(self.beside, gap=GAP + SMALL))
        add(layout, *self._pages, stretch=1)
        for title in pages:
            self.bar.addTab(title)
        self._show(0)
        self.bar.currentChanged.connect(self._show)

    def choose(self, title: str) -> None:
        self.bar.setCurrentIndex(self.titles.index(title))

    def offer(self, title: str, offered: bool) -> None:
        if self.bar.isTabVisible(place := self.titles.index(title)) != offered:
            self.bar.setTabVisible(place, offered)

    def _show(self, chosen: int) -> None:
        for page in self._pages:
            page.hide()
        self._pages[chosen].show()
        self.changed.emit()

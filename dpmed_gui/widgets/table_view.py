"""One of the report's tables, shown whole."""

from textwrap import fill

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableWidget

from dpmed.report.document import Table

PADDING = 18
LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
# The first with which the table fits: the characters on a line of a title, and the narrowest column of words.
SQUEEZES = ((22, 160), (16, 160), (12, 160), (12, 100))


def _shared(table: Table, widths: list[int], narrowest: int, room: int) -> list[int]:
    """Spare room is shared out. When room is short, columns of words wrap, and numbers never do."""
    if (short := sum(widths) - room) <= 0:
        return [width - short // len(widths) - 1 for width in widths] if short < -len(widths) else widths
    give = [
        0 if column.numeric else max(width - narrowest, 0) for column, width in zip(table.columns, widths, strict=True)
    ]
    return [width - min(part, -(-part * short // max(sum(give), 1))) for width, part in zip(widths, give, strict=True)]


class TableView(QTableWidget):
    """Its cells are Qt's own, so that painting never waits for Python."""

    copy_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._table: Table | None = None
        self._layouts: list[tuple[list[str], list[int], int]] = []  # for each squeeze
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def set_table(self, table: Table) -> None:
        self._table, bold = table, QFont(self.font())
        bold.setWeight(QFont.Weight.DemiBold)
        self.setAccessibleName(table.title)
        self.clearSpans()
        self.setRowCount(len(table.rows))
        self.setColumnCount(len(table.columns))
        alignments = [RIGHT if column.numeric else LEFT for column in table.columns]
        # Through the model, which reuses Qt's items and makes no Python wrapper for any.
        model, role = self.model(), Qt.ItemDataRole
        self.setHorizontalHeaderLabels([column.title for column in table.columns])
        for place, alignment in enumerate(alignments):
            model.setHeaderData(place, Qt.Orientation.Horizontal, alignment, role.TextAlignmentRole)
        for number, row in enumerate(table.rows):
            font = self.font() if row.kind == "plain" else bold
            for place, cell in enumerate(row.cells):
                index = model.index(number, place)
                model.setData(index, cell.text)
                model.setData(index, alignments[place], role.TextAlignmentRole)
                model.setData(index, font, role.FontRole)
            if row.kind == "heading" and len(table.columns) > 1:
                self.setSpan(number, 0, 1, len(table.columns))
        lines = [texts for texts, row in zip(table.texts, table.rows, strict=True) if row.kind != "heading"]
        advance, self._layouts = QFontMetrics(bold).horizontalAdvance, []
        cells = [max((advance(texts[place]) for texts in lines), default=0) for place in range(len(table.columns))]
        for length, narrowest in SQUEEZES:
            titles = [fill(column.title, length, break_long_words=False) for column in table.columns]
            widths = [max(cell, *map(advance, title.split("\n"))) for cell, title in zip(cells, titles, strict=True)]
            self._layouts.append((titles, [width + PADDING for width in widths], narrowest))
        self._fit()

    def _fit(self) -> None:
        if (table := self._table) is None:
            return
        room = self.width()
        fitting = (each for each in self._layouts if sum(_shared(table, *each[1:], room)) <= room)
        titles, wanted, narrowest = next(fitting, self._layouts[0])
        widths, short = _shared(table, wanted, narrowest, room), sum(wanted) - room
        self.setHorizontalHeaderLabels(titles)
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width)
        line = self.fontMetrics().height() + 10
        for number, (row, texts) in enumerate(zip(table.rows, table.texts, strict=True)):
            wraps = short > 0 and row.kind != "heading"
            self.setRowHeight(number, max(line, *map(self._wrapped_height, texts, widths)) if wraps else line)
        bar = self.horizontalScrollBar().sizeHint().height() if sum(widths) > room else 0
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + self.verticalHeader().length() + bar + 2)

    def _wrapped_height(self, text: str, width: int) -> int:
        """Qt's own hint overlooks the style sheet's padding, and so cuts off a last line."""
        return self.fontMetrics().boundingRect(0, 0, width - PADDING, 0, Qt.TextFlag.TextWordWrap, text).height() + 10

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def copy(self) -> None:
        self.copy_wanted.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

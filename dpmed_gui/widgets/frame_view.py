"""A DataFrame of any size in a table view. Only the cells on show are ever turned into text."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QLocale, QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from dpmed.spec import label_of
from dpmed_gui.widgets.basics import plain_tip
from dpmed_gui.widgets.dragging import Press
from dpmed_gui.widgets.theme import theme

if TYPE_CHECKING:
    import pandas as pd

    from dpmed.data.table import Table

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
BLOCK_ROWS = 64
MOST_BLOCKS = 2000
MEASURED_COLUMNS = 30
LONGEST_NAME = 36
CELL_MARGINS = 20
MISSING = "·"
# Plain integers, since Qt asks for every role of every cell and enums compare slowly.
DISPLAY, ALIGNMENT, BACKGROUND, TOOL_TIP = (
    int(getattr(Qt.ItemDataRole, f"{name}Role")) for name in ("Display", "TextAlignment", "Background", "ToolTip")
)
LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)


def _text(cell: Any, labels: Mapping[Any, str]) -> str:
    text = label_of(cell).removesuffix(" 00:00:00")
    return f"{text} ({labels[cell]})" if labels and cell in labels else text


class FrameModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self._frame: Any = None
        self._rows = 0
        self.names: list[str] = []
        self.selected: Collection[str] = ()
        self._alignments: list[int] = []
        self._labels: Mapping[str, str] = {}
        self._value_labels: Mapping[str, Mapping[Any, str]] = {}
        self._marks: Mapping[str, str] = {}
        self._blocks: dict[tuple[int, int], list[str]] = {}

    def set_frame(self, frame: pd.DataFrame | None, about: Table | None = None) -> None:
        """`about` gives the labels of the columns and of their values."""
        self.beginResetModel()
        self._frame, self._blocks = frame, {}
        self._labels, self._value_labels = (about.labels, about.value_labels) if about else ({}, {})
        self._rows = 0 if frame is None else len(frame)
        self.names = [] if frame is None else [str(name) for name in frame.columns]
        self._alignments = [] if frame is None else [RIGHT if each.kind in "iuf" else LEFT for each in frame.dtypes]
        self.endResetModel()

    def mark_columns(self, marks: Mapping[str, str]) -> None:
        """Tint these columns, and write a word, such as their role, under their names."""
        self._marks = marks
        if self.names:
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(self.names) - 1)

    def rowCount(self, parent: Index = ROOT) -> int:
        return self._rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.names)

    def block(self, number: int, column: int) -> list[str]:
        if (number, column) not in self._blocks:
            if len(self._blocks) > MOST_BLOCKS:
                self._blocks.clear()
            cells = self._frame.iloc[number * BLOCK_ROWS : (number + 1) * BLOCK_ROWS, column]
            pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
            labels = self._value_labels.get(self.names[column], {})
            self._blocks[number, column] = [MISSING if absent else _text(cell, labels) for cell, absent in pairs]
        return self._blocks[number, column]

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role == DISPLAY:
            number, within = divmod(index.row(), BLOCK_ROWS)
            return self.block(number, index.column())[within]
        if role == ALIGNMENT:
            return self._alignments[index.column()]
        if role == BACKGROUND and self.names[index.column()] in self.selected:
            return QColor(theme.colours.good_ground)
        if role == BACKGROUND and self.names[index.column()] in self._marks:
            return QColor(theme.colours.info_ground)
        return None

    def text_to_copy(self, index: Index) -> str:
        """A spreadsheet reads a number by the computer's own decimal mark, and must not run text as a formula."""
        from dpmed.report.writers.delimited import as_text

        cell, text = self._frame.iloc[index.row() : index.row() + 1, index.column()], self.data(index)
        if cell.isna().all():
            return ""
        is_number = cell.dtype.kind in "iuf" and text == label_of(cell.iloc[0])
        return text.replace(".", QLocale().decimalPoint()) if is_number else as_text(text)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, ALIGNMENT, TOOL_TIP):
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(self._frame.index[section]) if role == DISPLAY and section < self._rows else None
        if section >= len(self.names):
            return None
        name = self.names[section]
        if role == DISPLAY:
            short = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 12]}…{name[-11:]}"
            return f"{short}\n{self._marks.get(name, '')}" if self._marks else short
        return self._alignments[section] if role == ALIGNMENT else plain_tip(self._labels.get(name) or name)


class _Header(QHeaderView):
    """It is told its size, where Qt's would ask the model about two hundred sections."""

    hint = QSize()

    def sizeHint(self) -> QSize:
        return self.hint

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)  # see FrameView's


class _NamesHeader(_Header):
    dragged = Signal()  # from the section that was last pressed, and not from its edge

    def __init__(self, parent: QTableView) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._press, self._on_section = Press(), False
        self.sectionPressed.connect(self._note_section)

    def _note_section(self) -> None:
        self._on_section = True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._on_section = False
        self._press.begin(event)
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._on_section and self._press.became_drag(event):
            self.dragged.emit()
        else:
            super().mouseMoveEvent(event)


class FrameView(QTableView):
    def __init__(self, name: str = "Data") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.frame_model = FrameModel()
        self.frame_model.setParent(self)
        self.heading, self._numbers = _NamesHeader(self), _Header(Qt.Orientation.Vertical, self)
        self.setHorizontalHeader(self.heading)
        self.setVerticalHeader(self._numbers)
        self.setModel(self.frame_model)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        # A wide selection makes the header ask about every row.
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setResizeContentsPrecision(0)
        self.horizontalHeader().setDefaultSectionSize(130)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)

    def set_frame(self, frame: pd.DataFrame | None, about: Table | None = None) -> None:
        metrics, rows = self.fontMetrics(), [] if frame is None else [*frame.index[:BLOCK_ROWS], *frame.index[-1:]]
        self._numbers.hint = QSize(max((metrics.horizontalAdvance(str(row)) for row in rows), default=0) + 24, 0)
        lines = 1 + any("\n" in str(name) for name in ([] if frame is None else frame.columns))
        self.heading.hint = self.heading.hint.expandedTo(QSize(0, lines * metrics.height() + 14))
        self.frame_model.set_frame(frame, about)
        for column, name in enumerate([] if frame is None else frame.columns[:MEASURED_COLUMNS]):
            self.setColumnWidth(column, self._width_for(f"{name}m", *self.frame_model.block(0, column)))

    def _width_for(self, *texts: str) -> int:
        return min(self.fontMetrics().horizontalAdvance(max(texts, key=len)) + CELL_MARGINS, 280)

    def mark_columns(self, marks: Mapping[str, str]) -> None:
        self.heading.hint = QSize(0, (1 + bool(marks)) * self.fontMetrics().height() + 14)
        self.frame_model.mark_columns(marks)
        for column, name in enumerate(self.frame_model.names):
            if name in marks:
                needed = self._width_for(f"{name}mm", f"{marks[name]}m")
                self.setColumnWidth(column, max(self.columnWidth(column), needed))
        self.updateGeometries()
        self.viewport().update()

    def select_columns(self, names: Collection[str]) -> None:
        self.frame_model.selected = names
        self.viewport().update()

    def scroll_to_column(self, name: str) -> None:
        """To the middle, unless all of it can be seen already."""
        if name in self.frame_model.names:
            column, bar = self.frame_model.names.index(name), self.horizontalScrollBar()
            left, spare = self.columnViewportPosition(column), self.viewport().width() - self.columnWidth(column)
            if not 0 <= left <= spare:
                bar.setValue(bar.value() + left - max(spare, 0) // 2)

    def copy(self) -> None:
        if (index := self.currentIndex()).isValid():
            QApplication.clipboard().setText(self.frame_model.text_to_copy(index))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """In a dialog there is no Edit menu to call `copy`."""
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Entered through Python, it takes the GIL once, and does not queue behind a worker for every cell."""
        super().paintEvent(event)

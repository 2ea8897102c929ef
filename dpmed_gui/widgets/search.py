"""Narrowing a list to the rows that have every word typed."""

from collections.abc import Sequence

from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QLineEdit, QListView

SEARCH_FROM = 12  # rows


def search_box(name: str, prompt: str) -> QLineEdit:
    box = QLineEdit(placeholderText=prompt)
    box.setAccessibleName(name)
    box.setAcceptDrops(False)  # a dropped file is for the window
    return box


def narrow(view: QListView, texts: Sequence[str], query: str) -> None:
    """The best match is selected: the query itself, or else the first that begins with it."""
    words = query.casefold().split()
    found = {row: text for row, text in enumerate(map(str.casefold, texts)) if all(word in text for word in words)}
    for row in range(len(texts)):
        if view.isRowHidden(row) == (row in found):
            view.setRowHidden(row, row not in found)
    if words:
        whole = " ".join(words)
        ranks = {
            row: (not f"{text} ".startswith(f"{whole} "), not text.startswith(whole)) for row, text in found.items()
        }
        best = view.model().index(min(ranks, key=ranks.__getitem__, default=-1), 0)
        view.selectionModel().setCurrentIndex(best, QItemSelectionModel.SelectionFlag.ClearAndSelect)

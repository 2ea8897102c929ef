"""A user's hand, which sends real mouse events and counts them.

A press or a drag is one click, a list that is opened and chosen from is two, and a file dialog is two. Keys are free,
but a click into the box that takes them is not.
"""

import warnings
from unittest.mock import patch

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDrag, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dpmed_gui.widgets import dragging

LEFT, PLAIN, CTRL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier


def row_of(view, name):
    """Where a column is in a list of them. It must be in sight."""
    return view.viewport(), view.visualItemRect(view.item(view.names.index(name))).topLeft() + QPoint(40, 6)


def heading_of(table, name):
    heading, section = table.heading, table.frame_model.names.index(name)
    return heading.viewport(), QPoint(heading.sectionViewportPosition(section) + heading.sectionSize(section) // 2, 10)


def _spot(target):
    widget, place = target if isinstance(target, tuple) else (target, target.rect().center())
    assert widget.isEnabled()
    assert widget.visibleRegion().contains(place)
    return widget, place


class Hand:
    def __init__(self, settle, answers):
        self.clicks, self._settle, self._answers = 0, settle, answers

    def click(self, target, keys=PLAIN):
        widget, place = _spot(target)
        self.clicks += 1
        if widget.focusPolicy().value & Qt.FocusPolicy.ClickFocus.value:
            widget.setFocus()
        QTest.mouseClick(widget, LEFT, keys, place)
        self._settle()

    def type(self, text):
        for key in text:
            QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab if key == "\t" else key)
        self._settle()

    def press(self, key):
        QTest.keyClick(QApplication.activePopupWidget() or QApplication.focusWidget(), key)
        self._settle()

    def choose(self, combo, text):
        """The entry that begins so. One that is out of sight is searched for."""
        if not (view := combo.view()).isVisible():
            self.click(combo)
        index = combo.model().index(combo.findText(text, Qt.MatchFlag.MatchStartsWith), 0)
        assert index.isValid()
        if not view.viewport().rect().contains(view.visualRect(index)):
            QTest.keyClicks(view, text)
        QApplication.processEvents()
        QTest.mouseMove(view.viewport(), place := view.visualRect(index).topLeft() + QPoint(30, 6))
        self.click((view.viewport(), place))
        assert not view.isVisible()

    def choose_in_menu(self, text):
        menu = QApplication.activePopupWidget()
        self.click((menu, menu.actionGeometry(next(each for each in menu.actions() if each.text() == text)).center()))

    def file_dialog(self, opener, path):
        self._answers.queue.append(path)
        self.click(opener)
        self.clicks += 2

    def drag(self, source, target, keys=PLAIN):
        """The offscreen platform carries no drag, so its events are handed from the one widget to the other here."""
        (widget, start), (goal, end), drags = _spot(source), _spot(target), []

        class Carried(QDrag):
            def exec(self, actions):
                drags.append(self)
                for kind, place in ((QDragEnterEvent, end), (QDropEvent, QPointF(end))):
                    QApplication.sendEvent(goal, kind(place, actions, self.mimeData(), LEFT, keys))

        self.clicks += 1
        with patch.object(dragging, "QDrag", Carried), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*QDragEnterEvent")  # PySide 6.9 has only this constructor
            QTest.mousePress(widget, LEFT, keys, start)
            for step in (2, 15, 30):
                if not drags:
                    QTest.mouseMove(widget, start + QPoint(step, 0))
            QTest.mouseRelease(widget, LEFT, keys, QPoint(-9, -9))
        assert drags
        self._settle()

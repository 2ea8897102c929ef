"""Collecting garbage on the UI thread alone, since a Qt object that is freed on a worker's thread can crash."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

# Often, since each figure of a report leaves thousands of objects in cycles, and freeing several figures' is felt.
EVERY_MS = 50
NEW_OBJECTS = 3000
MOST_TICKS_BETWEEN = 200


class Collector(QObject):
    """Stands in for automatic collection, which `launch` turns off."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ticks = self._modules = 0
        timer = QTimer(self, interval=EVERY_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        self._ticks += 1
        if len(sys.modules) != self._modules:
            # What an import made lives for ever, and walking through it would stall the window.
            self._modules = len(sys.modules)
            gc.freeze()
        elif gc.get_count()[0] > NEW_OBJECTS or self._ticks >= MOST_TICKS_BETWEEN:
            self._ticks = 0
            gc.collect()

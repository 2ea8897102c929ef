"""A notice with a button beneath its text for each way forward."""

from collections.abc import Callable, Mapping
from textwrap import fill

from PySide6.QtWidgets import QPushButton

from dpmed_gui.widgets.basics import button, plain_tip, without_mnemonic
from dpmed_gui.widgets.focus import order_tab_stops
from dpmed_gui.widgets.layouts import clear, column, row
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.widgets.theme import SMALL

LONGEST_LABEL, LINE_LENGTH = 100, 36  # of a button


class OfferNotice(Notice):
    """Its buttons go when it says anything else."""

    def __init__(self) -> None:
        self.buttons: list[QPushButton] = []
        self._buttons = column(gap=SMALL)
        super().__init__()
        self.line.removeWidget(self.label)
        self.line.insertLayout(1, column(self.label, row(self._buttons, None)), 1)

    def say(self, text: str, tone: str = "info", action: tuple[str, Callable[[], object]] | None = None) -> None:
        clear(self._buttons)
        self.buttons = []
        super().say(text, tone, action)

    def offer(self, ways: Mapping[str, Callable[[], object]]) -> None:
        half = LONGEST_LABEL // 2
        for label, take in ways.items():
            short = label if len(label) <= LONGEST_LABEL else f"{label[:half]}…{label[-half:]}"
            self.buttons.append(made := button(without_mnemonic(fill(short, LINE_LENGTH)), take))
            made.setAccessibleName(label)
            made.setToolTip(plain_tip(label) if short != label else "")
            self._buttons.addWidget(made)
        if ways:
            order_tab_stops(self)

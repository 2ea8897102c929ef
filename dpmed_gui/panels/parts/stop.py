"""What stopped the analysis, with a button for each way forward."""

from functools import partial
from textwrap import fill

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton

from dpmed.errors import InputError, Offer
from dpmed.spec.reading import Reading
from dpmed_gui.widgets.basics import button, plain_tip, without_mnemonic
from dpmed_gui.widgets.focus import order_tab_stops, reveal
from dpmed_gui.widgets.layouts import clear, column, row
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.widgets.theme import SMALL
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import DESIGN_ROLES

LONGEST_LABEL, LINE_LENGTH = 100, 36


class StopNotice(Notice):
    setting_wanted = Signal(str)  # one whose value only the user can give, or a role that may be out of sight

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown: tuple[object, ...] = ()
        self.buttons: list[QPushButton] = []
        self._buttons = column(gap=SMALL)
        self.line.removeWidget(self.label)
        self.line.insertLayout(1, column(self.label, row(self._buttons, None)), 1)
        workspace.plan_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        problem = self._workspace.problem
        stop = problem if problem and problem.offers else None
        if (shown := (str(stop), stop.offers, self._workspace.path) if stop else ()) != self._shown:
            self._shown = shown
            self._show(stop)

    def _show(self, stop: InputError | None) -> None:
        clear(self._buttons)
        self.buttons = [self._button(offer) for offer in (stop.offers if stop else ())]
        for each in self.buttons:
            self._buttons.addWidget(each)
        self.say("\n\n".join(filter(None, [stop.text, stop.fix])) if stop else "", "problem")
        if stop:
            order_tab_stops(self)
            reveal(self)

    def _button(self, offer: Offer) -> QPushButton:
        label = offer.label + "…" * bool(offer.asks)
        half = LONGEST_LABEL // 2
        short = label if len(label) <= LONGEST_LABEL else f"{label[:half]}…{label[-half:]}"
        made = button(without_mnemonic(fill(short, LINE_LENGTH)), partial(self._take, offer))
        made.setAccessibleName(label)
        made.setToolTip(plain_tip(label) if short != label else "")
        made.setEnabled(self._workspace.path is not None or not (_rereads(offer) or offer.asks == "build"))
        return made

    def _take(self, offer: Offer) -> None:
        self._workspace.edit(**offer.settings)
        if _rereads(offer):
            self._workspace.command_wanted.emit("Reload the data")
        if offer.asks == "build":
            self._workspace.command_wanted.emit("Build the table")
        elif offer.asks:
            self.setting_wanted.emit(offer.asks)
        elif role := next(filter(offer.settings.get, DESIGN_ROLES), None):
            self.setting_wanted.emit(role)


def _rereads(offer: Offer) -> bool:
    return any(setting in Reading.model_fields for setting in offer.settings)

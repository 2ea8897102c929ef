"""When the mediator was measured: proposed from its visit, until the user types another time."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec import label_of
from dpmed.wording import people
from dpmed_gui.importing.condition_list import number_in
from dpmed_gui.importing.forms import text_box
from dpmed_gui.widgets.basics import Label
from dpmed_gui.widgets.layouts import column
from dpmed_gui.widgets.theme import SMALL


class MediatorTime(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.box, self.hint = text_box("Mediator's time"), Label(kind="hint")
        self._subject: object = None
        self.setLayout(column(self.box, self.hint, gap=SMALL))
        self.box.textEdited.connect(self.edited)

    def typed(self) -> float | None:
        if not (text := self.box.text().strip()):
            return None
        if (time := number_in(text, "The mediator's time", "28 or 1.5")) < 0:
            raise InputError("The mediator's time cannot be negative.")
        return time

    def settle(self, table: Table, time: str, mediators: tuple[str, ...], subject: object) -> float | None:
        """The typed time, or else the proposal. What was typed goes when its `subject`, such as the visit, changes."""
        if self._subject not in (None, subject):
            self.box.clear()
        self._subject = subject
        timing, typed = table.timing(time, mediators), self.typed()
        if timing:
            latest, usual = (f"{timing.unit} {label_of(each)}" for each in (timing.latest, timing.usual))
            self.box.setPlaceholderText(f"Proposed: {latest}")
            said = f"{latest.capitalize()} is {timing.basis}." + f" Half were measured by {usual}." * (usual != latest)
        else:
            self.box.setPlaceholderText(f"In the units of {time}")
            said = "The data do not show when the mediator was measured, or in what unit the time is."
        chosen = timing.latest if timing and typed is None else typed
        if chosen is not None and (early := int((table.frame[time] < chosen).sum())):
            said += (
                f"\nFollow-up ends before {label_of(chosen)} for {people(early)} of {len(table.frame):,}. They stay in "
                "the analysis, and their events belong to the direct effect."
            )
        self.hint.setText(said)
        return chosen

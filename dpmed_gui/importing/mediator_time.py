"""When the mediator was measured: proposed from its visit, until the user types another time."""

from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec import label_of
from dpmed.spec.recipe import EVENT, Measure
from dpmed.wording import counted, people
from dpmed_gui.importing.condition_list import number_in
from dpmed_gui.importing.forms import text_box
from dpmed_gui.widgets.basics import Label


class MediatorTime:
    def __init__(self) -> None:
        self.box, self.hint = text_box("Mediator's time"), Label(kind="hint")
        self._subject: object = None
        self.withdraw()

    def withdraw(self) -> None:
        """The proposal goes while the recipe is unfinished."""
        self.box.setPlaceholderText("")
        self.hint.setText("When the mediator was measured, or its window ends. It is proposed from its visit.")

    def typed(self) -> float | None:
        if not (text := self.box.text().strip()):
            return None
        if (time := number_in(text, "The mediator's time", "28 or 1.5")) < 0:
            raise InputError("The mediator's time cannot be negative.")
        return time

    def settle(self, table: Table, measure: Measure, mediators: tuple[str, ...], subject: object) -> float | None:
        """The typed time, or else the proposal. What was typed goes when its `subject`, such as the visit, changes."""
        if self._subject not in (None, subject):
            self.box.clear()
        self._subject = subject
        timing, typed = table.timing(measure.name, mediators), self.typed()
        if timing:
            latest, usual = (f"{timing.unit} {label_of(each)}" for each in (timing.latest, timing.usual))
            self.box.setPlaceholderText(f"Proposed: {latest}")
            said = f"{latest.capitalize()} is {timing.basis}." + f" Half were measured by {usual}." * (usual != latest)
        else:
            self.box.setPlaceholderText(f"In the units of {measure.name}")
            said = "The data do not show when the mediator was measured, or in what unit the time is."
        chosen = timing.latest if timing and typed is None else typed
        if chosen is not None and (early := table.frame[measure.name] <= chosen).any():
            events = table.frame[measure.status_name] == EVENT
            said += (
                f"\nBy {label_of(chosen)}, follow-up has ended for {early.sum():,} of {people(len(early))}, with "
                f"{(early & events).sum():,} of the {counted(int(events.sum()), 'event')}. They stay in the analysis, "
                "and those events belong to the direct effect."
            )
        self.hint.setText(said)
        return chosen

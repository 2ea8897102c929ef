"""When the mediator was measured: proposed from its visit, until the user types another time."""

from collections.abc import Callable
from functools import partial
from math import inf

from dpmed.data.table import Table, Timing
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
        self.cost = ""  # of the time that is chosen, in events that the mediator cannot explain
        self.ways: dict[str, Callable[[], object]] = {}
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
        self.hint.setText(said)
        chosen = timing.latest if timing and typed is None else typed
        self.cost = "" if chosen is None else _cost(table, measure, chosen, timing.unit if timing else "time")
        self.ways = {}
        if timing and _has_usual_time(table, measure, mediators, timing):
            self._weigh_usual_time(table, measure, timing, chosen)
        return chosen

    def _weigh_usual_time(self, table: Table, measure: Measure, timing: Timing, chosen: float | None) -> None:
        early, at_latest = (_events_by(table, measure, time) for time in (timing.usual, timing.latest))
        if early == at_latest or chosen not in (timing.usual, timing.latest):
            return
        latest, usual = (f"{timing.unit} {label_of(each)}" for each in (timing.latest, timing.usual))
        risk = (
            f"{people(timing.later or 0)} had it measured after {usual}, {timing.after_event:,} of them on or after "
            "the day of their event, which it cannot have caused."
        )
        if chosen == timing.latest:
            self.cost += f"\n\nAt {usual}, when half had been measured, that is {counted(early, 'event')}. But {risk}"
            self.ways = {f"Take the usual time, {usual}": partial(self._take, label_of(timing.usual))}
        else:
            self.cost = f"{self.cost}\n\n{risk}".strip()
            self.ways = {f"Take the safe time, {latest}": partial(self._take, "")}

    def _take(self, text: str) -> None:
        self.box.setText(text)
        self.box.textEdited.emit(text)


def _events_by(table: Table, measure: Measure, time: float) -> int:
    return int(((table.frame[measure.name] <= time) & (table.frame[measure.status_name] == EVENT)).sum())


def _cost(table: Table, measure: Measure, time: float, unit: str) -> str:
    if not (early := _events_by(table, measure, time)):
        return ""
    events = counted(_events_by(table, measure, inf), "event")
    return (
        f"Of the {events}, {early:,} had happened by the mediator's time ({unit} {label_of(time)}). "
        "Such events count towards the direct effect."
    )


def _has_usual_time(table: Table, measure: Measure, mediators: tuple[str, ...], timing: Timing) -> bool:
    """Whether its count of those measured later is known, and holds for every mediator."""
    timings = (table.timings[measure.name][name] for name in mediators)
    return timing.later is not None and all(each == timing or each.latest <= timing.usual for each in timings)

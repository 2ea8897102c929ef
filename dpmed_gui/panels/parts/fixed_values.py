"""The values at which the mediators are fixed: a slider for an amount, and a list for levels."""

from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Signal

from dpmed.analysis.controlled import fixed_labels
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.data.fixed_values import MOST_DISTINCT_AS_LEVELS, fixed_values, label_at
from dpmed.data.trial import Mediator
from dpmed.numbers import significant_decimals
from dpmed.spec import Spec, label_of
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.panels.parts.outputs import Output
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.panels.parts.sliders import SliderField
from dpmed_gui.widgets.basics import Label
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.focus import order_tab_stops
from dpmed_gui.widgets.layouts import column
from dpmed_gui.widgets.slider import Span

HELP = "By default, the control arm's median or commonest level."
OTHER_MEDIATORS = "The mediators have been changed. Run again to choose their values."


class Choices(NamedTuple):
    usual: tuple[str, ...]  # for every mediator, in the user's order
    offered: dict[int, tuple[str, Span | list[str]]]  # a title and the values, by the place of each of this fit's


def _values_of(mediator: Mediator) -> Span | list[str]:
    if mediator.levels or (len(mediator.lattice) <= MOST_DISTINCT_AS_LEVELS and mediator.lattice.single.all()):
        return [label_at(mediator, value) for value in mediator.lattice.values]
    seen = mediator.values[mediator.seen]
    decimals = 0 if (seen == seen.round()).all() else significant_decimals(mediator.sd, 3)
    return Span(float(seen.min()), float(seen.max()), decimals)


def _choices(result: Fitted, fit: Fit) -> Choices:
    """Mediators that are taken one at a time have a fit each, and one list of values between them."""
    alike = [each for each in result.fits if each.comparison.key[::2] == fit.comparison.key[::2]]
    usual = tuple(label for each in alike for label in fixed_labels(each, fixed_at=()).values())
    return Choices(usual, {each.place: (each.label, _values_of(each)) for each in fit.trial.listed_mediators})


class FixedValues(Output):
    """It never fades, since it is what is being dragged."""

    touched = Signal(int)  # with the mediator's place

    def __init__(self, page: ResultPage) -> None:
        super().__init__(_choices)
        self._page, self._workspace, self._choices = page, page.workspace, Choices((), {})
        self.sliders: dict[int, SliderField] = {}
        self.lists: dict[int, Field] = {}
        self._fields, self._help = column(), Label(HELP, "hint")
        self.setLayout(column(self._fields, self._help))

    def wait(self, blank: bool) -> None:
        self.built_from = None
        if blank:
            self.setEnabled(False)

    def _in_force(self) -> list[str]:
        usual, given = self._choices.usual, self._workspace.result.spec.fixed_at if self._workspace.result else ()
        return list(given * len(usual) if len(given) == 1 else given if len(given) == len(usual) else usual)

    def _read(self, place: int, as_number: bool, spec: Spec) -> Any:
        values = self._choices.offered.get(place, ("", None))[1]
        if not as_number:
            return self._in_force()[place] if isinstance(values, list) else None
        try:
            value = float(label := self._in_force()[place])
        except (IndexError, ValueError):  # it is another result's, and is about to be replaced
            return 0.0
        is_usual = isinstance(values, Span) and label == self._choices.usual[place]
        return round(value, values.decimals + 1) if is_usual and isinstance(values, Span) else value

    def _write(self, place: int, value: Any) -> dict[str, Any]:
        labels, result = self._in_force(), self._workspace.result
        labels[place] = self._choices.usual[place] if value is None else label_of(value)
        for each in result.plan.comparisons if result else ():
            fixed_values(each.trial, labels)
        return {"fixed_at": tuple(labels)}

    def _add_fields(self, place: int) -> None:
        write = partial(self._write, place)
        self.sliders[place] = SliderField(
            self._page, "fixed_at", "", "", read=partial(self._read, place, True), write=write
        )
        self.lists[place] = Field(
            self._workspace, "fixed_at", "", Combo(""), "", read=partial(self._read, place, False), write=write
        )
        slider = self.sliders[place].slider
        for signal in (slider.tracks[0].sliderPressed, slider.edited, self.lists[place].editor.edited):
            signal.connect(lambda: self.touched.emit(place))
        self._fields.addWidget(self.sliders[place])
        self._fields.addWidget(self.lists[place])
        order_tab_stops(self._page)

    def _show(self, value: Choices) -> None:
        self._choices, result = value, self._workspace.result
        for place in range(len(self.sliders), len(value.usual)):
            self._add_fields(place)
        for place, slider in self.sliders.items():
            (title, values), levels = value.offered.get(place, ("", None)), self.lists[place]
            for field, wanted in ((slider, isinstance(values, Span)), (levels, isinstance(values, list))):
                field.title.setText(title)
                field.setVisible(wanted)
            for control in (*slider.slider.tracks, *slider.slider.boxes, levels.editor):
                control.setAccessibleName(f"Fixed value of {title}")
            if isinstance(values, Span):
                slider.set_span(values)
            elif values:
                levels.editor.set_options({each: each for each in values}, self._in_force()[place])
        self.setEnabled(same := bool(result and result.spec.mediator == self._workspace.spec.mediator))
        self._help.say(HELP if same else OTHER_MEDIATORS)

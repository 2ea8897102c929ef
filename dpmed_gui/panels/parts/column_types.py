"""Whether each covariate is an amount or a category, and whether a mediator's levels have an order."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from dpmed.analysis.plan import Plan
from dpmed_gui.widgets.basics import Label, OneLine, show_if
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.focus import order_tab_stops, reveal
from dpmed_gui.widgets.layouts import boxed, column, row
from dpmed_gui.widgets.theme import SMALL
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import TYPES, defaults_of

LINES_A_TURN = 8  # making fifty at once would be felt


class _Types(QWidget):
    def __init__(self, workspace: Workspace, title: str, help_text: str, kinds: dict[str, str]) -> None:
        super().__init__()
        self.workspace, self._kinds = workspace, kinds
        self.combos: dict[str, Combo] = {}
        self._lines: dict[str, QWidget] = {}
        self._list, self.problem = column(gap=SMALL), Label(kind="problem")
        self.setLayout(column(Label(title, "strong"), self._list, self.problem, Label(help_text, "hint"), gap=3))
        self._next_turn = QTimer(self, singleShot=True, interval=5)
        self._next_turn.timeout.connect(self._refresh)
        workspace.spec_changed.connect(self._refresh)
        workspace.plan_changed.connect(self._refresh)
        self._refresh()

    def _names(self) -> Sequence[str]:
        raise NotImplementedError

    def _as_read(self, plan: Plan) -> dict[str, str]:
        """The type that each column was taken to have."""
        raise NotImplementedError

    def _problem(self) -> str:
        return ""

    def _refresh(self) -> None:
        spec, plan, names = self.workspace.spec, self.workspace.plan, self._names()
        for name in set(self.combos) - set(names):
            del self.combos[name]
            (line := self._lines.pop(name)).hide()
            line.deleteLater()
        read = self._as_read(plan) if plan else {}
        if added := [name for name in names if name not in self.combos]:
            for name in added[:LINES_A_TURN]:
                self._add_line(name)
            if added[LINES_A_TURN:]:
                self._next_turn.start()
            else:
                order_tab_stops(self.parentWidget() or self)
        for name in self.combos:
            stated = next((kind for kind in self._kinds if name in getattr(spec, kind)), None)
            found = f": {read[name]}" if name in read and not stated else ""
            self.combos[name].set_options({None: f"Auto{found}", **self._kinds}, stated)
        if (problem := self._problem()) and problem != self.problem.text():
            reveal(self.problem)
        self.problem.say(problem)
        show_if(self, bool(names or problem))

    def _add_line(self, name: str) -> None:
        combo = self.combos[name] = Combo(f"Type of {name}")
        combo.edited.connect(partial(self._state, name))
        self._lines[name] = boxed(row(OneLine(name), combo, stretches=(1, 1)))
        self._list.addWidget(self._lines[name])

    def _changes(self, name: str, chosen: str | None) -> dict[str, Any]:
        others = {kind: [each for each in getattr(self.workspace.spec, kind) if each != name] for kind in TYPES}
        return {kind: names + [name] * (kind == chosen) for kind, names in others.items()}

    def _state(self, name: str) -> None:
        self.workspace.edit(**self._changes(name, self.combos[name].value()))


class CovariateTypes(_Types):
    def __init__(self, workspace: Workspace) -> None:
        kinds = {kind: kind.title() for kind in TYPES}
        super().__init__(workspace, "Their types", "Codes, such as site numbers, are categorical.", kinds)

    def _names(self) -> Sequence[str]:
        return self.workspace.spec.covariates

    def _as_read(self, plan: Plan) -> dict[str, str]:
        return {each.name: TYPES[each.levels is not None] for each in plan.comparisons[0].randomised.covariates}

    def _problem(self) -> str:
        error = next(filter(None, map(self.workspace.problem_with, TYPES)), None)
        return str(error.fix if error and error.offers else error or "")


class MediatorTypes(_Types):
    """Only for those with so few values that they may be categories."""

    _with_levels: Sequence[str] = ()
    _in_order: str | None = None

    def __init__(self, workspace: Workspace) -> None:
        help_text = "Nominal levels, such as ways to travel, have no order."
        super().__init__(workspace, "Ordered or unordered (nominal)", help_text, {"categorical": "Unordered"})

    def offer(self, with_levels: Sequence[str], in_order: str | None) -> None:
        """`in_order` is the one that `mediator_order` is about."""
        self._with_levels, self._in_order = with_levels, in_order
        self._refresh()

    def _names(self) -> Sequence[str]:
        spec = self.workspace.spec
        return [name for name in spec.mediator if name in (*self._with_levels, *spec.categorical)]

    def _as_read(self, plan: Plan) -> dict[str, str]:
        mediators = (each for comparison in plan.comparisons for each in comparison.trial.mediators)
        return {each.name: "unordered" if each.unordered else "ordered" for each in mediators}

    def _changes(self, name: str, chosen: str | None) -> dict[str, Any]:
        return super()._changes(name, chosen) | defaults_of(
            *["mediator_order"] * bool(chosen and name == self._in_order)
        )

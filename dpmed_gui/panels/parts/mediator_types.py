"""Whether a mediator's levels have an order."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from dpmed_gui.panels.parts.role_changes import with_type
from dpmed_gui.widgets.basics import Label, OneLine, show_if
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.focus import order_tab_stops
from dpmed_gui.widgets.layouts import boxed, column, row
from dpmed_gui.widgets.theme import SMALL
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import defaults_of


class MediatorTypes(QWidget):
    """Only for those with so few values that they may be categories."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.combos: dict[str, Combo] = {}
        self._lines: dict[str, QWidget] = {}
        self._with_levels: Sequence[str] = ()
        self._in_order: str | None = None
        self._list = column(gap=SMALL)
        self.setLayout(column(Label("Ordered or unordered (nominal)", "strong"), self._list, gap=3))
        self.setToolTip("Nominal levels, such as ways to travel, have no order.")
        workspace.plan_changed.connect(self._refresh)
        self._refresh()

    def offer(self, with_levels: Sequence[str], in_order: str | None) -> None:
        """`in_order` is the one that `mediator_order` is about."""
        self._with_levels, self._in_order = with_levels, in_order
        self._refresh()

    def _refresh(self) -> None:
        spec, plan = self.workspace.spec, self.workspace.plan
        names = [name for name in spec.mediator if name in (*self._with_levels, *spec.categorical)]
        for name in set(self.combos) - set(names):
            del self.combos[name]
            (line := self._lines.pop(name)).hide()
            line.deleteLater()
        mediators = [each for comparison in plan.comparisons for each in comparison.trial.mediators] if plan else []
        read = {each.name: "unordered" if each.unordered else "ordered" for each in mediators}
        for name in names:
            if name not in self.combos:
                self._add_line(name)
            stated = "categorical" if name in spec.categorical else None
            found = f": {read[name]}" if name in read and not stated else ""
            self.combos[name].set_options({None: f"Auto{found}", "categorical": "Unordered"}, stated)
        show_if(self, bool(names))

    def _add_line(self, name: str) -> None:
        combo = self.combos[name] = Combo(f"Type of {name}")
        combo.edited.connect(partial(self._state, name))
        self._lines[name] = boxed(row(OneLine(name), combo, stretches=(1, 1)))
        self._list.addWidget(self._lines[name])
        order_tab_stops(self.parentWidget() or self)

    def _state(self, name: str) -> None:
        chosen = self.combos[name].value()
        order = defaults_of(*["mediator_order"] * bool(chosen and name == self._in_order))
        self.workspace.edit(**with_type(self.workspace.spec, (name,), chosen) | order)

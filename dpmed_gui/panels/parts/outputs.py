"""Cards that show something worked out from a result: a table, a figure, a sentence or a verdict."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import subgroup_name
from dpmed.errors import InputError
from dpmed.report.document import Table
from dpmed.report.figures.model import Figure
from dpmed.spec.figure_look import FIGURES
from dpmed_gui.panels.parts.sharing import Sharing
from dpmed_gui.plots.canvas import Canvas
from dpmed_gui.plots.customising import CustomiseDialog
from dpmed_gui.widgets.basics import Label, show_if, tool_button
from dpmed_gui.widgets.layouts import add, column
from dpmed_gui.widgets.surfaces import Card, Notice
from dpmed_gui.widgets.table_view import TableView
from dpmed_gui.widgets.veil import Veil
from dpmed_gui.workspace import Workspace

Builder = Callable[[Fitted, Fit], Any]
_made = count()


def about_whom(result: Fitted, fit: Fit) -> str:
    """Begins a sentence, since a subgroup's answer must not be read as the trial's."""
    return "" if fit.comparison.subgroup is None else f"Subgroup {subgroup_name(result.plan, fit.comparison)}. "


def all_unless_subgroup(fit: Fit) -> Fit | None:
    """For a table that can hold every arm and mediator, but only one subgroup."""
    return None if fit.comparison.subgroup is None else fit


class Output(QWidget):
    """`build` is called off the UI thread. It gives None where the output does not apply, which hides it."""

    shows_one_fit = True

    def __init__(self, build: Builder | None, *, live: Builder | bool = False) -> None:
        """With `live` it follows a dragged slider, on few draws and by that builder if one is given."""
        super().__init__()
        self._build, self._live = build, build if live is True else live or None
        self.order = next(_made)  # outputs are worked out in the order in which they were made
        self.value: Any = None
        self.built_from: tuple[Fitted, Fit] | None = None  # None while it is waiting or rough
        self.veil = Veil(self)  # numbers from earlier settings must not pass for those of the settings on show

    @property
    def is_live(self) -> bool:
        return self._live is not None

    def compute(self, result: Fitted, fit: Fit, rough: bool = False) -> Any:
        build = self._live if rough else self._build
        try:
            value = build(result, fit) if build else None
        except InputError as reason:
            return reason
        if not isinstance(value, Figure):
            return value
        # A figure is made from one fit, so it knows neither its name among the others nor that it is out of date.
        name = result.name_of(fit) if self.shows_one_fit else ""
        return replace(value, title=f"{value.title}: {name}" if name else value.title, warnings=tuple(result.warnings))

    def present(self, value: Any, built_from: tuple[Fitted, Fit] | None = None) -> None:
        self.value, self.built_from = value, built_from
        self.veil.lift()
        show_if(self, value is not None)
        if value is not None:
            self._show(value)

    def wait(self, blank: bool) -> None:
        """What is on show is being worked out again. If `blank`, it belongs to other draws and must go at once."""
        self.built_from = None
        if blank:
            self.value = None
            self.veil.lift()
        elif self.value is not None:
            self.veil.lower_soon()

    def _show(self, value: Any) -> None:
        raise NotImplementedError


class Sentence(Output):
    def __init__(self, build: Builder, kind: str = "", *, live: Builder | bool = False) -> None:
        super().__init__(build, live=live)
        self.label = Label(kind=kind)
        self.setLayout(column(self.label))

    def wait(self, blank: bool) -> None:
        super().wait(blank)
        if blank:
            self.label.setText("…")

    def _show(self, value: Any) -> None:
        self.label.setText(str(value))


class Caution(Output):
    """Its text may be empty. It then keeps a sliver of room, since only what can be seen follows a drag."""

    def __init__(self, build: Builder, *, live: Builder | bool = False) -> None:
        super().__init__(build, live=live)
        self.notice = Notice()
        self.setLayout(layout := column(self.notice))
        layout.setContentsMargins(0, 1, 0, 0)

    def wait(self, blank: bool) -> None:
        super().wait(blank)
        if blank:
            self.notice.say("")

    def _show(self, value: Any) -> None:
        self.notice.say(str(value), "warning")


class _SharedCard(Output):
    """A card whose contents can be copied and exported, but only while they are current and use all the draws."""

    def __init__(self, workspace: Workspace, build: Builder | None, view: QWidget, live: Builder | bool) -> None:
        super().__init__(build, live=live)
        self._view, self.sharing = view, Sharing(self, workspace)
        self._message, self._notes = Label(kind="muted"), Label(kind="hint")
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._message.setMinimumHeight(70)
        self.card = Card("", view, self._message, self._notes)
        self.copy_button = tool_button("Copy, for Word or Excel", "content-copy", self.copy)
        self.export_button = tool_button("Export…", "tray-arrow-down", self.export)
        self.card.header.addStretch(0)
        add(self.card.header, self.copy_button, self.export_button)
        self.setLayout(column(self.card))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._pop_up)
        self.wait(blank=True)

    def _pop_up(self, at: Any) -> None:
        if self.copy_button.isEnabled():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self._fill_menu(menu)
            menu.popup(self.mapToGlobal(at))

    def _fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Copy", self.copy)
        menu.addAction("Export…", self.export)

    def copy(self) -> None:
        if self.copy_button.isEnabled():
            self.sharing.copy(self.value)

    def export(self) -> None:
        self.sharing.export(self.value)

    def allow_sharing(self, allowed: bool) -> None:
        self.copy_button.setEnabled(allowed)
        self.export_button.setEnabled(allowed)

    def wait(self, blank: bool) -> None:
        super().wait(blank)
        self.allow_sharing(False)
        if blank:
            self._lay_out("", "Working…", "")

    def _lay_out(self, title: str, message: str, notes: str) -> None:
        self.card.set_title(title)
        self._message.say(message)
        self._notes.say(notes)
        self._view.setVisible(not message)

    def _show(self, value: Any) -> None:
        message = value.text if isinstance(value, InputError) else getattr(value, "message", "")
        self.allow_sharing(not message and (self.built_from is not None or self._build is None))
        if message:
            self._lay_out(getattr(value, "title", ""), message, "")
        else:
            self._lay_out(value.title, "", self._fill(value))

    def _fill(self, value: Any) -> str:
        """Show the value in the view, and give its notes."""
        raise NotImplementedError


class TableCard(_SharedCard):
    def __init__(self, workspace: Workspace, build: Builder | None = None, *, live: Builder | bool = False) -> None:
        self.view = TableView()
        self.said_elsewhere = ""  # a footnote that the page has already, and which only copies and exports need
        super().__init__(workspace, build, self.view, live)
        self.view.copy_wanted.connect(self.copy)
        self._notes.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.card.body.setStretchFactor(self._notes, 1)

    def _fill(self, value: Table) -> str:
        self.view.set_table(value)
        notes = value.arms and f"{value.arms}.", *value.footnotes
        return " ".join(note for note in notes if note and note != self.said_elsewhere)


class FigureCard(_SharedCard):
    def __init__(
        self,
        workspace: Workspace,
        build: Builder | None = None,
        *,
        live: Builder | bool = False,
        notes: bool = True,
        canvas: Canvas | None = None,
    ) -> None:
        self.canvas, self._with_notes = canvas or Canvas(), notes
        self._workspace, self.customise_button = workspace, tool_button("Customise…", "tune-variant", self.customise)
        super().__init__(workspace, build, self.canvas, live)
        self.card.header.insertWidget(self.card.header.indexOf(self.copy_button), self.customise_button)
        show_if(self.customise_button, build is not None)  # the others are not of a result, and so in no report
        self.card.body.setStretchFactor(self.canvas, 1)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

    def allow_sharing(self, allowed: bool) -> None:
        super().allow_sharing(allowed)
        self.customise_button.setEnabled(allowed and self._build is not None and self.value.name in FIGURES)

    def _fill_menu(self, menu: QMenu) -> None:
        if self.customise_button.isEnabled():
            menu.addAction("Customise…", self.customise)
        super()._fill_menu(menu)

    def customise(self) -> None:
        if not self.customise_button.isEnabled():
            return
        workspace, name, dialog = self._workspace, self.value.name, CustomiseDialog(self.window(), self.value)
        dialog.chosen.connect(lambda look: workspace.edit(figures=workspace.spec.figures | {name: look}))
        dialog.export_wanted.connect(self.sharing.export)
        dialog.open()

    def _fill(self, value: Figure) -> str:
        self.canvas.set_figure(value)
        return value.note if self._with_notes else ""

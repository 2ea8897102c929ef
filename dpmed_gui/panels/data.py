"""The Data step: the columns, their roles, the table, and everything that was assumed or left out on the way."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor, QResizeEvent
from PySide6.QtWidgets import QApplication

from dpmed.wording import counted
from dpmed_gui.panels.parts.column_browser import ColumnBrowser, described
from dpmed_gui.panels.parts.column_menu import open_column_menu
from dpmed_gui.panels.parts.role_changes import marks_of
from dpmed_gui.panels.parts.roles import Roles
from dpmed_gui.panels.parts.status import Status
from dpmed_gui.panels.parts.stop import StopNotice
from dpmed_gui.widgets.basics import Label, button, tool_button
from dpmed_gui.widgets.columns import ColumnList
from dpmed_gui.widgets.dragging import Dragged, DropZone, drag_columns
from dpmed_gui.widgets.frame_view import FrameView
from dpmed_gui.widgets.layouts import add, boxed, row, scrolling
from dpmed_gui.widgets.surfaces import Card, Fold, Notice, Page
from dpmed_gui.widgets.theme import GAP, MARGIN, PAD
from dpmed_gui.workspace import Workspace

# Each one's share of the page's width, and its least and greatest width in lines.
BROWSER_WIDTH, ROLES_WIDTH = (0.19, 12, 21), (0.36, 24, 35)
GUTTER = 12  # kept for the roles' scroll bar, so that they do not narrow when it appears


class DataPanel(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Data", "Drag each column to its role, then run.")
        self.workspace = workspace
        self._described: tuple[object, ...] = ()
        self.browser, self.roles, self.view = ColumnBrowser(), Roles(workspace), FrameView()
        self._size, self.warnings, self.notes = Label(kind="muted", wrap=False), Notice(), Notice()
        self.stop, self.status = StopNotice(workspace), Status(self.roles)
        self._card = Card("", self.view)
        self.steps = Label(kind="muted")
        self._steps_fold = Fold("How the table was built", self.steps)
        self._lay_out()
        self._connect_columns()
        self.stop.setting_wanted.connect(self.roles.go_to)
        workspace.data_changed.connect(self._show_table)
        workspace.spec_changed.connect(self._show_columns)
        workspace.plan_changed.connect(self._show_notes)
        self._show_table()

    def _lay_out(self) -> None:
        command = self.workspace.command_wanted.emit
        self.build_button = button("Build the table…", partial(command, "Build the table"), "table-merge-cells")
        add(self.header, button("Import options…", partial(command, "Import options"), "table-cog"), self.build_button)
        reload = tool_button("Reload the data", "refresh", partial(command, "Reload the data"))
        add(self._card.header, self._size, reload)
        self.view.setMinimumHeight(240)
        self._roles_area = scrolling(boxed(row(self.roles, None, gap=0)))
        self._roles_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side = row(self.browser, self._roles_area, gap=GUTTER)
        side.setContentsMargins(MARGIN, 0, 0, PAD)
        self.beside.insertLayout(0, side)
        self.body.setContentsMargins(0, 0, MARGIN, PAD)
        self.body.setSpacing(GAP)
        add(self.body, self.stop, self.status, self.warnings)
        add(self.body, self._card, stretch=1)
        add(self.body, self.notes, self._steps_fold)

    def _connect_columns(self) -> None:
        """The list and the table's heading share one selection."""
        listed, heading = self.browser.list, self.view.heading
        for view in self.findChildren(ColumnList):
            view.menu_wanted.connect(partial(self._open_menu, view))
            view.itemDoubleClicked.connect(partial(self._edit_words, view))
            view.itemSelectionChanged.connect(partial(self._show_selected, view))
        heading.setSectionsClickable(True)
        heading.sectionPressed.connect(self._press_heading)
        heading.sectionDoubleClicked.connect(partial(self._edit_words, listed))
        heading.dragged.connect(lambda: drag_columns(heading, Dragged(listed.selected)))
        heading.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        heading.customContextMenuRequested.connect(self._open_heading_menu)
        for area, lit in ((self.browser, listed), (self._card, self._card)):
            DropZone(area, lit, lambda dragged: bool(dragged.source), lambda dragged, _: self.roles.release(dragged))
        self.roles.chosen.connect(self._show_chosen)

    def resizeEvent(self, event: QResizeEvent) -> None:
        line = max(self.fontMetrics().height(), 15)
        for part, (share, least, most) in ((self.browser, BROWSER_WIDTH), (self.roles, ROLES_WIDTH)):
            part.setFixedWidth(min(max(round(share * self.width()), least * line), most * line))
        self._roles_area.setFixedWidth(self.roles.width() + GUTTER)

    def _open_menu(self, view: ColumnList, place: QPoint) -> None:
        open_column_menu(self.roles, Dragged(view.selected, view.role), place)

    def _open_heading_menu(self, place: QPoint) -> None:
        if (section := self.view.heading.logicalIndexAt(place)) >= 0:
            self._press_heading(section)
            self._open_menu(self.browser.list, self.view.heading.mapToGlobal(place))

    def _edit_words(self, view: ColumnList, *_: object) -> None:
        if view.currentRow() >= 0:
            self.roles.edit_words(view.names[view.currentRow()], QCursor.pos())

    def _press_heading(self, section: int) -> None:
        """Ctrl adds to the selection, and a column that is in it keeps it, so that all of them can be dragged."""
        name, selected = self.view.frame_model.names[section], self.browser.list.selected
        extends = name in selected or QApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
        self.browser.select([*(selected if extends else ()), name])

    def _show_selected(self, view: ColumnList) -> None:
        self.view.select_columns(selected := view.selected)
        if selected:
            current = view.names[view.currentRow()]
            self.view.scroll_to_column(current if current in selected else selected[-1])

    def _show_chosen(self, name: str) -> None:
        self.browser.list.clearSelection()
        self.view.select_columns(())
        self.view.scroll_to_column(name)
        if self.browser.isAncestorOf(self.window().focusWidget() or self):
            self.browser.be_ready_for_next()

    def _show_table(self) -> None:
        if (table := self.workspace.table) is None:
            self.view.set_frame(None)
            return
        self._card.set_title(table.name)
        self._size.setText(f"{counted(len(table.frame), 'row')}, {counted(len(table.frame.columns), 'column')}")
        self.view.set_frame(table.frame, table)
        self.view.horizontalScrollBar().setValue(0)
        if self.workspace.spec.build and self.workspace.spec.mediator:
            self.view.scroll_to_column(self.workspace.spec.mediator[0])
        self._show_columns()
        self._show_notes()

    def _show_columns(self) -> None:
        spec, table = self.workspace.spec, self.workspace.table
        if table and (key := (table, spec.labels, spec.units)) != self._described:
            self._described, columns = key, described(table, spec)
            self.browser.offer(columns)
            self.roles.offer(columns)
        self.browser.list.set_notes(marks := marks_of(spec))
        self.view.mark_columns({name: f"({mark})" for name, mark in marks.items()})

    def _show_notes(self) -> None:
        table, plan, stop = self.workspace.table, self.workspace.plan, self.stop.text()
        self.warnings.say("\n".join(each for each in (table.warnings if table else ()) if each not in stop), "warning")
        steps, is_built = table.steps if table else (), bool(self.workspace.spec.build)
        self.notes.say("\n".join([*(() if is_built else steps), *(plan.notes if plan else ())]))
        self.steps.setText("\n\n".join(steps))
        self._steps_fold.setVisible(is_built)

"""The Data step: the table, its roles, and everything that was assumed or left out on the way."""

from functools import partial

from dpmed.wording import counted
from dpmed_gui.panels.parts.role_changes import COLUMN_ROLES, column_of
from dpmed_gui.panels.parts.roles import Roles
from dpmed_gui.panels.parts.stop import StopNotice
from dpmed_gui.widgets.basics import Label, button, tool_button
from dpmed_gui.widgets.frame_view import FrameView
from dpmed_gui.widgets.layouts import add
from dpmed_gui.widgets.surfaces import Card, Notice, Page
from dpmed_gui.workspace import Workspace


class DataPanel(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Data", "Check which column plays which part, then run.")
        self.workspace = workspace
        self.roles, self.view = Roles(workspace), FrameView()
        self._size, self.warnings, self.notes = Label(kind="muted", wrap=False), Notice(), Notice()
        self.stop = StopNotice(workspace)
        self.stop.setting_wanted.connect(self.roles.go_to)
        self._card = Card("", self.view)
        self.view.setMinimumHeight(200)
        command = workspace.command_wanted.emit
        add(
            self.header,
            button("Import options…", partial(command, "Import options"), "table-cog"),
            button("Build the table…", partial(command, "Build the table"), "table-merge-cells"),
        )
        add(
            self._card.header,
            self._size,
            tool_button("Reload the data", "refresh", partial(command, "Reload the data")),
        )
        self.add_side_column(26, self.roles)
        add(self.body, self.stop, self.warnings)
        add(self.body, self._card, stretch=1)
        add(self.body, self.notes)
        workspace.data_changed.connect(self._show_table)
        workspace.spec_changed.connect(self._mark_roles)
        workspace.plan_changed.connect(self._show_notes)
        self._show_table()

    def _show_table(self) -> None:
        if (table := self.workspace.table) is None:
            self.view.set_frame(None)
            return
        self._card.set_title(table.name)
        self._size.setText(f"{counted(len(table.frame), 'row')}, {counted(len(table.frame.columns), 'column')}")
        self.view.set_frame(table.frame, table)
        self._mark_roles()
        self._show_notes()

    def _mark_roles(self) -> None:
        spec = self.workspace.spec
        marks = dict.fromkeys(spec.covariates, "covariate") | dict.fromkeys(spec.auxiliary, "auxiliary")
        marks |= {column_of(name, spec) or "": role.mark for name, role in COLUMN_ROLES.items()}
        numbered = spec.paths == "ordered" and len(spec.mediator) > 1
        marks |= {name: "mediator" + f" {place}" * numbered for place, name in enumerate(spec.mediator, 1)}
        self.view.mark_columns({name: f"({mark})" for name, mark in marks.items() if name})

    def _show_notes(self) -> None:
        table, plan, stop = self.workspace.table, self.workspace.plan, self.stop.text()
        self.warnings.say("\n".join(each for each in (table.warnings if table else ()) if each not in stop), "warning")
        self.notes.say("\n".join([*(table.steps if table else ()), *(plan.notes if plan else ())]))

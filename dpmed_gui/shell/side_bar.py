"""The analysis on show, its steps, its roles and the Run button."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QListWidget, QMenu

from dpmed.wording import listed
from dpmed_gui.shell.steps import STATUS_ICONS, STEPS, offered_steps, statuses
from dpmed_gui.widgets.basics import Label, OneLine, ProgressBar, button, tool_button
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.layouts import boxed, column, row
from dpmed_gui.widgets.theme import GAP, PAD, SMALL, icon, set_icon, theme
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import adjusted_for

if TYPE_CHECKING:
    from dpmed.data.trial import Trial

WIDTH_IN_LINES = 14
ROLES = ("Treatment", "Control", "Mediator", "Outcome", "Adjusted for", "Subgroups", "Design")
SEVERAL = {
    "parallel": "Mediators, in parallel",
    "ordered": "Mediators, in order",
    "separate": "Mediators, one at a time",
}
FURTHER = {"subgroup": "subgroups", "moderator": "moderator", "auxiliary": "auxiliary"}
DESIGN = {"cluster": "clusters", "weights": "weights", "imputation": "imputations"}  # on one line, for a small screen


def _arm(trial: "Trial", arm: int) -> str:
    """With the data's code, where it is only called Active or Control for want of a label."""
    shown, own = trial.shown_arms[arm], trial.arm_names[arm]
    return shown if trial.arm_labels[arm] or own in shown else f"{shown} ({trial.treatment.label} = {own})"


class SideBar(QFrame):
    def __init__(self, workspace: Workspace, run: QAction, stop: QAction, analysis_menu: QMenu) -> None:
        super().__init__()
        self.workspace = workspace
        self.setFixedWidth(WIDTH_IN_LINES * max(self.fontMetrics().height(), 15))
        self.chooser = Combo("Analysis")
        self.chooser.activated.connect(lambda index: workspace.set_analyses(workspace.analyses, index))
        more = tool_button("Add, rename or compare analyses", "dots-vertical")
        more.setMenu(analysis_menu)
        self.steps = QListWidget()
        self.steps.setAccessibleName("Steps")
        self.steps.setIconSize(QSize(18, 18))
        self.steps.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.steps.addItems([f"{title}\n{step.subtitle}".strip() for title, step in STEPS.items()])
        self.roles = {role: OneLine() for role in ROLES}
        self.progress = ProgressBar("Sampling progress")
        self.run_button = button(
            "Run", lambda: (stop if workspace.runner.running else run).trigger(), "play", "primary"
        )
        self.titles = {role: Label(role, "hint") for role in ROLES}
        self._boxes = {role: boxed(column(self.titles[role], line, gap=0)) for role, line in self.roles.items()}
        summary = column(*self._boxes.values(), gap=SMALL, margin=GAP)
        parts = row(self.chooser, more, gap=2), self.steps, summary, self.progress, self.run_button
        self.setLayout(column(*parts, margin=PAD - 4, stretches=(0, 1)))
        self._statuses: dict[str, str] = {}
        for signal in (workspace.plan_changed, workspace.result_changed, workspace.runner.changed):
            signal.connect(self._show_statuses)
        workspace.status_changed.connect(self._show_statuses)
        theme.changed.connect(self._repaint_statuses)
        workspace.spec_changed.connect(self._show_roles)
        workspace.plan_changed.connect(self._show_roles)
        workspace.runner.changed.connect(self._show_run)
        workspace.analyses_changed.connect(self._show_analyses)
        self._show_run()

    @property
    def step(self) -> str:
        return list(STEPS)[max(self.steps.currentRow(), 0)]

    def _show_analyses(self) -> None:
        self.chooser.set_options({each: each.name for each in self.workspace.analyses}, self.workspace.current)

    def _repaint_statuses(self) -> None:
        self._statuses = {}
        self._show_statuses()

    def _show_statuses(self) -> None:
        offered = offered_steps(self.workspace)
        if self.step not in offered:
            self.workspace.step_wanted.emit("Effects")
        for place, (step, status) in enumerate(statuses(self.workspace).items()):
            self.steps.setRowHidden(place, step not in offered)
            if self._statuses.get(step) != status:
                self._statuses[step], item = status, self.steps.item(place)
                item.setIcon(icon(*STATUS_ICONS[status]))
                item.setToolTip(f"{step}: {status}")
                item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{step}: {status}")

    def _show_roles(self) -> None:
        spec, plan = self.workspace.spec, self.workspace.plan

        def label(column: str | None) -> str:
            return plan.label(column) if plan and column else column or ""

        active, control, outcome = spec.treatment, spec.control, spec.outcome
        if plan:
            from dpmed.analysis.names import outcome_name  # slow to import, but the panels have done so by now

            trial = plan.comparisons[0].trial
            active = listed(dict.fromkeys(_arm(each.trial, 1) for each in plan.comparisons))
            control = _arm(trial, 0)
            outcome = outcome_name(trial)
        if outcome and spec.time:
            outcome = f"Time to {outcome}"
        elif outcome and spec.exposure:
            outcome = f"{outcome} per {label(spec.exposure)}"
        mediators = (" → " if spec.paths == "ordered" else ", ").join(map(label, spec.mediator))
        texts = active, control, mediators, outcome, ", ".join(map(label, adjusted_for(spec))) or "nothing"
        for line, text in zip(self.roles.values(), texts, strict=False):
            line.say(text or "not chosen")
        self.titles["Mediator"].setText(SEVERAL[spec.paths] if spec.mediator[1:] else "Mediator")
        for shared, roles in (("Subgroups", FURTHER), ("Design", DESIGN)):
            chosen = {title: name for role, title in roles.items() if (name := getattr(spec, role))}
            columns = (name for each in chosen.values() for name in ([each] if isinstance(each, str) else each))
            self.roles[shared].say(", ".join(map(label, columns)))
            self.titles[shared].setText(", ".join(chosen).capitalize())
            self._boxes[shared].setVisible(bool(chosen))

    def _show_run(self) -> None:
        workspace, snapshot = self.workspace, self.workspace.runner.snapshot
        text = "Stopping…" if workspace.runner.stopping else "Stop" if workspace.runner.running else "Run"
        if text != self.run_button.text():
            self.run_button.setText(text)
            set_icon(self.run_button, "stop" if workspace.runner.running else "play", "white")
        self.progress.setVisible(workspace.runner.running)
        self.progress.set_fraction(snapshot.fraction if snapshot else 0)
        self.chooser.setEnabled(not workspace.runner.running)

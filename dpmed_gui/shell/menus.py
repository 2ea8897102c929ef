"""The menus, their shortcuts, and when each entry applies."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from dpmed_gui.shell.analyses import Analyses
from dpmed_gui.shell.help import show_about, show_log
from dpmed_gui.shell.selftest import show_self_test
from dpmed_gui.shell.steps import STEPS, offered_steps
from dpmed_gui.widgets.basics import without_mnemonic
from dpmed_gui.widgets.theme import theme
from dpmed_gui.workspace.preferences import preferences, recent_files

if TYPE_CHECKING:
    from dpmed_gui.planning.planner import Planner
    from dpmed_gui.shell.main_window import MainWindow
    from dpmed_gui.workspace.runner import Runner

Keys = QKeySequence.StandardKey


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self.actions: dict[str, QAction] = {}  # by their text, without its mnemonic
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self._steps: dict[str, QAction] = {}
        titles = "&File", "&Edit", "&Analysis", "&View", "&Help"
        self.file, self.edit, self.analysis, self.view, self.help = (QMenu(title, window) for title in titles)
        for menu in (self.file, self.edit, self.analysis, self.view, self.help):
            window.menuBar().addMenu(menu)
        self._fill_file()
        self._fill_edit()
        self._fill_analysis()
        self._fill_view()
        self.add(self.help, "&Manual", window.show_manual, "F1")
        self.add(self.help, "Check this &installation…", partial(show_self_test, window))
        self.add(self.help, "Show the error &log", partial(show_log, window))
        self.add(self.help, "&About dpmed", partial(show_about, window))
        for signal in (self._workspace.modified, self._workspace.runner.changed, self._workspace.plan_changed):
            signal.connect(self.enable)
        self.enable()

    def add(
        self,
        menu: QMenu,
        text: str,
        triggered: Callable[[], object],
        keys: str | QKeySequence.StandardKey = "",
        when: Callable[[], object] | None = None,
    ) -> QAction:
        action = self.actions[text.replace("&", "").rstrip("…")] = QAction(text, self._window)
        action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else QKeySequence.keyBindings(keys))
        action.triggered.connect(lambda: triggered())
        menu.addAction(action)
        if when:
            self._conditions[action] = when
        return action

    def enable(self) -> None:
        for action, applies in self._conditions.items():
            action.setEnabled(bool(applies()))
        offered = offered_steps(self._workspace)
        for step, action in self._steps.items():
            action.setVisible(step in offered)

    def _has_data(self) -> bool:
        """And they are on show, so that no shortcut changes an analysis behind the planner."""
        return bool(self._workspace.analyses) and not self._window.planner

    def _has_result(self) -> bool:
        return self._has_data() and bool(self._workspace.result)

    def _fill_file(self) -> None:
        menu, files, saving, workspace = self.file, self._window.files, self._window.saving, self._workspace
        self.add(menu, "&Open…", files.choose_and_open, Keys.Open)
        self._recent = QMenu("Open &recent", menu)
        menu.addMenu(self._recent)
        menu.aboutToShow.connect(self._list_recent)
        self.add(menu, "Open the e&xample", files.open_example)
        self.add(menu, "Open the time-to-e&vent example", partial(files.open_example, "heart_failure"))
        self.add(menu, "Pla&n a trial", self._window.plan_trial, when=lambda: not self._window.planner)
        self.add(menu, "Recover &unsaved work", self._recover)
        menu.addSeparator()
        self.add(menu, "&Import options…", files.import_options, when=lambda: self._has_data() and workspace.path)
        self.add(menu, "&Build the table…", files.build, when=lambda: self._has_data() and workspace.path)
        self.add(menu, "Re&load the data", files.reload, "F5", lambda: self._has_data() and workspace.path)
        self.add(menu, "Re&place the data…", files.replace_data, when=self._has_data)
        menu.addSeparator()
        self.add(menu, "&Save", saving.save, Keys.Save, lambda: workspace.has_work)
        self.add(menu, "Save &as…", saving.save_as, "Ctrl+Shift+S", lambda: workspace.has_work)
        self.add(menu, "Save the se&ttings as a spec…", saving.save_spec, when=self._has_data)
        self.add(menu, "&Export a report…", self._window.export, "Ctrl+E", self._has_result)
        menu.addSeparator()
        self.add(menu, "&Close project", files.close_project, "Ctrl+W", lambda: workspace.has_work)
        self.add(menu, "&Quit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_files():
            self._recent.addAction(without_mnemonic(str(path)), partial(self._window.files.open, path))
        self._recent.setEnabled(not self._recent.isEmpty())
        self.actions["Recover unsaved work"].setVisible(bool(self._window.saving.autosave.orphans()))

    def _recover(self) -> None:
        for orphan in self._window.saving.autosave.orphans()[:1]:
            self._window.files.recover(orphan)

    def _fill_edit(self) -> None:
        menu, workspace, window = self.edit, self._workspace, self._window
        self._analyses = Analyses(self._window, workspace)
        self.add(
            menu,
            "&Undo",
            lambda: (window.planner or workspace).undo(),
            Keys.Undo,
            lambda: (window.planner or workspace).can_undo,
        )
        self.add(
            menu,
            "&Redo",
            lambda: (window.planner or workspace).redo(),
            Keys.Redo,
            lambda: (window.planner or workspace.current).later,
        )
        menu.addSeparator()
        self.add(menu, "&Copy", _copy_from_focus, Keys.Copy, lambda: workspace.has_work)
        self.add(menu, "Copy as &Python", partial(self._analyses.copy_script, True), "Ctrl+Shift+C", self._has_data)
        self.add(menu, "Copy as co&mmand", partial(self._analyses.copy_script, False), when=self._has_data)

    def _fill_analysis(self) -> None:
        menu, workspace, analyses, window = self.analysis, self._workspace, self._analyses, self._window

        def idle() -> bool:
            return self._has_data() and not workspace.runner.running

        def runner() -> Planner | Runner:
            return window.planner or workspace.runner

        self.add(menu, "&Run", window.run, "Ctrl+R", lambda: window.planner or self._has_data())
        self.add(menu, "&Stop", lambda: runner().stop(), "Ctrl+.", lambda: runner().running)
        self.add(
            menu,
            "&Continue sampling",
            workspace.runner.resume,
            "Ctrl+Shift+R",
            lambda: self._has_data() and workspace.runner.can_continue,
        )
        menu.addSeparator()
        self.add(menu, "&New analysis", analyses.add, Keys.New, idle)
        self.add(menu, "Rena&me…", analyses.rename, "F2", self._has_data)
        self.add(menu, "&Delete…", analyses.delete, when=lambda: idle() and len(workspace.analyses) > 1)
        self.add(
            menu, "Com&pare analyses…", analyses.compare, when=lambda: self._has_data() and len(workspace.analyses) > 1
        )
        menu.addSeparator()
        self.add(menu, "Plan a &trial from this result", partial(window.plan_trial, True), when=self._has_result)
        self.add(
            menu, "&Follow the plan", window.files.follow_plan, when=lambda: self._has_data() and workspace.trial_plan
        )

    def _fill_view(self) -> None:
        for number, step in enumerate(STEPS, 1):
            show = partial(self._window.show_step, step)
            self._steps[step] = self.add(self.view, f"&{number} {step}", show, f"Ctrl+{number}", self._has_data)
        self.view.addSeparator()
        group = QActionGroup(self)
        for text, choice in (("&System theme", "system"), ("&Light theme", "light"), ("&Dark theme", "dark")):
            action = self.add(self.view, text, partial(_choose_theme, choice))
            action.setCheckable(True)
            action.setChecked(preferences().value("theme", "system") == choice)
            group.addAction(action)


def _choose_theme(choice: str) -> None:
    preferences().setValue("theme", choice)
    theme.apply(choice)


def _copy_from_focus() -> None:
    if copy := getattr(QApplication.focusWidget(), "copy", None):
        copy()

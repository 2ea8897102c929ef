"""The one window: the start page, the planning of a trial, or the side bar and the panel of a step."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragMoveEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from dpmed.errors import InputError
from dpmed_gui import workers
from dpmed_gui.shell import warm_up
from dpmed_gui.shell.files import Files
from dpmed_gui.shell.help import Manual
from dpmed_gui.shell.menus import Menus
from dpmed_gui.shell.recovery import RecoveryNotice
from dpmed_gui.shell.saving import Saving
from dpmed_gui.shell.side_bar import SideBar
from dpmed_gui.shell.start_page import StartPage
from dpmed_gui.shell.steps import STEPS
from dpmed_gui.shell.watcher import SourceWatcher
from dpmed_gui.widgets.focus import order_tab_stops
from dpmed_gui.widgets.layouts import boxed, column, row
from dpmed_gui.widgets.numbers import finish_typing
from dpmed_gui.widgets.theme import theme
from dpmed_gui.workers import kernel_cache
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.outcome import stated_family
from dpmed_gui.workspace.preferences import preferences
from dpmed_gui.workspace.settings import step_of

if TYPE_CHECKING:
    from dpmed_gui.planning.page import PlanPage
    from dpmed_gui.planning.planner import Planner

USUAL_SIZE = QSize(1400, 880)
MESSAGE_MS = 10_000


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._follow_theme()
        self._restyle()
        theme.changed.connect(self._restyle)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_theme)
        self.workspace = workspace = Workspace(self)
        self.saving = Saving(self, workspace)
        self.files = Files(self, workspace, self.saving)
        self.plan_page: PlanPage | None = None  # built when it is first wanted
        self.planner: Planner | None = None  # while that page is on show
        self.manual, self.menus = Manual(self), Menus(self)
        self.start_page = StartPage(self.files, self.plan_trial)
        self.side_bar = SideBar(workspace, self.menus.actions["Run"], self.menus.actions["Stop"], self.menus.analysis)
        self._panels: dict[str, Any] = {}
        self._pages, self._screens = QStackedWidget(), QStackedWidget()
        self._screens.addWidget(self.start_page)
        self.watcher = SourceWatcher(workspace)
        self.recovery = RecoveryNotice(self.files, of_any_project=False)
        pages = column(self.recovery, self.watcher, boxed(column(self._pages)), gap=0, stretches=(0, 0, 1))
        self._screens.addWidget(boxed(row(self.side_bar, pages, gap=0, stretches=(0, 1))))
        self.setCentralWidget(self._screens)
        order_tab_stops(self.side_bar)
        self._warming, self._awaiting_planner = workers.Task(self), workers.Task(self)
        self._revealing, self._moving_on = workers.Task(self), workers.Task(self)
        self.ready = False  # whether `warm_up` has ended
        self._leaving = self._show_effects_next = False
        self.setAcceptDrops(True)
        self.setMinimumSize(1120, 620)
        self.statusBar().setSizeGripEnabled(False)
        geometry = preferences().value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(USUAL_SIZE.boundedTo(self.screen().availableSize()))

        self.side_bar.steps.currentRowChanged.connect(self._show_panel)
        self.files.replacing.connect(self._pages.hide)  # or the step on show would work on what is about to be left
        self.files.opened.connect(self._show_opened)
        self.files.activity.connect(self.statusBar().showMessage)
        self.saving.changed.connect(self._show_title)
        workspace.message.connect(self._say)
        workspace.step_wanted.connect(self.show_step)
        workspace.command_wanted.connect(self._trigger)
        workspace.runner.finished.connect(lambda: self._moving_on.next_turn(self._show_effects))
        workspace.runner.refused.connect(self._show_problem)
        workspace.analyses_changed.connect(self._show_screen)
        workspace.plan_changed.connect(self._expect_family)
        self._show_title()

    def warm_up(self) -> None:
        """Import and build the panels, then load the kernels, while the user chooses a file."""
        warm_up.panels_built.clear()
        self._warming.crashed.connect(warm_up.panels_built.set)
        self._warming.start(warm_up.import_panels, lambda _: self._build_next_panel())

    def _build_next_panel(self) -> None:
        """Making a panel and placing it are separate turns, each too short to be felt."""
        step = next((step for step in STEPS if step not in self._panels or not self._panels[step].parent()), None)
        if step is None:
            warm_up.panels_built.set()
            self._warming.start(warm_up.load_kernels, lambda _: setattr(self, "ready", True))
            return
        (self.panel if step in self._panels else self._made)(step)
        QTimer.singleShot(10, self, self._build_next_panel)

    def _expect_family(self) -> None:
        spec, plan = self.workspace.spec, self.workspace.plan
        if self.workspace.table:
            kernel_cache.expect_family(plan.family if plan else stated_family(spec), spec)

    def _made(self, step: str) -> Any:
        if step not in self._panels:
            self._panels[step] = STEPS[step].panel_class()(self.workspace)
        return self._panels[step]

    def panel(self, step: str) -> Any:
        if not (panel := self._made(step)).parent():
            self._pages.addWidget(panel)
            panel.help_button.clicked.connect(self.show_manual)
            order_tab_stops(panel)
        return panel

    @property
    def step(self) -> str:
        return self.side_bar.step

    def show_step(self, step: str) -> None:
        self.side_bar.steps.setCurrentRow(list(STEPS).index(step))

    def _show_panel(self) -> None:
        self._pages.setCurrentWidget(self.panel(self.step))

    def _show_screen(self) -> None:
        if self.workspace.analyses and self.side_bar.steps.currentRow() < 0:
            self.show_step("Data")
        if not self.planner:
            self._screens.setCurrentIndex(int(bool(self.workspace.analyses)))

    def plan_trial(self, from_result: bool = False) -> None:
        """The first time, the page is built over several turns."""

        def show(_: None) -> None:
            if not (page := self.plan_page) or page.form.cards_to_add:
                (page.form.add_card if page else self._add_plan_page)()
                self.plan_trial(from_result)
                return
            order_tab_stops(page)
            self.planner = page.planner
            self._screens.setCurrentWidget(page)
            self.menus.enable()
            if from_result:
                page.start_from_result()

        self._awaiting_planner.start(warm_up.ready_planner, show)

    def _add_plan_page(self) -> None:
        from dpmed_gui.planning.page import PlanPage

        page = self.plan_page = PlanPage(self.workspace)
        self._screens.addWidget(page)
        page.help_button.clicked.connect(self.show_manual)
        page.back_wanted.connect(self._leave_planner)
        page.data_wanted.connect(self.files.open_for_plan)
        for signal in (page.planner.run_changed, page.planner.checked):
            signal.connect(self.menus.enable)

    def _leave_planner(self) -> None:
        self._awaiting_planner.cancel()
        self.planner = None
        self._show_screen()
        self.menus.enable()

    def _show_opened(self) -> None:
        self._revealing.next_turn(self._pages.show)
        self._leave_planner()
        if self.workspace.trial_plan and not self.workspace.analyses:
            self.plan_trial()
        if self.workspace.analyses:
            self.show_step("Effects" if self.workspace.result else "Data")
            self.side_bar.steps.setFocus()
            self.recovery.offer()

    def run(self) -> None:
        if self.planner and self.plan_page:
            self.plan_page.run()
            return
        finish_typing()
        if (problem := self.workspace.problem) and self.workspace.mistyped:
            self._show_problem(problem)
            return
        self._moving_on.cancel()
        self._show_effects_next = True
        self.statusBar().clearMessage()
        self.workspace.runner.start()
        if not problem:
            self.show_step("Run")

    def _show_effects(self) -> None:
        if self._show_effects_next and self.step == "Run":
            self.show_step("Effects")
        self._show_effects_next = False

    def _show_problem(self, problem: InputError) -> None:
        self.show_step(step_of(problem))
        self._say(f"Not run. {problem}")

    def export(self) -> None:
        self.show_step("Report")

    def show_manual(self) -> None:
        """At what is on show."""
        if self.planner:
            self.manual.open_at("planning.md")
        else:
            self.manual.open_at("guide.md", self.step if self.workspace.analyses else "")

    def _trigger(self, command: str) -> None:
        self.menus.actions[command].trigger()

    def _say(self, text: str) -> None:
        self.statusBar().showMessage(text, MESSAGE_MS)

    def _follow_theme(self) -> None:
        theme.apply(str(preferences().value("theme", "system")))

    def _restyle(self) -> None:
        self.setStyleSheet(theme.style_sheet)

    def _show_title(self) -> None:
        project, table = self.saving.project_path, self.workspace.table
        name = project.name if project else table.name if table else ""
        self.setWindowTitle(f"{name}[*] – dpmed" if name else "dpmed[*]")
        self.setWindowModified(self.saving.unsaved)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        _accept_file(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        _accept_file(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _accept_file(event):
            self.files.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        """It is put off while the user is asked, and while any file is being written."""
        if not self._leaving:
            self.saving.after_asking(self._leave)
        event.setAccepted(self._leaving and not workers.writing())
        if event.isAccepted():
            preferences().setValue("geometry", self.saveGeometry())

    def _leave(self) -> None:
        self._leaving = True
        self.workspace.runner.abandon()
        if self.plan_page:
            self.plan_page.planner.abandon()
        self.files.stop()
        self._close_once_written()

    def _close_once_written(self) -> None:
        if workers.writing():
            self.setEnabled(False)
            self._say("Finishing a file before closing…")
        QTimer.singleShot(20, self, self._close_once_written if workers.writing() else self.close)


def _accept_file(event: QDropEvent) -> Path | None:
    """Always as a copy. After a move, which Shift proposes, the file manager may delete the file."""
    urls = event.mimeData().urls()
    if len(urls) != 1 or not urls[0].isLocalFile():
        event.ignore()
        return None
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()
    return Path(urls[0].toLocalFile())

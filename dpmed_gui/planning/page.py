"""The page on which a trial is planned."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dpmed.analysis.fitted import Fitted
from dpmed.data.write import refuse_overwriting
from dpmed.errors import InputError
from dpmed.planning.pilot import pilot_terms
from dpmed.project import choose_analysis, open_project
from dpmed.report.planning.document import PLAN_FORMATS, export_plan
from dpmed.report.planning.power import STOPPED
from dpmed.spec.planning import MAIN, MOST_SCENARIOS, Protocol
from dpmed.wording import counted, people
from dpmed_gui.panels.parts.outputs import FigureCard, TableCard
from dpmed_gui.planning.form import Form, in_titles
from dpmed_gui.planning.planner import Planner
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.basics import Label, ProgressBar, button, tool_button
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.layouts import add, column, row
from dpmed_gui.widgets.numbers import finish_typing
from dpmed_gui.widgets.surfaces import Notice, Page
from dpmed_gui.widgets.theme import SMALL, set_icon
from dpmed_gui.workers import Task
from dpmed_gui.workers.kernel_cache import wait_for_kernels
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.preferences import usual_paper

FORM_LINES = 27
READY = "Press Simulate to find the size and the power. Each trial is put through the real analysis."
PROJECTS = "Projects (*.dpmed)"


class Scenarios(QWidget):
    def __init__(self, planner: Planner) -> None:
        super().__init__()
        self.planner, self.chooser, self._hint = planner, Combo("Scenario"), Label(kind="hint")
        self.add_button = button("Add…", self._add, "plus")
        self.remove_button = tool_button("Remove this scenario", "delete-outline", self._remove)
        line = row(Label("Scenario", "strong", wrap=False), self.chooser, self.remove_button, self.add_button)
        line.setStretch(1, 1)
        self.setLayout(column(line, self._hint, gap=SMALL))
        self.chooser.edited.connect(lambda: planner.show_scenario(self.chooser.value()))
        planner.terms_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        names, shown = [MAIN, *self.planner.protocol.scenarios], self.planner.scenario
        self.chooser.set_options({name: name for name in names}, shown)
        self.add_button.setEnabled(len(names) < MOST_SCENARIOS)
        self.remove_button.setVisible(shown != MAIN)
        self._hint.say(f"It is like “{MAIN}” but for the terms that you change, which are marked •." * (shown != MAIN))

    def _add(self) -> None:
        protocol = self.planner.protocol
        name = dialogs.ask_text(self.window(), "Name of the scenario", f"Scenario {len(protocol.scenarios) + 2}")[:200]
        if name in (MAIN, *protocol.scenarios):
            dialogs.tell(self.window(), f"There is already a scenario called “{name}”.")
        elif name:
            self.planner.set_protocol(protocol.replace(scenarios=protocol.scenarios | {name: {}}))
            self.planner.show_scenario(name)

    def _remove(self) -> None:
        protocol = self.planner.protocol
        others = {name: own for name, own in protocol.scenarios.items() if name != self.planner.scenario}
        self.planner.set_protocol(protocol.replace(scenarios=others))


class PlanPage(Page):
    back_wanted = Signal()
    data_wanted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Plan a trial")
        self.workspace, self.planner = workspace, Planner(workspace)
        planner, self._tell = self.planner, partial(dialogs.tell_problem, self)
        self._exporting, self._reading = Task(self, must_finish=True), Task(self)
        self.back_button = button("Back", self.back_wanted.emit, "arrow-left")
        self.pilot_button = button("From a pilot…", self.choose_pilot, "flask-outline")
        self.word_button = button("Word…", partial(self.export, "docx"), "file-word-outline")
        self.pdf_button = button("PDF…", partial(self.export, "pdf"), "file-pdf-box")
        self.data_button = button("Analyse data by this plan…", self.data_wanted.emit, "folder-open-outline")
        self.run_button = button("Simulate", self._run_or_stop, "play", "primary")
        self.header.insertWidget(0, self.back_button)
        add(self.header, self.pilot_button, self.word_button, self.pdf_button, self.data_button, self.run_button)

        self.scenarios, self.form, self.pilot = Scenarios(planner), Form(planner), Notice()
        self.add_side_column(FORM_LINES, self.pilot, self.scenarios, self.form)
        self.notice, self.caution, self.progress = Notice(), Notice(), ProgressBar("Simulation progress")
        self.answer, self._count = Label(kind="lead"), Label(kind="hint", wrap=False)
        self.implied, self.curves, self.table = TableCard(workspace), FigureCard(workspace), TableCard(workspace)
        running = row(self.progress, self._count, stretches=(1, 0))
        add(self.body, self.notice, running, self.caution, self.answer, self.curves, self.table, self.implied, None)

        for signal in (planner.checked, planner.terms_changed):
            signal.connect(self._show_terms)
        planner.view_changed.connect(self._show_view)
        for signal in (planner.checked, planner.run_changed, planner.view_changed, self._exporting.busy_changed):
            signal.connect(self._show_state)
        workspace.trial_plan_opened.connect(self._reading.cancel)
        self._show_terms()
        self._show_view()
        self._show_state()

    def _show_terms(self) -> None:
        if self.implied.value is not self.planner.implied or self.planner.implied is None:
            self.implied.present(self.planner.implied)
        pilot = self.planner.protocol.pilot
        text = f"The terms started from “{pilot.name}”, of {people(pilot.people)}." if pilot else ""
        self.pilot.say(text, action=("Drop its posterior", partial(self.planner.edit, "pilot", None)))

    def _show_view(self) -> None:
        view = self.planner.view
        self.answer.say(view.answer if view else "")
        self.curves.present(view and view.figure)
        self.table.present(view and view.table)

    def _show_state(self) -> None:
        planner, problem = self.planner, self.planner.problem
        if problem:
            offer = next((each for each in problem.offers if problem.field in each.settings), None)
            action = ("Show me", partial(self.form.go_to, problem.field or ""))
            if offer and problem.field:
                action = offer.label, partial(planner.edit, problem.field, offer.settings[problem.field])
            self.notice.say(in_titles(str(problem)), "info" if self.form.is_unanswered(problem) else "problem", action)
        else:
            self.notice.say(READY * bool(planner.implied and not (planner.running or planner.plan.simulated)))
        stopped = [STOPPED] * (planner.plan.simulated and not (planner.plan.complete or planner.running))
        self.caution.say(" ".join(stopped + (planner.view.cautions if planner.view else [])), "warning")
        self.progress.setVisible(planner.running)
        self.progress.set_fraction(planner.fraction)
        count = f"{counted(planner.trials, 'trial')} so far" if planner.trials else "Preparing the sampler…"
        self._count.say(count * planner.running)
        if (text := "Stop" if planner.running else "Simulate") != self.run_button.text():
            self.run_button.setText(text)
            set_icon(self.run_button, "stop" if planner.running else "play", "white")
        settled = planner.plan.simulated and not (planner.running or planner.mistyped)
        for made in (self.word_button, self.pdf_button, self.data_button):
            made.setEnabled(settled and not self._exporting.busy)
        for card in (self.curves, self.table):
            card.allow_sharing(settled)

    def _run_or_stop(self) -> None:
        (self.planner.stop if self.planner.running else self.run)()

    def run(self) -> None:
        finish_typing()
        if problem := self.planner.problem:
            self.form.go_to(problem.field or "")
            self.workspace.message.emit(f"Not simulated. {in_titles(str(problem))}")
        else:
            self.planner.start()

    def choose_pilot(self) -> None:
        """The result on show, or else that of a saved project."""
        if self.workspace.result:
            question = "Which result is the pilot?", "Its terms will replace those on the form."
            answer = dialogs.ask(self, *question, "The one that is open", "A saved project…", "Cancel")
            if answer == "The one that is open":
                self.start_from_result()
            if answer != "A saved project…":
                return
        if path := dialogs.choose_to_open(self, "Open the pilot's project", PROJECTS):
            self._reading.start(lambda: Protocol.checked(pilot_terms(_result_in(path))), self._use_pilot, self._tell)

    def start_from_result(self) -> None:
        if (result := self.workspace.result) and (fit := self.workspace.fit):
            work = partial(pilot_terms, result, *fit.comparison.key[:2])
            self._reading.start(lambda: Protocol.checked(work()), self._use_pilot, self._tell)

    def _use_pilot(self, protocol: Protocol) -> None:
        self.planner.set_protocol(protocol)
        self.planner.show_scenario(MAIN)
        self.workspace.message.emit("The terms are now the pilot's. Undo brings back the earlier ones.")

    def export(self, kind: str) -> None:
        finish_typing()
        plan, sources = self.planner.plan, self.workspace.data_files
        name = f"{plan.protocol.title or 'Trial'} plan"
        if not (path := dialogs.choose_to_save(self, "Write the plan", name, {kind: PLAN_FORMATS[kind]})):
            return

        def write() -> None:
            refuse_overwriting(path, sources)
            wait_for_kernels("all")
            export_plan(plan, path, usual_paper())

        self.workspace.message.emit(f"Writing {path.name}…")
        self._exporting.start(write, lambda _: self.workspace.message.emit(f"Wrote {path.name}."), self._tell)


def _result_in(path: Path) -> Fitted:
    chosen = choose_analysis(open_project(path), None)
    if chosen.result is None:
        raise InputError(f"“{chosen.name}” in {path.name} was saved before it was run.")
    return chosen.result

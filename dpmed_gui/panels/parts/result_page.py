"""A step that shows a result: its warnings on top, and outputs that are worked out only while they are on show."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.errors import InputError
from dpmed.report.names import outcome_measure
from dpmed.spec import Spec
from dpmed_gui.panels.parts.fit_chooser import FitChooser
from dpmed_gui.panels.parts.outputs import Output
from dpmed_gui.panels.parts.warnings import WarningBar
from dpmed_gui.widgets.basics import Label, button, plain_tip, without_mnemonic
from dpmed_gui.widgets.layouts import Part, add, boxed, column, row
from dpmed_gui.widgets.surfaces import Page
from dpmed_gui.widgets.tabs import Tabs
from dpmed_gui.widgets.theme import PAD
from dpmed_gui.workers import Task, report_progress, wait_for_turn
from dpmed_gui.workers.kernel_cache import wait_for_kernels
from dpmed_gui.workspace import Workspace

WIDEST_NAME = 340


def _rough(fit: Fit, spec: Spec) -> Fit:
    """On few draws, with what the settings cannot change found only once."""
    fit.preview.overlap = fit.overlap
    _ = fit.preview.warnings
    rough = fit.preview.with_spec(spec)
    rough.preview = rough
    return rough


class ResultPage(Page):
    kernels = "dp"  # what its outputs need compiled
    chooses_mean = False

    def __init__(self, workspace: Workspace, title: str, purpose: str = "") -> None:
        super().__init__(title, purpose)
        self.workspace = workspace
        self.fit_chooser = FitChooser(workspace)
        self.warnings = WarningBar(workspace)
        self.compared = button("", lambda: workspace.step_wanted.emit("Effects"), kind="link")
        self.compared.hide()
        add(self.header, self.compared, self.fit_chooser)
        add(self.top, self.warnings)
        self._absent = Label(kind="lead")
        self._absent.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._run_button = button("Run", lambda: workspace.command_wanted.emit("Run"), "play", "primary")
        self._empty = boxed(column(None, self._absent, row(None, self._run_button, None), None, gap=PAD, margin=60))
        self.frame.addWidget(self._empty, 1)
        self._exact, self._rough = Task(self), Task(self)
        self._subject: object = None
        self._opened: Fitted | None = None
        workspace.result_changed.connect(self.refresh)
        workspace.runner.changed.connect(self._follow_run)

    def _follow_run(self) -> None:
        if self.workspace.result is None:
            self.refresh()

    def tabbed(self, pages: dict[str, list[Part]]) -> Tabs:
        tabs = Tabs(pages)
        tabs.changed.connect(self.refresh)
        return tabs

    def obstacle(self, result: Fitted) -> str:
        """Why this step has nothing to show for the result, if so."""
        return ""

    def prepare(self, result: Fitted, fit: Fit) -> None:
        """Set the page's own controls for the result on show."""

    def subject(self, fit: Fit) -> object:
        """When this changes, what is on show goes at once, where otherwise it would fade."""
        return fit.sampled, fit.trial.family

    def _outputs_on_show(self) -> list[Output]:
        found = [
            each for each in self.findChildren(Output) if (parent := each.parentWidget()) and parent.isVisibleTo(self)
        ]
        return sorted(found, key=lambda each: each.order)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        result, fit = self.workspace.result, self.workspace.fit
        running = self.workspace.runner.running
        obstacle = self.obstacle(result) if result else "Sampling…" if running else "There is no result yet."
        self._absent.setText(obstacle)
        self._run_button.setVisible(result is None and not running)
        self._empty.setVisible(bool(obstacle))
        self.content.setVisible(not obstacle)
        self.fit_chooser.refresh(wanted=not obstacle)
        self._name_the_mean(fit)
        self._rough.cancel()
        if obstacle or result is None or fit is None:
            self._exact.cancel()
            return
        if self._opened is not self.workspace.current.fitted:
            self._opened = self.workspace.current.fitted
            self.scroll_to_top()
        self.prepare(result, fit)
        other_subject, self._subject = self._subject != self.subject(fit), self.subject(fit)
        for output in self.findChildren(Output):
            if output.built_from != (result, fit):
                output.wait(blank=other_subject)
        self._compute([each for each in self._outputs_on_show() if each.built_from is None], result, fit)

    def _name_the_mean(self, fit: Fit | None) -> None:
        """Where there is a choice of horizon or threshold, it is made in another step."""
        name = outcome_measure(fit.trial) if fit and fit.trial.family.has_curves and not self.chooses_mean else ""
        short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, WIDEST_NAME)
        self.compared.setText(without_mnemonic(short))
        self.compared.setToolTip(plain_tip(f"{name}. Change this in Effects."))
        self.compared.setVisible(bool(name))

    def rebuild(self, *outputs: Output) -> None:
        """Their builders read a control of the page, which has changed."""
        for output in outputs:
            output.wait(blank=False)
        self.refresh()

    def _compute(self, outputs: list[Output], result: Fitted, fit: Fit) -> None:
        def work() -> None:
            wait_for_kernels(self.kernels)
            for output in outputs:
                report_progress(output, output.compute(result, fit))
                wait_for_turn()

        self._exact.start(work, progress=lambda output, value: output.present(value, (result, fit)))

    def preview(self, **changes: Any) -> None:
        """Follow a drag, on few draws and only where it can be seen. Nothing is changed until it is let go."""
        result, fit = self.workspace.result, self.workspace.fit
        if result is None or fit is None:
            return
        try:
            spec = result.spec.replace(**changes)
        except InputError:
            return
        self._exact.cancel()
        outputs = self._outputs_on_show()
        live = [each for each in outputs if each.is_live and not each.visibleRegion().isEmpty()]
        for output in outputs:
            output.wait(blank=False)
        for output in live:
            output.veil.lift()  # or it would flicker where redrawing is slow

        def work() -> dict[Output, Any]:
            wait_for_kernels(self.kernels)
            fits = {each: _rough(each, spec) for each in result.fits}
            rough = replace(result, plan=replace(result.plan, spec=spec), fits=tuple(fits.values()))
            return {output: output.compute(rough, fits[fit], rough=True) for output in live}

        self._rough.start(work, self._show_rough, replace=False)

    def _show_rough(self, values: dict[Output, Any]) -> None:
        for output, value in values.items():
            output.present(value)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._exact.cancel()

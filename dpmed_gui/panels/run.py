"""The Run step: start, stop and continue sampling, and watch the chains."""

from dataclasses import replace
from math import ceil, isfinite, log2

import numpy as np
from PySide6.QtGui import QShowEvent

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import comparison_name
from dpmed.checks.convergence import HIGHEST_RHAT, LOWEST_ESS, ess_text, rhat_text
from dpmed.numbers import MISSING
from dpmed.report.accounts import account_of
from dpmed.report.display import effect_display
from dpmed.report.figures import model
from dpmed.report.figures.chains import as_shown, quantities
from dpmed_gui.panels.parts import pooling
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.panels.parts.fit_chooser import FitChooser
from dpmed_gui.panels.parts.outputs import FigureCard
from dpmed_gui.panels.parts.warnings import WarningBar
from dpmed_gui.widgets.basics import Label, ProgressBar, button
from dpmed_gui.widgets.layouts import add, column, row
from dpmed_gui.widgets.numbers import Numbers
from dpmed_gui.widgets.surfaces import Card, Fold, Notice, Page
from dpmed_gui.widgets.theme import PAD
from dpmed_gui.workers import Task, kernel_cache
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.sampling import Snapshot, thinned
from dpmed_gui.workspace.settings import step_of

SETTINGS = {
    "chains": ("Chains", ""),
    "warmup": ("Warm-up", "as the model needs"),
    "draws": ("Draws", "until converged"),
    "seed": ("Seed", "random"),
}
READINGS = (
    "Draws a chain",
    f"Chains' disagreement, R-hat (at most {HIGHEST_RHAT})",
    f"Effective draws, ESS (at least {LOWEST_ESS:,})",
    "Time left",
)


def _final_snapshot(fit: Fit) -> Snapshot:
    """Called by work."""
    traces = thinned(quantities(fit))
    return Snapshot(fit.comparison, fit.trial.family, fit.sampled.draws_per_chain, traces, fit.convergence)


def _trace_figure(snapshot: Snapshot, name: str, warnings: list[str]) -> model.Figure:
    panels, roles = [], model.CHAIN_ROLES
    # The axis grows in steps, so that the traces are seen to advance along it.
    reach = snapshot.draws if snapshot.fraction == 1 else 500 * 2 ** max(ceil(log2(snapshot.draws / 500)), 0)
    trial = replace(snapshot.comparison.trial, family=snapshot.family)
    for quantity, draws in snapshot.traces.items():
        heading, chains, _ = as_shown(trial, quantity, draws)
        x = np.linspace(1, snapshot.draws, chains.shape[1])
        lines = tuple(
            model.Line(
                x, trace, roles[chain % len(roles)], f"Chain {chain + 1}" * (len(chains) <= len(roles)), "solid", True
            )
            for chain, trace in enumerate(chains)
        )
        panels.append(model.Panel(lines, model.Axis("Draw", (0, reach)), title=heading))
    columns = 3 if len(panels) in (3, 5, 6, 9) else 4
    title, note = f"Traces{name and ': '}{name}", "Chains that have converged cover the same range, with no drift."
    if snapshot.family.has_curves:
        note += f" These effects are on {account_of(trial).in_sentence}."
    if unit := effect_display(trial).unit:
        note += f" Effects are in {unit}."
    height = 0.3 + 1.3 * ceil(len(panels) / columns)
    return model.Figure("traces", title, tuple(panels), columns, note, warnings=tuple(warnings), height=height)


def _duration(seconds: float) -> str:
    if not isfinite(seconds):
        return MISSING
    return f"{ceil(seconds)} s" if seconds < 90 else f"{ceil(seconds / 60)} min"


class RunPanel(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Run", "Unless you set the draws, sampling goes on until the chains agree.")
        self.workspace = workspace
        self.run_button = button("Run", lambda: workspace.command_wanted.emit("Run"), "play", "primary")
        self.stop_button = button("Stop", workspace.runner.stop, "stop")
        self.continue_button = button("Continue sampling", workspace.runner.resume, "fast-forward")
        self.continue_button.setToolTip("Finish a run that was stopped, or double the draws of one that ended")
        self.fit_chooser = FitChooser(workspace)
        add(self.header, self.fit_chooser, self.continue_button, self.stop_button, self.run_button)
        self.problem, self.status = Notice(), Label(kind="strong")
        add(self.top, WarningBar(workspace), self.problem)
        self.progress = ProgressBar("Sampling progress")
        self.readings = [Label(MISSING, "title") for _ in READINGS]
        tiles = [column(value, Label(name, "hint"), gap=0) for value, name in zip(self.readings, READINGS, strict=True)]
        self.fields = {
            name: Field(workspace, name, title, Numbers(title, blank=blank))
            for name, (title, blank) in SETTINGS.items()
        }
        self.fold = Fold("Sampling settings", row(*self.fields.values(), gap=PAD, stretches=(1, 1, 1, 1)))
        self.traces = FigureCard(workspace)
        add(self.body, Card("", self.status, self.progress, row(*tiles, stretches=(1, 1, 1, 1)), self.fold))
        add(self.body, self.traces, stretch=1)
        self.body.addStretch(0)
        self._drawn: object = ()
        self._assessing = Task(self)
        for signal in (workspace.runner.changed, workspace.plan_changed, workspace.result_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        workspace, problem = self.workspace, self.workspace.problem
        self.fit_chooser.refresh(wanted=not workspace.runner.running)
        self.stop_button.setEnabled(workspace.runner.running and not workspace.runner.stopping)
        self.continue_button.setEnabled(workspace.runner.can_continue)
        if problem and (step := step_of(problem)) != "Run":
            self.problem.say(str(problem), "problem", (f"Go to {step}", lambda: workspace.step_wanted.emit(step)))
        else:
            self.problem.say("")
        self.status.setText(self._status())
        self.progress.setVisible(workspace.runner.running)
        if (
            source := (workspace.runner.snapshot, None) if workspace.runner.running else (None, workspace.fit)
        ) != self._drawn:
            self._drawn = live, fit = source
            self._draw(live)
            if fit:
                self._assessing.start(lambda: _final_snapshot(fit), self._draw)
            else:
                self._assessing.cancel()

    def _status(self) -> str:
        workspace, snapshot, result = self.workspace, self.workspace.runner.snapshot, self.workspace.result
        if workspace.runner.stopping:
            return "Stopping…"
        if workspace.runner.running:
            if snapshot is None:
                return "Getting the sampler ready. This is slow only once…" if kernel_cache.filling() else "Starting…"
            return "Sampling…" if snapshot.draws else "Warming up…"
        if result is None:
            return "Not run yet."
        ending = "Stopped early" if not result.complete else "Converged" if result.converged else "Not converged"
        if result.complete and not result.converged and len(result.fits) > 1:
            ending += f" in {sum(not fit.fit_to_report for fit in result.fits)} of {len(result.fits)} comparisons"
        return f"{ending}. The seed was {result.spec.seed}."

    def _draw(self, snapshot: Snapshot | None) -> None:
        workspace, texts = self.workspace, [MISSING] * len(READINGS)
        self.progress.set_fraction(snapshot.fraction if snapshot else 0)
        if snapshot:
            texts[0] = f"{snapshot.draws:,}"
            texts[3] = _duration(snapshot.seconds_left) if workspace.runner.running else MISSING
            if found := snapshot.convergence:
                texts[1:3] = rhat_text(found.worst_rhat), ess_text(found.least_ess)
        for reading, text in zip(self.readings, texts, strict=True):
            reading.setText(text)
        if snapshot is None or not snapshot.traces:
            self.traces.wait(blank=True)
            self.traces.setVisible(workspace.runner.running or workspace.fit is not None)
            return
        plan = workspace.plan if workspace.runner.running else workspace.result and workspace.result.plan
        name = comparison_name(plan, snapshot.comparison) if plan else ""
        figure = _trace_figure(snapshot, name, workspace.result.warnings if workspace.result else [])
        self.traces.present(replace(figure, note=f"{figure.note} {pooling.traced(plan) if plan else ''}".rstrip()))
        self.traces.allow_sharing(not workspace.runner.running)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

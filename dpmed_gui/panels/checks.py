"""The Checks step: a verdict on each check, what to do when it fails, and the evidence."""

from typing import Any

from dpmed.analysis import diagnosis
from dpmed.analysis.diagnosis import CHECK_TITLES, Verdict
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report import figures, tables
from dpmed.report.figures.model import Figure
from dpmed_gui.panels.parts import pooling
from dpmed_gui.panels.parts.outputs import FigureCard, TableCard
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.panels.parts.verdicts import TONES, cancellable, one_refit_at_a_time, verdicts_on, worst_of, worst_status
from dpmed_gui.widgets.basics import Label
from dpmed_gui.widgets.layouts import Part, add
from dpmed_gui.widgets.surfaces import TONE_ICONS, Notice
from dpmed_gui.widgets.theme import icon, theme
from dpmed_gui.workers import Task, report_progress
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.outcome import has_horizon

WORDS = {"pass": "Passed.", "warn": "Needs attention.", "fail": "Failed."}
QUICK = ("convergence", "overlap", "fit")  # these need no further fit
KAPLAN_MEIER = "kaplan_meier"  # given only for a time to an event


def _subject(fit: Fit) -> tuple[object, ...]:
    """What the verdicts depend on. One of them compares the conclusions of the models' intervals."""
    return fit.sampled, fit.trial.family, fit.spec.level


def _mediator_fit(result: Fitted, fit: Fit) -> Figure | None:
    return figures.mediator_fit(fit) if result.plan.model.fits_mediator else None


class ChecksPanel(ResultPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Checks", "Can this fit be trusted?")
        self._judging = Task(self)
        self._judged: object = None
        self.verdicts: dict[str, Verdict] = {}
        self.notices = {name: Notice() for name in CHECK_TITLES}

        def plot(draw: Any) -> FigureCard:
            return FigureCard(workspace, lambda result, fit: draw(fit))

        def refitted(make: Any) -> Any:
            def build(result: Fitted, fit: Fit) -> Any:
                with one_refit_at_a_time(result):
                    return make(result, fit, cancellable)

            return build

        evidence: dict[str, list[Part]] = {
            "convergence": [
                *map(plot, (figures.traces, figures.ranks, figures.autocorrelation)),
                TableCard(workspace, tables.convergence),
            ],
            "overlap": [plot(figures.overlap), TableCard(workspace, tables.overlap)],
            "fit": [FigureCard(workspace, _mediator_fit), plot(figures.outcome_fit)],
            KAPLAN_MEIER: [plot(figures.event_curves)],
            "influence": [TableCard(workspace, refitted(tables.influence)), None],
            "prior": [TableCard(workspace, refitted(tables.prior_sensitivity)), None],
            "other_models": [
                TableCard(workspace, refitted(tables.other_models)),
                FigureCard(workspace, refitted(figures.other_models)),
            ],
        }
        self.tabs = self.tabbed({title: [self.notices[name], *evidence[name]] for name, title in CHECK_TITLES.items()})
        self.of_sets = Label(kind="muted")
        add(self.body, self.of_sets)
        add(self.body, self.tabs, stretch=1)
        theme.changed.connect(self._show_verdicts)
        workspace.result_changed.connect(self._give_up_if_replaced)

    def _give_up_if_replaced(self) -> None:
        if (fit := self.workspace.fit) is None or _subject(fit) != self._judged:
            self._judging.cancel()
            self._judged = None

    def prepare(self, result: Fitted, fit: Fit) -> None:
        self.of_sets.say(pooling.checked(result.plan))
        if _subject(fit) == self._judged:
            return
        self._judged, self.verdicts = _subject(fit), {}
        for name, title in CHECK_TITLES.items():
            self.tabs.offer(title, name != KAPLAN_MEIER or has_horizon(result.plan))
        self._show_verdicts()
        self._judging.start(lambda: _judge(result, fit), self.workspace.set_worst_check, progress=self._take_verdicts)

    def _take_verdicts(self, verdicts: dict[str, Verdict]) -> None:
        self.verdicts = verdicts
        self._show_verdicts()

    def _show_verdicts(self) -> None:
        for place, (name, notice) in enumerate(self.notices.items()):
            if (verdict := self.verdicts.get(name)) is None:
                notice.say(
                    "Checking…" if name in (*QUICK, KAPLAN_MEIER) else "Fitting other models and priors for comparison…"
                )
                self.tabs.bar.setTabIcon(place, icon("progress-clock", "faint"))
                continue
            advice = f"\nWhat to do: {verdict.advice}" if verdict.advice else ""
            action = ("Continue sampling", self.workspace.runner.resume) if name == "convergence" and advice else None
            notice.say(f"{WORDS[verdict.status]} {verdict.finding_with_rows}{advice}", TONES[verdict.status], action)
            self.tabs.bar.setTabIcon(place, icon(*TONE_ICONS[TONES[verdict.status]]))
            self.tabs.bar.setAccessibleTabName(place, f"{CHECK_TITLES[name]}: {WORDS[verdict.status]}")


def _judge(result: Fitted, fit: Fit) -> str:
    """Reports the verdicts on `fit`, the quick ones first, and gives the worst status of the whole result."""
    plan = result.plan
    quick = diagnosis.convergence_verdict(fit), diagnosis.overlap_verdict(fit), diagnosis.fit_verdict(plan, fit)
    report_progress(dict(zip(QUICK, quick, strict=True)))
    report_progress(verdicts := verdicts_on(result, fit))
    return worst_of(worst_status(result), *(each.status for each in verdicts.values()))

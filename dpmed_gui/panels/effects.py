"""The Effects step: the answer in words, then in a table and in pictures."""

from dataclasses import replace

from PySide6.QtWidgets import QBoxLayout

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.estimands.natural import OTHER_EFFECTS, PROPORTION, USUAL_EFFECTS
from dpmed.numbers import level_text
from dpmed.outcomes.ordinal import Ordinal
from dpmed.report import design_sentences, figures, sentences, tables
from dpmed.report.document import Table
from dpmed.report.figures.model import Figure
from dpmed.report.missing_sentences import missing_outcomes
from dpmed.report.path_sentences import paths_sentence
from dpmed.report.sensitivity_sentences import assumed, hidden_cause
from dpmed.sensitivity.departures import NO_CONFOUNDING, assumes_confounding
from dpmed_gui.panels.parts import pooling
from dpmed_gui.panels.parts.controlled import ControlledView
from dpmed_gui.panels.parts.exporter import Exporter
from dpmed_gui.panels.parts.moderation import ModerationView
from dpmed_gui.panels.parts.outputs import FigureCard, Sentence, TableCard, about_whom, all_unless_subgroup
from dpmed_gui.panels.parts.paths import PathsView
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.panels.parts.summary import SummaryBar, horizons_of
from dpmed_gui.panels.parts.words import WordsCard
from dpmed_gui.widgets.basics import button
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.layouts import add, boxed, column, row
from dpmed_gui.widgets.surfaces import Card, Notice
from dpmed_gui.widgets.theme import PAD
from dpmed_gui.workspace import Workspace

DECOMPOSITIONS = {USUAL_EFFECTS: "Natural direct + indirect", OTHER_EFFECTS: "Total direct + pure indirect"}
CURVES_INCHES = 3.7  # at half the page's width, the legend takes more lines
NATURAL_TAB, MODERATOR_TAB, CONTROLLED_TAB = "Direct and indirect", "Along the moderator", "Controlled direct effect"
DETAILS_TAB = "Details"
LEVELS = (0.8, 0.9, 0.95, 0.975, 0.99)


def _answer(result: Fitted, fit: Fit) -> str:
    return about_whom(result, fit) + sentences.answer_with_parts(fit)


def _design(result: Fitted, fit: Fit) -> str | None:
    said = design_sentences.design(fit.trial), pooling.pooled(result.plan), pooling.plotted(result.plan)
    return " ".join(filter(None, said)) or None


def _missing(result: Fitted, fit: Fit) -> str | None:
    lacking = any(not each.randomised.outcome.seen.all() for each in result.fits)
    return missing_outcomes(result) if lacking or result.has_early_censoring else None


def _links(result: Fitted, fit: Fit) -> Table | None:
    return tables.links(result, fit) if result.has_parameters else None


def _mediator_links(result: Fitted, fit: Fit) -> Table | None:
    return tables.mediator_links_table(result, fit) if fit.trial.several and fit.trial.ordered else None


def _cluster_means(result: Fitted, fit: Fit) -> Figure | None:
    figure = figures.cluster_means(fit)
    return None if figure.message else figure


def _event_curves(result: Fitted, fit: Fit) -> Figure:
    return replace(figures.event_curves(fit), height=CURVES_INCHES)


class EffectsPanel(ResultPage):
    chooses_mean = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Effects")
        self._effects = USUAL_EFFECTS
        self.scale = Combo("Scale", fit_options=True)
        self.decomposition = Combo("Decomposition", DECOMPOSITIONS, fit_options=True)
        self.level = Combo("Interval level", fit_options=True)
        self.scale.setToolTip("Show the effects as differences, in standard deviations or as ratios")
        self.decomposition.setToolTip("The two ways of splitting the total into a direct and an indirect effect")
        self.level.setToolTip("The probability that each credible interval holds")
        self.scale.edited.connect(lambda: workspace.edit(scale=self.scale.value()))
        self.level.edited.connect(lambda: workspace.edit(level=self.level.value()))
        self.decomposition.edited.connect(self._decompose)
        self.summary, self.assumed = SummaryBar(self), Notice()
        self.words_button, self.words = button("Your words", icon="pencil-outline"), WordsCard(workspace)
        self.words_button.setToolTip("Name the arms and columns, give units, and say which outcome is better")
        self.add_drawer(self.words_button, 18, self.words)
        self.exporter = Exporter(workspace)
        self.report_button = button("Word report", self._write_report, "file-word-outline", "primary")
        self.report_button.setToolTip("Write the brief report, for a paper. The Report step has the other kinds.")
        self.exporter.task.busy_changed.connect(self.report_button.setDisabled)
        self._controls = boxed(row(self.scale, self.words_button, self.report_button))
        add(self.header, self._controls)
        add(self.top, self.summary, self.assumed)
        self.add_passing_notice(self.exporter)

        self.answer = Sentence(_answer, "lead", live=True)
        self.hidden_cause = Sentence(lambda result, fit: hidden_cause(fit) or None)
        self.edge = Sentence(lambda result, fit: sentences.near_the_edge(fit) or None, "muted")
        self.edge.hide()
        self.each = Sentence(lambda result, fit: paths_sentence(fit) or None, "lead", live=True)
        self.links = Sentence(lambda result, fit: sentences.links(fit), live=True)
        self.design = Sentence(_design, "muted", live=True)
        self.missing = Sentence(_missing, "muted")
        self.parts = Sentence(self._parts, live=True)
        self._split = Card("Own mediator and spillover", self.parts)
        self.design.hide()
        self.missing.hide()
        self.each.hide()
        self.curves, self.through_time = (
            FigureCard(workspace, build, live=True, canvas=self.summary.canvas())
            for build in (_event_curves, self._through_time)
        )
        self._in_time = boxed(row(self.curves, self.through_time, gap=PAD, stretches=(1, 1)))
        self.grades = FigureCard(workspace, lambda result, fit: figures.grade_bars(fit))
        self._by_grade = boxed(row(self.grades))
        self.table = TableCard(workspace, self._table, live=True)
        self.diagram = FigureCard(workspace, self._diagram, live=True, notes=False)
        self._summary = row(self.diagram, self.table, gap=PAD)
        self.paths = PathsView(workspace)
        self.forest = FigureCard(workspace, self._forest, live=True, notes=False)
        self.forest.shows_one_fit = False
        self.clusters, self.cluster_means = TableCard(workspace, tables.clusters), FigureCard(workspace, _cluster_means)
        self._designed = boxed(row(self.clusters, self.cluster_means, gap=PAD, stretches=(5, 4)))
        self.densities = FigureCard(workspace, lambda result, fit: figures.densities(fit, self._effects))
        curve = FigureCard(workspace, lambda result, fit: figures.outcome_curve(fit))
        self._shapes = row(self.densities, curve, gap=PAD, stretches=(1, 1))
        self.subgroups = [
            TableCard(workspace, lambda result, fit: tables.subgroups(result) if result.spec.subgroup else None),
            TableCard(
                workspace, lambda result, fit: tables.subgroup_differences(result) if result.has_subgroups else None
            ),
        ]
        means = TableCard(workspace, lambda result, fit: tables.means(result, fit))
        histogram = FigureCard(workspace, lambda result, fit: figures.histogram(fit))
        natural = column(
            Card("", self.answer, self.each, self.hidden_cause, self.links, self.design, self.missing, self.edge),
            self._in_time,
            self._by_grade,
            self._summary,
            self._split,
            self.paths,
            self.forest,
            *self.subgroups,
            self._designed,
            gap=PAD,
        )
        links = TableCard(workspace, _links), TableCard(workspace, _mediator_links)
        self.moderation, self.controlled = ModerationView(workspace), ControlledView(self)
        self.tabs = self.tabbed(
            {
                NATURAL_TAB: [natural],
                DETAILS_TAB: [column(self._shapes, *links, means, histogram, gap=PAD), None],
                MODERATOR_TAB: [self.moderation, None],
                CONTROLLED_TAB: [self.controlled, None],
            }
        )
        add(self.tabs.beside, self.decomposition, self.level)
        add(self.body, self.tabs, stretch=1)
        self.words_button.toggled.connect(self.refresh)
        workspace.result_changed.connect(self._show_controls)
        self._show_controls()
        self.summary.refresh()

    def subject(self, fit: Fit) -> object:
        """The horizon is dragged here, so its plots must stay."""
        return fit.sampled

    def prepare(self, result: Fitted, fit: Fit) -> None:
        self._in_time.setVisible(horizons_of(result.plan) is not None)
        self._by_grade.setVisible(isinstance(result.family, Ordinal))
        self._designed.setVisible(fit.trial.is_designed)
        self.table.said_elsewhere = self._parts(result, fit)
        self._split.setVisible(bool(self.table.said_elsewhere))
        self.paths.setVisible(fit.trial.several)
        self.controlled.prepare(fit)
        self._arrange(wide=not fit.trial.has_one_scale or self.words_button.isChecked())
        self.tabs.offer(MODERATOR_TAB, bool(result.spec.moderator))

    def _arrange(self, wide: bool) -> None:
        """Figures need the page's width where they are of several mediators or levels, or the page is narrow."""
        direction = QBoxLayout.Direction
        self._summary.setDirection(direction.TopToBottom if wide else direction.RightToLeft)
        self._shapes.setDirection(direction.TopToBottom if wide else direction.LeftToRight)
        for layout in (self._summary, self._shapes):
            for place in range(layout.count()):
                layout.setStretch(place, 0 if wide else 1)

    def _parts(self, result: Fitted, fit: Fit) -> str:
        return design_sentences.parts_of_indirect(fit.trial) if self._effects == USUAL_EFFECTS else ""

    def _through_time(self, result: Fitted, fit: Fit) -> Figure:
        return figures.effects_through_time(fit, self._effects[1:])

    def _diagram(self, result: Fitted, fit: Fit) -> Figure:
        return figures.diagram(fit, self._effects)

    def _table(self, result: Fitted, fit: Fit) -> Table:
        rows = (*self._effects, PROPORTION) if self._effects == USUAL_EFFECTS else self._effects
        return tables.effects(result, all_unless_subgroup(fit), rows)

    def _forest(self, result: Fitted, fit: Fit) -> Figure:
        return figures.forest(result, self._effects, subgroups=True)

    def _write_report(self) -> None:
        self.exporter.export("docx", "brief")

    def _decompose(self) -> None:
        self._effects = self.decomposition.value()
        self.rebuild(self.through_time, self.table, self.parts, self.diagram, self.forest, self.densities)

    def _show_controls(self) -> None:
        result, fit = self.workspace.result, self.workspace.fit
        self._controls.setVisible(result is not None)
        if result is None or fit is None:
            self.assumed.say("")
            return
        spec = result.spec
        self.scale.setVisible(len(result.family.scales) > 1)
        self.scale.set_options(result.family.scales, spec.scale)
        self.level.set_options(
            {each: f"{level_text(each)} interval" for each in sorted({*LEVELS, spec.level})}, spec.level
        )
        departs = assumes_confounding(spec) or any(spec.missing_shift)
        reset = "Assume none", lambda: self.workspace.edit(**NO_CONFOUNDING, missing_shift=(0, 0))
        self.assumed.say(assumed(fit, spec) if departs else "", "info", reset)

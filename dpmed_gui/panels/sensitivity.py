"""The Sensitivity step: drag the assumptions that the data cannot test, and watch the effects move."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.robustness import robustness
from dpmed.analysis.sensitivity import tipping_points
from dpmed.estimands.natural import SENSITIVE_EFFECTS
from dpmed.models.posterior import RUN_AGAIN
from dpmed.numbers import percent
from dpmed.report import figures, tables
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.design_sentences import sensitivity_caveat
from dpmed.report.document import Table
from dpmed.report.figures import model
from dpmed.report.missing_sentences import overturned_by_missing
from dpmed.report.names import EFFECTS
from dpmed.sensitivity.departures import CONFOUNDING, NO_CONFOUNDING, assumes_tilt, tilt_of
from dpmed.spec import Spec
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.panels.parts.one_at_a_time import one_at_a_time_button, why_not
from dpmed_gui.panels.parts.outputs import FigureCard, Sentence, TableCard
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.panels.parts.sliders import SliderField, shown_default, spans_for
from dpmed_gui.widgets.basics import Label, button
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.layouts import add, row
from dpmed_gui.widgets.surfaces import Card, Fold
from dpmed_gui.widgets.theme import GAP, MARGIN, SMALL
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import defaults_of

SLIDERS = {
    "confounding": ("Hidden confounding, c", "The correlation that it gives mediator and outcome. 0 means none."),
    "chi": (
        "Confounding ratio, χ",
        "How many times as likely the event is for people held at a value of the mediator as for those who reach it "
        "naturally. 1 means no confounding.",
    ),
    "delta": (
        "Confounding shift, δ",
        "How much higher the outcome is for people held at a value of the mediator than for those who reach it "
        "naturally. 0 means no confounding.",
    ),
    "epsilon": (
        "Change that matters, ε",
        "The ratio or shift applies only if treatment would change a person's mediator by this much or more.",
    ),
    "rho": ("Correlation, ρ", "Of a person's mediator under the two arms."),
}
RATIOS = {"risk": "A risk ratio", "odds": "An odds ratio"}
AGAINST = {"rho": "against the correlation, ρ", "epsilon": "against the change, ε"}
HIDDEN_TAB, ARTICLE_TAB, MISSING_TAB = "Hidden cause", "Article’s curve", "Missing outcomes"
CENSORING_TAB = "Censoring"
ARTICLE_TABS = (ARTICLE_TAB, "Map", "Joint distribution", "Grid")


def _claim(result: Fitted, fit: Fit) -> str:
    said = [sentences.claim(fit), sentences.shift_claim(fit.trial, fit.spec)]
    if assumes_tilt(fit.spec) and tilt_of(fit.trial).is_capped(fit.spec):
        capped = fit.worlds.means_and_capped(fit.spec)[1]
        said.append(f"The risk is capped at 1 for {percent(capped[:, 0].mean(), 1)} of people.")
    return " ".join(filter(None, said))


def _overturned(result: Fitted, fit: Fit) -> str | None:
    return overturned_by_missing(fit) or None


def _effects(result: Fitted, fit: Fit) -> model.Figure:
    return figures.paths_figure(fit) if fit.trial.several else figures.forest(fit)


def _over_ranges(result: Fitted, fit: Fit) -> model.Figure:
    """Over the ranges chosen or, for a setting that has none, over its usual one."""
    spans = spans_for(fit)
    names = (tilt_of(fit.trial).name, "epsilon", "rho") if fit.trial.has_one_scale else (CONFOUNDING.name,)
    chosen = any(isinstance(getattr(fit.spec, name), tuple) for name in SLIDERS)
    ranges: dict[str, Any] = {} if chosen else NO_CONFOUNDING | {name: spans[name].usual_range for name in names}
    hint = "" if chosen else " These are the usual ranges: tick Range beside a slider to set your own."
    figure = figures.densities(fit, **ranges)
    return replace(figure, title="The effects when each draw takes its own values", note=figure.note + hint)


class SensitivityPanel(ResultPage):
    kernels = "sensitivity"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Sensitivity", "How much hidden confounding would change the conclusion?")
        self._tipping: tuple[object, pd.DataFrame | None] = (None, None)
        self._robustness: tuple[object, pd.DataFrame | None] = (None, None)
        self._map_of: dict[str, Any] = {"effect": "nie", "against": "rho"}
        self.sliders = {
            name: SliderField(
                self, name, *words, ranges=True, read=partial(self._read, name), write=partial(self._write, name)
            )
            for name, words in SLIDERS.items()
        }
        self.tilt = Field(
            workspace,
            "tilt",
            "The confounding ratio is",
            Combo("What the confounding is a ratio of", RATIOS),
            "A risk is capped at 1; odds need no cap.",
        )
        self._tilt_fold = Fold("Risk or odds", self.tilt)
        self.shifts = [
            SliderField(
                self,
                "missing_shift",
                f"Shift in arm {arm}",
                "",
                read=partial(_shift, arm),
                write=partial(self._shifted, arm),
            )
            for arm in (0, 1)
        ]
        self.reset_button = button("Reset", self._reset, kind="link")
        leading, *others = self.sliders.values()
        self.confounded = Field(workspace, "confounded", "It acts on", Combo("The confounded mediator"), "")
        self.no_tilt, self.separately = Label(), one_at_a_time_button(workspace)
        confounding = Card("Assumptions", leading, self.confounded)
        self._article = article = Card(
            "As in Daniels et al. (2012)", *others, self._tilt_fold, self.no_tilt, self.separately
        )
        confounding.header.addWidget(self.reset_button)
        self._shift_help = Label(kind="hint")
        missing = Card("", row(*self.shifts, gap=MARGIN, stretches=(1, 1)), self._shift_help)
        article.body.setSpacing(GAP + SMALL)
        self.claim = Sentence(_claim, live=True)
        self.add_side_column(22, confounding, article, Card("What this claims", self.claim))
        self.forest = FigureCard(workspace, _effects, live=True, notes=False)
        self.caveat = Label(kind="muted")
        self.curve = FigureCard(workspace, self._curve, live=self._rough_curve)
        self.tipping = Sentence(lambda result, fit: sentences.tipping(fit, self._tipping_points(fit)))
        self.hidden_curve = FigureCard(workspace, self._hidden_curve, live=self._moved_hidden_curve)
        self.robustness = Sentence(self._robustness_in_words)
        self.map = FigureCard(workspace, lambda result, fit: figures.contour(fit, **self._map_of))
        self._map_effect = Combo(
            "Effect on the map", {each: EFFECTS[each] for each in SENSITIVE_EFFECTS}, fit_options=True
        )
        self._map_against = Combo("Second axis of the map", AGAINST, fit_options=True)
        self._map_effect.edited.connect(self._choose_map)
        self._map_against.edited.connect(self._choose_map)
        self.map.card.header.insertLayout(1, row(self._map_effect, self._map_against))
        self.tabs = self.tabbed(
            {
                HIDDEN_TAB: [self.robustness, self.hidden_curve, TableCard(workspace, self._robustness_table)],
                MISSING_TAB: [
                    missing,
                    Sentence(_overturned),
                    TableCard(workspace, lambda result, fit: tables.missing_tipping_points(result, fit)),
                    None,
                ],
                CENSORING_TAB: [Sentence(_overturned), TableCard(workspace, tables.censoring_tipping_points), None],
                ARTICLE_TAB: [
                    self.tipping,
                    self.curve,
                    TableCard(workspace, lambda result, fit: tables.tipping_points(result, fit)),
                ],
                "Map": [self.map],
                "Joint distribution": [FigureCard(workspace, lambda result, fit: figures.joint(fit), live=True)],
                "Grid": [TableCard(workspace, lambda result, fit: tables.sensitivity(result, fit))],
                "Ranges": [FigureCard(workspace, _over_ranges, live=True)],
            }
        )
        for name, field in self.sliders.items():
            for signal in (*(track.sliderPressed for track in field.slider.tracks), field.slider.edited):
                signal.connect(partial(self._show_curve_of, name))
        add(self.body, self.forest, self.caveat)
        add(self.body, self.tabs, stretch=1)

    def prepare(self, result: Fitted, fit: Fit) -> None:
        trial, spans = fit.trial, spans_for(fit)
        self.caveat.say(sensitivity_caveat(trial))
        self.no_tilt.say(no_tilt := why_not("Its analysis", [each.trial for each in result.plan.comparisons]))
        self._article.setVisible(trial.several or not no_tilt)
        self.separately.setVisible(trial.several)
        labels: dict[str | None, str] = {None: "Every mediator at once"}
        labels |= {each.name: each.label for each in trial.listed_mediators}
        self.confounded.editor.set_options(labels, result.spec.confounded)
        self.confounded.help.say(sentences.correlation_note(trial))
        self.confounded.setVisible(trial.several)
        for name, field in self.sliders.items():
            field.setVisible(name == CONFOUNDING.name if no_tilt else name in spans)
            if name in spans:
                field.set_span(spans[name])
        self.sliders[CONFOUNDING.name].setEnabled(result.has_parameters)
        self._tilt_fold.setVisible(tilt_of(trial).logarithmic and not no_tilt)
        for arm, field in enumerate(self.shifts):
            field.set_span(spans["missing_shift"])
            field.title.setText(f"Shift in {arm_name(trial, arm)}")
        self._shift_help.setText(f"How far the missing outcomes lie from those seen, in {trial.family.shift_unit}.")
        for title in ARTICLE_TABS:
            self.tabs.offer(title, not no_tilt)
        self.tabs.offer(MISSING_TAB, result.has_missing_outcomes or any(result.spec.missing_shift))
        self.tabs.offer(CENSORING_TAB, result.has_early_censoring)

    def _read(self, name: str, spec: Spec) -> Any:
        return getattr(spec, name) if name in NO_CONFOUNDING else shown_default(name, spec, self.workspace.fit)

    def _write(self, name: str, value: Any) -> dict[str, Any]:
        """Hidden confounding has one account at a time, so setting one puts the other back to none."""
        changes = defaults_of(name) if value is None else {name: value}
        return NO_CONFOUNDING | changes if changes[name] != NO_CONFOUNDING.get(name, changes[name]) else changes

    def _show_curve_of(self, name: str) -> None:
        if self.tabs.titles[self.tabs.bar.currentIndex()] in (HIDDEN_TAB, ARTICLE_TAB):
            self.tabs.choose(HIDDEN_TAB if name == CONFOUNDING.name else ARTICLE_TAB)

    def _robustness_of(self, fit: Fit) -> pd.DataFrame:
        key = (fit.sampled, *_tipping_key(fit))
        if self._robustness[0] != key:
            self._robustness = key, robustness(fit, diagnostics=False)
        return self._robustness[1]

    def _robustness_in_words(self, result: Fitted, fit: Fit) -> str:
        return sentences.robustness(fit, self._robustness_of(fit)) if result.has_parameters else RUN_AGAIN

    def _robustness_table(self, result: Fitted, fit: Fit) -> Table | None:
        return tables.robustness(result, fit, {fit: self._robustness_of(fit)}) if result.has_parameters else None

    def _hidden_curve(self, result: Fitted, fit: Fit) -> model.Figure | None:
        return figures.confounding_curve(fit, self._robustness_of(fit)) if result.has_parameters else None

    def _moved_hidden_curve(self, result: Fitted, fit: Fit) -> model.Figure | None:
        """c is the curve's axis, so the last tipping points hold while it moves."""
        key, table = self._robustness
        known = isinstance(key, tuple) and key[1:] == _tipping_key(fit)
        return figures.confounding_curve(fit, table if known else None) if result.has_parameters else None

    def _shifted(self, arm: int, shift: float | None) -> dict[str, Any]:
        shifts = list(self.workspace.spec.missing_shift)
        shifts[arm] = shift or 0.0
        return {"missing_shift": tuple(shifts)}

    def _reset(self) -> None:
        self.workspace.reset(*SLIDERS, "confounded", "tilt", "missing_shift")

    def _choose_map(self) -> None:
        self._map_of = {"effect": self._map_effect.value(), "against": self._map_against.value()}
        self.rebuild(self.map)

    def _tipping_points(self, fit: Fit) -> pd.DataFrame:
        key = (fit.sampled, *_tipping_key(fit))
        if self._tipping[0] != key:
            self._tipping = key, tipping_points(fit)
        return self._tipping[1]

    def _curve(self, result: Fitted, fit: Fit) -> model.Figure:
        return figures.sensitivity_curve(fit, tipping=self._tipping_points(fit))

    def _rough_curve(self, result: Fitted, fit: Fit) -> model.Figure:
        """Finding tipping points is too slow to follow a slider. The last ones hold the axis still meanwhile."""
        key, points = self._tipping
        same_axis = points is not None and isinstance(key, tuple) and key[1] == fit.trial.family
        figure = figures.sensitivity_curve(fit, tipping=points if same_axis else False)
        if isinstance(key, tuple) and key[1:] == _tipping_key(fit):
            return figure
        panels = [
            replace(panel, layers=tuple(layer for layer in panel.layers if not isinstance(layer, model.Points)))
            for panel in figure.panels
        ]
        return replace(figure, panels=tuple(panels))


def _tipping_key(fit: Fit) -> tuple[object, ...]:
    """Tipping points do not depend on c, χ or δ, so they are kept while those move."""
    return fit.trial.family, fit.comparison, fit.spec.replace(**NO_CONFOUNDING, **defaults_of("confounded", "fixed_at"))


def _shift(arm: int, spec: Spec) -> float:
    return spec.missing_shift[arm]

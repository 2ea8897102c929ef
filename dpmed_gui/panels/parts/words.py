"""The user's own words for the arms, the columns and the report. Each edit is undoable, and none needs a new run."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QToolTip, QWidget

from dpmed.analysis.plan import Plan
from dpmed.errors import InputError
from dpmed.outcomes import Family
from dpmed.spec.presentation import LONGEST_LABEL, SHARED_LABEL
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.widgets.basics import Label, OneLine, plain_tip
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.focus import order_tab_stops
from dpmed_gui.widgets.layouts import clear, column, row
from dpmed_gui.widgets.surfaces import Card, Fold
from dpmed_gui.widgets.text_box import TextBox
from dpmed_gui.widgets.theme import SMALL
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.outcome import has_horizon

HELP = "Sentences, tables, figures and reports use these at once."
BETTER_HELP = "Results then give the probability of benefit."
PAPERS = {"a4": "A4", "letter": "US Letter"}


class WordBox(TextBox):
    """One entry of `labels`, `arm_labels` or `units`."""

    def __init__(self, workspace: Workspace, setting: str, key: str, name: str, blank: str) -> None:
        super().__init__(name, blank, LONGEST_LABEL)
        self._workspace, self._setting, self._key = workspace, setting, key
        self.edited.connect(self._commit)
        workspace.spec_changed.connect(self._show_value)
        self._show_value()

    def _commit(self) -> None:
        workspace, text = self._workspace, self.value()
        try:
            self._check(text)
            workspace.edit(**{self._setting: getattr(workspace.spec, self._setting) | {self._key: text}})
        except InputError as problem:
            workspace.message.emit(problem.text)
            QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), plain_tip(problem.text), self)
        self._show_value()

    def _check(self, text: str | None) -> None:
        """The spec cannot know that an arm with no label already goes by this name."""
        plan, labels = _plan_of(self._workspace), self._workspace.spec.arm_labels
        if self._setting == "arm_labels" and plan:
            others = {labels.get(arm, arm) for arm in plan.coded.treatment.levels or () if arm != self._key}
            if (name := text or self._key) in others:
                raise InputError(SHARED_LABEL.format(name))

    def _show_value(self) -> None:
        self.set_value(getattr(self._workspace.spec, self._setting).get(self._key))


def label_box(workspace: Workspace, name: str) -> WordBox:
    """For a column. While it is blank it shows the label in the file."""
    usual = workspace.table.label(name) if workspace.table else name
    return WordBox(workspace, "labels", name, f"Label of {name}", usual)


def unit_box(workspace: Workspace, name: str) -> WordBox:
    return WordBox(workspace, "units", name, f"Unit of {name}", "unit")


def arm_box(workspace: Workspace, arm: str) -> WordBox:
    """While it is blank it shows what the arm is then called."""
    plan = _plan_of(workspace)
    trials = (replace(each.trial, arm_labels=("", "")) for each in (plan.comparisons if plan else ()))
    usual = next((each.shown_arms[each.arm_names.index(arm)] for each in trials if arm in each.arm_names), arm)
    return WordBox(workspace, "arm_labels", arm, f"Label of arm {arm}", usual)


def _plan_of(workspace: Workspace) -> Plan | None:
    """That of the roles as they stand or, while those have a problem, the result's."""
    return workspace.plan or (workspace.result.plan if workspace.result else None)


def directions(family: Family | None) -> dict[str | None, str]:
    """The values of `better` that suit the outcome, in plain words."""
    if family and "time" in family.roles:
        return {None: "Not stated", "later": "Later: the event is bad", "sooner": "Sooner: the event is good"}
    if family and family.two_valued:
        return {None: "Not stated", "higher": "Having the event", "lower": "Not having the event"}
    return {None: "Not stated", "higher": "A higher outcome", "lower": "A lower outcome"}


class BetterField(Field):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "better", "Which is better?", Combo("Which is better"), BETTER_HELP)
        workspace.plan_changed.connect(self.show_value)
        workspace.result_changed.connect(self.show_value)

    def show_value(self) -> None:
        plan = _plan_of(self.workspace)
        self.editor.set_options(directions(plan.family if plan else None), self.workspace.spec.better)


def _with_units(plan: Plan) -> set[str]:
    """The columns that hold amounts."""
    coded = plan.coded
    variables = (*coded.mediators, *coded.auxiliary, *coded.covariates, coded.follow_up)
    amounts = {each.name for each in variables if each and each.levels is None}
    return amounts | ({coded.outcome.name} if coded.outcome.levels is None and not has_horizon(plan) else set())


class WordsEditor(QWidget):
    """A line for each arm and each column in use. Those of the mediators and the outcome come first."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._built: dict[object, object] = {}  # what each list of lines was made for
        self._main, self._others = column(), column()
        self.fold = Fold("Other columns", self._others)
        self.fold.toggle.toggled.connect(self._refresh)
        self.setLayout(column(self._main, self.fold))
        workspace.plan_changed.connect(self._refresh)
        workspace.result_changed.connect(self._refresh)

    def _line(self, caption: str, *boxes: Callable[[Workspace], WordBox]) -> QWidget:
        line, title = QWidget(), OneLine(caption)
        title.setProperty("kind", "hint")
        made = row(*(make(self._workspace) for make in boxes), gap=SMALL, stretches=(2, 1))
        line.setLayout(column(title, made, gap=2))
        return line

    def _column_lines(self, plan: Plan, captions: dict[str, str]) -> Iterable[QWidget]:
        amounts = _with_units(plan)
        for name, caption in captions.items():
            boxes = (label_box, unit_box) if name in amounts else (label_box,)
            yield self._line(caption, *(partial(make, name=name) for make in boxes))

    def _main_lines(self, plan: Plan, captions: dict[str, str]) -> Iterable[QWidget]:
        for place, arm in enumerate(plan.coded.treatment.levels or ()):
            yield self._line(f"{'Active' if place else 'Control'} arm: {arm}", partial(arm_box, arm=arm))
        yield from self._column_lines(plan, captions)

    def _refresh(self) -> None:
        if not self.isVisible() or (plan := _plan_of(self._workspace)) is None:
            return
        spec = plan.spec
        roles = [*(("Mediator", name) for name in spec.mediator), ("Outcome", spec.outcome), ("Time", spec.time)]
        main = {name: f"{role}: {name}" for role, name in roles if name}
        others = {name: name for name in spec.columns if name not in main}
        lists = {self._main: self._main_lines(plan, main)}
        if self.fold.toggle.isChecked():
            lists[self._others] = self._column_lines(plan, others)
        made_for = self._workspace.table, plan.coded.treatment.levels, main, others, _with_units(plan)
        for layout, lines in lists.items():
            if self._built.get(layout) != made_for:
                self._built[layout] = made_for
                clear(layout)
                for line in lines:
                    layout.addWidget(line)
                    line.show()
                order_tab_stops(self)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()


class WordsCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        self.better, self.editor = BetterField(workspace), WordsEditor(workspace)
        super().__init__("Your own words", Label(HELP, "hint"), self.better, self.editor)


class TitleCard(Card):
    """What only a report has."""

    def __init__(self, workspace: Workspace) -> None:
        self.fields = {
            "title": Field(workspace, "title", "Title", TextBox("Title", "made from the roles", LONGEST_LABEL), ""),
            "authors": Field(
                workspace,
                "authors",
                "Authors",
                TextBox("Authors", "with ; between them"),
                "",
                read=lambda spec: "; ".join(spec.authors),
                write=lambda text: {"authors": tuple(filter(None, map(str.strip, (text or "").split(";"))))},
            ),
            "paper": Field(workspace, "paper", "Paper", Combo("Paper", PAPERS), ""),
        }
        super().__init__("", *self.fields.values())

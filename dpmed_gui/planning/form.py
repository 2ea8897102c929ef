"""The terms of a protocol, each shown only where it applies."""

import re
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from dpmed.errors import InputError
from dpmed.planning.outcomes import OUTCOMES
from dpmed.report.planning.terms import CHOICES, TITLES, title_of
from dpmed.spec import label_of
from dpmed.spec.planning import CLUSTER_TERMS, FAMILY_TERMS, MAIN, OUTCOME_TERMS, Naming, Protocol, Scenario
from dpmed_gui.planning.planner import Planner
from dpmed_gui.widgets.basics import Label, restyle, show_if
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.focus import reveal
from dpmed_gui.widgets.layouts import column, row
from dpmed_gui.widgets.numbers import Numbers, parse_number
from dpmed_gui.widgets.surfaces import Card, Fold

OWN_TITLES = {
    "sizes": "Sizes for the curve",
    "target": "Target power",
    "powered_for": "For the",
    "precision": "Precision of the size",
    "replicates": "Trials at each size",
    "seed": "Seed",
    "title": "Trial",
    "active_name": "Active arm",
    "control_name": "Control arm",
    "mediator_name": "Mediator",
    "outcome_name": "Outcome",
    "cluster_name": "Cluster",
    "time_unit": "Unit of time",
}
OWN_CHOICES: dict[str, dict[Any, str]] = {
    "powered_for": {"nie": "Indirect effect", "total": "Total effect", "nie_individual": "Own part of the indirect"},
    "time_unit": {None: "Not stated", "day": "Days", "week": "Weeks", "month": "Months", "year": "Years"},
}
OWN_HELP = {"outcome_type": "", "summary": "", "powered_for": "", "time_unit": ""} | dict.fromkeys(
    Naming.model_fields, ""
)
# Each card's title, its terms, and those that it folds away.
CARDS = {
    "Outcome": (
        ("outcome_type", "outcome_sd", "time_unit", "median_survival", "control_risk", "control_rate", "dispersion",
         "control_shares", "follow_up", "accrual", "mediator_time"),
        ("scores", "threshold", "horizon", "summary", "early_risk", "competing_risk"),
    ),
    "Mediator and effects": (
        ("mediator_sd", "mediator_share", "effect_on_mediator", "effect_on_outcome", "direct_effect"), (),
    ),
    "Design": (
        ("dropout", "allocation", "cluster_size", "clustering", "icc", "mediator_baseline_correlation",
         "outcome_baseline_correlation"),
        ("mediator_icc", "cluster_cv", "spillover", "missing_mediator", "covariates", "model", "level"),
    ),
    "Size": (("target", "powered_for", "sizes"), ("replicates", "precision", "seed")),
    "Names for the document": (
        ("title", "active_name", "control_name", "mediator_name", "outcome_name", "cluster_name"), (),
    ),
}  # fmt: skip
EDITOR_LINES = {Numbers: 5, Combo: 11}


def _numbers(text: str) -> tuple[float, ...]:
    """A comma with no space after it may be a decimal mark or part a thousand, and is refused."""
    return tuple(map(parse_number, re.split(r"[,;]?\s+", text)))


def _names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


PARSERS: dict[str, Callable[[str], Any]] = dict.fromkeys(("sizes", "scores", "control_shares"), _numbers)
PARSERS |= {"covariates": _names} | dict.fromkeys(Naming.model_fields, str)
LIST_HELP: dict[object, str] = {_numbers: " Put spaces between them.", _names: " Put commas between them."}


class Typed(QLineEdit):
    """A name, or a list. Left blank, the value is None."""

    edited = Signal()

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        super().__init__()
        self._parse = parse
        self.setAccessibleName(name)
        self.setAcceptDrops(False)  # a dropped file is for the window
        self.editingFinished.connect(self._finished)

    def _finished(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.edited.emit()

    def value(self) -> Any:
        return self._parse(text) if (text := self.text().strip()) else None

    def set_value(self, value: Any) -> None:
        if not (self.hasFocus() and self.isModified()):
            self.setText(", ".join(map(label_of, value)) if isinstance(value, tuple) else value)
            self.setCursorPosition(0)


def in_titles(text: str) -> str:
    """The core knows a term only by its name in scripts."""
    titles = TITLES | OWN_TITLES
    named = "|".join(term for term in titles if "_" in term or term == "icc")
    return re.sub(
        rf"\b(?:{named})\b|^(?:{'|'.join(titles)})(?= cannot| is for| takes)", lambda at: f"“{titles[at[0]]}”", text
    )


def applies(term: str, terms: Scenario) -> bool:
    if term in FAMILY_TERMS:
        return term in OUTCOME_TERMS[terms.kind]
    if term in (*CLUSTER_TERMS, "cluster_name"):
        return terms.arrangement == "randomised" if term == "spillover" else bool(terms.cluster_size)
    if term == "time_unit":
        return "follow_up" in OUTCOME_TERMS[terms.kind]
    return term != "mediator_sd" or terms.mediator_share is None


class Term(QWidget):
    def __init__(self, planner: Planner, name: str) -> None:
        super().__init__()
        self.planner, self.name, title = planner, name, (TITLES | OWN_TITLES)[name]
        self.editor: Any
        if choices := (CHOICES | OWN_CHOICES).get(name):
            self.editor = Combo(title, choices)
        else:
            self.editor = Typed(title, PARSERS[name]) if name in PARSERS else Numbers(title)
        self.title, self.help, self.problem = Label(title, "strong"), Label(kind="hint"), Label(kind="problem")
        self.editor.setFixedWidth(EDITOR_LINES.get(type(self.editor), 11) * max(self.fontMetrics().height(), 15))
        self.setLayout(column(row(self.title, self.editor, stretches=(1, 0)), self.problem, self.help, gap=3))
        self.help.say(OWN_HELP.get(name, " ".join((Protocol.model_fields[name].description or "").split())))
        self.help.say(self.help.text() + LIST_HELP.get(PARSERS.get(name), ""))
        self.problem.say("")
        self.editor.setAccessibleDescription(self.help.text())
        self.editor.edited.connect(self._commit)

    def _commit(self) -> None:
        try:
            self.planner.edit(self.name, self.editor.value())
        except InputError as problem:
            self.planner.set_mistyped(self.name, problem)
        else:
            self.show_value(self.planner.terms)

    def show_value(self, terms: Scenario) -> None:
        planner, name, of_trial = self.planner, self.name, self.name in Scenario.model_fields
        shown = {"outcome_type": terms.kind, "clustering": terms.arrangement, "summary": terms.summary or "risk"}
        if name not in planner.mistyped:
            self.editor.set_value(shown.get(name, getattr(terms if of_trial else planner.protocol, name)))
        if of_trial:
            self.title.setText(
                title_of(name, terms) + " •" * (name in planner.protocol.scenarios.get(planner.scenario, ()))
            )
        if isinstance(self.editor, Numbers):
            none = str(int(bool(OUTCOMES[terms.kind].ratio)))
            blanks = {"mediator_sd": "1", "direct_effect": none, "spillover": none}
            blanks["target"] = "" if planner.protocol.sizes else "0.8"
            self.editor.boxes[0].setPlaceholderText(blanks.get(name, ""))
        fixed = planner.protocol.pilot.fixed if planner.protocol.pilot else {}
        self.editor.setEnabled(name not in fixed and (name != "outcome_type" or planner.scenario == MAIN))
        show_if(self, applies(name, terms))

    def show_problem(self, problem: InputError | None) -> None:
        for box in getattr(self.editor, "boxes", [self.editor]):
            restyle(box, "invalid", bool(problem))
        if (text := in_titles(str(problem or ""))) != self.problem.text():
            self.problem.say(text)


class Form(QWidget):
    """It starts empty, since making all its cards in one turn would be felt."""

    def __init__(self, planner: Planner) -> None:
        super().__init__()
        self.planner, self.terms, self._folds = planner, dict[str, Term](), dict[Fold, tuple[str, ...]]()
        self.cards_to_add, self._cards = list(CARDS), column()
        self.setLayout(self._cards)
        planner.terms_changed.connect(self._show_values)
        planner.checked.connect(self._show_problems)

    def add_card(self) -> None:
        open_terms, folded = CARDS[title := self.cards_to_add.pop(0)]
        self.terms |= {name: Term(self.planner, name) for name in (*open_terms, *folded)}
        folds = {Fold("More", *(self.terms[name] for name in folded)): folded} if folded else {}
        self._cards.addWidget(Card(title, *(self.terms[name] for name in open_terms), *folds))
        self._folds |= folds
        self._show_values()
        self._show_problems()

    def _show_values(self) -> None:
        terms = self.planner.terms
        for term in self.terms.values():
            term.show_value(terms)
        for fold, names in self._folds.items():
            fold.setVisible(any(applies(name, terms) for name in names))

    def is_unanswered(self, problem: InputError) -> bool:
        """Whether it only asks for a term that has not been typed yet."""
        name = problem.field or ""
        blank = name in Scenario.model_fields and not self.planner.terms.given((name,))
        return blank and name not in self.planner.mistyped

    def _show_problems(self) -> None:
        problem = self.planner.problem
        refused = {problem.field: problem} if problem and not self.is_unanswered(problem) else {}
        for name, term in self.terms.items():
            term.show_problem(self.planner.mistyped.get(name) or refused.get(name))

    def go_to(self, name: str) -> None:
        if term := self.terms.get(name):
            reveal(term)
            term.editor.setFocus()

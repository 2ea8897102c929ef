"""The Data step's one message: what to do next, what is wrong, or that it is ready. A stop takes its place."""

from functools import partial

from dpmed.errors import InputError
from dpmed_gui.panels.parts.roles import Roles
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.workspace.settings import is_unanswered, step_of

NEXT = {
    "treatment": "Drag the column of the randomised arm to Arm, or click that box to choose it.",
    "mediator": "Drag the mediator's column to Mediator, or click that box to choose it.",
    "outcome": "Drag the outcome's column to its box, or click the box to choose it.",
}
USUAL_LINES = 3  # so that the table seldom moves either


class Status(Notice):
    def __init__(self, roles: Roles) -> None:
        super().__init__()
        self._roles, self._workspace = roles, roles.workspace
        self.label.setMinimumHeight(USUAL_LINES * self.fontMetrics().lineSpacing())
        self._workspace.plan_changed.connect(self._refresh)
        roles.suggested.changed.connect(self._refresh)

    def _refresh(self) -> None:
        problem, suggested = self._workspace.problem, self._roles.suggested
        if problem and problem.offers:
            self.say("")
        elif problem:
            self._say_problem(problem)
        elif guessed := suggested.unconfirmed():
            text = "Check the roles that are suggested by their names, then run."
            self.say(text, "warning", ("Confirm", partial(suggested.confirm, *guessed)))
        elif not self._workspace.plan:
            self.say("Checking the data…")
        elif self._workspace.spec.covariates:
            self.say("Ready to run.", "good")
        else:
            self.say(
                "Ready to run. Add as covariates any baseline columns that may affect both mediator and outcome.",
                "good",
            )

    def _say_problem(self, problem: InputError) -> None:
        name, step = str(problem.field), step_of(problem)
        is_open = is_unanswered(problem, self._workspace.spec)
        if step != "Data":
            self.say(str(problem), "problem", (f"Go to {step}", partial(self._workspace.step_wanted.emit, step)))
        elif is_open and name in NEXT:
            self.say(NEXT[name])
        else:
            show = ("Show", partial(self._roles.go_to, name)) if name in self._roles.fields else None
            self.say(str(problem), "info" if is_open else "problem", show)

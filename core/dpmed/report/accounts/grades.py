"""The account of ordered grades."""

from typing import Any

import numpy as np

from dpmed.data.trial import Trial
from dpmed.outcomes.ordinal import AtOrAbove, Ordinal
from dpmed.report.accounts.account import Account
from dpmed.spec import label_of
from dpmed.wording import listed


class GradesAccount(Account):
    conventional = "conventional regressions, linear for the mean score and logistic for a threshold,"
    confounding_note = "For grades, c is the correlation with the latent variable behind them."

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        assert isinstance(trial.family, Ordinal)
        self.family, self.grades = trial.family, trial.outcome.levels or ()
        self.grade = trial.family.grade if isinstance(trial.family, AtOrAbove) else None

    @property
    def qualifier(self) -> str:
        return "" if self.grade is None else f" for {self.grades[self.grade]} or above"

    @property
    def quantity(self) -> str:
        return f"{self.name} score" if self.grade is None else self.name

    @property
    def choice(self) -> dict[str, Any]:
        if self.grade is None:
            return {"summary": "mean", "threshold": None}
        return {"summary": "risk", "threshold": self.grades[self.grade]}

    @property
    def outcome_sentence(self) -> str:
        return f"The outcome was “{self.trial.outcome.label}”, in {len(self.grades)} ordered grades."

    @property
    def _scores(self) -> str:
        pairs = zip(self.grades, map(label_of, self.family.scores), strict=True)
        scored = [name if name == score else f"{score} for “{name}”" for name, score in pairs]
        return listed(scored, len(scored))

    @property
    def estimand(self) -> str:
        return (
            f"Here the mean outcome is {self.in_sentence}. The scores were {self._scores}. The mean score and the "
            "chance of each grade or above all came from the same draws."
        )

    @property
    def brief_note(self) -> str:
        return f"The grades were scored {self._scores}." * (self.grade is None)

    @property
    def summaries_title(self) -> str:
        return f"Effects on the mean score of “{self.trial.outcome.label}”, and on the chance of each grade or above"

    def summaries(self) -> dict[str, dict[str, Any]]:
        names = (self.grades[grade] for grade in self.family.thresholds(self.trial))
        chances = {f"{name} or above": {"summary": "risk", "threshold": name} for name in names}
        return {"Mean score": {"summary": "mean"}} | chances

    def assumptions(self) -> list[tuple[str, str]]:
        text = (
            f"The mean score takes the grades to be worth {self._scores}. The chance of a grade or above needs only "
            "their order."
        )
        return [("Scores", text)]

    def columns(self) -> dict[str, np.ndarray]:
        return {"score": Ordinal(self.family.scores).values(self.trial)}

    def constants(self) -> dict[str, float]:
        return {} if self.grade is None else {"threshold": self.grade}

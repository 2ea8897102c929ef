"""The account of a count."""

from dpmed.outcomes.count import Count
from dpmed.report.accounts.account import Account


class CountAccount(Account):
    follow_up_role, follow_up_meaning = "exposure", "exposure"
    conventional = "conventional regressions, the outcome's being Poisson with a sandwich variance,"
    confounding_note = "For a count, c is the correlation with its residual on the scale of the log rate."

    @property
    def _per(self) -> str:
        assert isinstance(self.trial.family, Count)
        return f" {self.trial.family.per}".rstrip()

    @property
    def quantity(self) -> str:
        return f"{self.name}{self._per}"

    @property
    def outcome_sentence(self) -> str:
        over = f", over an exposure of “{self.trial.follow_up.label}”" if self.trial.follow_up else ""
        return f"The outcome was the count “{self.name}”{over}."

    @property
    def estimand(self) -> str:
        per = "for one unit of exposure, averaged over people" if self._per else "for one person"
        return f"Here the mean outcome is a rate: the expected count {per}."

    def assumptions(self) -> list[tuple[str, str]]:
        if not (exposure := self.trial.follow_up):
            return [
                ("Follow-up", f"“{self.name}” was counted for equally long in everyone, since no exposure is given.")
            ]
        text = (
            f"A person's rate is steady over their “{exposure.label}”, whose length says nothing more of that rate "
            "once the arm, the mediator and any covariates are known."
        )
        return [("Exposure", text)]

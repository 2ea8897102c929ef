"""An amount, whose mean is compared. Nothing is assumed of its distribution."""

from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from dpmed.data.columns import FEWEST_PLAINLY_NUMERIC, holds_numbers
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable
from dpmed.data.variables import amounts, refuse_constant
from dpmed.errors import InputError
from dpmed.outcomes.family import SCORING_NOTE, Family, ModelWords
from dpmed.outcomes.likelihood import Likelihood
from dpmed.spec import Spec, label_of
from dpmed.wording import quoted

# Draws are stored in single precision, which keeps about seven digits.
FARTHEST_MEAN_IN_SDS = 10_000


class Numeric(Family):
    name = "numeric"
    title = "Numeric"
    noun = "a numeric outcome"
    scales = MappingProxyType({**Family.scales, "standardised": "Standardised mean difference"})
    latent_words = ModelWords(
        "a Bayesian regression for its mean",
        "standard deviations of the outcome",
        "Each arm had its own residual variance, and the uncertainty of the lines and curves came from a Bayesian "
        "bootstrap of the residuals, so that it does not rest on normal errors or a constant variance.",
        sampler_note="",
    )
    scored_by = "amounts:AmountOutcome"
    scored_words = latent_words._replace(sampler_note=SCORING_NOTE, baseline="baseline mean")

    def example(self, latent: np.ndarray) -> dict[str, Any]:
        return {"outcome": latent}

    def is_plain_in(self, table: Table, column: str, roles: Spec) -> bool:
        if roles.event is not None or not holds_numbers(table, column):
            return False
        return pd.Series(amounts(table, column, "outcome", roles)).nunique() >= FEWEST_PLAINLY_NUMERIC

    def code(self, table: Table, column: str, roles: Spec) -> Variable:
        numbers = amounts(table, column, "outcome", roles)
        if np.nanmin(numbers) == np.nanmax(numbers):
            raise refuse_constant(column, label_of(np.nanmin(numbers)), "outcome")
        self.refuse_event(roles)
        return Variable(column, table.label(column), numbers)

    def vet(self, trial: Trial, where: str, field: str) -> None:
        name, outcome = trial.outcome.name, trial.outcome.values[trial.outcome.seen]
        if outcome.min() == outcome.max():
            text = f"The outcome “{name}” is {outcome[0]:g} for everyone in arms {quoted(trial.arm_names)}{where}."
            raise InputError(text, field=field)
        if abs(outcome.mean()) > FARTHEST_MEAN_IN_SDS * outcome.std():
            raise InputError(
                f"The outcome “{name}” varies by too little beside its size{where}, so digits would be lost.",
                field="outcome",
                fix=f"Subtract a constant, such as {outcome.mean():.0f}. That changes no effect.",
            )

    def likelihood(self, values: np.ndarray) -> Likelihood:
        centre, spread = float(np.nanmean(values)), float(np.nanstd(values))
        return Likelihood((values - centre) / (spread or 1), mean_only=True, centre=centre, spread=spread)


FAMILY = Numeric()

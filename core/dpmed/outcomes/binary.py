"""An event that happens or does not. Its levels are (no event, event)."""

from typing import Any

import numpy as np

from dpmed.data import offers
from dpmed.data.columns import Levels, holds_numbers, levels_of, rows_named
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable
from dpmed.data.variables import categorical, refuse_constant
from dpmed.errors import InputError, Offer
from dpmed.outcomes.family import ModelWords, Risk
from dpmed.outcomes.likelihood import Likelihood
from dpmed.spec import Spec
from dpmed.wording import listed, quoted


def _extra_outcome_values(table: Table, levels: Levels, roles: Spec, may_be_score: bool) -> InputError:
    usual, extra = np.split(np.argsort(-levels.counts, kind="stable"), [2])
    as_score = [
        Offer("Analyse its mean, as a score", {"outcome_type": "numeric"}),
        Offer("Analyse it as ordered grades", {"outcome_type": "ordinal"}),
    ] * may_be_score
    otherwise = " or, if it is a score, set the outcome type to numeric or ordinal"
    otherwise = otherwise if may_be_score else ", or leave them blank"
    found = listed(f"“{levels.names[level]}” in {rows_named(table, levels.codes == level)}" for level in extra[:3])
    return InputError(
        f"The outcome “{levels.column}” has {len(levels.names):,} values, where a binary one has two. "
        f"Besides {quoted(levels.names[level] for level in sorted(usual))} it holds {found}.",
        field="outcome_type" if may_be_score else "outcome",
        fix=f"Correct those cells{otherwise}.",
        offers=[*as_score, *offers.missing(table, roles, levels.column, [levels.raw[level] for level in extra])],
    )


class Binary(Risk):
    name = "binary"
    title = "Binary"
    noun = "a binary outcome"
    two_valued = True
    latent_words = ModelWords(
        "a Bayesian probit regression",
        "probits",
        sampler_note=", with latent normal variables for the probit (Albert and Chib, 1993)",
    )
    scored_by = "grades:GradeOutcome"
    scored_words = ModelWords(
        "a Bayesian logistic regression",
        "probits, each 1.7 in the log odds",
        "Each arm's risk had a light prior, worth under two people, so that it could not be 0 or 1.",
        baseline="baseline odds",
    )

    def example(self, latent: np.ndarray) -> dict[str, Any]:
        return {"outcome": (latent > 0).astype(int)}

    def is_plain_in(self, table: Table, column: str, roles: Spec) -> bool:
        """Any other column is taken for one, so that its stray values are named."""
        return True

    def code(self, table: Table, column: str, roles: Spec) -> Variable:
        levels = levels_of(table, column)
        if len(levels.names) < 2:
            raise refuse_constant(column, listed(levels.names), "outcome")
        if len(levels.names) > 2:
            may_be_score = roles.outcome_type is None and roles.event is None and holds_numbers(table, column)
            raise _extra_outcome_values(table, levels, roles, may_be_score)
        if roles.event is not None:
            event = levels.find(roles.event, "event")
        elif levels.plain_zero is not None:
            event = 1 - levels.plain_zero
        else:
            text = f"The outcome “{column}” holds {quoted(levels.names)}."
            raise InputError(text, field="event", fix="Say which is the event.")
        return categorical(table, levels, [1 - event, event])

    def event(self, outcome: Variable) -> str | None:
        return outcome.levels[1] if outcome.levels else None

    def groups(self, outcome: Variable) -> dict[str, np.ndarray]:
        return {"With the event": outcome.values == 1, "Without": outcome.values == 0, "Not known": ~outcome.seen}

    def counts(self, trial: Trial) -> dict[str, np.ndarray]:
        return {"events": np.bincount(trial.arm[trial.outcome.values == 1], minlength=2)}

    def describe(self, outcome: Variable) -> str:
        none, event = outcome.levels or ("0", "1")
        return f"binary; the event is “{event}”, against “{none}”"

    def likelihood(self, values: np.ndarray) -> Likelihood:
        return Likelihood(2 * values - 1, floor=0.0, ceiling=0.0, unit_variance=True)


FAMILY = Binary()

"""Which mediators carry the effect, for whom, and what would be left of it were they fixed.

Effects are told as changes in the outcome's own units, whatever the scale of the tables, and so keep their signs.
"""

from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis import moderation
from dpmed.analysis.controlled import controlled, extrapolation_warnings, fixed_labels
from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.analysis.summary import side_of_row
from dpmed.estimands.moderation import BY_FIRST_LINK, BY_SECOND_LINK
from dpmed.estimands.paths import DEPENDENCE
from dpmed.numbers import brief, fixed, significant_decimals
from dpmed.report.accounts import account_of
from dpmed.report.display import effect_display
from dpmed.report.mediator_names import mediator_labels, the_mediator
from dpmed.report.names import effect_decimals
from dpmed.report.path_assumptions import order_claim
from dpmed.wording import listed, quoted

__all__ = ["controlled_sentence", "fixed_values_text", "moderation_sentence", "order_claim", "paths_sentence"]

AS_DIFFERENCES: dict[str, Any] = {"scale": "difference", "diagnostics": False}
MOST_TOLD_IN_FULL = 3
INTERACTIONS = ("reference_interaction", "mediated_interaction")


def _change(fit: Fit, row: pd.Series) -> str:
    return effect_display(fit.trial).phrase(row, short=True)


def _is_visibly_clear(fit: Fit, row: pd.Series) -> bool:
    """For a part whose draws pile up at zero, so that rounding alone can put a limit to one side."""
    return bool(side_of_row(row[["lower", "upper"]].astype(float).round(effect_decimals(fit.trial))))


def _differences(fit: Fit, changes: dict[str, Any]) -> str:
    found = fit.path_differences(**changes)
    clear = sum(side_of_row(row) != 0 for _, row in found.iterrows())
    if len(found) == 1:
        return f"The two {'clearly differ' if clear else 'do not clearly differ from each other'}."
    if not clear:
        return "No two of them clearly differ."
    return f"Of the {len(found)} pairs of them, {clear} clearly {'differs' if clear == 1 else 'differ'}."


def paths_sentence(fit: Fit, **changes: Any) -> str:
    """Which mediators carry the effect. Empty unless several are analysed together."""
    fit, changes = fit.summarised(**changes), changes | AS_DIFFERENCES
    if not (trial := fit.trial).several:
        return ""
    if "nie" in fit.overlap.withheld:
        return "Each mediator's own effect is withheld, since the arms overlap too little."
    found = fit.paths(**changes)
    rows = [(label, found.iloc[at]) for at, label in enumerate(mediator_labels(trial))]
    clear, unclear = ([pair for pair in rows if bool(side_of_row(pair[1])) == wanted] for wanted in (True, False))
    said = []
    if clear:
        told = listed((f"{_change(fit, row)} through “{label}”" for label, row in clear), len(clear))
        said.append(f"The change in {account_of(trial).in_sentence} was {told}.")
        said += ["These work in opposite directions."] * (len({side_of_row(row) for _, row in clear}) > 1)
    else:
        said.append("No one mediator clearly carries an effect of its own.")
    if 0 < len(unclear) <= MOST_TOLD_IN_FULL:
        told = listed(f"{_change(fit, row)} through “{label}”" for label, row in unclear)
        said.append(
            f"{'It' if clear else 'The change'} was {told}, {'each of ' * (len(unclear) > 1)}which could be zero."
        )
    elif unclear and clear:
        said.append(f"That through each of {quoted((label for label, _ in unclear), len(unclear))} could be zero.")
    said.append(_differences(fit, changes))
    if not trial.ordered and _is_visibly_clear(fit, left := found.loc[DEPENDENCE]):
        said.append(f"A further {_change(fit, left)} came from the dependence between the mediators.")
    return " ".join(said)


def _where_clear(fit: Fit, changes: dict[str, Any]) -> str:
    moderator = moderation.moderator_of(fit)
    seen, name = moderator.values[moderator.seen], f"“{moderator.label}”"
    if len(values := np.unique(seen)) == 2:  # no one lies between them
        found = moderation.moderation(fit, values, **changes)
        sides = {value: side_of_row(found.loc[value, "nie"]) for value in values}
        words = {1: "is above zero", -1: "is below zero", 0: "holds zero"}
        if len(set(sides.values())) == 1:
            return f"The indirect effect's interval {words[sides[values[0]]]} at both values of {name}."
        told = listed(f"{words[side]} where {name} is {brief(value)}" for value, side in sides.items())
        return f"The indirect effect's interval {told}."
    regions = moderation.moderation_regions(fit, **{key: each for key, each in changes.items() if key != "diagnostics"})
    (low, high), decimals = moderation.shown_values(fit)[[0, -1]], significant_decimals(seen.std())

    def stretch(start: float, end: float) -> str:
        ends = fixed(start, decimals), fixed(end, decimals)
        return f"at about {ends[0]}" if ends[0] == ends[1] else f"from {ends[0]} to {ends[1]}"

    said = f"Over the values of {name} that most people have, {stretch(low, high)}, the indirect effect's interval"
    if regions.empty:
        return f"{said} holds zero throughout."
    stretches = [(start, end, "above" if side > 0 else "below") for start, end, side in regions.to_numpy()]
    if stretches[0][:2] == (low, high):
        return f"{said} is {stretches[0][2]} zero throughout."
    told = listed(f"{side} zero {stretch(start, end)}" for start, end, side in stretches)
    return f"{said} is {told}, and holds zero elsewhere."


def moderation_sentence(fit: Fit, at: Any = None, **changes: Any) -> str:
    """Where the indirect effect is clear of zero, and which link carries its change between the two values `at`.

    Empty without a moderator.
    """
    fit, changes = fit.summarised(**changes), changes | AS_DIFFERENCES
    if not (moderator := fit.trial.moderator):
        return ""
    if "nie" in fit.overlap.withheld:
        return f"The indirect effect is withheld at every value of “{moderator.label}”."
    found = moderation.moderation_change(fit, at, **changes)
    low, high = moderation.usual_values(fit)[[0, -1]] if at is None else at
    said = (
        f"{_where_clear(fit, changes)} From “{moderator.label}” of {brief(low)} to {brief(high)}, the indirect effect "
        f"changed by {_change(fit, found.loc['nie'])}"
    )
    mediator = the_mediator(fit.trial)
    links = {
        BY_FIRST_LINK: f"the treatment's effect on {mediator}",
        BY_SECOND_LINK: f"the effect of {mediator} on the outcome",
    }
    clear = {words: side for row, words in links.items() if (side := side_of_row(found.loc[row]))}
    if len(set(clear.values())) > 1:
        return f"{said}. Both links change along it, and pull in opposite directions."
    if not (side := side_of_row(found.loc["nie"])):
        said += ", so there is no clear sign that it differs between those values."
        return said + (f" There is a clear change in {listed(clear)}, however." if clear else "")
    if set(clear.values()) != {side}:
        return f"{said}. The data do not show which link carries that change."
    return f"{said}. That change is carried by {listed(clear)}." + " The other link's part could be zero." * (
        len(clear) == 1
    )


def fixed_values_text(fit: Fit, at: Any = None, **changes: Any) -> str:
    """Such as "“a” at 2 and “b” at “low”"."""
    labels, mediators = fixed_labels(fit, at, **changes), fit.trial.listed_mediators
    values = (f"“{labels[each.name]}”" if each.levels else brief(float(labels[each.name])) for each in mediators)
    return listed((f"“{each.label}” at {value}" for each, value in zip(mediators, values, strict=True)), len(mediators))


def controlled_sentence(fit: Fit, at: Any = None, **changes: Any) -> str:
    """The controlled direct effect, whether the treatment and the mediator interact, and any value that is flagged."""
    fit = fit.summarised(**changes)
    trial, found = fit.trial, controlled(fit, at, **changes | AS_DIFFERENCES)
    said = [
        f"If everyone had {fixed_values_text(fit, at, **changes)}, {arm_name(trial, 1)} would change "
        f"{account_of(trial).in_sentence} by {effect_display(trial).phrase(found.loc['cde'])}, "
        f"compared with {arm_name(trial, 0)}."
    ]
    interactions = found.loc[list(INTERACTIONS)]
    clear = [
        f"the {name.replace('_', ' ')} was {_change(fit, row)}"
        for name, row in interactions.iterrows()
        if _is_visibly_clear(fit, row)
    ]
    if clear:
        said.append(f"The treatment's effect, as a difference, depends on {the_mediator(trial)}: {listed(clear)}.")
    elif interactions["estimate"].notna().all():
        said.append(f"Both parts that come from its interaction with {the_mediator(trial)} could be zero.")
    return " ".join([*said, *extrapolation_warnings(fit, at, **changes)])

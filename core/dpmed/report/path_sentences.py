"""Which mediators carry the effect, for whom, and what would be left of it were they fixed.

Effects are told on the scale of the tables.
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
from dpmed.report.display import Display, effect_display
from dpmed.report.mediator_names import mediator_labels, the_mediator
from dpmed.report.path_assumptions import order_claim
from dpmed.wording import listed, uncapitalised

__all__ = ["controlled_sentence", "fixed_values_text", "moderation_sentence", "order_claim", "paths_sentence"]

MOST_TOLD_IN_FULL = 3
INTERACTIONS = ("reference_interaction", "mediated_interaction")


def _shown(fit: Fit, changes: dict[str, Any]) -> Display:
    return effect_display(fit.summarised(**changes).trial, fit.settings(**changes).scale)


def _is_visibly_clear(shown: Display, row: pd.Series) -> bool:
    """For a part whose draws pile up at no effect, so that rounding alone can put a limit to one side."""
    return bool(side_of_row(row[["lower", "upper"]].astype(float).round(shown.plain_decimals), shown.reference))


def _differences(fit: Fit, changes: dict[str, Any]) -> str:
    found, shown = fit.path_differences(diagnostics=False, **changes), _shown(fit, changes)
    clear = sum(side_of_row(row, shown.reference) != 0 for _, row in found.iterrows())
    if len(found) == 1:
        return f"The two {'clearly differ' if clear else 'do not clearly differ from each other'}."
    if not clear:
        return "No two of them clearly differ."
    return f"Of the {len(found)} pairs of them, {clear} clearly {'differs' if clear == 1 else 'differ'}."


def paths_sentence(fit: Fit, **changes: Any) -> str:
    """Which mediators carry the effect. Empty unless several are analysed together."""
    fit, shown = fit.summarised(**changes), _shown(fit, changes)
    if not (trial := fit.trial).several:
        return ""
    if "nie" in fit.overlap.withheld:
        return "Each mediator's own effect is withheld, since the arms overlap too little."
    found = fit.paths(diagnostics=False, **changes)
    rows = [(label, found.iloc[at]) for at, label in enumerate(mediator_labels(trial))]
    clear, unclear = (
        [pair for pair in rows if bool(side_of_row(pair[1], shown.reference)) == wanted] for wanted in (True, False)
    )
    said, are_opposed = [], len({side_of_row(row, shown.reference) for _, row in clear}) > 1
    if clear:
        told = listed((f"{shown.phrase(row)} through “{label}”" for label, row in clear), len(clear))
        said.append(f"Taking each mediator, the {uncapitalised(shown.name)} was {told}.")
        said += ["These work in opposite directions, and so partly cancel."] * are_opposed
    else:
        said.append("No one mediator clearly carries an effect of its own.")
    if 0 < len(unclear) <= MOST_TOLD_IN_FULL:
        told = listed(f"{shown.phrase(row)} through “{label}”" for label, row in unclear)
        subject = "It" if clear else f"The {uncapitalised(shown.name)}"
        said.append(f"{subject} was {told}, {'each of ' * (len(unclear) > 1)}which could be nil.")
    elif unclear and clear:
        said.append(f"That through each of the other {len(unclear)} could be nil.")
    said += [] if are_opposed and len(rows) == 2 else [_differences(fit, changes)]
    if not trial.ordered and _is_visibly_clear(shown, left := found.loc[DEPENDENCE]):
        said.append(f"That from the dependence between the mediators was {shown.phrase(left)}.")
    return " ".join(said)


def _where_clear(fit: Fit, changes: dict[str, Any]) -> str:
    moderator = moderation.moderator_of(fit)
    seen, name = moderator.values[moderator.seen], f"“{moderator.label}”"
    shown = _shown(fit, changes)
    null = shown.null
    if len(values := np.unique(seen)) == 2:  # no one lies between them
        found = moderation.moderation(fit, values, False, **changes)
        sides = {value: side_of_row(found.loc[value, "nie"], shown.reference) for value in values}
        words = {1: f"is above {null}", -1: f"is below {null}", 0: f"holds {null}"}
        if len(set(sides.values())) == 1:
            return f"The indirect effect's interval {words[sides[values[0]]]} at both values of {name}."
        told = listed(f"{words[side]} where {name} is {brief(value)}" for value, side in sides.items())
        return f"The indirect effect's interval {told}."
    regions = moderation.moderation_regions(fit, **changes)
    (low, high), decimals = moderation.shown_values(fit)[[0, -1]], significant_decimals(seen.std())

    def stretch(start: float, end: float) -> str:
        ends = fixed(start, decimals), fixed(end, decimals)
        return f"at about {ends[0]}" if ends[0] == ends[1] else f"from {ends[0]} to {ends[1]}"

    said = f"Over the values of {name} that most people have, {stretch(low, high)}, the indirect effect's interval"
    if regions.empty:
        return f"{said} holds {null} throughout."
    stretches = [(start, end, "above" if side > 0 else "below") for start, end, side in regions.to_numpy()]
    if stretches[0][:2] == (low, high):
        return f"{said} is {stretches[0][2]} {null} throughout."
    told = listed(f"{side} {null} {stretch(start, end)}" for start, end, side in stretches)
    return f"{said} is {told}, and holds {null} elsewhere."


def moderation_sentence(fit: Fit, at: Any = None, **changes: Any) -> str:
    """Where the indirect effect is clear of zero, and which link carries its change between the two values `at`.

    Empty without a moderator.
    """
    fit, shown = fit.summarised(**changes), _shown(fit, changes)
    if not (moderator := fit.trial.moderator):
        return ""
    if "nie" in fit.overlap.withheld:
        return f"The indirect effect is withheld at every value of “{moderator.label}”."
    found = moderation.moderation_change(fit, at, False, **changes)
    low, high = moderation.usual_values(fit)[[0, -1]] if at is None else at
    said = (
        f"{_where_clear(fit, changes)} From “{moderator.label}” of {brief(low)} to {brief(high)}, the indirect effect "
        f"changed by {'a ratio of ' * bool(shown.reference)}{shown.phrase(found.loc['nie'])}"
    )
    mediator = the_mediator(fit.trial)
    links = {
        BY_FIRST_LINK: f"the treatment's effect on {mediator}",
        BY_SECOND_LINK: f"the effect of {mediator} on the outcome",
    }
    clear = {words: side for row, words in links.items() if (side := side_of_row(found.loc[row]))}
    if len(set(clear.values())) > 1:
        return f"{said}. Both links change along it, and pull in opposite directions."
    if not (side := side_of_row(found.loc["nie"], shown.reference)):
        said += ", so there is no clear sign that it differs between those values."
        return said + (f" There is a clear change in {listed(clear)}, however." if clear else "")
    if set(clear.values()) != {side}:
        return f"{said}. The data do not show which link carries that change."
    return f"{said}. That change is carried by {listed(clear)}." + " The other link's part could be nil." * (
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
    trial, found = fit.trial, controlled(fit, at, diagnostics=False, **changes)
    shown = _shown(fit, changes)
    said = [
        f"If everyone had {fixed_values_text(fit, at, **changes)}, the {uncapitalised(shown.name)} for "
        f"{arm_name(trial, 1)} against {arm_name(trial, 0)} would be {shown.phrase(found.loc['cde'])}."
    ]
    interactions = found.loc[list(INTERACTIONS)]
    clear = [
        f"the {name.replace('_', ' ')} was {shown.phrase(row)}"
        for name, row in interactions.iterrows()
        if _is_visibly_clear(shown, row)
    ]
    if clear:
        said.append(f"The treatment's effect, on this scale, depends on {the_mediator(trial)}: {listed(clear)}.")
    elif interactions["estimate"].notna().all():
        said.append(f"Both parts that come from its interaction with {the_mediator(trial)} could be nil.")
    return " ".join([*said, *extrapolation_warnings(fit, at, **changes)])

"""What the mediation diagram says of each mediator and link, before any of it is placed."""

from string import ascii_lowercase
from typing import Any, NamedTuple

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.summary import side_of_row
from dpmed.estimands.links import TO_MEDIATOR, TO_OUTCOME
from dpmed.models.posterior import RUN_AGAIN
from dpmed.numbers import fixed
from dpmed.report.design_sentences import is_split
from dpmed.report.mediator_names import Component, components
from dpmed.report.names import link_decimals, link_text, scale_name


class Links(NamedTuple):
    """Of a mediator, or of one of its levels."""

    level: str
    first: str
    second: str


class Between(NamedTuple):
    """A link between mediators in order, whose keys are such as "2", or "2b" for a level."""

    source: str
    target: str
    text: str
    estimate: str
    clear: bool  # of zero


def uncapitalised(name: str) -> str:
    return name[0].lower() + name[1:]


def _letter(place: int) -> str:
    return ascii_lowercase[place % 26] * (1 + place // 26)


def link_words(fit: Fit, changes: dict[str, Any]) -> tuple[list[list[Links]], list[Between]]:
    """For each mediator in the user's order, and then between them."""
    trial = fit.trial
    if not fit.posterior.has_parameters:
        return [[Links("", "", "")] for _ in trial.mediators], []
    table, in_order = fit.links(diagnostics=False, **changes), trial.several and trial.ordered
    if trial.has_one_scale:
        table = pd.concat({trial.mediator.name: table})
    rows = table.to_dict("index")
    between = fit.mediator_links(diagnostics=False, **changes).to_dict("index") if in_order else {}
    found, keys = list[list[Links]](), dict[str, str]()
    for number, each in enumerate(trial.listed_mediators, 1):
        found.append([])
        own = {name: part for name, part in components(trial).items() if part.mediator is each}
        for at, (name, part) in enumerate(own.items()):
            letter = _letter(at) * each.unordered
            level = (part.counted or "") if each.unordered else ""
            keys[name] = f"{number}{letter}"
            # In order, an arrow bears only what does not pass along the other arrows.
            first = between.pop((name, trial.treatment.name)) if in_order else rows[name, TO_MEDIATOR]
            second = link_text(rows[name, TO_OUTCOME]) if (name, TO_OUTCOME) in rows else "reference"
            found[-1].append(Links(f"{letter}. {level}" if letter and in_order else level, link_text(first), second))
    return found, [
        Between(
            keys[source],
            keys[target],
            link_text(row),
            fixed(row["estimate"], link_decimals(row)),
            side_of_row(row) != 0,
        )
        for (target, source), row in between.items()
    ]


def links_note(fit: Fit) -> str:
    if not fit.posterior.has_parameters:
        return f"The links are not shown. {RUN_AGAIN}"
    trial, measure = fit.trial, scale_name(fit.trial, "difference")
    kinds = (
        "the difference in a share" if each.counted else "the mean difference" for each in components(trial).values()
    )
    step = f"for {Component(trial.mediator).step}" if trial.has_one_scale else "for the step shown"
    said = [
        f"An arrow from the treatment to a mediator bears {' or '.join(dict.fromkeys(kinds))}"
        f"{', with earlier mediators held' * (trial.several and trial.ordered)}.",
        f"One from a mediator to the outcome bears the {uncapitalised(measure)} {step} in the active arm"
        f"{', with the other mediators held' * trial.several}.",
        "A level's is against the reference level." * any(each.unordered for each in trial.mediators),
        "One between mediators bears the later one's slope in the earlier." * (trial.several and trial.ordered),
        "The cluster's mean mediator moves with each person's own." * is_split(trial),
        "Links are in the columns' own units, and no sensitivity setting moves them. They are averages, and multiply "
        "to give an effect only where they are straight lines.",
    ]
    return " ".join(filter(None, said))

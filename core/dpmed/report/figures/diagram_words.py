"""What the mediation diagram says, before any of it is placed."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any, NamedTuple

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.data.trial import Trial, Variable
from dpmed.estimands.links import TO_MEDIATOR, TO_OUTCOME
from dpmed.models.posterior import RUN_AGAIN
from dpmed.numbers import brief, level_text
from dpmed.report.accounts import account_of
from dpmed.report.design_sentences import allowed_for, is_split
from dpmed.report.display import effect_display, link_display, mediator_display
from dpmed.report.figures.estimates import effect_text
from dpmed.report.figures.parts import effect_label, wrapped
from dpmed.report.mediator_names import Component, components
from dpmed.report.names import EFFECTS, standard_unit_note
from dpmed.report.sensitivity_sentences import shift_claim
from dpmed.sensitivity.departures import assumes_tilt, tilt_of
from dpmed.spec import Sensitivity
from dpmed.spec.sensitivity import is_additive
from dpmed.wording import listed, uncapitalised

MOST_IN_FULL = 4  # mediators in order, beyond which only the link from each to the next is drawn
MOST_NAMED = 8


class Links(NamedTuple):
    """Of a mediator, or of one of its levels."""

    level: str = ""
    first: str = ""
    second: str = ""
    first_unit: str = ""
    step: str = ""  # what the second is for, unless that is the same for all


class MediatorWords(NamedTuple):
    label: str
    effect: str  # its own part of the indirect effect
    links: tuple[Links, ...]
    arriving: tuple[str, ...]  # the links from earlier mediators


class Effect(NamedTuple):
    name: str
    text: str


class DiagramWords(NamedTuple):
    active: str
    control: str
    outcome: str
    mediators: tuple[MediatorWords, ...]
    in_order: bool
    total: Effect
    direct: Effect
    indirect: Effect
    remainder: str  # of the indirect effect, beyond the mediators' own
    sum: str  # how the total is made up
    link_unit: str  # of the links to the outcome
    hidden: str  # what is assumed of a hidden cause
    key: str


def _letter(place: int) -> str:
    return ascii_lowercase[place % 26] * (1 + place // 26)


def _links(fit: Fit, changes: dict[str, Any]) -> tuple[list[list[Links]], list[list[str]]]:
    """For each mediator in the user's order: its own, and those that reach it from earlier ones."""
    trial, parts = fit.trial, components(fit.trial)
    arriving: list[list[str]] = [[] for _ in trial.mediators]
    if not fit.posterior.has_parameters:
        return [[Links()] for _ in trial.mediators], arriving
    table, in_order = fit.links(diagnostics=False, **changes), trial.several and trial.ordered
    if trial.has_one_scale:
        table = pd.concat({trial.mediator.name: table})
    rows = table.to_dict("index")
    between = fit.mediator_links(diagnostics=False, **changes).to_dict("index") if in_order else {}
    found, places = list[list[Links]](), dict[str, tuple[int, str]]()
    for place, each in enumerate(trial.listed_mediators):
        found.append([])
        for at, (name, part) in enumerate((name, part) for name, part in parts.items() if part.mediator is each):
            letter, level = _letter(at) * each.unordered, (part.counted or "") * each.unordered
            places[name] = place, f"{place + 1}{letter}"
            # In order, an arrow bears only what does not pass along the other arrows.
            first = between.pop((name, trial.treatment.name)) if in_order else rows[name, TO_MEDIATOR]
            shown, second = mediator_display(part, first), rows.get((name, TO_OUTCOME))
            found[-1].append(
                Links(
                    f"{letter}. {level}" if letter and in_order else level,
                    shown.text(first),
                    link_display(trial, part, TO_OUTCOME, second).text(second) if second else "reference",
                    _first_unit(trial, part, shown.unit),
                    f"for {part.step}",
                )
            )
    for (target, source), row in between.items():
        (to, to_key), (start, from_key) = places[target], places[source]
        if len(trial.mediators) <= MOST_IN_FULL or to == start + 1:
            arriving[to].append(f"{from_key} → {to_key}:  {mediator_display(parts[target], row).text(row)}")
    return found, arriving


def _first_unit(trial: Trial, own: Component, unit: str) -> str:
    if own.counted is not None:
        return f"{unit} of “{own.counted}”"
    return unit or ("" if trial.several else uncapitalised(own.measure))


def _hidden(trial: Trial, settings: Sensitivity) -> str:
    if settings.confounding != 0:
        return f"assumed to give a correlation of {brief(settings.confounding)}"
    if assumes_tilt(settings):
        tilt = tilt_of(trial)
        kind = f"{'a risk' if settings.tilt == 'risk' else 'an odds'} ratio" if tilt.logarithmic else "a shift"
        return f"assumed to give {kind} of {brief(tilt.value_in(settings))}"
    return "assumed absent, which the data cannot test"


def _named(variables: Sequence[Variable]) -> str:
    return listed((wrapped(each.label, 44, 1) for each in variables), MOST_NAMED)


def _key(trial: Trial, settings: Sensitivity) -> str:
    said = [
        f"Effects: {uncapitalised(effect_label(trial, settings.scale))},"
        f" with {level_text(settings.level)} credible intervals.",
        "Links to and from a mediator are plain differences." * (settings.scale != "difference"),
        f"Adjusted for {_named(trial.covariates)}." * bool(trial.covariates),
        f"Averaged over the moderator, {_named([trial.moderator])}." if trial.moderator else "",
        f"Missing values are informed by {_named(trial.auxiliary)}." * bool(trial.auxiliary),
        "Each mediator also acts on all later ones, by links that are not drawn."
        * (trial.ordered and len(trial.mediators) > MOST_IN_FULL),
    ]
    return " ".join(filter(None, said))


def diagram_words(fit: Fit, effects: Sequence[str], changes: dict[str, Any]) -> DiagramWords:
    trial, settings, count = fit.trial, fit.settings(**changes), len(fit.trial.mediators)
    found, in_order = fit.effects(diagnostics=False, **changes), trial.several and trial.ordered
    total, direct, indirect = (
        Effect(EFFECTS[name], effect_text(trial, found.loc[name], settings.scale)) for name in effects
    )
    own = [""] * count
    # The mediators' own effects are parts of the usual indirect effect only.
    if trial.several and effects[2] == "nie":
        rows = (row for _, row in fit.paths(diagnostics=False, **changes).iterrows())
        own = [effect_text(trial, row, settings.scale, place == count) for place, row in enumerate(rows)]
    (links, arriving), plain = _links(fit, changes), effect_display(trial)
    unit, steps = plain.unit or uncapitalised(plain.name), {each.step for own in links for each in own}
    if len(steps) == 1 and all(steps):  # and so is said once
        unit, links = f"{unit} {steps.pop()}", [[each._replace(step="") for each in own] for own in links]
    mediators = (
        MediatorWords(f"{at + 1}. " * in_order + each.label, own[at], tuple(links[at]), tuple(arriving[at]))
        for at, each in enumerate(trial.listed_mediators)
    )
    return DiagramWords(
        arm_name(trial, 1),
        arm_name(trial, 0),
        account_of(trial).quantity,
        tuple(mediators),
        in_order,
        total,
        direct,
        indirect._replace(name=indirect.name + ", joint" * trial.several),
        "".join(own[count:]),
        f"direct {'+' if is_additive(settings.scale) else '×'} indirect",
        unit,
        _hidden(trial, settings),
        _key(trial, settings),
    )


def diagram_note(fit: Fit, settings: Sensitivity) -> str:
    trial, in_order = fit.trial, fit.trial.several and fit.trial.ordered
    links = [
        f"A link to the outcome is estimated in the active arm{', with the other mediators held' * trial.several}.",
        "A level's is against the reference level." * any(each.unordered for each in trial.mediators),
        "An arrow into a mediator holds the other, earlier ones fixed." * in_order,
        "The cluster's mean mediator moves with each person's own." * is_split(trial),
        "Links are averages that assume no hidden cause, and need not multiply to give an effect.",
    ]
    said = [
        f"Posterior {'means' if is_additive(settings.scale) else 'medians'}.",
        "A mediator's effect includes what it passes on through later ones." * in_order,
        *(links if fit.posterior.has_parameters else [f"The links are not shown. {RUN_AGAIN}"]),
        shift_claim(trial, settings),
        allowed_for(trial),
        standard_unit_note([fit]) if settings.scale == "standardised" else "",
    ]
    return " ".join(filter(None, said))

"""Results and assumptions in plain words, in the trial's own names and units."""

from dataclasses import replace
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import OUT_OF_DATE, Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.summary import WITHHELD, side_of_row
from dpmed.data.trial import Trial
from dpmed.estimands.links import TO_MEDIATOR, TO_OUTCOME
from dpmed.estimands.natural import NATURAL, NIE_PARTS, PROPORTION, USUAL_EFFECTS, no_effect
from dpmed.models.posterior import RUN_AGAIN
from dpmed.numbers import brief, level_text, percent, probability
from dpmed.report import design_sentences, path_assumptions
from dpmed.report.accounts import account_of
from dpmed.report.display import PROPORTION_SHOWN, Display, effect_display, link_display
from dpmed.report.mediator_names import (
    Component,
    any_mediator,
    by_name_or_number,
    components,
    mediator_labels,
    mediators_in_title,
    the_mediator,
)
from dpmed.report.sensitivity_sentences import supposing
from dpmed.sensitivity.departures import assumes_confounding
from dpmed.spec.sensitivity import is_additive
from dpmed.wording import capitalised, listed, quoted, uncapitalised

EDGE_IN_ERRORS = 2
# By whether the indirect and the direct effect are clear.
VERDICTS = {
    (True, True): "So there was evidence of both mediation{} and a direct effect.",
    (True, False): "So there was evidence of mediation{}, and no clear evidence of a direct effect.",
    (False, True): "So there was no clear evidence of mediation{}.",
    (False, False): "So there was no clear evidence of mediation{}, or of a direct effect.",
}
WHY_GAINS_AND_LOSSES = (
    "People can gain and lose even when the average effect is nil. Assumption 5 takes each person's outcome to be "
    "drawn afresh at each value of the mediator, like two tosses of a coin, so some who have the event at one value "
    "miss it at the other. Those gains and losses cancel, and the indirect effect is what is left over."
)


def _outcome(trial: Trial) -> str:
    return account_of(trial).in_sentence


def question(result: Fitted) -> str:
    trials = [fit.trial for fit in result.whole_fits]
    arms = dict.fromkeys(arm_name(trial, 1) for trial in trials)
    actives = "each of " * (len(arms) > 1) + listed(arms, most=12)
    mediators = list(dict.fromkeys(label for trial in trials for label in mediator_labels(trial)))
    each = "each of " * (len(mediators) > 1 and not trials[0].several)
    which = ", and how much through each" * trials[0].several
    outcome = _outcome(trials[0]) if account_of(trials[0]).compared else account_of(trials[0]).quoted
    return (
        f"How much of the effect of {actives}, compared with {arm_name(trials[0], 0)}, on "
        f"{outcome} runs through {each}{by_name_or_number(mediators)}{which}?"
    )


def has_proportion(fit: Fit, effects: pd.DataFrame, **changes: Any) -> bool:
    """Whether the proportion mediated means something: the total and the NIE are clear, and no part opposes them."""
    reference = no_effect(fit.settings(**changes).scale)
    total, direct, indirect = (side_of_row(effects.loc[name], reference) for name in USUAL_EFFECTS)
    return total * indirect > 0 and total * direct >= 0


def _parts(fit: Fit, effects: pd.DataFrame, shown: Display, **changes: Any) -> str:
    trial, direct, indirect = fit.trial, effects.loc["nde"], effects.loc["nie"]
    mediator = mediators_in_title(trial)
    if indirect["flag"] == WITHHELD:
        where = "one or more of them" if trial.several else "it"
        return f"The part that runs through {mediator} is withheld, since the arms overlap too little in {where}."
    through, other = (shown.phrase(row) for row in (indirect, direct))
    split = f"the indirect effect, through {mediator}, was {through}, and the direct effect, by other routes, {other}."
    said = [capitalised(", ".join(filter(None, [supposing(trial, fit.settings(**changes)), split])))]
    sides = {name: side_of_row(row, shown.reference) for name, row in (("indirect", indirect), ("direct", direct))}
    if has_proportion(fit, effects, **changes):
        of = "" if is_additive(fit.settings(**changes).scale) else ", as a share of the difference,"
        said.append(f"The proportion mediated{of} was {PROPORTION_SHOWN.phrase(effects.loc[PROPORTION])}.")
    if sides["indirect"] * sides["direct"] < 0:
        said.append("The two work in opposite directions.")
    else:
        said.append(VERDICTS[bool(sides["indirect"]), bool(sides["direct"])].format(" overall" * trial.several))
    return " ".join(said)


def answer(fit: Fit, effects: pd.DataFrame | None = None, **changes: Any) -> str:
    """The total effect and its two parts, as the table has them. `effects` saves finding that again."""
    fit, settings = fit.summarised(**changes), fit.settings(**changes)
    effects = fit.effects(diagnostics=False, **changes) if effects is None else effects
    trial, total, shown = fit.trial, effects.loc["total"], effect_display(fit.trial, settings.scale)
    verb = {1: "raised", -1: "lowered", 0: "had no clear effect on"}[side_of_row(total, shown.reference)]
    size = shown.phrase(total, f"{level_text(settings.level)} credible interval")
    said = [
        f"Compared with {arm_name(trial, 0)}, {arm_name(trial, 1)} {verb} {_outcome(trial)}: the "
        f"{uncapitalised(shown.name)} was {size}.",
        _parts(fit, effects, shown, **changes),
    ]
    if trial.benefit:
        rows = {"for the total effect": total} | (
            {} if "nie" in fit.overlap.withheld else {"for the indirect effect": effects.loc["nie"]}
        )
        chances = (f"{probability(row['probability_of_benefit'])} {of}" for of, row in rows.items())
        said.append(f"The probability of benefit was {listed(chances)}.".replace("> ", "over ").replace("< ", "under "))
    return " ".join(said)


def near_the_edge(fit: Fit) -> str:
    """A caution if an interval ends so near zero that its side is a matter of the seed. Otherwise empty."""
    if not fit.fit_to_report:
        return ""
    effects, tail = fit.effects(diagnostics=False, scale="difference"), (1 - fit.spec.level) / 2
    above = {f"the {NATURAL.in_words(name)}": effects.at[name, "probability_above"] for name in USUAL_EFFECTS}
    if fit.trial.several:
        paths = fit.paths(diagnostics=False, scale="difference")["probability_above"]
        above |= zip((f"the effect through “{label}”" for label in mediator_labels(fit.trial)), paths, strict=False)
    # The share of draws beyond zero is a binomial proportion of the effective draws.
    reach = EDGE_IN_ERRORS * (tail * (1 - tail) / fit.convergence.least_ess) ** 0.5
    near = [name for name, share in above.items() if abs(min(share, 1 - share) - tail) < min(reach, tail)]
    if not near:
        return ""
    return (
        f"For {listed(near)}, the interval ends so near {effect_display(fit.trial, fit.spec.scale).null} that its side "
        "could change with more draws."
    )


def parts_of_indirect(fit: Fit) -> str:
    """Empty unless it is split."""
    if not design_sentences.is_split(fit.trial) or "nie" in fit.overlap.withheld:
        return ""
    effects, shown = fit.effects(diagnostics=False), effect_display(fit.trial, fit.spec.scale)
    own, spillover = (shown.phrase(effects.loc[name]) for name in NIE_PARTS)
    mediator = the_mediator(fit.trial).removeprefix("the ")
    return (
        f"Within the indirect effect, the part through a person's own {mediator} was {own}, and "
        f"the part through their cluster's average, by which people affect one another (the spillover), {spillover}."
    )


def answer_with_parts(fit: Fit) -> str:
    return f"{answer(fit)} {parts_of_indirect(fit)}".rstrip()


def answer_with_caution(fit: Fit) -> str:
    return f"{answer_with_parts(fit)} {near_the_edge(fit)}".rstrip()


def _links_of(trial: Trial, own: Component, first: pd.Series, second: pd.Series) -> str:
    mediator = f"“{own.mediator.label}”"
    moved = f"the share whose {mediator} is “{own.counted}”" if own.counted else f"mean {mediator}"
    step = f"{mediator} of {own.step}" if own.counted else f"a rise of {own.step} in {mediator}"
    step += ", in a person and in their cluster's mean," * (own.mediator.cluster_means is not None)
    moved_by, shown = (
        link_display(trial, own, TO_MEDIATOR, first).phrase(first),
        link_display(trial, own, TO_OUTCOME, second),
    )
    # A rate has just been named with its unit.
    change = (replace(shown, unit=trial.outcome.unit) if "exposure" in trial.family.roles else shown).phrase(second)
    given = ["the other mediators"] * trial.several + ["the covariates"] * bool(trial.covariates)
    return (
        f"The treatment's effect on {moved} was {moved_by}. Under {arm_name(trial, 1)}, "
        f"{step} went with a difference of {change} in {_outcome(trial)}"
        f"{f', given {listed(given)}' * bool(given)}."
    )


def links(fit: Fit) -> str:
    """The two links, and the reason if they cannot be given."""
    if not fit.posterior.has_parameters:
        return f"The two links are not shown. {RUN_AGAIN}"
    return _links(fit) + " The links take no account of the assumed confounding." * assumes_confounding(fit.spec)


def _links(fit: Fit) -> str:
    """Of many, it says only which are clear of zero."""
    trial, found = fit.trial, fit.links(diagnostics=False)
    if trial.has_one_scale:
        return _links_of(trial, Component(trial.mediator), found.loc[TO_MEDIATOR], found.loc[TO_OUTCOME])
    known = components(trial)
    if len(known) <= 2 and not any(each.unordered for each in trial.mediators):
        return " ".join(
            _links_of(trial, own, found.loc[name, TO_MEDIATOR], found.loc[name, TO_OUTCOME])
            for name, own in known.items()
        )

    def clear(link: str) -> str:
        labels = [known[name].label for name, row in found.xs(link, level="effect").iterrows() if side_of_row(row)]
        return quoted(labels, len(labels))

    moved, moving = clear(TO_MEDIATOR), clear(TO_OUTCOME)
    given = ["the other mediators"] * trial.several + ["the covariates"] * bool(trial.covariates)
    by_any_route = ", counting its effect through earlier mediators" * (trial.several and trial.ordered)
    nothing = "no mediator" if trial.several else f"no level of {the_mediator(trial)}"
    return (
        f"The treatment clearly changed {moved or nothing}{by_any_route}. Under {arm_name(trial, 1)}, "
        f"{moving or nothing} clearly went with a change in {_outcome(trial)}"
        f"{f', given {listed(given)}' * bool(given)}."
        + " A level is compared with its mediator's first."
        * any(each.unordered for each in trial.mediators)
    )


def assumptions(trial: Trial) -> list[tuple[str, str]]:
    """Each assumption's name, and what it says about this trial."""
    active, control, mediator = arm_name(trial, 1), arm_name(trial, 0), the_mediator(trial)
    beyond = f", beyond {quoted(covariate.label for covariate in trial.covariates)}," if trial.covariates else ""
    within = "an arm and a cluster" if trial.clusters and not trial.clusters.nested else "an arm"
    affected = (
        "A confounder that the treatment itself affects is allowed for only if it is one of the mediators."
        if trial.several
        else "This analysis does not allow for a confounder that the treatment itself affects."
    )
    known = (
        f"mediators under {active} are known, the values that they would have had under {control} say"
        if trial.several
        else f"{mediator} under {active} is known, the value that they would have had under {control} says"
    )
    five = [
        ("1. Randomisation", design_sentences.randomisation(trial)),
        (
            "2. Hidden confounding",
            f"Nothing{beyond} affects both {any_mediator(trial)} and “{trial.outcome.label}” within {within}, or it "
            f"does so only as far as the sensitivity analysis supposes. Randomisation does "
            f"not ensure this, and no data can test it. {affected}",
        ),
        (
            f"3. The other arm's mediator{'s' * trial.several}",
            f"Once a person's {known} no more about their outcome under {active}.",
        ),
        (
            "4. Joint distribution",
            f"A person's values of {mediator} under the two arms are joined by a Gaussian copula with correlation ρ. "
            f"Only one of them is ever seen, so ρ is chosen. With no hidden confounding, it changes no mean.",
        ),
        (
            "5. Independent outcomes",
            f"Given both values of {mediator}, a person's outcomes under {active} at the one value and at the other "
            "are independent. This changes no average effect, and no interval of one.",
        ),
    ]
    needed = 3 if not trial.has_one_scale else 4 if trial.family.assumption5_obstacle else 5
    return five[:needed] + added_assumptions(trial)


def added_assumptions(trial: Trial) -> list[tuple[str, str]]:
    return account_of(trial).assumptions() + design_sentences.assumptions(trial) + path_assumptions.assumptions(trial)


def gains_and_losses(fit: Fit, practice: pd.DataFrame, theta: float, explained: bool = True) -> str:
    """The rows of `assumption5_in_practice` in words, and if `explained` why both shares can be large."""
    if practice.loc["gain_independent", "flag"] == WITHHELD:
        return "The indirect effect is withheld, and so is its variance between people."
    share = practice["estimate"].map(percent)
    gain, lose = ("suffer", "are spared") if fit.trial.benefit < 0 else ("gain", "lose")
    return (
        f"If a person's outcomes at two values of the mediator are independent, which is Assumption 5, "
        f"{share['gain_independent']} of people {gain} the event (“{account_of(fit.trial).quantity}”) through "
        f"“{fit.trial.mediator.label}” and {share['loss_independent']} {lose} it. If a person's two outcomes have a "
        f"correlation of θ = {brief(theta)}, {share['gain_correlated']} {gain} it and {share['loss_correlated']} "
        f"{lose} it. The average indirect effect is the same either way."
    ) + f" {WHY_GAINS_AND_LOSSES}" * explained


def status(result: Fitted) -> str:
    """What is wrong with the whole result, short enough for the head of a page. Empty if nothing is."""
    fault = (
        "sampling was stopped" if not result.complete else "" if result.converged else "the chains have not converged"
    )
    return " ".join(filter(None, [fault and f"Unfit to report: {fault}.", OUT_OF_DATE if result.out_of_date else ""]))

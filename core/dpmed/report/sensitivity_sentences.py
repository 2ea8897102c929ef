"""What the sensitivity settings claim, and where conclusions tip, in the trial's own names and units."""

from typing import Any, TypeVar

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.analysis.robustness import robustness as robustness_table
from dpmed.analysis.sensitivity import OWN_PATH
from dpmed.analysis.summary import WITHHELD
from dpmed.data.trial import Trial
from dpmed.estimands.natural import NATURAL
from dpmed.numbers import brief, fixed, percent, telling_decimals
from dpmed.report.accounts import account_of
from dpmed.report.display import effect_display
from dpmed.report.mediator_names import any_mediator, by_name_or_number, the_mediator
from dpmed.report.names import covariate_strengths
from dpmed.sensitivity.counterfactuals import DEFAULT_EPSILON_IN_SDS, DEFAULT_RHO
from dpmed.sensitivity.departures import CONFOUNDING, NO_CONFOUNDING, TILTS, assumes_confounding, assumes_tilt, tilt_of
from dpmed.spec import Sensitivity
from dpmed.wording import capitalised, listed, quoted

MOST_TIMES = 20
WEAK = 0.05  # a covariate worth less is within the noise of a trial of 400
COPULA = (
    "The confounding acts where the treatment would move the mediator by at least a set amount, ε, and a person's two "
    "values of the mediator have a correlation ρ."
)
Settings = TypeVar("Settings", bound=Sensitivity)


def _confounded(trial: Trial, settings: Sensitivity) -> str:
    """The mediator on which c acts."""
    named = [each for each in trial.mediators if each.name == settings.confounded or not trial.several]
    return f"“{named[0].label}”" if named else "each mediator"


def correlation_note(trial: Trial) -> str:
    """What c is of, where there is not just one mediator with an order."""
    others = "earlier" if trial.ordered else "other"
    said = [f"Among several mediators, c is a partial correlation given the {others} ones."] * trial.several
    unordered = (
        "An unordered mediator's levels are scored for c by how far the treatment favours each, which is the worst "
        "case for its effect."
    )
    return " ".join(said + [unordered] * any(each.unordered for each in trial.mediators))


def confounding_assumed(fit: Fit, settings: Sensitivity, several: bool = False) -> str:
    """With `several`, it holds for other fits too."""
    if settings.confounding != 0:
        mediator = _confounded(fit.trial, settings) if fit.trial.several else "mediator"
        return f"Hidden confounding is assumed, with {CONFOUNDING.in_use(settings)} between {mediator} and outcome."
    if assumes_tilt(settings):
        return f"Hidden confounding is assumed, with {setting_values(fit, settings, several)}."
    return "No hidden confounding of mediator and outcome is assumed."


def supposing(trial: Trial, settings: Sensitivity) -> str:
    """A clause to open any sentence whose numbers assume some hidden confounding. Empty if none is."""
    if settings.confounding != 0:
        mediator = _confounded(trial, settings) if trial.several else "the mediator"
        size = brief(settings.confounding)
        return f"Assuming that a hidden cause gives {mediator} and the outcome a correlation of {size}"
    return f"Assuming hidden confounding with {tilt_of(trial).in_use(settings)}" if assumes_tilt(settings) else ""


def assumed(fit: Fit, settings: Sensitivity, several: bool = False) -> str:
    """The sensitivity settings behind a number, as a footnote."""
    return f"{confounding_assumed(fit, settings, several)} {shift_claim(fit.trial, settings)}".rstrip()


def untestable(trial: Trial, settings: Sensitivity, has_missing: bool) -> str:
    """What the split rests on, for someone who reads only the first page."""
    beyond = ", beyond the covariates," * bool(trial.covariates)
    cause = f"hidden cause{beyond} of both {any_mediator(trial)} and the outcome"
    needed = f"any {cause} to be as strong as assumed" if assumes_confounding(settings) else f"there to be no {cause}"
    return (
        f"{'Apart from the missing outcomes, r' if has_missing else 'R'}andomisation protects the total effect. Its "
        f"split into direct and indirect also needs {needed}, and no data can show this."
        + " The sensitivity analysis covers causes that differ between people. It does not cover one that acts on a "
        "whole cluster, such as its staff." * trial.has_spillover
    )


def particular_settings(trial: Trial, settings: Sensitivity) -> str:
    """Those in force that act on one mean, and so say nothing of the rest of a curve."""
    tilt = tilt_of(trial)
    names = [f"the hidden {tilt.noun(settings)} {tilt.symbol}"] * assumes_tilt(settings)
    return listed(names + ["the shift of missing outcomes"] * any(settings.missing_shift))


def of_whole_curve(settings: Settings) -> Settings:
    """Without `particular_settings`."""
    return settings.model_copy(update={name: each.none for name, each in TILTS.items()} | {"missing_shift": (0.0, 0.0)})


def setting_values(fit: Fit, settings: Sensitivity, several: bool = False) -> str:
    return f"{tilt_of(fit.trial).in_use(settings)}, {copula_values(fit, settings, several)}"


def rho_in_use(fit: Fit, settings: Sensitivity, several: bool = False) -> str:
    varies = several and settings.rho is None and fit.worlds.explained
    return f"{DEFAULT_RHO} given the covariates" if varies else brief(fit.worlds.rho(settings))


def copula_values(fit: Fit, settings: Sensitivity, several: bool = False) -> str:
    usual = f"{DEFAULT_EPSILON_IN_SDS} {'residual ' * bool(fit.worlds.explained)}SD of the mediator"
    epsilon = usual if several and settings.epsilon is None else brief(fit.worlds.epsilon(settings))
    return (
        f"a least change in the mediator of ε = {epsilon} and a correlation between its two values of "
        f"ρ = {rho_in_use(fit, settings, several)}"
    )


def shift_claim(trial: Trial, settings: Sensitivity) -> str:
    family = trial.family
    unit = f" {family.display_unit(trial)}".rstrip() if family.link == "identity" else f" in {family.shift_unit}"
    by_arm = zip(("control", "active"), settings.missing_shift, strict=True)
    shifts = [
        f"{brief(by)}{unit} in the {name} arm"
        + ("" if (~trial.outcome.seen[trial.arm == arm]).any() else f" (but {arm_name(trial, arm)} has none to shift)")
        for arm, (name, by) in enumerate(by_arm)
        if by
    ]
    return f"Missing outcomes are shifted by {listed(shifts)}." if shifts else ""


def _compared(trial: Trial, epsilon: str, outcome: str) -> str:
    active, by = arm_name(trial, 1), "" if epsilon == "0" else f" by {epsilon} or more"
    return (
        f"Take people whose “{trial.mediator.label}” would be higher{by} under {active} than under "
        f"{arm_name(trial, 0)}. Given {active} but held at their control value, they would have {outcome} people "
        f"given {active} who reach that value naturally{' and have the same covariates' if trial.covariates else ''}."
    )


def definition(trial: Trial, settings: Sensitivity) -> str:
    """What χ (or δ) means in this analysis."""
    tilt = tilt_of(trial)
    compared = _compared(trial, "a set amount, ε,", tilt.comparison(account_of(trial).quantity, settings))
    return f"{tilt.definition(settings)} {compared} Where it would be lower by ε or more, {tilt.reverse}."


def _correlation_claim(trial: Trial, settings: Sensitivity) -> str:
    ends = settings.confounding if isinstance(settings.confounding, tuple) else (settings.confounding,)
    way = "the same way" if min(ends) >= 0 else "in opposite ways" if max(ends) <= 0 else "in either way"
    same = ["covariates"] * bool(trial.covariates)
    same += [f"{'earlier' if trial.ordered else 'other'} mediators"] * trial.several
    return (
        f"{capitalised(CONFOUNDING.in_use(settings))} claims that something unmeasured pushes "
        f"{_confounded(trial, settings)} and {account_of(trial).quoted} {way}, enough to give them that "
        "correlation among people of one arm"
        f"{f' with the same {listed(same)}' * bool(same)}, even if the one did not affect the other."
    )


def claim(fit: Fit, **changes: Any) -> str:
    """What the current c, or χ (or δ), ε and ρ, claim about people."""
    fit = fit.summarised(**changes)
    trial, settings, tilt = fit.trial, fit.settings(**changes), tilt_of(fit.trial)
    if settings.confounding != 0:
        return _correlation_claim(trial, settings)
    if not trial.has_one_scale:
        return (
            f"These settings claim no hidden confounding: people given {arm_name(trial, 1)} with the same "
            f"{the_mediator(trial).removeprefix('the ')}{' and covariates' if trial.covariates else ''} fare alike, "
            "whether they come by them naturally or are held at them."
        )
    if not assumes_tilt(settings):
        return (
            f"These settings claim no hidden confounding: people given {arm_name(trial, 1)} "
            f"with the same “{trial.mediator.label}”{' and covariates' if trial.covariates else ''} "
            "fare alike, whether "
            "they reach that value naturally or are held at it."
        )
    lower, higher = fit.worlds.moved_shares(settings)[:, 0].mean(axis=0)
    outcome = tilt.comparison(account_of(trial).quantity, settings, tilt.value_in(settings))
    return (
        f"{_compared(trial, brief(fit.worlds.epsilon(settings)), outcome)} With a correlation of "
        f"{rho_in_use(fit, settings)} between a person's two values, they are {percent(higher)} of everyone. The "
        f"reverse holds for the {percent(lower)} whose value would fall as far."
    )


def _tipping_point(trial: Trial, row: pd.Series, effect: str, settings: Sensitivity) -> str:
    along, name = tilt_of(trial) if trial.has_one_scale else CONFOUNDING, NATURAL.in_words(effect)
    symbol = f"{along.noun(settings)} {along.symbol}"
    if row["flag"] == WITHHELD:
        return f"The {name} is withheld, so it has no tipping point."
    sides = {"falls": row["below"], "rises": row["above"]}
    found = " or ".join(f"{verb} to {brief(point)}" for verb, point in sides.items() if pd.notna(point))
    searched = brief((row["searched_from"], row["searched_to"]))
    reach = f"until the hidden {symbol} {found}" if found else f"for every hidden {symbol} from {searched}"
    return f"The interval of the {name} {'excludes' if row['excludes_zero'] else 'holds'} zero {reach}."


def tipping(fit: Fit, points: pd.DataFrame, *effects: str, **changes: Any) -> str:
    """Rows of `tipping_points` in words: by default, that of the indirect effect."""
    settings = fit.settings(**changes)
    said = " ".join(_tipping_point(fit.trial, points.loc[effect], effect, settings) for effect in effects or ["nie"])
    if not (fit.trial.has_one_scale and said.startswith("The interval")):
        return said
    return f"With {copula_values(fit, settings)}, t{said[1:]}"


def _correlation(value: float) -> str:
    return fixed(value, telling_decimals([value], 2))


def _times(row: pd.Series) -> str:
    return f"over {MOST_TIMES}" if row["times"] > MOST_TIMES else fixed(row["times"], 1)


def _robustness_of_each(trial: Trial, table: pd.DataFrame) -> str:
    needed, firm, unclear = [], [], []
    for each in trial.listed_mediators:
        own = table.loc[each.name]
        if (row := own.loc[OWN_PATH])["flag"] == WITHHELD:
            return "The mediators' effects are withheld, so they have no tipping points."
        if not row["excludes_zero"]:
            unclear.append(each.label)
        elif pd.isna(row["estimate"]):
            firm.append(each.label)
        else:
            beside = [f"the effect is no longer clear at {_correlation(row['tipping'])}"] * pd.notna(row["tipping"])
            beside += [
                f"the strongest covariate, “{label}”, is worth {fixed(abs(its['estimate']), 2)}"
                for label, its in covariate_strengths(trial, own)[:1]
            ]
            needed.append(
                f"{_correlation(row['estimate'])} for “{each.label}”" + f" ({'; '.join(beside)})" * bool(beside)
            )
    most = len(trial.mediators)
    said = [
        f"To explain a mediator's own effect away, a hidden cause of both it and {account_of(trial).quoted} would have "
        f"to give them a correlation of {listed(needed, most)}." * bool(needed),
        f"However strong, no hidden cause would explain away the effect through {quoted(firm, most)}." * bool(firm),
        f"The effect through {by_name_or_number(unclear, 'the other') if needed or firm else 'each mediator'} is "
        "inconclusive even with no hidden cause." * bool(unclear),
    ]
    return " ".join(filter(None, said))


def robustness(fit: Fit, table: pd.DataFrame) -> str:
    """The indirect effect's row of `robustness` in words, or each mediator's own, beside the strongest covariate."""
    if fit.trial.several:
        return _robustness_of_each(fit.trial, table)
    trial, row = fit.trial, table.loc["nie"]
    if row["flag"] == WITHHELD:
        return "The indirect effect is withheld, so it has no tipping point."
    null = effect_display(trial, fit.spec.scale).null
    hidden = f"a hidden cause of both “{trial.mediator.label}” and {account_of(trial).quoted}"
    tips, tipping_at = pd.notna(row["tipping"]), f"a correlation of {_correlation(row['tipping'])}"
    if not row["excludes_zero"]:
        moved = f" It would exclude {null} if {hidden} gave them {tipping_at}." * tips
        return f"The indirect effect's interval already includes {null} with no hidden cause.{moved}"
    if pd.isna(row["estimate"]):
        said = f"However strong, {hidden} would not explain the indirect effect away."
    else:
        said = f"To explain the indirect effect away, {hidden} would have to give them a correlation of "
        said += f"{_correlation(row['estimate'])}."
        for label, strongest in covariate_strengths(trial, table)[:1]:
            among = ", the strongest measured covariate" * (len(trial.covariates) > 1)
            size = abs(strongest["estimate"])
            compared = f" That is {_times(strongest)} times as strong as “{label}”{among} ({fixed(size, 2)})."
            said += compared if size >= WEAK else f" No covariate reaches {WEAK}."
    return said + f" The interval would include {null} at {tipping_at}." * tips


def hidden_cause(fit: Fit) -> str:
    """How strong one would have to be, for a headline. Empty if that cannot be told."""
    if not fit.posterior.has_parameters or "nie" in fit.overlap.withheld:
        return ""
    needed = robustness(fit, robustness_table(fit, diagnostics=False))
    if not assumes_confounding(fit.spec):
        return needed
    # It is counted from none, and so needs the estimate that assumes none.
    plain = effect_display(fit.trial, fit.spec.scale).phrase(
        fit.effects(diagnostics=False, **NO_CONFOUNDING).loc["nie"]
    )
    return f"With no hidden confounding, the indirect effect would be {plain}. {needed}"

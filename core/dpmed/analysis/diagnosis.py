"""A verdict on each check of a fit, and what to do when it fails."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from dpmed.analysis import over_sets, refits
from dpmed.analysis.fit import Fit
from dpmed.analysis.plan import Plan
from dpmed.analysis.refits import (
    COMPLETE_CASES,
    CONVENTIONAL,
    MODEL_LABELS,
    MODEL_SHIFT_IN_SDS,
    PRIOR_SHIFT_IN_SDS,
    SAMPLE,
    VARIANTS,
)
from dpmed.analysis.summary import side_of_row
from dpmed.checks.convergence import HIGHEST_RHAT, LOWEST_ESS, ess_text, rhat_text
from dpmed.checks.kaplan_meier import Agreement
from dpmed.checks.overlap import FLAG_ABOVE
from dpmed.checks.predictive import Predictive
from dpmed.checks.sample import sample_size
from dpmed.estimands.natural import NATURAL
from dpmed.numbers import brief, fixed
from dpmed.progress import Progress
from dpmed.wording import listed, quoted

# A misfit must be both unlikely and large: in a big trial, trifles are unlikely too.
MISFIT_P_VALUE = 0.005
MISFIT_GAP = 0.04
CONVENTIONAL_SHIFT_IN_SDS = 2.0
INFLUENCE_IN_SDS = 1.0
# The two curves share most of their noise, so this many of the observed one's standard errors is far apart.
CURVE_GAP_IN_ERRORS, CURVE_GAP = 1.5, 0.005

CHECK_TITLES = {
    "convergence": "Convergence",
    "overlap": "Overlap",
    "fit": "Predictive fit",
    "kaplan_meier": "Kaplan–Meier",
    "influence": "Influential people",
    "prior": "Priors",
    "other_models": "Other models",
}


class Verdict(NamedTuple):
    status: Literal["pass", "warn", "fail"]
    finding: str
    advice: str = ""
    rows: str = ""  # of the people concerned, for the analyst and never for a report

    @property
    def finding_with_rows(self) -> str:
        return f"{self.finding} See {self.rows}." if self.rows else self.finding


def convergence_verdict(fit: Fit) -> Verdict:
    rhat, ess = fit.convergence.worst_rhat, fit.convergence.least_ess
    finding = (
        f"The largest R-hat is {rhat_text(rhat)} (at most {HIGHEST_RHAT} is needed) and the smallest "
        f"effective sample size is {ess_text(ess)} (at least {LOWEST_ESS:,})."
        if np.isfinite(rhat + ess)
        else "There are too few draws to judge convergence."
    )
    finding += " Both are within the imputed sets." * (fit.posterior.sets > 1)
    if fit.fit_to_report:
        return Verdict("pass", finding)
    stopped = "" if fit.complete else "Sampling was stopped. "
    return Verdict("fail", stopped + finding, "Continue sampling, or leave the number of draws on automatic.")


def overlap_verdict(fit: Fit) -> Verdict:
    if fit.trial.several:
        verdicts = {each.trial.mediator.label: overlap_verdict(each) for each in fit.along_each}
        unmatched = {each.trial.mediator.label: max(each.overlap.unmatched) for each in fit.along_each}
        name = max(verdicts, key=lambda name: (("pass", "warn", "fail").index(verdicts[name].status), unmatched[name]))
        return verdicts[name]._replace(finding=f"The arms overlap least on “{name}”. {verdicts[name].finding}")
    overlap, (control, active) = fit.overlap, fit.trial.shown_arms
    finding = (
        f"{overlap.unmatched[0]:.0%} of arm “{control}” and {overlap.unmatched[1]:.0%} of arm “{active}” have no one "
        f"in the other arm near their mediator value{', given the covariates' * overlap.given_covariates}: within "
        f"{overlap.reach:.3g}, and close in rank{max(map(fit.dropout_clause, (0, 1)))}."
    )
    if overlap.withheld:
        advice = "Report the total effect. To split it, take a mediator on which the arms overlap."
        return Verdict("fail", f"{finding} The effects that rest on those people are withheld.", advice)
    if overlap.poor:
        advice = "Say that the split leans on the model for these people, and show the other models beside it."
        return Verdict("warn", finding, advice)
    by_chance = max(overlap.unmatched) > FLAG_ABOVE
    return Verdict("pass", finding + " In a trial of this size, chance alone can leave so many." * by_chance)


def _misfits(checks: list[Predictive]) -> list[str]:
    return [check.group for check in checks if check.p_value < MISFIT_P_VALUE and check.gap > MISFIT_GAP]


def fit_verdict(plan: Plan, fit: Fit) -> Verdict:
    parts = {"the mediator's distribution": fit.mediator_checks} if plan.model.fits_mediator else {}
    for each in fit.along_each:
        parts[f"the outcome along {f'“{each.trial.mediator.label}”' if fit.trial.several else 'the mediator'}"] = (
            each.outcome_checks
        )
    if missed := [f"{part} in {quoted(groups)}" for part, checks in parts.items() if (groups := _misfits(checks))]:
        return Verdict("warn", f"The fit does not reproduce {listed(missed)}.", plan.model.misfit_advice(plan.spec))
    if plan.model.fits_mediator:
        return Verdict("pass", "Trials simulated from the fit look like this one, in the mediator and in the outcome.")
    which = "each" if fit.trial.several else "the"
    return Verdict("pass", f"Outcomes simulated from the fit look like this trial's, all along {which} mediator.")


def curves_verdict(fit: Fit, found: Agreement) -> Verdict:
    shown = fit.trial.family.effect_display(fit.trial)
    finding = (
        f"The total effect is {shown.number(found.fitted_total)} {shown.unit}, and "
        f"{shown.number(found.observed_total)} by {found.estimator}. Up to the horizon the curves lie at most "
        f"{found.errors:.1f} standard errors apart: by {fixed(100 * found.gap, 1)} percentage points in arm "
        f"“{fit.trial.shown_arms[found.arm]}” at time {brief(found.time)}."
    )
    if found.errors < CURVE_GAP_IN_ERRORS or found.gap < CURVE_GAP:
        return Verdict("pass", finding)
    advice = (
        f"{found.estimator} allows neither for unequal covariates nor for censoring that follows them or the mediator. "
        "See whether those explain the gap, and report both."
    )
    return Verdict("warn", finding, advice)


def _of_everyone(table: pd.DataFrame) -> pd.DataFrame:
    """Rows on a sample are there only if they agree with one another."""
    return table[table["sample_size"] == 0]


def _shifts(table: pd.DataFrame) -> pd.Series:
    """How far each alternative moves any effect, in posterior SDs of the first, which is this analysis."""
    names = table.index.unique(0)
    own = table.loc[names[0]]
    moved = {name: (abs(table.loc[name, "estimate"] - own["estimate"]) / own["sd"]).max() for name in names[1:]}
    return pd.Series(moved, dtype=float).dropna()


def _with_conclusions(verdict: Verdict, fit: Fit, table: pd.DataFrame, labels: Mapping[str, str]) -> Verdict:
    """No check passes while the indirect effect's interval lies otherwise about zero under an alternative."""
    nie, shown = (
        _of_everyone(table).xs("nie", level="effect").dropna(subset="estimate"),
        fit.trial.family.effect_display(fit.trial),
    )
    differing = [
        f"{shown.phrase(row)} under {labels[name]}"
        for name, row in nie.iterrows()
        if side_of_row(row) != side_of_row(nie.iloc[0])
    ]
    if not differing:
        return verdict
    lies = "that it is no longer clear" if side_of_row(nie.iloc[0]) else "that there is mediation"
    finding = f"The indirect effect was {listed(differing)}, which leads to another conclusion: {lies}."
    advice = verdict.advice or "Say that the conclusion depends on this choice, and report both."
    return Verdict("warn", finding + f" {verdict.finding}" * (verdict.status != "pass"), advice)


def influence_verdict(plan: Plan, fit: Fit, progress: Progress | None = None) -> Verdict:
    table = refits.influence(plan, fit, progress, scale="difference")
    if table["note"].iloc[0] == refits.OUT_OF_REACH:
        return Verdict("warn", refits.OUT_OF_REACH, "Choose an earlier horizon, or a threshold that more people reach.")
    if len(table.index.unique(0)) == 1:
        return Verdict("pass", "No small group of people weighs far more on the effects than the rest.")
    own, other = table.loc["everyone"], table.loc["without"]
    # An outlier widens the interval that it is judged by, and two may cancel in the estimate but not in the limits.
    columns = ["estimate", "lower", "upper"]
    shifts = ((own[columns] - other[columns]).abs() * [1, 0.5, 0.5]).max(axis=1) / np.minimum(own["sd"], other["sd"])
    effect, without = shifts.fillna(0).idxmax(), other["note"].iloc[0].removeprefix("Leaves out ").removesuffix(".")
    if not shifts[effect] > INFLUENCE_IN_SDS:
        finding = f"Without the {without} who weigh most, no effect moves by over {shifts[effect]:.2f} posterior SDs."
        return Verdict("pass", finding.replace("1 person who weigh", "one person who weighs"))
    before, after = map(fit.trial.family.effect_display(fit.trial).phrase, (own.loc[effect], other.loc[effect]))
    return Verdict(
        "warn",
        f"Without {without}, the {NATURAL.in_words(effect)} goes from {before} to {after}.",
        "Check their values. If they are right, report the effects without them too.",
        other["rows"].iloc[0],
    )


def prior_verdict(plan: Plan, fit: Fit, progress: Progress | None = None) -> Verdict:
    table = refits.prior_sensitivity(plan, fit, progress, scale="difference")
    size = table["sample_size"].max()
    shifts = _shifts(table[table["sample_size"] == size])
    who = f"In a sample of {size:,} people, wider" if size else "Wider"
    finding = f"{who} and narrower priors move the effects by at most {shifts.max():.2f} posterior SDs."
    finding = f"{finding} {plan.model.strained_priors(plan.spec, fit.posterior)}".rstrip()
    moved = Verdict("warn", finding, "Report the effects under the wider and narrower priors too.")
    verdict = moved if shifts.max() > PRIOR_SHIFT_IN_SDS else Verdict("pass", finding)
    return _with_conclusions(verdict, fit, table, {name: f"{name} priors" for name in refits.PRIOR_FACTORS})


def other_models_verdict(plan: Plan, fit: Fit, progress: Progress | None = None) -> Verdict:
    table = refits.other_models(plan, fit, progress, scale="difference")
    labels = {name: f"“{label}”" for name, label in MODEL_LABELS.items()}
    verdict = _with_conclusions(_judge_distance(plan, _shifts(_of_everyone(table))), fit, table, labels)
    if not (size := table["sample_size"].max()):
        return verdict
    sampled = table[table["sample_size"] > 0].index.unique(0).drop(SAMPLE)
    said = (
        f"{listed([labels[name] for name in sampled])} was compared with this model on a sample of {size:,} people, "
        "where they agree to within a posterior SD of the whole trial."
    )
    return verdict._replace(finding=f"{verdict.finding} {said}")


def _judge_distance(plan: Plan, shifts: pd.Series) -> Verdict:
    if shifts.empty:
        return Verdict("pass", "No other model could be fitted to these data.")
    apart = shifts[shifts > MODEL_SHIFT_IN_SDS]
    if apart.empty:
        return Verdict("pass", f"The other models' effects lie within {shifts.max():.2f} posterior SDs of these.")
    gaps = "; ".join(f"{MODEL_LABELS[name]}, by {shift:.1f}" for name, shift in apart.items())
    finding = f"Some effects differ from these by more than a posterior SD: {gaps}."
    flexible = {name for name, (_, variant) in VARIANTS.items() if variant.flexible}
    if flexible & set(apart.index) or plan.model.variant(plan.spec) not in flexible:
        return Verdict("warn", finding, "Report both, and see in the predictive plots which follows the data.")
    if COMPLETE_CASES in apart:
        return Verdict(
            "warn", finding, "The answer depends on the missing values. Say who lacks them, and report both."
        )
    if shifts.get(CONVENTIONAL, 0) > CONVENTIONAL_SHIFT_IN_SDS:
        advice = "The answer depends on the model. Look for outliers or a bend along the mediator, and report both."
        return Verdict("warn", finding, advice)
    # A rigid model that parts a little from a flexible one is expected, and is no fault of this fit.
    return Verdict(
        "pass",
        f"The other models' effects lie within {shifts.max():.1f} posterior SDs of these. "
        "The farthest assumes a fixed shape, which this model does not.",
    )


def sampled_comparisons(fits: Iterable[Fit]) -> str:
    """For a report's methods: a sentence if any trial is so large that it may be sampled."""
    sizes = [size for fit in fits if (size := sample_size(fit.trial))]
    return (
        f"Comparisons that fit dpmed's regression model under other priors, or in place of another model, used a "
        f"systematic sample of {'at least ' * (len(set(sizes)) > 1)}{min(sizes):,} people, or everyone where a sample "
        "left doubt."
        if sizes
        else ""
    )


def verdicts(plan: Plan, fit: Fit, progress: Progress | None = None) -> dict[str, Verdict]:
    """By those keys of CHECK_TITLES that apply. The last three need further fits, and so take a moment at first."""
    curves = over_sets.curves_agreement(fit.trials, fit.posterior)
    return {
        "convergence": convergence_verdict(fit),
        "overlap": overlap_verdict(fit),
        "fit": fit_verdict(plan, fit),
        **({"kaplan_meier": curves_verdict(fit, curves)} if curves else {}),
        "influence": influence_verdict(plan, fit, progress),
        "prior": prior_verdict(plan, fit, progress),
        "other_models": other_models_verdict(plan, fit, progress),
    }


def verdict_table(plan: Plan, fit: Fit, progress: Progress | None = None) -> pd.DataFrame:
    found = verdicts(plan, fit, progress)
    rows = [(each.status, each.finding_with_rows, each.advice) for each in found.values()]
    return pd.DataFrame(rows, index=pd.Index(found, name="check"), columns=["status", "finding", "advice"])

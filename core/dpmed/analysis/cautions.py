"""The warnings that go with a fit's numbers. Each function gives those of one kind, if any."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dpmed.checks.convergence import HIGHEST_RHAT, LOWEST_ESS
from dpmed.checks.missing_information import MOST_SHORTFALL, sets_needed
from dpmed.checks.overlap import WITHHOLD_ABOVE
from dpmed.data.comparisons import Comparison
from dpmed.data.vetting import unbalanced_covariates
from dpmed.estimands.natural import NATURAL, USUAL_EFFECTS
from dpmed.wording import quoted

if TYPE_CHECKING:
    from dpmed.analysis.fit import Fit


def unfit(fit: Fit) -> list[str]:
    if not fit.complete:
        return ["Unfit to report: sampling was stopped, and this result is incomplete."]
    return [
        f"Unfit to report: {fit.posterior.draws_per_chain:,} draws a chain have not reached an R-hat of "
        f"{HIGHEST_RHAT} or less with {LOWEST_ESS:,} effective draws. Sample for longer."
    ] * (not fit.convergence.reached)


def imbalance(comparison: Comparison) -> list[str]:
    if comparison.subgroup is not None or not (names := unbalanced_covariates(comparison.randomised)):
        return []
    return [
        f"The arms differ in {quoted(names)} by more than randomisation can explain, unless allocation depended on it. "
        "Leave out any covariate that was measured after randomisation."
    ]


def poor_overlap(fit: Fit) -> list[str]:
    said = []
    for arm, share in enumerate(fit.overlap.unmatched):
        if fit.overlap.flagged[arm]:
            own, other = fit.trial.shown_arms[arm], fit.trial.shown_arms[1 - arm]
            effects = ("The direct and indirect effects", "The effects of the other decomposition")[arm]
            consequence = "are withheld" if share > WITHHOLD_ABOVE else "lean partly on the model"
            said.append(
                f"Poor overlap: {share:.0%} of arm “{own}” have no one in arm “{other}” with a similar value of "
                f"“{fit.trial.mediator.label}”{' for their covariates' * fit.overlap.given_covariates}"
                f"{fit.dropout_clause(arm)}. {effects} {consequence}."
            )
    return said


def too_few_sets(fit: Fit) -> list[str]:
    if (sets := fit.posterior.sets) == 1:
        return []
    table = fit.missing_information().loc[list(USUAL_EFFECTS)]
    effect = table["shortfall"].fillna(0).idxmax()
    fraction, shortfall = table.loc[effect, ["fraction", "shortfall"]]
    if not shortfall > MOST_SHORTFALL:
        return []
    return [
        f"Too few imputed sets: {fraction:.0%} of the information on the {NATURAL.in_words(effect)} is missing, "
        f"and with {sets} sets its interval is about {shortfall:.0%} shorter than by Rubin's t distribution. "
        f"Impute {sets_needed(fraction, sets, fit.spec.level)} or more."
    ]

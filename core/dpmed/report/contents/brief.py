"""The report for a paper: the answer, one table, the diagram, the sensitivity figure and a paragraph of methods."""

from collections.abc import Iterator

import numpy as np

from dpmed.analysis.diagnosis import sampled_comparisons
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.checks.convergence import ess_text, rhat_text
from dpmed.data.clusters import Arrangement
from dpmed.data.trial import Trial
from dpmed.numbers import level_text
from dpmed.report import figures, sensitivity_sentences, tables
from dpmed.report.accounts import account_of
from dpmed.report.contents.placing import named, unquoted
from dpmed.report.contents.references import cited
from dpmed.report.contents.summary import summary
from dpmed.report.document import Block, Paragraph
from dpmed.report.figures.model import Figure
from dpmed.report.mediator_names import MOST_IN_A_TITLE, mediator_labels
from dpmed.sensitivity.departures import assumes_confounding
from dpmed.spec.sensitivity import is_additive
from dpmed.wording import counted, listed, quoted

MOST_NAMED = 10
TALL_FIGURE = 5  # inches


def _estimands(result: Fitted) -> Iterator[str]:
    trials = [fit.trial for fit in result.whole_fits]
    trial, actives = trials[0], dict.fromkeys(arm_name(each, 1) for each in trials)
    mediators = dict.fromkeys(label for each in trials for label in mediator_labels(each))
    alone = ", each taken alone" * (len(mediators) > len(trial.mediators))
    yield (
        f"We split the effect of {'each of ' * (len(actives) > 1)}{listed(actives, 12)}, compared with "
        f"{arm_name(trial, 0)}, on {account_of(trial).in_sentence} into a natural direct effect and a natural indirect "
        f"effect through {quoted(mediators, MOST_NAMED)}{alone} (Robins and Greenland, 1992; Pearl, 2001)."
    )
    if trial.several and trial.ordered:
        yield "The mediators were taken in that order, and each was given its path-specific effect (Avin et al., 2005)."
    elif trial.several:
        yield "Each mediator was given its interventional effect, in no order (Vansteelandt and Daniel, 2017)."
    else:
        yield (
            "The indirect effect is the change in the treated arm's outcome when the mediator moves from its value "
            "under control to its value under treatment, and the direct effect is the rest."
        )
    yield account_of(trial).brief_note


def _design(trial: Trial) -> Iterator[str]:
    if clusters := trial.clusters:
        yield f"{'All the' if trial.several else 'Both'} models had random effects for “{clusters.label}”" + (
            ", and the indirect effect was split into a person's own part and a spillover."
            if trial.has_spillover
            else ", and the mediator's effect was estimated within clusters."
            if clusters.arrangement == Arrangement.BOTH_ARMS
            else "."
        )
    if trial.weights:
        yield f"People were weighted by “{trial.weights.label}”."
    if trial.moderator:
        yield f"The effects could vary smoothly with “{trial.moderator.label}”."


def _model(result: Fitted) -> Iterator[str]:
    trial, plan = result.fits[0].trial, result.plan
    covariates = [each.label for each in trial.covariates]
    yield plan.model.describe_briefly(trial) if result.has_parameters else "We used penalised splines."
    named = quoted(covariates, MOST_NAMED) if len(covariates) <= MOST_NAMED else f"{len(covariates)} covariates"
    yield f"We adjusted for {named}." if covariates else "No covariates were adjusted for."
    yield from _design(trial)
    if result.spec.subgroup:
        yield f"We also fitted each level of “{plan.label(result.spec.subgroup)}” alone."
    if plan.sets > 1:
        yield f"Each of {plan.sets} imputed data sets was fitted alone, and their draws were pooled."
    if any(account_of(fit.randomised).lacks_values() for fit in result.whole_fits):
        yield account_of(trial).missing_values(result.spec.missing)


def _sensitivity(result: Fitted) -> Iterator[str]:
    fit, spec = result.fits[0], result.spec
    if assumes_confounding(spec):
        yield "The split assumes that nothing affected by treatment confounds mediator and outcome."
        yield sensitivity_sentences.confounding_assumed(fit, spec, len(result.whole_fits) > 1)
    else:
        yield "The split assumes that nothing unmeasured, or affected by treatment, confounds mediator and outcome."
    if result.has_parameters:
        yield (
            "Since the data cannot test this, we found how the indirect effect would change with a residual "
            "correlation between mediator and outcome (Imai, Keele and Yamamoto, 2010)."
        )
    yield sensitivity_sentences.shift_claim(fit.trial, spec)
    if result.has_missing_outcomes:
        yield "We also shifted each arm's missing outcomes, to see whether a conclusion changed."
    if result.has_early_censoring:
        yield "We also varied each arm's hazard after censoring, to see whether the total effect held."


def _sampling(result: Fitted) -> Iterator[str]:
    spec, fits = result.spec, result.fits
    lengths = {fit.posterior.draws_per_chain for fit in fits}
    rhat = np.max([fit.convergence.worst_rhat for fit in fits])
    ess = np.min([fit.convergence.least_ess for fit in fits])
    found = f"; the largest R-hat was {rhat_text(rhat)} and the smallest effective sample size {ess_text(ess)}"
    yield (
        f"We ran {counted(spec.chains, 'Markov chain')} of {'at least ' * (len(lengths) > 1)}{min(lengths):,} draws"
        f"{found if np.isfinite(rhat + ess) else ''}."
    )
    yield "The chains had not converged." * (not result.converged) if result.complete else "Sampling was stopped early."
    yield (
        f"We report posterior {'means' if is_additive(spec.scale) else 'medians'} with {level_text(spec.level)} "
        "equal-tailed credible intervals."
    )
    yield (
        "We checked the arms' overlap in the mediator and the model's predictive fit, and repeated the analysis under "
        "narrower and wider priors and with other models."
    )
    yield sampled_comparisons(result.whole_fits)
    yield f"The analysis used dpmed {result.versions['dpmed']}, with seed {spec.seed}."


def methods_paragraph(result: Fitted) -> str:
    """About 250 words that are true of this run, to be pasted into a paper."""
    parts = _estimands, _model, _sensitivity, _sampling
    return unquoted(" ".join(said for part in parts for said in part(result) if said), result.spec)


def _figures(result: Fitted) -> list[Figure]:
    found = [named(result, fit, figures.diagram(fit)) for fit in result.whole_fits]
    if len(result.whole_fits) == 1 and 1 < len(result.fits[0].trial.mediators) <= MOST_IN_A_TITLE:
        return [*found, figures.confounding_curve(result.fits[0])]  # there is room for each mediator's own
    if result.has_parameters:
        return [*found, figures.confounding_curves(result)]
    return [*found, *(named(result, fit, figures.sensitivity_curve(fit)) for fit in result.whole_fits)]


def sections(result: Fitted) -> dict[str, tuple[str, list[Block]]]:
    """Each one's title and blocks. Figures that fill pages go last, so as to leave no gaps before them."""
    drawn, said = _figures(result), methods_paragraph(result)
    findings: list[Block] = [*summary(result, result.warnings), tables.headline(result)]
    methods: list[Block] = [Paragraph(said, "whole"), Paragraph("References", "heading"), *cited(said)]
    if max(each.height for each in drawn) < TALL_FIGURE:
        return {"summary": ("Findings", [*findings, *drawn]), "methods": ("Methods", methods)}
    return {"summary": ("Findings", findings), "methods": ("Methods", [*methods, *drawn])}

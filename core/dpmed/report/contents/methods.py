"""A methods section that is true of this run."""

from collections.abc import Iterator

import numpy as np

from dpmed.analysis.diagnosis import sampled_comparisons
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.plan import NOT_ADDITIVE
from dpmed.checks.convergence import HIGHEST_RHAT, LOWEST_ESS, ess_text, rhat_text
from dpmed.data.build.privacy import steps_to_report
from dpmed.data.trial import Trial
from dpmed.numbers import level_text
from dpmed.report import design_sentences
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.accounts import account_of
from dpmed.report.contents import path_methods
from dpmed.report.contents.references import cited
from dpmed.report.document import Block, Paragraph
from dpmed.report.imputation_sentences import pooling
from dpmed.report.mediator_names import mediator_labels
from dpmed.report.names import arms_line, standard_unit_note
from dpmed.report.planning.departures import departures
from dpmed.report.tables.cells import has_assumption5, one_scale_fits
from dpmed.report.tables.estimates import is_one_at_a_time
from dpmed.sensitivity.censoring import censored_early
from dpmed.sensitivity.departures import CONFOUNDING, tilt_of
from dpmed.spec.sensitivity import is_additive
from dpmed.wording import counted, listed, quoted


def data_notes(result: Fitted) -> list[str]:
    """Who was left out and what was recoded, without the plan's notes on what it cannot give."""
    return [note for note in result.plan.notes if note != NOT_ADDITIVE]


def likewise(result: Fitted, needs_order: bool = False) -> str:
    """To follow a sentence that names only one comparison."""
    some = needs_order and 0 < len(one_scale_fits(result)) < len(result.whole_fits)
    where = ", as far as it needs no order of a mediator that has none" * some
    return f" The same holds for each other comparison{where}." if len(result.whole_fits) > 1 else ""


def _data(result: Fitted) -> Iterator[str]:
    plan, fits = result.plan, result.whole_fits
    trial = fits[0].trial
    mediators = list(dict.fromkeys(label for fit in fits for label in mediator_labels(fit.trial)))
    actives = {fit.comparison.key[0] for fit in fits}
    together = f", analysed together {'in that order' if trial.ordered else 'in no order'}" * trial.several
    said = [
        f"The analysis compared {arms_line(fits)}{', one active arm at a time' * (len(actives) > 1)}.",
        f"The {'mediators were' if len(mediators) > 1 else 'mediator was'} {quoted(mediators, 60)}{together}.",
        account_of(trial).outcome_sentence,
        f"The baseline covariates were {quoted((each.label for each in trial.covariates), 100)}."
        if trial.covariates
        else "No covariates were adjusted for.",
        *path_methods.roles(trial, result),
    ]
    said += filter(None, [design_sentences.design(*(fit.trial for fit in fits))])
    if result.spec.subgroup:
        said.append(f"The model was also fitted separately in each level of “{plan.label(result.spec.subgroup)}”.")
    if len(plan.table.excluded):
        said.append(f"Building the table left out {counted(len(plan.table.excluded), 'row')}.")
    if any(not fit.trial.lattice.single.all() for fit in one_scale_fits(result)):
        cells = max(len(fit.trial.lattice) for fit in one_scale_fits(result))
        said.append(f"For computation, the mediator's values were grouped at their quantiles into up to {cells} cells.")
    lacking = any(account_of(fit.comparison.randomised).lacks_values() for fit in fits)
    none = f"No value was missing{' from the imputed sets' * (plan.sets > 1)}."
    said.append(account_of(trial).missing_values(result.spec.missing) if lacking else none)
    yield " ".join(said)
    if steps := [*steps_to_report(plan.table, result.spec.build), *data_notes(result), *plan.table.warnings]:
        yield " ".join(steps)


def _estimands(result: Fitted) -> Iterator[str]:
    assumed = sentences.assumed(result.fits[0], result.spec, len(result.whole_fits) > 1)
    account = account_of(result.fits[0].trial)
    kinds = [f"{name.lower()}s" for scale, name in result.family.scales.items() if not is_additive(scale)]
    others = f" {listed(kinds).capitalize()} were formed from the same means, and are given as medians." * bool(kinds)
    others += f" {standard_unit_note(result.whole_fits)}" * ("standardised" in result.family.scales)
    yield (
        f"Write r(z, z′) for the mean outcome under arm z with the mediator{'s' * account.trial.several} that arm z′ "
        "would give, where 1 is active "
        "and 0 is control. The natural direct effect is r(1,0) − r(0,0), the natural indirect effect r(1,1) − r(1,0), "
        "and their sum the total effect (Robins and Greenland, 1992; Pearl, 2001). Each was computed in every "
        f"draw, and is given as a posterior mean with a {level_text(result.spec.level)} equal-tailed credible "
        f"interval.{others} {assumed}" + f" {NOT_ADDITIVE}" * is_one_at_a_time(result)
    )
    if account.estimand:
        yield f"{account.estimand} {account.ratio_note * ('hazard_ratio' in result.family.scales)}".rstrip()
    yield from filter(None, [design_sentences.estimand(result.fits[0].trial)])
    yield from path_methods.estimands(result)


def _model(result: Fitted) -> Iterator[str]:
    if not result.has_parameters:
        yield (
            "The outcome was modelled by the regression model of dpmed 0.1, "
            "whose manual describes it: penalised splines "
            "in the mediator and any covariates, averaged over each arm's people under balanced Bayesian bootstrap "
            "weights. Later versions use another, so a new run would give somewhat different numbers."
        )
        return

    def gaps(trial: Trial) -> int:
        return len(np.unique(2 * trial.mediators_seen + trial.outcome.seen))

    # The comparison with the most kinds of missing value needs the fullest account. Among mediators that are taken
    # one at a time, an unordered one has a model of its own.
    trials = sorted((fit.trial for fit in result.whole_fits), key=gaps)
    kinds, said = {trial.has_one_scale: trial for trial in trials}, set[str]()
    for has_order, trial in sorted(kinds.items(), key=lambda pair: not pair[0]):
        if len(kinds) > 1:
            yield f"What follows is for a mediator {'with an order' if has_order else 'with none, where it differs'}."
        yield from (own := [each for each in result.plan.model.describe(trial, result.spec) if each not in said])
        said.update(own)


def convergence_rule(result: Fitted) -> str:
    return (
        f"The criterion was a rank-normalised R-hat of at most {HIGHEST_RHAT}, and bulk and tail effective sample "
        f"sizes of at least {LOWEST_ESS:,}, for every difference and mean"
        f"{', and the effect through each mediator,' * result.fits[0].trial.several} with no hidden confounding "
        "(Vehtari et al., 2021)"
        f"{'' if result.spec.draws else '; more draws were made as needed to meet it'}."
    )


def _sampling(result: Fitted) -> Iterator[str]:
    spec, fits = result.spec, result.fits
    lengths = sorted({fit.posterior.draws_per_chain for fit in fits})
    kept = f"{lengths[0]:,}" if len(lengths) == 1 else f"between {lengths[0]:,} and {lengths[-1]:,}"
    sampler = result.plan.model.describe_sampler(fits[0].trial)
    rule = convergence_rule(result)
    rhat, ess = (
        np.max([fit.convergence.worst_rhat for fit in fits]),
        np.min([fit.convergence.least_ess for fit in fits]),
    )
    found = "There were too few draws to judge it."
    if np.isfinite(rhat + ess):
        found = (
            f"{'Over all fits, the' if len(fits) > 1 else 'The'} largest R-hat was "
            f"{rhat_text(rhat)} and the smallest "
            f"effective sample size {ess_text(ess)}, so it was {'met' if result.converged else 'not met'}."
        )
    if result.family.has_curves:
        rule += f" It was judged on {account_of(fits[0].comparison.trial).in_sentence}."
    yield (
        f"{sampler} {'Each fit' if len(fits) > 1 else 'The fit'} ran {counted(spec.chains, 'chain')} with seed "
        f"{spec.seed}, keeping {kept} draws a chain after "
        f"{counted(result.plan.warmup, 'warm-up sweep')}. {rule} {found}"
        + " Sampling was stopped early."
        * (not result.complete)
    )
    yield from filter(None, [pooling(result)])


def _correlation(result: Fitted) -> str:
    trial, spec = result.fits[0].trial, result.spec
    said = [
        "Sensitivity to hidden confounding of mediator and outcome was found as in Imai, Keele and Yamamoto (2010), "
        f"extended to this model by the mediator's normal scores. {CONFOUNDING.definition(spec)}",
        account_of(trial).confounding_note,
        *dict.fromkeys(sentences.correlation_note(fit.trial) for fit in result.whole_fits),
        "The mediators were confounded one at a time." * trial.several,
        "For comparison, each covariate was given the c that leaving it out would have caused."
        * (bool(trial.covariates) and not all(m.unordered for fit in result.whole_fits for m in fit.trial.mediators)),
        "E-values followed VanderWeele and Ding (2017)." * (not is_additive(spec.scale) and spec.scale != "rmst_ratio"),
    ]
    return " ".join(filter(None, said))


def _tilt(result: Fitted, trial: Trial) -> str:
    ours = ["the Gaussian form of the copula", "the reading of ε as a change in the mediator between arms"]
    ours.append(tilt_of(trial).extensions(result.spec))
    return (
        f"{'A second' if result.has_parameters else 'The'} sensitivity analysis followed Daniels et al. (2012), with a "
        f"person's two mediator values joined by a copula with correlation ρ. "
        f"{sentences.definition(trial, result.spec)}{likewise(result, True)} The effects were found over a grid, by "
        f"summing over the copula and with no refitting. These are dpmed's own: "
        f"{listed([*ours, 'the tipping points'])}."
    )


def _sensitivity(result: Fitted) -> Iterator[str]:
    trial, spec = result.fits[0].trial, result.spec
    if result.has_parameters:
        yield _correlation(result)
    yield from (_tilt(result, fit.trial) for fit in one_scale_fits(result)[:1])
    if any(isinstance(getattr(spec, name), tuple) for name in ("confounding", "chi", "delta", "epsilon", "rho")):
        yield "A setting given as a range took a uniform value from it in each draw."
    yield from filter(None, [design_sentences.sensitivity_caveat(trial)])
    if result.has_missing_outcomes:
        yield (
            "As dpmed's own extension, each arm's missing outcomes were shifted away from missing at random, in "
            f"{trial.family.shift_unit}, until an interval gained or lost zero."
            + " The means across arms moved with the share of outcomes that a linear model of dropout put there."
            * (not trial.has_one_scale)
        )
    if any(censored_early(fit.trial).any() for fit in result.whole_fits):
        yield (
            "The event's hazard after censoring was multiplied, in one arm at a time, until the total effect's "
            "interval gained or lost zero. The draws were moved by the resulting change in the arm's Aalen–Johansen "
            "estimate."
        )
    if has_assumption5(result):
        yield (
            "The variance between people of the indirect effect was compared with and without Assumption 5, as in the "
            "article's supplement, which gives the Cauchy–Schwarz bound. These are dpmed's own: a separate risk for "
            "each of the two outcomes, the sharp bound, the tied share, and the shares who gain and lose."
        )


def _checks(result: Fitted) -> Iterator[str]:
    mediator = "each mediator" if result.fits[0].trial.several else "the mediator"
    given = ", given the covariates" * result.fits[0].overlap.given_covariates
    distribution = "of the mediator's distribution and " * result.plan.model.fits_mediator
    account = account_of(result.fits[0].trial)
    yield (
        f"Overlap was measured as the share of each arm with no one in the other near in rank and within "
        f"reach on {mediator}{given}. Fit was judged by posterior predictive checks {distribution}"
        f"of the outcome along {mediator}. {f'{account.own_check} '.lstrip()}"
        "The effects were estimated again without any few people who stood out in "
        "influence, for the complete cases if any value was missing, under narrower and wider priors and, where they "
        "could be fitted, under "
        f"dpmed's other models and by {account.conventional} with an arm-by-mediator "
        "interaction on the complete cases (Imai et al., 2010). These checks are dpmed's own"
        f"{', and only overlap and convergence were checked in subgroups' if result.spec.subgroup else ''}. "
        f"{'The fits for comparison were judged on the joint effects. ' * result.fits[0].trial.several}"
        f"{f'{sampled_comparisons(result.whole_fits)} '.lstrip()}The analysis used dpmed {result.versions['dpmed']}."
    )
    yield from filter(None, [design_sentences.checks(result.fits[0].trial)])


def methods(result: Fitted, also_cited: str = "") -> Iterator[Block]:
    parts = {
        "Data": _data,
        "Effects": _estimands,
        "Model and priors": _model,
        "Sampling and convergence": _sampling,
        "Sensitivity": _sensitivity,
        "Checks and software": _checks,
    }
    written = []
    for title, part in parts.items():
        yield Paragraph(title, "heading")
        written += (texts := list(part(result)))
        yield from map(Paragraph, texts)
    if table := departures(result):
        yield from (Paragraph("Departures from the plan", "heading"), table)
    yield Paragraph("References", "heading")
    yield from cited(" ".join([*written, also_cited]))

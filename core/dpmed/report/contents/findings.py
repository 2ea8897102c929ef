"""The sections of a report that hold results."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.robustness import robustness
from dpmed.analysis.sensitivity import tipping_points
from dpmed.estimands.natural import OTHER_EFFECTS, PROPORTION, SENSITIVE_EFFECTS, USUAL_EFFECTS
from dpmed.models.posterior import RUN_AGAIN
from dpmed.report import design_sentences, figures, sensitivity_sentences, sentences, tables
from dpmed.report.accounts import account_of
from dpmed.report.contents import path_findings
from dpmed.report.contents.methods import data_notes, likewise
from dpmed.report.contents.placing import lead, named
from dpmed.report.contents.summary import general_warnings
from dpmed.report.contents.summary import summary as first_page
from dpmed.report.document import Block, Paragraph
from dpmed.report.mediator_names import mediators_quoted
from dpmed.report.tables.cells import has_assumption5, one_scale_fits
from dpmed.sensitivity.departures import CONFOUNDING, assumes_tilt

Blocks = Iterator[Block]
MOST_FITS_IN_FULL_FOREST = 3


def _effects_at_a_glance(result: Fitted) -> Blocks:
    fits = result.whole_fits
    yield tables.effects(result, rows=(*USUAL_EFFECTS, PROPORTION))
    if fits[0].trial.several and len(fits) <= MOST_FITS_IN_FULL_FOREST:
        yield from (named(result, fit, figures.paths_figure(fit)) for fit in fits)
    else:
        yield figures.forest(result, USUAL_EFFECTS if len(fits) <= MOST_FITS_IN_FULL_FOREST else ["nie"])


def summary(result: Fitted) -> Blocks:
    general = general_warnings(result)
    more = ["There are also warnings about subgroups, which stand with their effects."] * (general != result.warnings)
    yield from first_page(result, general + more)
    yield from _effects_at_a_glance(result)


def participants(result: Fitted) -> Blocks:
    yield tables.flow(result)
    yield from filter(None, [tables.clusters(result)])
    yield from (Paragraph(note, "bullet") for note in data_notes(result))
    yield tables.baseline(result)
    yield tables.column_types(result)
    for fit in result.whole_fits:
        yield named(result, fit, figures.histogram(fit))
        if (means := figures.cluster_means(fit)).panels:
            yield named(result, fit, means)


def assumptions(result: Fitted) -> Blocks:
    fits = result.whole_fits
    trial = (one_scale_fits(result) or fits)[0].trial
    active, control, mediator = arm_name(trial, 1), arm_name(trial, 0), mediators_quoted(trial)
    moves, value, it = ("move together", "values", "them") if trial.several else ("moves", "value", "it")
    yield Paragraph(
        f"The natural indirect effect (NIE) is the change in the outcome, under {active}, when {mediator} {moves} from "
        f"the {value} that {control} would give to the {value} that {active} would give. The natural direct "
        f"effect (NDE) is the effect of {active} with {mediator} held where {control} would leave {it}. As "
        f"differences, the two add up to the total effect.{likewise(result)}"
    )
    if parts := design_sentences.parts_of_indirect(trial):
        yield Paragraph(parts)
    for fit in fits:
        yield named(result, fit, figures.diagram(fit))
    yield Paragraph("Assumptions", "heading")
    added = " Any with no number is added by dpmed." * bool(sentences.added_assumptions(trial))
    yield Paragraph(
        "The supplement to Daniels et al. (2012) names its assumptions by number. What each says here is dpmed's "
        f"reading.{added}{likewise(result, needs_order=True)}"
    )
    for name, text in sentences.assumptions(trial):
        yield Paragraph(text, lead=f"{name}.")


def effects(result: Fitted, after_summary: bool) -> Blocks:
    yield from () if after_summary else _effects_at_a_glance(result)
    if result.family.has_curves:
        yield tables.summaries(result)
    for fit in result.whole_fits:
        yield from (named(result, fit, figure) for figure in figures.outcome_figures(fit))
    other = tables.effects(result, rows=OTHER_EFFECTS[1:])
    yield replace(other, name="other_decomposition", title="The other decomposition of the total effect")
    if len(result.family.scales) > 1:
        yield tables.scales(result, others_only=True)
    if result.has_parameters and not result.fits[0].trial.several:
        yield tables.links(result)
    yield tables.means(result)
    for fit in result.whole_fits:
        yield named(result, fit, figures.densities(fit))
        yield named(result, fit, figures.outcome_curve(fit))
    yield from path_findings.paths(result)
    yield from path_findings.controlled(result)
    yield from path_findings.moderation(result)
    if result.spec.subgroup:
        yield Paragraph("Subgroups", "heading")
        if not result.has_subgroups:
            yield Paragraph("Sampling was stopped before every subgroup was fitted.", "warning")
            return
        general = general_warnings(result)
        yield from (Paragraph(warning, "warning") for warning in result.warnings if warning not in general)
        yield tables.subgroups(result)
        yield tables.subgroup_differences(result)
        if result.fits[0].trial.several:
            yield tables.paths_table(result, subgroups=True)
        forest = figures.forest(result, ["nie"], subgroups=True)
        yield replace(forest, title=f"{forest.title}, by subgroup")


def _hidden_cause(result: Fitted, after_summary: bool) -> Blocks:
    if not result.has_parameters:
        yield Paragraph(f"Hidden confounding as a correlation is not shown. {RUN_AGAIN}")
        return
    found = {fit: robustness(fit, diagnostics=False) for fit in result.whole_fits}
    yield Paragraph(CONFOUNDING.definition(result.spec))
    for fit, table in found.items():
        if not after_summary:
            yield Paragraph(sensitivity_sentences.robustness(fit, table), lead=lead(result, fit))
        if result.spec.confounding != 0:
            yield Paragraph(sensitivity_sentences.claim(fit), lead="The value in use.")
        yield named(result, fit, figures.confounding_curve(fit, table))
    yield tables.robustness(result, found=found)


def _tilt(result: Fitted, grid: Mapping[str, Any]) -> Blocks:
    if not (fits := one_scale_fits(result)):
        return
    yield Paragraph("The sensitivity analysis of Daniels et al. (2012)", "heading")
    found = {fit: tipping_points(fit) for fit in fits}
    yield Paragraph(
        sensitivity_sentences.definition(fits[0].trial, result.spec) + likewise(result, needs_order=True),
        lead="Definition.",
    )
    if caveat := account_of(fits[0].trial).tilt_caveat:
        yield Paragraph(caveat)
    for fit in fits:
        yield Paragraph(sensitivity_sentences.tipping(fit, found[fit], *SENSITIVE_EFFECTS), lead=lead(result, fit))
        if assumes_tilt(result.spec):
            yield Paragraph(sensitivity_sentences.claim(fit), lead="The values in use.")
        yield named(result, fit, figures.sensitivity_curve(fit, tipping=found[fit]))
    yield tables.tipping_points(result, found=found)
    yield tables.sensitivity(result, effects=("nie",), **grid)


def sensitivity(result: Fitted, grid: Mapping[str, Any], after_summary: bool) -> Blocks:
    if caveat := design_sentences.sensitivity_caveat(result.fits[0].trial):
        yield Paragraph(caveat, lead="Clusters.")
    yield from _hidden_cause(result, after_summary)
    yield from _tilt(result, grid)
    if result.has_missing_outcomes:
        yield Paragraph("Missing outcomes", "heading")
        yield tables.missing_tipping_points(result)
    if result.has_early_censoring:
        yield Paragraph("Censoring", "heading")
        yield tables.censoring_tipping_points(result)


def assumption5(result: Fitted) -> Blocks:
    if not has_assumption5(result):
        yield Paragraph(
            result.family.assumption5_obstacle or "The Assumption 5 comparison needs one mediator, with an order."
        )
        return
    yield Paragraph(sentences.WHY_GAINS_AND_LOSSES)
    known = {fit: fit.assumption5_in_practice() for fit in one_scale_fits(result)}
    for fit, practice in known.items():
        yield Paragraph(
            sentences.gains_and_losses(fit, practice, result.spec.theta, explained=False), lead=lead(result, fit)
        )
    yield tables.assumption5(result)
    yield tables.assumption5_in_practice(result, known=known)
    for fit in known:
        yield named(result, fit, figures.assumption5(fit))


def checks(result: Fitted) -> Blocks:
    yield tables.checks(result)
    yield tables.convergence(result)
    for fit in result.whole_fits:
        yield named(result, fit, figures.traces(fit))
    yield tables.overlap(result)
    for fit in result.whole_fits:
        if result.plan.model.fits_mediator:
            yield named(result, fit, figures.mediator_fit(fit))
        yield named(result, fit, figures.outcome_fit(fit))
    yield tables.prior_sensitivity(result)


def other_models(result: Fitted) -> Blocks:
    yield tables.other_models(result)
    for fit in result.whole_fits:
        yield named(result, fit, figures.other_models(result, fit))

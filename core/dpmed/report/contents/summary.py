"""The first page of either style of report: the answer, and what it rests on."""

from collections.abc import Iterator
from dataclasses import replace

from dpmed.analysis import diagnosis
from dpmed.analysis.fitted import Fitted
from dpmed.report import design_sentences, missing_sentences, path_sentences, sensitivity_sentences, sentences
from dpmed.report.contents.placing import lead
from dpmed.report.document import Paragraph
from dpmed.report.names import STATUSES
from dpmed.report.path_assumptions import order_claim_of
from dpmed.report.planning.departures import departures_sentence

# `Fitted.warnings` already tells of these.
WARNED_CHECKS = ("convergence", "overlap")
ALL_PASSED = "The model passed its checks of convergence, overlap, fit, influential people, priors and other models."


def general_warnings(result: Fitted) -> list[str]:
    """Without those of subgroups, which stand beside their effects."""
    return replace(result, fits=tuple(result.whole_fits)).warnings


def _cautions(result: Fitted) -> list[Paragraph]:
    return [
        Paragraph(
            verdict.finding,
            "warning",
            f"{lead(result, fit)} {diagnosis.CHECK_TITLES[name]}: {STATUSES[verdict.status].lower()}.".strip(),
        )
        for fit in result.whole_fits
        for name, verdict in diagnosis.verdicts(result.plan, fit).items()
        if verdict.status != "pass" and name not in WARNED_CHECKS
    ]


def summary(result: Fitted, warnings: list[str]) -> Iterator[Paragraph]:
    """The missing outcomes come before the answers, so that many arms cannot push them off the first page."""
    fits = result.whole_fits
    trials = [fit.trial for fit in fits]
    people = (
        missing_sentences.randomised(result),
        design_sentences.design(*trials),
        design_sentences.cluster_facts(trials),
    )
    yield Paragraph(sentences.question(result), lead="Question.")
    yield Paragraph(" ".join(filter(None, people)), lead="Participants.")
    yield Paragraph(missing_sentences.missing_outcomes(result), lead="Missing outcomes.")
    yield from (Paragraph(said, lead="Timing.") for said in [missing_sentences.before_the_mediator(result)] if said)
    yield from (Paragraph(said, lead="Plan.") for said in [departures_sentence(result)] if said)
    for fit in fits:
        yield from (Paragraph(name, "heading") for name in [result.name_of(fit)] if name)
        yield Paragraph(sentences.answer_with_parts(fit), "answer")
        if fit.trial.several:
            yield Paragraph(path_sentences.paths_sentence(fit), "answer")
        if hidden := sensitivity_sentences.hidden_cause(fit):
            yield Paragraph(hidden, "answer")
        if overturned := missing_sentences.overturned_by_missing(fit):
            yield Paragraph(overturned, "answer")
        if not fit.trial.several:
            yield Paragraph(sentences.links(fit), lead="The two links.")
        if fit.trial.moderator:
            yield Paragraph(path_sentences.moderation_sentence(fit), lead="For whom.")
    yield from [Paragraph("All comparisons", "heading")] * (len(fits) > 1)
    has_missing = result.has_early_censoring or not all(fit.randomised.outcome.seen.all() for fit in fits)
    untestable = f"{sensitivity_sentences.untestable(trials[0], result.spec, has_missing)} {order_claim_of(trials[0])}"
    yield Paragraph(untestable.rstrip(), lead="What cannot be tested.")
    yield from (Paragraph(warning, "warning") for warning in warnings)
    yield from (cautions := _cautions(result))
    edges = [f"{lead(result, fit)} {said}".lstrip() for fit in fits if (said := sentences.near_the_edge(fit))]
    if checks := [ALL_PASSED] * (not cautions and not result.warnings) + edges:
        yield Paragraph(" ".join(checks), lead="Checks.")

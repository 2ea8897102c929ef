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
from dpmed.sensitivity.departures import assumes_confounding

# `Fitted.warnings` already tells of these.
WARNED_CHECKS = ("convergence", "overlap")
ALL_PASSED = "Convergence, overlap, model fit, influence, other priors and other models gave no cause for concern."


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
    design = design_sentences.design(*(fit.trial for fit in fits))
    yield Paragraph(sentences.question(result), lead="Question.")
    yield Paragraph(f"{missing_sentences.randomised(result)} {design}".strip(), lead="Participants.")
    yield Paragraph(missing_sentences.missing_outcomes(result), lead="Missing outcomes.")
    yield from (Paragraph(said, lead="Plan.") for said in [departures_sentence(result)] if said)
    for fit in fits:
        yield Paragraph(sentences.answer_with_parts(fit), "answer")
        assumed = sensitivity_sentences.confounding_assumed(fit, fit.spec) * assumes_confounding(fit.spec)
        if hidden := f"{assumed} {sensitivity_sentences.hidden_cause(fit)}".strip():
            yield Paragraph(hidden, "answer")
        if overturned := missing_sentences.overturned_by_missing(fit):
            yield Paragraph(overturned, lead="If the missing differ.")
        if fit.trial.several:
            yield Paragraph(path_sentences.paths_sentence(fit), lead="Which mediators.")
        else:
            yield Paragraph(sentences.links(fit), lead="The two links.")
        if fit.trial.moderator:
            yield Paragraph(path_sentences.moderation_sentence(fit), lead="For whom.")
    untestable = f"{sensitivity_sentences.untestable(fits[0].trial)} {order_claim_of(fits[0].trial)}"
    yield Paragraph(untestable.rstrip(), lead="What cannot be tested.")
    yield from (Paragraph(warning, "warning") for warning in warnings)
    yield from (cautions := _cautions(result))
    edges = [f"{lead(result, fit)} {said}".lstrip() for fit in fits if (said := sentences.near_the_edge(fit))]
    if checks := [ALL_PASSED] * (not cautions and not result.warnings) + edges:
        yield Paragraph(" ".join(checks), lead="Checks.")

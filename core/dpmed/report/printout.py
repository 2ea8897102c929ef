"""What a result or a plan says of itself in a terminal or a notebook. It needs no further fit."""

from collections.abc import Iterator

from dpmed.analysis.fitted import Fitted
from dpmed.planning.findings import TrialPlan
from dpmed.report import missing_sentences, path_sentences, sentences, tables
from dpmed.report.document import Paragraph, Table
from dpmed.report.planning.power import STOPPED, cautions, power_by_size
from dpmed.report.planning.sample_size import answers

Printout = list[Paragraph | Table]


def heading(result: Fitted) -> Paragraph:
    title = result.spec.title or "Mediation analysis"
    return Paragraph(f"{title} · {result.plan.table.name} · seed {result.spec.seed}", "heading")


def _answers(result: Fitted) -> Iterator[Paragraph]:
    tellers = sentences.answer_with_caution, path_sentences.paths_sentence, path_sentences.moderation_sentence
    return (Paragraph(said, "answer") for fit in result.whole_fits for tell in tellers if (said := tell(fit)))


def conclusions(result: Fitted) -> Printout:
    """The answer, and what must be said beside it."""
    missing = Paragraph(missing_sentences.missing_outcomes(result))
    return [*_answers(result), missing, *(Paragraph(warning, "warning") for warning in result.warnings)]


def result_summary(result: Fitted) -> Printout:
    return [heading(result), *conclusions(result), tables.headline(result)]


def plan_warnings(plan: TrialPlan) -> list[str]:
    return [STOPPED] * bool(plan.findings and not plan.complete) + cautions(plan)


def plan_summary(plan: TrialPlan) -> Printout:
    warnings = [Paragraph(warning, "warning") for warning in plan_warnings(plan)]
    if not plan.findings:
        return [Paragraph("This plan has not been simulated."), *warnings]
    said = (Paragraph(answer, "answer") for answer in answers(plan))
    return [power_by_size(plan), Paragraph(f"Seed {plan.protocol.seed}."), *said, *warnings]

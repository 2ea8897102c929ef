"""A plan as a document: the justification of its size, and the mediation section of its analysis plan."""

import os
from dataclasses import replace
from itertools import count

from dpmed.atomic import atomic_write, check_writable
from dpmed.errors import InputError
from dpmed.planning.findings import TrialPlan
from dpmed.planning.population import Population
from dpmed.progress import no_progress
from dpmed.report.choices import format_of
from dpmed.report.contents.references import cited
from dpmed.report.document import Block, Document, Paragraph, Section
from dpmed.report.export import document_file
from dpmed.report.figures.model import Figure
from dpmed.report.planning import sample_size
from dpmed.report.planning.analysis_plan import analysis_plan, shells
from dpmed.report.planning.power import STOPPED, cautions, power_by_size, power_curves
from dpmed.report.planning.specimen import Specimen
from dpmed.report.planning.terms import implied_effects, terms_table
from dpmed.spec import Presentation
from dpmed.spec.planning import MAIN

PLAN_FORMATS = {"docx": "Word document", "pdf": "PDF document", "html": "Web page"}


def _size(plan: TrialPlan) -> list[Block]:
    protocol = plan.protocol
    populations = {name: Population(protocol.scenario(name)) for name in plan.findings}
    blocks: list[Block] = [Paragraph(text, "warning") for text in [*[STOPPED] * (not plan.complete), *cautions(plan)]]
    blocks += [Paragraph(text, "answer") for text in [sample_size.answer(plan)] if text]
    blocks += map(
        Paragraph, (sample_size.assumed(protocol, populations[MAIN]), sample_size.how_found(plan, populations))
    )
    for name in list(plan.findings)[1:]:
        blocks.append(Paragraph(sample_size.answer(plan, name), lead=f"Scenario “{name}”."))
    return [
        *blocks,
        terms_table(populations, protocol.time_unit),
        implied_effects(populations),
        power_by_size(plan),
        power_curves(plan),
    ]


def plan_document(plan: TrialPlan) -> Document:
    if not plan.simulated:
        raise InputError("This plan has not been simulated yet.", field="export")
    protocol, specimen, status = plan.protocol, Specimen(plan.protocol), STOPPED * (not plan.complete)
    stated, tables, figures = analysis_plan(specimen), count(1), count(1)

    def placed(block: Block) -> Block:
        if isinstance(block, Paragraph):
            return block
        return replace(block, number=next(figures if isinstance(block, Figure) else tables))

    parts = {
        ("size", "Sample size"): _size(plan),
        ("analysis", "Statistical analysis plan: mediation"): stated,
        ("references", "References"): cited(" ".join(each.text for each in stated if isinstance(each, Paragraph))),
        ("shells", "Shells of the tables"): shells(specimen),
    }
    question = f"“{protocol.outcome_name}” through “{protocol.mediator_name}”"
    return Document(
        title=f"Plan for the mediation analysis of {protocol.title or question}",
        subtitle=f"{f'{question} · ' * bool(protocol.title)}planned on {plan.made[:10]}",
        sections=tuple(
            Section(name, title, tuple(map(placed, blocks)), name in ("analysis", "shells"))
            for (name, title), blocks in parts.items()
        ),
        status=status,
        footer=f"dpmed {plan.version} · seed {protocol.seed}",
    )


def check_plan_export(path: str | os.PathLike[str]) -> str:
    """The format."""
    kind = format_of(path, PLAN_FORMATS, "A plan")
    check_writable(path)
    return kind


def export_plan(plan: TrialPlan, path: str | os.PathLike[str], paper: str = "a4") -> None:
    kind, paper = check_plan_export(path), Presentation.checked({"paper": paper}).paper
    contents = document_file(replace(plan_document(plan), paper=paper), kind, no_progress)
    with atomic_write(path) as stream:
        stream.write(contents)

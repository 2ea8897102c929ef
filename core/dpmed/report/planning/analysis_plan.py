"""The mediation section of a statistical analysis plan: a specimen's report, in the future tense and emptied."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dpmed.analysis.names import arm_name
from dpmed.report import design_sentences, sentences, tables
from dpmed.report.accounts import account_of
from dpmed.report.contents.methods import convergence_rule, methods
from dpmed.report.document import Block, Cell, Paragraph, Row, Table
from dpmed.report.planning.specimen import Specimen
from dpmed.report.planning.tense import in_future
from dpmed.wording import counted, quoted

SHELLS = (tables.flow, tables.baseline, tables.effects, tables.links, tables.robustness)
_NUMBER = re.compile(r"(?:[<>] )?−?\d[\d,]*(\.\d+)?")
# The horizon was chosen, although in the specimen it may happen to be the default.
_BY_DEFAULT = re.compile(r"That horizon is dpmed's default[^.]*\. ")
DEPARTURES = "The report will list any departure from this plan."


def _methods(specimen: Specimen) -> dict[str, list[str]]:
    """The paragraphs under each heading."""
    found: dict[str, list[str]] = {}
    for block in methods(specimen.result):
        assert isinstance(block, Paragraph)
        if block.kind == "heading":
            found[block.text] = paragraphs = []
        else:
            paragraphs.append(_BY_DEFAULT.sub("", block.text))
    return found


def _variables(specimen: Specimen) -> str:
    trial, covariates = specimen.trial, [each.label for each in specimen.trial.covariates]
    return (
        f"The analysis took everyone randomised to {arm_name(trial, 1)} or {arm_name(trial, 0)}, in the arm assigned. "
        f"The mediator was “{trial.mediator.label}”. {account_of(trial).outcome_sentence} "
        + (f"The baseline covariates were {quoted(covariates, 102)}." if covariates else "There were no covariates.")
        + f" {design_sentences.allowed_for(trial)}".rstrip()
    )


def statements(specimen: Specimen) -> Iterator[Paragraph]:
    """Still with the specimen's stand-ins for names."""
    result, trial, found = specimen.result, specimen.trial, _methods(specimen)
    model, missing = result.plan.model, [text for text in found["Model and priors"] if "missing at random" in text]
    chains = f"There were {counted(result.spec.chains, 'chain')}, and the seed was recorded."

    def part(title: str, *texts: str) -> Iterator[Paragraph]:
        yield Paragraph(title, "heading")
        yield from (Paragraph(in_future(text)) for text in texts if text)

    yield from part("Question and variables", sentences.question(result), _variables(specimen))
    yield from part("Estimands", *found["Effects"], design_sentences.parts_of_indirect(trial))
    yield Paragraph("Assumptions", "heading")
    for name, text in sentences.assumptions(trial):
        yield Paragraph(in_future(text) if text == design_sentences.randomisation(trial) else text, lead=f"{name}.")
    yield from part("Model and priors", *(text for text in found["Model and priors"] if text not in missing))
    yield from part("Missing values", " ".join(["No one was left out for a missing value.", *missing]))
    yield from part("Sampling and convergence", f"{model.describe_sampler(trial)} {chains} {convergence_rule(result)}")
    yield from part("Sensitivity analyses", *found["Sensitivity"])
    yield from part("Checks and software", *found["Checks and software"], DEPARTURES)


def _blank(text: str) -> str:
    return _NUMBER.sub(lambda found: f"x.{'x' * (len(found[1]) - 1)}" if found[1] else "xx", text)


def _emptied(table: Table) -> Table:
    """A word that stands for numbers, such as "withheld", takes the pattern of its column."""
    patterns = [
        next((_blank(text) for text in own if _NUMBER.match(text)), "x.xx") for own in zip(*table.texts, strict=True)
    ]
    rows = []
    for row in table.rows:
        texts, in_words = [], False
        for cell, column, pattern in zip(row.cells, table.columns, patterns, strict=True):
            if not column.numeric:
                texts.append(cell.text.replace("leaves zero", "reaches zero"))
                continue
            is_word = bool(cell.text) and not _NUMBER.match(cell.text)
            texts.append(pattern if is_word or (in_words and column.parts) else _blank(cell.text))
            in_words = is_word
        rows.append(Row(tuple(map(Cell, texts)), row.kind))
    columns = tuple(replace(each, title=re.sub(r"\(N = [\d,]+\)", "(N = xx)", each.title)) for each in table.columns)
    return replace(table, columns=columns, rows=tuple(rows), arms="", warnings=())


def _named(block: Paragraph | Table, specimen: Specimen) -> Block:
    named = specimen.named
    if isinstance(block, Paragraph):
        return replace(block, text=named(block.text))
    return replace(
        block,
        title=named(block.title),
        columns=tuple(replace(column, title=named(column.title), parts=()) for column in block.columns),
        rows=tuple(Row(tuple(Cell(named(cell.text)) for cell in row.cells), row.kind) for row in block.rows),
        footnotes=tuple(map(named, block.footnotes)),
    )


def analysis_plan(specimen: Specimen) -> list[Block]:
    return [_named(paragraph, specimen) for paragraph in statements(specimen)]


def shells(specimen: Specimen) -> list[Block]:
    """The report's main tables, as they will read."""
    note = [Paragraph("A covariate that is categorical will be given as n (%).")] * bool(specimen.trial.covariates)
    return [*note, *(_named(_emptied(table(specimen.result)), specimen) for table in SHELLS)]

"""A result as tables for the terminal."""

from collections.abc import Iterator, Sequence

import rich.box
import rich.table
from rich.console import Console, Group, RenderableType
from rich.text import Text

from dpmed.analysis.fitted import Fitted
from dpmed.cli.output import Output
from dpmed.cli.terminal import shown
from dpmed.data.build.privacy import steps_to_report
from dpmed.progress import Progress
from dpmed.report import path_sentences, sentences, tables
from dpmed.report.document import Table
from dpmed.report.planning.departures import departures
from dpmed.report.tables.cells import has_assumption5, one_scale_fits

PIPED_WIDTH = 120


def styled(*lines: str, style: str = "") -> Text:
    """As `Text`, so that users' brackets are never read as markup."""
    return Text("\n".join(map(shown, lines)), style=style)


def drawn(table: Table) -> RenderableType:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns:
        grid.add_column(styled(column.title), justify="right" if column.numeric else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(styled(cell.text) for cell in row.cells), style="" if row.kind == "plain" else "bold")
    above = [Text(), styled(table.title, style="bold"), *([styled(table.arms)] if table.arms else [])]
    return Group(*above, grid, *(styled(note, style="dim") for note in table.footnotes))


def _tables(result: Fitted, output: Output, progress: Progress) -> Iterator[Table]:
    yield tables.column_types(result)
    yield tables.flow(result)
    yield from filter(None, [departures(result)])
    yield from filter(None, [tables.clusters(result)])
    yield tables.effects(result, diagnostics=True)
    if result.family.has_curves:
        yield tables.summaries(result)
    trial = result.fits[0].trial
    if trial.several:
        yield tables.paths_table(result)
        yield tables.path_differences_table(result)
    yield tables.links(result)
    if trial.several and trial.ordered:
        yield tables.mediator_links_table(result)
    yield tables.controlled_table(result)
    if trial.moderator:
        yield tables.moderation_table(result)
        yield tables.moderation_change_table(result)
    if result.has_subgroups:
        yield tables.subgroups(result)
        yield tables.subgroup_differences(result)
        if trial.several:
            yield tables.paths_table(result, subgroups=True)
    if has_assumption5(result):
        yield tables.assumption5(result)
        yield tables.assumption5_in_practice(result)
    if output.shows("robustness"):
        yield tables.robustness(result)
    if output.shows("sensitivity") and one_scale_fits(result):
        yield tables.sensitivity(result, **output.grid)  # type: ignore[arg-type]
    if output.shows("tipping_points") and one_scale_fits(result):
        yield tables.tipping_points(result)
    if output.shows("missing_tipping_points") and result.has_missing_outcomes:
        yield tables.missing_tipping_points(result)
    if output.shows("checks"):
        yield tables.checks(result, progress=progress, name_rows=True)
    if output.shows("influence"):
        yield tables.influence(result, progress=progress)
    if output.shows("priors"):
        yield tables.prior_sensitivity(result, progress=progress)
    if output.shows("other_models"):
        yield tables.other_models(result, progress=progress)


def result_text(result: Fitted, output: Output, changes: Sequence[str], progress: Progress) -> Group:
    """The answer and any warning come last, where the eye rests."""
    plan = result.plan
    found = [drawn(table) for table in _tables(result, output, progress)]
    tellers = sentences.answer_with_caution, path_sentences.paths_sentence, path_sentences.moderation_sentence
    answers = [said for fit in result.whole_fits for tell in tellers if (said := tell(fit))]
    closing = (answers, "bold"), (result.warnings, "red"), (changes, "")
    return Group(
        styled(f"{plan.table.name}, seed {result.spec.seed}", style="bold"),
        styled(*steps_to_report(plan.table, plan.spec.build), plan.why, *plan.notes),
        *found,
        *(styled("", *lines, style=style) for lines, style in closing if lines),
    )


def print_text(text: Group) -> None:
    """Rich must do the writing, since the classic Windows console takes its styles as calls and not as codes."""
    console = Console()
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    console.print(text)

"""A result as tables for the terminal."""

from collections.abc import Iterator, Sequence

from dpmed.analysis.fitted import Fitted
from dpmed.cli.output import Output
from dpmed.data.build.privacy import steps_to_report
from dpmed.progress import Progress
from dpmed.report import tables
from dpmed.report.document import Paragraph, Table
from dpmed.report.planning.departures import departures
from dpmed.report.printout import Printout, conclusions, heading
from dpmed.report.tables.cells import has_assumption5, one_scale_fits


def _tables(result: Fitted, output: Output, progress: Progress) -> Iterator[Table]:
    yield tables.column_types(result)
    yield tables.flow(result)
    yield from filter(None, [departures(result)])
    yield from filter(None, [tables.clusters(result)])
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
    if output.shows("missing_tipping_points") and result.has_early_censoring:
        yield tables.censoring_tipping_points(result)
    if output.shows("checks"):
        yield tables.checks(result, progress=progress, name_rows=True)
    if output.shows("influence"):
        yield tables.influence(result, progress=progress)
    if output.shows("priors"):
        yield tables.prior_sensitivity(result, progress=progress)
    if output.shows("other_models"):
        yield tables.other_models(result, progress=progress)


def result_printout(result: Fitted, output: Output, changes: Sequence[str], progress: Progress) -> Printout:
    """The effects, the answer and any warning come last, where the eye rests."""
    plan = result.plan
    notes = (*steps_to_report(plan.table, plan.spec.build), plan.why, *plan.notes)
    return [
        heading(result),
        *(Paragraph(note, "bullet") for note in notes),
        *_tables(result, output, progress),
        tables.effects(result, diagnostics=True),
        *conclusions(result),
        *(Paragraph(change, "bullet") for change in changes),
    ]

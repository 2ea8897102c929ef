"""The parts of a report on each mediator's own effect, on fixed mediators and on a moderator."""

from collections.abc import Callable, Iterator

from dpmed.analysis.controlled import extrapolation_warnings
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report import figures, path_sentences, sentences, tables
from dpmed.report.contents.placing import lead, named
from dpmed.report.document import Block, Paragraph
from dpmed.report.tables.controlled import has_controlled


def _told(result: Fitted, sentence: Callable[[Fit], str]) -> Iterator[Paragraph]:
    return (Paragraph(sentence(fit), lead=lead(result, fit)) for fit in result.whole_fits)


def paths(result: Fitted) -> Iterator[Block]:
    if not (trial := result.fits[0].trial).several:
        return
    yield Paragraph("Each mediator's own effect", "heading")
    yield tables.paths_table(result)
    yield tables.path_differences_table(result)
    yield from _told(result, sentences.links)
    yield tables.links(result)
    if trial.ordered:
        yield tables.mediator_links_table(result)


def controlled(result: Fitted) -> Iterator[Block]:
    if not has_controlled(result):
        return
    yield Paragraph(f"With the mediator{'s' * result.fits[0].trial.several} fixed", "heading")
    for fit in result.whole_fits:
        said, is_flagged = path_sentences.controlled_sentence(fit), bool(extrapolation_warnings(fit))
        yield Paragraph(said, "warning" if is_flagged else "plain", lead(result, fit))
    yield tables.controlled_table(result)
    if len(result.whole_fits) == 1 and not (fit := result.fits[0]).trial.several:
        yield figures.controlled_curve_figure(fit)


def moderation(result: Fitted) -> Iterator[Block]:
    if not (moderator := result.fits[0].trial.moderator):
        return
    yield Paragraph(f"Along “{moderator.label}”", "heading")
    yield tables.moderation_table(result)
    yield from (named(result, fit, figures.moderation_figure(fit)) for fit in result.whole_fits)
    yield tables.moderation_change_table(result)
    yield from (named(result, fit, figures.moderated_links_figure(fit)) for fit in result.whole_fits)

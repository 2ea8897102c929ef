"""The report, built once for every format."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from dpmed.analysis import diagnosis
from dpmed.analysis.fitted import Fitted
from dpmed.progress import Progress, no_progress, part_of
from dpmed.report import sentences
from dpmed.report.accounts import account_of
from dpmed.report.choices import SECTIONS
from dpmed.report.contents import findings
from dpmed.report.contents.guidelines import guidelines
from dpmed.report.contents.methods import methods
from dpmed.report.contents.reproducibility import reproducibility
from dpmed.report.design_sentences import is_split
from dpmed.report.document import Block, Document, Paragraph, Section, Table
from dpmed.report.mediator_names import mediator_labels
from dpmed.report.tables.cells import has_assumption5
from dpmed.version import __version__
from dpmed.wording import listed

# The methods say that the comparison fits were made, so they must have been.
NEEDING_REFITS = {"summary", "checks", "other_models", "methods"}
REFITTING = 0.7  # the share of the time that comparison fits take


def sections_for(result: Fitted) -> list[str]:
    return [name for name in SECTIONS if name != "assumption5" or has_assumption5(result)]


def _has_short_summary(result: Fitted) -> bool:
    trial = result.fits[0].trial
    return len(result.whole_fits) == 1 and not (is_split(trial) or trial.several or trial.moderator)


def _blocks(result: Fitted, name: str, chosen: Sequence[str], grid: Mapping[str, Sequence[float]]) -> Iterable[Block]:
    if name == "guidelines":
        return guidelines(result, chosen)
    if name == "sensitivity":
        return findings.sensitivity(result, grid)
    if name == "methods":
        return methods(result)
    return reproducibility(result) if name == "reproducibility" else getattr(findings, name)(result)


def build_document(
    result: Fitted,
    sections: Collection[str] | None = None,
    progress: Progress = no_progress,
    grid: Mapping[str, Sequence[float]] | None = None,
) -> Document:
    """Under the result's own sensitivity settings. Sections keep their usual order."""
    chosen = [name for name in SECTIONS if name in (sections_for(result) if sections is None else sections)]
    fits, status = result.whole_fits, sentences.status(result)
    for at, fit in enumerate(fits if NEEDING_REFITS & set(chosen) else ()):
        done = REFITTING * at / len(fits)
        progress(done, "Checking the fit")
        diagnosis.verdicts(result.plan, fit, _rising(part_of(progress, done, done + REFITTING / len(fits))))
    table_numbers, figure_numbers = count(1), count(1)

    def placed(block: Block) -> Block:
        """The warnings stand in full on the first page. Whatever may be copied out repeats the status."""
        if isinstance(block, Paragraph):
            return block
        warnings = (status,) if status else ()
        if isinstance(block, Table):
            return replace(block, number=next(table_numbers), warnings=warnings)
        if not block.panels:
            return Paragraph(f"{block.title}: no figure. {block.message}")
        return replace(block, number=next(figure_numbers), warnings=warnings, note=f"{block.arms}. {block.note}")

    built: list[Section] = []
    for at, name in enumerate(chosen):
        progress(REFITTING + (1 - REFITTING) * at / len(chosen), f"Writing: {SECTIONS[name]}")
        blocks: list[Block] = (
            [] if at or name == "summary" else [Paragraph(warning, "warning") for warning in result.warnings]
        )
        blocks += _blocks(result, name, chosen, grid or {})
        # A longer summary runs over its page, and would leave the next nearly empty.
        new_page = at > 0 and chosen[at - 1] == "summary" and _has_short_summary(result)
        built.append(Section(name, SECTIONS[name], tuple(map(placed, blocks)), new_page))
    mediators = listed(dict.fromkeys(label for fit in fits for label in mediator_labels(fit.trial)), most=3)
    return Document(
        title=f"Mediation analysis of {account_of(fits[0].trial).name} through {mediators}",
        subtitle=f"{result.plan.table.name} · analysed on {result.made[:10]}",
        sections=tuple(built),
        status=status,
        footer=f"dpmed {__version__} · seed {result.spec.seed} · data checksum {result.checksum[:12]}",
    )


def _rising(progress: Progress) -> Progress:
    """Each of up to five comparison fits counts from 0 to 1, and the bar should not fall back."""
    seen: dict[str, float] = {}

    def report(fraction: float, doing: str) -> None:
        seen[doing] = max(seen.get(doing, 0.0), fraction)
        progress(min(sum(seen.values()) / 5, 1.0), doing)

    return report

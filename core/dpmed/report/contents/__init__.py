"""The report, built once for every format."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from dpmed.analysis import diagnosis
from dpmed.analysis.fitted import Fitted
from dpmed.progress import Progress, no_progress, part_of
from dpmed.report import sentences
from dpmed.report.accounts import account_of
from dpmed.report.choices import SECTIONS
from dpmed.report.contents import brief, findings
from dpmed.report.contents.guidelines import OPENING, guidelines
from dpmed.report.contents.methods import methods
from dpmed.report.contents.placing import Placer, unquoted
from dpmed.report.contents.reproducibility import reproducibility
from dpmed.report.document import Block, Document, Paragraph, Section
from dpmed.report.mediator_names import by_name_or_number, mediator_labels
from dpmed.report.names import arms_line
from dpmed.report.tables.cells import has_assumption5
from dpmed.version import __version__
from dpmed.wording import listed

# The methods say that the comparison fits were made, so they must have been.
NEEDING_REFITS = {"summary", "checks", "other_models", "methods"}
REFITTING = 0.7  # the share of the time that comparison fits take


def sections_for(result: Fitted) -> list[str]:
    return [name for name in SECTIONS if name != "assumption5" or has_assumption5(result)]


def default_title(result: Fitted) -> str:
    """Labels are quoted, since one may be a clause."""
    mediators = dict.fromkeys(label for fit in result.whole_fits for label in mediator_labels(fit.trial))
    through = by_name_or_number(list(mediators), "")
    return unquoted(
        f"The effect on {account_of(result.fits[0].trial).quoted}, and its mediation by {through}", result.spec
    )


def _blocks(result: Fitted, name: str, chosen: Sequence[str], grid: Mapping[str, Sequence[float]]) -> Iterable[Block]:
    if name == chosen[0] != "summary":
        yield from (Paragraph(warning, "warning") for warning in result.warnings)
    if name == "guidelines":
        yield from guidelines(result, chosen)
    elif name == "methods":
        yield from methods(result, also_cited=OPENING * ("guidelines" in chosen))
    elif name == "effects":
        yield from findings.effects(result, "summary" in chosen)
    elif name == "sensitivity":
        yield from findings.sensitivity(result, grid, "summary" in chosen)
    else:
        yield from reproducibility(result) if name == "reproducibility" else getattr(findings, name)(result)


def build_document(
    result: Fitted,
    sections: Collection[str] | None = None,
    progress: Progress = no_progress,
    grid: Mapping[str, Sequence[float]] | None = None,
    style: str = "full",
) -> Document:
    """Under the result's own settings. `sections` and `grid` are of the full style, and keep their usual order."""
    chosen = [name for name in SECTIONS if name in (sections_for(result) if sections is None else sections)]
    fits, status = result.whole_fits, sentences.status(result)
    for at, fit in enumerate(fits if style == "brief" or NEEDING_REFITS & set(chosen) else ()):
        done = REFITTING * at / len(fits)
        progress(done, "Checking the fit")
        diagnosis.verdicts(result.plan, fit, _rising(part_of(progress, done, done + REFITTING / len(fits))))
    parts: Mapping[str, tuple[str, Iterable[Block]]] = (
        brief.sections(result)
        if style == "brief"
        else {name: (SECTIONS[name], _blocks(result, name, chosen, grid or {})) for name in chosen}
    )
    placed, built = Placer(result, status), list[Section]()
    for at, (name, (title, blocks)) in enumerate(parts.items()):
        progress(REFITTING + (1 - REFITTING) * at / len(parts), f"Writing: {title}")
        built.append(Section(name, title, tuple(filter(None, map(placed, blocks)))))
    return Document(
        title=result.spec.title or default_title(result),
        subtitle=f"{arms_line(fits)} · {result.plan.table.name} · analysed on {result.made[:10]}",
        sections=tuple(built),
        status=status,
        footer=f"dpmed {__version__} · seed {result.spec.seed} · data checksum {result.checksum[:12]}",
        authors=listed(result.spec.authors, len(result.spec.authors)),
        paper=result.spec.paper,
        has_contents=style == "full" and len(built) > 2,
    )


def _rising(progress: Progress) -> Progress:
    """Each of up to five comparison fits counts from 0 to 1, and the bar should not fall back."""
    seen: dict[str, float] = {}

    def report(fraction: float, doing: str) -> None:
        seen[doing] = max(seen.get(doing, 0.0), fraction)
        progress(min(sum(seen.values()) / 5, 1.0), doing)

    return report

"""What can be exported, and as what. Quick to import, so that a wrong choice is refused before any sampling."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from dpmed.errors import InputError
from dpmed.spec.figure_look import FIGURES as FIGURES
from dpmed.wording import listed

STYLES = {"brief": "Brief, for a paper", "full": "Full, as an appendix"}
SECTIONS = {
    "summary": "Summary",
    "participants": "Participants and data",
    "assumptions": "Causal model and assumptions",
    "effects": "Effects",
    "sensitivity": "Sensitivity analysis",
    "assumption5": "Assumption 5: who gains and who loses",
    "checks": "Checks",
    "other_models": "Other models",
    "methods": "Methods",
    "reproducibility": "Reproducibility",
    "guidelines": "Reporting guidelines",
}
TABLES = (
    "effects", "scales", "means", "subgroups", "subgroup_differences", "sensitivity", "tipping_points",
    "missing_tipping_points", "assumption5", "assumption5_in_practice", "flow", "baseline", "column_types", "checks",
    "convergence", "overlap", "prior_sensitivity", "other_models", "links", "robustness", "influence", "summaries",
    "clusters", "paths", "path_differences", "mediator_links", "controlled", "moderation", "moderation_change",
    "headline", "censoring_tipping_points",
)  # fmt: skip
# Those that can be narrowed to one of several mediators that are analysed together.
FIGURES_ALONG_ONE = ("outcome_curve", "histogram", "overlap", "outcome_fit", "cluster_means", "controlled_curve_figure")
REPORT_FORMATS = {
    "docx": "Word document",
    "pdf": "PDF document",
    "html": "Web page",
    "xlsx": "Excel workbook",
    "csv": "CSV of the effects",
    "zip": "QC bundle",
}
SECTIONED_FORMATS = ("docx", "pdf", "html", "xlsx")
TABLE_FORMATS = {"xlsx": "Excel workbook", "csv": "CSV file", "rtf": "RTF table"}
FIGURE_FORMATS = {"svg": "SVG drawing", "pdf": "PDF drawing", "png": "PNG picture", "tiff": "TIFF picture"}
GRID_AXES = ("chi", "delta", "epsilon", "rho")
_SPELLINGS = {"tif": "tiff", "htm": "html"}


def format_of(path: str | os.PathLike[str], formats: Mapping[str, str], what: str) -> str:
    extension = Path(path).suffix.lower().removeprefix(".")
    if (kind := _SPELLINGS.get(extension, extension)) not in formats:
        endings = ", ".join(f".{each}" for each in formats)
        raise InputError(
            f"{what} cannot be written as {Path(path).name}.", field="export", fix=f"End the name in one of {endings}."
        )
    return kind


def check_names(field: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            text = f"There is no {field.removesuffix('s')} called “{name}”."
            raise InputError(text, field=field, fix=f"The choices are {listed(known, len(known))}.")


def check_export(
    path: str | os.PathLike[str],
    sections: Collection[str] | None = None,
    table: str | None = None,
    figure: str | None = None,
    style: str = "full",
) -> str:
    """The format, or an InputError for a choice that cannot be exported."""
    if sum(choice is not None for choice in (sections, table, figure)) > 1:
        raise InputError("One export holds sections, a table or a figure, and not a mixture.", field="export")
    check_names("style", [style], STYLES)
    if style == "brief" and (sections, table, figure) != (None, None, None):
        raise InputError("A brief report is one whole, with no sections, table or figure to choose.", field="style")
    if table is not None:
        check_names("table", [table], TABLES)
        return format_of(path, TABLE_FORMATS, "A table")
    if figure is not None:
        check_names("figure", [figure], FIGURES)
        return format_of(path, FIGURE_FORMATS, "A figure")
    kind = format_of(path, REPORT_FORMATS, "A report")
    if style == "brief" and kind not in SECTIONED_FORMATS:
        raise InputError(f"A .{kind} export has only one style.", field="style")
    if sections is not None:
        check_names("sections", sections, SECTIONS)
        if not sections:
            raise InputError("No section is chosen.", field="sections")
        if kind not in SECTIONED_FORMATS:
            raise InputError(f"A .{kind} export has no sections to choose from.", field="sections")
    return kind

"""The flags that say what to print and write."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

Extra = Literal[
    "robustness",
    "sensitivity",
    "tipping_points",
    "missing_tipping_points",
    "checks",
    "influence",
    "priors",
    "other_models",
    "all",
]
_SEVERAL = Parameter(consume_multiple=True)


@Parameter(name="*", group=Group.create_ordered("Output"), negative=(), show_default=False)
@dataclass(frozen=True)
class Output:
    json: Annotated[bool, Parameter(help="Print the results as JSON, and nothing else.")] = False
    show: Annotated[tuple[Extra, ...], _SEVERAL, Parameter(help="Further tables to print.")] = ()
    grid_chi: Annotated[tuple[float, ...], _SEVERAL, Parameter(help="The χ of the sensitivity grid.")] = ()
    grid_delta: Annotated[tuple[float, ...], _SEVERAL, Parameter(help="Its δ, for a mean that is not a risk.")] = ()
    grid_epsilon: Annotated[tuple[float, ...], _SEVERAL, Parameter(help="Its ε.")] = ()
    grid_rho: Annotated[tuple[float, ...], _SEVERAL, Parameter(help="Its ρ.")] = ()
    export: Annotated[
        tuple[Path, ...], _SEVERAL, Parameter(help="Reports to write: .docx, .pdf, .html, .xlsx, .csv, or .zip for QC.")
    ] = ()
    style: Annotated[str | None, Parameter(help="brief for a paper, or full (the default) as its appendix.")] = None
    sections: Annotated[tuple[str, ...], _SEVERAL, Parameter(help="Export only these sections of the report.")] = ()
    table: Annotated[str | None, Parameter(help="Export only this table, as .csv, .rtf or .xlsx.")] = None
    figure: Annotated[str | None, Parameter(help="Export only this figure, as .svg, .pdf, .png or .tiff.")] = None
    of_active: Annotated[str | None, Parameter(help="The active arm that the table or figure is of.")] = None
    of_mediator: Annotated[str | None, Parameter(help="The mediator that the table or figure is of.")] = None
    save: Annotated[Path | None, Parameter(help="Save a .dpmed project, or only the spec as .json.")] = None
    threads: Annotated[int | None, Parameter(help="Chains to run at once. It never changes the numbers.")] = None

    @property
    def grid(self) -> dict[str, tuple[float, ...]]:
        axes = {"chi": self.grid_chi, "delta": self.grid_delta, "epsilon": self.grid_epsilon, "rho": self.grid_rho}
        return {name: values for name, values in axes.items() if values}

    @property
    def part(self) -> dict[str, Any]:
        """What to export, if not the whole of the full report."""
        chosen = {"style": self.style, "sections": self.sections, "table": self.table, "figure": self.figure}
        return {name: choice for name, choice in chosen.items() if choice}

    @property
    def asks_for_tilt(self) -> bool:
        """By name. `all` is only of what applies."""
        return "sensitivity" in self.show or "tipping_points" in self.show

    def shows(self, extra: Extra) -> bool:
        return extra in self.show or "all" in self.show or (extra == "sensitivity" and bool(self.grid))

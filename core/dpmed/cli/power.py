"""dpmed power."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from dpmed.cli.flags import with_flags
from dpmed.spec.planning import Naming, Scenario, Simulation

_SEVERAL = Parameter(consume_multiple=True)


@Parameter(name="*", group=Group.create_ordered("Start and output"), negative=(), show_default=False)
@dataclass(frozen=True)
class PlanOptions:
    pilot: Annotated[Path | None, Parameter(help="A project whose result supplies the terms, and assurance.")] = None
    analysis: Annotated[str | None, Parameter(help="Which of that project's analyses is the pilot.")] = None
    of_active: Annotated[str | None, Parameter(help="Which of the pilot's active arms.")] = None
    of_mediator: Annotated[str | None, Parameter(help="Which of the pilot's mediators.")] = None
    scenario: Annotated[
        tuple[str, ...], Parameter(help="Another to compare, as 'NAME: term=value term=value'. It may be repeated.")
    ] = ()
    implied: Annotated[bool, Parameter(help="Only show the effects that the terms imply.")] = False
    json: Annotated[bool, Parameter(help="Print the results as JSON, and nothing else.")] = False
    export: Annotated[tuple[Path, ...], _SEVERAL, Parameter(help="Write the plan as .docx, .pdf or .html.")] = ()
    paper: Annotated[Literal["a4", "letter"], Parameter(help="The size of its pages.")] = "a4"
    save: Annotated[Path | None, Parameter(help="Save the plan in a new or existing .dpmed project.")] = None
    threads: Annotated[int | None, Parameter(help="Cores to use. It never changes the numbers.")] = None


@with_flags({"The trial": Scenario, "The simulation": Simulation, "Names": Naming})
def power(
    saved: Annotated[Path | None, Parameter(help="A project whose plan to start from. Flags change it.")] = None,
    /,
    *,
    options: PlanOptions | None = None,
    **terms: Any,
) -> int:
    """Plan a trial by simulating it: its power, its size and its analysis plan."""
    from dpmed.cli.plan_session import plan_trial

    return plan_trial(saved, options or PlanOptions(), terms)

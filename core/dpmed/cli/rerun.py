"""dpmed rerun."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from dpmed.cli.analyze import NO_REFIT_GROUPS
from dpmed.cli.flags import with_flags
from dpmed.cli.output import Output
from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed.spec.base import by_name

if TYPE_CHECKING:
    from dpmed.project import Analysis

BY_NAME = ("labels", "arm_labels", "units")
NOT_REFITTED = "This is the saved result, with no refit."


def _over(saved: Spec, settings: dict[str, Any]) -> dict[str, Any]:
    """Words for one column or arm, or one figure's look, leave those that were saved for the others."""
    given = Spec.checked(settings)
    changes = {name: getattr(given, name) for name in settings}
    for name in changes.keys() & {*BY_NAME, "figures"}:
        named = by_name(settings[name], "NAME=TEXT") if name in BY_NAME else ()
        changes[name] = {key: own for key, own in getattr(saved, name).items() if key not in named} | changes[name]
    return changes


def _reuse(saved: Path, chosen: "Analysis", output: Output, settings: dict[str, Any]) -> int:
    from dpmed.cli.session import Session
    from dpmed.project.sources import source_notice

    if (result := chosen.result) is None:
        raise InputError(f"“{chosen.name}” was saved before it was run.", fix="Leave out --no-refit.")
    result = result.with_settings(**_over(result.spec, settings))
    notice = source_notice(result.plan.table, result.spec)
    session = Session(output, Path(chosen.source) if chosen.source else None, saved)
    return session.reuse(result, [NOT_REFITTED, *([notice.text] if notice else [])])


def _refit(saved: Path, chosen: "Analysis", data: Path | None, output: Output, settings: dict[str, Any]) -> int:
    from dpmed.cli.session import Session
    from dpmed.project.changes import result_changes
    from dpmed.project.sources import source_notice

    before = chosen.result
    spec, table = (before.spec, before.plan.table) if before and not before.out_of_date else (chosen.spec, chosen.table)
    spec = spec.replace(**_over(spec, settings))
    if before and spec.seed is None:
        spec = spec.replace(seed=before.spec.seed)
    if data is None and table is None:
        raise InputError(f"“{chosen.name}” was saved with no data.", field="data")
    source = data or (Path(chosen.source) if chosen.source else None)
    notice = source_notice(table, spec) if table and not data else None
    of_sources = [notice.text, "This run used the data saved in the project. --data reads a file."] if notice else []
    return Session(output, source, saved, *(table.files if table else ())).analyse(
        spec, None if data else table, lambda new: result_changes(before, new, of_sources) if before else of_sources
    )


@with_flags(NO_REFIT_GROUPS)
def rerun(
    saved: Annotated[Path, Parameter(help="A .dpmed project, or a .json spec.")],
    /,
    *,
    no_refit: Annotated[
        bool, Parameter(help="Print or export the project's saved result, with no sampling.", negative=())
    ] = False,
    data: Annotated[Path | None, Parameter(help="Corrected data, in place of those that were saved.")] = None,
    analysis: Annotated[str | None, Parameter(help="Which of a project's analyses to repeat.")] = None,
    output: Output | None = None,
    **settings: Any,
) -> int:
    """Repeat a saved project or spec, and list what changed. The saved file is left as it is."""
    from dpmed.cli.session import Session
    from dpmed.project import choose_analysis, open_project
    from dpmed.project.spec_file import open_spec

    output = output or Output()
    if no_refit and data:
        raise InputError("Other data need a refit.", fix="Leave out --no-refit or --data.")
    if saved.suffix.lower() != ".json":
        chosen = choose_analysis(open_project(saved), analysis)
        return _reuse(saved, chosen, output, settings) if no_refit else _refit(saved, chosen, data, output, settings)
    if no_refit:
        raise InputError(f"{saved.name} is a spec, which holds no result.", fix="Leave out --no-refit.")
    if analysis is not None:
        raise InputError(f"{saved.name} is a spec, which holds only one analysis.", field="analysis")
    spec, named = open_spec(saved)
    if not (data := data or named):
        raise InputError(f"{saved.name} names no data file.", field="data")
    return Session(output, data, saved, named).analyse(spec.replace(**_over(spec, settings)))

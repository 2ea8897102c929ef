"""dpmed table."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from dpmed.cli.flags import with_flags
from dpmed.spec.source import Source


@with_flags({"Reading the file": Source})
def table(
    file: Annotated[Path, Parameter(help="The data, or the subject-level table of a recipe.")],
    /,
    *,
    treatment: Annotated[
        str | None, Parameter(help="The arm to count people by. By default, one named like it.")
    ] = None,
    export: Annotated[Path | None, Parameter(help="Write the table as .csv or .xlsx.")] = None,
    **settings: Any,
) -> int:
    """Read or build a table, and show what was assumed and what came of it."""
    from dpmed.cli.table_text import print_table
    from dpmed.data.columns import find_column
    from dpmed.data.identifiers import arm_column
    from dpmed.data.load import load_table
    from dpmed.data.write import write_table

    source = Source.checked(settings)
    loaded = load_table(file, source)
    arm = find_column(loaded, treatment, "treatment") if treatment else arm_column(loaded.frame.columns)
    if export:
        write_table(loaded, export)
    print_table(loaded, arm, source.build)
    return 0

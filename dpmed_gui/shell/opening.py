"""Work that reads a file into analyses."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dpmed.spec import Spec
from dpmed.spec.source import Source
from dpmed_gui.shell.copies import origin_of
from dpmed_gui.shell.warm_up import wait_for_panels
from dpmed_gui.workers.large_files import read_aside
from dpmed_gui.workspace.analysis import Analysis, Inputs
from dpmed_gui.workspace.preferences import usual_paper
from dpmed_gui.workspace.sampling import warmed

if TYPE_CHECKING:
    from dpmed.data.table import Table
    from dpmed.example import ExampleName
    from dpmed.planning.findings import TrialPlan
    from dpmed.project import Analysis as SavedAnalysis
    from dpmed.project.shared_file import SharedFile

PROJECT_SUFFIX = ".dpmed"


class Opened(NamedTuple):
    analyses: list[Analysis]
    current: int = 0
    file: SharedFile | None = None  # where Save writes
    plan: TrialPlan | None = None


def checksummed(table: Table) -> Table:
    """The UI thread compares checksums, so a table's is worked out before it gets there."""
    _ = table.checksum
    return table


def as_example(table: Table, path: Path) -> Table:
    """However an example's file is read, it keeps its name and labels, and says that it is simulated."""
    from dpmed.example import example_at, example_table

    if not (name := example_at(path)):
        return table
    example = example_table(name)
    labels = {**example.labels, **table.labels}
    return replace(table, name=example.name, labels=labels, steps=(*example.steps, *table.steps))


def read_table(path: Path, spec: Spec) -> Table:
    wait_for_panels()
    from dpmed.data.load import load_table, source_files
    from dpmed.example import example_at, example_table

    name = example_at(path)
    if name and not spec.model_dump(include=set(Source.model_fields), exclude_defaults=True):
        return checksummed(example_table(name))
    return checksummed(as_example(read_aside(load_table, path, spec, source_files(path, spec)), path))


def first_analysis(table: Table, path: Path, changes: Mapping[str, Any]) -> Opened:
    from dpmed.data.suggest import suggest_roles

    spec = Spec.checked(suggest_roles(table) | dict(changes) | {"paper": usual_paper()})
    return Opened([Analysis("Analysis 1", Inputs(spec, checksummed(table), path))])


def read_data(path: Path) -> Opened:
    return first_analysis(read_table(path, Spec()), path, {})


def read_example(name: ExampleName) -> Opened:
    wait_for_panels()
    from dpmed.example import EXAMPLES, example_path

    path, spec = example_path(name), EXAMPLES[name].spec
    return first_analysis(read_table(path, spec), path, dict(spec))


def restored(saved: SavedAnalysis) -> Analysis:
    source = Path(saved.source) if saved.source else None
    return Analysis(saved.name, Inputs(saved.spec, saved.table, source), warmed(saved.result))


def read_project(path: Path) -> Opened:
    wait_for_panels()
    from dpmed.project.shared_file import SharedFile

    project = (file := SharedFile(path)).open()
    return Opened([*map(restored, project.analyses)], project.current, file, project.plan)


def read_orphan(copy: Path) -> Opened:
    """Saving it goes to the project that it came from."""
    opened = read_project(copy)
    from dpmed.project.shared_file import SharedFile

    return opened._replace(file=SharedFile(*origin) if (origin := origin_of(copy)) else None)

"""No module of the core needs one that needs it, not even from within a function, and none loads too much."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import dpmed
from tests.trials import scored_trial

CORE = Path(dpmed.__file__).parents[1]
SLOW_TO_LOAD = {
    "arviz_stats", "docx", "jinja2", "matplotlib", "pyreadstat", "PySide6", "rdata", "scipy.interpolate",
    "scipy.optimize", "scipy.signal", "scipy.stats", "typst", "xarray", "xlsxwriter",
}  # fmt: skip


def imported(node):
    if isinstance(node, ast.ImportFrom):
        yield node.module, [alias.name for alias in node.names]
    elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_there_is_no_import_cycle():
    paths = {
        ".".join(path.relative_to(CORE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (CORE / "dpmed").rglob("*.py")
    }
    needs = {
        name: {
            f"{module}.{each}" if f"{module}.{each}" in paths else module
            for module, names in imported(ast.parse(path.read_bytes()))
            for each in names
        }
        for name, path in paths.items()
    }
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("dpmed.report.export") < order.index("dpmed.result")


@pytest.mark.slow
@pytest.mark.parametrize("roles", ["--outcome y", "--outcome amount --covariates age sex"])
def test_an_analysis_at_the_command_line_loads_no_slow_library_that_it_can_do_without(roles, tmp_path):
    scored_trial().to_csv(path := tmp_path / "trial.csv", index=False)
    code = "import sys, dpmed.api, dpmed.cli; assert not dpmed.cli.run(); print(*sys.modules, file=sys.stderr)"
    words = ["analyze", path, *f"--treatment arm --mediator m --seed 1 --draws 20 {roles}".split()]
    loaded = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, check=True).stderr.decode()
    assert (SLOW_TO_LOAD | {"numba"}) & set(loaded.split()) == {"numba"}

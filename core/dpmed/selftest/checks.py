"""The checks of the self-test, in order. Each says what it found, or raises."""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from dpmed.data.read.formats import FORMATS
from dpmed.report.choices import FIGURE_FORMATS, REPORT_FORMATS, TABLE_FORMATS
from dpmed.selftest.estimates import ANALYSES, compare_estimates, estimates, fit
from dpmed.selftest.files import read_samples, reopen_project, write_exports
from dpmed.selftest.stored import Mismatch

WINDOW_PATIENCE_SECONDS = 900


def open_window(project: Path) -> str:
    """In a process of its own, since the core knows nothing of Qt, and away from the user's preferences."""
    # Not a pipe, which any process that the window starts could hold open.
    with (output := project.with_name("window.txt")).open("wb") as stream:
        child = subprocess.run(
            [sys.executable, "-P", "-X", "utf8", "-m", "dpmed_gui.tour", project],
            env=os.environ | {"DPMED_STATE": str(project.parent / "state")},
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            timeout=WINDOW_PATIENCE_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    printed = output.read_text("utf-8", errors="replace").strip()
    if child.returncode:
        raise Mismatch(f"The window ended with status {child.returncode}.\n{printed}")
    return printed


def all_checks(folder: Path) -> dict[str, Callable[[], str]]:
    fitted, first, project = cache(fit), next(iter(ANALYSES)), folder / "étude.dpmed"

    def check_estimates(analysis: str) -> str:
        return compare_estimates(analysis, estimates(fitted(analysis)))

    def write(*kinds: str, **only: str) -> str:
        return write_exports(fitted(first), [folder / f"résumé.{kind}" for kind in kinds], **only)

    return {
        **{analysis: partial(check_estimates, analysis) for analysis in ANALYSES},
        **{f"Reading: {kind.name}": partial(read_samples, kind, folder) for kind in FORMATS},
        **{f"Report: {name}": partial(write, kind) for kind, name in REPORT_FORMATS.items()},
        "A table by itself": partial(write, *TABLE_FORMATS, table="effects"),
        "A figure by itself": partial(write, *FIGURE_FORMATS, figure="forest"),
        "Saving and opening a project": lambda: reopen_project(fitted(first), project),
        "The window": partial(open_window, project),
    }

"""Running checks, and the dated record of how they went."""

import platform
import traceback
from collections.abc import Callable, Mapping
from datetime import datetime
from importlib.metadata import distributions
from pathlib import Path
from textwrap import fill, indent

import platformdirs

import dpmed
from dpmed.atomic import atomic_write
from dpmed.selftest.stored import Mismatch

WIDTH = 110
FIRST_RUN = "Each model and kind of outcome compiles its sampler when it is first used. Together that takes minutes.\n"


def _outcome(check: Callable[[], str]) -> tuple[bool, str]:
    """A fault's whole message can be kept, since the data are simulated."""
    try:
        return True, check()
    except Mismatch as mismatch:
        return False, str(mismatch)
    except Exception:
        return False, traceback.format_exc().strip()


class Record:
    def __init__(self, show: Callable[[str], object]) -> None:
        """`show` is given each part as it is added, and told as each check begins."""
        self._show, self._parts = show, list[str]()
        self._started = datetime.now().astimezone()
        self._add(
            f"dpmed {dpmed.__version__} self-test, on simulated data\n"
            f"Started:   {self._started:%Y-%m-%d %H:%M:%S %z}\n"
            f"Computer:  {platform.node()}, {platform.platform()}, {platform.machine()}\n"
            f"Installed: {Path(dpmed.__file__).parent}\n"
        )

    def _add(self, text: str) -> None:
        self._parts.append(text)
        self._show(text)

    def run(self, checks: Mapping[str, Callable[[], str]]) -> bool:
        """Whether all passed. A failure does not stop the rest."""
        failed = []
        self._show(FIRST_RUN)
        for number, (name, check) in enumerate(checks.items(), 1):
            self._show(f"...   {name} ({number} of {len(checks)})")
            passed, found = _outcome(check)
            self._add(f"{'pass' if passed else 'FAIL'}  {name}\n{indent(found, ' ' * 6)}")
            failed += [] if passed else [name]
        if failed:
            self._add(f"\nFAILED {len(failed)} of {len(checks)} checks: {'; '.join(failed)}.")
        else:
            self._add(f"\nPASSED all {len(checks)} checks.")
        return not failed

    def save(self, path: Path | None) -> Path:
        if path is None:
            folder = platformdirs.user_state_path("dpmed", appauthor=False) / "self-tests"
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"dpmed-self-test-{self._started:%Y-%m-%d-%H%M%S}.txt"
        libraries = sorted({f"{each.name}=={each.version}" for each in distributions()}, key=str.lower)
        software = fill(
            f"Python {platform.python_version()} with {', '.join(libraries)}", WIDTH, break_on_hyphens=False
        )
        with atomic_write(path) as stream:
            stream.write("\n".join([*self._parts, "", software, ""]).encode())
        return path.resolve()

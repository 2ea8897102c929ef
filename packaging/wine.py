"""A throwaway Windows under Wine."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runtime import fetch_conda
from targets import RECIPE, WINDOWS, compile_c

# numpy needs more of the C runtime than Wine's own has. Real Windows comes with this one, so it is not bundled.
C_RUNTIME = {"ucrt=10.0.26100.0=h57928b3_0": "3005729dce6f3d3f5ec91dfc49fc75a0095f9cd23bab49efb899657297ac91a5"}


class Wine:
    def __init__(self, prefix: Path) -> None:
        self.drive = prefix / "drive_c"
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=;ucrtbase=n,b",
            # Wine drops QT_* variables unless they are marked, and Wine 8 cannot run Qt's own Windows plugin.
            "WINEQT_QPA_PLATFORM": "offscreen",
            "LC_ALL": "C.UTF-8",
        }

    def start(self, *command: str | Path, **variables: str) -> subprocess.Popen[bytes]:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(["wine", *command], env=self.environment | variables, cwd=self.drive, **pipes)

    def run(self, *command: str | Path, status: int = 0, **variables: str) -> str:
        """The program's output. It must end with `status`."""
        process = self.start(*command, **variables)
        output, errors = (stream.decode("utf-8", "replace") for stream in process.communicate())
        if process.returncode != status:
            raise SystemExit(f"{command} ended with {process.returncode}, not {status}.\n{output}\n{errors}")
        return output

    def windows_path(self, path: Path) -> str:
        return "\\".join(["C:", *path.relative_to(self.drive).parts])

    def server(self, *flags: str) -> None:
        """Wine's server for this prefix alone."""
        subprocess.run(["wineserver", *flags], env=self.environment, check=False)


def _add_what_windows_has(system: Path) -> None:
    shutil.copy(fetch_conda(WINDOWS, C_RUNTIME)[0] / "ucrtbase.dll", system)
    if not (library := system / "bcryptprimitives.dll").exists():
        compile_c(WINDOWS, "-shared", RECIPE / "windows" / "wine_random.c", "-o", library)


@contextmanager
def new_windows(prefix: Path) -> Iterator[Wine]:
    wine = Wine(prefix)
    if prefix.exists():
        wine.server("--kill")
        shutil.rmtree(prefix)
    prefix.mkdir(parents=True)
    try:
        subprocess.run(["wine", "winecfg", "-v", "win10"], env=wine.environment, check=True, stderr=subprocess.DEVNULL)
        wine.server("--wait")
        _add_what_windows_has(wine.drive / "windows" / "system32")
        # Or the first program would start Wine's services, which would hold its output open.
        wine.server("--persistent")
        subprocess.run(["wine", "wineboot"], env=wine.environment, check=True, stderr=subprocess.DEVNULL)
        yield wine
    finally:
        wine.server("--kill")

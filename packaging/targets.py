"""The systems that installers are built for, and where the recipe keeps things."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

RECIPE = Path(__file__).resolve().parent
CHECKOUT = RECIPE.parent
DIST = CHECKOUT / "dist"
# Downloads and laid-out files. DPMED_BUILD moves them.
WORK = Path(os.environ.get("DPMED_BUILD") or platformdirs.user_cache_path("dpmed-build"))
PYTHON = "3.11"
OLDEST_MACOS = "13.0"


@dataclass(frozen=True)
class Target:
    name: str
    conda_platform: str
    wheel_platform: str
    zig_platform: str
    standard_library: str
    interpreter: str

    @property
    def site_packages(self) -> str:
        return f"{self.standard_library}/site-packages"

    @property
    def conda_pins(self) -> Path:
        return RECIPE / "pins" / f"{self.name}-python.txt"

    @property
    def wheel_pins(self) -> Path:
        return RECIPE / "pins" / f"{self.name}-wheels.txt"

    @property
    def uv_flags(self) -> list[str]:
        return ["--python-version", PYTHON, "--python-platform", self.wheel_platform, "--only-binary", ":all:"]


WINDOWS = Target("windows", "win-64", "x86_64-pc-windows-msvc", "x86_64-windows-gnu", "Lib", "python.exe")
MACOS = Target(
    "macos",
    "osx-arm64",
    "aarch64-apple-darwin",
    f"aarch64-macos.{OLDEST_MACOS}",
    f"lib/python{PYTHON}",
    f"bin/python{PYTHON}",
)
TARGETS = {target.name: target for target in (WINDOWS, MACOS)}


def run(*command: str | Path, **options: Any) -> str:
    """A tool's standard output. uv and micromamba learn the oldest macOS from their environment."""
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS, "CONDA_OVERRIDE_OSX": OLDEST_MACOS}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment, **options).stdout


def micromamba_create(target: Target, *arguments: str) -> str:
    place = ["--no-rc", "--root-prefix", str(WORK / "conda"), "--name", target.name]
    source = ["--platform", target.conda_platform, "--override-channels", "--channel", "conda-forge"]
    return run("micromamba", "create", "--yes", "--quiet", *place, *source, *arguments)


def compile_c(target: Target, *arguments: str | Path) -> None:
    run(sys.executable, "-m", "ziglang", "cc", "-target", target.zig_platform, "-Os", "-s", "-Wall", *arguments)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def newest_download(pattern: str) -> Path:
    found = sorted(DIST.glob(pattern), key=lambda path: path.stat().st_mtime)
    if not found:
        raise SystemExit(f"There is no {pattern} in {DIST}. Build it with packaging/make_installer.py.")
    return found[-1]

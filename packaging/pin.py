# /// script
# requires-python = "==3.11.*"
# dependencies = ["platformdirs"]
# ///
"""Pin what the installers bundle to what pyproject.toml asks for: `uv run packaging/pin.py [--upgrade]`."""

import argparse
import json
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from targets import CHECKOUT, PYTHON, RECIPE, TARGETS, Target, micromamba_create, run

HEADER = "# Written by packaging/pin.py.\n"
# conda-forge's Python brings these, and dpmed uses none. Windows has its own C runtime.
UNUSED = {"ca-certificates", "libsqlite", "ncurses", "packaging", "pip", "readline", "setuptools", "tk", "tzdata"}
UNUSED |= {"ucrt", "vc", "vcomp14", "wheel"}


def pin_python(target: Target) -> None:
    solved = json.loads(micromamba_create(target, "--dry-run", "--json", f"python={PYTHON}"))["actions"]["LINK"]
    lines = [
        f"{each['name']}={each['version']}={each['build']} {each['sha256']}\n"
        for each in solved
        if each["name"] not in UNUSED
    ]
    target.conda_pins.write_text(HEADER + "".join(sorted(lines)))


def pin_wheels(target: Target, *, upgrade: bool) -> None:
    """Only the hashes of this system's wheels are kept, and no address."""
    command = ["uv", "pip", "compile", "--quiet", CHECKOUT / "pyproject.toml", *target.uv_flags]
    with TemporaryDirectory() as scratch:
        # uv prefers the versions that it finds in its output file.
        versions = Path(scratch) / "versions.txt"
        versions.write_text("" if upgrade else target.wheel_pins.read_text())
        run(*command, "--constraints", RECIPE / "pins" / "held-back.txt", "--output-file", versions)
        locked = tomllib.loads(run(*command, "--constraints", versions, "--format", "pylock.toml"))
    lines = []
    for package in locked["packages"]:
        hashes = sorted(f"--hash=sha256:{wheel['hashes']['sha256']}" for wheel in package["wheels"])
        lines.append(f"{package['name']}=={package['version']} {' '.join(hashes)}\n")
    target.wheel_pins.write_text(HEADER + "".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--upgrade", action="store_true", help="move Python and every library to its newest version")
    upgrade = parser.parse_args().upgrade
    for target in TARGETS.values():
        if upgrade:
            pin_python(target)
        pin_wheels(target, upgrade=upgrade)


if __name__ == "__main__":
    main()

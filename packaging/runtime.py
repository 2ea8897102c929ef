"""Laying out a private Python: conda-forge's interpreter, the system's wheels and dpmed. Nothing is frozen."""

import hashlib
import json
import shutil
import sys
import zipfile
from pathlib import Path

from targets import PYTHON, RECIPE, WINDOWS, WORK, Target, micromamba_create, run
from trim import trim

# With this file beside it, Python ignores PYTHONPATH, PYTHONHOME, the registry and the user's own packages.
SEARCH_PATHS = {
    "windows": (f"python{PYTHON.replace('.', '')}._pth", ["DLLs", "Lib", r"Lib\site-packages"]),
    "macos": (
        f"bin/python{PYTHON}._pth",
        [f"../lib/python{PYTHON}{folder}" for folder in ("", "/lib-dynload", "/site-packages")],
    ),
}
WANTED_FROM_CONDA = {
    "windows": ["python.exe", "*.dll", "DLLs", "Lib", "Library/bin/*.dll"],
    "macos": [f"bin/python{PYTHON}", "lib/*.dylib", f"lib/python{PYTHON}"],
}


def fetch_conda(target: Target, pins: dict[str, str]) -> list[Path]:
    """The unpacked packages, as published. An environment will not do: its rewritten paths break Apple's signatures."""

    def cached() -> dict[str, Path]:
        records = (WORK / "conda" / "pkgs").glob("**/info/repodata_record.json")
        return {json.loads(record.read_bytes())["sha256"]: record.parents[1] for record in records}

    if not set(pins.values()) <= set(found := cached()):
        micromamba_create(target, "--download-only", "--no-deps", *pins)
        found = cached()
    if changed := [name for name, checksum in pins.items() if checksum not in found]:
        raise SystemExit(f"The checksum is not the pinned one for {', '.join(changed)}.")
    return [found[checksum] for checksum in pins.values()]


def python_packages(target: Target) -> list[Path]:
    lines = target.conda_pins.read_text().splitlines()
    return fetch_conda(target, dict(line.split() for line in lines if not line.startswith("#")))


def _copy_python(target: Target, runtime: Path) -> None:
    for package in python_packages(target):
        for source in (path for pattern in WANTED_FROM_CONDA[target.name] for path in package.glob(pattern)):
            # Windows finds a DLL beside python.exe without any help from PATH.
            place = runtime / (source.name if target is WINDOWS else source.relative_to(package))
            place.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, place, dirs_exist_ok=True)
            else:
                shutil.copy(source, place, follow_symlinks=False)
    name, folders = SEARCH_PATHS[target.name]
    (runtime / name).write_text("\n".join([*folders, "import site", ""]))


def install_wheels(target: Target, folder: Path, *what: str | Path) -> None:
    run("uv", "pip", "install", "--quiet", "--link-mode", "copy", "--target", folder, *target.uv_flags, *what)


def _compile(folder: Path, runtime: Path) -> None:
    """Bytecode that never looks at file dates, so Python never wants to write in the installation."""
    flags = ["-q", "-j", "2", "--invalidation-mode", "unchecked-hash", "-s", str(runtime)]
    run(sys.executable, "-W", "ignore", "-m", "compileall", *flags, folder)


def _python_and_libraries(target: Target) -> Path:
    """Kept between builds, until a pin or this part of the recipe changes."""
    runtime, stamp = WORK / f"{target.name}-libraries", WORK / f"{target.name}-libraries.stamp"
    inputs = [target.conda_pins, target.wheel_pins, *(RECIPE / f"{name}.py" for name in ("runtime", "targets", "trim"))]
    checksum = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    if not (stamp.exists() and stamp.read_text() == checksum):
        stamp.unlink(missing_ok=True)
        shutil.rmtree(runtime, ignore_errors=True)
        _copy_python(target, runtime)
        install_wheels(target, runtime / target.site_packages, "--require-hashes", "--requirements", target.wheel_pins)
        trim(target, runtime)
        _compile(runtime, runtime)
        stamp.write_text(checksum)
    return runtime


def lay_out_runtime(target: Target, wheel: Path, runtime: Path) -> None:
    shutil.copytree(_python_and_libraries(target), runtime, symlinks=True)
    libraries = runtime / target.site_packages
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(libraries)
    for package in libraries.glob("dpmed*"):
        _compile(package, runtime)

"""dpmed itself, as it is committed: its wheel, version, icon and commands."""

import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

from targets import CHECKOUT, RECIPE, WINDOWS, Target, compile_c, run


@dataclass(frozen=True)
class Product:
    source: Path
    wheel: Path
    commit: str

    @property
    def version(self) -> str:
        return self.wheel.name.split("-")[1]

    @property
    def icon(self) -> Path:
        return self.source / "resources" / "dpmed_resources" / "icons" / "dpmed.png"

    def compile_launcher(self, target: Target, command: str, place: Path, library: str, *flags: str | Path) -> None:
        """Make the program for one of pyproject.toml's commands. `library` is Python's, within the runtime."""
        project = tomllib.loads((self.source / "pyproject.toml").read_text())["project"]
        module, function = (project["scripts"] | project["gui-scripts"])[command].split(":")
        runtime, wide = ("../runtime", "L") if target is WINDOWS else ("../Resources/runtime", "")
        texts = {
            "CODE": f"import sys; sys.argv[0] = '{command}'; from {module} import {function}; sys.exit({function}())",
            "INTERPRETER": f"{runtime}/{target.interpreter}",
            "LIBRARY": f"{runtime}/{library}",
        }
        definitions = [f'-D{name}={wide}"{text}"' for name, text in texts.items()]
        place.parent.mkdir(parents=True, exist_ok=True)
        compile_c(target, *definitions, RECIPE / "launcher.c", *flags, "-o", place)


def export_product(folder: Path) -> Product:
    """Built from the last commit, so that nothing unsaved or stray gets into an installer."""
    commit = run("git", "rev-parse", "HEAD", cwd=CHECKOUT).strip()
    run("git", "archive", "--output", folder / "source.tar", commit, cwd=CHECKOUT)
    shutil.unpack_archive(folder / "source.tar", folder / "source")
    run("uv", "build", "--quiet", "--wheel", "--out-dir", folder, folder / "source")
    return Product(folder / "source", next(folder.glob("*.whl")), commit)

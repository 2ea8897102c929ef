"""The per-user Setup.exe."""

import re
import shutil
from pathlib import Path, PureWindowsPath
from string import Template

from notices import write_notices
from PIL import Image
from product import Product
from runtime import lay_out_runtime
from targets import DIST, PYTHON, RECIPE, WINDOWS, files_in, run

PARTS = RECIPE / "windows"
PYTHON_DLL = f"python{PYTHON.replace('.', '')}.dll"


def _four_numbers(version: str) -> list[str]:
    return [*re.split(r"[^\d.]", version)[0].strip(".").split("."), "0", "0", "0"][:4]


def _make_launchers(product: Product, folder: Path, scratch: Path) -> None:
    Image.open(product.icon).save(scratch / "dpmed.ico", sizes=[(side, side) for side in (16, 24, 32, 48, 64, 256)])
    shutil.copy(PARTS / "launcher.manifest", scratch)
    resources, numbers = scratch / "launcher.rc", ",".join(_four_numbers(product.version))
    template = Template((PARTS / "launcher.rc").read_text())
    resources.write_text(template.substitute(version=product.version, numbers=numbers))
    for command, flags in {"dpmed": [], "dpmed-gui": ["-DWINDOWED", "-Wl,--subsystem,windows"]}.items():
        product.compile_launcher(WINDOWS, command, folder / f"{command}.exe", PYTHON_DLL, resources, *flags)


def removal_script(laid_out: Path) -> str:
    """The uninstaller names every file, and removes only empty folders, so it cannot take anything of the user's."""

    def quoted(path: Path) -> str:
        return f'"$INSTDIR\\{str(PureWindowsPath(path.relative_to(laid_out))).replace("$", "$$")}"'

    folders = sorted((path for path in laid_out.rglob("*") if path.is_dir()), reverse=True)
    lines = [f"Delete {quoted(path)}" for path in files_in(laid_out)] + [f"RMDir {quoted(path)}" for path in folders]
    return "\n".join([*lines, ""])


def build_windows(product: Product, laid_out: Path, *, quick: bool) -> Path:
    scratch, runtime = laid_out.parent, laid_out / "runtime"
    lay_out_runtime(WINDOWS, product.wheel, runtime)
    shutil.copy(PARTS / "user_path.py", runtime)
    _make_launchers(product, laid_out / "bin", scratch)
    write_notices(WINDOWS, product, runtime, laid_out)
    (scratch / "removal.nsh").write_text(removal_script(laid_out), "utf-8-sig")
    setup = DIST / f"dpmed-{product.version}-Windows-Setup.exe"
    paths = [str(path.relative_to(laid_out)) for path in files_in(laid_out)]
    definitions = {
        "VERSION": product.version,
        "NUMBERS": ".".join(_four_numbers(product.version)),
        "SCRATCH": scratch,
        "FILES": laid_out,
        "SETUP": setup,
        "PYTHON_DLL": PYTHON_DLL,
        "KILOBYTES": sum(path.stat().st_size for path in files_in(laid_out)) // 1024,
        "LONGEST_FOLDER": 258 - max(map(len, paths)),
        "COMPRESSOR": "zlib" if quick else "lzma",
    }
    flags = [f"-D{name}={value}" for name, value in definitions.items()]
    print(run("makensis", "-V2", *flags, PARTS / "setup.nsi"), end="")
    return setup

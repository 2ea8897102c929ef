# /// script
# requires-python = "==3.11.*"
# dependencies = ["lief==1.0.0", "platformdirs", "ziglang==0.17.1"]
# ///
"""Install, use, upgrade and uninstall the real Setup.exe under Wine: `uv run packaging/check_windows.py`.

It needs the wine and wine64 packages. With `--tests [PYTEST ARGUMENTS]` it runs the project's tests in the installed
Python instead. `--upgrade-from SETUP.exe` also upgrades a real older installation, and opens a project that it saved.
"""

import json
import shutil
import sys
import tomllib
from math import isclose
from pathlib import Path

import lief
from runtime import install_wheels
from targets import CHECKOUT, WINDOWS, WORK, files_in, newest_download, run
from wine import Wine, new_windows

LISTING = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\dpmed"
CLASSES = r"HKCU\Software\Classes"
IN_USE = 3
ROLES = ["--treatment", "arm", "--control", "Placebo", "--mediator", "adhérence", "--outcome", "success"]
NOT_FOR_WINE = (
    "report/test_powershell.py::test_powershell_hands_over",  # Wine's PowerShell is a stub
    "data/read/test_guards.py::test_a_parser_that_dies",  # an installed Python takes no modules from PYTHONPATH
    "test_manual.py::test_the_files_that_contributors",  # it reads the source tree
)
# Longer than NSIS's strings, and with a variable that must stay unexpanded.
USER_PATH = ";".join([r"%USERPROFILE%\tools", *(rf"C:\Some other program\number {each}" for each in range(40))])
READ_PATH = """import json, winreg
print(json.dumps(winreg.QueryValueEx(winreg.OpenKey(winreg.HKEY_CURRENT_USER, 'Environment'), 'Path')[0]))"""
# Wine has its own copy of Microsoft's C++ runtime, and so would hide its absence. A new Windows has none.
NOT_IN_WINDOWS = ("msvcp1", "vcruntime", "vcomp", "concrt", "vccorlib")


def expect(holds: object, claim: str) -> None:
    if not holds:
        raise SystemExit(f"FAIL  {claim}")
    print(f"pass  {claim}", flush=True)


class Installation:
    def __init__(self, wine: Wine, folder: Path, setup: Path | None = None) -> None:
        self.wine, self.folder, self.windows_folder = wine, folder, wine.windows_path(folder)
        self.python, self.command = folder / "runtime" / "python.exe", folder / "bin" / "dpmed.exe"
        self.setup = setup or newest_download("dpmed-*-Setup.exe")

    def install(self, *, name_the_folder: bool = True, status: int = 0) -> None:
        # NSIS wants the folder unquoted, and Wine would quote an argument with a space in it.
        folder = f"/D={self.windows_folder}".split(" ") if name_the_folder else []
        self.wine.run(self.setup, "/S", *folder, status=status)

    def uninstall(self) -> None:
        """`_?=` makes it wait. It then runs from a copy, as it does by itself, so that it can delete the original."""
        copy = shutil.copy(self.folder / "Uninstall dpmed.exe", self.wine.drive / "uninstall.exe")
        self.wine.run(copy, "/S", *f"_?={self.windows_folder}".split(" "))

    def files(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in files_in(self.folder)}


def registry(wine: Wine, key: str) -> str:
    """The key as a .reg file holds it, or nothing if there is none."""
    (exported := wine.drive / "key.reg").unlink(missing_ok=True)
    wine.start("reg", "export", key, wine.windows_path(exported)).communicate()
    return exported.read_text("utf-16").replace("\\\\", "\\").replace('\\"', '"') if exported.exists() else ""


def imported_libraries(path: Path) -> list[str]:
    binary = lief.PE.parse(path.read_bytes())  # named, since its parts do not keep it alive
    return [library.name.lower() for library in binary.imports]


def missing_libraries(copy: Installation) -> set[str]:
    binaries = [path for path in files_in(copy.folder) if path.suffix in (".dll", ".pyd", ".exe")]
    system = {path.name.lower() for path in (copy.wine.drive / "windows" / "system32").iterdir()}
    present = {path.name.lower() for path in binaries} | {
        name for name in system if not name.startswith(NOT_IN_WINDOWS)
    }
    needed = {name for path in binaries for name in imported_libraries(path)}
    return {name for name in needed - present if not name.startswith("api-ms-win-")}


def check_installed(copy: Installation) -> None:
    wine, window = copy.wine, copy.folder / "bin" / "dpmed-gui.exe"
    expect(not (missing := missing_libraries(copy)), f"Every DLL is bundled or part of Windows {missing or ''}")
    expect(list(wine.drive.glob("users/*/AppData/**/Programs/dpmed.lnk")), "The Start menu has its entry")
    expect(
        '@="dpmed.project"' in registry(wine, rf"{CLASSES}\.dpmed")
        and f'"{wine.windows_path(window)}" "%1"' in registry(wine, rf"{CLASSES}\dpmed.project"),
        "Projects open in the window",
    )
    program = lief.PE.parse(window.read_bytes())
    expect(program.optional_header.subsystem.name == "WINDOWS_GUI", "The window's program opens no console")
    expect(program.resources_manager.has_icons, "It has the icon")
    path = json.loads(wine.run(copy.python, "-c", READ_PATH))
    expect(path == rf"{USER_PATH};{copy.windows_folder}\bin", "A long PATH is kept whole, and gains one folder")
    # Wine 8 cuts a long PATH short when it starts a program, so it is handed the new entry alone.
    version = wine.run("cmd", "/c", "dpmed --version", WINEPATH=path.split(";")[-1]).strip()
    expect(f'"DisplayVersion"="{version}"' in registry(wine, LISTING), f"The command runs, and is listed as {version}")


def analyse_and_save(copy: Installation, study: Path) -> dict[str, dict]:
    """The effects that it prints."""
    wine = copy.wine
    cells = {"Placebo,0": (60, 12), "Placebo,1": (40, 20), "Drug,0": (30, 9), "Drug,1": (70, 49)}
    rows = [f"{cell},{int(person < events)}" for cell, (people, events) in cells.items() for person in range(people)]
    (study / "données.csv").write_text("\n".join(["arm,adhérence,success", *rows]), "utf-8")
    data, report, project = (wine.windows_path(study / name) for name in ("données.csv", "résumé.pdf", "étude.dpmed"))
    printed = wine.run(copy.command, "analyze", data, *ROLES, "--json", "--export", report, "--save", project)
    return json.loads(printed)["effects"]


def check_use(copy: Installation, study: Path) -> None:
    wine, before = copy.wine, copy.files()
    # Another Python, whose settings would break ours if they were heeded.
    (other := wine.drive / "Other Python").mkdir()
    (other / "numpy.py").write_text("raise SystemExit('the wrong numpy')")
    beside = dict.fromkeys(("PYTHONHOME", "PYTHONPATH"), wine.windows_path(other))
    record = study / "self-test.txt"
    print(wine.run(copy.command, "self-test", "--record", wine.windows_path(record), **beside))
    expect("PASSED" in record.read_text("utf-8"), "The self-test passes, beside another Python")

    indirect = analyse_and_save(copy, study)["nie"]["mean"]
    expect(abs(indirect - 0.12) < 0.02, f"A trial with a plug-in indirect effect of 0.12 gives {indirect:.3f}")
    wine.run(copy.command, "analyze", "absent.csv", *ROLES, status=2)
    expect(copy.files() == before, "Using dpmed writes nothing in its own folder")
    expect(list(wine.drive.glob("users/*/AppData/Local/dpmed/Cache/**/*.nbi")), "Kernels are cached for the user")


def check_upgrade(copy: Installation, study: Path) -> None:
    wine, before = copy.wine, copy.files()
    running = wine.start(copy.python, "-c", "print(flush=True); input()")
    running.stdout.readline()
    copy.install(status=IN_USE)
    running.communicate(b"\n")
    expect(copy.files() == before, "Setup leaves a copy that is in use alone")

    # Stands in for what an older version left: this file is on its uninstaller's list, and has other contents.
    (stale := copy.folder / "runtime" / "Lib" / "site-packages" / "dpmed" / "version.py").write_text("older")
    wine.run("reg", "add", LISTING, "/v", "DisplayVersion", "/d", "0.0.0", "/f")
    copy.install(name_the_folder=False)
    expect(copy.files().keys() == before.keys() and stale.read_text() != "older", "An upgrade replaces it in place")
    expect('"0.0.0"' not in registry(wine, LISTING), "The listing follows")
    wine.run(copy.command, "rerun", wine.windows_path(study / "étude.dpmed"))


def check_uninstall(copy: Installation, study: Path, environment: str) -> None:
    wine, work = copy.wine, files_in(study)
    strays = [Path(shutil.copy(study / "étude.dpmed", copy.folder / inner)) for inner in ("", "bin", "runtime/Lib")]
    copy.uninstall()
    expect(files_in(copy.folder) == sorted(strays), "Uninstalling leaves only the user's projects in its folder")
    expect(files_in(study) == work, "The user's other files stay")
    keys = LISTING, rf"{CLASSES}\.dpmed", rf"{CLASSES}\dpmed.project"
    expect(not any(registry(wine, key) for key in keys), "Its registry keys are gone")
    expect(registry(wine, r"HKCU\Environment") == environment, "The PATH is as it was")
    left = [
        path for kind in ("dpmed.lnk", "*.nbi", "*.ttf") for path in (wine.drive / "users").glob(f"*/AppData/**/{kind}")
    ]
    expect(not left, "No shortcut, kernel or font is left")


def check_upgrade_from(older: Installation, fresh_files: set[Path]) -> None:
    wine, newer = older.wine, Installation(older.wine, older.folder)
    (study := wine.drive / "Ancienne étude").mkdir()
    older.install()
    was, stored = wine.run(older.command, "--version").strip(), analyse_and_save(older, study)
    newer.install(name_the_folder=False)
    version = wine.run(newer.command, "--version").strip()
    expect(version != was and f'"{version}"' in registry(wine, LISTING), f"{was} is upgraded in place to {version}")
    expect(newer.files().keys() == fresh_files, "It has the files of a new installation, and no others")
    project, report = (wine.windows_path(study / name) for name in ("étude.dpmed", "résumé.docx"))
    opened = json.loads(wine.run(newer.command, "rerun", project, "--no-refit", "--json", "--export", report))[
        "effects"
    ]
    pairs = [(opened[row][name], stored[row][name]) for row in stored for name in ("estimate", "lower", "upper")]
    expect(all(isclose(*pair, rel_tol=1e-6) for pair in pairs), f"A project of {was} opens to its numbers")


def run_tests(copy: Installation, arguments: list[str]) -> int:
    """The last commit's tests, against the installed dpmed."""
    wine = copy.wine
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    tools = project["optional-dependencies"]["test"]
    install_wheels(WINDOWS, copy.folder / "runtime" / WINDOWS.site_packages, "-c", WINDOWS.wheel_pins, *tools)
    needed = "tests", "benchmarks", "CONTRIBUTING.md", "CITATION.cff", "pyproject.toml", "README.md", "docs"
    run("git", "archive", "--output", wine.drive / "tests.tar", "HEAD", *needed, cwd=CHECKOUT)
    shutil.unpack_archive(wine.drive / "tests.tar", wine.drive)
    left_out = [f"--deselect=tests/{name}" for name in NOT_FOR_WINE]
    tests = wine.start(copy.python, "-u", "-m", "pytest", "-m", "", "--ignore=tests/packaging", *left_out, *arguments)
    for line in tests.stdout:
        print(line.decode("cp1252", "replace"), end="", flush=True)
    print(tests.communicate()[1].decode("cp1252", "replace"), end="")
    return tests.returncode


def main() -> None:
    with new_windows(WORK / "wine") as wine:
        copy = Installation(wine, wine.drive / "Logiciels de Zoë" / "dpmed")
        wine.run("reg", "add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", USER_PATH, "/f")
        environment = registry(wine, r"HKCU\Environment")
        copy.install()
        if sys.argv[1:2] == ["--tests"]:
            raise SystemExit(run_tests(copy, sys.argv[2:]))
        (study := wine.drive / "Étude de Zoë").mkdir()
        check_installed(copy)
        check_use(copy, study)
        check_upgrade(copy, study)
        fresh_files = set(copy.files())
        check_uninstall(copy, study, environment)
        if sys.argv[1:2] == ["--upgrade-from"]:
            shutil.rmtree(copy.folder)
            check_upgrade_from(Installation(wine, copy.folder, Path(sys.argv[2]).resolve()), fresh_files)
    print(f"{copy.setup.name} passed every check.")


if __name__ == "__main__":
    main()

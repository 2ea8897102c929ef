# /// script
# requires-python = "==3.11.*"
# dependencies = ["lief==1.0.0", "platformdirs"]
# ///
"""Check the Mac download without a Mac: `uv run packaging/check_macos.py`. Nothing in it is run."""

import hashlib
import os
import plistlib
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path

import lief
from targets import MACOS, PYTHON, WORK, files_in, newest_download, run

MAGIC_NUMBERS = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
SYSTEM_FOLDERS = ("/usr/lib/", "/System/Library/")
_CODE_DIRECTORY = 0xFADE0C02
_DIGESTS = {1: hashlib.sha1, 2: hashlib.sha256}


def signature_is_intact(contents: bytes, start: int) -> bool:
    """Whether the signature at `start` covers all before it, and each page has the hash that it records."""
    (blobs,) = struct.unpack_from(">I", contents, start + 8)
    for _, offset in struct.iter_unpack(">2I", contents[start + 12 : start + 12 + 8 * blobs]):
        if struct.unpack_from(">I", contents, directory := start + offset)[0] == _CODE_DIRECTORY:
            hashes, _, _, pages, limit, size, kind, _, page_bits = struct.unpack_from(">5I4B", contents, directory + 16)
            signed, page, first = memoryview(contents)[:limit], 1 << page_bits, directory + hashes
            found = b"".join(_DIGESTS[kind](signed[at : at + page]).digest() for at in range(0, limit, page))
            return limit == start and found == contents[first : first + pages * size]
    return False


def _is_found(name: str, path: Path, search_paths: list[str], app: Path) -> bool:
    places = [name.replace("@rpath", folder) for folder in search_paths] if name.startswith("@rpath") else [name]
    located = (Path(place.replace("@loader_path", str(path.parent))).resolve() for place in places)
    return any(place.startswith(SYSTEM_FOLDERS) for place in places) or any(
        place.is_file() and place.is_relative_to(app) for place in located
    )


def binary_faults(path: Path, app: Path, oldest: tuple[int, ...]) -> Iterator[str]:
    binary = lief.MachO.parse(path, config=lief.MachO.ParserConfig.quick)
    if len(binary) != 1 or binary.at(0).header.cpu_type != lief.MachO.Header.CPU_TYPE.ARM64:
        yield "is not for arm64 alone"
        return
    code = binary.at(0)
    if not (code.has_code_signature and signature_is_intact(path.read_bytes(), code.code_signature.data_offset)):
        yield "has no intact signature"
    if (needs := tuple(code.build_version.minos)[:2]) > oldest:
        yield f"needs macOS {needs[0]}.{needs[1]}"
    search_paths = [each.path for each in code.rpaths]
    for library in code.libraries:
        loads = library.command != lief.MachO.LoadCommand.TYPE.ID_DYLIB
        if loads and not _is_found(library.name, path, search_paths, app):
            yield f"cannot find {library.name}"


def bundle_faults(app: Path, about: dict) -> Iterator[str]:
    contents, runtime = app / "Contents", app / "Contents" / "Resources" / "runtime"
    for program in (f"MacOS/{about['CFBundleExecutable']}", "MacOS/dpmed", f"Resources/runtime/{MACOS.interpreter}"):
        if not os.access(contents / program, os.X_OK):
            yield f"{program} is not executable"
    for name in (about["CFBundleIconFile"], "Licences.txt"):
        if not (contents / "Resources" / name).is_file():
            yield f"{name} is missing"
    if not list(runtime.glob("**/plugins/platforms/libqcocoa.dylib")):
        yield "Qt's Cocoa plugin is missing"
    if not lief.parse(runtime / "lib" / f"libpython{PYTHON}.dylib").has_symbol("_Py_BytesMain"):
        yield "libpython lacks the launcher's entry point"
    paths = list(app.rglob("*"))
    if len({str(path).lower() for path in paths}) < len(paths):
        yield "two names differ only in case"
    for link in filter(Path.is_symlink, paths):
        if not (link.exists() and link.resolve().is_relative_to(app)):
            yield f"{link.relative_to(app)} leads nowhere within the application"


def is_binary(path: Path) -> bool:
    with path.open("rb") as stream:
        return not path.is_symlink() and stream.read(4) in MAGIC_NUMBERS


def main() -> None:
    lief.logging.disable()  # it complains of the launchers' empty table of functions
    download, unpacked = newest_download("dpmed-*-macOS-arm64.tar.xz"), WORK.resolve() / "macos-check"
    shutil.rmtree(unpacked, ignore_errors=True)
    unpacked.mkdir(parents=True)
    run("tar", "-xf", download, "-C", unpacked)
    app = unpacked / "dpmed.app"
    about = plistlib.loads((app / "Contents" / "Info.plist").read_bytes())
    oldest = tuple(map(int, about["LSMinimumSystemVersion"].split(".")))
    binaries = list(filter(is_binary, files_in(app)))
    faults = list(bundle_faults(app, about))
    faults += [f"{path.relative_to(app)} {fault}" for path in binaries for fault in binary_faults(path, app, oldest)]
    if faults:
        raise SystemExit("\n".join(faults))
    print(f"{download.name}: all {len(binaries)} binaries are arm64, signed, old enough and find their libraries.")


if __name__ == "__main__":
    main()

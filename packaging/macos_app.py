"""The application for Apple silicon, in an archive that Finder opens. A zip would be half as large again."""

import plistlib
import stat
import struct
import tarfile
from pathlib import Path
from typing import Any

from notices import write_notices
from PIL import Image
from product import Product
from runtime import lay_out_runtime
from targets import DIST, MACOS, OLDEST_MACOS, PYTHON, files_in

IDENTIFIER = "org.dpmed.dpmed"
PROJECT_TYPE = "org.dpmed.project"
_UNIVERSAL, _ARM64 = b"\xca\xfe\xba\xbe", 0x0100000C


def property_list(version: str) -> dict[str, Any]:
    return {
        "CFBundleName": "dpmed",
        "CFBundleDisplayName": "dpmed",
        "CFBundleIdentifier": IDENTIFIER,
        "CFBundleExecutable": "dpmed-gui",
        "CFBundleIconFile": "dpmed.icns",
        "CFBundlePackageType": "APPL",
        "CFBundleInfoDictionaryVersion": "6.0",
        "CFBundleVersion": version,
        "CFBundleShortVersionString": version,
        "LSMinimumSystemVersion": OLDEST_MACOS,
        "LSApplicationCategoryType": "public.app-category.medical",
        "NSPrincipalClass": "NSApplication",
        "NSHighResolutionCapable": True,
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": "dpmed project",
                "CFBundleTypeRole": "Editor",
                "CFBundleTypeIconFile": "dpmed.icns",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [PROJECT_TYPE],
            },
            # Lets a data file be dropped on the Dock's icon, without claiming its type.
            {
                "CFBundleTypeName": "Data",
                "CFBundleTypeRole": "Viewer",
                "LSHandlerRank": "None",
                "LSItemContentTypes": ["public.data"],
            },
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": PROJECT_TYPE,
                "UTTypeDescription": "dpmed project",
                "UTTypeConformsTo": ["public.data", "public.content"],
                "UTTypeIconFile": "dpmed.icns",
                "UTTypeTagSpecification": {"public.filename-extension": ["dpmed"]},
            }
        ],
    }


def drop_intel_code(path: Path) -> None:
    """Each slice of a universal binary is a whole file with its own signature, so its bytes are kept as they are."""
    contents = path.read_bytes()
    if contents.startswith(_UNIVERSAL):
        (slices,) = struct.unpack_from(">I", contents, 4)
        for processor, _, start, size, _ in struct.iter_unpack(">5I", contents[8 : 8 + 20 * slices]):
            if processor == _ARM64:
                path.write_bytes(contents[start : start + size])


def _for_anyone(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    mode = 0o755 if entry.mode & stat.S_IXUSR else 0o644
    return entry.replace(mode=mode, mtime=int(entry.mtime), uid=0, gid=0, uname="", gname="", deep=False)


def build_macos(product: Product, laid_out: Path) -> Path:
    app = laid_out / "dpmed.app"
    contents, resources = app / "Contents", app / "Contents" / "Resources"
    lay_out_runtime(MACOS, product.wheel, resources / "runtime")
    for path in files_in(resources):
        drop_intel_code(path)
    for command in ("dpmed", "dpmed-gui"):
        # The padding leaves codesign room for a full signature.
        place, padding = contents / "MacOS" / command, "-Wl,-headerpad_max_install_names"
        product.compile_launcher(MACOS, command, place, f"lib/libpython{PYTHON}.dylib", padding)
    Image.open(product.icon).save(resources / "dpmed.icns")
    write_notices(MACOS, product, resources / "runtime", resources)
    (contents / "Info.plist").write_bytes(plistlib.dumps(property_list(product.version)))
    download = DIST / f"dpmed-{product.version}-macOS-arm64.tar.xz"
    with tarfile.open(download, "w:xz", preset=3) as archive:
        archive.add(app, app.name, filter=_for_anyone)
    return download

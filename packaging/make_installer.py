# /// script
# requires-python = "==3.11.*"
# dependencies = ["pillow==13.0.0", "platformdirs", "ziglang==0.17.1"]
# ///
"""Build an installer of the last commit into dist/, on Debian or Ubuntu: `uv run packaging/make_installer.py windows`.

It needs micromamba, and for Windows the nsis package.
"""

import argparse
import hashlib
import shutil
import zlib
from collections import Counter
from pathlib import Path

from macos_app import build_macos
from product import export_product
from targets import DIST, TARGETS, WINDOWS, WORK, files_in
from windows_setup import build_windows

LARGEST_DOWNLOAD = 200e6


def print_sizes(laid_out: Path, download: Path) -> None:
    """Each part's share of the download is estimated from how well it deflates."""
    installed, deflated = Counter[str](), Counter[str]()
    for path in (path for path in files_in(laid_out) if not path.is_symlink()):
        inside = path.as_posix().partition("site-packages/")[2]
        part = inside.split("/")[0].removesuffix(".libs") or "Python"
        installed[part] += path.stat().st_size
        deflated[part] += len(zlib.compress(path.read_bytes(), 1))
    size = download.stat().st_size
    print(f"{download}: {size / 1e6:.0f} MB, and {installed.total() / 1e6:.0f} MB installed")
    for part, share in deflated.most_common(10):
        print(f"  {part:12} {share / deflated.total():4.0%} of the download, {installed[part] / 1e6:4.0f} MB installed")


def write_checksums() -> None:
    downloads = sorted(path for path in DIST.glob("dpmed-*") if path.is_file())
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in downloads]
    (DIST / "SHA256SUMS.txt").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--quick", action="store_true", help="compress Setup.exe lightly, for trying things out")
    options = parser.parse_args()
    target, scratch = TARGETS[options.target], WORK / options.target
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    DIST.mkdir(exist_ok=True)
    product, laid_out = export_product(scratch), scratch / "files"
    if target is WINDOWS:
        download = build_windows(product, laid_out, quick=options.quick)
    else:
        download = build_macos(product, laid_out)
    write_checksums()
    print_sizes(laid_out, download)
    if download.stat().st_size > LARGEST_DOWNLOAD and not options.quick:
        raise SystemExit(f"The download has grown past {LARGEST_DOWNLOAD / 1e6:.0f} MB. See packaging/trim.py.")


if __name__ == "__main__":
    main()

"""Taking out of the runtime what dpmed never loads."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from targets import Target

QT_MODULES = {"Core", "DBus", "Gui", "OpenGL", "OpenGLWidgets", "PrintSupport", "Svg", "SvgWidgets", "Test", "Widgets"}
QT_PLUGINS = {"qcocoa", "qmacstyle", "qmodernwindowsstyle", "qoffscreen", "qsvg", "qsvgicon", "qwindows"}

# Glob patterns, a line for each library.
STANDARD_LIBRARY = """
    config-* curses ensurepip idlelib lib2to3 msilib pydoc_data sqlite3 test tkinter turtle.py turtledemo venv
    **/__pycache__ */test */tests
"""
EXTENSION_MODULES = (
    "_ctypes_test* _curses* _dbm* _msi* _sqlite3* _test* _tkinter* _xx* nis.* readline.* xxlimited* *.ico"
)
LIBRARIES = """
    bin share .lock
    **/tests **/*.lib **/*.a **/*.pyx **/*.pxd **/*.pxi fontTools/**/*.c
    numpy/**/*.pyi numpy/_core/include numpy/distutils numpy/random/_examples
    numba/np/ufunc/omppool* numba/np/ufunc/tbbpool* numba/pycc
    scipy/cluster scipy/datasets scipy/io scipy/odr
    pyarrow/include pyarrow/includes pyarrow/src pyarrow/*flight* pyarrow/_substrait* pyarrow/*substrait.dll
    pyarrow/*_s3* pyarrow/*_gcs* pyarrow/*_azure* pyarrow/*_tests.* pyarrow/lib*[a-z].dylib pyarrow/lib*.0.0.dylib
    matplotlib/mpl-data/sample_data matplotlib/backends/web_backend matplotlib/backends/_tkagg*
    PIL/_avif* PIL/_imagingtk* PIL/.dylibs/libavif*
    lxml/includes lxml/objectify* lxml/isoschematron
    pyqtgraph/examples pyqtgraph/opengl
    qtawesome/fonts/[!m]* qtawesome/fonts/materialdesignicons5*
    PySide6/*.pyi PySide6/*.exe PySide6/*.app PySide6/*qml* PySide6/lupdate PySide6/lrelease PySide6/opengl32sw.dll
    PySide6/doc PySide6/glue PySide6/include PySide6/scripts PySide6/typesystems
    PySide6/**/metatypes PySide6/**/qml PySide6/resources PySide6/**/translations PySide6/Qt/libexec
"""
# Qt's copies of Microsoft's runtime are older than LLVM and Arrow need, and whichever copy loads first serves all.
OLDER_RUNTIME = "PySide6/*140*.dll shiboken6/*140*.dll"
UNUSED_RUNTIME = "concrt140.dll vcamp140.dll vccorlib140.dll"


def _matching(folder: Path, patterns: str) -> list[Path]:
    return [path for pattern in patterns.split() for path in folder.glob(pattern)]


def _unused_qt(pyside: Path) -> Iterator[Path]:
    for path in _matching(pyside, "Qt*.pyd Qt*.so Qt6*.dll Qt/lib/*.framework"):
        if re.sub(r"^Qt6?|\..*", "", path.name) not in QT_MODULES:
            yield path
    for path in pyside.glob("**/plugins/*/*"):
        if path.stem.removeprefix("lib") not in QT_PLUGINS:
            yield path


def trim(target: Target, runtime: Path) -> None:
    standard, libraries = runtime / target.standard_library, runtime / target.site_packages
    unused = [
        *_matching(standard, STANDARD_LIBRARY),
        *_matching(standard / "lib-dynload", EXTENSION_MODULES),
        *_matching(runtime / "DLLs", EXTENSION_MODULES),
        *_matching(runtime, UNUSED_RUNTIME),
        *_matching(libraries, f"{LIBRARIES} {OLDER_RUNTIME}"),
        *_unused_qt(libraries / "PySide6"),
    ]
    for path in unused:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    for folder in sorted(runtime.rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()

"""Compiling numerical kernels, with a cache that cannot go stale."""

import hashlib
import inspect
import shutil
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from pickle import UnpicklingError
from tempfile import TemporaryFile
from threading import Lock
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning.
_ARITHMETIC = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {"fastmath": _ARITHMETIC, "error_model": "numpy"}
_STEP: dict[str, Any] = {"no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
_CONFIG_LOCK = Lock()
_SHARED_STEPS = [Path(__file__).with_name(folder) for folder in ("numerics", "standardise")]


@cache
def _cache_folder(package: Path) -> str:
    """numba notices a change only in a kernel's own file, so the folder is named for all files that it may call."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    own = [package, package.parent] if package.parents[1].name == "models" else [package]
    for source in sorted(file for folder in (*own, *_SHARED_STEPS) for file in folder.glob("*.py")):
        digest.update(source.read_bytes())
    return str(platformdirs.user_cache_path("dpmed", appauthor=False) / "kernels" / digest.hexdigest()[:16])


def _compiled(function: Function, **options: Any) -> Function:
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def _cached_in(folder: str, function: Function) -> Function:
    """Raises OSError if the folder cannot be written, where numba would turn to one that can go stale."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()
    config: Any = numba.config
    with _CONFIG_LOCK:
        shared_folder, config.CACHE_DIR = config.CACHE_DIR, folder
        try:
            return _compiled(function, nogil=True, cache=True)
        finally:
            config.CACHE_DIR = shared_folder


def kernel(function: Function) -> Function:
    """Compile a function that only Python calls, and that releases the GIL.

    It may call steps in its own folder, in its model's, in `numerics` and in `standardise`.
    """
    folder, uncached = _cache_folder(Path(inspect.getfile(function)).parent), _compiled(function, nogil=True)
    try:
        chosen = _cached_in(folder, function)
    except OSError:
        return uncached

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal chosen
        try:
            return chosen(*arguments)
        except (OSError, EOFError, UnpicklingError):
            # numba lets a full disk or a damaged cache through, and the second would stop every later run too.
            shutil.rmtree(folder, ignore_errors=True)
            chosen = uncached
            return uncached(*arguments)

    return cast(Function, call)


def step(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates nothing.

    It is inlined and counts no references, since a call that passes a state of many arrays costs more than a small
    step's work. So only another step may take an array from it: a kernel would free that. Leaving out its Python
    wrappers shortens the first run.
    """
    return _compiled(function, no_cpython_wrapper=True, **_STEP)


def large_step(function: Function) -> Function:
    """A step whose work dwarfs a call, and which is compiled once however many places call it."""
    return _compiled(function, no_cpython_wrapper=True, **_STEP | {"forceinline": False})


def implements(generic: Callable[..., Any], kind: type) -> Callable[[Function], Function]:
    """Make a step the body of `generic` wherever a kernel calls that with a named tuple of this class first.

    The choice is made in compiling, so a kernel holds only the code of the kind that it runs.
    """

    def register(function: Function) -> Function:
        def choose(first: Any, *_: Any) -> Function | None:
            return function if getattr(first, "instance_class", None) is kind else None

        overload(generic, jit_options=cast(Any, _OPTIONS | _STEP), strict=False)(choose)
        return function

    return register

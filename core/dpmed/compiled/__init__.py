"""Compiling numerical kernels, and the steps that they call."""

import inspect
import shutil
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload

from dpmed.compiled.cache import cache_folder, in_our_cache
from dpmed.compiled.linked_only import LinkedOnly

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning.
_ARITHMETIC = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {"fastmath": _ARITHMETIC, "error_model": "numpy"}
_STEP: dict[str, Any] = {"no_cfunc_wrapper": True, "forceinline": True, "_nrt": False, "pipeline_class": LinkedOnly}


def _compiled(function: Function, **options: Any) -> Function:
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def kernel(function: Function) -> Function:
    """Compile a function that only Python calls, and that releases the GIL.

    It may call steps in its own folder, in its model's, in `numerics` and in `standardise`.
    """
    uncached = _compiled(function, nogil=True)
    try:
        with in_our_cache():
            chosen = _compiled(function, nogil=True, cache=True)
    except RuntimeError:  # the folder cannot be written
        return uncached

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal chosen
        try:
            return chosen(*arguments)
        except (OSError, EOFError, UnpicklingError):
            # numba lets a full disk or a damaged cache through, and the second would stop every later run too.
            shutil.rmtree(cache_folder(Path(inspect.getfile(function)).parent), ignore_errors=True)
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

"""A numba pipeline for functions that are only ever linked into others.

numba makes machine code for every function, with all that it calls, so a step five calls deep is built five times
and four are never run. Leaving those out takes two fifths off a sampler's first compilation.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _WithoutEngine:
    """A code generator that has no machine code in which to note a function's environment."""

    def __init__(self, codegen: Any) -> None:
        self.codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self.codegen, name)

    def set_env(self, *_: Any) -> None:
        pass


class _Library(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        return _WithoutEngine(super().codegen)

    def _finalize_final_module(self) -> None:
        self._finalized = True


class LinkedOnly(Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        super().__init__(typing, target, _Library(target.codegen(), "step"), *others)

"""Calling a function in another Python, for work that could crash this one or hold its GIL for long.

multiprocessing would run the user's script again in the child, unless that has a guard on `__name__`.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name
from typing import IO, Any, Self

from dpmed.errors import InputError

EXIT_SECONDS = 5


class ChildFailed(RuntimeError):
    """The function raised an error, whose text this holds."""


class ChildEnded(ChildFailed):
    """The process crashed or was killed."""

    def __init__(self, status: int | None) -> None:
        super().__init__(f"A child process ended with status {status}.")
        self.status = status


def _write(stream: IO[bytes], message: Any) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


class Child:
    """A process for one call. It finds the modules that this process finds, and adds no folder of its own."""

    def __init__(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def call(
        self, function: str, *arguments: Any, listener: Callable[..., object] = lambda *_: None, **keywords: Any
    ) -> Any:
        """`function` is named as "module:name", so that only the child imports it.

        `listener` is called with whatever the child gives to `send`. An `InputError` or `MemoryError` comes as it is.
        """
        self.tell((function, arguments, keywords))
        while True:
            try:
                kind, content = pickle.load(self._process.stdout)
            except (EOFError, pickle.UnpicklingError):
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(EXIT_SECONDS)
                raise ChildEnded(self._process.returncode) from None
            if kind == "returned":
                return content
            if kind == "raised":
                raise content
            listener(*content)

    def tell(self, message: Any) -> None:
        """For the child's `receive`."""
        with suppress(OSError):  # it has ended, which `call` will find
            _write(self._process.stdin, message)

    def kill(self) -> None:
        self._process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError), self._process:  # closing its input fails if some was never read
            self.kill()


@cache
def _to_parent() -> IO[bytes]:
    """Standard output, taken from whatever else may print."""
    stream = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return stream


def send(*message: Any) -> None:
    """In a child, call the parent's `listener`. It may be passed to the child as a callback."""
    _write(_to_parent(), ("sent", message))


def receive() -> Any:
    """In a child, wait for the parent's `tell`."""
    return pickle.load(sys.stdin.buffer)


def _serve() -> None:
    answers = _to_parent()
    function, arguments, keywords = receive()
    try:
        answer = "returned", resolve_name(function)(*arguments, **keywords)
    except InputError as error:
        answer = "raised", error
    except MemoryError:
        answer = "raised", MemoryError()
    except BaseException as error:  # a panic in Rust is not an Exception, and a library's errors may not pickle
        answer = "raised", ChildFailed(str(error))
    _write(answers, answer)

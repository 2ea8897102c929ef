"""Where compiled kernels are kept, so that they cannot go stale."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numba
import platformdirs
from numba.core.caching import UserWideCacheLocator

_CALLED_BY_ALL = [Path(__file__).parents[1] / folder for folder in ("compiled", "numerics", "standardise")]
_CONFIG_LOCK = Lock()


@cache
def cache_folder(package: Path) -> Path:
    """numba notices a change only in a kernel's own file, so the folder is named for all files that it may call.

    It is not named for their place, so a copy of dpmed that is moved or installed again need not compile.
    """
    digest = hashlib.sha256(numba.__version__.encode())
    own = [package, package.parent] if package.parents[1].name == "models" else [package]
    for source in (file for folder in (*own, *_CALLED_BY_ALL) for file in sorted(folder.glob("*.py"))):
        digest.update(source.read_bytes())
    return platformdirs.user_cache_path("dpmed", appauthor=False) / "kernels" / digest.hexdigest()[:16]


class KernelLocator(UserWideCacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self.folder = cache_folder(Path(file).parent)

    def get_cache_path(self) -> str:
        return str(self.folder)


@contextmanager
def in_our_cache() -> Iterator[None]:
    """For functions that are declared meanwhile. Other programs' functions keep numba's own cache."""
    config: Any = numba.config
    with _CONFIG_LOCK:
        usual, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.{KernelLocator.__name__}"
        try:
            yield
        finally:
            config.CACHE_LOCATOR_CLASSES = usual

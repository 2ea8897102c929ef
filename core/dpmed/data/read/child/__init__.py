"""What runs in the process of a compiled parser. It imports little, so that it starts fast."""

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

Send = Callable[[str, Any], None]


def parse(job: str, most_memory: int, *arguments: Any) -> None:
    """`run` in the module of that name."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold participant data
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (most_memory, most_memory))
    import_module(f"{__name__}.{job}").run(*arguments)

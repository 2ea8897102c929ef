"""Small pieces of English that messages and reports share."""

import re
from collections.abc import Iterable


def listed(items: Iterable[object], most: int = 8) -> str:
    """Such as "a, b and c", cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(items: Iterable[object], most: int = 8) -> str:
    return listed((f"“{item}”" for item in items), most)


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def people(number: int) -> str:
    return counted(number, "person", "people")


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def shown(text: object) -> str:
    """Without the control characters by which a cell or a column's name could drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))

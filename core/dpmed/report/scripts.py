"""An analysis as a Python script or a command line that repeats it."""

import json
import os
import re
import shlex
import subprocess
from contextlib import suppress
from typing import Any, Literal

from dpmed.errors import InputError
from dpmed.spec import Sensitivity, Spec

Shell = Literal["posix", "powershell"]
_FIRST = ("treatment", "pool", "control", "active", "mediator", "outcome", "event", "covariates")
_BY_NAME = ("pool", "labels", "arm_labels", "units")


def chosen_settings(spec: Spec) -> dict[str, Any]:
    """Those that differ from their defaults, as plain JSON values, with the roles first."""
    chosen = spec.model_dump(mode="json", exclude_defaults=True)
    return {name: chosen[name] for name in _FIRST if name in chosen} | chosen


def python_script(spec: Spec, data: str | os.PathLike[str]) -> str:
    """Pass a result's spec, which holds the seed that was used. `repr` keeps users' text as text."""
    lines = ["import dpmed", "", "result = dpmed.analyze(", f"    {os.fspath(data)!r},"]
    for name, value in chosen_settings(spec).items():
        if isinstance(value, list) and len(value) == 1 and name in ("mediator", "active"):
            value = value[0]
        lines.append(f"    {name}={value!r},")
    return "\n".join([*lines, ")", "print(result)", ""])


def _words_of(name: str, mapping: dict[str, Any]) -> str | list[str]:
    """NAME=TEXT for each where that reads back the same, and otherwise JSON."""
    words = [f"{key}={','.join(own) if isinstance(own, list) else own}" for key, own in mapping.items()]
    with suppress(InputError):
        if Spec.checked({name: words}) == Spec.checked({name: mapping}):
            return words
    return _json(mapping)


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _flags(name: str, value: Any) -> list[str]:
    flag = f"--{name.replace('_', '-')}"
    if isinstance(value, bool):
        return [flag if value else f"--no-{flag[2:]}"]
    if isinstance(value, dict):
        value = _words_of(name, value) if name in _BY_NAME else _json(value)
    elif isinstance(value, list) and name in Sensitivity.model_fields and name not in ("missing_shift", "fixed_at"):
        value = ":".join(map(str, value))
    if isinstance(value, list) and not any(isinstance(each, str) and each.startswith("-") for each in value):
        return [flag, *map(str, value)]
    # Joined to its flag, a value that starts with a hyphen cannot be taken for another flag.
    words = map(str, value if isinstance(value, list) else [value])
    return [part for word in words for part in ([f"{flag}={word}"] if word.startswith("-") else [flag, word])]


def command_words(spec: Spec, data: str | os.PathLike[str]) -> list[str]:
    path = os.fspath(data)
    flags = [word for name, value in chosen_settings(spec).items() for word in _flags(name, value)]
    return ["dpmed", "analyze", f"./{path}" if path.startswith("-") else path, *flags]


def _powershell_quote(word: str) -> str:
    if re.fullmatch(r"(--)?[A-Za-z][\w-]*", word, re.ASCII):
        return word
    # PowerShell also closes a string at a typographic single quote.
    return "'" + re.sub("['‘’‚‛]", lambda quote: quote[0] * 2, word) + "'"


def _powershell_line(words: list[str]) -> str:
    """PowerShell before 7.3 drops a word's inner quotes, and later ones would keep the backslashes that guard them.

    Start-Process hands its text to the program untouched in every version.
    """
    if not any(not word or '"' in word or word.endswith("\\") for word in words):
        return " ".join(map(_powershell_quote, words))
    arguments = _powershell_quote(subprocess.list2cmdline(words[1:]))
    return f"Start-Process {words[0]} -NoNewWindow -Wait -ArgumentList {arguments}"


def command_line(spec: Spec, data: str | os.PathLike[str], shell: Shell | None = None) -> str:
    """Quoted for this system's shell: PowerShell on Windows."""
    shell = shell or ("powershell" if os.name == "nt" else "posix")
    return (_powershell_line if shell == "powershell" else shlex.join)(command_words(spec, data))

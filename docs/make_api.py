"""Write api.md from the signatures and docstrings: python docs/make_api.py"""

import ast
import doctest
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dpmed
from dpmed.outcomes import FAMILIES

PAGE = Path(__file__).with_name("api.md")
OUTCOME_TYPES = ", ".join(f"`{name}`" for name in FAMILIES)
INTRODUCTION = f"""# API reference

This page is made from the docstrings, by `python docs/make_api.py`. [Worked examples](examples.md) show the
calls in use, and [the command line](interfaces.md) takes the same settings.

In the signatures, `Names` is one column or a list, `Level` a column's value or its label, and `Levels` one or a list.
An `OutcomeType` is the name of [a kind of outcome](outcomes.md): {OUTCOME_TYPES}.
A `Value` is a number or a (low, high) range. `SensitivityKeywords` are the settings of `analyze` from `scale` to
`group_size`, and `NoRefitKeywords` those from `labels` to `group_size`."""
FUNCTIONS = ("analyze", "load", "power", "plan_trial", "implied_effects", "load_plan")
CLASSES = ("Result", "Planned", "InputError", "Spec", "Protocol")
# What reports and the window ask of a result, and users need not.
INTERNAL = re.compile(r"_|has_|(of|family|fit|whole_fits|levels_of|name_of|subgroup_fits|with_spec)$")
WIDEST_SIGNATURE = 80


def signature(function: Any) -> str:
    """As the source has it, since that keeps the short names of types."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    assert definition.returns
    # A comma within a type or a default is followed by no annotated name.
    arguments = re.split(r", (?=\*|\w+:)", ast.unparse(definition.args))
    arguments = [each.replace("=", " = ", 1) for each in arguments if each not in ("self", "")]
    returns = ast.unparse(definition.returns).strip("'")
    line = f"{definition.name}({', '.join(arguments)}) -> {returns}"
    listed = "".join(f"    {each},\n" for each in arguments)
    return line if len(line) <= WIDEST_SIGNATURE else f"{definition.name}(\n{listed}) -> {returns}"


def entries(section: str) -> str:
    """Of names, each with its indented description."""
    found = re.findall(r"^(\S.*)\n((?: +.*\n?)+)", section, re.MULTILINE)
    return "\n".join(f"- `{names.replace(', ', '`, `')}`: {' '.join(text.split())}" for names, text in found)


def example(section: str) -> str:
    script = "".join(each.source for each in doctest.DocTestParser().get_examples(section))
    return f"{section.partition('>>>')[0]}```python\nimport dpmed\n\n{script}```"


def described(thing: Any) -> Iterator[str]:
    """A docstring in NumPy's style, as paragraphs."""
    assert thing.__doc__, f"{thing} has no docstring"
    opening, *sections = re.split(r"\n\n(\w+)\n-+\n", inspect.cleandoc(thing.__doc__))
    yield opening
    for title, section in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        yield example(section) if title == "Examples" else entries(section)


def entry(heading: str, thing: Any) -> Iterator[str]:
    yield heading
    if inspect.isfunction(thing):
        yield f"```text\n{signature(thing)}\n```"
    yield from described(thing)


def members(owner: type) -> dict[str, Any]:
    """A result's include those of the class that it extends."""
    found = vars(owner) | (vars(owner.__mro__[1]) if owner is dpmed.Result else {})
    offered = {name: each for name, each in found.items() if inspect.isfunction(each) or isinstance(each, property)}
    return {name: offered[name] for name in sorted(offered) if not INTERNAL.match(name)}


def paragraphs() -> Iterator[str]:
    yield INTRODUCTION
    for name in FUNCTIONS:
        yield from entry(f"## dpmed.{name}", getattr(dpmed, name))
    for name in CLASSES:
        yield from entry(f"## dpmed.{name}", owner := getattr(dpmed, name))
        for member, thing in members(owner).items() if name in ("Result", "Planned") else ():
            yield from entry(f"### {name}.{member}", thing)


def reference() -> str:
    return "\n\n".join(paragraphs()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")

"""Making a command's flags from groups of settings, so that flags and arguments cannot drift apart."""

import inspect
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from cyclopts import Group, Parameter

from dpmed.spec import Sensitivity, Settings

Command = TypeVar("Command", bound=Callable[..., Any])


def _flag_type(annotation: Any) -> Any:
    """Values reach the spec as text wherever they can, so that it alone judges them and words the errors."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _flag_type(parts[0])
    if origin in (Union, UnionType):
        kinds = [part for part in parts if part is not NoneType]
        return _flag_type(kinds[0]) if len(kinds) == 1 else str
    if origin is dict:
        return list[str]
    if origin is tuple:
        return list[str] if Ellipsis in parts else tuple[(str,) * len(parts)]  # type: ignore[misc]
    return annotation if origin is Literal or annotation is bool else str


def _flag(name: str, field: Any, group: Group) -> inspect.Parameter:
    kind, default = _flag_type(field.annotation), None if field.default_factory else field.default
    shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
    text = " ".join((field.description or "").split()) + ("" if shown in (None, "") else f" Default: {shown}.")
    # A range such as -0.5:0.5 would otherwise be taken for a flag.
    is_range = kind is str and name in Sensitivity.model_fields
    flag = Parameter(
        help=text, group=group, consume_multiple=kind == list[str], allow_leading_hyphen=is_range, show_default=False
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, flag]
    )


def with_flags(groups: dict[str, type[Settings]]) -> Callable[[Command], Command]:
    """Give a command that takes `**settings` a flag for each field, under the first group that has it.

    Only the flags that the user gave reach `settings`.
    """

    def decorate(command: Command) -> Command:
        signature, flags = inspect.signature(command), {}
        for title, settings in groups.items():
            group = Group.create_ordered(title)
            for name, field in settings.model_fields.items():
                if name not in flags and name != "version":
                    flags[name] = _flag(name, field, group)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        command.__signature__ = signature.replace(parameters=[*own, *flags.values()])  # type: ignore[attr-defined]
        command.__annotations__ |= {name: flag.annotation for name, flag in flags.items()}
        return command

    return decorate

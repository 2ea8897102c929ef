"""What every group of settings shares: it is frozen, strict, and explains its errors."""

import json
import reprlib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from dpmed.errors import InputError

# By pydantic's type of error, or its first word.
_RULES = {
    "bool": "true or false",
    "dict": "a mapping from names",
    "finite_number": "a finite number",
    "float": "a number",
    "greater_than": "above {gt}",
    "greater_than_equal": "{ge} or more",
    "int": "a whole number",
    "less_than": "below {lt}",
    "less_than_equal": "{le} or less",
    "literal_error": "{expected}",
    "model": "a group of named settings",
    "string_too_long": "at most {max_length} characters long",
    "string_unicode": "valid Unicode",
    "string_type": "text",
    "tuple": "a list of values",
}
_BRIEFLY = reprlib.Repr()
_BRIEFLY.maxlevel, _BRIEFLY.maxstring = 2, 80


def label_of(value: Any) -> str:
    """A cell as users would type it, so that 1, 1.0 and "1" are one label."""
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{float(value):.15g}"
    return str(value).strip()


def is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _label(value: Any) -> Any:
    """A list or None is passed on to be refused, and not turned into text."""
    return value if value is None or is_several(value) else label_of(value)


def _several(value: Any) -> Any:
    if value is None:
        return ()
    return tuple(value) if is_several(value) and not isinstance(value, Mapping) else (value,)


def by_name(value: Any, form: str) -> Any:
    """A mapping keyed by labels. A terminal gives one JSON object, or a word of that `form`, NAME=…, for each key."""
    if value is None:
        return {}
    words = list(value) if is_several(value) and not isinstance(value, Mapping) else [value]
    if all(isinstance(word, str) for word in words):
        try:
            if len(words) == 1 and words[0].lstrip().startswith("{"):
                value = json.loads(words[0])
            else:
                return _once_each([word.split("=", 1) for word in words])
        except InputError:
            raise
        except ValueError:
            raise InputError(f"Each must be given as {form}, or all as one JSON object.") from None
    return _once_each(value.items()) if isinstance(value, Mapping) else value


def _once_each(pairs: Iterable[Any]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if (name := label_of(key)) in found:
            raise InputError(f"“{name}” is given twice.")
        found[name] = value
    return found


Label = Annotated[str, BeforeValidator(_label)]
Labels = Annotated[tuple[Label, ...], BeforeValidator(_several)]
Columns = Annotated[tuple[str, ...], BeforeValidator(_several)]


class Settings(BaseModel):
    """Field docstrings are the help that the command line and the window show."""

    # A limit on text also makes pydantic check that it is valid Unicode.
    model_config = ConfigDict(
        str_max_length=32_767,
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """These settings, or an InputError for the first that is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise as_input_error(error, cls.model_fields) from None
        except (OverflowError, RecursionError):
            raise InputError("A setting holds a number that is too large, or lists within too many lists.") from None
        except UnicodeError:
            raise InputError("A setting holds a character that is not valid Unicode.") from None

    def replace(self, **changes: Any) -> Self:
        """A changed copy. Unlike `model_copy`, it is validated."""
        return self.checked(dict(self) | changes)


def _rule(fault: Any) -> str:
    """What the value must be, in our words."""
    limits = {
        name: f"{limit:,}".removesuffix(".0") if isinstance(limit, Real) else limit
        for name, limit in fault.get("ctx", {}).items()
    }
    kind = fault["type"]
    rule = _RULES.get(kind) or _RULES.get(kind.partition("_")[0])
    return f" It must be {rule.format(**limits)}." if rule else ""


def as_input_error(error: ValidationError, known: Iterable[str] = ()) -> InputError:
    """A misspelt setting is told the nearest of those `known`."""
    fault = error.errors()[0]
    kind, place, context = fault["type"], fault["loc"], fault.get("ctx", {})
    field = str(place[0]) if place else None
    if isinstance(cause := context.get("error"), InputError):
        return InputError(cause.text, field=cause.field or field, fix=cause.fix)
    setting = ".".join(part for part in place if isinstance(part, str)) or "The settings"
    if kind == "extra_forbidden":
        near = get_close_matches(setting.lower(), list(known), n=1) if len(place) == 1 else []
        fix = f"Did you mean {near[0]}?" if near else None
        return InputError(f"There is no setting called {setting}.", field=field, fix=fix)
    if kind == "missing":
        text = f"{setting} has too few values." if isinstance(place[-1], int) else f"{setting} must be given."
    elif kind == "too_long":
        text = f"{setting} takes at most {context['max_length']:,} values."
    else:
        given = fault["input"]
        shown = _BRIEFLY.repr(float(given) if isinstance(given, float) else given)  # and not "np.float64(1.0)"
        text = f"{setting} cannot be {shown}.{_rule(fault)}"
    return InputError(text, field=field)

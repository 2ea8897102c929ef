"""What every group of settings shares: it is frozen, strict, and explains its errors."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from dpmed.errors import InputError


def label_of(value: Any) -> str:
    """A cell as users would type it, so that 1, 1.0 and "1" are one label."""
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{float(value):.15g}"
    return str(value).strip()


def _several(value: Any) -> Any:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


Label = Annotated[str, BeforeValidator(label_of)]
Labels = Annotated[tuple[Label, ...], BeforeValidator(_several)]
Columns = Annotated[tuple[str, ...], BeforeValidator(_several)]


class Settings(BaseModel):
    """Field docstrings are the help that the command line and the window show."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """These settings, or an InputError for the first that is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise as_input_error(error) from None

    def replace(self, **changes: Any) -> Self:
        """A changed copy. Unlike `model_copy`, it is validated."""
        return self.checked(dict(self) | changes)


def as_input_error(error: ValidationError) -> InputError:
    first = error.errors()[0]
    field = str(first["loc"][0]) if first["loc"] else None
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(cause.text, field=cause.field or field, fix=cause.fix)
    setting = ".".join(str(part) for part in first["loc"] if str(part).isidentifier())
    if first["type"] == "extra_forbidden":
        return InputError(f"There is no setting called {setting}.", field=field)
    return InputError(f"{setting or 'The settings'} cannot be {first['input']!r}. {first['msg']}.", field=field)

"""How the analysis table is read and built from the user's files."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from dpmed.errors import InputError
from dpmed.spec.reading import Reading
from dpmed.spec.recipe import Recipe


def _recipe_in_file(value: Any) -> Any:
    if not isinstance(value, str | os.PathLike):
        return value
    inline = isinstance(value, str) and value.startswith("{")
    path = Path("given" if inline else value)
    try:
        return json.loads(str(value) if inline else path.read_bytes())
    except OSError as error:
        raise InputError(f"The recipe {path.name} could not be opened: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The recipe {path.name} is not valid JSON: {error}.") from None


class Source(Reading):
    build: Annotated[Recipe | None, BeforeValidator(_recipe_in_file)] = None
    """A recipe, as JSON or the file that holds it, for building one row per person from ADaM or other long tables."""

"""A spec as a small JSON file that names its data and holds none."""

import json
import os
from pathlib import Path

from dpmed.atomic import atomic_write
from dpmed.errors import InputError
from dpmed.spec import Spec

DATA_KEY = "data"


def save_spec(spec: Spec, data: str | os.PathLike[str], path: str | os.PathLike[str]) -> None:
    """Every setting is written, so that a change of defaults cannot change the analysis."""
    data, folder = Path(data).resolve(), Path(path).resolve().parent
    if data == Path(path).resolve():
        raise InputError(f"{data.name} is the data file, and is never written over.")
    named = data.relative_to(folder) if data.is_relative_to(folder) else data
    fields = {DATA_KEY: named.as_posix()} | spec.model_dump(mode="json")
    with atomic_write(path) as stream:
        stream.write(json.dumps(fields, indent=1, ensure_ascii=False).encode())


def open_spec(path: str | os.PathLike[str]) -> tuple[Spec, Path | None]:
    """The spec, and its data file if it names one. A relative name starts from the spec's own folder."""
    path = Path(path)
    try:
        fields = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path.name} could not be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not a spec, since it is not valid JSON: {error}.") from error
    if not isinstance(fields, dict):
        raise InputError(f"{path.name} is not a spec, since it holds no settings.")
    if isinstance(version := fields.get("version"), int) and version > Spec.model_fields["version"].default:
        raise InputError(f"{path.name} was saved by a newer dpmed.", fix="Upgrade dpmed to run it.")
    data = fields.pop(DATA_KEY, None)
    return Spec.checked(fields), path.parent / str(data) if data else None

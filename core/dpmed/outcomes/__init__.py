"""The kinds of outcome. Each is the `FAMILY` of the module that bears its name, and is asked whatever differs."""

from importlib import import_module
from typing import get_args

from dpmed.outcomes.family import Family
from dpmed.spec.roles import OutcomeType

FAMILIES: dict[str, Family] = {name: import_module(f"{__name__}.{name}").FAMILY for name in get_args(OutcomeType)}

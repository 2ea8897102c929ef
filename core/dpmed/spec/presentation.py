"""The user's own words, and the look of what is exported. Changing these needs no refit, and moves no estimate."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dpmed.errors import InputError
from dpmed.spec.base import Label, Labels, Settings, is_several, label_of

LONGEST_LABEL = 300


def _by_name(value: Any) -> Any:
    """From a mapping, or as a terminal gives it: NAME=TEXT for each, or one JSON object. A blank text is none."""
    if value is None:
        return {}
    pairs = list(value) if is_several(value) and not isinstance(value, Mapping) else [value]
    if all(isinstance(pair, str) for pair in pairs):
        try:
            value = json.loads(pairs[0]) if pairs and pairs[0].startswith("{") else dict(p.split("=", 1) for p in pairs)
        except ValueError:
            raise InputError("Each must be given as NAME=TEXT, or all as one JSON object.") from None
    if not isinstance(value, Mapping):
        return value
    return {label_of(name): text for name, text in value.items() if text is not None and label_of(text)}


Words = Annotated[dict[str, Annotated[Label, Field(max_length=LONGEST_LABEL)]], BeforeValidator(_by_name)]


class Presentation(Settings):
    labels: Words = Field(default_factory=dict)
    """What each column is called, as COLUMN=LABEL. By default, its label in the file, or else its name."""
    arm_labels: Words = Field(default_factory=dict)
    """What each arm is called, as ARM=LABEL."""
    units: Words = Field(default_factory=dict)
    """Each column's unit, as COLUMN=UNIT, such as weight=kg."""
    better: Literal["higher", "lower", "later", "sooner"] | None = None
    """Which outcome is better: higher or lower (a binary event counts as higher), or an event later or sooner."""
    title: Annotated[Label, Field(max_length=LONGEST_LABEL)] | None = None
    """The report's title. By default, one that names the arms, the mediator and the outcome."""
    authors: Labels = ()
    """The report's authors."""
    paper: Literal["a4", "letter"] = "a4"
    """The size of a report's pages."""

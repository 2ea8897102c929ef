"""The user's own words, and the look of what is exported. Changing these needs no refit, and moves no estimate."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from dpmed.errors import InputError
from dpmed.spec.base import Label, Labels, Settings, by_name, label_of
from dpmed.spec.figure_look import Looks

Better = Literal["higher", "lower", "later", "sooner"]
Paper = Literal["a4", "letter"]

LONGEST_LABEL = 300
SHARED_LABEL = "Two arms cannot both be called “{}”. To analyse them as one, pool them."


def _texts(given: Any) -> Any:
    """A blank text is none."""
    if not isinstance(texts := by_name(given, "NAME=TEXT"), dict):
        return texts
    return {name: text for name, text in texts.items() if text is not None and label_of(text)}


def _distinct(labels: dict[str, str]) -> dict[str, str]:
    for label, count in Counter(labels.values()).most_common(1):
        if count > 1:
            raise InputError(SHARED_LABEL.format(label))
    return labels


Words = Annotated[dict[str, Annotated[Label, Field(max_length=LONGEST_LABEL)]], BeforeValidator(_texts)]


class Presentation(Settings):
    labels: Words = Field(default_factory=dict)
    """What each column is called, as COLUMN=LABEL. By default, its label in the file, or else its name."""
    arm_labels: Annotated[Words, AfterValidator(_distinct)] = Field(default_factory=dict)
    """What each arm is called, as ARM=LABEL."""
    units: Words = Field(default_factory=dict)
    """Each column's unit, as COLUMN=UNIT, such as weight=kg."""
    better: Better | None = None
    """Which outcome is better: higher or lower (a binary event counts as higher), or an event later or sooner."""
    title: Annotated[Label, Field(max_length=LONGEST_LABEL)] | None = None
    """The report's title. By default, one that names the arms, the mediator and the outcome."""
    authors: Labels = ()
    """The report's authors."""
    paper: Paper = "a4"
    """The size of a report's pages."""
    figures: Looks = Field(default_factory=dict)
    """Each figure's title, axes, size and colours, as JSON such as {"forest": {"width": "one_column"}}."""

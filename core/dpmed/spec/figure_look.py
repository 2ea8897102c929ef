"""What the user may change of one figure."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from dpmed.errors import InputError
from dpmed.spec.base import Label, Settings, is_several
from dpmed.wording import listed

FIGURES = (
    "forest", "diagram", "densities", "outcome_curve", "histogram", "sensitivity_curve", "contour", "joint",
    "assumption5", "gains_and_losses", "traces", "ranks", "autocorrelation", "overlap", "mediator_fit", "outcome_fit",
    "other_models", "confounding_curve", "event_curves", "effects_through_time", "grade_bars", "cluster_means",
    "paths_figure", "moderation_figure", "moderated_links_figure", "controlled_figure", "controlled_curve_figure",
    "confounding_curves",
)  # fmt: skip
WIDTHS = {"one_column": 85.0, "two_columns": 170.0}  # mm
Coloured = Literal["total", "direct", "indirect", "control", "active", "extra", "warning"]
COLOURED: tuple[Coloured, ...] = get_args(Coloured)


def _colour(given: str) -> str:
    """As #rrggbb."""
    if re.fullmatch("#[0-9a-f]{6}", colour := given.strip().lower()):
        return colour
    from matplotlib.colors import CSS4_COLORS, to_hex  # slow to import

    if colour not in CSS4_COLORS and not re.fullmatch("#[0-9a-f]{3}", colour):
        raise InputError(f"“{given}” is not a colour.", fix="Give a code such as #005a94, or a name such as navy.")
    return to_hex(colour)


def _known_parts(colours: Any) -> Any:
    for name in colours if isinstance(colours, Mapping) else ():
        if name not in COLOURED:
            fix = f"The choices are {listed(COLOURED, len(COLOURED))}."
            raise InputError(f"Nothing in a figure is called “{name}”.", fix=fix)
    return colours


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[1] - ends[0] <= 1e-9 * max(map(abs, ends)):
        raise InputError(f"A range runs from low to high, and not from {ends[0]:g} to {ends[1]:g}.")
    return ends


def _preset(width: Any) -> Any:
    if isinstance(width, str) and width[:1].isalpha() and width not in WIDTHS:
        raise InputError(f"“{width}” is not a width.", fix=f"Give millimetres, {' or '.join(WIDTHS)}.")
    return WIDTHS.get(width, width) if isinstance(width, str) else width


Text = Annotated[Label, Field(max_length=300)]
End = Annotated[float, Field(ge=-1e12, le=1e12)]
Range = Annotated[tuple[End, End], AfterValidator(_rising)]
Colours = Annotated[dict[Coloured, Annotated[str, AfterValidator(_colour)]], BeforeValidator(_known_parts)]


class FigureLook(Settings):
    title: Text | None = None
    """Its caption in a report. Exported alone, a figure has a title only if one is given here."""
    x_label: Text | None = None
    """The words under the horizontal axis."""
    y_label: Text | None = None
    """The words beside the vertical axis."""
    x_range: Range | None = None
    """The ends of the horizontal axis, in the units that it shows."""
    y_range: Range | None = None
    """The ends of the vertical axis, in the units that it shows."""
    x_axis: str | None = None
    """The usual label of the axis that `x_label` and `x_range` are for, so that they never pass to another scale."""
    y_axis: str | None = None
    """The like for the vertical axis."""
    width: Annotated[float, Field(ge=80, le=300), BeforeValidator(_preset)] | None = None
    """In mm, or one_column (85) or two_columns (170, the default). Text keeps its size."""
    height: Annotated[float, Field(ge=25, le=300)] | None = None
    """In mm. By default, what the figure needs."""
    colours: Colours = Field(default_factory=dict)
    """By what is coloured, as a code such as #005a94 or a name such as navy."""
    grey: bool = False
    """Draw it in greys."""

    def amended(self, changes: Mapping[str, Any]) -> Self:
        """A new label or range is for the axis as it now is, and replaces those that were for a named one."""
        unset: dict[str, Any] = {}
        for side in "xy":
            if getattr(self, f"{side}_axis") is not None and {f"{side}_label", f"{side}_range"} & set(changes):
                unset |= dict.fromkeys((f"{side}_label", f"{side}_range", f"{side}_axis"))
        return self.replace(**unset | dict(changes))


def look_of(looks: Mapping[str, FigureLook], name: str) -> FigureLook:
    """The brief report's sensitivity figure follows the window's, unless it has a look of its own."""
    followed = "confounding_curve" if name == "confounding_curves" else name
    return looks.get(name) or looks.get(followed) or FigureLook()


def _by_figure(value: Any) -> Any:
    """From a mapping, or from JSON as a terminal gives it. A look that changes nothing is none."""
    if is_several(value) and not isinstance(value, Mapping):
        value = " ".join(map(str, value)) or None
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError:
            fix = 'An example is {"forest": {"width": "one_column"}}.'
            raise InputError("The figures' settings must be one JSON object.", fix=fix) from None
    if not isinstance(value, Mapping):
        return {} if value is None else value
    looks = {}
    for name, look in value.items():
        if name not in FIGURES:
            fix = f"The choices are {listed(FIGURES, len(FIGURES))}."
            raise InputError(f"There is no figure called “{name}”.", fix=fix)
        try:
            looks[name] = FigureLook.checked(look)
        except InputError as problem:
            raise InputError(f"In the figure {name}: {problem.text}", fix=problem.fix) from None
    return {name: look for name, look in looks.items() if look != FigureLook()}


Looks = Annotated[dict[str, FigureLook], BeforeValidator(_by_figure)]

"""The axes, bins and frame that figures share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import ceil, floor, log10
from textwrap import wrap
from typing import Any

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.data.trial import Trial, Variable
from dpmed.errors import InputError
from dpmed.numbers import brief
from dpmed.report.accounts import account_of
from dpmed.report.display import effect_display, mean_display
from dpmed.report.figures.model import Axis, Figure, Line, Panel, Role, Ticks
from dpmed.report.names import arms_line, outcome_measure
from dpmed.sensitivity.counterfactuals import refuse_without_one_scale
from dpmed.spec.figure_look import look_of
from dpmed.spec.sensitivity import Scale, is_additive

WITHHELD_MESSAGE = "These effects are withheld, since the arms overlap too little in the mediator."
TALLEST = 8.0  # inches, which leaves a page room for the caption
BLANK = Panel((), Axis(limits=(0, 1), ticks=()), Axis(limits=(0, 1), ticks=()), bare=True)  # an empty place in a grid
MOST_TICKS = 8
MOST_IN_TWO_COLUMNS = 10  # panels
LEVEL_CHARACTERS = 40  # across a panel of half the page's width
MOST_DECADES = 12
# Mantissas of the ticks of a log axis, from the finest to the coarsest.
LOG_TICKS = (
    np.arange(1, 10, 0.05),
    np.arange(1, 10, 0.1),
    (1, 1.2, 1.5, 2, 3, 4, 5, 6, 7, 8),
    (1, 1.5, 2, 3, 5, 7),
    (1, 2, 5),
    (1,),
)


def figure_of(fits: Sequence[Fit], name: str, title: str, panels: Iterable[Panel] = (), **rest: Any) -> Figure:
    """With the arms and their N, the fits' warnings, and the look that the user gave it."""
    look = look_of(fits[0].spec.figures, name)
    warnings = tuple(dict.fromkeys(warning for fit in fits for warning in fit.warnings))
    return Figure(name, look.title or title, tuple(panels), arms=arms_line(fits), warnings=warnings, look=look, **rest)


def side_by_side(figures: Sequence[Figure], fit: Fit, title: str) -> Figure:
    """Like figures as one, in two columns or, if they are many, in four. Those with nothing to draw are left out."""
    drawn = [each for each in figures if each.panels]
    if len(figures) == 1 or not drawn:
        return figures[0]
    panels, notes = [panel for each in drawn for panel in each.panels], dict.fromkeys(each.note for each in drawn)
    columns = 2 if len(panels) <= MOST_IN_TWO_COLUMNS else 4
    height = rows_height(ceil(len(panels) / columns), 2.4)
    return figure_of([fit], drawn[0].name, title, panels, columns=columns, note=" ".join(notes), height=height)


def of_each_mediator(fit: Fit, build: Callable[[Fit], Figure], title: str) -> Figure:
    """`build` draws one mediator, and `title` is for when there are several."""
    return side_by_side([build(each) for each in fit.along_each], fit, title)


def among_several(fit: Fit) -> bool:
    """Whether it has several mediators, or is one of `along_each` of a fit that has."""
    return len(fit.spec.mediator) > 1 and fit.spec.paths != "separate"


def outcome_label(trial: Trial) -> str:
    """For an axis of `outcome_values`."""
    measure, unit = outcome_measure(trial), mean_display(trial).unit
    return f"{measure} ({unit})" if unit and unit not in measure else measure


def outcome_values(trial: Trial, means: Any) -> np.ndarray:
    return mean_display(trial).factor * np.asarray(means, dtype=float)


def without_one_scale(trial: Trial, what: str) -> str:
    """Why a figure of the copula does not apply, if it does not."""
    try:
        refuse_without_one_scale(trial, what)
    except InputError as refusal:
        return refusal.text
    return ""


def rows_height(rows: int, usual: float) -> float:
    """Of a grid of panels, whose rows give way to keep it on a page for as long as they can be read."""
    return usual if rows == 1 else max(min(0.8 * usual * rows, TALLEST), 1.45 * rows)


def whiskers(x: np.ndarray, lower: np.ndarray, upper: np.ndarray, role: Role) -> Line:
    """Upright intervals, for values that no curve may join."""
    return Line(np.repeat(x, 3), np.column_stack([lower, upper, np.nan * lower]).ravel(), role, "", "solid")


def wrapped(text: str, width: int, lines: int = 3) -> str:
    """Text that is too long loses its middle, since names often differ only at their ends."""
    shown, kept = text, width * lines // 2
    while len(parts := wrap(shown, width)) > lines:
        kept -= 1
        shown = f"{text[:kept]}…{text[len(text) - kept :]}"
    return "\n".join(parts)


def padded(values: Any, margin: float = 0.06) -> tuple[float, float]:
    finite = np.asarray(values, dtype=float)
    finite = finite[np.isfinite(finite)]
    low, high = float(finite.min()), float(finite.max())
    room = margin * (high - low) or 0.5
    return low - room, high + room


def round_ticks(end: float, most: int = MOST_TICKS) -> Ticks:
    """From 0, in at most that many steps."""
    power = 10.0 ** floor(log10(end / most))
    step = next(size * power for size in (1, 2, 5, 10, 20) if size * power * most >= end)
    values = (float(f"{place * step:.12g}") for place in range(floor(end / step + 1e-9) + 1))
    return tuple((value, brief(value)) for value in values)


def log_axis(label: str, limits: tuple[float, float]) -> Axis:
    """`limits` are positions, and so already logarithms."""
    decades = range(floor(limits[0]), ceil(limits[1]) + 1)
    for mantissas in LOG_TICKS:
        values = [value for decade in decades for value in np.multiply(mantissas, 10.0**decade)]
        values = [value for value in values if limits[0] - 1e-9 <= log10(value) <= limits[1] + 1e-9]
        if len(values) <= MOST_TICKS:
            break
    values = values[:: ceil(len(values) / MOST_TICKS) or 1]
    ticks = tuple((log10(value), brief(value) if 1e-4 < value < 1e5 else f"{value:.0e}") for value in values)
    return Axis(label, limits, ticks or None, log=True)


def placed(trial: Trial, values: Any, scale: Scale) -> np.ndarray:
    """Effects as positions on their axis, in the unit of the tables. No effect is always at 0."""
    values = effect_display(trial, scale).factor * np.asarray(values, dtype=float)
    return values if is_additive(scale) else np.log10(values)


def effect_label(trial: Trial, scale: Scale) -> str:
    """With any horizon or threshold, and the unit."""
    shown = effect_display(trial, scale)
    return replace(shown, name=shown.name + account_of(trial).qualifier).title


def effect_axis(trial: Trial, scale: Scale, positions: Any, label: str = "") -> Axis:
    positions, label = np.append(positions, 0), label or effect_label(trial, scale)
    if is_additive(scale):
        return Axis(label, padded(positions))
    # A ratio to a mean that δ has pushed to zero would flatten all the rest.
    return log_axis(label, padded(positions[abs(positions) < MOST_DECADES]))


def levels_axis(label: str, names: Sequence[str], limits: tuple[float, float] | None) -> Axis:
    """Each is shown, since with no order none can be guessed. Names that do not fit are numbered, with a key."""
    width = LEVEL_CHARACTERS // len(names)
    if all(len(word) <= width for name in names for word in name.split()):
        ticks = tuple((float(at), wrapped(name, width, 3)) for at, name in enumerate(names))
        return Axis(label, limits, ticks, named=True)
    each = max(4 * LEVEL_CHARACTERS // len(names), 8)
    entries = (f"{at} {wrapped(name, each, 1)}".replace(" ", "\N{NO-BREAK SPACE}") for at, name in enumerate(names, 1))
    key = f"{wrapped(label, 30, 1)}: {'; '.join(entries)}"
    return Axis(key, limits, tuple((float(at), str(at + 1)) for at in range(len(names))), named=True)


def mediator_axis(trial: Trial, limits: tuple[float, float] | None = None, label: str | None = None) -> Axis:
    levels, values = trial.mediator.levels, trial.lattice.values
    label = trial.mediator.title if label is None else label
    if levels and trial.mediator.unordered:
        return levels_axis(label, levels, limits)
    is_exact = np.isin(values, trial.mediator.values).all()
    ticks = tuple((float(value), brief(value, 6)) for value in values) if len(values) <= 7 and is_exact else None
    if levels:
        every = ceil(len(levels) / MOST_TICKS)
        ticks = tuple((float(at), wrapped(levels[at], 12, 2)) for at in range(0, len(levels), every))
    return Axis(label, limits, ticks, named=bool(levels))


def equal_edges(variable: Variable, most: int) -> np.ndarray:
    """Edges of equal bins. On a lattice of equal steps, each bin holds the same number of steps."""
    values = np.unique(variable.values[variable.seen])
    if len(values) == 1:
        return values[0] + np.array([-0.5, 0.5])
    step, reach = np.diff(values).min(), values[-1] - values[0]
    # A score may be whole but for a few prorated values. Bins narrower than 1 would then leave false gaps.
    if np.mean(variable.values[variable.seen] % 1 == 0) > 0.8 and step < 1 < reach:
        values = np.unique(np.floor(values + 0.5))
        step, reach = 1.0, values[-1] - values[0]
    steps = (values - values[0]) / step
    if not np.allclose(steps, steps.round(), rtol=0, atol=1e-6):
        return np.linspace(values[0], values[-1], most + 1)
    width = step * ceil((reach / step + 1) / most - 1e-9)
    return values[0] - step / 2 + width * np.arange(ceil((reach + step) / width - 1e-9) + 1)


def membership(bins: np.ndarray, count: int) -> np.ndarray:
    """[cell, bin], for summing draws by bin."""
    return (bins[:, np.newaxis] == np.arange(count)).astype(np.float32)

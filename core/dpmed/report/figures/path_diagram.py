"""The mediation diagram: the mediators in a column, between the treatment and the outcome at its foot."""

from collections.abc import Sequence
from itertools import combinations
from math import ceil
from typing import Any, NamedTuple

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.data.trial import Mediator, Trial, Variable
from dpmed.estimands.natural import USUAL_EFFECTS
from dpmed.report.accounts import account_of
from dpmed.report.figures.diagram_words import Between, Links, link_words, links_note, uncapitalised
from dpmed.report.figures.estimates import effect_text, effects_note
from dpmed.report.figures.model import Axis, Figure, Layer, Panel, Role
from dpmed.report.figures.parts import TALLEST, figure_of
from dpmed.report.figures.sketch import LINE, PAD, Words, arrow, box, box_height, fitted, number, text_width, written
from dpmed.report.mediator_names import Component
from dpmed.report.names import EFFECTS, scale_name
from dpmed.spec import Sensitivity

NARROW, WIDE = 5.0, 6.66  # inches, as are the other lengths
END_BOX = 1.45  # the treatment's and the outcome's
EDGE, GAP, LANE = 0.02, 0.08, 0.045
MOST_IN_FULL = 4  # mediators in order, beyond which the links between them go in a grid
MOST_GRID_ROWS = 16
MOST_NAMED = 12


class Columns(NamedTuple):
    """Where things stand across the drawing."""

    width: float
    left: float  # of the mediators' boxes
    right: float
    frame: tuple[float, float]  # round them and the links between them
    trunks: list[float]  # of each mediator's arrows, from the nearer edge

    @property
    def room(self) -> float:
        """For an estimate, between the trunks and the frame."""
        return self.frame[0] - max(self.trunks) - 2 * GAP


def _columns(trial: Trial) -> Columns:
    count = len(trial.mediators)
    width, half, margin = (
        (WIDE, 1.12, GAP) if trial.several else (NARROW, 0.7, 0.0) if trial.has_one_scale else (WIDE, 0.95, 0.0)
    )
    lanes = 0.1 + LANE * (count - 3) if trial.ordered and count > 2 else 0.0
    step = min(0.14, 0.55 / count)
    trunks = [min(0.22 + 0.07 * count, 0.5) + step * (at - (count - 1) / 2) for at in range(count)]
    frame = width / 2 - half - margin - lanes / 4, width / 2 + half + margin + lanes / 4
    return Columns(width, frame[0] + margin, frame[1] - margin - lanes, frame, trunks)


def _named(heading: str, variables: Sequence[Variable], width: float) -> list[Words]:
    """As many as four lines hold, and a count of the rest."""
    names = [fitted(each.label, width - 0.1, 1)[0].text for each in variables[:MOST_NAMED]]
    while True:
        rest = f" and {len(variables) - len(names)} more" * (len(names) < len(variables))
        if len(lines := fitted(", ".join(names) + rest, width, 2 * MOST_NAMED)) <= 4:
            return [Words(heading, strong=True), *lines]
        names.pop()


def _baseline(trial: Trial, at: Columns, foot: float) -> list[Layer]:
    """Above the mediators, whose top is at 0. `foot` is the top of the outcome."""
    layers, bottom = list[Layer](), 0.24
    if trial.covariates:
        left, right = EDGE + END_BOX + 0.15, at.width - EDGE - END_BOX - 0.15
        lines = _named("Baseline covariates", trial.covariates, right - left - 2 * GAP)
        height, outer = box_height(lines), at.width - 0.12
        middle = bottom + height / 2
        layers += [
            *box(left, right, bottom + height, height, "muted", 0.0, lines),
            arrow([(at.width / 2, bottom), (at.width / 2, 0)], "muted", dashed=True),
            arrow([(right, middle), (outer, middle), (outer, foot)], "muted", dashed=True),
        ]
    if trial.moderator:
        label = fitted(trial.moderator.label, END_BOX - 2 * PAD, 3)
        lines = [Words("Moderator", strong=True), *label, Words("may change every link", "muted")]
        layers += box(EDGE, EDGE + END_BOX, bottom + box_height(lines), box_height(lines), "extra", 0.06, lines)
    return layers


def _mediator(
    mediator: Mediator, heading: Sequence[Words], links: Sequence[Links], at: Columns, top: float
) -> tuple[list[Layer], float, float]:
    """Its box and its links' estimates, with the height of its arrows and of its bottom."""
    before, after = at.frame[0] - GAP - 0.02, at.frame[1] + GAP
    estimates = [(number(each.first, at.room), number(each.second, at.room)) for each in links]
    layers, middle, height = list[Layer](), (at.left + at.right) / 2, box_height(heading)
    if not links[0].level:
        first, second = estimates[0]
        pieces = f"for {Component(mediator).step}".replace("” against “", "”\nagainst “").split("\n")
        step = [fitted(piece, at.room, 1, "muted")[0] for piece in pieces if links[0].second]
        above = LINE * max(len(first), len(second)) + 0.03
        height = max(height, above + (below := LINE * len(step) + 0.03))
        level = top - min(max(height / 2, above), height - below)
        layers += written(first, before, level + 0.02 + LINE * len(first), "right")
        layers += written(second, after, level + 0.02 + LINE * len(second), "left")
        layers += written(step, after, level - 0.02, "left")
        return [*box(at.left, at.right, top, height, "indirect", 0.09, heading), *layers], level, top - height
    level, y = top - height / 2, top - height
    layers += written(heading, middle, top - PAD)
    for each, (first, second) in zip(links, estimates, strict=True):
        layers += written(fitted(each.level, at.right - at.left - 2 * PAD, 1), middle, y)
        layers += [*written(first, before, y, "right"), *written(second, after, y, "left")]
        y -= LINE * max(len(first), len(second))
    return [*box(at.left, at.right, top, top - y + PAD, "indirect", 0.09), *layers], level, y - PAD


def _in_order(spans: Sequence[tuple[float, float]], at: Columns) -> list[Layer]:
    """An arrow from each mediator to each later one. Those that pass a box share their source's lane."""
    layers = list[Layer]()
    for source, target in combinations(range(len(spans)), 2):
        start, end = spans[source][1], spans[target][0]
        if target == source + 1:
            layers.append(arrow([(at.left + 0.12, start), (at.left + 0.12, end)], "ink"))
            continue
        lane, start, end = at.right + 0.13 + LANE * (len(spans) - 3 - source), start + 0.06, end - 0.06
        # The lane is drawn once, with the arrow that takes all of it, and the others branch off.
        points = [(at.right, start), (lane, start)] if target == len(spans) - 1 else [(lane, end + 0.08)]
        layers.append(arrow([*points, (lane, end), (at.right, end)], "ink", 0.04))
    return layers


def _grid(between: Sequence[Between], width: float, top: float) -> list[Layer]:
    """The links between mediators, as a triangle of estimates in as many blocks as its width needs."""
    cell = max(0.5, *(text_width(each.estimate, True) + 0.08 for each in between))
    sources = list(dict.fromkeys(each.source for each in between))
    across = ceil(len(sources) / ceil(len(sources) / ((width - 0.45) // cell)))
    heading = "Links between the mediators. Bold: the interval is clear of zero."
    layers = written([Words(heading, "muted")], width / 2, top)
    for start in range(0, len(sources), across):
        shown = sources[start : start + across]
        own = [each for each in between if each.source in shown]
        targets, left = list(dict.fromkeys(each.target for each in own)), (width - cell * len(shown) + 0.35) / 2
        top -= LINE + PAD
        for place, source in enumerate(shown, 1):
            layers += written([Words(f"from {source}", "muted")], left + cell * place, top, "right")
        layers += written([Words(f"to {target}", "muted") for target in targets], left, top - LINE, "right")
        for each in own:
            x, y = left + cell * (shown.index(each.source) + 1), top - LINE * (targets.index(each.target) + 1)
            layers += written([Words(each.estimate, strong=each.clear)], x, y, "right")
        top -= LINE * len(targets)
    return layers


def _column(
    trial: Trial, own: Sequence[Sequence[Words]], links: list[list[Links]], between: Sequence[Between], at: Columns
) -> tuple[list[Layer], list[float], float]:
    """The mediators from 0 downwards, with the height of each one's arrows, and where they end."""
    layers, levels, spans = list[Layer](), list[float](), list[tuple[float, float]]()
    in_order, inside, y = trial.several and trial.ordered, at.right - at.left - 2 * PAD, -GAP * trial.several
    for place, each in enumerate(trial.listed_mediators):
        if place:
            arriving = [link for link in between if link.target == str(place + 1)]
            texts = (f"{link.source} → {link.target}:  {link.text}" for link in arriving)
            lines = [line for text in texts for line in number(text, inside - 0.15)]
            layers += written(lines, at.left + 0.22, y - PAD, "left")
            y -= box_height(lines) if lines else 0.16 if in_order else GAP
        label = f"{place + 1}. {each.label}" if in_order else each.label
        heading = [*fitted(label, inside, 2 if trial.several else 3, strong=True), *own[place]]
        drawn, level, bottom = _mediator(each, heading, links[place], at, y)
        layers += drawn
        if in_order and place and links[place][0].first:
            # The window shows no note, and this is not the treatment's whole effect on the mediator.
            top = level + 0.02 + LINE if each.unordered else level - 0.02
            layers += written([Words("earlier ones held", "muted")], at.frame[0] - GAP - 0.02, top, "right")
        levels.append(level)
        spans.append((y, y := bottom))
    return layers + (_in_order(spans, at) if in_order else []), levels, y


def _ends(trial: Trial, at: Columns, top: float, direct: Sequence[Words], total: Sequence[Words]) -> list[Layer]:
    """The treatment and the outcome, and all that is between and beneath them."""
    inside, start, end = END_BOX - 2 * PAD, EDGE + END_BOX, at.width - EDGE - END_BOX
    arms = [*fitted(arm_name(trial, 1), inside, 3, strong=True), *fitted(f"against {arm_name(trial, 0)}", inside, 3)]
    outcome = fitted(account_of(trial).quantity, inside, 5, strong=True)
    height = max(box_height(arms), box_height(outcome), 0.5)
    level = top - height / 2
    layers: list[Layer] = [
        *box(EDGE, start, top, height, "ink", 0.05, arms),
        *box(end, end + END_BOX, top, height, "ink", 0.05, outcome),
        arrow([(start, level), (end, level)], "direct"),
        *written(direct, at.width / 2, level + 0.02 + LINE * len(direct)),
        *written(total, at.width / 2, level - 0.12),
    ]
    if trial.auxiliary:
        lines = [*_named("Auxiliary", trial.auxiliary, inside), Words("inform missing values", "muted")]
        below, middle = top - height - 0.2, end + END_BOX / 2
        layers += box(end, end + END_BOX, below, box_height(lines), "muted", 0.0, lines)
        layers.append(arrow([(middle, below), (middle, top - height)], "muted", dashed=True))
    return layers


def _reach(layers: Sequence[Layer]) -> tuple[float, float]:
    """Of the boxes and the words, from bottom to top."""
    ends = [y + side * LINE / 2 for layer in layers if (y := getattr(layer, "y", None)) is not None for side in (-1, 1)]
    ends += [float(getattr(layer, side)[0]) for layer in layers for side in ("bottom", "top") if hasattr(layer, side)]
    return min(ends) - EDGE, max(ends) + EDGE


def _path_words(fit: Fit, settings: Sensitivity, at: Columns, changes: dict[str, Any]) -> list[tuple[Words, ...]]:
    """Each mediator's own effect, and then any remainder."""
    found, inside = [], at.right - at.left - 2 * PAD
    for place, (_, row) in enumerate(fit.paths(diagnostics=False, **changes).iterrows()):
        is_remainder = place == len(fit.trial.mediators)
        text = effect_text(fit.trial, row, settings.scale, is_remainder)
        found.append(number(f"{'of which dependence' if is_remainder else 'Effect'} {text}", inside, "indirect"))
    return found


def diagram(fit: Fit, effects: Sequence[str] = USUAL_EFFECTS, **changes: Any) -> Figure:
    """`effects` are the total, the direct and the indirect one."""
    fit = fit.summarised(**changes)
    trial, settings, at = fit.trial, fit.settings(**changes), _columns(fit.trial)
    found, count = fit.effects(diagnostics=False, **changes), len(trial.mediators)
    roles: tuple[Role, ...] = "total", "direct", "indirect"
    total, direct, indirect = (
        [
            Words(EFFECTS[name] + ", joint" * (trial.several and role == "indirect"), role, True),
            *number(effect_text(trial, found.loc[name], settings.scale), at.frame[1] - at.frame[0], role),
        ]
        for name, role in zip(effects, roles, strict=True)
    )
    if settings.scale != "difference":
        total += fitted(
            f"Effects: {uncapitalised(scale_name(trial, settings.scale))}s", at.width - 2 * END_BOX - 0.2, 2, "muted"
        )
        total.append(Words("Links: plain differences", "muted"))
    # The mediators' own effects are parts of the usual indirect effect only.
    has_parts = trial.several and effects[2] == "nie"
    own = _path_words(fit, settings, at, changes) if has_parts else [()] * count
    indirect += [line for lines in own[count:] for line in lines]
    links, between = link_words(fit, changes)
    in_full = count <= MOST_IN_FULL and not any(each.unordered for each in trial.mediators)
    layers, levels, y = _column(trial, own, links, between if in_full else [], at)
    layers += written(indirect, at.width / 2, y - PAD)
    y -= box_height(indirect)
    if trial.several:
        layers[:0] = box(*at.frame, 0, -y, "muted", 0.0)
    foot = y - 0.12 - LINE * (len(direct) - 2)
    for trunk, level in zip(at.trunks, levels, strict=True):
        layers.append(arrow([(trunk, foot), (trunk, level), (at.left, level)], "indirect"))
        layers.append(arrow([(at.right, level), (at.width - trunk, level), (at.width - trunk, foot)], "indirect"))
    layers += [*_ends(trial, at, foot, direct, total), *_baseline(trial, at, foot)]
    too_many = len({each.target for each in between}) > MOST_GRID_ROWS
    if between and not (in_full or too_many):
        layers += _grid(between, at.width, _reach(layers)[0] - GAP)
    bottom, top = _reach(layers)
    panel = Panel(tuple(layers), Axis(limits=(0, at.width), ticks=()), Axis(limits=(bottom, top), ticks=()), bare=True)
    said = [
        f"{scale_name(trial, settings.scale)}s. {effects_note(fit, settings)}",
        "Each mediator's box has its own indirect effect"
        f"{', by every path on which it is the first' * trial.ordered}." * has_parts,
        links_note(fit),
        "The links between mediators are too many to write here." * too_many,
        "Estimates are averages over the moderator." * bool(trial.moderator),
    ]
    note, height = " ".join(filter(None, said)), min(top - bottom, TALLEST)
    return figure_of([fit], "diagram", "Mediation diagram", [panel], note=note, height=height)

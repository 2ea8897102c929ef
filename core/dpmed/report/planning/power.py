"""Power by size, as a table and as curves."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from dpmed.numbers import MISSING, fixed, level_text, significant_decimals
from dpmed.planning.enrolment import Enrolment
from dpmed.planning.findings import Estimate, Findings, TrialPlan
from dpmed.planning.table import Point, effects_in, points_of
from dpmed.report.document import Cell, Column, Table
from dpmed.report.figures.model import Axis, Band, Figure, Layer, Line, Panel, Points, Reference, Role
from dpmed.report.figures.parts import round_ticks, wrapped
from dpmed.report.planning.terms import scenario_heading
from dpmed.report.tables import cells
from dpmed.spec.planning import Pilot

EFFECTS = {"nie": "Indirect", "nie_individual": "Own part", "total": "Total"}
PANELS = {"nie": "Indirect effect", "nie_individual": "Its own part", "total": "Total effect"}
ROLES: tuple[Role, ...] = ("indirect", "direct", "extra", "control")
STOPPED = "Incomplete: the simulation was stopped."
MOST_FAILED = 0.02
AS_THE_PILOTS = 0.25  # in posterior SDs
PERCENT_TICKS = tuple((share / 100, f"{share}%") for share in range(0, 101, 20))


def _effects(plan: TrialPlan) -> list[str]:
    return [effect for effect in EFFECTS if any(effect in effects_in(each) for each in plan.findings.values())]


def _leaves(pilot: Pilot, findings: Findings) -> bool:
    """Whether the terms imply other effects than the pilot's."""
    moved, _, direct, per_unit, _ = np.array(pilot.draws).T
    return any(
        abs(findings.implied[effect] - draws.mean()) > AS_THE_PILOTS * draws.std()
        for effect, draws in (("nie", moved * per_unit), ("nde", direct))
    )


def cautions(plan: TrialPlan) -> list[str]:
    """What must be said beside its numbers, other than that it is incomplete."""
    said = list(plan.protocol.pilot.cautions if plan.protocol.pilot else ())
    for name, findings in plan.findings.items():
        where = f" in scenario “{name}”" * (len(plan.findings) > 1)
        if plan.protocol.pilot and _leaves(plan.protocol.pilot, findings):
            said.append(
                f"The effects{where} are not the pilot's. Power is at the effects stated, but assurance is still at "
                "the pilot's."
            )
        if failing := [point for point in points_of(findings) if point.failed > MOST_FAILED]:
            point = failing[-1]
            tally = findings.power.get(point.size) or findings.search.get(point.size)
            why = f" One was refused thus: {tally.refusal}" if tally and tally.refusal else ""
            said.append(
                f"With {point.size:,} people{where}, {point.failed:.0%} of the simulated trials gave no indirect "
                f"effect, since they could not be analysed or their arms overlapped too little.{why}"
            )
    return said


def _percent(estimate: Estimate | None) -> Cell:
    if estimate is None or isnan(estimate.value):
        return Cell(MISSING)
    value, error = 100 * estimate.value, 100 * estimate.mcse
    return Cell(f"{fixed(value, 1)} ({fixed(error, 1)})", (value, error), 1)


def _percent_column(title: str) -> Column:
    return Column(title, parts=(title, f"{title}: MCSE"))


def _size_note(plan: TrialPlan, name: str) -> str:
    if not ((size := plan.findings[name].size) and size.status in ("found", "imprecise") and size.lower < size.upper):
        return ""
    where = f" in “{name}”" * (len(plan.findings) > 1)
    return f"The 95% Monte Carlo interval of the size{where} is {size.lower:,} to {size.upper:,}."


def power_by_size(plan: TrialPlan) -> Table:
    protocol, effects = plan.protocol, _effects(plan)
    clustered = any(protocol.scenario(name).cluster_size for name in plan.findings)
    columns = [cells.words("People"), *[Column("Clusters")] * clustered]
    columns += [_percent_column(f"{EFFECTS[effect]}: power, %") for effect in effects]
    columns += [_percent_column("Assurance, %")] * bool(protocol.pilot)
    columns += [*(Column(f"{EFFECTS[effect]}: width") for effect in ("nie", "total")), Column("Trials")]
    rows, has_found = [], False
    for name, findings in plan.findings.items():
        enrolment, points = Enrolment(protocol.scenario(name)), points_of(findings)
        decimals = significant_decimals(np.nanmin([np.inf, *(point.width["nie"].value for point in points)]))
        rows += scenario_heading(name, plan.findings, len(columns))
        for point in points:
            shown = [cells.number(point.size), *[cells.number(enrolment.cluster_count(point.size))] * clustered]
            shown += [_percent(point.power.get(effect)) for effect in effects]
            shown += [_percent(point.assurance.get(protocol.powered_for))] * bool(protocol.pilot)
            shown += [cells.number(point.width[effect].value, decimals) for effect in ("nie", "total")]
            rows.append(cells.row_of(*shown, cells.number(point.trials), strong=point.is_found))
            has_found |= point.is_found
    notes = [
        f"Power is the share of simulated trials whose {level_text(protocol.level)} credible interval excludes zero, "
        "with its Monte Carlo standard error. Width is the mean width of that interval, for the difference."
        + " A row in bold comes from a line through the trials of nearby sizes."
        * has_found,
        " ".join(filter(None, (_size_note(plan, name) for name in plan.findings))),
        "The own part is that of the indirect effect which runs through a person's own mediator."
        * ("nie_individual" in effects),
        f"Assurance is the chance that the interval of the {PANELS[protocol.powered_for].lower().removeprefix('its ')} "
        "lies on the planned side of zero, over the pilot's posterior." * bool(protocol.pilot),
    ]
    return Table("power", "Power by size", tuple(columns), tuple(rows), footnotes=tuple(filter(None, notes)))


def _curve(points: list[Point], field: str, effect: str, role: Role, label: str) -> Iterator[Layer]:
    found = {point.size: getattr(point, field).get(effect) for point in points}
    if not (known := {size: each for size, each in found.items() if each and not np.isnan(each).any()}):
        return
    sizes, (values, _, lower, upper) = np.array(list(known), float), np.array(list(known.values())).T
    assured = field == "assurance"
    yield Band(sizes, lower, upper, role)
    yield Line(sizes, values, role, label, "dotted" if assured else None, thin=assured)
    yield Points(sizes, values, role, hollow=assured)


def power_curves(plan: TrialPlan) -> Figure:
    protocol, effects, title = plan.protocol, _effects(plan), "Power, and the width of the interval, by size"
    points = {name: points_of(findings) for name, findings in plan.findings.items()}
    if not (sizes := [point.size for each in points.values() for point in each]):
        return Figure("power", title, message="No trial has been simulated yet.")
    across = Axis("People randomised", (0, 1.05 * max(sizes)), round_ticks(1.05 * max(sizes), 5))

    def panel(field: str, effect: str) -> Panel:
        layers: list[Layer] = []
        if field == "power" and effect == protocol.powered_for and protocol.wanted_power:
            layers.append(Reference("y", protocol.wanted_power, label="Target"))
        for (name, own), role in zip(points.items(), ROLES, strict=False):
            named = wrapped(name, 30, 1) if len(points) > 1 else ""
            layers += _curve(own, field, effect, role, named or "Power" * bool(protocol.pilot))
            if field == "power":
                layers += _curve(own, "assurance", effect, role, f"{named}: assurance" if named else "Assurance")
        if field == "power":
            return Panel(tuple(layers), across, Axis("Power", (0, 1.03), PERCENT_TICKS), PANELS[effect])
        highest = max((float(layer.upper.max()) for layer in layers if isinstance(layer, Band)), default=1.0)
        return Panel(tuple(layers), across, Axis("Width of the interval", (0, 1.05 * highest)), PANELS[effect])

    panels = tuple(panel(field, effect) for field in ("power", "width") for effect in effects)
    note = "Bands are 95% Monte Carlo intervals. Widths are those of the difference between the arms."
    return Figure("power", title, panels, len(effects), note, height=4.4)

"""A plan's findings, size by size."""

from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from dpmed.planning.findings import Estimate, Findings, Tally, TrialPlan
from dpmed.planning.search import nearby, power_near, width_near
from dpmed.planning.simulator import Simulator
from dpmed.spec.planning import MAIN, Effect, Protocol

SUFFIXES = {"nie": "", "total": "_total", "nie_individual": "_individual"}  # of an effect's columns


class Point(NamedTuple):
    """Estimates are by effect."""

    size: int
    trials: int
    power: dict[str, Estimate]
    width: dict[str, Estimate]
    assurance: dict[str, Estimate]  # that the interval lies on the side of the planned effect; empty with no pilot
    failed: float  # the share of trials that gave no interval for the indirect effect
    is_found: bool = False  # the size for the target, whose estimates come from the trials near it


def effects_in(findings: Findings) -> list[str]:
    return [effect for effect in get_args(Effect) if effect in findings.implied]


def _failed(*tallies: Tally) -> float:
    return 1 - sum(each.of("nie").intervals for each in tallies) / sum(each.trials for each in tallies)


def points_of(findings: Findings) -> list[Point]:
    """In order of size. Until the curve has been begun, they are the first trials of the search."""
    effects, search, size = effects_in(findings), findings.search, findings.size

    def assurance(people: int) -> dict[str, Estimate]:
        tally = findings.assurance.get(people)
        return {each: tally.power(each, int(np.sign(findings.implied[each]))) for each in effects} if tally else {}

    points = {}
    for people, tally in (findings.power or ({} if size else search)).items():
        power, width = {each: tally.power(each) for each in effects}, {each: tally.width(each) for each in effects}
        points[people] = Point(people, tally.trials, power, width, assurance(people), _failed(tally))
    if size:
        power = {each: power_near(search, each, size.people) for each in effects}
        width = {each: width_near(search, each, size.people) for each in effects}
        near = list(nearby(search, size.people).values())
        trials = sum(each.trials for each in near)
        points[size.people] = Point(size.people, trials, power, width, assurance(size.people), _failed(*near), True)
    return [points[people] for people in sorted(points)]


def _row(point: Point, findings: Findings) -> dict[str, float]:
    row: dict[str, float] = {}
    for effect, power in point.power.items():
        found = {"power": power.value, "mcse": power.mcse, "width": point.width[effect].value}
        if assurance := point.assurance.get(effect):
            found |= {"assurance": assurance.value, "assurance_mcse": assurance.mcse}
        row |= {name + SUFFIXES[effect]: value for name, value in found.items()}
    row |= {"failed": point.failed, "replicates": point.trials}
    if findings.size:
        row["meets_target"] = point.is_found and findings.size.status in ("found", "smallest", "imprecise")
    return row


def _by_scenario(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return tables[MAIN] if len(tables) == 1 else pd.concat(tables, names=["scenario"])


def power_table(plan: TrialPlan) -> pd.DataFrame:
    """Indexed by size or, with several scenarios, by scenario and size."""
    tables = {}
    for name, findings in plan.findings.items():
        rows = {point.size: _row(point, findings) for point in points_of(findings)}
        tables[name] = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="size"))
    return _by_scenario(tables)


def implied_table(protocol: Protocol) -> pd.DataFrame:
    """The true effects, with a column for each scale."""
    tables = {}
    for name in protocol.scenario_names:
        population = Simulator(protocol, name).population
        by_scale = {scale: population.implied(scale) for scale in population.outcome.family.scales}
        tables[name] = pd.DataFrame(by_scale).rename_axis("effect")
    return _by_scenario(tables)

"""Putting visits in time order, and checking that covariates, mediators, auxiliary visits and the outcome are in it."""

from collections.abc import Iterator
from itertools import combinations, product

import pandas as pd

from dpmed.data.build.adam import visit_times
from dpmed.data.columns import find_column, levels_of
from dpmed.data.table import Table
from dpmed.spec.recipe import Measure
from dpmed.spec.roles import Roles
from dpmed.wording import quoted

Timed = tuple[Measure, Table]
LAST_BASELINE_DAY = 1


def _times(measure: Measure, table: Table) -> pd.DataFrame:
    column = find_column(table, measure.visit_column, "build")
    levels = levels_of(table, column)
    return visit_times(table, column).iloc[[levels.find(visit, "build") for visit in measure.visits]].dropna(axis=1)


def _scale(*times: pd.DataFrame) -> str | None:
    """The best on which all are known."""
    return next((scale for scale in times[0] if all(scale in each for each in times)), None)


def in_time_order(timed: list[Timed]) -> list[Timed]:
    """By their last visits. They stay as they are if the data do not show the order."""
    times = [_times(*each) for each in timed]
    if not (times and (scale := _scale(*times))):
        return timed
    return [timed[place] for place in sorted(range(len(timed)), key=lambda place: times[place][scale].max())]


def _named(role: str, measure: Measure) -> str:
    return f"{role} “{measure.name}” ({quoted(measure.visits)})"


def _precedes(first: pd.DataFrame, second: pd.DataFrame) -> bool | None:
    """Whether all its visits are before all the other's, or None if the data do not show."""
    if {visit.casefold() for visit in first.index} & {visit.casefold() for visit in second.index}:
        return False
    scale = _scale(first, second)
    return bool(first[scale].max() < second[scale].min()) if scale else None


def _warnings(having: dict[str, list[Measure]], times: dict[Measure, pd.DataFrame], roles: Roles) -> Iterator[str]:
    for mediator, outcome in product(having["mediator"], having["outcome"]):
        which, other = _named("The mediator", mediator), _named("the outcome", outcome)
        if (is_before := _precedes(times[mediator], times[outcome])) is None:
            yield f"{which} must come before {other}, which the data do not show."
        elif not is_before:
            yield f"{which} is not measured before {other}, so it may be an effect of the outcome and not a cause."
    for mediator in having["mediator"]:
        if "label" in times[mediator] and times[mediator]["label"].max() <= 0:
            yield f"{_named('The mediator', mediator)} is at or before baseline, so treatment cannot have moved it."
    by_name = {each.name: each for each in having["mediator"]}
    ordered = [by_name[name] for name in roles.mediator if name in by_name and roles.paths == "ordered"]
    for first, second in combinations(ordered, 2):
        if _precedes(times[second], times[first]):
            yield f"{_named('The mediator', first)} is put before {_named('the mediator', second)}, but measured later."
        elif first.series and first.series == second.series and not _scale(times[first], times[second]):
            yield f"The data do not show the order of the visits of “{first.series}”. Check that of the mediators."
    for auxiliary in having["auxiliary"]:
        which = _named("The auxiliary column", auxiliary)
        if later := next((each for each in having["mediator"] if _precedes(times[auxiliary], times[each])), None):
            yield (
                f"{which} is measured before {_named('the mediator', later)}. If it affects both that and the "
                "outcome, it belongs among the mediators, in order."
            )
        for outcome in having["outcome"]:
            if _precedes(times[auxiliary], times[outcome]) is False:
                yield f"{which} is not measured before {_named('the outcome', outcome)}."
    for covariate in having["covariate"]:
        scale = next((scale for scale in ("label", "day") if scale in times[covariate]), None)
        if scale and times[covariate][scale].max() > LAST_BASELINE_DAY and covariate.value.upper() != "BASE":
            yield f"{_named('The covariate', covariate)} is after baseline, so treatment may affect it."


def order_warnings(timed: list[Timed], roles: Roles) -> list[str]:
    times = {measure: _times(measure, table) for measure, table in timed if measure.visits and measure.role_in(roles)}
    having = {
        role: [each for each in times if each.role_in(roles) == role]
        for role in ("covariate", "mediator", "auxiliary", "outcome")
    }
    return list(_warnings(having, times, roles))

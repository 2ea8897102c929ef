"""One parameter at several visits, with a column for each: their order, and the roles that they are offered in."""

from collections.abc import Sequence
from itertools import groupby

from dpmed.data.build.order import Timed, in_time_order
from dpmed.errors import InputError, Offer
from dpmed.spec.roles import Roles
from dpmed.wording import quoted


def series_in_order(timed: list[Timed]) -> list[Timed]:
    runs = groupby(timed, lambda each: each[0].series)
    return [each for series, run in runs for each in (in_time_order(list(run)) if series else run)]


def mediators_in_order(names: Sequence[str], timed: list[Timed]) -> tuple[str, ...]:
    """Those that were built from visits change places with one another, and the rest keep theirs."""
    built = {each[0].name: each for each in timed if each[0].visits}
    ordered = iter(in_time_order([built[name] for name in names if name in built]))
    return tuple(next(ordered)[0].name if name in built else name for name in names)


def _spelled_out(names: tuple[str, ...], series: str, columns: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each for name in names for each in (columns if name == series else [name])))


def refuse_series_in_roles(timed: list[Timed], roles: Roles, present: Sequence[str]) -> None:
    """A series is no column, so naming one gets the offer of its columns. `timed` is in order."""
    for series in (name for name in (*roles.mediator, *roles.auxiliary) if name not in present):
        if not (columns := [measure.name for measure, _ in timed if measure.series == series]):
            continue
        if series in roles.mediator:
            field, in_order = "mediator", _spelled_out(roles.mediator, series, columns)
            ways = [Offer("Take them as mediators in order", {"mediator": in_order, "paths": "ordered"})]
            first = _spelled_out(roles.mediator, series, columns[:1])
            later = {"mediator": first, "auxiliary": (*columns[1:], *roles.auxiliary)}
            ways += [Offer("Take the first as the mediator, and the rest as auxiliary", later)] * (len(columns) > 1)
        else:
            field, auxiliary = "auxiliary", _spelled_out(roles.auxiliary, series, columns)
            ways = [Offer("Take them as auxiliary visits", {"auxiliary": auxiliary})]
        text = f"“{series}” has a column for each visit: {quoted(columns, len(columns))}."
        raise InputError(text, field=field, fix="Name those columns.", offers=ways)

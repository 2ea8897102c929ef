"""Stopping an analysis of data that are not what it takes them for. Each file recognises one kind."""

from collections.abc import Callable, Iterable

from dpmed.data import offers
from dpmed.data.columns import Levels
from dpmed.data.stops.category_codes import coded_covariates, coded_mediators
from dpmed.data.stops.censoring import censored_times
from dpmed.data.stops.event_times import (
    copies_of_the_outcome,
    mediators_measured_later,
    mistimed_visits,
    reversed_status,
)
from dpmed.data.stops.imbalance import unbalanced_columns
from dpmed.data.stops.letter_case import merged_codes
from dpmed.data.stops.missing_codes import missing_codes
from dpmed.data.stops.rows import dependent_rows
from dpmed.data.stops.study import Stop, Study
from dpmed.data.stops.text_cells import numbers_among_categories, spreadsheet_errors
from dpmed.data.stops.totals import rows_of_totals
from dpmed.data.stops.weights import tables_of_counts, unused_weights
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec import Spec

# A fault in the rows upsets the checks of the values, so it comes first.
CHECKS: tuple[Callable[[Study], Iterable[Stop]], ...] = (
    spreadsheet_errors,
    tables_of_counts,
    dependent_rows,
    rows_of_totals,
    censored_times,
    missing_codes,
    reversed_status,
    copies_of_the_outcome,
    mistimed_visits,
    mediators_measured_later,
    numbers_among_categories,
    merged_codes,
    coded_mediators,
    coded_covariates,
    unbalanced_columns,
    unused_weights,
)


def _refusal(stop: Stop, others: list[Stop], roles: Spec) -> InputError:
    """Taking a column as it is lifts all its stops, so the user is told of them all."""
    if stop.accepted is None:
        return InputError(stop.saw, field=stop.field, fix=stop.fix, offers=stop.offers)
    column = stop.columns[0]
    also = [f"Also: {other.saw}" for other in others if other.accepted and column in other.columns]
    ways = [*stop.offers, offers.as_is(roles, column, "" if also else stop.denial)]
    return InputError(" ".join([stop.saw, *also]), field=stop.field, fix=stop.fix, offers=ways)


def check_data(whole: Table, compared: Table, roles: Spec, arms: Levels, control: int) -> list[str]:
    """Raise the first stop that `as_is` does not lift, or give a sentence for each use of `as_is`.

    `compared` has the rows of `whole` that are being compared, and `arms` their arms after any pooling. The roles spell
    columns as the table does.
    """
    study = Study(whole, compared, roles, arms, control)
    stops = [stop for check in CHECKS for stop in check(study)]
    notes, used = [], set()
    for place, stop in enumerate(stops):
        named = [column for column in stop.columns if column in roles.as_is]
        if not (named and stop.accepted):
            raise _refusal(stop, stops[place + 1 :], roles)
        notes.append(f"The analyst chose to take “{named[0]}” as it is, although {stop.accepted}.")
        used.update(named)
    idle = [column for column in roles.as_is if column not in used]
    return notes + [f"The analyst chose to take “{column}” as it is, and no check questioned it." for column in idle]

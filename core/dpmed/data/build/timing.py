"""When a mediator was measured, on the clock of a time to an event."""

from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from dpmed.data.build.adam import DAYS_IN, days_in_label, named
from dpmed.data.build.follow_up import Clock, days_at
from dpmed.data.build.records import Records
from dpmed.data.identifiers import unit_of_time
from dpmed.data.table import Table, Timing
from dpmed.spec.recipe import EVENT, Measure

_ASSUMED = ", if follow-up starts on study day 1"


def _study_days(table: Table, name: str, rows: np.ndarray) -> np.ndarray:
    column, units = named(table, name), named(table, "AWU") if name.startswith("AW") else None
    if not column or table.frame[column].dtype.kind != "f":
        return np.full(len(rows), np.nan)
    in_days = not units or unit_of_time(*table.frame[units].iloc[rows].dropna().astype("str").unique()) == "day"
    return table.frame[column].to_numpy()[rows] if in_days else np.full(len(rows), np.nan)


class _Days(NamedTuple):
    latest: float
    usual: float
    basis: str
    of_records: np.ndarray | None = None


def _in_days(table: Table, measure: Measure, person: np.ndarray, rows: np.ndarray, clock: Clock) -> _Days | None:
    shift = clock.first_day - 1
    study, window, target = (_study_days(table, name, rows) + shift for name in ("ADY", "AWHI", "AWTARGET"))
    dated, date = np.full(len(rows), np.nan), named(table, "ADT")
    if date and clock.starts is not None:
        dated = days_at(table, date, rows) - clock.starts[person] + clock.first_day
    # Study days count from the first dose, and follow-up may count from another day.
    both = ~np.isnan(dated + study)
    same_clock = both.any() and (dated == study)[both].all()
    if not np.isnan(dated).all() and not same_clock:
        return _Days(np.nanmax(dated), np.nanmedian(dated), f"the latest of its dates ({date})", dated)
    assumed, has_days = "" if same_clock else _ASSUMED, not np.isnan(study).all()
    if not np.isnan(window).any() and not (study > window).any():
        usual = np.nanmedian(study if has_days else np.fmin(target, window))
        return _Days(window.max(), usual, f"the end of its visit's window (AWHI){assumed}", study if has_days else None)
    if has_days:
        return _Days(np.nanmax(study), np.nanmedian(study), f"the latest of its study days (ADY){assumed}", study)
    if not np.isnan(target).any():
        return _Days(target.max(), np.median(target), f"its visit's target day (AWTARGET){assumed}")
    by_name = np.array(
        [np.fmax(days_in_label(visit), days_in_label(f"{measure.visit_column} {visit}")) for visit in measure.visits]
    )
    return None if np.isnan(by_name).any() else _Days(by_name.max(), np.median(by_name), f"its visit's name{assumed}")


def timing_of(
    table: Table, measure: Measure, records: Records, clock: Clock, frame: pd.DataFrame, timed: Measure
) -> Timing | None:
    """On the clock of `timed`, which is in `frame`. None unless the visit's time and the clock's unit are known."""
    visits = records.rows[:, : len(measure.visits)]
    person, rows = np.nonzero(visits >= 0)[0], visits[visits >= 0]
    if not (measure.visits and clock.unit and (found := _in_days(table, measure, person, rows, clock))):
        return None
    # Rounded up, so that an event on the last day still comes before it.
    latest, usual = (ceil(1000 * max(days, 0) / DAYS_IN[clock.unit] - 1e-6) / 1000 for days in found[:2])
    if found.of_records is None:
        return Timing(latest, usual, clock.unit, found.basis)
    measured, ended = found.of_records / DAYS_IN[clock.unit], frame[timed.name].to_numpy()[person]
    later = (measured > usual) & frame[measure.name].notna().to_numpy()[person]
    too_late = later & (frame[timed.status_name] == EVENT).to_numpy()[person] & (usual < ended) & (ended <= measured)
    return Timing(latest, usual, clock.unit, found.basis, len(set(person[later])), len(set(person[too_late])))

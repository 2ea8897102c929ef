"""Checking that covariates come before treatment, and the mediator before the outcome."""

import pandas as pd

from dpmed.data.build.adam import visit_times
from dpmed.data.columns import find_column, levels_of
from dpmed.data.table import Table
from dpmed.spec.recipe import Measure
from dpmed.wording import quoted

Timed = tuple[Measure, Table]
LAST_BASELINE_DAY = 1


def _times(measure: Measure, table: Table) -> pd.DataFrame:
    column = find_column(table, measure.visit_column, "build")
    levels = levels_of(table, column)
    return visit_times(table, column).iloc[[levels.find(visit, "build") for visit in measure.visits]].dropna(axis=1)


def order_warning(mediator: Timed, outcome: Timed) -> str | None:
    earlier, later = _times(*mediator), _times(*outcome)
    which = f"The mediator “{mediator[0].name}” ({quoted(mediator[0].visits)})"
    other = f"the outcome “{outcome[0].name}” ({quoted(outcome[0].visits)})"
    scale = next((scale for scale in earlier if scale in later), None)
    shared = {visit.casefold() for visit in earlier.index} & {visit.casefold() for visit in later.index}
    if shared or (scale and earlier[scale].max() >= later[scale].min()):
        return f"{which} is not measured before {other}, so it may be an effect of the outcome and not a cause."
    return None if scale else f"{which} must come before {other}, which the data do not show."


def covariate_warning(measure: Measure, table: Table) -> str | None:
    times = _times(measure, table)
    scale = next((scale for scale in ("label", "day") if scale in times), None)
    if scale and times[scale].max() > LAST_BASELINE_DAY and measure.value.upper() != "BASE":
        return (
            f"The covariate “{measure.name}” ({quoted(measure.visits)}) is after baseline, so treatment may affect it."
        )
    return None

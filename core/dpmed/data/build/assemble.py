"""Following a recipe: the population, and then a column for each measure."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dpmed.data import identifiers
from dpmed.data.build.adam import named
from dpmed.data.build.conditions import described
from dpmed.data.build.counts import expanded
from dpmed.data.build.derive import derive
from dpmed.data.build.follow_up import follow_up
from dpmed.data.build.order import order_warnings
from dpmed.data.build.people import one_row_each, person_of, reasons_to_exclude
from dpmed.data.build.privacy import picks_out_one, withholding
from dpmed.data.build.records import select_records
from dpmed.data.build.series import refuse_series_in_roles, series_in_order
from dpmed.data.build.timing import timing_of
from dpmed.data.columns import find_column
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec import label_of
from dpmed.spec.recipe import Measure, Recipe
from dpmed.spec.roles import Roles
from dpmed.wording import counted, listed, people


def _id_column(main: Table, recipe: Recipe, needs_one: bool) -> str | None:
    if recipe.counts:
        return None
    found = find_column(main, recipe.id, "build") if recipe.id else identifiers.id_column(main.frame.columns)
    if found is None and needs_one:
        raise InputError(
            f"No column of {main.name} is named like an ID.", field="build", fix="Say which identifies a person."
        )
    return found


def _refuse_taken_names(measure: Measure, frame: pd.DataFrame) -> None:
    for name in measure.columns:
        if any(name.casefold() == column.casefold() for column in frame):
            raise InputError(f"There is already a column called “{name}”.", field="build", fix="Choose another name.")


def _value_column(table: Table, measure: Measure, id_column: str) -> str:
    """A time between dates has none, and its dates may be in the subject-level table."""
    if (rule := measure.time_to_event) and rule.end:
        return named(table, rule.end) or id_column or find_column(table, rule.end, "build")
    return find_column(table, measure.value, "build")


def _matched(table: Table, column: str, everyone: pd.Series, main: Table) -> tuple[np.ndarray, list[str]]:
    """Each record's position among everyone, and a warning about those who are strangers."""
    ids = table.frame[column]
    person = person_of(ids, everyone)
    if (person < 0).all():
        examples = [
            f"“{label_of(each.dropna().iloc[0])}”" if each.notna().any() else "blank" for each in (ids, everyone)
        ]
        raise InputError(
            f"No “{column}” in {table.name} is also in {main.name}. They begin with {listed(examples)}.",
            field="build",
            fix="Choose columns that identify people in the same way.",
        )
    strangers = int((person < 0).sum())
    said = f"Not used, as of no one in {main.name}: {counted(strangers, 'record')} of {table.name}."
    return person, [said] if strangers else []


def build_table(
    main: Table, recipe: Recipe, long: list[Table], roles: object = None, unfinished: bool = False
) -> Table:
    """`long` has the table of each measure, or `main`, from which an `unfinished` recipe may yet take visits."""
    if recipe.counts:
        main = expanded(main, recipe.counts)
        long = [main] * len(long)
    chosen = roles if isinstance(roles, Roles) else Roles()
    timed = series_in_order(list(zip(recipe.measures, long, strict=True)))
    is_long = any(table is main and measure.selects for measure, table in timed)
    id_column = _id_column(main, recipe, is_long or any(table is not main for table in long))
    everyone = one_row_each(main, id_column, is_long or unfinished) if id_column else main
    reasons = reasons_to_exclude(everyone, recipe.population, id_column)
    kept = reasons.isna().to_numpy()
    wanted = listed((described(condition, id_column) for condition in recipe.population), 20)
    if not kept.any():
        raise InputError(
            f"{main.name} has no one" + (f" for whom {wanted}." if wanted else " with an ID."), field="build"
        )
    subjects = replace(everyone, frame=everyone.frame[kept])
    others = list(dict.fromkeys(table for table in long if table is not main))
    steps = [
        *everyone.steps,
        *(step if table.name in step else f"In {table.name}: {step}" for table in others for step in table.steps),
    ]
    warnings = [warning for table in (main, *others) for warning in table.warnings]
    if wanted:
        steps.append(f"The population is those for whom {wanted}: {int(kept.sum()):,} of {people(len(kept))}.")
    excluded = everyone.frame.loc[~kept, [id_column] if id_column else []].assign(reason=reasons[~kept])
    if id_column and (nameless := main.frame.loc[main.frame[id_column].isna(), [id_column]]).size:
        excluded = pd.concat([excluded, nameless.assign(reason=f"{id_column} is blank")]).sort_index()
        warnings.append(f"Left out, since “{id_column}” is blank: {counted(len(nameless), 'row')} of {main.name}.")

    judged = [(each, picks_out_one(everyone, each, id_column)) for each in recipe.population]
    place = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)
    frame, labels, value_labels = subjects.frame.copy(deep=False), dict(main.labels), dict(main.value_labels)
    ordinal, clocks, selected = list(main.ordinal), {}, []
    for measure, table in timed:
        _refuse_taken_names(measure, frame)
        own_id, person = "", np.arange(len(kept))
        if id_column:
            own_id = find_column(table, measure.id or id_column, "build")
            person, strangers = _matched(table, own_id, everyone.frame[id_column], main)
            warnings += strangers if table is not main else []
        value = _value_column(table, measure, own_id)
        records = select_records(table, measure, own_id, place[person], len(frame), value)
        if measure.time_to_event:
            followed = follow_up(table, subjects, measure, value, records)
            columns, clocks[measure] = [followed.time, followed.status], followed.clock
            warnings += followed.warnings
        else:
            columns = [derive(table, subjects, measure, value, records)]
            selected += [(table, measure, records)] * (measure.role_in(chosen) != "auxiliary")
        for name, derived in zip(measure.columns, columns, strict=True):
            frame[name], labels[name], value_labels[name] = derived.cells, derived.label, derived.value_labels
            steps.append(derived.step)
            ordinal += [name] * bool(derived.value_labels and value in table.ordinal)
        warnings += records.warnings
        judged += [(each, picks_out_one(table, each, own_id)) for each in measure.where]
    refuse_series_in_roles(timed, chosen, list(frame))
    private = {condition for condition, picks_one in judged if picks_one}
    excluded["reason"] = excluded["reason"].replace(
        {each: withholding(each, private) for each in set(excluded["reason"])}
    )
    return replace(
        main,
        frame=frame,
        labels={column: label for column, label in labels.items() if column in frame},
        value_labels={column: known for column, known in value_labels.items() if known and column in frame},
        steps=tuple(withholding(step, private) for step in steps),
        shared_conditions=tuple(described(condition) for condition, _ in judged if condition not in private),
        warnings=tuple(dict.fromkeys([*warnings, *order_warnings(timed, chosen)])),
        excluded=excluded,
        ordinal=tuple(column for column in ordinal if column in frame),
        timings={
            time.name: {each[1].name: timing for each in selected if (timing := timing_of(*each, clock, frame, time))}
            for time, clock in clocks.items()
        },
        files=tuple(dict.fromkeys(file for table in (main, *others) for file in table.files)),
    )

"""A column named like a person's ID, in which even one value is repeated."""

from collections.abc import Iterator

import numpy as np

from dpmed.data import offers
from dpmed.data.columns import rows_named
from dpmed.data.identifiers import looks_like_place, parameter_column, repeated_id, rows_and_people, visit_column
from dpmed.data.stops.chance import FALSE_ALARMS, chance_of_share, groups_differ
from dpmed.data.stops.clusters import POOLED_VISITS
from dpmed.data.stops.crossover import crossover_stop, takes_every_arm
from dpmed.data.stops.groups import Groups
from dpmed.data.stops.study import Stop, Study


def _are_strangers(study: Study, ids: Groups, places: list[str]) -> bool:
    """Whether the rows that share a number have nothing else in common, so that it only begins again in each place."""
    repeats = int(ids.sizes.sum()) - len(ids)
    keeps_arm = (ids.people > 0).sum() == len(ids)
    if any(map(looks_like_place, places)) or study.roles.cluster in places:
        same_arm = float(((np.bincount(study.arm) / len(study.arm)) ** 2).sum())
        return not keeps_arm or chance_of_share(repeats, repeats, same_arm) > FALSE_ALARMS
    if keeps_arm or takes_every_arm(ids) or groups_differ(ids.codes, study.residuals):
        return False
    # An age or a weight that always goes with the number is one person's.
    return not any(len(each) > 3 and each is not ids and ids.determines(each) for each in study.groups.values())


def repeated_ids(study: Study) -> Iterator[Stop]:
    """An ID that the recipe states overrules the columns' names."""
    table, recipe = study.whole, study.roles.build
    person, places = (None, []) if recipe and recipe.id else repeated_id(table)
    if person is None:
        return
    groups = study.groups.get(person)
    if places and (groups is None or _are_strangers(study, groups, places)):
        return
    is_cluster = bool(
        groups and study.cluster and study.cluster.determines(groups) and groups.determines(study.cluster)
    )
    if is_cluster and not study.clusters_keep_to_arms:
        return
    if groups and takes_every_arm(groups):
        yield crossover_stop(study, person)
        return
    ids = table.frame[person]
    repeats = (ids.duplicated(keep=False) & ids.notna()).to_numpy()
    keys = filter(None, (visit_column(table.frame.columns), parameter_column(table.frame.columns)))
    telling = (key for key in keys if 2 * table.frame.duplicated([person, key]).sum() < ids.duplicated().sum() > 1)
    if key := next(telling, None):
        where, fix = f"Its rows differ in “{key}”.", "Build a table with one row per person."
    else:
        where, fix = f"See {rows_named(table, repeats)}.", "Correct those rows, or build a table with one per person."
    counted_as = "Its rows were pooled as a cluster" if is_cluster else "Every row was counted as a different person"
    yield Stop(
        (person,),
        f"{rows_and_people(table, person)} {where}",
        f"{fix}{POOLED_VISITS * is_cluster} If “{person}” does not identify people, take it as it is.",
        f"it is named like a person's ID and its values repeat. {counted_as}",
        "build",
        [offers.BUILD],
    )

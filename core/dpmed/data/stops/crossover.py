"""A column whose values each have every arm equally often, as a person in a crossover trial has."""

from collections.abc import Iterator

from dpmed.data import offers
from dpmed.data.identifiers import looks_like_place, rows_and_people
from dpmed.data.stops.chance import FALSE_ALARMS, chance_of_share, groups_differ
from dpmed.data.stops.groups import Groups
from dpmed.data.stops.study import Stop, Study

MOST_PERIODS_IN_AN_ARM = 3


def takes_every_arm(groups: Groups) -> bool:
    if len(groups) < 6 or groups.sizes.max() > MOST_PERIODS_IN_AN_ARM * groups.people.shape[1]:
        return False
    people = groups.people[groups.sizes > 1]
    # Someone who left early has fewer arms, but none twice.
    even = int(((people.max(axis=1) == 1) | (people.max(axis=1) == people.min(axis=1))).sum())
    by_chance = 1 - 1 / people.shape[1]
    return (
        even >= 0.9 * len(people) >= len(groups) / 2
        and chance_of_share(even, len(people), by_chance) < 100 * FALSE_ALARMS
    )


def crossover_stop(study: Study, column: str) -> Stop:
    return Stop(
        (column,),
        f"{rows_and_people(study.table, column)} Each value has a row in more than one arm, as in a crossover trial.",
        "Make it the cluster, which assumes that nothing carries over from one period to the next. If the rows are "
        "different people, take it as it is.",
        "its values each have a row in more than one arm, as people do in a crossover trial",
        "cluster",
        [offers.in_role(study.roles, column, "cluster")],
    )


def crossovers(study: Study) -> Iterator[Stop]:
    """Randomisation blocks have the same shape, so there must also be a period, or rows that resemble each other."""
    found = filter(takes_every_arm, study.groups.values())
    for groups in sorted(found, key=lambda each: (-len(each), each.column in study.roles.columns)):
        if groups.column in study.after_treatment or looks_like_place(groups.column):
            continue
        if study.cluster and study.cluster.determines(groups):
            continue
        periods = (
            each for each in study.groups.values() if each.people.min() > 0 and each.column not in study.after_treatment
        )
        signs = any(map(groups.is_crossed_with, periods)), groups_differ(groups.codes, study.residuals)
        if any(signs) if groups.sizes.max() <= len(study.arm_names) else all(signs):
            yield crossover_stop(study, groups.column)

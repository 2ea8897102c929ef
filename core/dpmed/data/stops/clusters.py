"""A column whose repeated values keep to one arm, in several groups in each: a person, or a randomised cluster."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import betaln, logsumexp

from dpmed.data import offers
from dpmed.data.identifiers import (
    looks_like_id,
    looks_like_person,
    looks_like_place,
    looks_like_supply,
    rows_and_people,
    visit_column,
)
from dpmed.data.stops.chance import FALSE_ALARMS, chance_of_share, groups_differ, powers_of_rank, thins_out
from dpmed.data.stops.groups import Groups
from dpmed.data.stops.study import Stop, Study
from dpmed.wording import counted, quoted

FEWEST_IN_AN_ARM = 3  # with two, it is more often the arm crossed with sex or a stratum
MOST_DOSES = 30
MOST_NESTED = 5
SHARE_OF_A_GROUP = 0.9  # a few people may be recorded in the wrong arm
SHARE_OF_GROUPS = 0.8
# A few clinics of two or three doctors each can give no stronger evidence.
LARGEST_CHANCE_OF_PLACES = 0.02
POOLED_VISITS = " As a cluster, a person's visits would be pooled, with no regard to baseline or to what came first."


def _keeps_to_arms(study: Study, groups: Groups, largest_chance: float | None = None) -> bool:
    if len(groups) < 4 or (repeated := np.count_nonzero(groups.sizes > 1)) < 4:
        return False
    most = groups.people.max(axis=1)
    kept = (most >= SHARE_OF_A_GROUP * groups.sizes) & (most > 1)
    if (count := np.count_nonzero(kept)) < SHARE_OF_GROUPS * repeated:
        return False
    in_arm = np.bincount(groups.people[kept].argmax(axis=1), minlength=len(study.arm_names))
    fewest = 2 if looks_like_place(groups.column) else FEWEST_IN_AN_ARM
    if min(in_arm[0], in_arm[1:].max()) < fewest:
        return False
    # The shares are those of the rows that have a value, since a column may be filled in mostly for one arm.
    shares = np.maximum(groups.people.sum(axis=0) / groups.sizes.sum(), 1e-12)
    log_chance = logsumexp(np.outer(most[kept], np.log(shares)), axis=1).sum()
    log_choices = -np.log(repeated + 1) - betaln(count + 1, repeated - count + 1)
    return bool(log_chance + log_choices < np.log(largest_chance or FALSE_ALARMS / len(study.groups)))


def _are_doses(values: np.ndarray) -> bool:
    """A few fractions or round numbers, but not 10, 20, 30 and so on, which number things."""
    if len(values) > MOST_DOSES or len(set(np.diff(values))) == 1:
        return False
    return bool((values % 1).any() or np.mean((values % 5 == 0) | (values % 4 == 0)) >= 0.8)


def _could_be_amounts(groups: Groups, is_measured: bool = False) -> bool:
    """Equal values of a measurement that the treatment moves share an arm too, but so do values that are only close."""
    if groups.values is None or not np.isfinite(groups.values).all():
        return False
    order = np.argsort(groups.values)
    values, arm, sizes = groups.values[order], groups.people[order].argmax(axis=1), groups.sizes[order]
    steps = np.concatenate([np.diff(values[arm == each]) for each in np.unique(arm)])
    on_own_grids = (values % 1).any() and np.isclose(steps, np.median(steps)).mean() >= 0.8  # as if centred by arm
    if on_own_grids or _are_doses(values):
        return True
    changes, shares = np.mean(np.diff(arm) != 0), np.bincount(arm) / len(arm)
    repeats, agreeing = int(sizes.sum()) - len(sizes), int(groups.people.max(axis=1).sum()) - len(sizes)
    if changes > (1 - shares @ shares) / 2 and chance_of_share(agreeing, repeats, 1 - changes) < FALSE_ALARMS:
        return False
    # Clusters may be numbered arm by arm. Unlike a measurement, those numbers do not thin out towards their ends.
    numbered = np.mean(sizes == 1) <= 0.1 or np.mean(steps == 1) >= 0.95
    runs = [sizes[arm == each] for each in np.unique(arm)]
    tips = np.array([run[[0, -1]] for run in runs])
    pointed = sizes.mean() > 2 and tips.min() == 1 and tips.mean() < 0.7 * sizes.mean()
    tapers = pointed or thins_out([sizes]) or thins_out(runs)
    return bool(is_measured or (values % 1).any() or not numbered or tapers)


def _is_cluster(study: Study, groups: Groups, residuals: list[np.ndarray]) -> bool:
    """What may be a dose, a kit or a measurement counts only if its groups also differ in the mediator or outcome."""
    name = groups.column
    if name in study.after_treatment:
        return (
            len(groups) > MOST_DOSES and groups.sizes.mean() >= 1.2 and not _could_be_amounts(groups, is_measured=True)
        )
    if looks_like_place(name) or looks_like_person(name) or not (looks_like_supply(name) or _could_be_amounts(groups)):
        return True
    arm = np.eye(len(study.arm_names))[groups.people.argmax(axis=1)]
    if groups.values is None:
        return len(groups) > 4 * arm.shape[1] and groups_differ(groups.codes, residuals, arm)
    trend = arm[:, :, np.newaxis] * powers_of_rank(groups.values, min(len(groups) // 6, 3) or 1)[:, np.newaxis]
    return groups_differ(groups.codes, residuals, trend.reshape(len(groups), -1))


def _nested(study: Study) -> Iterator[Groups]:
    """Such as classes numbered within schools. Trying every pair of columns would be slow, so names choose them."""
    mixed = (each for each in study.groups.values() if np.count_nonzero(each.people) > len(each))
    named = [each for each in mixed if looks_like_place(each.column) or looks_like_id(each.column)]
    return (inner.nested_in(outer, study.arm) for outer, inner in combinations(named[:MOST_NESTED], 2))


def _visits(study: Study, groups: Groups) -> str | None:
    """Once clusters are declared, a column that only numbers their members is no sign of visits."""
    crossed = [each.column for each in study.groups.values() if groups.is_crossed_with(each)]
    return visit_column(crossed) or (None if study.clusters_keep_to_arms else next(iter(crossed), None))


def _is_person(study: Study, groups: Groups) -> bool:
    name = groups.column
    has_visits = not looks_like_place(name) and name not in study.after_treatment and _visits(study, groups)
    return bool(looks_like_person(name) or has_visits) and not groups.within


def _is_unexplained(study: Study, groups: Groups) -> bool:
    """Whatever goes with a randomised cluster keeps to its arm, so it counts only if whole clusters share it."""
    if not (study.cluster and study.clusters_keep_to_arms):
        return bool(groups.within) or _is_cluster(study, groups, study.residuals)
    if _is_person(study, groups):
        return looks_like_person(groups.column) or groups is study.cluster or not study.cluster.determines(groups)
    rows, residuals = study.once_a_cluster(groups.codes)
    coarser = groups.take(rows, study.arm)
    largest_chance = LARGEST_CHANCE_OF_PLACES if looks_like_place(groups.column) else None
    return _keeps_to_arms(study, coarser, largest_chance) and _is_cluster(study, coarser, residuals)


def clustering_columns(study: Study) -> list[Groups]:
    """The likeliest to number the people or the clusters comes first."""
    found = [each for each in study.groups.values() if _keeps_to_arms(study, each) and _is_unexplained(study, each)]
    if not found:
        found = [each for each in _nested(study) if _keeps_to_arms(study, each) and _is_unexplained(study, each)]

    def rank(groups: Groups) -> tuple[bool, bool, bool, int, bool]:
        name = groups.column
        in_use = name in study.roles.columns
        return (
            name in study.after_treatment,
            not looks_like_person(name),
            not looks_like_place(name),
            -len(groups),
            in_use,
        )

    return sorted(found, key=rank)


def cluster_stop(study: Study, groups: Groups) -> Stop:
    name, rows = groups.column, int(groups.sizes.sum())
    shape = f"{counted(rows, 'row')} fall into {counted(len(groups), 'group')}"
    accepted = f"its {shape} that keep to one arm. If those are people or clusters, the intervals are too narrow"
    if _is_person(study, groups):
        differ = f", and its rows differ in “{visit}”" if (visit := _visits(study, groups)) else ""
        saw = f"{rows_and_people(study.table, name)} Each value keeps to one arm{differ}, so they look like "
        saw += f"{len(groups):,} people."
        fix = "Build a table with one row per person." + POOLED_VISITS * (name == study.roles.cluster)
        return Stop((name,), saw, fix, accepted, "build", [offers.BUILD])
    saw = f"By {quoted(filter(None, [groups.within, name]))}, the {shape} that keep to one arm, far beyond chance."
    clusters, ways = "make it the cluster", [offers.in_role(study.roles, name, "cluster")]
    if groups.within or name in study.after_treatment:
        clusters, ways = "add a column that gives each its own number, and make that the cluster", []
    clusters += ", or the intervals will be too narrow."
    if looks_like_place(name) or study.clusters_keep_to_arms:
        level = f", and not those of “{study.roles.cluster}”" * bool(study.cluster and not groups.within)
        saw += f" It looks as if these were randomised as whole clusters{level}."
        denial = f"“{name}” was not what was randomised"
        return Stop((name,), saw, f"If so, {clusters} If not, say so.", accepted, "cluster", ways, denial)
    saw += " Each looks like one person in several rows, or one randomised cluster."
    fix = f"For people, build a table with one row each. For clusters, {clusters} If neither, take it as it is."
    return Stop((name,), saw, fix, accepted, offers=[*ways, offers.BUILD], denial=f"“{name}” is neither")

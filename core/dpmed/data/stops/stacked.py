"""A column whose equal blocks repeat the same people: stacked imputations, or visits."""

from collections.abc import Iterator

import numpy as np

from dpmed.data import offers
from dpmed.data.identifiers import looks_like_imputation, parameter_column, visit_column
from dpmed.data.stops.chance import FALSE_ALARMS, chance_of_share
from dpmed.data.stops.groups import Groups
from dpmed.data.stops.study import Stop, Study
from dpmed.errors import Offer

FEWEST_IN_A_BLOCK = 8
LAGS = 12
SORTED = 0.9  # of rows that agree with their neighbours
BLOCKS_COMPARED = 5


def _equal_blocks(groups: Groups) -> np.ndarray | None:
    """The groups that have the same people in each arm. The original data may be a larger one, as in Stata's mlong."""
    if len(groups) * FEWEST_IN_A_BLOCK > len(groups.codes) or groups.sizes.min() < FEWEST_IN_A_BLOCK:
        return None
    usual = groups.people[groups.sizes.argmin()]
    alike = np.flatnonzero((groups.people == usual).all(axis=1))
    return alike if len(alike) >= max(len(groups) - 1, 2) and np.count_nonzero(usual) > 1 else None


def _repeats(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether rows agree with their counterparts far more than with their neighbours', as sorted ones would not."""
    seen = ~np.isnan(first) & ~np.isnan(second)
    first, second = first[seen], second[seen]
    if len(first) < FEWEST_IN_A_BLOCK:
        return False
    lagged = max(np.mean(first[lag:] == second[:-lag]) for lag in range(1, min(LAGS, len(first) // 2) + 1))
    by_chance = max(lagged, 1 / len(first))
    if by_chance > SORTED:
        return False
    agreed = int((first == second).sum())
    return agreed > len(first) / 4 and chance_of_share(agreed, len(first), by_chance) < FALSE_ALARMS / 100


def stacked_copies(study: Study) -> Iterator[tuple[Stop, bool]]:
    """Each stop, and whether the blocks are plainly imputations."""
    has_parameters = parameter_column(study.table.frame.columns) in study.groups
    for name, groups in study.groups.items():
        if name in study.after_treatment or (blocks := _equal_blocks(groups)) is None:
            continue
        rows = [np.flatnonzero(groups.codes == block) for block in blocks[-BLOCKS_COMPARED:]]
        first, second = np.concatenate(rows[:-1]), np.concatenate(rows[1:])
        copied = [_repeats(values[first], values[second]) for values in map(study.values, study.responses)]
        is_imputed = looks_like_imputation(name) or (all(copied) and not (visit_column([name]) or has_parameters))
        if not (is_imputed or any(copied) or _repeats(study.arm[first], study.arm[second])):
            continue
        size = int(groups.sizes.max())
        blocked = f"{len(groups):,} blocks that repeat the same arms"
        saw = f"“{name}” splits the {len(groups.codes):,} rows into {blocked}. They look like {size:,} people, "
        imputations = "For imputations, name it as the column that numbers the sets, which are then pooled."
        settings = {**offers.left_out(study.roles, name).settings, "imputation": name}
        pool = [Offer(f"Pool the imputed sets in “{name}”", settings)] * (not study.roles.imputation)
        accepted = f"it splits the rows into {blocked}. If those are the same people, the intervals are too narrow"
        if is_imputed:
            yield Stop((name,), f"{saw}in stacked imputations.", imputations, accepted, offers=pool), True
        else:
            fix = f"For visits, build a table with one row per person. {imputations}"
            yield (
                Stop(
                    (name,),
                    f"{saw}at several visits or in stacked imputations.",
                    fix,
                    accepted,
                    offers=[offers.BUILD, *pool],
                ),
                False,
            )

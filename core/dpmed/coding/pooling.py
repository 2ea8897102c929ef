"""The trial's arms, with those that the user pooled taken as one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dpmed.data.columns import Levels, find_column, levels_of
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.spec.roles import Roles
from dpmed.wording import listed, people

FIELD = "pool"
Pools = Mapping[str, Sequence[str]]


def _members(arms: Levels, pool: Pools) -> dict[str, list[int]]:
    """The levels in each pool."""
    members: dict[str, list[int]] = {}
    for name, labels in pool.items():
        own = sorted({arms.find(label, FIELD) for label in labels})
        if not name:
            raise InputError("A pooled arm has no name.", field=FIELD)
        if len(own) < 2:
            raise InputError(f"The pooled arm “{name}” needs two or more different arms.", field=FIELD)
        for other, taken in members.items():
            if shared := set(own) & set(taken):
                raise InputError(f"“{arms.names[min(shared)]}” is in both “{other}” and “{name}”.", field=FIELD)
        earlier = replace(arms, names=tuple(members), raw=tuple(members))
        if arms.match(name) not in (None, *own) or earlier.match(name) is not None:
            text = f"The pooled arm “{name}” has the name of another arm."
            raise InputError(text, field=FIELD, fix="Give it a name of its own.")
        if len(own) == len(arms.names):
            text = f"“{name}” pools every arm of “{arms.column}”, which leaves nothing to compare it with."
            raise InputError(text, field=FIELD, fix="Leave the control out of it.")
        members[name] = own
    return members


def pooled(arms: Levels, pool: Pools) -> Levels:
    """A pooled arm takes the place of the first arm in it."""
    into = {level: name for name, own in _members(arms, pool).items() for level in own}
    spellings = [(into.get(level, arms.names[level]), into.get(level, raw)) for level, raw in enumerate(arms.raw)]
    kept = {spelling: level for level, spelling in enumerate(dict.fromkeys(spellings))}
    codes = np.array([*map(kept.get, spellings), -1])[arms.codes]
    return replace(arms, codes=codes, names=tuple(name for name, _ in kept), raw=tuple(raw for _, raw in kept))


def arms_of(table: Table, roles: Roles, pool: bool = True) -> Levels:
    """With their `names` and `counts`: those that `control` and `active` choose from or, without `pool`, the file's."""
    arms = levels_of(table, find_column(table, str(roles.treatment), "treatment"))
    return pooled(arms, roles.pool) if pool else arms


def refuse_parts_of_pools(unpooled: Levels, arms: Levels, roles: Roles) -> None:
    """An arm that is pooled cannot also be compared on its own."""
    chosen = [("control", roles.control), *(("active", label) for label in roles.active)]
    for name, own in _members(unpooled, roles.pool).items():
        for field, label in chosen:
            if label is not None and arms.match(label) is None and unpooled.match(label) in own:
                fix = f"Choose “{name}”, or take “{label}” out of it."
                raise InputError(f"“{label}” is pooled into “{name}”.", field=field, fix=fix)


def pooling_notes(unpooled: Levels, pool: Pools, compared: np.ndarray) -> Iterator[str]:
    """`compared` marks each person in the analysis, once."""
    counts = unpooled.take(compared).counts
    for name, own in _members(unpooled, pool).items():
        if counts[own].any():
            parts = listed((f"“{unpooled.names[level]}” ({people(counts[level])})" for level in own), len(own))
            yield (
                f"Pooled as one arm, “{name}”: {parts}. If these differ in both the mediator and the outcome, some of "
                "that difference may be taken for the mediator's effect."
            )

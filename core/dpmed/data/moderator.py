"""Groups of people along a moderator, and the smooth curve through their means."""

from typing import NamedTuple

import numpy as np

from dpmed.data.lattice import observed_lattice
from dpmed.data.trial import Variable

MOST_GROUPS, FEWEST_GROUPS, PEOPLE_PER_GROUP = 16, 4, 15
KNOTS = (0.25, 0.5, 0.75)
ROUGHNESS = 1e-3  # a ridge on the bends, which steadies a long tail


class ModeratorGroups(NamedTuple):
    members: np.ndarray  # [person], with `groups` where the moderator is missing
    groups: int


def moderator_groups(moderator: Variable) -> ModeratorGroups:
    seen = moderator.values[moderator.seen]
    lattice = observed_lattice(seen, int(np.clip(len(seen) // PEOPLE_PER_GROUP, FEWEST_GROUPS, MOST_GROUPS)))
    return ModeratorGroups(np.where(moderator.seen, lattice.cells_of(moderator.values), len(lattice)), len(lattice))


def smoother(moderator: Variable, weights: np.ndarray, at: np.ndarray) -> np.ndarray:
    """[value, group]: the quadratic spline whose group means are nearest theirs, among people so weighted."""
    (members, count), seen = moderator_groups(moderator), moderator.values[moderator.seen]
    centre, spread = seen.mean(), seen.std()
    knots = np.unique(np.quantile(seen, KNOTS))

    def basis(values: np.ndarray) -> np.ndarray:
        line = (values - centre) / spread
        return np.array([line**0, line, line**2, *(np.maximum(values - knot, 0) ** 2 / spread**2 for knot in knots)])

    members, weights = members[moderator.seen], weights[moderator.seen] / weights[moderator.seen].sum()
    shares, terms = np.bincount(members, weights, count), basis(seen)[:count]
    sums = np.array([np.bincount(members, weights * each, count) for each in terms])
    moments = sums @ np.divide(sums, shares, where=shares > 0, out=np.zeros_like(sums)).T
    ridge = np.diag([0, 1e-9, 1e-6, *[ROUGHNESS] * len(knots)][: len(terms)])
    return basis(at)[:count].T @ np.linalg.solve(moments + ridge, sums)

"""Groups of people along a moderator, and the smooth curve through their means."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from dpmed.data.lattice import observed_lattice
from dpmed.data.trial import Variable

MOST_GROUPS, FEWEST_GROUPS, PEOPLE_PER_GROUP = 16, 4, 15
KNOTS = (-0.67, 0, 0.67)  # the quartiles
ANCHORS = 21  # quantiles, between which normal scores are interpolated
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
    values, counts = np.unique(seen, return_counts=True)
    # In normal scores a skewed moderator's bends are spread evenly. Its own line is there too.
    scores = ndtri((counts.cumsum() - counts / 2) / len(seen))
    anchors = np.unique(np.searchsorted(counts.cumsum(), np.linspace(0, len(seen), ANCHORS)))

    def basis(points: np.ndarray) -> np.ndarray:
        if len(values) == count:
            return np.array([np.interp(points, values, own) for own in np.eye(count)])
        line, score = (points - seen.mean()) / seen.std(), np.interp(points, values[anchors], scores[anchors])
        return np.array([line**0, line, score, score**2, *(np.maximum(score - knot, 0) ** 2 for knot in KNOTS)])

    members, weights = members[moderator.seen], weights[moderator.seen] / weights[moderator.seen].sum()
    shares, terms = np.bincount(members, weights, count), basis(seen)[:count]
    sums = np.array([np.bincount(members, weights * each, count) for each in terms])
    moments = sums @ np.divide(sums, shares, where=shares > 0, out=np.zeros_like(sums)).T
    ridge = np.diag([1e-9 if len(values) == count or place < 2 else ROUGHNESS for place in range(len(terms))])
    return basis(at)[:count].T @ np.linalg.solve(moments + ridge, sums)

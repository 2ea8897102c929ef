"""Draws that take m imputed sets in turn, so that draw d is of set d mod m, and Rubin's (1987) rules for them."""

from collections.abc import Sequence
from math import sqrt

import numpy as np


def in_turn(sets: Sequence[np.ndarray]) -> np.ndarray:
    """From each set's [draw, ...]. Narrower arrays are padded with zeros."""
    shape = tuple(map(max, zip(*(each.shape for each in sets), strict=True)))
    pooled = np.zeros((shape[0] * len(sets), *shape[1:]), sets[0].dtype)
    for place, each in enumerate(sets):
        pooled[place :: len(sets), *map(slice, each.shape[1:])] = each
    return pooled


def widened(draws: np.ndarray, sets: int) -> np.ndarray:
    """[draw, ...] with the sets' means moved apart, until every contrast has Rubin's variance W + (1 + 1/m) B.

    Merely mixed they have W + (1 − 1/m) B, which takes the mean of m sets for that of infinitely many.
    """
    if sets == 1:
        return draws
    rounds = draws.reshape(-1, sets, *draws.shape[1:])
    centres = rounds.mean(axis=0)
    return (rounds + (sqrt((sets + 1) / (sets - 1)) - 1) * (centres - centres.mean(axis=0))).reshape(draws.shape)

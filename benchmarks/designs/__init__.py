"""Simulated trials of each kind of outcome and design, with their true effects. A replicate is the same everywhere."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.designs import blind, clusters, counts_and_grades, several, several_blind, times
from benchmarks.designs.parts import Design

GIVEN_ENDPOINTS: dict[str, Design] = {**times.GIVEN, **counts_and_grades.GIVEN}
FURTHER_ENDPOINTS: dict[str, Design] = {**times.FURTHER, **counts_and_grades.FURTHER}
GIVEN_CLUSTERS, NULL_CLUSTERS = clusters.GIVEN, clusters.NULL
GROUPS = {
    "standard outcomes": GIVEN_ENDPOINTS,
    "further outcomes": FURTHER_ENDPOINTS,
    "blind outcomes": blind.ENDPOINTS,
    "standard clusters": GIVEN_CLUSTERS,
    "further clusters and weights": clusters.FURTHER,
    "blind clusters and weights": blind.CLUSTERS,
}
MEDIATOR_GROUPS = {
    "standard mediators": several.GIVEN,
    "further mediators": several.FURTHER,
    "blind mediators": several_blind.DESIGNS,
}
ONE_MEDIATOR = [*GROUPS.values(), NULL_CLUSTERS, clusters.UNCORRELATED]
DESIGNS = {name: each for group in (*ONE_MEDIATOR, *MEDIATOR_GROUPS.values()) for name, each in group.items()}


def simulate(name: str, replicate: int, n: int | None = None) -> pd.DataFrame:
    n = n or DESIGNS[name].n
    return DESIGNS[name].trial(np.random.default_rng([n, replicate, *name.encode()]), n)


@cache
def truth(name: str) -> dict[str, float]:
    return {row: float(value) for row, value in DESIGNS[name].truth(np.random.default_rng(0)).items()}

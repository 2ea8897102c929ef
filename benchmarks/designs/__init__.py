"""Simulated trials of each kind of outcome and design, with their true effects. A replicate is the same everywhere."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.designs import blind, clusters, counts_and_grades, several, several_blind, times
from benchmarks.designs.parts import Design

GIVEN_ENDPOINTS: dict[str, Design] = {**times.GIVEN, **counts_and_grades.GIVEN}
GIVEN_CLUSTERS = clusters.GIVEN
DESIGNS: dict[str, Design] = {
    **GIVEN_ENDPOINTS,
    **times.FURTHER,
    **counts_and_grades.FURTHER,
    **blind.ENDPOINTS,
    **GIVEN_CLUSTERS,
    **clusters.FURTHER,
    **blind.CLUSTERS,
    **clusters.NULL,
    **clusters.UNCORRELATED,
    **several.GIVEN,
    **several.FURTHER,
    **several_blind.DESIGNS,
}


def simulate(name: str, replicate: int, n: int | None = None) -> pd.DataFrame:
    n = n or DESIGNS[name].n
    return DESIGNS[name].trial(np.random.default_rng([n, replicate, *name.encode()]), n)


@cache
def truth(name: str) -> dict[str, float]:
    return {row: float(value) for row, value in DESIGNS[name].truth(np.random.default_rng(0)).items()}

"""Every simulated case: what is fitted, by what, and what part it had in shaping the code."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from benchmarks import baselines, blind, scenarios
from benchmarks.designs import DESIGNS, clusters, counts_and_grades, several, several_blind, times, truth
from benchmarks.designs import blind as blind_designs
from benchmarks.validation import designs
from benchmarks.validation.scenarios import METHODS, SIMULATED, ancova, fit_replicate, truth_of

REPLICATES = 400
# Standard designs were given with a peer, further ones were added in building the model, and both shaped it. Blind ones
# were written without sight of it. Each of the rest answers one question.
STANDARD, FURTHER, BLIND, OVERLAP, NULL, UNCORRELATED = (
    "standard",
    "further",
    "blind",
    "overlap",
    "null",
    "uncorrelated",
)
REPLICATES_OF = {OVERLAP: 250, NULL: 1000, UNCORRELATED: 100}
NO_LONGER_BLIND = ("blind_season", "blind_pilot", "blind_variability")  # each led to a change in the code
PLAIN, TIMES, COUNTS, CLUSTERS, SEVERAL = KINDS = (
    "Binary or numeric outcome",
    "Time to an event",
    "Count or grades",
    "Clusters or weights",
    "Several mediators, or a moderator",
)
# The total is linear in the covariates, with normal errors of one variance.
ANCOVA_IS_RIGHT = (
    "skewed_covariate",
    "near_baseline",
    "hidden_cause",
    "numeric_mediator_missing",
    "added_to_baseline_missing",
)


class Case(NamedTuple):
    kind: str
    role: str
    design: str
    n: int
    method: str = "regression"

    def _rows(self, replicate: int) -> list[dict]:
        if self.method == "ancova":
            return ancova(self.design, self.n, replicate)
        if self.method == "unclustered":
            return designs.fit_unclustered(self.design, replicate)
        if self.kind == PLAIN:
            return fit_replicate(self.method, self.design, self.n, replicate)
        return designs.fit_replicate(self.design, replicate)

    def fitted(self) -> pd.DataFrame:
        """A row for each replicate and effect, with its truth."""
        replicates = range(REPLICATES_OF.get(self.role, REPLICATES))
        rows = pd.DataFrame({"replicate": each} | row for each in replicates for row in self._rows(each))
        return rows.assign(truth=rows.effect.map(truth_of(self.design) if self.kind == PLAIN else truth(self.design)))


def _plain(role: str, names: Iterable[str]) -> Iterator[Case]:
    """The published preset is run only on the compared scenarios, whose mediators are counts."""
    for name in names:
        methods = list(METHODS)[: 1 + SIMULATED[name].suits_every_model * (1 + (name in scenarios.COMPARED))]
        for n in SIMULATED[name].sizes:
            for method in methods + ["ancova"] * (name in ANCOVA_IS_RIGHT):
                yield Case(PLAIN, FURTHER if name in NO_LONGER_BLIND else role, name, n, method)


def _designs(kind: str | None, role: str, names: Iterable[str]) -> Iterator[Case]:
    for name in names:
        own = kind or (TIMES if "time" in DESIGNS[name].settings else COUNTS)
        yield Case(own, FURTHER if name in NO_LONGER_BLIND else role, name, DESIGNS[name].n)


CASES = [
    *_plain(STANDARD, [*scenarios.COMPARED, *baselines.DESIGNS]),
    *_plain(FURTHER, scenarios.FURTHER),
    *_plain(BLIND, (f"blind_{name}" for name in blind.SCENARIOS)),
    *_plain(OVERLAP, scenarios.MOVING_APART),
    *_designs(None, STANDARD, [*times.GIVEN, *counts_and_grades.GIVEN]),
    *_designs(None, FURTHER, [*times.FURTHER, *counts_and_grades.FURTHER]),
    *_designs(None, BLIND, blind_designs.ENDPOINTS),
    *_designs(CLUSTERS, STANDARD, clusters.GIVEN),
    *_designs(CLUSTERS, FURTHER, clusters.FURTHER),
    *_designs(CLUSTERS, BLIND, blind_designs.CLUSTERS),
    *_designs(CLUSTERS, NULL, clusters.NULL),
    *(
        each._replace(method=method)
        for each in _designs(CLUSTERS, UNCORRELATED, clusters.UNCORRELATED)
        for method in ("regression", "unclustered")
    ),
    *_designs(SEVERAL, STANDARD, several.GIVEN),
    *_designs(SEVERAL, FURTHER, several.FURTHER),
    *_designs(SEVERAL, BLIND, several_blind.DESIGNS),
]

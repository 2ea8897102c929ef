"""How many people and clusters each arm of a planned trial has."""

from fractions import Fraction
from itertools import count
from math import ceil

import numpy as np

from dpmed.data.clusters import FEWEST_CLUSTERS
from dpmed.errors import InputError
from dpmed.spec.planning import LARGEST_TRIAL, Scenario
from dpmed.wording import people

FEWEST_IN_ARM = 5


class Enrolment:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.arrangement = scenario, scenario.arrangement
        self.cluster_size, allocation = scenario.cluster_size or 1, scenario.allocation
        ratio = Fraction(max(allocation, 1 / allocation)).limit_denominator(5)
        block = 1 if self.arrangement == "sites" else ratio.numerator + ratio.denominator
        self.step = block * self.cluster_size  # between sizes that keep the allocation and whole clusters
        self.smallest = next(size for size in count(self.step, self.step) if self._is_enough(size))
        self.largest = LARGEST_TRIAL // self.step * self.step
        if self.smallest > self.largest:
            text = f"The fewest clusters of that size make {people(self.smallest)}, and the limit is {LARGEST_TRIAL:,}."
            raise InputError(text, field="cluster_size")

    def _split(self, number: int) -> tuple[int, int]:
        control = round(number / (1 + self.scenario.allocation))
        return control, number - control

    def clusters(self, size: int) -> tuple[int, int]:
        """In the control and the active arm. Sites count in both."""
        whole = round(size / self.cluster_size)
        if self.arrangement == "active_arm":
            return 0, round(self._split(size)[1] / self.cluster_size)
        return (whole, whole) if self.arrangement == "sites" else self._split(whole) if self.arrangement else (0, 0)

    def cluster_count(self, size: int) -> int:
        return (max if self.arrangement == "sites" else sum)(self.clusters(size))

    def arms(self, size: int) -> tuple[int, int]:
        if self.arrangement != "randomised":
            return self._split(size)
        control, active = self.clusters(size)
        return (first := round(size * control / max(control + active, 1))), size - first

    def _is_enough(self, size: int) -> bool:
        clusters = self.clusters(size)[self.arrangement == "active_arm" :]
        return min(self.arms(size)) >= FEWEST_IN_ARM and (not self.arrangement or min(clusters) >= FEWEST_CLUSTERS)

    def check(self, size: int) -> None:
        if not self._is_enough(size):
            needs = f"{FEWEST_CLUSTERS} clusters" if self.arrangement else people(FEWEST_IN_ARM)
            text = f"A trial of {people(size)} is too small, since an arm needs {needs}."
            raise InputError(text, field="sizes", fix=f"Use {self.smallest:,} or more.")

    def nearest(self, size: float) -> int:
        return min(max(round(size / self.step) * self.step, self.smallest), self.largest)

    def at_least(self, size: float) -> int:
        return self.nearest(ceil(size / self.step - 1e-9) * self.step)

    def _members(self, rng: np.random.Generator, size: int, clusters: int) -> np.ndarray:
        """Each person's cluster, in order. Sizes are gamma, and at least 1."""
        spread = max(self.scenario.cluster_cv or 0.0, 1e-6) ** 2
        shares = np.maximum(rng.gamma(1 / spread, size=clusters), 1e-300)
        extra = np.maximum(size * shares / shares.sum() - 1, 1e-9).cumsum()
        ends = np.rint(extra * (size - clusters) / extra[-1]).astype(int)
        return np.repeat(np.arange(clusters), 1 + np.diff(ends, prepend=0))

    def draw(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Each person's arm and cluster. Someone in no cluster has one alone."""
        (control, active), (first, second) = self.arms(size), self.clusters(size)
        arm = np.repeat([0, 1], [control, active])
        if self.arrangement == "sites":  # which take the arms in turn, as by permuted blocks
            return np.diff(np.arange(size + 1) * active // size), self._members(rng, size, first)
        controls = self._members(rng, control, first) if first else np.arange(control)
        return arm, np.append(controls, control + (self._members(rng, active, second) if second else np.arange(active)))

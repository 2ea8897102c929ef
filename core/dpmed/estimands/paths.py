"""Each of several mediators' own indirect effect, and the differences between them."""

from collections.abc import Collection
from itertools import combinations
from types import MappingProxyType

import numpy as np

from dpmed.data.trial import Trial
from dpmed.estimands.estimand import Contrasts, Row
from dpmed.estimands.natural import compared, less, scale_in
from dpmed.models.curves import BY_PATH
from dpmed.models.posterior import Posterior
from dpmed.spec.sensitivity import Scale

DEPENDENCE = "dependence"


def path_contrasts(trial: Trial, by_path: np.ndarray, scale: Scale = "difference") -> dict[str, np.ndarray]:
    """From BY_PATH, with any leading axes, by each mediator's name in the user's order."""
    effects = compared(by_path[..., 1], by_path[..., 0], scale_in(trial, scale))
    return {each.name: effects[..., trial.mediators.index(each)] for each in trial.listed_mediators}


def beside(named: dict[str, np.ndarray], taken: Collection[str]) -> dict[str, np.ndarray]:
    """For a table that has other rows, one of whose names a column may share."""
    return {f"through {name}" if name in taken else name: draws for name, draws in named.items()}


class Paths(Contrasts):
    """Its rows add up to the joint NIE or, as ratios, multiply to give it."""

    is_effect_of_treatment = True
    labels = MappingProxyType({DEPENDENCE: "Dependence between the mediators"})

    def stands_with(self, row: Row) -> Collection[str]:
        return ("nie",)

    def own_draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        return path_contrasts(trial, posterior.arrays[BY_PATH] if trial.several else means[:, 1:], scale)

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        own = self.own_draws(trial, posterior, means, scale)
        if trial.ordered or not trial.several:
            return own
        left = compared(means[:, 1, 1], means[:, 1, 0], scale_in(trial, scale))
        for name in sorted(own):
            left = less(left, own[name], scale)
        return beside(own, [DEPENDENCE]) | {DEPENDENCE: left}


class PathDifferences(Paths):
    """Each mediator's effect against each earlier one's: a difference, or a ratio of ratios."""

    is_effect_of_treatment = False
    index_names = ("mediator", "against")

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        own = self.own_draws(trial, posterior, means, scale)
        return {(later, earlier): less(own[later], own[earlier], scale) for earlier, later in combinations(own, 2)}


PATHS, PATH_DIFFERENCES = Paths(), PathDifferences()

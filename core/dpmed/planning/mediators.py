"""The mediator of a planned trial: normal, or binary by a threshold on a normal variable."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from dpmed.errors import InputError, Offer
from dpmed.numbers import brief
from dpmed.planning.quadrature import COARSE, Points, normal, root, standard_normal
from dpmed.spec.planning import Scenario

MOST_EXPLAINED = 0.99  # of the variance, by the baseline and the cluster together
LARGEST_EFFECT_IN_SDS = 5
RAREST = 0.001


class Coefficients(NamedTuple):
    """All but the first are on the scale of the outcome's predictor."""

    on_mediator: float
    slope: float
    direct: float
    spillover: float = 0.0
    shift: float = 0.0  # of both arms


class NormalMediator:
    """Its control mean is 0. `baseline` and `shared` are the loadings of its standardised value."""

    control_mean = 0.0

    def __init__(self, scenario: Scenario) -> None:
        self.cluster_size = scenario.cluster_size or 1
        icc = (scenario.icc or 0.0) if scenario.mediator_icc is None else scenario.mediator_icc
        self.sd, per_unit, shared_variance = self._scales(scenario, icc)
        self.baseline, self.shared = scenario.mediator_baseline_correlation / per_unit, sqrt(shared_variance)
        if self.baseline**2 + shared_variance > MOST_EXPLAINED:
            most = np.floor(100 * per_unit * sqrt(max(MOST_EXPLAINED - shared_variance, 0))) / 100
            field, beside = "mediator_baseline_correlation", f" and an intraclass correlation of {brief(icc)}"
            raise InputError(
                f"This mediator cannot have a correlation of {brief(scenario.mediator_baseline_correlation)} with "
                f"baseline{beside * bool(icc)}: more than all of its variance would be explained.",
                field=field,
                fix=f"The correlation can be {brief(most)} at most.",
                offers=[Offer(f"Use {brief(most)}", {field: float(most)})],
            )

    def _scales(self, scenario: Scenario, icc: float) -> tuple[float, float, float]:
        """Its SD, its correlation with the normal variable behind it, and that variable's intraclass correlation."""
        return scenario.mediator_sd or 1.0, 1.0, icc

    def check(self, effect: float) -> None:
        if abs(effect) > LARGEST_EFFECT_IN_SDS * self.sd:
            raise InputError(
                f"An effect of {brief(effect)} on a mediator whose SD is {brief(self.sd)} parts the arms completely, "
                "so that no direct effect could be told from an indirect one.",
                field="effect_on_mediator",
                fix="Give the effect and the SD in the same units.",
            )

    def _observed(self, scores: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return shifts + self.sd * scores

    def draw(
        self, rng: np.random.Generator, shifts: np.ndarray, baseline: np.ndarray, shared: np.ndarray
    ) -> np.ndarray:
        """`shifts` are the treatment's effect on each person, and the others are standard normal."""
        own = sqrt(1 - self.baseline**2 - self.shared**2) * rng.standard_normal(len(shifts))
        return self._observed(self.baseline * baseline + self.shared * shared + own, shifts)

    def in_predictor(self, effects: Coefficients, own_arm: int, cluster_arm: int, count: int) -> Points:
        """What it adds, with a person's own value as under one arm and the cluster's mean as under another."""
        slope, spillover, icc = effects.slope, effects.spillover, self.shared**2
        mean = effects.on_mediator * (slope * own_arm + spillover * cluster_arm)
        shared = (slope + spillover) ** 2 * icc + spillover * (2 * slope + spillover) * (1 - icc) / self.cluster_size
        own = slope**2 * (1 - icc) + min(shared, 0)
        return normal(mean, self.sd * sqrt(max(shared, 0)), self.sd * sqrt(max(own, 0)), count)


class BinaryMediator(NormalMediator):
    def _scales(self, scenario: Scenario, icc: float) -> tuple[float, float, float]:
        if scenario.mediator_sd is not None:
            raise InputError(
                "A binary mediator's SD follows from its share.", field="mediator_sd", fix="Give one or the other."
            )
        self.control_mean = share = scenario.mediator_share or 0.5
        cut, variance = ndtri(share), share * (1 - share)

        def observed(latent: float) -> float:
            return 1 - 2 * owens_t(cut, sqrt((1 - latent) / (1 + latent))) / variance

        per_unit = np.exp(-(cut**2) / 2) / sqrt(2 * np.pi * variance)
        return sqrt(variance), float(per_unit), root(observed, icc, -0.5, 1) if icc else 0.0

    def check(self, effect: float) -> None:
        if not RAREST <= self.control_mean + effect <= 1 - RAREST:
            raise InputError(
                f"A share of {brief(self.control_mean)} and a difference of {brief(effect)} would give the active arm "
                f"a share of {brief(self.control_mean + effect)} with the mediator.",
                field="effect_on_mediator",
                fix="It must lie between 0 and 1.",
            )

    def _cut(self, shifts: np.ndarray | float) -> np.ndarray:
        return ndtri(np.clip(self.control_mean + shifts, RAREST, 1 - RAREST))

    def _observed(self, scores: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return (scores + self._cut(shifts) > 0).astype(float)

    def in_predictor(self, effects: Coefficients, own_arm: int, cluster_arm: int, count: int) -> Points:
        """The others' mean is taken to be normal about its chance in that cluster."""
        shared, weights = standard_normal(3 * COARSE if self.shared else 1)
        own, others = (
            ndtr((self._cut(effects.on_mediator * arm) + self.shared * shared) / sqrt(1 - self.shared**2))[
                :, None, None
            ]
            for arm in (own_arm, cluster_arm)
        )
        noise, noise_weights = standard_normal(3 if effects.spillover else 1)
        has, size = np.array([[0.0], [1.0]]), self.cluster_size
        mean = others + ((has - own) + noise * np.sqrt((size - 1) * others * (1 - others))) / size
        values = effects.slope * (has - self.control_mean) + effects.spillover * (mean - self.control_mean)
        chances = weights[:, None, None] * np.where(has, own, 1 - own) * noise_weights
        return Points(values.reshape(len(shared), -1), chances.reshape(len(shared), -1))


def mediator_of(scenario: Scenario) -> NormalMediator:
    return (NormalMediator if scenario.mediator_share is None else BinaryMediator)(scenario)

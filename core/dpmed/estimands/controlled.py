"""The controlled direct effect, and the four-way split of the total (VanderWeele, 2014)."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from dpmed.data.trial import Trial
from dpmed.errors import InputError
from dpmed.estimands.estimand import Contrasts, Row
from dpmed.estimands.natural import compared, contrast_draws, less, scale_in
from dpmed.models.posterior import RUN_AGAIN, Posterior
from dpmed.models.sets import in_turn
from dpmed.spec.sensitivity import Scale

AT_FIXED_VALUE = ("cde", "reference_interaction")  # the rows that depend on it
_RESTS_ON = {
    "cde": (),
    "reference_interaction": ("nde",),
    "mediated_interaction": ("nie", "nie_pure"),
    "pure_indirect": ("nie_pure",),
}


def component_values(trial: Trial, values: Sequence[float]) -> np.ndarray:
    pairs = zip(trial.mediators, values, strict=True)
    return np.hstack([each.held_levels == value if each.unordered else value for each, value in pairs]) * 1.0


def fixed_curves(
    trials: Sequence[Trial], posterior: Posterior, values: Sequence[float], hidden: np.ndarray | None = None
) -> np.ndarray:
    """[draw, knot, z] with everyone's mediators at those values. Without curves, the one knot is the mean.

    `hidden` is as a regression's own `fixed_curves` takes it.
    """
    if posterior.lattice_is_whole:
        lattice = trials[0].lattice.values
        weights = [np.interp(values[0], lattice, cell) for cell in np.eye(len(lattice))]
        return np.einsum("dzc,c->dz", posterior.outcomes[:, :, 0], weights)[:, np.newaxis]
    if not posterior.profiles:
        raise InputError(f"The controlled direct effect cannot be found. {RUN_AGAIN}")
    from dpmed.models.regression.profiles import Profiles  # these load the sampler
    from dpmed.models.regression.scored import fixed

    components, found = component_values(trials[0], values), []
    hidden = np.zeros((len(posterior), 2, len(components))) if hidden is None else hidden
    for place, trial in enumerate(trials):
        own, slopes = posterior.of_set(place), hidden[place :: len(trials)]
        found.append(fixed.fixed_curves(trial, Profiles(**own.profiles[0]), own.arrays, own.knots, components, slopes))
    return in_turn(found)


@dataclass(frozen=True, eq=False)
class Controlled(Contrasts):
    """Its rows add up to the total or, as ratios, multiply to give it."""

    is_effect_of_treatment = True
    fixed_means: np.ndarray  # [draw, z]

    labels = MappingProxyType(
        {
            "cde": "Controlled direct effect (CDE)",
            "reference_interaction": "Reference interaction",
            "mediated_interaction": "Mediated interaction",
            "pure_indirect": "Pure indirect effect",
        }
    )

    def stands_with(self, row: Row) -> Collection[str]:
        return _RESTS_ON[row]

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        control, active = self.fixed_means.T
        cde, effects = compared(active, control, scale_in(trial, scale)), contrast_draws(means, scale_in(trial, scale))
        parts = (
            cde,
            less(effects["nde"], cde, scale),
            less(effects["nie"], effects["nie_pure"], scale),
            effects["nie_pure"],
        )
        return dict(zip(self.labels, parts, strict=True))

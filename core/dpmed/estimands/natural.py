"""The natural effects, draw by draw, from the four means r[..., z, z'] (Robins and Greenland, 1992; Pearl, 2001)."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

import numpy as np

from dpmed.data.trial import Trial
from dpmed.estimands.estimand import Estimand, Regime
from dpmed.models.posterior import Posterior
from dpmed.spec.sensitivity import Scale

CONTRASTS: dict[str, tuple[Regime, Regime]] = {
    "total": ((1, 1), (0, 0)),
    "nde": ((1, 0), (0, 0)),
    "nie": ((1, 1), (1, 0)),
    "nde_total": ((1, 1), (0, 1)),
    "nie_pure": ((0, 1), (0, 0)),
}
# The two ways of splitting the total: it, the direct effect and the indirect one.
USUAL_EFFECTS, OTHER_EFFECTS = ("total", "nde", "nie"), ("total", "nde_total", "nie_pure")
SENSITIVE_EFFECTS = ("nie", "nde")  # those shown under hidden confounding, which cannot move the total
PROPORTION = "proportion_mediated"
MEANS: dict[str, Regime] = {"r00": (0, 0), "r10": (1, 0), "r01": (0, 1), "r11": (1, 1)}


def no_effect(scale: Scale) -> float:
    return 0.0 if scale == "difference" else 1.0


def mean_draws(means: np.ndarray) -> dict[str, np.ndarray]:
    return {name: means[..., arm, mediator_arm] for name, (arm, mediator_arm) in MEANS.items()}


def contrast_draws(means: np.ndarray, scale: Scale = "difference") -> dict[str, np.ndarray]:
    compare = np.subtract if scale == "difference" else np.divide
    if scale != "difference":
        # Draws are stored in single precision, in which a risk can round to exactly 0 or 1.
        means = np.clip(means, 1e-30, 1 - 1e-9 if scale in ("odds_ratio", "hazard_ratio") else None)
        means = (
            means / (1 - means) if scale == "odds_ratio" else -np.log1p(-means) if scale == "hazard_ratio" else means
        )
    return {name: compare(means[..., *first], means[..., *second]) for name, (first, second) in CONTRASTS.items()}


class Natural(Estimand):
    labels = MappingProxyType(
        {
            "total": "Total effect",
            "nde": "Direct effect (NDE)",
            "nie": "Indirect effect (NIE)",
            "nde_total": "Total direct effect",
            "nie_pure": "Pure indirect effect",
            PROPORTION: "Proportion mediated",
        }
    )
    without_moments = (PROPORTION,)

    def resting_on(self, regime: Regime) -> set[str]:
        """The mean's own row too."""
        rows = {name for name, pair in CONTRASTS.items() if regime in pair}
        rows |= {PROPORTION} if "nie" in rows else set()
        return rows | {name for name, own in MEANS.items() if own == regime}

    def by_median(self, scale: Scale) -> Collection[str]:
        return (PROPORTION,) if scale == "difference" else self.labels

    def references(self, scale: Scale) -> Mapping[str, float]:
        return dict.fromkeys(CONTRASTS, no_effect(scale))

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        """The proportion mediated is a share of the difference, whatever the scale of the other rows."""
        differences = contrast_draws(means)
        with np.errstate(divide="ignore", invalid="ignore"):
            return contrast_draws(means, scale) | {PROPORTION: differences["nie"] / differences["total"]}


NATURAL = Natural()
